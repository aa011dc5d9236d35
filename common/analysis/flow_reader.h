/* The fields of a flow table that matter to a stack, read a column at a time into plain numbers. */
#ifndef ANALYSIS_FLOW_READER_H
#define ANALYSIS_FLOW_READER_H
#include "base/hash.h"
#include "table/column_reader.h"

enum block_kind {
	/* Instructions, by how control leaves them. A branch that was not taken is a plain way. */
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

/*
 * What tells one row's blocks from another's; not a branch's target, which would multiply them.
 * It is compared as bytes, so it has no padding. Names are numbers in a set of strings, or
 * KEYSET_NONE.
 */
struct row {
	uint64_t start, end; /* for an exception, its return address and its target */
	uint64_t off, insns;
	uint32_t dso; /* for a gap, its reason */
	uint32_t build_id, image;
	uint16_t kind;
	uint16_t is_thumb;
};

static inline struct row rows_blank(enum block_kind kind)
{
	return (struct row){ UNKNOWN,	  UNKNOWN,     UNKNOWN,	       0, KEYSET_NONE,
			     KEYSET_NONE, KEYSET_NONE, (uint16_t)kind, 0 };
}

enum { ROW_FIELDS = 12, ROWS_AT_ONCE = COLUMN_READER_BATCH };

struct rows {
	struct row_groups groups;
	struct column_reader of[ROW_FIELDS];
};

void rows_open(struct rows *r, struct table *t, struct keyset *strings);
/*
 * Reads up to ROWS_AT_ONCE classes. `next` gets where control went from each, or UNKNOWN.
 * Return addresses and reasons are left out: decoders keep them in runs, which would split classes.
 */
void rows_read(struct rows *r, uint32_t first, uint32_t count, struct row *rows, uint64_t *next);
#endif
