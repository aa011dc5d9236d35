#include "backlog.h"

#include "stream/frame.h"
#include "stream/reader.h"

/* The rows that are kept of one table. */
struct held_table {
	struct buf frames;
	uint32_t rows;
	uint32_t dropped;  /* from the start */
	uint8_t *is_match; /* for each row */
};

static void select_rows(struct table *to, struct table *from, struct row_list *rows, size_t skip)
{
	for (size_t i = skip; i < rows->len; i++)
		rows->at[i] &= ~(uint32_t)ROW_IS_MATCH;
	table_select(to, from, rows->at + skip, (uint32_t)(rows->len - skip));
	table_keep_field_order(to);
	rows->len = 0;
}

void row_list_write(struct row_list *rows, struct table *t, struct table *scratch,
		    struct writer *out)
{
	if (!rows->len)
		return;
	select_rows(scratch, t, rows, 0);
	writer_table(out, scratch);
}

/* Meets the need from the end of `count` rows. Returns how many at the start are not needed. */
static size_t unneeded(struct backlog_need *need, const uint8_t *is_match, size_t count)
{
	while (count && need->matches)
		need->matches -= is_match[--count];
	size_t taken = MIN(count, need->rows);

	need->rows -= taken;
	return count - taken;
}

static void held_table_free(struct held_table *held)
{
	buf_free(&held->frames);
	free(held->is_match);
}

void backlog_trim(struct backlog *b, struct backlog_need need)
{
	size_t first = b->tables.len;

	while (first && (need.matches || need.rows)) {
		struct held_table *held = &b->tables.at[--first];

		held->dropped += (uint32_t)unneeded(&need, held->is_match + held->dropped,
						    held->rows - held->dropped);
	}
	for (size_t i = 0; i < b->tables.len; i++) {
		if (i < first)
			held_table_free(&b->tables.at[i]);
		else
			b->tables.at[i - first] = b->tables.at[i];
	}
	b->tables_at_trim = b->tables.len -= first;
}

int backlog_add(struct backlog *b, struct backlog_need need, struct row_list *rows, struct table *t,
		struct table *scratch, struct error *err)
{
	uint8_t *is_match = ARENA_ARRAY(&t->arena, uint8_t, rows->len);
	struct backlog_need left = need;

	for (size_t i = 0; i < rows->len; i++)
		is_match[i] = (rows->at[i] & ROW_IS_MATCH) != 0;
	size_t skip = unneeded(&left, is_match, rows->len);
	struct held_table held = { .rows = (uint32_t)(rows->len - skip) };

	if (!held.rows) {
		rows->len = 0;
		return 0;
	}
	held.is_match = (uint8_t *)xmemdup(is_match + skip, held.rows);
	select_rows(scratch, t, rows, skip);
	if (frame_encode(&held.frames, scratch, err)) {
		held_table_free(&held);
		return -1;
	}
	VEC_PUSH(&b->tables, held);
	/* Trimming each time would take quadratic time on plain records. */
	if (skip || b->tables.len > b->tables_at_trim + b->tables_at_trim / 4)
		backlog_trim(b, need);
	return 0;
}

void backlog_move(struct backlog *to, struct backlog *from)
{
	VEC_EACH(held, &from->tables)
		VEC_PUSH(&to->tables, *held);
	from->tables.len = from->tables_at_trim = 0;
}

/* Writes the rows that were not dropped. */
static int write_rest(const struct held_table *held, struct writer *out, struct error *err)
{
	struct reader reader =
		reader_of(input_from_memory(held->frames.at, held->frames.len, "held rows"));
	struct table *t = table_new(), *scratch = table_new();
	struct row_list rest = { 0 };
	uint32_t skip = held->dropped;
	enum read_event event;

	while ((event = reader_next(&reader, t, err)) == READ_TABLE) {
		for (uint32_t row = skip; row < t->rows; row++)
			VEC_PUSH(&rest, row);
		skip -= MIN(skip, t->rows);
		row_list_write(&rest, t, scratch, out);
	}
	VEC_FREE(&rest);
	table_free(t);
	table_free(scratch);
	input_close(reader.in);
	return event == READ_FAILED ? -1 : 0;
}

int backlog_write(struct backlog *b, struct writer *out, struct error *err)
{
	int status = 0;

	VEC_EACH(held, &b->tables) {
		if (!held->dropped)
			writer_frames(out, held->frames.at, held->frames.len);
		else if (write_rest(held, out, err))
			status = -1;
	}
	backlog_trim(b, (struct backlog_need){ 0 });
	return status;
}
