/*
 * A key group is all the rows, in any table, for which some key expressions have the same values:
 * a group of trace-stat --by or trace-filter --per. They are numbered in order of arrival.
 *
 * Looking up a key group is slow, so a table's rows get to theirs in steps, each with fewer items:
 *
 *	row  ->  row group  ->  part  ->  key group
 *
 * Row groups (table/row_groups.h) come from the table's layout. A part is those whose keys have the
 * same codes in this table, so it needs one lookup. Two parts may still be of one key group.
 */
#ifndef EXPR_KEY_GROUPS_H
#define EXPR_KEY_GROUPS_H
#include "expr/table.h"

/* All zeros is empty. */
struct key_groups {
	struct keyset set;
	struct buf packed;
};

/* Returns the number of the key group with these keys, which may be new. */
uint32_t key_groups_add(struct key_groups *g, const struct value *keys, size_t count);
/* Gives a key group's keys. Their bytes last as long as `g`. */
void key_groups_get(const struct key_groups *g, uint32_t group, struct value *keys, size_t count);

/* Equal keys give equal hashes, within one process. */
static inline uint32_t key_groups_hash(const struct key_groups *g, uint32_t group)
{
	return (uint32_t)hash_mix(g->set.keys.at[group].hash);
}

static inline uint32_t key_groups_count(const struct key_groups *g)
{
	return (uint32_t)keyset_count(&g->set);
}

struct key_parts {
	uint32_t count;
	const uint32_t *of_row_group;
	const uint32_t *rows;	   /* in each part; a part with none has no key group */
	const uint32_t *key_group; /* of each part */
};

/* If `hints` is given, the hint of each key that had a value is merged into it. */
struct key_parts key_groups_split(struct key_groups *g, const struct expr_list *keys,
				  struct table *t, const struct row_groups *row_groups,
				  enum hint *hints);

enum { KEY_PARTS_BLOCK = 64 };

/*
 * Whether a whole block of the `count` row groups, from k on, is of one part. Most blocks are where
 * a key seldom changes, and their sum can then be made in vector registers.
 */
static inline bool key_parts_block_is_one(const uint32_t *of_row_group, size_t k, size_t count)
{
	uint32_t differences = 0;

	if (count - k < KEY_PARTS_BLOCK)
		return false;
	for (size_t i = 0; i < KEY_PARTS_BLOCK; i++)
		differences |= of_row_group[k + i] ^ of_row_group[k];
	return !differences;
}
#endif
