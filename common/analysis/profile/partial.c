#include "analysis/profile/partial.h"

static const char *const kinds[COUNT_KINDS] = {
	[COUNT_BLOCK] = "block",
	[COUNT_RANGE] = "range",
	[COUNT_EDGE] = "edge",
	[COUNT_LOOP] = "loop",
	[COUNT_MISPREDICT] = "mispredict",
	[COUNT_NOT_TAKEN] = "not-taken",
	[COUNT_SAMPLE] = "sample",
};

static void write_tally(struct writer *out, const struct binary_profile *b, enum count_kind kind,
			const struct edge_count *tally)
{
	writer_row(out, "profile");
	writer_set(out, "kind", value_string(kinds[kind]));
	writer_set(out, "dso", value_string(b->dso));
	writer_set(out, "build_id", value_string(b->build_id));
	writer_set(out, "image", value_string(b->image));
	writer_set_hinted(out, "from", value_known(tally->from), HINT_HEX);
	if (kind < COUNT_NOT_TAKEN)
		writer_set_hinted(out, "to", value_known(tally->to), HINT_HEX);
	writer_set(out, "count", value_uint(tally->count));
}

void profile_write_rows(struct profile *p, struct writer *out)
{
	profile_sort(p);
	VEC_EACH(b, &p->binaries)
		for (enum count_kind kind = 0; kind < COUNT_KINDS; kind++)
			VEC_EACH(tally, &b->counts[kind])
				write_tally(out, b, kind, tally);
	if (p->gaps) {
		writer_row(out, "profile");
		writer_set(out, "kind", value_string("gap"));
		writer_set(out, "count", value_uint(p->gaps));
	}
	profile_clear(p);
}

static bool is_sound(struct edge_count_key key)
{
	if (key.kind == COUNT_BLOCK || key.kind == COUNT_RANGE)
		return key.from <= key.to && key.to != OUTSIDE;
	return key.from != OUTSIDE || (key.kind == COUNT_EDGE && key.to != OUTSIDE);
}

int profile_read_rows(struct profile *p, struct table *t, struct error *err)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		struct value kind = table_get(t, "kind", row), dso = table_get(t, "dso", row);
		struct value count = table_get(t, "count", row);
		struct edge_count_key key = { .from = value_uint_or(table_get(t, "from", row),
								    OUTSIDE) };

		if (value_is(kind, "gap")) {
			p->gaps = add_saturating(p->gaps, value_uint_or(count, 0));
			continue;
		}
		while (key.kind < COUNT_KINDS && !value_is(kind, kinds[key.kind]))
			key.kind++;
		if (key.kind == COUNT_KINDS)
			continue; /* from a later release */
		if (key.kind < COUNT_NOT_TAKEN)
			key.to = value_uint_or(table_get(t, "to", row), OUTSIDE);
		if (!value_is_text(dso) || count.kind != VALUE_UINT || !is_sound(key))
			return error_set(
				err,
				"a '%s' row of a partial profile has a bad dso, place or count",
				kinds[key.kind]);
		key.binary = profile_binary(p, dso, table_get(t, "build_id", row),
					    table_get(t, "image", row));
		profile_count(p, key, count.u);
	}
	return 0;
}
