/* The instruction trace packets of ETMv4 (Arm IHI 0064) and ETE (Arm DDI 0487, part D). */
#ifndef CS_ETM4_PACKET_H
#define CS_ETM4_PACKET_H
#include "base/buf.h"
#include "cs/flow/flow.h"

enum etm4_type {
	ETM4_BAD,
	ETM4_ASYNC,
	ETM4_DISCARD,
	ETM4_OVERFLOW,
	ETM4_TRACE_INFO,
	ETM4_TIMESTAMP,
	ETM4_TRACE_ON,
	ETM4_FUNCTION_RETURN,
	ETM4_EXCEPTION,
	ETM4_EXCEPTION_RETURN,
	ETM4_RESET,
	ETM4_INSTRUMENTATION,
	ETM4_TRANSACTION_START,
	ETM4_TRANSACTION_COMMIT,
	ETM4_TRANSACTION_FAIL,
	ETM4_CYCLE_COUNT,
	ETM4_RESOLUTION, /* commit, cancel or mispredict */
	ETM4_IGNORE,
	ETM4_EVENT,
	ETM4_CONTEXT,
	ETM4_ADDRESS, /* maybe with a context */
	ETM4_Q,
	ETM4_SOURCE_ADDRESS,
	ETM4_ATOM,
	ETM4_ASIDE, /* valid, but nothing to do with the flow: markers, conditional results */
};

enum { ETM4_ASYNC_BYTES = 12, ETM4_FIRST_ATOM_HEADER = 0xc0, ETM4_ATOMS_MAX = 24 };

struct etm4_packet {
	enum etm4_type type;
	uint8_t header, len;
	const char *error; /* for ETM4_BAD: reserved, reserved-for-config or bad-sequence */

	uint32_t atoms; /* the oldest in bit 0; set for E */
	uint8_t atom_count;
	bool has_address, is1; /* IS1 is T32 */
	uint64_t address;
	bool has_context, a64, non_secure;
	struct context context;

	bool has_cycles, has_count, mispredict;
	bool address_is_target; /* of an exception: it came right after a branch to its address */
	uint32_t cycles, commit, cancel;
	uint32_t count;	 /* a Q's instructions; a Trace Info's speculation depth */
	uint32_t number; /* of an exception; an event's bits; an instrumentation's EL; INFO */
	uint64_t value;	 /* a timestamp; an instrumentation's payload */
};

/* What packets leave behind for later ones. All zeros is the state at a sync. */
struct etm4_parser {
	uint64_t history[3];
	bool history_is1[3];
	bool aarch32;
	uint32_t cycle_threshold;
	uint64_t timestamp;
};

/* Parses the packet at `p`. Returns false, and changes nothing, if it is not whole. */
bool etm4_parse(struct etm4_parser *parser, const struct unit *u, const uint8_t *p,
		const uint8_t *end, struct etm4_packet *packet);

/* The first A-sync. Without one: the zeros at the end, which may be the start of one. */
const uint8_t *etm4_find_async(const uint8_t *p, const uint8_t *end, bool *found);

/* The mnemonic that OpenCSD gives the packet. */
const char *etm4_name(const struct etm4_packet *k);
void etm4_describe(const struct etm4_packet *k, const struct unit *u, struct buf *out);

/* For each atom header, from the first: the atoms, and their count in the top byte. */
extern const uint32_t etm4_atom_table[64];
#endif
