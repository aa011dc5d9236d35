#include "tool/suspect_rows.h"

static struct table *select_rest(struct suspect_rows *s, struct table *t, const uint32_t *rows,
				 uint32_t count)
{
	if (!count || count == t->rows)
		return count ? t : NULL;
	if (!s->rest)
		s->rest = table_new();
	table_select(s->rest, t, rows, count);
	return s->rest;
}

struct table *suspect_rows_drop(struct suspect_rows *s, struct table *t)
{
	struct field *suspect = table_field(t, "suspect");

	if (!suspect)
		return t;
	const uint16_t *slot_of_row = field_slots(t, suspect);
	bool *kept = ARENA_ARRAY(&t->arena, bool, suspect->column.count);
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, t->rows), count = 0;

	for (uint32_t slot = 0; slot < suspect->column.count; slot++)
		kept[slot] = !value_is_set(column_get(&suspect->column, slot));
	for (uint32_t row = 0; row < t->rows; row++) {
		rows[count] = row;
		count += kept[slot_of_row[row]];
	}
	s->count += t->rows - count;
	return select_rest(s, t, rows, count);
}

struct table *suspect_rows_merge(struct suspect_rows *s, struct table *t)
{
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, t->rows), count = 0;

	for (uint32_t row = 0; row < t->rows; row++)
		if (value_is(table_get(t, "code", row), FINDING_SUSPECT_ROWS.code))
			s->count += value_uint_or(table_get(t, "count", row), 1);
		else
			rows[count++] = row;
	return select_rest(s, t, rows, count);
}

void suspect_rows_report(struct suspect_rows *s, bool partial, struct findings *findings)
{
	if (s->count)
		findings_raise(
			findings, &FINDING_SUSPECT_ROWS, NULL, s->count, UNKNOWN,
			"%" PRIu64
			" suspect %s left out: the trace shows that the code which ran differs from its image.",
			s->count, s->count == 1 ? "row is" : "rows are")
			->print = partial ? FINDING_PRINT_NEVER : FINDING_PRINT_ABOVE_NOTE;
	s->count = 0;
}

void suspect_rows_free(struct suspect_rows *s)
{
	if (s->rest)
		table_free(s->rest);
}
