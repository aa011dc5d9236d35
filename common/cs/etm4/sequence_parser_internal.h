/* Parses trace into the sequences of flow/sequence_cache.h. It changes nothing but itself. */
#ifndef CS_ETM4_SEQUENCE_PARSER_INTERNAL_H
#define CS_ETM4_SEQUENCE_PARSER_INTERNAL_H
#include "cs/flow/sequence_cache.h"

enum { PARSED_SEQUENCES_MAX = 128 };

/* Unless it is after a jump, its `from` and `home` are not known yet. */
struct parsed_sequence {
	struct sequence_key key;
	struct sequence *home;
};

struct sequence_parser {
	const struct sequence_cache *cache;
	const uint8_t *at, *end; /* LOOKAHEAD bytes follow the end */
	uint16_t context;	 /* the bits that all keys share */
	bool after_jump;
	uint64_t history[3];

	uint64_t ticks;	      /* whose upper bits the next timestamp keeps */
	uint64_t least_ticks; /* it stops at a timestamp that is earlier */
	uint64_t timestamps, first_ticks;
};

/*
 * Parses up to `most` sequences, each of up to `packets`, prefetches their homes, and returns how
 * many there were. Timestamps with no atom packets after them make a sequence that has none.
 */
size_t sequence_parser_read(struct sequence_parser *parser, struct parsed_sequence *to, size_t most,
			    unsigned packets);
#endif
