#include "sorter.h"

#include "base/file.h"
#include "base/progress.h"
#include "expr/math.h"
#include "stream/reader.h"

#include <unistd.h>

/* Runs are merged this many at a time, or fewer if their largest frames would not fit in memory. */
enum { FAN_IN = 32, MERGE_BYTES = 24 << 20 };

struct row_ref {
	const struct value *keys;
	uint32_t source, row;
};

struct run {
	int fd;
	unsigned level; /* how many merges lie behind it */
	uint64_t size;
	size_t largest_frame;
};

/* The next row of a run, or of the rows in memory. */
struct head {
	struct source *source; /* NULL at the end */
	uint32_t row;
	const struct value *keys;
	struct reader reader; /* `in` is NULL for memory */
	struct table *table;
	size_t next_held;
};

/* Where a merge writes: the output, or a memory writer in front of a new run. */
struct sink {
	struct writer *writer;
	struct buf frames;
	struct run *run;
	uint64_t read, to_read; /* bytes of runs */
};

static inline int compare_keys(const struct expr_list *keys, const struct value *a,
			       const struct value *b)
{
	int order = 0;

	for (size_t i = 0; i < keys->len && !order; i++)
		order = expr_order_key(a[i], b[i], keys->at[i]->descending);
	return order;
}

static int compare_refs(const void *left, const void *right, void *keys)
{
	const struct row_ref *a = left, *b = right;
	int order = compare_keys(keys, a->keys, b->keys);

	if (order)
		return order;
	return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(a->row, b->row);
}

static int drain(struct sink *to, struct error *err)
{
	if (writer_status(to->writer, err))
		return -1;
	if (!to->run)
		return 0;
	if (file_temporary_write(to->run->fd, to->frames.at, to->frames.len, to->run->size, err))
		return -1;
	to->run->size += to->frames.len;
	to->run->largest_frame = MAX(to->run->largest_frame, to->frames.len);
	to->frames.len = 0;
	return 0;
}

static int advance(struct sorter *s, struct head *c, struct sink *to, struct error *err)
{
	if (!c->reader.in) {
		const struct row_ref *ref =
			c->next_held < s->held.len ? &s->held.at[c->next_held++] : NULL;

		c->source = ref ? s->sources.at[ref->source] : NULL;
		c->row = ref ? ref->row : 0;
	} else if (!c->source || ++c->row == c->source->rows) {
		gather_flush(s->gather, to->writer);
		enum read_event event =
			drain(to, err) ? READ_FAILED : reader_next(&c->reader, c->table, err);

		if (event == READ_FAILED)
			return -1;
		c->source = event == READ_TABLE ? source_of(c->table, s->keys, NULL) : NULL;
		c->row = 0;
		to->read += c->source ? c->table->frame_len : 0;
		progress_report("merging", to->read, to->to_read);
	}
	if (c->source)
		c->keys = c->source->keys + c->row * s->keys->len;
	return 0;
}

/* Heads lie in the order of the input, so among equals the lower address goes first. */
static bool goes_before(const struct sorter *s, const struct head *a, const struct head *b)
{
	if (!a->source || !b->source)
		return a->source;
	int order = compare_keys(s->keys, a->keys, b->keys);

	return order ? order < 0 : a < b;
}

static void sift_down(const struct sorter *s, struct head **heap, size_t count, size_t at)
{
	struct head *moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && goes_before(s, heap[child + 1], heap[child]);
		if (!goes_before(s, heap[child], moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static int merge_heads(struct sorter *s, struct head **heap, size_t count, struct sink *to,
		       struct error *err)
{
	for (size_t i = count; i--;) {
		if (advance(s, heap[i], to, err))
			return -1;
		sift_down(s, heap, count, i);
	}
	while (heap[0]->source) {
		if ((gather_row(s->gather, heap[0]->source, heap[0]->row, to->writer) &&
		     drain(to, err)) ||
		    advance(s, heap[0], to, err))
			return -1;
		sift_down(s, heap, count, 0);
	}
	return 0;
}

/* Merges the runs from `first` on and the rows in memory, and leaves them all as they were. */
static int merge(struct sorter *s, size_t first, struct sink *to, struct error *err)
{
	size_t count = s->runs.len - first + 1;
	struct head *heads = xcalloc(count, sizeof(*heads));
	struct head **heap = xcalloc(count, sizeof(struct head *));
	int status = 0;

	if (s->held.len)
		qsort_r(s->held.at, s->held.len, sizeof(*s->held.at), compare_refs,
			(void *)s->keys);
	for (size_t i = 0; i < count; i++)
		heap[i] = &heads[i];
	for (size_t i = 0; i + 1 < count && !status; i++) {
		int fd = s->runs.at[first + i].fd;

		to->to_read += s->runs.at[first + i].size;
		if (lseek(fd, 0, SEEK_SET) || (fd = dup(fd)) < 0) {
			status = error_errno(err, "cannot read a temporary file");
		} else {
			heads[i].reader.in = input_from_fd(fd, "a temporary file");
			heads[i].table = table_new();
		}
	}
	if (!s->gather)
		s->gather = gather_new();
	if (!status)
		status = merge_heads(s, heap, count, to, err);
	gather_flush(s->gather, to->writer);
	for (size_t i = 0; i < count; i++) {
		input_close(heads[i].reader.in);
		table_free(heads[i].table);
	}
	free(heads);
	free(heap);
	return status ? -1 : drain(to, err);
}

/* Puts one run in place of those from `first` on and the rows in memory. */
static int spill(struct sorter *s, size_t first, struct error *err)
{
	struct run run = { .fd = file_temporary(err) };
	struct sink to = { .run = &run };

	if (run.fd < 0)
		return -1;
	to.writer = writer_to_memory(&to.frames);
	int status = merge(s, first, &to, err);

	writer_free(to.writer);
	buf_free(&to.frames);
	if (status) {
		close(run.fd);
		return -1;
	}
	if (first < s->runs.len)
		run.level = s->runs.at[first].level + 1;
	while (s->runs.len > first)
		close(s->runs.at[--s->runs.len].fd);
	VEC_PUSH(&s->runs, run);
	s->held.len = s->sources.len = 0;
	arena_reset(&s->copies);
	return 0;
}

/* The first of the newest runs, if one merge could take no more than them; else past the last. */
static size_t overfull_from(const struct sorter *s, bool same_level)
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
	struct source *source = source_of(t, s->keys, &s->copies);

	for (uint32_t row = 0; row < t->rows; row++) {
		const struct value *keys = source->keys + row * s->keys->len;

		VEC_PUSH(&s->held, (struct row_ref){ keys, (uint32_t)s->sources.len, row });
		s->keyless_rows += keys->kind == VALUE_ABSENT;
	}
	VEC_PUSH(&s->sources, source);
	s->rows += t->rows;
	/* qsort takes as much again for the references. */
	if (s->copies.total + 2 * s->held.len * sizeof(*s->held.at) <= s->budget)
		return 0;
	if (spill(s, s->runs.len, err))
		return -1;
	for (size_t first; (first = overfull_from(s, true)) < s->runs.len;) {
		arena_free(&s->copies);
		if (spill(s, first, err))
			return -1;
	}
	return 0;
}

int sorter_finish(struct sorter *s, struct writer *out, struct error *err)
{
	struct error later;
	int status = 0;

	for (size_t first; !status && (first = overfull_from(s, false)) < s->runs.len && first;) {
		status = spill(s, first, err);
		arena_free(&s->copies);
	}
	return merge(s, 0, &(struct sink){ .writer = out }, status ? &later : err) ? -1 : status;
}

void sorter_free(struct sorter *s)
{
	VEC_EACH(run, &s->runs)
		close(run->fd);
	VEC_FREE(&s->runs);
	VEC_FREE(&s->held);
	VEC_FREE(&s->sources);
	arena_free(&s->copies);
	if (s->gather)
		gather_free(s->gather);
}
