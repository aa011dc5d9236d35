/* `shard` records, by which a merge knows that it has all of each capture, and has it once. */
#ifndef STREAM_SHARDS_H
#define STREAM_SHARDS_H
#include "stream/writer.h"

struct shard_record {
	const char *path;	 /* may be NULL */
	uint64_t number, shards; /* from 1 */
	uint64_t bytes;		 /* of trace, in all shards together */
};

void shards_write(struct writer *w, const struct shard_record *shard);

/* All zeros is empty. */
struct shards {
	VEC(struct shard_record) seen;
	struct keyset paths;
};

void shards_read(struct shards *s, struct table *t);
/* Fails unless the records make up whole captures. */
int shards_check(struct shards *s, struct error *err);
void shards_free(struct shards *s);
#endif
