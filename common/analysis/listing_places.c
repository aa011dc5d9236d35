/* Sums the rows of a listing by the place where they ran. */
#include "analysis/flow_reader.h"
#include "analysis/listing_internal.h"
#include "spe/core.h"

enum { PREFETCH_GROUPS = 12 };

#define PLACE_FIELDS \
	(FLOW_WANT(KIND) | FLOW_WANT(BRANCH) | FLOW_WANT(START) | FLOW_WANT(END) | \
	 FLOW_WANT(OFF) | FLOW_WANT(INSNS) | FLOW_WANT(TAKEN) | FLOW_WANT_BINARY)

/* The rows of a table that are at one place. */
struct group {
	uint64_t insns;
	struct place_key key; /* all zeros if they are not listed */
};

struct table_reading {
	struct listing *listing;
	struct flow_reader reader;
	bool is_spe;
	uint64_t names[3]; /* the dso, build ID and image that gave `binary` */
	uint32_t binary;
};

static uint32_t binary_of(struct table_reading *t, uint32_t k)
{
	struct flow_reader *r = &t->reader;
	const uint64_t names[] = { FLOW_AT(r, DSO, k), FLOW_AT(r, BUILD_ID, k),
				   FLOW_AT(r, IMAGE, k) };

	if (memcmp(names, t->names, sizeof(names)) != 0) {
		memcpy(t->names, names, sizeof(names));
		t->binary = listing_binary(t->listing, programs_open(t->listing->programs,
								     FLOW_STRING(r, DSO, k),
								     FLOW_STRING(r, BUILD_ID, k),
								     FLOW_STRING(r, IMAGE, k), -1));
	}
	return t->binary;
}

static bool is_wanted(const struct listing *l, const struct place_key *key)
{
	const struct listed_binary *b = &l->binaries.at[key->binary];

	for (size_t i = b->first; i < b->end; i++)
		for (const struct program_symbol *part = l->result.functions.at[i]->symbol; part;
		     part = part->next_part)
			if (key->off < part->off ? part->off - key->off < key->size
						 : key->off - part->off < part->size)
				return true;
	return !l->name;
}

static struct group read_group(struct table_reading *t, uint32_t k)
{
	struct listing *l = t->listing;
	struct flow_reader *r = &t->reader;
	bool is_sample = t->is_spe || l->by_pc_samples, is_taken = FLOW_AT(r, TAKEN, k) == 1;
	uint64_t size = is_sample ? 1 : FLOW_AT(r, END, k) - FLOW_AT(r, START, k);
	struct group g = { .insns = is_sample };

	if (is_sample && !t->is_spe && FLOW_AT(r, KIND, k) != FLOW_KIND_PC_SAMPLE)
		return (struct group){ 0 };
	if (!is_sample && FLOW_AT(r, INSNS, k) != UNKNOWN)
		g.insns = FLOW_AT(r, INSNS, k);
	if (FLOW_AT(r, DSO, k) == UNKNOWN || FLOW_AT(r, OFF, k) > INT64_MAX || size > UINT32_MAX ||
	    (!is_sample && FLOW_AT(r, KIND, k) != FLOW_KIND_RANGE))
		return g;
	const struct place_key key = {
		FLOW_AT(r, OFF, k), (uint32_t)size, binary_of(t, k),
		FLOW_AT(r, TAKEN, k) == 0 ||
			(is_taken && (is_sample || FLOW_AT(r, BRANCH, k) == BRANCH_CONDITIONAL)),
		is_taken
	};

	if (is_wanted(l, &key))
		g.key = key;
	return g;
}

static uint64_t hash_place(const struct place_key *key)
{
	return hash_u64(key->off ^ (uint64_t)key->size << 32 ^ (uint64_t)key->binary << 48 ^
			key->is_taken);
}

/* Counts the rows, and returns their place, or NULL. It is valid until the next call. */
static struct listed_place *count_rows(struct listing *l, const struct group *g, uint64_t count,
				       uint64_t period)
{
	l->result.weight += count * period * g->insns;
	if (!g->key.size)
		return NULL;
	HASH_MAP_RESERVE(at, &l->counted, 1024, 70, at->key.size, hash_place(&at->key));
	struct listed_place *place =
		HASH_MAP_FIND(at, &l->counted, hash_place(&g->key),
			      !at->key.size || !memcmp(&at->key, &g->key, sizeof(g->key)));

	l->counted.used += !place->key.size;
	place->key = g->key;
	place->count += count;
	return place;
}

static void count_plain_ranges(struct listing *l, const struct row_groups *row_groups,
			       const struct group *groups)
{
	for (uint32_t k = 0; k < row_groups->count; k++) {
		if (l->counted.size && k + PREFETCH_GROUPS < row_groups->count)
			__builtin_prefetch(HASH_MAP_HOME(
				&l->counted, hash_place(&groups[k + PREFETCH_GROUPS].key)));
		count_rows(l, &groups[k], row_group_weight(row_groups, k), 1);
	}
}

static void sum_rows(struct listing *l, struct flow_reader *r, const struct group *groups)
{
	struct table *t = r->table;
	struct field *times = table_field(t, "times"), *periods = table_field(t, "period"),
		     *cycles = table_field(t, "cycles");
	struct field *latency = table_field(t, "lat_total"), *events = table_field(t, "event_bits");
	bool only_counts = !periods && !cycles && !latency && !events;

	l->result.has_cycles |= cycles != NULL;
	if (only_counts && !times) {
		count_plain_ranges(l, &r->groups, groups);
		return;
	}
	const uint16_t *group_of = flow_reader_groups_of_rows(r);

	for (uint32_t row = 0; row < t->rows; row++) {
		uint64_t count = value_uint_or(field_get(t, times, row), 1);
		uint64_t period = MAX(value_uint_or(field_get(t, periods, row), 1), 1);
		struct listed_place *place = count_rows(l, &groups[group_of[row]], count, period);

		if (!place || only_counts)
			continue;
		if (!place->sums)
			place->sums = arena_zero(&l->sums, LISTING_SUMS * sizeof(*place->sums));
		uint64_t event_bits = value_uint_or(field_get(t, events, row), 0);
		uint64_t *sums = place->sums;

		sums[LISTING_WEIGHT] +=
			count * (period - 1); /* `count` itself is added at the end */
		sums[LISTING_CYCLES] += value_uint_or(field_get(t, cycles, row), 0);
		sums[LISTING_LATENCY] += value_uint_or(field_get(t, latency, row), 0);
		sums[LISTING_L1_MISSES] += event_bits >> SPE_EVENT_L1D_REFILL & 1;
		sums[LISTING_LLC_MISSES] += event_bits >> SPE_EVENT_LLC_REFILL & 1;
		sums[LISTING_TLB_MISSES] += event_bits >> SPE_EVENT_TLB_REFILL & 1;
		sums[LISTING_MISPREDICTED] += event_bits >> SPE_EVENT_MISPREDICTED & 1;
	}
}

void listing_add(struct listing *l, struct table *t)
{
	struct table_reading reading = { l, .is_spe = streq(t->type, "spe"), .names = { UNKNOWN } };
	struct flow_reader *r = &reading.reader;

	if (!reading.is_spe && !streq(t->type, "flow"))
		return;
	l->result.has_samples |= reading.is_spe;
	l->result.has_spe |= reading.is_spe;
	flow_reader_open(r, t, PLACE_FIELDS, &l->strings);
	struct group *groups = ARENA_ARRAY(&t->arena, struct group, r->groups.count);

	for (uint32_t first = 0; first < r->groups.count; first += FLOW_BATCH) {
		uint32_t count = MIN(r->groups.count - first, FLOW_BATCH);

		flow_reader_read(r, PLACE_FIELDS, first, count);
		for (uint32_t k = 0; k < count; k++)
			groups[first + k] = read_group(&reading, k);
	}
	sum_rows(l, r, groups);
}

static int by_binary_and_off(const void *left, const void *right)
{
	const struct place_key *a = left, *b = right;

	return a->binary != b->binary ? COMPARE(a->binary, b->binary) : COMPARE(a->off, b->off);
}

void listing_order_places(struct listing *l)
{
	VEC_RESERVE(&l->places, l->counted.used);
	for (size_t i = 0; i < l->counted.size; i++) {
		const struct place_key *key = &l->counted.slots[i].key;

		if (!key->size)
			continue;
		struct listed_binary *b = &l->binaries.at[key->binary];

		b->longest = MAX(b->longest, key->size);
		VEC_PUSH(&l->places, l->counted.slots[i]);
	}
	HASH_MAP_FREE(&l->counted);
	VEC_SORT(&l->places, by_binary_and_off);
}

void listing_place_sums(const struct listed_place *place, uint64_t sums[LISTING_SUMS])
{
	for (size_t i = 0; i < LISTING_SUMS; i++)
		sums[i] = place->sums ? place->sums[i] : 0;
	sums[LISTING_COUNT] = place->count;
	sums[LISTING_WEIGHT] += place->count;
	if (place->key.is_conditional)
		sums[place->key.is_taken ? LISTING_TAKEN : LISTING_NOT_TAKEN] = place->count;
}
