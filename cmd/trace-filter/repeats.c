#include "repeats.h"

/* Only the latest keys matter. The others are kept to save work, up to this many. */
enum { GROUPS_MAX = 1 << 16 };

static void forget_older_groups(struct repeats *r, struct arena *scratch)
{
	struct value *keys = ARENA_ARRAY(scratch, struct value, r->keys.len);
	struct key_groups kept = { 0 };

	if (r->previous) {
		key_groups_get(&r->groups, r->previous - 1, keys, r->keys.len);
		r->previous = 1 + key_groups_add(&kept, keys, r->keys.len);
	}
	keyset_free(&r->groups.set);
	buf_free(&r->groups.packed);
	r->groups = kept;
}

void repeats_drop(struct repeats *r, struct table *t, uint8_t *matches)
{
	if (key_groups_count(&r->groups) > GROUPS_MAX)
		forget_older_groups(r, &t->arena);
	struct row_groups row_groups = expr_row_groups(t, r->keys.at, r->keys.len);
	struct key_parts parts = key_groups_split(&r->groups, &r->keys, t, &row_groups, NULL);
	const uint16_t *row_group_of = row_groups_of_rows(t, &row_groups);
	uint32_t previous = r->previous;

	for (uint32_t row = 0; row < t->rows; row++) {
		if (!matches[row])
			continue;
		uint32_t group = 1 + parts.key_group[parts.of_row_group[row_group_of[row]]];

		matches[row] = group != previous;
		previous = group;
	}
	r->previous = previous;
}

void repeats_break(struct repeats *r)
{
	r->previous = 0;
}
