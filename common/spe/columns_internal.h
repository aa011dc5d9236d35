/*
 * The columns of an `spe` table. What many samples have in common (the instruction, its thread, its
 * events and its binary) is stored once, as an entry. The other fields have a value in each row.
 */
#ifndef SPE_COLUMNS_INTERNAL_H
#define SPE_COLUMNS_INTERNAL_H
#include "spe/rows.h"
#include "table/table.h"

struct spe_entry_key {
	uint64_t pc, target, previous, events, source;
	uint64_t tid; /* or UNKNOWN */
	uint32_t origin;
	uint16_t has, operation;
	uint8_t va_top, pa_top;
};

/* The part of an entry that each sample is compared with. */
struct spe_entry {
	struct spe_entry_key key;
	uint64_t from, span;	    /* the times for which it holds */
	uint64_t va_first, va_span; /* the addresses for which `data_shift` does */
	uint64_t data_shift;	    /* from va to data_off */
	uint32_t rows;
	uint16_t next; /* in its hash chain, + 1 */
	bool has_data_off;
};

/* The rest of an entry, which is needed only when the table is written. */
struct spe_entry_place {
	const struct spe_origin *origin;
	uint64_t offset; /* of its first sample in the capture */
	int32_t pid;
	int32_t space; /* the pid whose maps hold its addresses, or MACHINE_GUEST */
	const char *comm;
	struct machine_location code;
	uint64_t off, target_off, previous_off;
	const struct machine_binary *data;
};

/* Adds the entries' fields to a table that has its index. */
void spe_entries_add_fields(struct table *t, const struct spe_entry *entries,
			    const struct spe_entry_place *places);

/*
 * Larger tables repeat their entries less often, but fall out of the cache. With a power of two,
 * the columns of one row would all compete for one set of the cache.
 */
enum { SAMPLES_MAX = 16160 };

struct sample_extra {
	struct spe_extra extra;
	uint32_t row;
};

/* The fields of each row. All zeros is empty. */
struct spe_samples {
	uint32_t count;
	uint16_t entry[SAMPLES_MAX], has[SAMPLES_MAX];
	uint16_t latency[SPE_LATENCIES][SAMPLES_MAX];
	/* UNKNOWN where absent. A ts or a va can have that value too, and then `has` must tell. */
	uint64_t time[SAMPLES_MAX], data_off[SAMPLES_MAX];
	uint64_t ts[SAMPLES_MAX], va[SAMPLES_MAX], pa[SAMPLES_MAX];
	bool has_all_ones;
	VEC(struct sample_extra) extras;
};

static inline uint64_t or_unknown(uint64_t value, bool present)
{
	return value | ((uint64_t)present - 1);
}

static inline void samples_add(struct spe_samples *s, uint16_t entry, const struct spe_record *r,
			       uint64_t data_off)
{
	uint64_t va = spe_virtual_address(r->wide[SPE_VA]);
	size_t row = s->count++;

	s->entry[row] = entry;
	s->has[row] = r->has;
#pragma GCC unroll 3
	for (unsigned i = 0; i < SPE_LATENCIES; i++)
		s->latency[i][row] = r->latency[i];
	s->time[row] = r->time;
	s->data_off[row] = data_off;
	s->ts[row] = or_unknown(r->wide[SPE_TS], spe_has(r->has, SPE_TS));
	s->va[row] = or_unknown(va, spe_has(r->has, SPE_VA));
	s->pa[row] = or_unknown(spe_address(r->wide[SPE_PA]), spe_has(r->has, SPE_PA));
	if (UNLIKELY(va == UNKNOWN || r->wide[SPE_TS] == UNKNOWN))
		s->has_all_ones = true;
	for (unsigned i = 0; UNLIKELY(i < r->extra_count); i++)
		VEC_PUSH(&s->extras, (struct sample_extra){ r->extras[i], (uint32_t)row });
}

void spe_samples_add_fields(struct table *t, const struct spe_samples *s);
#endif
