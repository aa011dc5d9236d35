#include "sorter.h"

#include "base/heap.h"
#include "base/progress.h"
#include "expr/math.h"
#include "expr/table.h"
#include "stream/frame.h"
#include "stream/reader.h"
#include "table/builder.h"

#include <unistd.h>

/* Runs are merged this many at a time, or fewer if their largest frames would not fit in memory. */
enum { FAN_IN = 32, MERGE_BYTES = 24 << 20 };

struct held_row {
	const struct value *keys;
	uint32_t source, row;
};

struct run {
	struct spill file;
	unsigned level; /* how many merges its rows have been through */
	size_t largest_frame;
};

/* Such a key depends on the rows before, so it goes through the runs as a field. */
struct carried_key {
	char *field;
	uint64_t greatest;
};

struct sorter {
	const struct expr_list *keys;
	VEC(struct carried_key) carried; /* one for each key, or none */
	size_t budget;
	uint64_t rows, keyless_rows;

	struct arena copies; /* of the tables and keys of the rows held */
	VEC(struct builder_source *) sources;
	VEC(struct held_row) held;
	VEC(struct run) runs; /* oldest first */

	/* The current merge writes to `out`, or if that is NULL to `new_run`. */
	struct builder *builder;
	struct writer *out;
	struct run new_run;
	struct buf frames;
	uint64_t read, to_read; /* bytes of runs */
	struct error *err;
	bool failed;
};

/* One input of a merge, at its next row: a run, or the rows held. */
struct merge_input {
	struct builder_source *source;
	uint32_t row;
	const struct value *keys;
	struct reader reader; /* of a run */
	struct table *table;  /* NULL for the rows held */
	size_t next_held;
};

static void write_table(void *arg, struct table *t)
{
	struct sorter *s = arg;
	struct run *run = &s->new_run;

	if (s->out) {
		VEC_EACH(key, &s->carried)
			table_remove(t, key->field);
		writer_table(s->out, t);
		s->failed = s->failed || writer_status(s->out, s->err);
		return;
	}
	s->frames.len = 0;
	s->failed = s->failed || frame_encode(&s->frames, t, s->err) ||
		    spill_append(&run->file, s->frames.at, s->frames.len, s->err);
	run->largest_frame = MAX(run->largest_frame, s->frames.len);
}

struct sorter *sorter_new(const struct expr_list *keys, size_t budget, bool carries)
{
	struct sorter *s = xmalloc(sizeof(*s));

	*s = (struct sorter){ keys, .budget = budget, .builder = builder_new(write_table, s) };
	for (size_t i = 0; carries && i < keys->len; i++)
		VEC_PUSH(&s->carried,
			 (struct carried_key){ .field = xasprintf("sort key %zu", i) });
	return s;
}

static void add_carried_key(struct carried_key *key, struct expr *e, struct table *t)
{
	struct expr_column column = expr_column_of_rows(e, t);
	uint64_t *values = ARENA_ARRAY(&t->arena, uint64_t, t->rows);

	for (uint32_t row = 0; row < t->rows; row++) {
		values[row] = value_uint_or(expr_column_get(&column, row), key->greatest);
		key->greatest = MAX(key->greatest, values[row]);
	}
	table_add(t, key->field, PLACE_ROW, column_of_uints(&t->arena, values, NULL, t->rows));
}

/* The keys of the first row, then those of the second... With `copies`, they outlive the table. */
static const struct value *keys_of(const struct sorter *s, struct table *t, struct arena *copies)
{
	const struct expr_list *keys = s->keys;
	struct value *all =
		ARENA_ARRAY(copies ? copies : &t->arena, struct value, t->rows * keys->len);

	for (size_t i = 0; i < s->carried.len; i++) {
		struct field *f = table_field(t, s->carried.at[i].field);

		for (uint32_t row = 0; row < t->rows; row++)
			all[row * keys->len + i] = field_get(t, f, row);
	}
	for (size_t i = s->carried.len; i < keys->len; i++) {
		struct expr_column column = expr_column_of_rows(keys->at[i], t);

		if (copies)
			column.values =
				value_copy_all(column.values, column.count, &t->arena, copies);
		for (uint32_t row = 0; row < t->rows; row++)
			all[row * keys->len + i] = expr_column_get(&column, row);
	}
	return all;
}

static inline int compare_keys(const struct expr_list *keys, const struct value *a,
			       const struct value *b)
{
	int order = 0;

	for (size_t i = 0; i < keys->len && !order; i++)
		order = expr_order_key(a[i], b[i], keys->at[i]->descending);
	return order;
}

static int compare_held(const void *left, const void *right, void *keys)
{
	const struct held_row *a = left, *b = right;
	int order = compare_keys(keys, a->keys, b->keys);

	if (order)
		return order;
	return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(a->row, b->row);
}

/* Moves on to the next row. False at the end, and after a failure. */
static bool advance(struct sorter *s, struct merge_input *in)
{
	if (!in->table) {
		if (in->next_held == s->held.len)
			return false;
		const struct held_row *next = &s->held.at[in->next_held++];

		in->source = s->sources.at[next->source];
		in->row = next->row;
		in->keys = next->keys;
		return true;
	}
	if (++in->row < in->table->rows) {
		in->keys += s->keys->len;
		return true;
	}
	/* The builder has borrowed from the table that is about to be replaced. */
	builder_flush(s->builder);
	enum read_event event =
		s->failed ? READ_FAILED : reader_next(&in->reader, in->table, s->err);

	s->failed = event == READ_FAILED;
	if (event != READ_TABLE)
		return false;
	in->source = builder_source_new(in->table, NULL);
	in->row = 0;
	in->keys = keys_of(s, in->table, NULL);
	progress_report("merging", s->read += in->table->frame_len, s->to_read);
	return true;
}

/* The inputs lie in the order of their age, so among equals the lower address goes first. */
static inline bool goes_before(const struct sorter *s, const struct merge_input *a,
			       const struct merge_input *b)
{
	int order = compare_keys(s->keys, a->keys, b->keys);

	return order ? order < 0 : a < b;
}

static void merge_inputs(struct sorter *s, struct merge_input *inputs, size_t count)
{
#define GOES_BEFORE(a, b) goes_before(s, *(a), *(b))
	VEC(struct merge_input *) queue = { 0 };

	for (struct merge_input *in = inputs; in < inputs + count; in++)
		if (advance(s, in))
			HEAP_PUSH(&queue, GOES_BEFORE, in);
	while (queue.len && !s->failed) {
		builder_borrow_row(s->builder, queue.at[0]->source, queue.at[0]->row);
		if (advance(s, queue.at[0]))
			HEAP_SETTLE(&queue, GOES_BEFORE);
		else
			HEAP_POP(&queue, GOES_BEFORE);
	}
	builder_flush(s->builder);
	VEC_FREE(&queue);
}

/* Merges the runs from `first` on and the rows held. It uses none up, so it can be tried again. */
static int merge(struct sorter *s, size_t first, struct writer *out, struct error *err)
{
	size_t runs = s->runs.len - first;
	struct merge_input *inputs = xcalloc(runs + 1, sizeof(*inputs));

	s->out = out;
	s->err = err;
	s->failed = false;
	s->read = s->to_read = 0;
	if (s->held.len)
		qsort_r(s->held.at, s->held.len, sizeof(*s->held.at), compare_held,
			(void *)s->keys);
	for (size_t i = 0; i < runs && !s->failed; i++) {
		const struct spill *file = &s->runs.at[first + i].file;
		int fd = lseek(file->fd, 0, SEEK_SET) ? -1 : dup(file->fd);

		s->failed = fd < 0 && error_errno(err, "cannot read a temporary file");
		s->to_read += file->size;
		inputs[i].reader = reader_of(fd < 0 ? NULL : input_from_fd(fd, "a temporary file"));
		inputs[i].table = table_new();
	}
	merge_inputs(s, inputs, runs + 1);
	for (size_t i = 0; i < runs; i++) {
		input_close(inputs[i].reader.in);
		table_free(inputs[i].table);
	}
	free(inputs);
	return s->failed ? -1 : 0;
}

/* Drops the runs from `first` on, and the rows held. */
static void drop_rows(struct sorter *s, size_t first)
{
	while (s->runs.len > first)
		spill_close(&s->runs.at[--s->runs.len].file);
	s->held.len = s->sources.len = 0;
	arena_reset(&s->copies);
}

/* Puts one run in place of those from `first` on and the rows held. */
static int write_run(struct sorter *s, size_t first, struct error *err)
{
	s->new_run = (struct run){ .level = first < s->runs.len ? s->runs.at[first].level + 1 : 0 };
	if (merge(s, first, NULL, err)) {
		spill_close(&s->new_run.file);
		return -1;
	}
	drop_rows(s, first);
	VEC_PUSH(&s->runs, s->new_run);
	return 0;
}

/*
 * If the newest runs are as much as one merge can take, the first of them; else the number of runs.
 * Merging only runs of the `same_level` keeps a row from being written again and again.
 */
static size_t first_to_merge(const struct sorter *s, bool same_level)
{
	size_t last = s->runs.len - 1, bytes = 0;

	for (size_t first = s->runs.len; first--;) {
		if (same_level && s->runs.at[first].level != s->runs.at[last].level)
			break;
		bytes += s->runs.at[first].largest_frame;
		if (first < last && (last - first + 1 == FAN_IN || bytes > MERGE_BYTES))
			return first;
	}
	return s->runs.len;
}

int sorter_add(struct sorter *s, struct table *t, struct error *err)
{
	for (size_t i = 0; i < s->carried.len; i++)
		add_carried_key(&s->carried.at[i], s->keys->at[i], t);
	const struct value *keys = keys_of(s, t, &s->copies);

	for (uint32_t row = 0; row < t->rows; row++, keys += s->keys->len) {
		VEC_PUSH(&s->held, (struct held_row){ keys, (uint32_t)s->sources.len, row });
		s->keyless_rows += keys->kind == VALUE_ABSENT;
	}
	VEC_PUSH(&s->sources, builder_source_new(t, &s->copies));
	s->rows += t->rows;
	/* qsort needs room for a second copy of `held`. */
	if (s->copies.total + 2 * s->held.len * sizeof(*s->held.at) <= s->budget)
		return 0;
	if (write_run(s, s->runs.len, err))
		return -1;
	for (size_t first; (first = first_to_merge(s, true)) < s->runs.len;) {
		arena_free(&s->copies);
		if (write_run(s, first, err))
			return -1;
	}
	return 0;
}

int sorter_finish(struct sorter *s, struct writer *out, struct error *err)
{
	struct error later;
	int status = 0;

	for (size_t first; !status && (first = first_to_merge(s, false)) < s->runs.len && first;) {
		status = write_run(s, first, err);
		arena_free(&s->copies);
	}
	if (merge(s, 0, out, status ? &later : err))
		status = -1;
	drop_rows(s, 0);
	VEC_EACH(key, &s->carried)
		key->greatest = 0;
	return status;
}

uint64_t sorter_keyless_rows(const struct sorter *s, uint64_t *rows)
{
	*rows = s->rows;
	return s->keyless_rows;
}
