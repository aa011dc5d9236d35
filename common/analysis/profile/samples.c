/* Counts `spe` rows. */
#include "analysis/profile/internal.h"

#include "spe/core.h"
#include "table/row_groups.h"

enum {
	DSO,
	BUILD_ID,
	IMAGE,
	OFF,
	TAKEN,
	EVENT_BITS,
	TARGET,
	TARGET_OFF,
	PREV_TARGET_OFF,
	PERIOD,
	FIELDS
};

static const char *const field_names[FIELDS] = { "dso",	   "build_id",	 "image",
						 "off",	   "taken",	 "event_bits",
						 "target", "target_off", "prev_target_off",
						 "period" };

/* A taken branch counts as an edge, and the straight run that led up to it as a range. */
static void count_branch(struct profile *p, uint32_t binary, const struct value *v, uint64_t count)
{
	uint64_t from = v[OFF].u, to = value_uint_or(v[TARGET_OFF], PROFILE_OUTSIDE);
	uint64_t first = value_uint_or(v[PREV_TARGET_OFF], PROFILE_OUTSIDE);

	profile_add_count(p, binary, PROFILE_EDGE, from, to, count);
	if (value_uint_or(v[EVENT_BITS], 0) >> SPE_EVENT_MISPREDICTED & 1)
		profile_add_count(p, binary, PROFILE_MISPREDICT, from, to, count);
	if (first <= from)
		profile_add_count(p, binary, PROFILE_RANGE, first, from, count);
}

void profile_add_samples(struct profile *p, struct table *t)
{
	struct field *fields[FIELDS];
	struct value v[FIELDS], named[FIELDS] = { 0 };
	uint32_t binary = 0;

	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = table_field(t, field_names[i]);
	struct row_groups groups = table_row_groups(t, fields, FIELDS);

	for (uint32_t k = 0; k < groups.count; k++) {
		for (size_t i = 0; i < FIELDS; i++)
			v[i] = row_group_get(t, &groups, fields[i], k);
		if (!value_is_text(v[DSO]) || value_uint_or(v[OFF], UNKNOWN) == UNKNOWN)
			continue;
		if (!value_same(v[DSO], named[DSO]) || !value_same(v[BUILD_ID], named[BUILD_ID]) ||
		    (v[BUILD_ID].kind == VALUE_ABSENT && !value_same(v[IMAGE], named[IMAGE]))) {
			binary = profile_binary_number(p, v[DSO], v[BUILD_ID], v[IMAGE]);
			memcpy(named, v, sizeof(named));
		}
		uint64_t count = profile_weigh(p, binary, row_group_weight(&groups, k), v[PERIOD]);

		profile_add_count(p, binary, PROFILE_SAMPLE, v[OFF].u, 0, count);
		if (value_is_set(v[TAKEN]) && v[TARGET].kind == VALUE_UINT)
			count_branch(p, binary, v, count);
	}
}
