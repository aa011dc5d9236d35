/* What to tell a user who gave a tool rows of the wrong type. */
#ifndef TOOL_INPUT_ADVICE_H
#define TOOL_INPUT_ADVICE_H
#include "table/table.h"

/* The types of data rows, as bits of a set. */
enum {
	ROWS_CHUNK = 1 << 0,
	ROWS_PACKET = 1 << 1,
	ROWS_FLOW = 1 << 2,
	ROWS_SPE = 1 << 3,
	ROWS_INSN = 1 << 4,
	ROWS_CALL = 1 << 5,
	ROWS_STAT = 1 << 6,
	ROWS_STACK = 1 << 7,
	ROWS_PROFILE = 1 << 8,
	ROWS_PARTIAL = 1 << 9,
	ROWS_OTHER = 1 << 10, /* any that a user's own filter may write */
};

/* The bit of a table's type, or 0 for context. */
unsigned input_row_type(const struct table *t);

/* Fails with the advice for a tool that got this table but `takes` other types. */
int input_refuse(struct table *t, unsigned takes, const char *input, struct error *err);
#endif
