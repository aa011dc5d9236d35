#include "analysis/calls/cpu_queues.h"

enum { SPARE_LANES_MAX = 1024 };

static struct cpu_queue *new_lane(struct cpu_queues *l)
{
	struct cpu_queue *queue = xcalloc(1, sizeof(*queue));

	queue->last.tid = -1;
	VEC_PUSH(&l->all, queue);
	return queue;
}

struct cpu_queue *cpu_queues_select(struct cpu_queues *l, const struct row_context *w,
				    uint64_t time)
{
	const int32_t source[] = { w->cpu, w->id };
	bool added;
	uint32_t number = keyset_add(&l->sources, source, sizeof(source), &added);

	if (added)
		VEC_PUSH(&l->of_source, new_lane(l));
	struct cpu_queue **current = &l->of_source.at[number], **link = current;

	while (*link && (*link)->time > time)
		link = &(*link)->sibling;
	if (!*link && l->all.len - l->of_source.len < SPARE_LANES_MAX)
		*link = new_lane(l);
	if (*link && link != current) {
		struct cpu_queue *queue = *link;

		*link = queue->sibling;
		queue->sibling = *current;
		queue->paused = (*current)->paused;
		clock_pause(&queue->clock);
		*current = queue;
	}
	return *current;
}

void cpu_queues_label(struct cpu_queues *l, struct thread_slice *s, const struct row_context *w)
{
	/* Each CPU has its own idle task, and trace that names no thread is taken for one. */
	const int32_t key[] = { w->tid, w->tid > 0 ? -1 : w->cpu, w->tid > 0 ? -1 : w->id };
	bool added;

	s->thread = keyset_add(&l->threads, key, sizeof(key), &added);
	if (added)
		VEC_PUSH(&l->thread_time, 0);
	s->cpu = w->cpu;
	s->pid = w->pid;
	s->tid = w->tid;
	s->el = (int32_t)w->el;
	s->comm = w->comm;
}

static size_t size_of(const struct thread_slice *s)
{
	return sizeof(*s) + s->count * sizeof(*s->runs);
}

void cpu_queues_add(struct cpu_queues *l, struct cpu_queue *queue, struct thread_slice *s,
		    uint64_t time)
{
	uint64_t *thread_time = &l->thread_time.at[s->thread];

	if (time == UNKNOWN)
		time = *thread_time;
	s->time = *thread_time = queue->time = MAX(queue->time, time);
	s->arrival = l->arrivals++;
	queue_add(&l->spool, &queue->slices, s, size_of(s));
}

static int by_time(const void *a, const void *b)
{
	const struct thread_slice *x = ((const struct cpu_queue_head *)a)->slice;
	const struct thread_slice *y = ((const struct cpu_queue_head *)b)->slice;

	return x->time != y->time ? COMPARE(x->time, y->time) : COMPARE(x->arrival, y->arrival);
}

void cpu_queues_rewind(struct cpu_queues *l)
{
	l->heap.len = 0;
	l->top_given = false;
	for (size_t i = 0; i < l->all.len; i++) {
		struct cpu_queue *queue = l->all.at[i];

		queue_rewind(&queue->slices);
		clock_rewind(&l->spool, &queue->clock);
		struct cpu_queue_head head = { queue, queue_peek(&l->spool, &queue->slices) };

		if (head.slice)
			VEC_PUSH(&l->heap, head);
	}
	VEC_SORT(&l->heap, by_time);
}

static void advance_top(struct cpu_queues *l)
{
	struct cpu_queue_head *heap = l->heap.at, top = heap[0];
	size_t at = 0;

	queue_skip(&top.queue->slices, size_of(top.slice));
	top.slice = queue_peek(&l->spool, &top.queue->slices);
	if (!top.slice)
		top = heap[--l->heap.len];
	for (size_t child; (child = 2 * at + 1) < l->heap.len; at = child) {
		child += child + 1 < l->heap.len && by_time(&heap[child + 1], &heap[child]) < 0;
		if (by_time(&top, &heap[child]) < 0)
			break;
		heap[at] = heap[child];
	}
	heap[at] = top;
}

const struct thread_slice *cpu_queues_next(struct cpu_queues *l, struct cpu_queue **queue)
{
	if (l->top_given)
		advance_top(l);
	l->top_given = l->heap.len;
	if (!l->heap.len)
		return NULL;
	*queue = l->heap.at[0].queue;
	return l->heap.at[0].slice;
}

void cpu_queues_free(struct cpu_queues *l)
{
	VEC_EACH(queue, &l->all) {
		queue_free(&(*queue)->slices);
		queue_free(&(*queue)->clock.marks);
		free(*queue);
	}
	VEC_FREE(&l->all);
	VEC_FREE(&l->of_source);
	VEC_FREE(&l->thread_time);
	VEC_FREE(&l->heap);
	keyset_free(&l->sources);
	keyset_free(&l->threads);
	keyset_free(&l->comms);
	spool_free(&l->spool);
	*l = (struct cpu_queues){ 0 };
}
