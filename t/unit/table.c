/* Random tables in every layout keep their rows through frames, selection, a builder and row
 * groups. */
#include "stream/frame.h"
#include "stream/reader.h"
#include "table/builder.h"
#include "table/row_groups.h"
#include "tap.h"

enum { FIELDS = 6, ROWS = 700, ROUNDS = 300 };

static const char *const names[FIELDS] = { "a", "b", "c", "d", "e", "f" };
static struct value truth[FIELDS][ROWS];

static struct value random_value(uint32_t style)
{
	static const char *const words[] = { "one", "two", "\xff", "" };
	static const uint64_t spans[] = { 1, 255, 256, 65536, UINT64_MAX };

	if (style & 1 && !tap_below(4))
		return value_absent();
	style /= 2;
	if (style < COUNT_OF(spans))
		return tap_below(3) ? value_uint(tap_random() % spans[style])
				    : value_uint(spans[style]);
	return tap_below(2) ? value_string(words[tap_below(4)])
			    : value_int(-(int64_t)tap_below(900));
}

static void add_field(struct table *t, unsigned f, const uint16_t *index)
{
	static struct value values[ROWS];
	enum field_place place = (enum field_place)tap_below(4);
	uint32_t style = tap_below(12), *runs = ARENA_ARRAY(&t->arena, uint32_t, ROWS), count = 0;

	for (uint32_t i = 0; i < ROWS; i++)
		values[i] = random_value(style);
	for (uint32_t row = 0; place == PLACE_RUN && row < t->rows; count++) {
		uint32_t wanted = tap_below(40);

		runs[count] = MIN(wanted, t->rows - row);
		for (uint32_t n = runs[count]; n; n--)
			truth[f][row++] = values[count];
	}
	for (uint32_t row = 0; place != PLACE_RUN && row < t->rows; row++)
		truth[f][row] = values[place == PLACE_ROW     ? row
				       : place == PLACE_ENTRY ? index[row]
							      : 0];
	if (place == PLACE_RUN)
		table_add_runs(t, names[f], column_of_values(&t->arena, values, count), runs);
	else
		table_add_values(t, names[f], place, values);
}

static void make_table(struct table *t)
{
	uint32_t entries = 1 + tap_below(400);
	uint16_t index[ROWS];

	table_reset(t, "x", 1 + tap_below(ROWS));
	for (uint32_t row = 0; row < t->rows; row++)
		index[row] = (uint16_t)tap_below(entries);
	table_set_index(t, index, entries);
	for (unsigned f = 0; f < FIELDS; f++)
		add_field(t, f, index);
}

/* Whether the table, after a trip through a frame, has these rows of the truth. */
static bool carries(struct table *t, const uint32_t *rows)
{
	struct table *back = table_new();
	struct buf frame = { 0 };
	struct error err;
	bool same = !frame_encode(&frame, t, &err) &&
		    !frame_decode(back, (uint8_t *)frame.at + 5, frame.len - 5, &err) &&
		    back->rows == t->rows;

	for (unsigned f = 0; same && f < FIELDS; f++)
		for (uint32_t row = 0; row < t->rows; row++)
			same &= value_same(table_get(back, names[f], row),
					   truth[f][rows ? rows[row] : row]);
	table_free(back);
	buf_free(&frame);
	return same;
}

static bool selects(struct table *t)
{
	struct table *part = table_new();
	uint32_t rows[ROWS], count = tap_below(t->rows + 1);

	for (uint32_t i = 0; i < count; i++)
		rows[i] = tap_below(t->rows);
	table_select(part, t, rows, count);
	bool same = carries(part, rows);

	table_free(part);
	return same;
}

struct rebuilt {
	uint32_t rows[ROWS], good;
};

static void check_rebuilt(void *arg, struct table *t)
{
	struct rebuilt *r = arg;

	r->good += carries(t, r->rows + r->good) ? t->rows : 0;
}

/* Gives a builder some rows field by field, and then lends it more, with and without a copy. */
static bool rebuilds(struct table *t)
{
	struct rebuilt r = { 0 };
	struct arena copies = { 0 };
	struct builder *b = builder_new(check_rebuilt, &r);
	struct builder_source *sources[] = { builder_source_new(t, NULL),
					     builder_source_new(t, &copies) };

	for (uint32_t i = 0; i < ROWS; i++)
		r.rows[i] = tap_below(t->rows);
	for (uint32_t i = 0; i < ROWS / 2; i++) {
		builder_row(b, "x");
		for (unsigned f = 0; f < FIELDS; f++)
			builder_set(b, names[f], truth[f][r.rows[i]], HINT_NONE);
	}
	builder_flush(b);
	for (uint32_t i = ROWS / 2; i < ROWS; i++)
		builder_borrow_row(b, sources[tap_below(2)], r.rows[i]);
	builder_flush(b);
	builder_free(b);
	arena_free(&copies);
	return r.good == ROWS;
}

static bool groups_rows(struct table *t)
{
	struct field *fields[] = { table_field(t, "a"), table_field(t, "b") };
	struct row_groups groups = table_row_groups(t, fields, COUNT_OF(fields));
	const uint16_t *of_row = row_groups_of_rows(t, &groups);
	uint32_t weights[ROWS] = { 0 };
	bool same = true;

	for (uint32_t row = 0; row < t->rows; row++) {
		weights[of_row[row]]++;
		same &= value_same(row_group_get(t, &groups, fields[1], of_row[row]),
				   truth[1][row]);
		same &= value_same(row_group_get(t, &groups, fields[0], of_row[row]),
				   truth[0][row]);
	}
	for (uint32_t k = 0; k < groups.count; k++)
		same &= weights[k] && weights[k] == row_group_weight(&groups, k);
	return same;
}

static bool packs_entries_as_runs(struct table *t)
{
	enum { COUNT = 5000 };
	static struct value values[COUNT];
	static uint16_t index[COUNT];
	struct table *back = table_new();
	struct buf frame = { 0 };
	struct error err;

	for (uint32_t i = 0; i < COUNT; i++) {
		values[i] = tap_below(100) ? value_string("usual") : value_absent();
		index[i] = (uint16_t)(COUNT - 1 - i);
	}
	table_reset(t, "x", COUNT);
	table_set_index(t, index, COUNT);
	table_add_values(t, "a", PLACE_ENTRY, values);
	bool same = !frame_encode(&frame, t, &err) && frame.len < sizeof(index) + COUNT / 4 &&
		    !frame_decode(back, (uint8_t *)frame.at + 5, frame.len - 5, &err);

	for (uint32_t row = 0; same && row < COUNT; row++)
		same = value_same(table_get(back, "a", row), values[index[row]]);
	table_free(back);
	buf_free(&frame);
	return same;
}

static bool splits_large_table(struct table *t)
{
	enum { BIG = 7 << 20, COUNT = 5 };
	char *bytes = xcalloc(BIG + COUNT, 1);
	struct value values[COUNT];
	struct buf frames = { 0 };
	struct error err;
	uint32_t rows = 0;

	for (size_t i = 0; i < COUNT; i++)
		values[i] = value_bin(bytes, BIG + i);
	table_reset(t, "x", COUNT);
	table_add_values(t, "a", PLACE_ROW, values);
	bool same = !frame_encode(&frames, t, &err);
	struct reader reader = reader_of(input_from_memory(frames.at, frames.len, "frames"));

	while (reader_next(&reader, t, &err) == READ_TABLE)
		for (uint32_t row = 0; row < t->rows; row++)
			same &= table_get(t, "a", row).len == BIG + rows++;
	input_close(reader.in);
	buf_free(&frames);
	free(bytes);
	return same && rows == COUNT;
}

int main(void)
{
	bool framed = true, selected = true, rebuilt = true, grouped = true;
	struct table *t = table_new();

	for (int round = 0; round < ROUNDS; round++) {
		make_table(t);
		framed &= carries(t, NULL);
		selected &= selects(t);
		rebuilt &= rebuilds(t);
		grouped &= groups_rows(t);
	}
	tap_ok(framed, "a frame gives back the rows that went in");
	tap_ok(selected, "a selection has the rows asked for");
	tap_ok(rebuilt, "a builder gives back the rows that were set or lent");
	tap_ok(grouped, "the rows of a row group agree, and its weight counts them");
	tap_ok(packs_entries_as_runs(t), "entries that mostly agree take few bytes");
	tap_ok(splits_large_table(t), "a table over the size limit is split");
	table_free(t);
	return tap_finish();
}
