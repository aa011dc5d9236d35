#include "spe/rows.h"

#include "spe/columns_internal.h"
#include "spe/evidence_internal.h"
#include "stream/writer.h"

/* A table ends early where few samples are alike, so that its entries stay in the CPU's cache. */
enum { ENTRIES_MAX = 3072, SLOT_BITS = 14, RECENT_PLACES = 64, LIMIT_12_BITS = 0xfff };

/* An answer of the machine's, kept because the next question is often the same. */
struct recent_place {
	uint64_t stamp;
	int32_t pid;
	struct machine_location where;
};

struct recent_thread {
	uint64_t stamp;
	struct machine_thread thread;
};

struct spe_rows {
	struct writer *out;
	struct machine *machine;
	const char *capture;
	struct table *table;
	struct spe_row_stats stats;
	struct spe_evidence *evidence; /* or NULL */
	bool only_evidence;

	struct spe_samples samples;
	uint32_t entry_count;
	struct spe_entry entries[ENTRIES_MAX];
	struct spe_entry_place places[ENTRIES_MAX];
	uint16_t slots[1 << SLOT_BITS]; /* the newest entry with each hash, + 1 */

	uint64_t stamp; /* answers with another are stale */
	struct recent_place recent_code[RECENT_PLACES], recent_data[RECENT_PLACES];
	struct recent_thread recent_threads[RECENT_PLACES];
};

struct spe_rows *spe_rows_new(struct writer *out, struct machine *machine, const char *capture)
{
	struct spe_rows *rows = xcalloc(1, sizeof(*rows));

	rows->out = out;
	rows->machine = machine;
	rows->capture = capture;
	rows->table = table_new();
	rows->stamp = 1;
	return rows;
}

void spe_rows_free(struct spe_rows *rows)
{
	table_free(rows->table);
	VEC_FREE(&rows->samples.extras);
	VEC_FREE(&rows->stats.of_binary);
	free(rows);
}

void spe_rows_give_evidence(struct spe_rows *rows, struct spe_evidence *evidence, bool only)
{
	rows->evidence = evidence;
	rows->only_evidence = only;
}

const struct spe_row_stats *spe_rows_stats(const struct spe_rows *rows)
{
	return &rows->stats;
}

static bool within(uint64_t x, uint64_t first, uint64_t last)
{
	return first <= x && x <= last;
}

static struct machine_location locate(struct spe_rows *rows, bool data, int32_t pid,
				      uint64_t address, uint64_t time)
{
	size_t slot = hash_u64(address >> 21 ^ (uint64_t)pid << 43) % RECENT_PLACES;
	struct recent_place *recent = data ? &rows->recent_data[slot] : &rows->recent_code[slot];
	struct machine_location *where = &recent->where;

	if (recent->stamp != rows->stamp || recent->pid != pid ||
	    !within(address, where->first, where->last) ||
	    !within(time, where->from, where->until)) {
		recent->stamp = rows->stamp;
		recent->pid = pid;
		*where = data ? machine_locate_data(rows->machine, pid, address, time)
			      : machine_locate(rows->machine, pid, -1, address, time);
	}
	return *where;
}

static struct machine_thread find_thread(struct spe_rows *rows, int32_t tid, uint64_t time)
{
	struct recent_thread *recent = &rows->recent_threads[(uint32_t)tid % RECENT_PLACES];

	if (recent->stamp != rows->stamp || recent->thread.tid != tid ||
	    !within(time, recent->thread.from, recent->thread.until))
		*recent = (struct recent_thread){ rows->stamp,
						  machine_thread(rows->machine, tid, time) };
	return recent->thread;
}

static uint64_t offset_at(const struct machine_location *where, uint64_t address)
{
	return where->binary && where->off != UNKNOWN ? where->off + (address - where->first)
						      : UNKNOWN;
}

/* Narrows the times for which the entry holds to those of one more answer that it rests on. */
static void narrow(struct spe_entry *e, uint64_t from, uint64_t until)
{
	until = MIN(until, e->from + e->span);
	e->from = MAX(e->from, from);
	e->span = until > e->from ? until - e->from : 0;
}

static uint64_t offset_in_same_binary(struct spe_rows *rows, struct spe_entry *e,
				      const struct spe_entry_place *place, uint64_t payload,
				      uint64_t time)
{
	uint64_t address = spe_virtual_address(payload);
	struct machine_location where = locate(rows, false, place->space, address, time);

	narrow(e, where.from, where.until);
	return where.binary == place->code.binary ? offset_at(&where, address) : UNKNOWN;
}

static uint32_t add_entry(struct spe_rows *rows, const struct spe_entry_key *key,
			  const struct spe_origin *origin, uint64_t offset, uint64_t time)
{
	struct spe_entry *e = &rows->entries[rows->entry_count];
	struct spe_entry_place *place = &rows->places[rows->entry_count];
	uint64_t pc = spe_virtual_address(key->pc);

	*e = (struct spe_entry){ .key = *key, .span = UINT64_MAX };
	*place = (struct spe_entry_place){
		origin, offset, -1, MACHINE_GUEST, .target_off = UNKNOWN, .previous_off = UNKNOWN
	};
	if (key->tid <= INT32_MAX && !(key->has & SPE_OUTSIDER)) {
		struct machine_thread thread = find_thread(rows, (int32_t)key->tid, time);

		place->pid = thread.pid;
		place->comm = thread.comm;
		narrow(e, thread.from, thread.until);
	}
	/* Like the idle task, an outsider has none of the recorded processes' maps. */
	if (!spe_in_guest(key->has))
		place->space = key->has & SPE_OUTSIDER ? 0 : place->pid;
	place->code = locate(rows, false, place->space, pc, time);
	place->off = offset_at(&place->code, pc);
	narrow(e, place->code.from, place->code.until);
	if (spe_has(key->has, SPE_TARGET))
		place->target_off = offset_in_same_binary(rows, e, place, key->target, time);
	if (spe_has(key->has, SPE_PREVIOUS))
		place->previous_off = offset_in_same_binary(rows, e, place, key->previous, time);
	return rows->entry_count++;
}

static inline bool same_key(const struct spe_entry_key *a, const struct spe_entry_key *b)
{
	return !((a->pc ^ b->pc) | (a->target ^ b->target) | (a->previous ^ b->previous) |
		 (a->events ^ b->events) | (a->source ^ b->source) | (a->tid ^ b->tid) |
		 (a->origin ^ b->origin) | (a->has ^ b->has) | (a->operation ^ b->operation) |
		 (a->va_top ^ b->va_top) | (a->pa_top ^ b->pa_top));
}

/* The hash leaves out the operation and the set of packets, which mostly follow from the rest. */
static inline uint16_t *slot_of(struct spe_rows *rows, const struct spe_entry_key *key)
{
	uint64_t code = key->pc ^ key->target << 23 ^ key->previous << 37;
	uint64_t outcome = key->events ^ key->source << 26 ^ (uint64_t)key->va_top << 32;
	uint64_t thread = key->tid ^ (uint64_t)key->origin << 24;
	uint64_t mix = code * 0x9e3779b97f4a7c15 + outcome * 0xd6e8feb86659fd93 +
		       thread * 0xbf58476d1ce4e5b9;

	return &rows->slots[mix >> (64 - SLOT_BITS)];
}

static inline struct spe_entry_key key_of(const struct spe_record *r, uint32_t origin, uint64_t tid)
{
	return (struct spe_entry_key){
		.pc = r->wide[SPE_PC],
		.target = r->wide[SPE_TARGET],
		.previous = r->wide[SPE_PREVIOUS],
		.events = r->wide[SPE_EVENT_BITS],
		.source = r->wide[SPE_SOURCE],
		.tid = tid,
		.origin = origin,
		.has = r->has,
		.operation = r->operation,
		.va_top = (uint8_t)(r->wide[SPE_VA] >> 56),
		.pa_top = (uint8_t)(r->wide[SPE_PA] >> 56),
	};
}

static void set_data(struct spe_entry *e, const struct machine_location *where)
{
	e->va_first = where->first;
	e->va_span = where->last - where->first;
	e->has_data_off = offset_at(where, where->first) != UNKNOWN;
	e->data_shift = where->off - where->first;
	narrow(e, where->from, where->until);
}

/*
 * The slow path: the newest entry with this hash did not fit. The search is short whatever the
 * input, since a second entry for one case does no harm.
 */
static __attribute__((noinline)) uint32_t find_entry(struct spe_rows *rows,
						     const struct spe_origin *origin,
						     const struct spe_record *r, uint64_t tid,
						     uint64_t time)
{
	enum { STEPS_MAX = 8 };
	const struct spe_entry_key key = key_of(r, origin->number, tid);
	uint64_t va = spe_virtual_address(r->wide[SPE_VA]);
	uint16_t *slot = slot_of(rows, &key);
	struct machine_location data = { .last = UINT64_MAX, .until = UINT64_MAX };
	bool has_va = spe_has(key.has, SPE_VA);

	for (uint32_t link = *slot, steps = 0; link && steps < STEPS_MAX; steps++) {
		struct spe_entry *e = &rows->entries[link - 1];
		const struct spe_entry_place *place = &rows->places[link - 1];

		if (same_key(&e->key, &key) && time - e->from <= e->span) {
			if (va - e->va_first <= e->va_span)
				return link - 1;
			data = locate(rows, true, place->space, va, time);
			if (data.binary == place->data) {
				set_data(e, &data);
				return link - 1;
			}
		}
		link = e->next;
	}
	uint32_t number = add_entry(rows, &key, origin, r->offset, time);

	if (has_va)
		data = locate(rows, true, rows->places[number].space, va, time);
	rows->places[number].data = data.binary;
	set_data(&rows->entries[number], &data);
	rows->entries[number].next = *slot;
	*slot = (uint16_t)(number + 1);
	return number;
}

/* Without a context packet: the buffer's own thread, or else the one that was switched in. */
static uint64_t thread_of_origin(struct spe_rows *rows, struct spe_origin *origin, uint64_t time)
{
	if (origin->cpu < 0)
		return origin->tid < 0 ? UNKNOWN : (uint64_t)origin->tid;
	if (time == UNKNOWN)
		return UNKNOWN;
	if (origin->running_stamp != rows->stamp ||
	    !within(time, origin->running.from, origin->running.until)) {
		origin->running = machine_running(rows->machine, origin->cpu, time);
		origin->running_stamp = rows->stamp;
	}
	return origin->running.tid < 0 ? UNKNOWN : (uint64_t)origin->running.tid;
}

static void count_long_latencies(struct spe_row_stats *stats, const struct spe_record *r)
{
	for (unsigned i = 0; i < SPE_LATENCIES; i++) {
		occurrences_add(&stats->at_12_bits, r->latency[i] == LIMIT_12_BITS, r->offset);
		occurrences_add(&stats->at_16_bits, r->latency[i] == UINT16_MAX, r->offset);
		stats->past_12_bits |= r->latency[i] > LIMIT_12_BITS;
	}
}

static inline void add_row(struct spe_rows *rows, struct spe_origin *origin,
			   const struct spe_record *r, uint64_t untimed)
{
	uint64_t time = r->time == UNKNOWN ? untimed : r->time;
	uint64_t va = spe_virtual_address(r->wide[SPE_VA]);
	uint64_t tid = LIKELY(spe_has(r->has, SPE_THREAD))
			       ? r->context
			       : thread_of_origin(rows, origin, r->time);
	const struct spe_entry_key key = key_of(r, origin->number, tid);
	uint32_t link = *slot_of(rows, &key);
	struct spe_entry *e = &rows->entries[link ? link - 1 : 0];

	if (UNLIKELY(!link || !same_key(&e->key, &key) || time - e->from > e->span ||
		     va - e->va_first > e->va_span)) {
		link = find_entry(rows, origin, r, tid, time) + 1;
		e = &rows->entries[link - 1];
	}
	e->rows++;
	if (UNLIKELY((r->latency[0] | r->latency[1] | r->latency[2]) >= LIMIT_12_BITS))
		count_long_latencies(&rows->stats, r);
	samples_add(&rows->samples, (uint16_t)(link - 1), r,
		    or_unknown(va + e->data_shift, e->has_data_off));
}

static void count_entry(struct spe_rows *rows, const struct spe_entry *e,
			const struct spe_entry_place *place)
{
	struct spe_row_stats *stats = &rows->stats;
	const struct spe_entry_key *key = &e->key;
	const struct machine_binary *binary = place->code.binary;
	uint64_t n = e->rows;

	stats->rows += n;
	stats->with_ts += n * spe_has(key->has, SPE_TS);
	stats->with_tid += n * (key->tid != UNKNOWN);
	stats->with_context += n * spe_has(key->has, SPE_THREAD);
	stats->with_va += n * spe_has(key->has, SPE_VA);
	stats->with_pa += n * spe_has(key->has, SPE_PA);
	stats->with_data_dso += place->data ? n : 0;
	if (spe_has(key->has, SPE_SOURCE) && !place->origin->core)
		occurrences_add(&stats->unnamed_source, n, place->offset);
	if (spe_has(key->has, SPE_EVENT_BITS) && !(key->events >> SPE_EVENT_RETIRED & 1))
		occurrences_add(&stats->not_retired, n, place->offset);
	if (key->va_top && key->va_top != UINT8_MAX)
		occurrences_add(&stats->tagged, n, place->offset);
	if (!binary && spe_in_guest(key->has))
		occurrences_add(&stats->in_guest, n, place->offset);
	if (!binary)
		return;
	while (stats->of_binary.len <= binary->number)
		VEC_PUSH(&stats->of_binary, 0);
	stats->of_binary.at[binary->number] += n;
	if (place->code.problem)
		machine_missed(rows->machine, &place->code, spe_virtual_address(key->pc),
			       (int)bits(key->pc, 62, 61), n, place->offset);
}

static void give_evidence(struct spe_rows *rows)
{
	for (uint32_t i = 0; i < rows->entry_count; i++)
		if (rows->places[i].code.binary)
			spe_evidence_add(rows->evidence, rows->places[i].code.binary,
					 rows->places[i].off, rows->entries[i].key.operation);
	if (rows->only_evidence || !spe_evidence_tell(rows->evidence))
		return;
	/* The machine may have taken back a file that it had found for these entries. */
	rows->stamp++;
	for (uint32_t i = 0; i < rows->entry_count; i++) {
		struct machine_location *code = &rows->places[i].code;

		if (code->binary && !code->problem)
			code->problem = spe_evidence_problem(rows->evidence, code->binary);
	}
}

static void write_table(struct spe_rows *rows)
{
	struct table *t = rows->table;

	if (!rows->samples.count)
		return;
	if (rows->evidence)
		give_evidence(rows);
	for (uint32_t i = 0; i < rows->entry_count; i++) {
		if (!rows->only_evidence)
			count_entry(rows, &rows->entries[i], &rows->places[i]);
		*slot_of(rows, &rows->entries[i].key) = 0;
	}
	if (rows->out) {
		table_reset(t, "spe", rows->samples.count);
		table_set_index(t, rows->samples.entry, rows->entry_count);
		table_set(t, "capture", value_string(rows->capture));
		spe_entries_add_fields(t, rows->entries, rows->places);
		spe_samples_add_fields(t, &rows->samples);
		writer_table(rows->out, t);
	}
	rows->samples.count = rows->samples.extras.len = 0;
	rows->samples.has_all_ones = false;
	rows->entry_count = 0;
}

void spe_rows_add(struct spe_rows *rows, struct spe_origin *origin,
		  const struct spe_record *records, size_t count, uint64_t untimed)
{
	for (size_t i = 0; i < count; i++) {
		add_row(rows, origin, &records[i], untimed);
		if (UNLIKELY(rows->samples.count == SAMPLES_MAX ||
			     rows->entry_count == ENTRIES_MAX))
			write_table(rows);
	}
}

void spe_rows_flush(struct spe_rows *rows)
{
	write_table(rows);
	rows->stamp++;
}
