/* trace-shard: keeps one share of the chunks, and all context. */
#include "tool/filter.h"
#include "tool/messages.h"
#include "tool/opt.h"

struct shard {
	uint64_t k, n;
	struct table *kept;

	/* Every shard sees the same chunks, and so deals them out in the same way. */
	uint64_t *load; /* the bytes that each has been given */
	uint64_t fragment, owner;
	bool in_fragment;
};

enum { SHARDS_MAX = 1 << 16, FRAGMENT_COST = 256 };

static void begin_section(void *arg)
{
	((struct shard *)arg)->in_fragment = false;
}

/* A new fragment goes to the shard that has had least. */
static uint64_t owner_of(struct shard *s, uint64_t fragment, uint64_t bytes)
{
	if (!s->in_fragment || fragment != s->fragment) {
		s->in_fragment = true;
		s->fragment = fragment;
		s->owner = 0;
		for (uint64_t i = 1; i < s->n; i++)
			if (s->load[i] < s->load[s->owner])
				s->owner = i;
		s->load[s->owner] += FRAGMENT_COST;
	}
	s->load[s->owner] += bytes;
	return s->owner;
}

static enum filter_verdict take_chunks(struct shard *s, struct table *t, struct writer *out,
				       struct error *err)
{
	struct field *fragment = table_field(t, "fragment"), *data = table_field(t, "data");
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, t->rows), count = 0;

	for (uint32_t row = 0; row < t->rows; row++) {
		struct value number = field_get(t, fragment, row), bytes = field_get(t, data, row);

		if (number.kind != VALUE_UINT)
			return error_set(err, "a chunk record lacks its fragment");
		if (owner_of(s, number.u, value_is_text(bytes) ? bytes.len : 0) == s->k - 1)
			rows[count++] = row;
	}
	if (count == t->rows)
		return FILTER_PASS;
	if (count) {
		table_select(s->kept, t, rows, count);
		writer_table(out, s->kept);
	}
	return FILTER_DROP;
}

static enum filter_verdict take_table(void *arg, struct table *t, struct writer *out,
				      struct error *err)
{
	struct shard *s = arg;

	if (streq(t->type, "chunk"))
		return take_chunks(s, t, out, err);
	if (streq(t->type, "capture")) {
		char *text = xasprintf("%" PRIu64 "/%" PRIu64, s->k, s->n);

		table_set(t, "shard", value_copy(value_string(text), &t->arena));
		free(text);
	}
	if (type_is_context(t->type))
		return FILTER_PASS;
	/* Passed on, such rows would be in every shard, and count N times in the merged result. */
	return error_set(
		err,
		"the input holds %s rows, but only chunks can be shared out: put this stage "
		"before cs-decode, or use spe-decode --shard",
		t->type);
}

int main(int argc, char **argv)
{
	const struct opt opts[] = { OPT_END };
	char **operands = opt_parse(argc, argv, opts, "K/N [FILE...]",
				    "Keep the K-th of N shares of the chunks, and all context.");
	static const struct filter filter = { .table = take_table, .section_begin = begin_section };
	struct shard s = { 0 };

	if (!*operands)
		tool_usage_error("say which share to keep, as K/N");
	opt_share(*operands, &s.k, &s.n);
	if (s.n > SHARDS_MAX)
		tool_usage_error("there can be at most %d shares", SHARDS_MAX);
	s.kept = table_new();
	s.load = xcalloc(s.n, sizeof(*s.load));
	int status = filter_run(operands + 1, &filter, &s);

	table_free(s.kept);
	free(s.load);
	return status;
}
