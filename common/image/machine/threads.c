/* The process and name of each thread over time, and which thread each CPU ran. */
#include "image/machine/internal.h"

#include "base/bisect.h"

/* From `when` on, the thread is in this process, and has this name or else that of `parent`. */
struct thread_state {
	struct map_time when;
	int32_t pid, parent;
	const char *comm;
};

struct thread {
	VEC(struct thread_state) states;
	int32_t hinted_pid;
	bool unsorted;
};

/* A CPU starts to run a thread. There may be millions of these, so they hold no pid. */
struct cpu_switch {
	uint64_t time;
	uint32_t order;
	int32_t tid;
};

struct schedule {
	VEC(struct cpu_switch) switches;
	bool unsorted;
};

void threads_free(struct threads *all)
{
	VEC_EACH(t, &all->list)
		VEC_FREE(&t->states);
	VEC_EACH(s, &all->schedules)
		VEC_FREE(&s->switches);
	VEC_FREE(&all->list);
	VEC_FREE(&all->schedules);
	keyset_free(&all->tids);
	keyset_free(&all->cpus);
	keyset_free(&all->names);
}

static struct thread *thread_for(struct threads *all, int32_t tid)
{
	uint32_t number = keyset_add(&all->tids, &tid, sizeof(tid), NULL);

	if (number == all->list.len)
		VEC_PUSH(&all->list, (struct thread){ .hinted_pid = -1 });
	return &all->list.at[number];
}

void threads_belongs(struct threads *all, int32_t tid, int32_t pid)
{
	if (tid >= 0 && pid >= 0)
		thread_for(all, tid)->hinted_pid = pid;
}

void threads_task(struct threads *all, const struct sideband_task *task, struct map_time when)
{
	bool is_fork = task->event == TASK_FORK;

	threads_belongs(all, task->tid, task->pid);
	if (task->tid < 0 || task->event == TASK_EXIT)
		return;
	struct thread_state state = { when, task->pid, is_fork ? task->ptid : -1,
				      is_fork ? NULL : keyset_intern(&all->names, task->comm) };
	struct thread *t = thread_for(all, task->tid);

	VEC_PUSH(&t->states, state);
	t->unsorted = true;
}

void threads_switch(struct threads *all, const struct sideband_switch *sched, struct map_time when)
{
	uint32_t number = keyset_add(&all->cpus, &sched->cpu, sizeof(sched->cpu), NULL);

	threads_belongs(all, sched->tid, sched->pid);
	if (number == all->schedules.len)
		VEC_PUSH(&all->schedules, (struct schedule){ 0 });
	struct schedule *s = &all->schedules.at[number];
	const struct cpu_switch *last =
		s->switches.len ? &s->switches.at[s->switches.len - 1] : NULL;

	s->unsorted |= last && last->time > when.time;
	if (last && last->time == when.time)
		s->switches.len--;
	VEC_PUSH(&s->switches, (struct cpu_switch){ when.time, when.order, sched->tid });
}

static struct thread *thread_find(struct threads *all, int32_t tid)
{
	uint32_t number = keyset_find(&all->tids, &tid, sizeof(tid));
	struct thread *t = number == KEYSET_NONE ? NULL : &all->list.at[number];

	if (t && t->unsorted) {
		VEC_SORT(&t->states, map_time_order);
		t->unsorted = false;
	}
	return t;
}

static size_t states_before(const struct thread *t, struct map_time when)
{
	return VEC_BISECT(state, &t->states, map_time_compare(state->when, when) < 0);
}

/* A thread without a name has its parent's. Each step goes back in time, so the walk ends. */
static const char *name_of(struct threads *all, const struct thread_state *state)
{
	while (!state->comm) {
		const struct thread *parent = thread_find(all, state->parent);
		size_t count = parent ? states_before(parent, state->when) : 0;

		if (!count)
			return NULL;
		state = &parent->states.at[count - 1];
	}
	return state->comm;
}

struct machine_thread threads_find(struct threads *all, int32_t tid, uint64_t time)
{
	struct machine_thread found = { .pid = -1, .tid = MAX(tid, -1), .until = UINT64_MAX };
	const struct thread *t = tid < 0 ? NULL : thread_find(all, tid);

	if (t && t->states.len) {
		/* Before its first record, a thread is what that record says. */
		size_t count = states_before(t, (struct map_time){ time, UINT32_MAX });
		size_t place = count ? count - 1 : 0;
		const struct thread_state *state = &t->states.at[place];

		found.pid = state->pid;
		found.comm = name_of(all, state);
		if (count)
			found.from = state->when.time;
		if (count < t->states.len)
			found.until = t->states.at[count].when.time - 1;
	} else if (tid == 0) {
		found.pid = 0;
		found.comm = keyset_intern(&all->names, "swapper");
	} else if (t) {
		found.pid = t->hinted_pid;
	}
	return found;
}

static int by_time(const void *pa, const void *pb)
{
	const struct cpu_switch *a = pa, *b = pb;

	return map_time_compare((struct map_time){ a->time, a->order },
				(struct map_time){ b->time, b->order });
}

struct machine_thread threads_running(struct threads *all, int32_t cpu, uint64_t time)
{
	uint32_t number = keyset_find(&all->cpus, &cpu, sizeof(cpu));

	if (number == KEYSET_NONE)
		return threads_find(all, -1, time);
	struct schedule *s = &all->schedules.at[number];

	if (s->unsorted)
		VEC_SORT(&s->switches, by_time);
	s->unsorted = false;
	size_t low = VEC_BISECT(at, &s->switches, at->time <= time);
	struct machine_thread found =
		threads_find(all, low ? s->switches.at[low - 1].tid : -1, time);

	if (low)
		found.from = MAX(found.from, s->switches.at[low - 1].time);
	if (low < s->switches.len)
		found.until = MIN(found.until, s->switches.at[low].time - 1);
	return found;
}
