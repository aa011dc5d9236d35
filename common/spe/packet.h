/* The packets of the Statistical Profiling Extension, by their names in the Arm ARM. */
#ifndef SPE_PACKET_H
#define SPE_PACKET_H
#include "base/buf.h"
#include "base/cursor.h"

enum spe_packet_kind {
	SPE_BAD, /* one byte that starts no packet */
	SPE_CUT, /* the bytes end inside the packet */
	SPE_PAD,
	SPE_ALIGN,
	SPE_END,
	SPE_TIMESTAMP,
	SPE_EVENTS,
	SPE_DATA_SOURCE,
	SPE_OPERATION,
	SPE_CONTEXT,
	SPE_COUNTER,
	SPE_ADDRESS,
};

enum { SPE_ADDRESS_PC, SPE_ADDRESS_TARGET, SPE_ADDRESS_VA, SPE_ADDRESS_PA, SPE_ADDRESS_PREVIOUS };
enum { SPE_COUNTER_TOTAL, SPE_COUNTER_ISSUE, SPE_COUNTER_TRANSLATION, SPE_LATENCIES };
enum { SPE_CLASS_OTHER, SPE_CLASS_MEMORY, SPE_CLASS_BRANCH };
enum { SPE_PACKET_MAX = 10, SPE_INDICES = 32 };

struct spe_packet {
	enum spe_packet_kind kind;
	unsigned index; /* of an address, counter or context; the class of an operation */
	unsigned header_size, payload_size;
	uint64_t payload;
};

/* Takes the next packet from a cursor that is not empty. SPE_CUT takes nothing. */
struct spe_packet spe_packet_next(struct cursor *c);

/* A short word for the kind of packet. */
const char *spe_packet_name(const struct spe_packet *p);

struct spe_core;
/* Appends the packet in the words of `perf report -D`. `core` may be NULL. */
void spe_packet_text(struct buf *out, const struct spe_packet *p, const struct spe_core *core);

/* An address packet holds 56 bits. The byte above them says more about the address. */
static inline uint64_t spe_address(uint64_t payload)
{
	return bits(payload, 55, 0);
}

/* A virtual address in full: bit 55 selects the upper half, at whichever level the kernel runs. */
static inline uint64_t spe_virtual_address(uint64_t payload)
{
	return spe_address(payload) | -bits(payload, 55, 55) << 56;
}

/* A word as rows have it, and as perf's dump does. Either may be NULL. */
struct spe_word {
	const char *name, *perf;
};

struct spe_operation {
	const char *op; /* other, load, store or branch; NULL for the reserved class */
	const char *perf;
	unsigned vector_bits, tile_bits; /* SVE's effective vector length, SME's tile size; or 0 */
	struct spe_word words[4];
	unsigned word_count;
};

struct spe_operation spe_operation(unsigned op_class, uint8_t subclass);
#endif
