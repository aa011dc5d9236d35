/*
 * What lay at an address. The first of these that has a map there gives the answer: --image
 * FILE@ADDR; --image ELF, if the capture has no maps; memory dumps; the process; code that
 * the kernel generated; modules; the kernel. kcore stands in where the kernel's code is missing.
 */
#include "image/machine/internal.h"

#define KERNEL_HALF (UINT64_C(0xff) << 56)

struct query {
	struct machine *m;
	int32_t pid, cpu;
	uint64_t address, time;
	struct extent extent;
	struct map dumped;    /* see as_generated */
	const int32_t *space; /* the MEMORY_SPACE, or NULL */
};

static const struct map *look_in(struct query *q, struct address_space *space)
{
	return space->maps.len ? address_space_at(space, q->address, q->time, &q->extent) : NULL;
}

static const struct map *in_dumps(struct query *q)
{
	const struct map *map = NULL;

	/* A core's own dumps come first, and then those of any. */
	for (int i = 0; q->m->dumps.maps.len && i < 2 && !map; i++) {
		const int32_t key[] = { i ? -1 : q->cpu, q->space ? *q->space : -1 };
		uint32_t number = keyset_find(&q->m->dump_cpus, key, sizeof(key));

		map = number == KEYSET_NONE ? NULL : look_in(q, &q->m->cpu_dumps.at[number]);
	}
	return map;
}

/* The kernel uses the addresses of its generated code again, so only the time can choose. */
static const struct map *in_ksymbols(struct query *q)
{
	struct address_space *space = &q->m->ksymbols;
	const struct map_window past = { .before = { q->time, UINT32_MAX } };

	if (!space->maps.len)
		return NULL;
	const struct map *map = address_space_pick(space, q->address, &past, &q->extent);

	address_space_narrow_time(space, q->time, &q->extent);
	return map && map->exec ? map : NULL;
}

static const struct map *in_recording(struct query *q, enum lookup lookup)
{
	struct machine *m = q->m;
	const struct map *map = NULL;

	if (!extent_split(&q->extent, q->address, KERNEL_HALF, UINT64_MAX))
		map = processes_find(&m->processes, q->pid, q->address, q->time, lookup,
				     &q->extent);
	if (!map)
		map = in_ksymbols(q);
	if (!map)
		map = look_in(q, &m->modules);
	return map ? map : look_in(q, &m->kernel);
}

static bool builds_differ(const struct known_binary *a, const struct known_binary *b)
{
	return a->binary.build_id && b->image.build_id &&
	       !build_id_equal(a->binary.build_id, b->image.build_id);
}

/* Generated code is named by its address and process, and stays so when a dump gives its bytes. */
static const struct map *as_generated(struct query *q, const struct map *dump)
{
	q->dumped = *dump;
	q->dumped.off = dump->first;
	q->dumped.binary =
		machine_binary_for_dump(q->m, q->m->binaries.at[dump->binary]->given, q->pid);
	return &q->dumped;
}

static const struct map *find_map(struct query *q, enum lookup lookup)
{
	struct machine *m = q->m;
	const struct map *given = look_in(q, &m->placed);

	if (!m->has_recorded_maps) {
		if (!given)
			given = look_in(q, &m->unplaced);
		return given ? given : in_dumps(q);
	}
	const struct map *recorded = in_dumps(q);

	if (!recorded)
		recorded = in_recording(q, lookup);
	if (!given || !recorded)
		return given ? given : recorded;
	struct known_binary *placed = m->binaries.at[given->binary];

	if (q->pid >= 0 && recorded->anonymous && recorded->exec &&
	    !image_file(&placed->image)->segments.len)
		return as_generated(q, given);
	if (m->finder.any_build_id || !builds_differ(placed, m->binaries.at[recorded->binary]))
		return given;
	placed->overruled_by = m->binaries.at[recorded->binary];
	return recorded;
}

/* kcore holds code that no map describes, and works even if the maps hide their addresses. */
static const struct map *in_kcore(struct query *q)
{
	struct machine *m = q->m;

	if (!m->is_kcore_mapped) {
		uint32_t place = machine_binary_for(m, DSO_KCORE_NAME, NULL);

		m->is_kcore_mapped = true;
		VEC_EACH(s, &machine_searched(m, place)->image.code.segments)
			address_space_add_span(&m->kcore, s->address, s->file_size, s->off, place);
	}
	return look_in(q, &m->kcore);
}

/*
 * kcore is copied at the end, so it has only the generated code that was never removed. A sample
 * needs no code, and keeps the name that was recorded.
 */
static bool kcore_may_stand_in(struct query *q, const struct map *map)
{
	if (!map || q->m->binaries.at[map->binary]->image.kind != DSO_KSYMBOL)
		return !map || dso_in_kernel(q->m->binaries.at[map->binary]->image.kind);
	struct query at_end = *q;

	at_end.time = UNKNOWN;
	return !q->m->is_sampled && in_ksymbols(&at_end) == map;
}

static uint64_t off_in(const struct map *map, uint64_t address)
{
	return map->off + (address - map->first);
}

/* Narrows the extent to a binary's offsets [first, last]. The query's address is at `off`. */
static void narrow_by_off(struct query *q, uint64_t off, uint64_t first, uint64_t last)
{
	struct extent *e = &q->extent;

	e->first = q->address - MIN(q->address - e->first, off - first);
	e->last = q->address + MIN(e->last - q->address, last - off);
}

static const struct finding_kind *problem_at(struct query *q, const struct map *map)
{
	struct known_binary *b = machine_searched(q->m, map->binary);
	uint64_t off = off_in(map, q->address), first, last;

	if (b->image.problem)
		return b->image.problem;
	if (is_misplaced(b))
		return &FINDING_IMAGE_BASE;
	bool readable = image_has_code(&b->image, off, &first, &last);

	narrow_by_off(q, off, first, last);
	return readable ? NULL : &FINDING_IMAGE_NO_CODE;
}

static const struct finding_kind *problem_of_unmapped(const struct query *q)
{
	const struct machine *m = q->m;

	if (!m->has_recorded_maps)
		return m->dumps.maps.len || m->finder.given.len ? &FINDING_UNMAPPED
								: &FINDING_IMAGE_MISSING;
	if (q->address < KERNEL_HALF)
		return &FINDING_UNMAPPED;
	return m->is_kernel_hidden ? &FINDING_KERNEL_HIDDEN : &FINDING_KERNEL_MISSING;
}

/* `off` is that of the query's address. */
static struct machine_location answer(struct query *q, struct known_binary *b, uint64_t off,
				      const struct finding_kind *problem)
{
	const struct extent *e = &q->extent;

	if (b && !b->is_listed) {
		b->is_listed = true;
		b->binary.number = (uint32_t)q->m->listed.len;
		VEC_PUSH(&q->m->listed, b);
	}
	return (struct machine_location){
		.first = e->first,
		.last = e->last,
		.from = e->from,
		.until = e->until,
		.binary = b ? &b->binary : NULL,
		.off = off == UNKNOWN ? UNKNOWN : off - (q->address - e->first),
		.problem = problem ? problem->code : NULL,
	};
}

/* An image that lies where the host's kernel does is the host's, unless its build ID differs. */
static struct machine_location locate_in_guest(struct query *q)
{
	struct machine *m = q->m;
	const struct map *given = look_in(q, &m->placed);
	const struct map *hosts = given ? in_recording(q, LOOKUP_CODE) : NULL;

	if (!given ||
	    (hosts && !builds_differ(m->binaries.at[given->binary], m->binaries.at[hosts->binary])))
		return answer(q, NULL, UNKNOWN, &FINDING_GUEST);
	const struct finding_kind *problem = problem_at(q, given);

	return answer(q, m->binaries.at[given->binary], off_in(given, q->address), problem);
}

struct machine_location machine_locate(struct machine *m, int32_t pid, int32_t cpu,
				       uint64_t address, uint64_t time)
{
	return machine_locate_in(m, pid, cpu, -1, address, time);
}

struct machine_location machine_locate_in(struct machine *m, int32_t pid, int32_t cpu,
					  int32_t space, uint64_t address, uint64_t time)
{
	struct query q = { m, pid, cpu, address, time, .extent = EXTENT_ALL, .space = &space };

	MACHINE_LOCK(m);
	if (pid == MACHINE_GUEST)
		return locate_in_guest(&q);
	const struct map *map = find_map(&q, LOOKUP_CODE), *in_core;
	const struct finding_kind *problem = map ? problem_at(&q, map) : problem_of_unmapped(&q);

	if (problem && kcore_may_stand_in(&q, map) && (in_core = in_kcore(&q))) {
		map = in_core;
		problem = problem_at(&q, map);
	}
	return answer(&q, map ? m->binaries.at[map->binary] : NULL,
		      map ? off_in(map, address) : UNKNOWN, problem);
}

/*
 * A map of a binary's code tells where all its segments are, even those that no map names or that
 * are anonymous. Returns the `off` of the query's address if it lies in one, else UNKNOWN.
 */
static uint64_t off_by_segments(struct query *q, const struct map *code)
{
	const struct image *image = &machine_searched(q->m, code->binary)->image;
	const segment_list *segments = &image_file(image)->segments;
	const struct segment *text = NULL;

	VEC_EACH(s, segments)
		if (!text && s->exec && s->off <= off_in(code, code->last) &&
		    code->off < s->off + s->memory_size)
			text = s;
	if (!text || image->from_kcore)
		return UNKNOWN;
	uint64_t bias = code->first - code->off + text->off - text->address;

	VEC_EACH(s, segments) {
		uint64_t start = s->address + bias, zeros = start + s->file_size,
			 last = start + s->memory_size - 1;

		if (last < start || !extent_split(&q->extent, q->address, start, last))
			continue;
		if (s->file_size && extent_split(&q->extent, q->address, start, zeros - 1))
			return s->off + (q->address - start);
		return s->zeros_off + (q->address - zeros);
	}
	return UNKNOWN;
}

/* The code map, at the address or next to it, whose binary holds this data. Sets `*off`. */
static const struct map *owner_of_data(struct query *q, uint64_t *off)
{
	struct query around = { q->m, q->pid, -1, q->address, q->time, .extent = EXTENT_ALL };
	const struct map *code = find_map(&around, LOOKUP_LIVE_CODE);
	uint64_t sides[] = { around.extent.first - 1, around.extent.last + 1 };

	extent_split(&q->extent, q->address, around.extent.first, around.extent.last);
	*off = code ? off_by_segments(q, code) : UNKNOWN;
	for (unsigned i = 0; i < COUNT_OF(sides) && *off == UNKNOWN; i++) {
		around.address = sides[i];
		around.extent.first = 0;
		around.extent.last = UINT64_MAX;
		if ((code = find_map(&around, LOOKUP_LIVE_CODE)))
			*off = off_by_segments(q, code);
	}
	q->extent.from = MAX(q->extent.from, around.extent.from);
	q->extent.until = MIN(q->extent.until, around.extent.until);
	return *off == UNKNOWN ? NULL : code;
}

struct machine_location machine_locate_data(struct machine *m, int32_t pid, uint64_t address,
					    uint64_t time)
{
	struct query q = { m, pid, -1, address, time, .extent = EXTENT_ALL };
	uint64_t off;

	MACHINE_LOCK(m);
	if (pid == MACHINE_GUEST)
		return locate_in_guest(&q);
	const struct map *map = find_map(&q, LOOKUP_DATA), *owner = owner_of_data(&q, &off);
	struct known_binary *b = map ? machine_searched(m, map->binary) : NULL;
	bool is_anonymous = b && b->image.kind == DSO_ANONYMOUS;

	if (owner &&
	    (!b || is_anonymous || b->binary.dso == m->binaries.at[owner->binary]->binary.dso))
		b = m->binaries.at[owner->binary];
	else
		off = b && !is_anonymous ? off_in(map, address) : UNKNOWN;
	return answer(&q, b, off, b ? b->image.problem : &FINDING_UNMAPPED);
}

struct machine_variable machine_locate_variable(struct machine *m, uint64_t address,
						unsigned known_bits)
{
	struct machine_variable found = { 0 };
	uint64_t step = UINT64_C(1) << known_bits;

	MACHINE_LOCK(m);
	for (size_t i = 0; i < m->finder.given.len; i++)
		VEC_EACH(s, &image_file(&m->binaries.at[i]->image)->segments) {
			uint64_t skip = (address - s->address) % step;

			if (skip >= s->memory_size || (!s->writable && known_bits < 32))
				continue;
			if (found.binary || s->memory_size - skip > step)
				return (struct machine_variable){ 0 };
			found.binary = &m->binaries.at[i]->binary;
			found.off = skip < s->file_size ? s->off + skip
							: s->zeros_off + (skip - s->file_size);
		}
	return found;
}
