/* Counts the rows in which `cs-decode --count=path` tells where indirect branches went. */
#include "analysis/profile/internal.h"

#include "table/column_reader.h"

enum { KIND, DSO, BUILD_ID, IMAGE, OFF, TARGET_OFF, TIMES, FIELDS };
enum { EDGE, ARRIVAL };

static uint64_t kind_named(void *unused, struct value word)
{
	(void)unused;
	return value_is(word, "edge") ? EDGE : value_is(word, "arrival") ? ARRIVAL : UNKNOWN;
}

static bool may_have_edges(struct table *t)
{
	const struct field *kind = table_field(t, "kind");

	for (uint32_t i = 0; kind && kind->column.dict && i < kind->column.dict_len; i++)
		if (kind_named(NULL, kind->column.dict[i]) != UNKNOWN)
			return true;
	return false;
}

struct reading {
	struct profile *profile;
	struct table *table;
	struct column_reader of[FIELDS];
	struct row_groups groups;
	bool has_others;
};

static bool same_binary(const struct reading *r, uint32_t a, uint32_t b)
{
	return r->of[DSO].at[a] == r->of[DSO].at[b] &&
	       r->of[BUILD_ID].at[a] == r->of[BUILD_ID].at[b] &&
	       r->of[IMAGE].at[a] == r->of[IMAGE].at[b];
}

static uint32_t binary_of(struct reading *r, uint32_t group)
{
	return profile_binary_number(
		r->profile, row_group_get(r->table, &r->groups, r->of[DSO].field, group),
		row_group_get(r->table, &r->groups, r->of[BUILD_ID].field, group),
		row_group_get(r->table, &r->groups, r->of[IMAGE].field, group));
}

/* Counts those of the batch's row groups from `k` on that share its binary. Returns the next. */
static uint32_t add_groups(struct reading *r, uint32_t first, uint32_t k, uint32_t count)
{
	struct profile_count edges[COLUMN_READER_BATCH];
	uint32_t end = k, len = 0;

	for (; end < count && same_binary(r, k, end); end++) {
		uint64_t kind = r->of[KIND].at[end], off = r->of[OFF].at[end];
		uint64_t times = r->of[TIMES].at[end] == UNKNOWN ? 1 : r->of[TIMES].at[end];

		r->has_others |= kind == UNKNOWN;
		if (kind == UNKNOWN || off == UNKNOWN)
			continue;
		if (__builtin_mul_overflow(times, row_group_weight(&r->groups, first + end),
					   &times))
			times = UINT64_MAX;
		edges[len++] =
			kind == EDGE
				? (struct profile_count){ off, r->of[TARGET_OFF].at[end], times }
				: (struct profile_count){ PROFILE_OUTSIDE, off, times };
	}
	if (len && r->of[DSO].at[k] != UNKNOWN)
		profile_append_counts(r->profile, binary_of(r, first + k), PROFILE_EDGE, edges,
				      len);
	return end;
}

bool profile_add_edges(struct profile *p, struct table *t)
{
	static const struct column_request requests[FIELDS] = {
		{ "kind", kind_named },
		{ "dso", column_convert_text },
		{ "build_id", column_convert_text },
		{ "image", column_convert_text },
		{ "off", NULL },
		{ "target_off", NULL },
		{ "times", NULL },
	};

	if (!may_have_edges(t))
		return false;
	struct reading r = { p, t, .has_others = false };

	r.groups = column_reader_open(r.of, t, requests, FIELDS, &p->strings);
	for (uint32_t first = 0, count; first < r.groups.count; first += count) {
		count = MIN(r.groups.count - first, (uint32_t)COLUMN_READER_BATCH);
		for (size_t i = 0; i < FIELDS; i++)
			column_reader_read(&r.of[i], &r.groups, first, count);
		for (uint32_t k = 0; k < count;)
			k = add_groups(&r, first, k, count);
	}
	return !r.has_others;
}
