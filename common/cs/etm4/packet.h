/* The instruction trace packets of ETMv4 (Arm IHI 0064) and ETE (Arm DDI 0487, part D). */
#ifndef CS_ETM4_PACKET_H
#define CS_ETM4_PACKET_H
#include "cs/packet.h"
#include "cs/unit.h"

enum etm4_header {
#define HEADER(value, NAME, mnemonic) ETM4_H_##NAME = (value),
#include "cs/etm4/headers.def"
#undef HEADER
};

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

enum { ETM4_ASYNC_BYTES = 12, ETM4_H_FIRST_ATOM = ETM4_H_ATOM_F6, ETM4_ATOMS_MAX = 24 };

struct etm4_packet {
	enum etm4_type type;
	uint8_t header, len;
	enum cs_packet_error error; /* for ETM4_BAD */

	uint32_t atoms; /* the oldest in bit 0; set for E */
	uint8_t atom_count;
	bool has_address, is1; /* IS1 is T32 */
	uint64_t address;
	bool has_context, a64;
	struct cs_context context;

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
bool etm4_parse(struct etm4_parser *parser, const struct cs_unit *u, const uint8_t *p,
		const uint8_t *end, struct etm4_packet *packet);

/* Returns the first A-sync. If there is none, returns the zeros at the end that may start one. */
const uint8_t *etm4_find_async(const uint8_t *p, const uint8_t *end, bool *found);

/* The mnemonic that OpenCSD gives the packet. */
const char *etm4_name(const struct etm4_packet *k);
/* Appends the packet's fields, each after a space. */
void etm4_describe(const struct etm4_packet *k, const struct cs_unit *u, struct buf *out);

/* For each atom header, from the first: the atoms, and their count in the top byte. */
extern const uint32_t etm4_atom_table[64];
#endif
