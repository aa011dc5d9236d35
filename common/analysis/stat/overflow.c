/*
 * Bounds the memory for any number of groups. When there are too many, they go to disk as partial
 * rows, in parts by the hash of their keys. At the end each part is merged and finished by itself,
 * and only the rows that can still be among the result are kept.
 */
#include "analysis/stat/query.h"

#include "stream/spool.h"

enum { GROUPS_MAX = 1 << 16, PARTS = 64, PART_MEMORY = 64 << 10 };

struct overflow {
	struct spool parts[PARTS];
};

bool overflow_is_due(const struct query *q)
{
	/* A histogram's empty buckets depend on their neighbours. */
	return key_groups_count(&q->groups) > GROUPS_MAX && !q->options[QUERY_HISTOGRAM];
}

static int keep_table(void *spool, struct table *t, struct error *err)
{
	return t->type[0] == '$' ? 0 : spool_add(spool, t, err);
}

int overflow_add(struct query *q, struct error *err)
{
	struct writer *writers[PARTS];

	if (!q->overflow)
		q->overflow = xcalloc(1, sizeof(*q->overflow));
	for (size_t i = 0; i < PARTS; i++) {
		q->overflow->parts[i].memory = PART_MEMORY;
		writers[i] = writer_to_tables(keep_table, &q->overflow->parts[i]);
	}
	int status = 0;

	partial_write_parts(q, writers, PARTS);
	for (size_t i = 0; i < PARTS; i++) {
		writer_flush(writers[i]);
		status = status ? status : writer_status(writers[i], err);
		writer_free(writers[i]);
	}
	query_forget_groups(q);
	return status;
}

static int merge_table(void *query, struct table *t, struct error *err)
{
	return partial_add(query, t, err);
}

int overflow_finalize(struct query *q, struct writer *out, struct error *err)
{
	struct result best = { 0 };
	int status = overflow_add(q, err);

	/* A share needs a total, which takes a pass of its own. So does a share of shares. */
	for (unsigned passes = finalize_passes(q); passes-- && !status;) {
		finalize_next_pass(q);
		for (size_t i = 0; i < PARTS && !status; i++) {
			status = spool_each(&q->overflow->parts[i], merge_table, q, err);
			struct result part = finalize(q);

			if (!passes)
				result_keep_best(&best, &part, q, finalize_default_order(&part, q));
			result_free(&part);
			query_forget_groups(q);
		}
	}
	if (!status)
		result_write(&best, q, finalize_default_order(&best, q), out);
	result_free(&best);
	overflow_free(q);
	return status;
}

void overflow_free(struct query *q)
{
	for (size_t i = 0; q->overflow && i < PARTS; i++)
		spool_clear(&q->overflow->parts[i]);
	free(q->overflow);
	q->overflow = NULL;
}
