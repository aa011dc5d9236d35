/* A profile as `profile` rows, so that partial results can be stored and merged. */
#include "analysis/profile/internal.h"

#include "stream/writer.h"

static const char *const kinds[PROFILE_KINDS] = {
	[PROFILE_BLOCK] = "block",
	[PROFILE_RANGE] = "range",
	[PROFILE_EDGE] = "edge",
	[PROFILE_LOOP] = "loop",
	[PROFILE_MISPREDICT] = "mispredict",
	[PROFILE_NOT_TAKEN] = "not-taken",
	[PROFILE_SAMPLE] = "sample",
};

static void write_count(struct writer *out, const struct profile_binary *b, enum profile_kind kind,
			const struct profile_count *c)
{
	writer_row(out, "profile");
	writer_set(out, "kind", value_string(kinds[kind]));
	writer_set(out, "dso", value_string(b->dso));
	writer_set(out, "build_id", value_string(b->build_id));
	writer_set(out, "image", value_string(b->image));
	writer_set(out, "from", value_known(c->from));
	if (kind < PROFILE_NOT_TAKEN)
		writer_set(out, "to", value_known(c->to));
	writer_set(out, "count", value_uint(c->count));
	writer_set(out, "period", value_uint(MAX(b->period, 1)));
}

void profile_write_rows(const struct profile_totals *totals, struct writer *out)
{
	VEC_EACH(b, &totals->binaries)
		for (enum profile_kind kind = 0; kind < PROFILE_KINDS; kind++)
			VEC_EACH(c, &b->counts[kind])
				write_count(out, b, kind, c);
	if (totals->gaps) {
		writer_row(out, "profile");
		writer_set(out, "kind", value_string("gap"));
		writer_set(out, "count", value_uint(totals->gaps));
	}
}

static bool is_valid(enum profile_kind kind, uint64_t from, uint64_t to)
{
	if (kind == PROFILE_BLOCK || kind == PROFILE_RANGE)
		return from <= to && to != PROFILE_OUTSIDE;
	return from != PROFILE_OUTSIDE || (kind == PROFILE_EDGE && to != PROFILE_OUTSIDE);
}

int profile_add_partial(struct profile *p, struct table *t, struct error *err)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		struct value name = table_get(t, "kind", row), dso = table_get(t, "dso", row);
		struct value count = table_get(t, "count", row);
		uint64_t from = value_uint_or(table_get(t, "from", row), PROFILE_OUTSIDE), to = 0;
		enum profile_kind kind = 0;

		if (value_is(name, "gap"))
			p->totals.gaps = profile_sum(p->totals.gaps, value_uint_or(count, 0));
		while (kind < PROFILE_KINDS && !value_is(name, kinds[kind]))
			kind++;
		if (kind == PROFILE_KINDS)
			continue; /* a gap, or a kind from a later release */
		if (kind < PROFILE_NOT_TAKEN)
			to = value_uint_or(table_get(t, "to", row), PROFILE_OUTSIDE);
		if (!value_is_text(dso) || count.kind != VALUE_UINT || !is_valid(kind, from, to))
			return error_set(
				err,
				"a '%s' row of a partial profile has a bad dso, place or count",
				kinds[kind]);
		uint32_t binary = profile_binary_number(p, dso, table_get(t, "build_id", row),
							table_get(t, "image", row));

		profile_add_count(p, binary, kind, from, to,
				  profile_weigh(p, binary, count.u, table_get(t, "period", row)));
	}
	return 0;
}
