/* The fields of an `spe` table that have a value in each row. */
#include "spe/columns_internal.h"

#include <stdio.h>

WIDE_LOOPS static void mark_part(uint8_t *restrict present, const struct spe_samples *s,
				 enum spe_part part)
{
	uint16_t bit = (uint16_t)(1U << part);

	for (size_t i = 0, count = s->count; i < count; i++)
		present[i] = (s->latency[i][SPE_LATENCIES] & bit) != 0;
}

static struct field *add(struct table *t, const char *name, const uint64_t *values,
			 const uint8_t *present)
{
	return table_add(t, name, PLACE_ROW, column_of_uints(&t->arena, values, present, t->rows));
}

/*
 * Packs numbers that are UNKNOWN where absent, if they lie within 2^31 of one of them. That takes
 * no 64-bit comparisons, which are slow in vectors, and most addresses fail it in the first block.
 */
WIDE_LOOPS static bool pack_near(uint32_t *restrict codes, const uint64_t *values, size_t count,
				 uint64_t base)
{
	enum { BLOCK = 512 };

	for (size_t from = 0; from < count; from += BLOCK) {
		uint64_t beyond = 0;

		for (size_t i = from, to = MIN(count, from + BLOCK); i < to; i++) {
			uint64_t absent = -(uint64_t)(values[i] == UNKNOWN),
				 code = values[i] - base;

			beyond |= (code | (code + 1)) & ~absent;
			codes[i] = (uint32_t)(code | absent);
		}
		if (beyond >> 32)
			return false;
	}
	return true;
}

/* Halves the column's 4-byte codes, if they lie close enough. Absent ones have all bits set. */
WIDE_LOOPS static void pack_nearer(struct column *c, uint16_t *restrict halves,
				   const uint32_t *codes)
{
	uint32_t least = UINT32_MAX, end = 0;
	size_t count = c->count;

	for (size_t i = 0; i < count; i++) {
		least = MIN(least, codes[i]);
		end = MAX(end, codes[i] + 1);
	}
	if (end - least > UINT16_MAX)
		return;
	for (size_t i = 0; i < count; i++)
		halves[i] = (uint16_t)((codes[i] - least) | -(uint32_t)(codes[i] == UINT32_MAX));
	*c = (struct column){ c->count, 2,	    (const uint8_t *)halves,
			      true,	UINT16_MAX, .base = c->base + least };
}

static void add_known(struct table *t, const char *name, const uint64_t *values)
{
	struct column c = { t->rows, 8, (const uint8_t *)values, true, .nil = UNKNOWN };
	uint32_t *codes = ARENA_ARRAY(&t->arena, uint32_t, t->rows);
	size_t first = 0;

	while (first < t->rows && values[first] == UNKNOWN)
		first++;
	if (first == t->rows) {
		table_set(t, name, value_absent());
		return;
	}
	uint64_t base = MIN(values[first] - MIN(values[first], INT32_MAX), UINT64_MAX - UINT32_MAX);

	if (pack_near(codes, values, t->rows, base)) {
		c = (struct column){ t->rows, 4,	  (const uint8_t *)codes,
				     true,    UINT32_MAX, .base = base };
		pack_nearer(&c, ARENA_ARRAY(&t->arena, uint16_t, t->rows), codes);
	}
	table_add(t, name, PLACE_ROW, c);
}

static void add_part(struct table *t, const char *name, const struct spe_samples *s,
		     enum spe_part part, const uint64_t *values, uint8_t *present)
{
	if (!s->has_all_ones) {
		add_known(t, name, values);
		return;
	}
	mark_part(present, s, part);
	add(t, name, values, present);
}

/* Latencies are narrow already, so they are packed from where they lie. Absent ones are 0 there. */
WIDE_LOOPS static bool pack_latencies(struct column *c, uint8_t *restrict data,
				      const uint16_t *values, const uint8_t *present, size_t count)
{
	uint16_t most = 0;

	for (size_t i = 0; i < count; i++)
		most = MAX(most, values[i]);
	if (!most || most == UINT16_MAX)
		return false;
	*c = (struct column){ .count = (uint32_t)count,
			      .data = data,
			      .has_nil = memchr(present, 0, count) };
	c->width = most < UINT8_MAX ? 1 : 2;
	c->nil = most < UINT8_MAX ? UINT8_MAX : UINT16_MAX;
	if (c->width == 1)
		for (size_t i = 0; i < count; i++)
			data[i] = (uint8_t)(values[i] | (present[i] - 1));
	else
		for (size_t i = 0; i < count; i++)
			((uint16_t *)data)[i] = (uint16_t)(values[i] | (present[i] - 1));
	return true;
}

WIDE_LOOPS static void pick_latencies(uint16_t *restrict values, uint8_t *restrict present,
				      const struct spe_samples *s, unsigned which)
{
	for (size_t i = 0, count = s->count; i < count; i++) {
		uint64_t all = load64(s->latency[i]);

		values[i] = (uint16_t)(all >> 16 * which);
		present[i] = all >> (16 * SPE_LATENCIES + SPE_TOTAL + which) & 1;
	}
}

static void add_latencies(struct table *t, const char *name, const uint16_t *values,
			  const uint8_t *present, uint64_t *wide)
{
	struct column c;

	if (pack_latencies(&c, arena_alloc(&t->arena, t->rows * sizeof(*values)), values, present,
			   t->rows)) {
		table_add(t, name, PLACE_ROW, c);
		return;
	}
	for (size_t i = 0; i < t->rows; i++)
		wide[i] = values[i];
	add(t, name, wide, present);
}

static void add_extras(struct table *t, const struct spe_fields *wanted,
		       const struct spe_samples *s, uint64_t *values, uint8_t *present)
{
	uint64_t slots = 0;

	VEC_EACH(e, &s->extras)
		slots |= UINT64_C(1) << e->extra.slot;
	for (; slots; slots &= slots - 1) {
		unsigned slot = (unsigned)__builtin_ctzll(slots);
		bool address = slot >= SPE_INDICES;
		char name[sizeof("address31")];
		int len = snprintf(name, sizeof(name), "%s%u", address ? "address" : "counter",
				   slot % SPE_INDICES);

		if (!spe_fields_want(wanted, name))
			continue;
		memset(present, 0, s->count);
		VEC_EACH(e, &s->extras) {
			if (e->extra.slot != slot)
				continue;
			values[e->row] = e->extra.value;
			present[e->row] = 1;
		}
		add(t, arena_copy(&t->arena, name, (size_t)len), values, present)->hint =
			address ? HINT_HEX : HINT_NONE;
	}
}

void spe_samples_add_fields(struct table *t, const struct spe_fields *wanted,
			    const struct spe_samples *s)
{
	static const char *const latencies[SPE_LATENCIES] = { "lat_total", "lat_issue",
							      "lat_xlat" };
	uint8_t *present = arena_alloc(&t->arena, s->count);
	uint64_t *wide = ARENA_ARRAY(&t->arena, uint64_t, s->count);
	uint16_t *narrow = ARENA_ARRAY(&t->arena, uint16_t, s->count);

	if (spe_fields_want(wanted, "time"))
		add_known(t, "time", s->time);
	if (spe_fields_want(wanted, "ts"))
		add_part(t, "ts", s, SPE_TS, s->ts, present);
	for (unsigned i = 0; i < SPE_LATENCIES; i++) {
		if (!spe_fields_want(wanted, latencies[i]))
			continue;
		pick_latencies(narrow, present, s, i);
		add_latencies(t, latencies[i], narrow, present, wide);
	}
	if (spe_fields_want(wanted, "va"))
		add_part(t, "va", s, SPE_VA, s->va, present);
	if (spe_fields_want(wanted, "pa"))
		add_known(t, "pa", s->pa);
	if (spe_fields_want(wanted, "data_off"))
		add_known(t, "data_off", s->data_off);
	add_extras(t, wanted, s, wide, present);
}
