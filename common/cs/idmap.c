#include "cs/idmap.h"

#include "base/occurrences.h"

enum { IDS = 128 };

/* The fields of a HW_ID record. `sink` is of one layout, and the last three of the other. */
struct record {
	uint64_t offset;
	unsigned minor_version;
	int own_id;
	uint64_t sink;
	int listed_id, listed_cpu;
	bool fits_list; /* the bits that a list leaves unused are zeros */
};

struct cpu {
	int32_t number;
	int header_id;
	VEC(struct record) records;

	/* What follows from the records. */
	int id;
	uint64_t sink;
	bool has_list;
};

struct idmap {
	enum idmap_layout layout;
	struct keyset numbers;
	VEC(struct cpu) cpus;
	struct keyset seen;
	bool stale; /* records have come since the last resolve() */

	struct occurrences contradictions;
	VEC(struct cpu *) with_id[IDS];
	VEC(int32_t) answer;
};

struct idmap *idmap_new(enum idmap_layout layout)
{
	struct idmap *map = xcalloc(1, sizeof(*map));

	map->layout = layout;
	return map;
}

void idmap_free(struct idmap *map)
{
	VEC_EACH(cpu, &map->cpus)
		VEC_FREE(&cpu->records);
	for (unsigned id = 0; id < IDS; id++)
		VEC_FREE(&map->with_id[id]);
	VEC_FREE(&map->cpus);
	VEC_FREE(&map->answer);
	keyset_free(&map->numbers);
	keyset_free(&map->seen);
	free(map);
}

static struct cpu *find_cpu(const struct idmap *map, int32_t number)
{
	uint32_t n = keyset_find(&map->numbers, &number, sizeof(number));

	return n == KEYSET_NONE ? NULL : &map->cpus.at[n];
}

static struct cpu *add_cpu(struct idmap *map, int32_t number)
{
	uint32_t n = keyset_add(&map->numbers, &number, sizeof(number), NULL);

	if (n == map->cpus.len)
		VEC_PUSH(&map->cpus, (struct cpu){ .number = number, .header_id = -1 });
	map->stale = true;
	return &map->cpus.at[n];
}

void idmap_add_header_id(struct idmap *map, int32_t cpu, unsigned id)
{
	add_cpu(map, cpu)->header_id = (int)(id % IDS);
}

bool idmap_add_hw_id(struct idmap *map, int32_t cpu, uint64_t value, uint64_t offset)
{
	const uint64_t key[] = { (uint64_t)cpu, value };
	bool added = false;

	if (bits(value, 63, 60))
		return false;
	if (cpu >= 0)
		keyset_add(&map->seen, key, sizeof(key), &added);
	if (added) {
		struct cpu *owner = add_cpu(map, cpu);

		VEC_PUSH(&owner->records,
			 (struct record){ offset, bits(value, 59, 56), bits(value, 6, 0),
					  bits(value, 39, 8), bits(value, 14, 8),
					  bits(value, 31, 16), !bits(value, 55, 32) });
	}
	return true;
}

bool idmap_is_legacy(const struct idmap *map)
{
	return !keyset_count(&map->seen);
}

/* Whether the records have the CPU-list layout. A sink's hash passes for it once in 2^32. */
static bool looks_like_list(const struct cpu *cpu)
{
	bool names_itself = false;

	VEC_EACH(r, &cpu->records) {
		if (r->minor_version != 1 || !r->fits_list)
			return false;
		names_itself |= r->listed_cpu == cpu->number && r->listed_id == r->own_id;
	}
	return names_itself;
}

static void read_own_records(struct idmap *map, struct cpu *cpu)
{
	const struct record *first = cpu->records.at;
	unsigned minor = first->minor_version;

	cpu->id = first->own_id;
	cpu->has_list = minor == 1 && (map->layout == IDMAP_DETECT ? looks_like_list(cpu)
								   : map->layout == IDMAP_CPU_LIST);
	if (minor && !cpu->has_list)
		cpu->sink = first->sink;
	if (cpu->has_list && !looks_like_list(cpu))
		occurrences_add(&map->contradictions, 1, first->offset);
	VEC_EACH(r, &cpu->records) {
		if (r->own_id != cpu->id || r->minor_version != minor ||
		    (minor && !cpu->has_list && r->sink != cpu->sink))
			occurrences_add(&map->contradictions, 1, r->offset);
		if (cpu->has_list)
			cpu->sink = MIN(cpu->sink, (uint64_t)r->listed_cpu);
	}
}

/* A list may name CPUs that wrote no record of their own. */
static void read_list(struct idmap *map, const struct cpu *cpu)
{
	VEC_EACH(r, &cpu->records) {
		struct cpu *other = find_cpu(map, r->listed_cpu);

		if (other && other->id < 0) {
			other->id = r->listed_id;
			other->sink = cpu->sink;
		} else if (other && (other->id != r->listed_id ||
				     (other->records.len && !other->has_list))) {
			occurrences_add(&map->contradictions, 1, r->offset);
		}
	}
}

static void resolve(struct idmap *map)
{
	if (!map->stale)
		return;
	map->stale = false;
	map->contradictions.count = 0;
	VEC_EACH(cpu, &map->cpus) {
		cpu->id = idmap_is_legacy(map) ? cpu->header_id : -1;
		cpu->sink = UNKNOWN;
		cpu->has_list = false;
		if (cpu->records.len)
			read_own_records(map, cpu);
	}
	VEC_EACH(cpu, &map->cpus)
		if (cpu->has_list)
			read_list(map, cpu);
	for (unsigned id = 0; id < IDS; id++)
		map->with_id[id].len = 0;
	VEC_EACH(cpu, &map->cpus) {
		/* In every layout the low bits are the ID of the record's own CPU. */
		if (map->contradictions.count) {
			cpu->id = cpu->records.len ? cpu->id : -1;
			cpu->sink = UNKNOWN;
			cpu->has_list = false;
		}
		if (cpu->id >= 0)
			VEC_PUSH(&map->with_id[cpu->id], cpu);
	}
}

struct idmap_owners idmap_owners(struct idmap *map, int32_t sink_cpu, unsigned id)
{
	resolve(map);
	const struct cpu *near = find_cpu(map, sink_cpu);

	map->answer.len = 0;
	if (near && near->has_list) {
		VEC_EACH(r, &near->records)
			if (r->listed_id == (int)id)
				VEC_PUSH(&map->answer, r->listed_cpu);
	} else if (id < IDS) {
		VEC_EACH(cpu, &map->with_id[id])
			if (!near || near->sink == UNKNOWN || (*cpu)->sink == near->sink)
				VEC_PUSH(&map->answer, (*cpu)->number);
	}
	return (struct idmap_owners){ map->answer.at, map->answer.len };
}

uint64_t idmap_sink(struct idmap *map, int32_t cpu)
{
	resolve(map);
	const struct cpu *found = find_cpu(map, cpu);

	return found ? found->sink : UNKNOWN;
}

int idmap_id(struct idmap *map, int32_t cpu)
{
	resolve(map);
	const struct cpu *found = find_cpu(map, cpu);

	return !found ? -1 : found->id >= 0 ? found->id : found->header_id;
}

void idmap_report(struct idmap *map, struct findings *findings)
{
	uint64_t shared = 0;

	resolve(map);
	FINDINGS_RAISE_ANY(findings, &FINDING_HW_ID_LAYOUT, NULL, map->contradictions,
			   "HW_ID records contradict each other, so only each CPU's own ID was "
			   "taken from them, and sinks were not told apart.");
	for (unsigned id = 0; id < IDS; id++) {
		bool differs = false;

		VEC_EACH(cpu, &map->with_id[id])
			differs |= (*cpu)->sink != map->with_id[id].at[0]->sink;
		shared += differs;
	}
	if (shared)
		findings_raise(findings, &FINDING_ID_SHARED, NULL, shared, UNKNOWN,
			       "%" PRIu64 " trace IDs are in use on more than one sink. That is "
			       "normal: each was looked up in its own sink.",
			       shared);
}
