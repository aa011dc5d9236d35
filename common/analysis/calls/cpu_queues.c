#include "analysis/calls/cpu_queues.h"

enum { SPARE_LANES_MAX = 1024 };

static struct lane *new_lane(struct lanes *l)
{
	struct lane *lane = xcalloc(1, sizeof(*lane));

	lane->last.tid = -1;
	VEC_PUSH(&l->all, lane);
	return lane;
}

struct lane *lanes_select(struct lanes *l, const struct whence *w, uint64_t time)
{
	const int32_t source[] = { w->cpu, w->id };
	bool added;
	uint32_t number = keyset_add(&l->sources, source, sizeof(source), &added);

	if (added)
		VEC_PUSH(&l->of_source, new_lane(l));
	struct lane **current = &l->of_source.at[number], **link = current;

	while (*link && (*link)->time > time)
		link = &(*link)->sibling;
	if (!*link && l->all.len - l->of_source.len < SPARE_LANES_MAX)
		*link = new_lane(l);
	if (*link && link != current) {
		struct lane *lane = *link;

		*link = lane->sibling;
		lane->sibling = *current;
		lane->paused = (*current)->paused;
		clock_pause(&lane->clock);
		*current = lane;
	}
	return *current;
}

void lanes_label(struct lanes *l, struct stretch *s, const struct whence *w)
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

static size_t size_of(const struct stretch *s)
{
	return sizeof(*s) + s->count * sizeof(*s->legs);
}

void lanes_add(struct lanes *l, struct lane *lane, struct stretch *s, uint64_t time)
{
	uint64_t *thread_time = &l->thread_time.at[s->thread];

	if (time == UNKNOWN)
		time = *thread_time;
	s->time = *thread_time = lane->time = MAX(lane->time, time);
	s->arrival = l->arrivals++;
	queue_add(&l->spool, &lane->stretches, s, size_of(s));
}

static int by_time(const void *a, const void *b)
{
	const struct stretch *x = ((const struct lane_head *)a)->stretch;
	const struct stretch *y = ((const struct lane_head *)b)->stretch;

	return x->time != y->time ? COMPARE(x->time, y->time) : COMPARE(x->arrival, y->arrival);
}

void lanes_rewind(struct lanes *l)
{
	l->heap.len = 0;
	l->top_given = false;
	for (size_t i = 0; i < l->all.len; i++) {
		struct lane *lane = l->all.at[i];

		queue_rewind(&lane->stretches);
		clock_rewind(&l->spool, &lane->clock);
		struct lane_head head = { lane, queue_peek(&l->spool, &lane->stretches) };

		if (head.stretch)
			VEC_PUSH(&l->heap, head);
	}
	VEC_SORT(&l->heap, by_time);
}

static void advance_top(struct lanes *l)
{
	struct lane_head *heap = l->heap.at, top = heap[0];
	size_t at = 0;

	queue_skip(&top.lane->stretches, size_of(top.stretch));
	top.stretch = queue_peek(&l->spool, &top.lane->stretches);
	if (!top.stretch)
		top = heap[--l->heap.len];
	for (size_t child; (child = 2 * at + 1) < l->heap.len; at = child) {
		child += child + 1 < l->heap.len && by_time(&heap[child + 1], &heap[child]) < 0;
		if (by_time(&top, &heap[child]) < 0)
			break;
		heap[at] = heap[child];
	}
	heap[at] = top;
}

const struct stretch *lanes_next(struct lanes *l, struct lane **lane)
{
	if (l->top_given)
		advance_top(l);
	l->top_given = l->heap.len;
	if (!l->heap.len)
		return NULL;
	*lane = l->heap.at[0].lane;
	return l->heap.at[0].stretch;
}

void lanes_free(struct lanes *l)
{
	VEC_EACH(lane, &l->all) {
		queue_free(&(*lane)->stretches);
		queue_free(&(*lane)->clock.marks);
		free(*lane);
	}
	VEC_FREE(&l->all);
	VEC_FREE(&l->of_source);
	VEC_FREE(&l->thread_time);
	VEC_FREE(&l->heap);
	keyset_free(&l->sources);
	keyset_free(&l->threads);
	keyset_free(&l->comms);
	spool_free(&l->spool);
	*l = (struct lanes){ 0 };
}
