/*
 * The columns of an `spe` table. What many samples have in common (the instruction, its thread, its
 * events and its binary) is stored once, as an entry. The other fields have a value in each row.
 */
#ifndef SPE_COLUMNS_INTERNAL_H
#define SPE_COLUMNS_INTERNAL_H
#include "spe/rows.h"
#include "table/table.h"

enum { KEY_WORDS = 8 };

/* The start of a struct spe_record, less the bits that differ in each row or that nobody wants. */
union spe_entry_key {
	struct {
		uint32_t unused;
		uint16_t has, operation;
		uint64_t pc, target, va, pa, previous, events, source;
	};
	uint64_t words[KEY_WORDS];
};

/* The part of an entry that each sample is compared with. */
struct spe_entry {
	union spe_entry_key key;
	uint64_t owner;		    /* its origin's number, above its thread ID + 1 */
	uint64_t from, span;	    /* the times for which it holds */
	uint64_t va_first, va_span; /* the addresses for which `data_shift` does */
	uint64_t data_shift;	    /* from va to data_off */
	uint32_t rows;
	uint16_t next; /* in its hash chain, + 1 */
	/* All ones where its rows lack that field, and else 0. */
	int8_t no_ts, no_va, no_pa, no_data_off;
};

/* The rest of an entry, which is needed only when the table is written. */
struct spe_entry_place {
	const struct spe_origin *origin;
	uint64_t offset; /* of its first sample in the capture */
	uint64_t tid;	 /* or UNKNOWN */
	int32_t pid;
	int32_t space; /* the pid whose maps hold its addresses, or MACHINE_GUEST */
	const char *comm;
	struct machine_location code;
	uint64_t off, target_off, previous_off;
	const struct machine_binary *data;
	uint16_t *slot; /* the head of its hash chain */
};

/* Adds the entries' fields to a table that has its index. */
void spe_entries_add_fields(struct table *t, const struct spe_fields *wanted,
			    const struct spe_entry *entries, const struct spe_entry_place *places);

/*
 * Larger tables repeat their entries less often, but fall out of the cache. With a power of two,
 * the columns of one row would all compete for one set of the cache.
 */
enum { SAMPLES_MAX = 8096 };

struct sample_extra {
	struct spe_extra extra;
	uint32_t row;
};

/* The fields of each row. All zeros is empty. */
struct spe_samples {
	uint32_t count;
	uint16_t entry[SAMPLES_MAX];
	uint16_t latency[SAMPLES_MAX][SPE_LATENCIES + 1]; /* and last the record's `has` */
	/* UNKNOWN where absent. A ts or a va can have that value too, and then `has` must tell. */
	uint64_t time[SAMPLES_MAX], data_off[SAMPLES_MAX];
	uint64_t ts[SAMPLES_MAX], va[SAMPLES_MAX], pa[SAMPLES_MAX];
	bool has_all_ones;
	VEC(struct sample_extra) extras;
};

static inline void samples_add(struct spe_samples *s, size_t row, uint16_t entry,
			       const struct spe_record *r)
{
	s->entry[row] = entry;
	memcpy(s->latency[row], (const char *)r + offsetof(struct spe_record, latency),
	       sizeof(s->latency[row]));
	s->latency[row][SPE_LATENCIES] = r->has;
}

/* The times and addresses of a row, which most questions do without. */
static inline void samples_add_wide(struct spe_samples *s, size_t row, const struct spe_entry *e,
				    const struct spe_record *r, uint64_t va)
{
	s->time[row] = r->time;
	s->data_off[row] = (va + e->data_shift) | (uint64_t)e->no_data_off;
	s->ts[row] = r->wide[SPE_TS] | (uint64_t)e->no_ts;
	s->va[row] = va | (uint64_t)e->no_va;
	s->pa[row] = spe_address(r->wide[SPE_PA]) | (uint64_t)e->no_pa;
	if (UNLIKELY(va == UNKNOWN || r->wide[SPE_TS] == UNKNOWN))
		s->has_all_ones = true;
}

void spe_samples_add_fields(struct table *t, const struct spe_fields *wanted,
			    const struct spe_samples *s);
#endif
