/* trace-shard: keeps one share of the chunks, and all context. */
#include "base/shard.h"
#include "stream/shards.h"
#include "tool/filter.h"

struct run {
	uint64_t k, n;
	struct shard shard;
	struct table *kept;
	uint64_t fragment;
	bool in_fragment;
	char *path;	/* of the current capture */
	uint64_t bytes; /* of its chunks so far */
};

static int end_section(struct stage *stage, struct error *err)
{
	struct run *s = stage->arg;

	(void)err;
	shards_write(stage->out, &(struct shard_record){ s->path, s->k, s->n, s->bytes });
	free(s->path);
	s->path = NULL;
	s->bytes = 0;
	s->in_fragment = false;
	return 0;
}

static enum filter_verdict take_chunks(struct run *s, struct table *t, struct writer *out,
				       struct error *err)
{
	struct field *fragment = table_field(t, "fragment"), *data = table_field(t, "data");
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, t->rows), count = 0;

	for (uint32_t row = 0; row < t->rows; row++) {
		struct value number = field_get(t, fragment, row), bytes = field_get(t, data, row);

		if (number.kind != VALUE_UINT)
			return error_set(err, "a chunk record lacks its fragment");
		if (!s->in_fragment || number.u != s->fragment)
			shard_next_fragment(&s->shard);
		s->in_fragment = true;
		s->fragment = number.u;
		uint32_t len = value_is_text(bytes) ? bytes.len : 0;

		s->bytes += len;
		if (shard_takes(&s->shard, len))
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

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct run *s = stage->arg;

	if (streq(t->type, "chunk"))
		return take_chunks(s, t, stage->out, err);
	if (streq(t->type, "capture")) {
		char *text = xasprintf("%" PRIu64 "/%" PRIu64, s->k, s->n);
		const char *path = table_get_string(t, "path", 0);

		free(s->path);
		s->path = path ? xstrdup(path) : NULL;
		table_set(t, "shard", value_copy(value_string(text), &t->arena));
		free(text);
	}
	return FILTER_PASS;
}

int main(int argc, char **argv)
{
	const struct opt opts[] = { OPT_END };
	char **operands = opt_parse(argc, argv, opts,
				    "K/N [FILE...]\n"
				    "Keep the K-th of N shares of the chunks, and all context.");
	/* Other rows would be in every shard, and count N times in the merged result. */
	static const struct filter filter = { .takes = ROWS_CHUNK,
					      .refuses = ~(unsigned)ROWS_CHUNK,
					      .table = take_table,
					      .section_end = end_section };
	static struct run s;

	if (!*operands)
		tool_usage_error("say which share to keep, as K/N");
	opt_share(*operands, &s.k, &s.n);
	if (s.n > SHARDS_MAX)
		tool_usage_error("there can be at most %d shares", SHARDS_MAX);
	s.kept = table_new();
	s.shard = shard_new(s.k, s.n);
	return filter_loop(operands + 1, &filter, &s);
}
