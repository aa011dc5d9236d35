/*
 * Shards may be made on several machines, each with its own path to the capture, so they are told
 * to belong together by the size of its trace. Captures of one size are checked as one: each of
 * their shards must then come equally often.
 */
#include "stream/shards.h"

void shards_write(struct writer *w, const struct shard_record *shard)
{
	writer_row(w, "shard");
	writer_set(w, "path", value_string(shard->path));
	writer_set(w, "number", value_uint(shard->number));
	writer_set(w, "shards", value_uint(shard->shards));
	writer_set(w, "bytes", value_uint(shard->bytes));
}

void shards_read(struct shards *s, struct table *t)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		const char *path = table_get_string(t, "path", row);
		struct shard_record shard = {
			.path = keyset_intern(&s->paths, path ? path : "the capture"),
			.number = value_uint_or(table_get(t, "number", row), 0),
			.shards = value_uint_or(table_get(t, "shards", row), 0),
			.bytes = value_uint_or(table_get(t, "bytes", row), 0),
		};

		if (shard.number && shard.number <= shard.shards)
			VEC_PUSH(&s->seen, shard);
	}
}

static int by_path(const void *left, const void *right)
{
	const struct shard_record *a = left, *b = right;

	if (a->bytes != b->bytes)
		return COMPARE(a->bytes, b->bytes);
	return a->path != b->path ? strcmp(a->path, b->path) : COMPARE(a->shards, b->shards);
}

static int by_number(const void *left, const void *right)
{
	const struct shard_record *a = left, *b = right;

	if (a->bytes != b->bytes)
		return COMPARE(a->bytes, b->bytes);
	return a->shards != b->shards ? COMPARE(a->shards, b->shards)
				      : COMPARE(a->number, b->number);
}

static int check_counts(struct shards *s, struct error *err)
{
	VEC_SORT(&s->seen, by_path);
	for (size_t i = 1; i < s->seen.len; i++) {
		const struct shard_record *a = &s->seen.at[i - 1], *b = a + 1;

		if (a->bytes == b->bytes && a->path == b->path && a->shards != b->shards)
			return error_set(err,
					 "%s was cut into %" PRIu64 " shards and into %" PRIu64
					 ": merge the results of one of these",
					 a->path, a->shards, b->shards);
	}
	return 0;
}

/* Steps over the records of one shard, and returns how many there are. */
static size_t take_copies(const struct shard_record **at, const struct shard_record *end,
			  const struct shard_record *wanted)
{
	size_t copies = 0;

	for (; *at < end && !by_number(*at, wanted); ++*at)
		copies++;
	return copies;
}

static int complain(const struct shard_record *shard, uint64_t number, const char *fault,
		    struct error *err)
{
	return error_set(err, "shard %" PRIu64 "/%" PRIu64 " of %s %s", number, shard->shards,
			 shard->path, fault);
}

int shards_check(struct shards *s, struct error *err)
{
	if (!s->seen.len || check_counts(s, err))
		return s->seen.len ? -1 : 0;
	VEC_SORT(&s->seen, by_number);
	for (const struct shard_record *at = s->seen.at, *end = at + s->seen.len; at < end;) {
		struct shard_record wanted = *at;
		size_t of_first = 0;

		for (wanted.number = 1; wanted.number <= wanted.shards; wanted.number++) {
			size_t copies = take_copies(&at, end, &wanted);

			of_first = of_first ? of_first : copies;
			if (!copies)
				return complain(&wanted, wanted.number,
						"is missing, so the result is too small", err);
			if (copies != of_first)
				return complain(&wanted, copies > of_first ? wanted.number : 1,
						"comes more often than another", err);
		}
	}
	return 0;
}

void shards_free(struct shards *s)
{
	VEC_FREE(&s->seen);
	keyset_free(&s->paths);
}
