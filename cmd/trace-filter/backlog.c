#include "backlog.h"

#include "stream/frame.h"
#include "stream/reader.h"

enum { MEMORY_BYTES_MAX = 32 << 20 };

/* The rows that are kept of one table. */
struct held_table {
	struct backlog_store *store;
	struct held_table *older, *newer; /* while it is in memory */
	char *frames;			  /* NULL if they are in the spill, at `offset` */
	uint64_t offset;
	size_t len;
	uint32_t rows;
	uint32_t dropped;   /* from the start */
	uint8_t is_match[]; /* for each row */
};

static void select_rows(struct table *to, struct table *from, struct row_list *rows)
{
	for (size_t i = 0; i < rows->len; i++)
		rows->at[i] &= ~(uint32_t)ROW_IS_MATCH;
	table_select(to, from, rows->at, (uint32_t)rows->len);
	table_keep_field_order(to);
	rows->len = 0;
}

void row_list_write(struct row_list *rows, struct table *t, struct table *scratch,
		    struct writer *out)
{
	if (!rows->len)
		return;
	select_rows(scratch, t, rows);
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

void row_list_trim(struct row_list *rows, struct backlog_need need)
{
	size_t skip = rows->len;

	while (skip && need.matches)
		need.matches -= (rows->at[--skip] & ROW_IS_MATCH) != 0;
	skip -= MIN(skip, need.rows);
	if (skip)
		memmove(rows->at, rows->at + skip, (rows->len -= skip) * sizeof(*rows->at));
}

static void drop_from_memory(struct held_table *held)
{
	struct backlog_store *store = held->store;

	*(held->older ? &held->older->newer : &store->oldest) = held->newer;
	*(held->newer ? &held->newer->older : &store->newest) = held->older;
	store->bytes -= held->len;
	free(held->frames);
	held->frames = NULL;
}

static void held_table_free(struct held_table *held)
{
	if (held->frames)
		drop_from_memory(held);
	else
		spill_forget(&held->store->spill, held->offset, held->len);
	free(held);
}

/* Takes the frames from the store's scratch buffer. */
static struct held_table *held_table_new(struct backlog_store *store, size_t rows)
{
	struct held_table *held = xmalloc(sizeof(*held) + rows);

	*held = (struct held_table){ store, .older = store->newest,
				     .frames = xmemdup(store->frames.at, store->frames.len),
				     .len = store->frames.len, .rows = (uint32_t)rows };
	*(store->newest ? &store->newest->newer : &store->oldest) = held;
	store->newest = held;
	store->bytes += held->len;
	return held;
}

static int spill_oldest(struct backlog_store *store, struct error *err)
{
	while (store->bytes > MEMORY_BYTES_MAX) {
		struct held_table *held = store->oldest;

		held->offset = store->spill.size;
		if (spill_append(&store->spill, held->frames, held->len, err))
			return -1;
		drop_from_memory(held);
	}
	return 0;
}

void backlog_trim(struct backlog *b, struct backlog_need need)
{
	size_t first = b->tables.len;

	while (first && (need.matches || need.rows)) {
		struct held_table *held = b->tables.at[--first];

		held->dropped += (uint32_t)unneeded(&need, held->is_match + held->dropped,
						    held->rows - held->dropped);
	}
	for (size_t i = 0; i < b->tables.len; i++) {
		if (i < first)
			held_table_free(b->tables.at[i]);
		else
			b->tables.at[i - first] = b->tables.at[i];
	}
	b->tables_at_trim = b->tables.len -= first;
}

int backlog_add(struct backlog *b, struct backlog_store *store, struct backlog_need need,
		struct row_list *rows, struct table *t, struct table *scratch, struct error *err)
{
	size_t offered = rows->len;

	row_list_trim(rows, need);
	size_t count = rows->len;
	uint8_t *is_match = ARENA_ARRAY(&t->arena, uint8_t, count);

	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++)
		is_match[i] = (rows->at[i] & ROW_IS_MATCH) != 0;
	select_rows(scratch, t, rows);
	store->frames.len = 0;
	if (frame_encode(&store->frames, scratch, err))
		return -1;
	struct held_table *held = held_table_new(store, count);

	memcpy(held->is_match, is_match, count);
	VEC_PUSH(&b->tables, held);
	/* Trimming each time would take quadratic time on plain records. */
	if (count < offered || b->tables.len > b->tables_at_trim + b->tables_at_trim / 4)
		backlog_trim(b, need);
	return spill_oldest(store, err);
}

void backlog_move(struct backlog *to, struct backlog *from)
{
	VEC_EACH(held, &from->tables)
		VEC_PUSH(&to->tables, *held);
	from->tables.len = from->tables_at_trim = 0;
}

/* Writes the rows that were not dropped. */
static int write_rest(const struct held_table *held, const char *frames, struct writer *out,
		      struct error *err)
{
	struct reader reader = reader_of(input_from_memory(frames, held->len, "held rows"));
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

static int write_held(const struct held_table *held, struct writer *out, struct error *err)
{
	struct backlog_store *store = held->store;
	char *frames = held->frames;

	if (!frames) {
		store->frames.len = 0;
		frames = buf_room(&store->frames, held->len);
		if (spill_read(&store->spill, held->offset, frames, held->len, err))
			return -1;
	}
	if (held->dropped)
		return write_rest(held, frames, out, err);
	writer_frames(out, frames, held->len);
	return 0;
}

int backlog_write(struct backlog *b, struct writer *out, struct error *err)
{
	int status = 0;

	VEC_EACH(held, &b->tables)
		if (write_held(*held, out, err))
			status = -1;
	backlog_trim(b, (struct backlog_need){ 0 });
	return status;
}
