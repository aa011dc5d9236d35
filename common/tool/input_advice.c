#include "tool/input_advice.h"

/* In the order of the bits. */
static const char *const type_names[] = { "chunk", "packet", "flow",  "spe",	 "insn",
					  "call",  "stat",   "stack", "profile", "partial" };

#define ANY (~0U)

/* The first row that fits gives the advice. */
static const struct {
	unsigned got, takes;
	const char *advice;
} mistakes[] = {
	{ ROWS_SPE, ROWS_CHUNK,
	  "they are decoded already; to share SPE out, use spe-decode --shard" },
	{ ANY, ROWS_CHUNK,
	  "they are decoded already, and the order is cs-split | trace-shard | cs-idmap | cs-decode" },
	{ ROWS_PARTIAL, ROWS_STAT, "put each through trace-stat --merge" },
	{ ANY, ROWS_STAT, "put each through trace-stat" },
	{ ANY, ROWS_STACK, "--merge reads partial results, so put cs-calls --partial before it" },
	{ ANY, ROWS_PROFILE,
	  "--merge reads partial results, so put trace-prof --partial before it" },
	{ ANY, ROWS_PARTIAL,
	  "--merge reads partial results, so give --partial to each trace-stat before it" },
	{ ROWS_STACK | ROWS_PROFILE | ROWS_PARTIAL, ANY,
	  "they are partial results, so add --merge" },
	{ ROWS_PACKET, ANY, "run the decoder without --packets" },
	{ ROWS_SPE, ANY,
	  "SPE samples hold no path, so show them with trace-sym | trace-fmt, or count them with trace-sym | trace-stat" },
	{ ROWS_INSN, ANY, "leave out cs-insn" },
	{ ROWS_CALL, ANY, "leave out cs-calls" },
	{ ANY, ANY, "armtrace-stream(5) says which tool writes each" },
};

unsigned input_row_type(const struct table *t)
{
	for (unsigned i = 0; i < COUNT_OF(type_names); i++)
		if (streq(t->type, type_names[i]))
			return 1U << i;
	return type_is_context(t->type) ? 0 : ROWS_OTHER;
}

int input_refuse(struct table *t, unsigned takes, const char *input, struct error *err)
{
	unsigned got = input_row_type(t), row = 0;
	struct buf wanted = { 0 };

	if (got == ROWS_CHUNK)
		return error_set(
			err, "%s holds trace that is not decoded yet: put %s before this stage",
			input, table_field(t, "protocol") ? "cs-decode" : "cs-idmap | cs-decode");
	while (!(mistakes[row].got & got) || !(mistakes[row].takes & (takes ? takes : ROWS_OTHER)))
		row++;
	for (unsigned i = 0; i < COUNT_OF(type_names); i++)
		if (takes >> i & 1)
			buf_printf(&wanted, "%s%s", wanted.len ? " or " : ", and this stage takes ",
				   type_names[i]);
	error_set(err, "%s holds %s rows%s%s: %s", input, t->type, buf_string(&wanted),
		  takes ? " rows" : "", mistakes[row].advice);
	buf_free(&wanted);
	return -1;
}
