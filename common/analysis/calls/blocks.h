/* The distinct flow rows of a capture, each cut where it passes from one function into another. */
#ifndef ANALYSIS_CALLS_BLOCKS_H
#define ANALYSIS_CALLS_BLOCKS_H
#include "analysis/flow_reader.h"
#include "image/symbols/program.h"

enum block_kind {
	/* Instructions, by how control leaves them. A branch that was not taken is plain. */
	BLOCK_PLAIN,
	BLOCK_INDIRECT,
	BLOCK_CALL,
	BLOCK_RETURN,
	BLOCK_ERET,
	BLOCK_UNKNOWN_PATH,
	/* Events. */
	BLOCK_EXCEPTION,
	BLOCK_PAUSE,
	BLOCK_GAP,
	BLOCK_IGNORED,
};

/* What a frame stands for: a function, or a copy of one that was inlined into `outer`. */
struct scope {
	const char *name;
	const char *dso, *build_id, *image;
	const struct scope *outer;
	const struct scope *function; /* the outermost, which may be this one */
	uint32_t number;	      /* from 0, within the capture */
	uint32_t depth;		      /* how many lie outside it */
	bool named;		      /* else it is all of a binary that no symbol covers */
	bool saves_context;	      /* setjmp and its like */
};

struct call_block {
	uint64_t start, end; /* for an exception, its return address and its target */
	const struct scope *scope;
	uint8_t kind;
	bool at_entry;	/* `start` is where its function begins */
	bool continues; /* the block with the next number holds more of the same row */
	uint64_t insns;
	uint64_t off;
	const char *reason; /* of a gap */
};

/* A row as the inner loop needs it: it lengthens a leg that leads to its start, in its scope. */
struct call_step {
	uint64_t start, next, insns;
	uint32_t block;
	uint32_t scope_in, scope_out; /* a scope's number, or one of the two below */
};

/* An event joins no leg, and no row joins one that ends in a call. */
#define NEVER_JOINS UINT32_MAX
#define LEG_ENDED (UINT32_MAX - 1)

struct call_blocks {
	VEC(struct call_block) all;
	bool inlines;

	struct programs *programs;
	struct known_row *known; /* a hash table */
	size_t known_slots, known_count;
	struct keyset scopes, strings;
	VEC(struct scope *) scope_list;
	struct arena arena;
};

/* The block of a pause, which has this number in every capture. */
enum { PAUSE_BLOCK };

static inline bool block_has_insns(const struct call_block *b)
{
	return b->kind < BLOCK_EXCEPTION;
}

void call_blocks_init(struct call_blocks *b, struct programs *programs, bool inlines);
void call_blocks_free(struct call_blocks *b);

/* Row i of a flow table is step `(*step_of_row)[i]`. The arrays are in the table's arena. */
const struct call_step *call_blocks_of_table(struct call_blocks *b, struct table *t,
					     const uint16_t **step_of_row);
/* The block of an event with what its step leaves out. This may move `all`. */
uint32_t call_blocks_of_event(struct call_blocks *b, uint32_t block, struct table *t, uint32_t row);
#endif
