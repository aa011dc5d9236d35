/* A queue of slices for each CPU of a capture, and their merge by time. */
#include "analysis/calls/internal.h"
#include "base/heap.h"

/* Beyond one for each CPU. With more, a CPU's slices just stay in the order of the input. */
enum { EXTRA_QUEUES_MAX = 1024 };

struct cpu_queues *cpu_queues_of(struct call_section *section, const char *name)
{
	uint32_t number = keyset_add(&section->names, &name, sizeof(name), NULL);

	if (number == section->captures.len) {
		VEC_PUSH(&section->captures, xmalloc(sizeof(struct cpu_queues)));
		*section->captures.at[number] =
			(struct cpu_queues){ name, .store = &section->store };
	}
	return section->captures.at[number];
}

void cpu_queues_free(struct cpu_queues *q)
{
	VEC_EACH(queue, &q->all) {
		page_queue_free(&(*queue)->slices);
		page_queue_free(&(*queue)->nests);
		page_queue_free(&(*queue)->clock.marks);
		page_queue_free(&(*queue)->cycles.marks);
		free(*queue);
	}
	VEC_FREE(&q->all);
	VEC_FREE(&q->of_source);
	VEC_FREE(&q->thread_time);
	keyset_free(&q->sources);
	keyset_free(&q->threads);
	free(q);
}

static struct cpu_queue *new_queue(struct cpu_queues *q)
{
	struct cpu_queue *queue = xcalloc(1, sizeof(*queue));

	page_queue_init(&queue->slices, q->store);
	page_queue_init(&queue->nests, q->store);
	page_queue_init(&queue->clock.marks, q->store);
	page_queue_init(&queue->cycles.marks, q->store);
	queue->last.tid = -1;
	VEC_PUSH(&q->all, queue);
	return queue;
}

struct cpu_queue *cpu_queues_select(struct cpu_queues *q, const struct flow_context *context,
				    uint64_t time)
{
	const int32_t source[] = { context->cpu, context->id };
	uint32_t number = keyset_add(&q->sources, source, sizeof(source), NULL);

	if (number == q->of_source.len)
		VEC_PUSH(&q->of_source, new_queue(q));
	struct cpu_queue **current = &q->of_source.at[number], **link = current;

	while (*link && (*link)->time > time)
		link = &(*link)->sibling;
	if (!*link && q->all.len - q->of_source.len < EXTRA_QUEUES_MAX)
		*link = new_queue(q);
	if (*link && link != current) {
		struct cpu_queue *queue = *link;

		*link = queue->sibling;
		queue->sibling = *current;
		queue->paused = (*current)->paused;
		queue->clock.paused = true;
		*current = queue;
	}
	return *current;
}

void cpu_queues_label(struct cpu_queues *q, struct thread_slice *s,
		      const struct flow_context *context)
{
	/* Each CPU has its own idle task, and trace that names no thread is treated like that. */
	bool by_cpu = context->tid <= 0;
	const int32_t key[] = { context->tid, by_cpu ? context->cpu : -1,
				by_cpu ? context->id : -1 };

	s->thread = keyset_add(&q->threads, key, sizeof(key), NULL);
	if (s->thread == q->thread_time.len)
		VEC_PUSH(&q->thread_time, 0);
	s->cpu = context->cpu;
	s->pid = context->pid;
	s->tid = context->tid;
	s->el = (int32_t)context->el;
	s->comm = context->comm;
}

static size_t size_of(const struct thread_slice *s)
{
	return sizeof(*s) + s->count * sizeof(*s->runs);
}

void cpu_queues_add(struct cpu_queues *q, struct cpu_queue *queue, struct thread_slice *s,
		    uint64_t time)
{
	uint64_t *thread_time = &q->thread_time.at[s->thread];

	if (time == UNKNOWN)
		time = *thread_time;
	s->time = *thread_time = queue->time = MAX(queue->time, time);
	s->arrival = q->arrivals++;
	page_queue_add(&queue->slices, s, size_of(s));
}

/* A queue and its next slice. */
struct head {
	struct cpu_queue *queue;
	const struct thread_slice *slice;
};

static inline bool is_earlier(const struct head *a, const struct head *b)
{
	const struct thread_slice *x = a->slice, *y = b->slice;

	return x->time != y->time ? x->time < y->time : x->arrival < y->arrival;
}

void cpu_queues_each(struct cpu_queues *q,
		     void (*visit)(void *arg, struct cpu_queue *queue,
				   const struct thread_slice *s),
		     void *arg)
{
	VEC(struct head) heads = { 0 };

	VEC_EACH(queue, &q->all) {
		page_queue_rewind(&(*queue)->slices);
		page_queue_rewind(&(*queue)->nests);
		cpu_clock_rewind(&(*queue)->clock);
		cpu_clock_rewind(&(*queue)->cycles);
		(*queue)->cycles_spent = (*queue)->nests_passed = 0;
		struct head head = { *queue, page_queue_peek(&(*queue)->slices) };

		if (head.slice)
			HEAP_PUSH(&heads, is_earlier, head);
	}
	while (heads.len) {
		struct head *first = heads.at;

		visit(arg, first->queue, first->slice);
		first->queue->slices.at += size_of(first->slice);
		if ((first->slice = page_queue_peek(&first->queue->slices)))
			HEAP_SETTLE(&heads, is_earlier);
		else
			HEAP_POP(&heads, is_earlier);
	}
	VEC_FREE(&heads);
}
