/* The maps of every process, through fork and exec. */
#include "image/machine/internal.h"

#include "base/bisect.h"

enum { HUGE_PAGE = 2 << 20, COPY_MAPS_MAX = 3 };

/* The address space starts afresh: as a copy of the parent's at a fork, or empty at an exec. */
struct restart {
	struct map_time when;
	int32_t parent; /* -1 for an exec */
};

struct process {
	struct address_space space;
	VEC(struct restart) restarts;
	bool unsorted;
	uint64_t first_map_time;
};

void processes_free(struct processes *all)
{
	VEC_EACH(p, &all->list) {
		VEC_FREE(&p->space.maps);
		VEC_FREE(&p->restarts);
	}
	VEC_FREE(&all->list);
	VEC_FREE(&all->pooled.maps);
	keyset_free(&all->pids);
}

static struct process *process_for(struct processes *all, int32_t pid)
{
	uint32_t number = keyset_add(&all->pids, &pid, sizeof(pid), NULL);

	if (number == all->list.len)
		VEC_PUSH(&all->list, (struct process){ .first_map_time = UINT64_MAX });
	return &all->list.at[number];
}

static void pool(struct processes *all, const struct process *p, struct map map)
{
	map.order = (uint32_t)(p - all->list.at);
	address_space_add(&all->pooled, map);
}

void processes_map(struct processes *all, int32_t pid, struct map map)
{
	struct process *p = process_for(all, pid);

	address_space_add(&p->space, map);
	p->first_map_time = MIN(p->first_map_time, map.time);
	if (all->is_pooled)
		pool(all, p, map);
}

void processes_fork(struct processes *all, int32_t pid, int32_t parent, struct map_time when)
{
	struct process *p = process_for(all, pid);

	VEC_PUSH(&p->restarts, (struct restart){ when, parent });
	p->unsorted = true;
}

void processes_exec(struct processes *all, int32_t pid, struct map_time when)
{
	processes_fork(all, pid, -1, when);
}

static struct process *process_find(struct processes *all, int32_t pid)
{
	uint32_t number = pid < 0 ? KEYSET_NONE : keyset_find(&all->pids, &pid, sizeof(pid));

	return number == KEYSET_NONE ? NULL : &all->list.at[number];
}

static size_t restarts_before(struct process *p, struct map_time when)
{
	if (p->unsorted)
		VEC_SORT(&p->restarts, map_time_order);
	p->unsorted = false;
	return VEC_BISECT(r, &p->restarts, map_time_compare(r->when, when) < 0);
}

struct query {
	struct processes *all;
	uint64_t address;
	bool code_only;
	struct extent *extent;
};

/*
 * A program moves its code to huge pages by copying it into anonymous memory at the same addresses.
 * That takes the place of a whole map, or of whole huge pages in it.
 */
static bool is_copy_of(const struct map *copy, const struct map *file)
{
	if (copy->first == file->first && copy->last == file->last)
		return true;
	return copy->first % HUGE_PAGE == 0 && (copy->last + 1) % HUGE_PAGE == 0 &&
	       copy->first >= file->first && copy->last <= file->last;
}

static const struct map *newest(const struct query *q, struct process *p, struct map_time after,
				struct map_time before)
{
	struct map_window window = { after, before, false, q->code_only };
	const struct map *map = address_space_pick(&p->space, q->address, &window, q->extent);
	const struct map *under = map;

	if (!map || !map->anonymous || !map->exec)
		return map;
	/* Each change of the copy's protection is recorded as one more map. */
	window.code_only = true;
	for (int i = 0; i < COPY_MAPS_MAX && under && under->anonymous; i++) {
		window.before = (struct map_time){ under->time, under->order - 1 };
		under = address_space_pick(&p->space, q->address, &window, q->extent);
	}
	return under && !under->anonymous && is_copy_of(map, under) ? under : map;
}

static const struct map *oldest(const struct query *q, struct process *p, struct map_time after,
				struct map_time before)
{
	return address_space_pick(&p->space, q->address,
				  &(struct map_window){ after, before, true, q->code_only },
				  q->extent);
}

/*
 * The map that came from the parent at this fork, or from an ancestor before it. Each step goes
 * back in time, so the walk ends even if the records make a process its own ancestor.
 */
static const struct map *inherited(const struct query *q, const struct restart *fork)
{
	const struct map *map = NULL;

	for (struct process *parent;
	     !map && fork && (parent = process_find(q->all, fork->parent));) {
		struct map_time when = fork->when;
		size_t count = restarts_before(parent, when);

		fork = count ? &parent->restarts.at[count - 1] : NULL;
		map = newest(q, parent, fork ? fork->when : MAP_TIME_FIRST, when);
	}
	return map;
}

/*
 * Trace is stamped only now and then, or not at all, so code may seem to run on the wrong side of
 * an exec or a fork. This looks there, but never at an earlier process with the same pid.
 */
static const struct map *across_restarts(const struct query *q, struct process *p, size_t count)
{
	const struct restart *restarts = p->restarts.at;
	const struct map *map = NULL;
	size_t forked = count;

	while (forked && restarts[forked - 1].parent < 0)
		forked--;
	if (forked < count)
		map = newest(q, p, forked ? restarts[forked - 1].when : MAP_TIME_FIRST,
			     restarts[count - 1].when);
	if (!map && forked && forked < count)
		map = inherited(q, &restarts[forked - 1]);
	if (!map && count < p->restarts.len)
		map = inherited(q, &restarts[count]);
	if (!map && count < p->restarts.len)
		map = oldest(q, p, restarts[count].when, MAP_TIME_LAST);
	return map;
}

static const struct map *find_in(const struct query *q, struct process *p, uint64_t time,
				 enum lookup lookup)
{
	struct map_time now = { time, UINT32_MAX };
	size_t count = restarts_before(p, now);

	/* Code that seems to run before the pid's first fork belongs to that child. */
	if (!count && p->restarts.len && p->restarts.at[0].parent >= 0 &&
	    p->restarts.at[0].when.time <= p->first_map_time)
		count = 1;
	const struct restart *latest = count ? &p->restarts.at[count - 1] : NULL;
	struct map_time began = latest ? latest->when : MAP_TIME_FIRST;
	struct map_time ends = count < p->restarts.len ? p->restarts.at[count].when : MAP_TIME_LAST;
	const struct map *map = newest(q, p, began, now);

	if (!map)
		map = inherited(q, latest);
	if (!map)
		map = oldest(q, p, now, ends);
	if (!map && lookup == LOOKUP_CODE)
		map = across_restarts(q, p, count);
	extent_split_time(q->extent, time, began.time);
	if (count < p->restarts.len)
		extent_split_time(q->extent, time, ends.time);
	address_space_narrow_time(&p->space, time, q->extent);
	return map;
}

/* Whether the maps at one address come from several processes, and whether they differ. */
struct overlap {
	bool code_only;
	const struct map *map;
	bool several_processes, maps_differ;
};

static bool note_overlap(void *arg, const struct map *map)
{
	struct overlap *overlap = arg;

	if (overlap->code_only && !map->exec)
		return true;
	if (!overlap->map)
		overlap->map = map;
	overlap->several_processes |= map->order != overlap->map->order;
	overlap->maps_differ |= map->binary != overlap->map->binary ||
				map->first - map->off != overlap->map->first - overlap->map->off;
	return !overlap->several_processes || !overlap->maps_differ;
}

const struct map *processes_find(struct processes *all, int32_t pid, uint64_t address,
				 uint64_t time, enum lookup lookup, struct extent *e)
{
	struct query q = { all, address, lookup != LOOKUP_DATA, e };
	struct process *known = process_find(all, pid);
	struct overlap overlap = { .code_only = q.code_only };

	if (known)
		return find_in(&q, known, time, lookup);
	/* The idle task has no user space. */
	if (pid == 0)
		return NULL;
	if (!all->is_pooled)
		VEC_EACH(p, &all->list)
			VEC_EACH(map, &p->space.maps)
				pool(all, p, *map);
	all->is_pooled = true;
	address_space_each(&all->pooled, address, e, note_overlap, &overlap);
	if (!overlap.maps_differ)
		return overlap.map;
	return overlap.several_processes
		       ? NULL
		       : find_in(&q, &all->list.at[overlap.map->order], time, lookup);
}
