/* The `$table` of an `spe` table: turns its entries into columns. */
#include "spe/columns_internal.h"

#include <stdio.h>

enum { TRAIT_SLOTS = 512 };

/* What the entries of a group agree on. */
struct trait {
	uint64_t a, b;
};

struct trait_slot {
	struct trait trait;
	uint32_t group; /* + 1 */
};

struct builder {
	struct table *t;
	const struct spe_fields *wanted;
	const struct spe_entry *entries;
	const struct spe_entry_place *places;
	uint64_t *values;
	uint8_t *present;

	/* Entries that agree on something, so that its names are made once. */
	uint16_t *group;
	uint32_t *first; /* the first entry of each group */
	uint32_t groups;
	struct value *dict;
	struct trait_slot seen[TRAIT_SLOTS];
};

/* The macros below take expressions in which `key` and `place` are those of one entry. */
#define USE_ENTRY(b, i) \
	__attribute__((unused)) const union spe_entry_key *key = &(b)->entries[i].key; \
	__attribute__((unused)) const struct spe_entry_place *place = &(b)->places[i]

/* Adds a number that each entry may have. */
#define ADD_NUMBER(b, name, is_present, number) \
	do { \
		if (!spe_fields_want((b)->wanted, name)) \
			break; \
		for (uint32_t i = 0, count = (b)->t->entries; i < count; i++) { \
			USE_ENTRY(b, i); \
			(b)->present[i] = (is_present); \
			(b)->values[i] = (number); \
		} \
		add_numbers(b, name); \
	} while (0)

/* Groups the entries by two numbers. */
#define GROUP_BY(b, first, second) \
	do { \
		memset((b)->seen, 0, sizeof((b)->seen)); \
		(b)->groups = 0; \
		for (uint32_t i = 0, count = (b)->t->entries; i < count; i++) { \
			USE_ENTRY(b, i); \
			join_group(b, i, (struct trait){ first, second }); \
		} \
	} while (0)

/* Adds a value that is the same throughout each group. */
#define ADD_BY_GROUP(b, name, value) \
	do { \
		if (!spe_fields_want((b)->wanted, name)) \
			break; \
		for (uint32_t g = 0; g < (b)->groups; g++) { \
			USE_ENTRY(b, (b)->first[g]); \
			(b)->dict[g] = (value); \
		} \
		add_dictionary(b, name); \
	} while (0)

static void add_numbers(struct builder *b, const char *name)
{
	table_add(b->t, name, PLACE_ENTRY,
		  column_of_uints(&b->t->arena, b->values, b->present, b->t->entries));
}

static void add_dictionary(struct builder *b, const char *name)
{
	uint32_t alike = 1;

	while (alike < b->groups && value_same(b->dict[alike], b->dict[0]))
		alike++;
	if (alike == b->groups)
		table_set(b->t, name, b->dict[0]);
	else
		table_add(
			b->t, name, PLACE_ENTRY,
			column_of_codes(&b->t->arena, b->group, b->t->entries, b->dict, b->groups));
}

static bool holds(const struct trait_slot *slot, struct trait trait)
{
	return slot->group && slot->trait.a == trait.a && slot->trait.b == trait.b;
}

/* A trait that loses its slot gets a second group, which costs bytes but is still right. */
__attribute__((always_inline)) static inline void join_group(struct builder *b, uint32_t entry,
							     struct trait trait)
{
	size_t at = hash_mix(trait.a ^ trait.b << 20) % TRAIT_SLOTS;
	struct trait_slot *slot = &b->seen[at];

	if (slot->group && !holds(slot, trait))
		slot = &b->seen[at ^ 1];
	if (!holds(slot, trait)) {
		b->first[b->groups++] = entry;
		*slot = (struct trait_slot){ trait, b->groups };
	}
	b->group[entry] = (uint16_t)(slot->group - 1);
}

/* Only a load has one: a store's code says nothing of where its line was. */
static bool has_source(const union spe_entry_key *key)
{
	return (key->operation & 0xff01) == SPE_CLASS_MEMORY << 8 && spe_has(key->has, SPE_SOURCE);
}

static bool has_outcome(const union spe_entry_key *key)
{
	return key->operation >> 8 == SPE_CLASS_BRANCH && spe_has(key->has, SPE_EVENT_BITS);
}

static struct spe_operation operation_of(const union spe_entry_key *key)
{
	if (!spe_has(key->has, SPE_OP))
		return (struct spe_operation){ 0 };
	return spe_operation(key->operation >> 8, (uint8_t)key->operation);
}

static struct value subclass_names(const union spe_entry_key *key, struct arena *arena)
{
	struct spe_operation o = operation_of(key);
	struct value names[COUNT_OF(o.words)];
	size_t count = 0;

	for (unsigned i = 0; i < o.word_count; i++)
		if (o.words[i].name)
			names[count++] = value_string(o.words[i].name);
	return o.op ? value_array(names, count, arena) : value_absent();
}

static struct value event_names(const union spe_entry_key *key, const struct spe_core *core,
				struct arena *arena)
{
	struct value names[64];
	char numbered[64][sizeof("bit63")];
	size_t count = 0;

	if (!spe_has(key->has, SPE_EVENT_BITS))
		return value_absent();
	for (uint64_t events = key->events; events; events &= events - 1) {
		unsigned bit = (unsigned)__builtin_ctzll(events);
		const char *name = spe_event_name(core, bit);

		if (!name)
			snprintf(numbered[bit], sizeof(numbered[bit]), "bit%u", bit % 64);
		names[count++] = value_string(name ? name : numbered[bit]);
	}
	return value_array(names, count, arena);
}

static struct value source_name(const union spe_entry_key *key, const struct spe_core *core)
{
	const char *name = spe_source_name(core, key->source);

	if (!has_source(key))
		return value_absent();
	return name ? value_string(name) : value_uint(key->source);
}

static struct value size_in_bits(unsigned size)
{
	return size ? value_uint(size) : value_absent();
}

static void add_thread_and_pc(struct builder *b)
{
	ADD_NUMBER(b, "cpu", place->origin->cpu >= 0, (uint32_t)place->origin->cpu);
	ADD_NUMBER(b, "period", place->origin->period != 0, place->origin->period);
	ADD_NUMBER(b, "pid", place->pid >= 0, (uint32_t)place->pid);
	ADD_NUMBER(b, "tid", place->tid != UNKNOWN, place->tid);
	GROUP_BY(b, (uintptr_t)place->comm, 0);
	ADD_BY_GROUP(b, "comm", value_string(place->comm));
	ADD_NUMBER(b, "pc", true, spe_virtual_address(key->pc));
	ADD_NUMBER(b, "el", true, bits(key->pc, 62, 61));
	ADD_NUMBER(b, "ns", true, bits(key->pc, 63, 63));
	ADD_NUMBER(b, "nse", true, bits(key->pc, 60, 60));
}

static void add_operation(struct builder *b)
{
	ADD_NUMBER(b, "subclass_bits", spe_has(key->has, SPE_OP), key->operation & 0xff);
	GROUP_BY(b, key->operation, spe_has(key->has, SPE_OP));
	ADD_BY_GROUP(b, "op", value_string(operation_of(key).op));
	ADD_BY_GROUP(b, "subclass", subclass_names(key, &b->t->arena));
	ADD_BY_GROUP(b, "evl", size_in_bits(operation_of(key).vector_bits));
	ADD_BY_GROUP(b, "ets", size_in_bits(operation_of(key).tile_bits));

	ADD_NUMBER(b, "event_bits", spe_has(key->has, SPE_EVENT_BITS), key->events);
	GROUP_BY(b, key->events,
		 (uintptr_t)place->origin->core | spe_has(key->has, SPE_EVENT_BITS));
	ADD_BY_GROUP(b, "events", event_names(key, place->origin->core, &b->t->arena));
	ADD_NUMBER(b, "data_source", spe_has(key->has, SPE_SOURCE), key->source);
	GROUP_BY(b, key->source, (uintptr_t)place->origin->core | has_source(key));
	ADD_BY_GROUP(b, "source", source_name(key, place->origin->core));
}

static void add_addresses(struct builder *b)
{
	ADD_NUMBER(b, "va_tag", spe_has(key->has, SPE_VA), key->va >> 56);
	ADD_NUMBER(b, "pa_ns", spe_has(key->has, SPE_PA), bits(key->pa, 63, 63));
	ADD_NUMBER(b, "pa_nse", spe_has(key->has, SPE_PA), bits(key->pa, 60, 60));
	ADD_NUMBER(b, "ch", spe_has(key->has, SPE_PA), bits(key->pa, 62, 62));
	ADD_NUMBER(b, "pat", spe_has(key->has, SPE_PA), bits(key->pa, 59, 56));

	ADD_NUMBER(b, "taken", has_outcome(key), ~key->events >> SPE_EVENT_NOT_TAKEN & 1);
	ADD_NUMBER(b, "target", spe_has(key->has, SPE_TARGET), spe_virtual_address(key->target));
	ADD_NUMBER(b, "target_off", place->target_off != UNKNOWN, place->target_off);
	ADD_NUMBER(b, "prev_target", spe_has(key->has, SPE_PREVIOUS),
		   spe_virtual_address(key->previous));
	ADD_NUMBER(b, "prev_target_off", place->previous_off != UNKNOWN, place->previous_off);
}

static const struct machine_binary *or_nothing(const struct machine_binary *binary)
{
	static const struct machine_binary nothing;

	return binary ? binary : &nothing;
}

static void add_binaries(struct builder *b)
{
	GROUP_BY(b, (uintptr_t)place->code.binary, 0);
	ADD_BY_GROUP(b, "dso", value_string(or_nothing(place->code.binary)->dso));
	ADD_BY_GROUP(b, "build_id", value_string(or_nothing(place->code.binary)->build_id));
	ADD_BY_GROUP(b, "image", value_string(or_nothing(place->code.binary)->image));
	ADD_NUMBER(b, "off", place->off != UNKNOWN, place->off);
	GROUP_BY(b, (uintptr_t)place->data, 0);
	ADD_BY_GROUP(b, "data_dso", value_string(or_nothing(place->data)->dso));
	ADD_BY_GROUP(b, "data_build_id", value_string(or_nothing(place->data)->build_id));
	ADD_BY_GROUP(b, "data_image", value_string(or_nothing(place->data)->image));
}

void spe_entries_add_fields(struct table *t, const struct spe_fields *wanted,
			    const struct spe_entry *entries, const struct spe_entry_place *places)
{
	struct builder b = {
		.t = t,
		.wanted = wanted,
		.entries = entries,
		.places = places,
		.values = ARENA_ARRAY(&t->arena, uint64_t, t->entries),
		.present = ARENA_ARRAY(&t->arena, uint8_t, t->entries),
		.group = ARENA_ARRAY(&t->arena, uint16_t, t->entries),
		.first = ARENA_ARRAY(&t->arena, uint32_t, t->entries),
		.dict = ARENA_ARRAY(&t->arena, struct value, t->entries),
	};

	add_thread_and_pc(&b);
	add_operation(&b);
	add_addresses(&b);
	add_binaries(&b);
}
