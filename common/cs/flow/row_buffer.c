#include "cs/flow/row_buffer.h"

static const char *const detail_names[DETAIL_COUNT] = {
	[DETAIL_CYCLES] = "cycles",
	[DETAIL_NUMBER] = "number",
	[DETAIL_NAME] = "name",
	[DETAIL_RETURN_ADDRESS] = "return_address",
	[DETAIL_REASON] = "reason",
	[DETAIL_ADDRESS] = "address",
	[DETAIL_OFFSET] = "offset",
	[DETAIL_VALUE] = "value",
	[DETAIL_MASTER] = "master",
	[DETAIL_CHANNEL] = "channel",
	[DETAIL_SIZE] = "size",
	[DETAIL_MARKER] = "marker",
	[DETAIL_SLEEP] = "sleep",
	[DETAIL_ACCESS] = "access",
	[DETAIL_DATA_ADDRESS] = "data_address",
	[DETAIL_DATA_DSO] = "data_dso",
	[DETAIL_DATA_IMAGE] = "data_image",
	[DETAIL_DATA_OFF] = "data_off",
	[DETAIL_DELAYED] = "delayed",
	[DETAIL_GLOBAL_TS] = "global_ts",
};

struct row_buffer *row_buffer_new(void)
{
	struct row_buffer *r = xcalloc(1, sizeof(*r));

	r->first_mark = TABLE_ROWS_MAX;
	VEC_PUSH(&r->threads, (struct cs_row_thread){ -1, -1, -1, -1, -1, UNKNOWN, NULL });
	VEC_PUSH(&r->thread_from, 0);
	VEC_PUSH(&r->times, (struct cs_row_time){ UNKNOWN, UNKNOWN });
	VEC_PUSH(&r->time_from, 0);
	return r;
}

void row_buffer_free(struct row_buffer *r)
{
	VEC_FREE(&r->threads);
	VEC_FREE(&r->thread_from);
	VEC_FREE(&r->times);
	VEC_FREE(&r->time_from);
	for (size_t d = 0; d < DETAIL_COUNT; d++) {
		VEC_FREE(&r->details[d].values);
		VEC_FREE(&r->details[d].rows);
	}
	free(r);
}

/* Starts a run. It replaces a last run that has no row yet. */
#define START_RUN(runs, froms, row, value) \
	do { \
		if ((froms)->at[(froms)->len - 1] == (row)) \
			(runs)->len = --(froms)->len; \
		VEC_PUSH(runs, value); \
		VEC_PUSH(froms, row); \
	} while (0)

void row_buffer_set_thread(struct row_buffer *r, struct cs_row_thread row_thread)
{
	if (memcmp(&r->threads.at[r->threads.len - 1], &row_thread, sizeof(row_thread)) != 0)
		START_RUN(&r->threads, &r->thread_from, r->count, row_thread);
}

void row_buffer_set_time(struct row_buffer *r, struct cs_row_time row_time)
{
	const struct cs_row_time *last = &r->times.at[r->times.len - 1];
	uint64_t time = row_time.time, ts = row_time.ts;

	/* Else gcc moves the pair through the stack, which stalls. */
	OPAQUE(time);
	OPAQUE(ts);
	if (last->ts != ts || last->time != time)
		START_RUN(&r->times, &r->time_from, r->count, ((struct cs_row_time){ time, ts }));
}

void row_buffer_detail(struct row_buffer *r, enum flow_detail detail, struct value v)
{
	VEC_PUSH(&r->details[detail].values, v);
	VEC_PUSH(&r->details[detail].rows, r->count - 1);
}

/* One field's runs, as they are collected. */
struct run_list {
	struct value *values;
	uint32_t *lengths;
	uint32_t count;
};

static struct run_list run_list_new(struct table *t, size_t most)
{
	return (struct run_list){ ARENA_ARRAY(&t->arena, struct value, most),
				  ARENA_ARRAY(&t->arena, uint32_t, most), 0 };
}

static void extend(struct run_list *list, struct value v, uint32_t rows)
{
	if (!rows)
		return;
	if (!list->count || !value_same(list->values[list->count - 1], v)) {
		list->values[list->count] = v;
		list->lengths[list->count++] = 0;
	}
	list->lengths[list->count - 1] += rows;
}

static void add_runs(struct table *t, const char *name, const struct run_list *list)
{
	table_add_runs(t, name, column_of_values(&t->arena, list->values, list->count),
		       list->lengths);
}

/* Adds a field of the thread. `value` is an expression of the current `run`. */
#define ADD_FIELD(t, name, runs, froms, value) \
	do { \
		struct run_list list = run_list_new(t, (runs).len); \
		const uint32_t *from = (froms).at, *last = from + (froms).len - 1; \
		for (__auto_type run = (runs).at; from <= last; run++, from++) \
			extend(&list, value, (from < last ? from[1] : (t)->rows) - *from); \
		add_runs(t, name, &list); \
	} while (0)

static void add_detail(const struct row_buffer *r, enum flow_detail detail, struct table *t)
{
	size_t count = r->details[detail].rows.len;
	struct run_list list = run_list_new(t, 2 * count + 1);
	uint32_t done = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t row = r->details[detail].rows.at[i];

		extend(&list, value_absent(), row - done);
		extend(&list, r->details[detail].values.at[i], 1);
		done = row + 1;
	}
	extend(&list, value_absent(), r->count - done);
	add_runs(t, detail_names[detail], &list);
}

/* There may be a timestamp every few rows, so this does without values. */
static void add_times(const struct row_buffer *r, struct table *t, bool in_ticks)
{
	const struct cs_row_time *times = r->times.at;
	const uint32_t *from = r->time_from.at;
	size_t most = r->times.len;
	uint64_t *numbers = ARENA_ARRAY(&t->arena, uint64_t, most);
	uint32_t *lengths = ARENA_ARRAY(&t->arena, uint32_t, most), count = 0;
	uint8_t *present = arena_alloc(&t->arena, most);

	for (size_t i = 0; i < most; i++) {
		uint64_t number = in_ticks ? times[i].ts : times[i].time;
		uint32_t rows = (i + 1 < most ? from[i + 1] : t->rows) - from[i];

		if (count && number == numbers[count - 1]) {
			lengths[count - 1] += rows;
		} else if (rows) {
			numbers[count] = number;
			present[count] = number != UNKNOWN;
			lengths[count++] = rows;
		}
	}
	table_add_runs(t, in_ticks ? "ts" : "time",
		       column_of_uints(&t->arena, numbers, present, count), lengths);
}

static bool lacks_time(const struct row_buffer *r)
{
	VEC_EACH(run, &r->times)
		if (run->time == UNKNOWN)
			return true;
	return false;
}

void row_buffer_fill(const struct row_buffer *r, struct table *t)
{
	ADD_FIELD(t, "cpu", r->threads, r->thread_from, value_id(run->cpu));
	ADD_FIELD(t, "id", r->threads, r->thread_from, value_id(run->id));
	ADD_FIELD(t, "pid", r->threads, r->thread_from, value_id(run->pid));
	ADD_FIELD(t, "tid", r->threads, r->thread_from, value_id(run->tid));
	ADD_FIELD(t, "comm", r->threads, r->thread_from, value_string(run->comm));
	ADD_FIELD(t, "el", r->threads, r->thread_from, value_id(run->el));
	ADD_FIELD(t, "fragment", r->threads, r->thread_from, value_known(run->fragment));
	add_times(r, t, false);
	if (!r->for_stacks || lacks_time(r))
		add_times(r, t, true);
	for (enum flow_detail d = 0; d < DETAIL_COUNT; d++)
		if (r->details[d].rows.len)
			add_detail(r, d, t);
}

void row_buffer_warm(const struct row_buffer *r, const struct block_cache *b)
{
	if (r->entry_count < ROW_BUFFER_WARM_FROM)
		return;
	if (r->entry_count >= b->edge_count / 8)
		prefetch_all(b->edges, b->edge_count * sizeof(*b->edges));
	prefetch_all(b->front, sizeof(b->front));
	prefetch_all(r->jump_slots, sizeof(r->jump_slots));
}

void row_buffer_clear(struct row_buffer *r, struct block_cache *b)
{
	r->count = r->entry_count = 0;
	r->threads.at[0] = r->threads.at[r->threads.len - 1];
	r->times.at[0] = r->times.at[r->times.len - 1];
	r->threads.len = r->thread_from.len = r->times.len = r->time_from.len = 1;
	for (size_t d = 0; d < DETAIL_COUNT; d++)
		r->details[d].values.len = r->details[d].rows.len = 0;
	r->first_mark += TABLE_ROWS_MAX;
	/* When stamps wrap, old marks would seem current. A jump slot has fewer bits for them. */
	if (!bits(r->first_mark, JUMP_MARK_BITS - 1, 0))
		memset(r->jump_slots, 0, sizeof(r->jump_slots));
	if (r->first_mark)
		return;
	for (uint32_t edge = 0; edge < b->edge_count; edge++)
		b->edges[edge].mark = 0;
	r->first_mark = TABLE_ROWS_MAX;
}
