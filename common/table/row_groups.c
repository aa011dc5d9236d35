#include "table/row_groups.h"

/* Runs shorter than this on average are not worth telling from single rows. */
enum { SHORTEST_USEFUL_RUN = 2 };

/* Numbers the entries from 0, and returns whether rows use them all, as they mostly do. */
WIDE_LOOPS static bool all_used(const uint32_t *weights, uint32_t *entry, uint32_t entries)
{
	uint32_t least = UINT32_MAX;

	for (uint32_t e = 0; e < entries; e++) {
		entry[e] = e;
		least = MIN(least, weights[e]);
	}
	return least;
}

static struct row_groups by_entry(struct table *t)
{
	const uint32_t *weights = table_entry_weights(t);
	uint32_t *entry = ARENA_ARRAY(&t->arena, uint32_t, t->entries);

	if (all_used(weights, entry, t->entries))
		return (struct row_groups){
			.place = PLACE_ENTRY, .count = t->entries, .weight = weights, .entry = entry
		};
	uint32_t *weight = ARENA_ARRAY(&t->arena, uint32_t, t->entries);
	uint32_t count = 0;

	for (uint32_t e = 0, entries = t->entries; e < entries; e++) {
		entry[count] = e;
		weight[count] = weights[e];
		count += weights[e] != 0;
	}
	return (struct row_groups){
		.place = PLACE_ENTRY, .count = count, .weight = weight, .entry = entry
	};
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A span is a sequence of rows that lies within one run of each field. */
static struct row_groups by_span(struct table *t, struct field *const *fields, size_t count,
				 size_t runs)
{
	uint32_t *row = ARENA_ARRAY(&t->arena, uint32_t, runs);
	uint32_t *weight = ARENA_ARRAY(&t->arena, uint32_t, runs);
	uint32_t starts = 0, spans = 0;
	bool sorted = true;

	for (size_t i = 0; i < count; i++) {
		if (!fields[i] || fields[i]->place != PLACE_RUN)
			continue;
		sorted = !starts;
		for (uint32_t slot = 0, at = 0; slot < fields[i]->column.count && at < t->rows;
		     slot++) {
			row[starts++] = at;
			at += fields[i]->runs[slot];
		}
	}
	if (!sorted)
		qsort(row, starts, sizeof(*row), by_number);
	for (uint32_t i = 0; i < starts; i++)
		if (!spans || row[i] != row[spans - 1])
			row[spans++] = row[i];
	for (uint32_t i = 0; i < spans; i++)
		weight[i] = (i + 1 < spans ? row[i + 1] : t->rows) - row[i];
	return (struct row_groups){
		.place = PLACE_RUN, .count = spans, .weight = weight, .row = row
	};
}

/* A row group for each entry that a span uses. */
static struct row_groups by_span_and_entry(struct table *t, struct row_groups spans)
{
	const uint16_t *index = table_index(t);
	uint32_t *newest = arena_zero(&t->arena, t->entries * sizeof(*newest)); /* row group + 1 */
	uint32_t *entry = ARENA_ARRAY(&t->arena, uint32_t, t->rows);
	uint32_t *weight = ARENA_ARRAY(&t->arena, uint32_t, t->rows);
	uint32_t *first = ARENA_ARRAY(&t->arena, uint32_t, t->rows);
	uint16_t *of_row = ARENA_ARRAY(&t->arena, uint16_t, t->rows);
	uint32_t count = 0;

	for (uint32_t span = 0; span < spans.count; span++) {
		uint32_t before = count, end = spans.row[span] + spans.weight[span];

		for (uint32_t row = spans.row[span]; row < end; row++) {
			uint32_t *group = &newest[index[row]];

			if (*group <= before) {
				entry[count] = index[row];
				first[count] = row;
				weight[count] = 0;
				*group = ++count;
			}
			weight[*group - 1]++;
			of_row[row] = (uint16_t)(*group - 1);
		}
	}
	return (struct row_groups){ PLACE_RUN, count, weight, entry, first, of_row };
}

struct row_groups table_row_groups(struct table *t, struct field *const *fields, size_t count)
{
	const struct row_groups rows = { .place = PLACE_ROW, .count = t->rows };
	bool entries = false;
	size_t runs = 0;

	for (size_t i = 0; i < count; i++) {
		const struct field *f = fields[i];

		if (!f)
			continue;
		if (f->place == PLACE_ROW ||
		    (f->place == PLACE_RUN && f->column.count * SHORTEST_USEFUL_RUN > t->rows))
			return rows;
		entries |= f->place == PLACE_ENTRY;
		runs += f->place == PLACE_RUN ? f->column.count : 0;
	}
	if (!t->rows)
		return rows;
	if (runs) {
		struct row_groups spans = by_span(t, fields, count, runs);

		return entries ? by_span_and_entry(t, spans) : spans;
	}
	if (entries)
		return by_entry(t);
	return (struct row_groups){ .place = PLACE_RECORD, .count = 1, .weight = &t->rows };
}

struct row_groups table_entry_groups(struct table *t, struct field *const *fields, size_t count)
{
	enum field_place finest = PLACE_RECORD;

	for (size_t i = 0; i < count; i++)
		finest = fields[i] ? MAX(finest, fields[i]->place) : finest;
	/* A table that was cut short may have kept many entries for few rows. */
	if (finest != PLACE_ENTRY || t->entries > t->rows)
		return table_row_groups(t, fields, count);
	uint32_t *entry = ARENA_ARRAY(&t->arena, uint32_t, t->entries);

	for (uint32_t e = 0, entries = t->entries; e < entries; e++)
		entry[e] = e;
	return (struct row_groups){ .place = PLACE_ENTRY, .count = t->entries, .entry = entry };
}

const uint16_t *row_groups_of_rows(struct table *t, struct row_groups *groups)
{
	if (groups->of_row)
		return groups->of_row;
	if (groups->place == PLACE_ENTRY && groups->count == t->entries)
		return groups->of_row = table_index(t);
	uint16_t *of_row = ARENA_ARRAY(&t->arena, uint16_t, t->rows), *to = of_row;

	if (groups->place == PLACE_ENTRY) {
		uint16_t *of_entry = ARENA_ARRAY(&t->arena, uint16_t, t->entries);
		const uint16_t *index = table_index(t);

		for (uint32_t k = 0; k < groups->count; k++)
			of_entry[groups->entry[k]] = (uint16_t)k;
		for (uint32_t row = 0; row < t->rows; row++)
			of_row[row] = of_entry[index[row]];
		return groups->of_row = of_row;
	}
	for (uint32_t k = 0; k < groups->count; k++)
		for (uint32_t n = row_group_weight(groups, k); n; n--)
			*to++ = (uint16_t)k;
	return groups->of_row = of_row;
}
