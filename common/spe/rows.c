#include "spe/rows.h"

#include "spe/columns_internal.h"
#include "spe/evidence_internal.h"
#include "stream/writer.h"

/* A table ends early where few samples are alike, so that its entries stay in the CPU's cache. */
enum { ENTRIES_MAX = 3072, SLOT_BITS = 14, RECENT_PLACES = 64, LIMIT_12_BITS = 0xfff };

/* Several mappings lie side by side, and so have one hash. */
enum { PLACE_WAYS = 4 };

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

	const struct spe_fields *wanted;
	union spe_entry_key mask; /* the bits of a record that tell its entry */
	bool wants_data;	  /* the binary at each data address */
	bool wants_wide;	  /* that, or any of what samples_add_wide keeps */

	struct spe_samples samples;
	uint32_t entry_count;
	_Alignas(64) struct spe_entry entries[1 + ENTRIES_MAX]; /* the first fits no record */
	struct spe_entry_place places[ENTRIES_MAX];
	uint16_t slots[1 << SLOT_BITS]; /* the newest entry with each hash, + 1 */

	uint64_t stamp; /* answers with another are stale */
	struct recent_place recent_code[RECENT_PLACES][PLACE_WAYS];
	struct recent_place recent_data[RECENT_PLACES][PLACE_WAYS];
	struct recent_thread recent_threads[RECENT_PLACES];
};

static bool wants_any(const struct spe_fields *wanted, const char *const *names)
{
	while (*names && !spe_fields_want(wanted, *names))
		names++;
	return *names;
}

#define WANTS(...) wants_any(wanted, (const char *const[]){ __VA_ARGS__, NULL })

void spe_rows_choose_fields(struct spe_rows *rows, const struct spe_fields *wanted)
{
	const uint64_t all = UINT64_MAX, top_byte = all << 56;

	rows->wanted = wanted;
	rows->mask = (union spe_entry_key){
		.has = UINT16_MAX,
		.operation = UINT16_MAX,
		.pc = all,
		.target = WANTS("target", "target_off") ? all : 0,
		.va = WANTS("va", "va_tag") ? top_byte : 0,
		.pa = WANTS("pa_ns", "pa_nse", "ch", "pat") ? top_byte : 0,
		.previous = WANTS("prev_target", "prev_target_off") ? all : 0,
		.events = WANTS("events", "event_bits", "taken") ? all : 1U << SPE_EVENT_RETIRED,
		.source = WANTS("source", "data_source") ? all : 0,
	};
	rows->wants_data = WANTS("data_dso", "data_build_id", "data_off", "data_image");
	rows->wants_wide = rows->wants_data || WANTS("time", "ts", "va", "pa");
}

struct spe_rows *spe_rows_new(struct writer *out, struct machine *machine, const char *capture)
{
	static const struct spe_fields all;
	struct spe_rows *rows = aligned_alloc(_Alignof(struct spe_rows), sizeof(*rows));

	if (!rows)
		out_of_memory();
	memset(rows, 0, sizeof(*rows));
	spe_rows_choose_fields(rows, &all);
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

static const struct machine_location *locate(struct spe_rows *rows, bool data, int32_t pid,
					     uint64_t address, uint64_t time)
{
	size_t slot = hash_u64(address >> 21 ^ (uint64_t)pid << 43) % RECENT_PLACES;
	struct recent_place *recent = data ? rows->recent_data[slot] : rows->recent_code[slot];

	for (const struct recent_place *r = recent; r < recent + PLACE_WAYS; r++)
		if (r->stamp == rows->stamp && r->pid == pid &&
		    within(address, r->where.first, r->where.last) &&
		    within(time, r->where.from, r->where.until))
			return &r->where;
	memmove(recent + 1, recent, (PLACE_WAYS - 1) * sizeof(*recent));
	*recent =
		(struct recent_place){ rows->stamp, pid,
				       data ? machine_locate_data(rows->machine, pid, address, time)
					    : machine_locate(rows->machine, pid, -1, address,
							     time) };
	return &recent->where;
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
	struct machine_location where = *locate(rows, false, place->space, address, time);

	narrow(e, where.from, where.until);
	return where.binary == place->code.binary ? offset_at(&where, address) : UNKNOWN;
}

static inline uint64_t owner_of(const struct spe_origin *origin, uint64_t tid)
{
	return (uint64_t)origin->number << 40 | (tid + 1);
}

static int8_t lacks(uint16_t has, enum spe_part part)
{
	return spe_has(has, part) ? 0 : -1;
}

static uint32_t add_entry(struct spe_rows *rows, const union spe_entry_key *key,
			  const struct spe_origin *origin, uint64_t owner, uint64_t offset,
			  uint64_t time)
{
	struct spe_entry *e = &rows->entries[rows->entry_count + 1];
	struct spe_entry_place *place = &rows->places[rows->entry_count];
	uint64_t pc = spe_virtual_address(key->pc), tid = bits(owner, 39, 0) - 1;

	*e = (struct spe_entry){ *key,
				 owner,
				 .span = UINT64_MAX,
				 .no_ts = lacks(key->has, SPE_TS),
				 .no_va = lacks(key->has, SPE_VA),
				 .no_pa = lacks(key->has, SPE_PA) };
	*place = (struct spe_entry_place){ origin,
					   offset,
					   tid,
					   -1,
					   MACHINE_GUEST,
					   .target_off = UNKNOWN,
					   .previous_off = UNKNOWN };
	if (tid <= INT32_MAX && !(key->has & SPE_OUTSIDER)) {
		struct machine_thread thread = find_thread(rows, (int32_t)tid, time);

		place->pid = thread.pid;
		place->comm = thread.comm;
		narrow(e, thread.from, thread.until);
	}
	/* Like the idle task, an outsider has none of the recorded processes' maps. */
	if (!spe_in_guest(key->has))
		place->space = key->has & SPE_OUTSIDER ? 0 : place->pid;
	place->code = *locate(rows, false, place->space, pc, time);
	place->off = offset_at(&place->code, pc);
	narrow(e, place->code.from, place->code.until);
	if (spe_has(key->has, SPE_TARGET) && rows->mask.target)
		place->target_off = offset_in_same_binary(rows, e, place, key->target, time);
	if (spe_has(key->has, SPE_PREVIOUS) && rows->mask.previous)
		place->previous_off = offset_in_same_binary(rows, e, place, key->previous, time);
	return rows->entry_count++;
}

static inline union spe_entry_key key_of(const struct spe_rows *rows, const struct spe_record *r)
{
	union spe_entry_key key;

	for (size_t i = 0; i < KEY_WORDS; i++)
		key.words[i] = load64((const char *)r + 8 * i) & rows->mask.words[i];
	return key;
}

static inline bool has_key(const struct spe_rows *rows, const struct spe_entry *e,
			   const struct spe_record *r)
{
	uint64_t differ = 0;

	for (size_t i = 0; i < KEY_WORDS; i++)
		differ |= (load64((const char *)r + 8 * i) & rows->mask.words[i]) ^ e->key.words[i];
	return !differ;
}

/* The hash leaves out the operation and the set of packets, which mostly follow from the rest. */
static inline uint16_t *slot_of(struct spe_rows *rows, const struct spe_record *r, uint64_t owner)
{
	const union spe_entry_key *mask = &rows->mask;
	uint64_t targets = (r->wide[SPE_TARGET] & mask->target) ^
			   (r->wide[SPE_PREVIOUS] & mask->previous) << 14;
	uint64_t outcome = (r->wide[SPE_EVENT_BITS] & mask->events) ^
			   (r->wide[SPE_SOURCE] & mask->source) << 26 ^
			   (r->wide[SPE_VA] & mask->va) >> 24;
	uint64_t mix = (r->wide[SPE_PC] ^ targets << 23) * 0x9e3779b97f4a7c15 +
		       outcome * 0xd6e8feb86659fd93 + owner * 0xbf58476d1ce4e5b9;

	return &rows->slots[mix >> (64 - SLOT_BITS)];
}

static void set_data(struct spe_entry *e, const struct machine_location *where)
{
	e->va_first = where->first;
	e->va_span = where->last - where->first;
	e->no_data_off = offset_at(where, where->first) == UNKNOWN ? -1 : 0;
	e->data_shift = where->off - where->first;
	narrow(e, where->from, where->until);
}

/*
 * The slow path: the newest entry with this hash did not fit. The search is short whatever the
 * input, since a second entry for one case does no harm.
 */
static __attribute__((noinline)) uint32_t find_entry(struct spe_rows *rows,
						     const struct spe_origin *origin,
						     const struct spe_record *r, uint64_t owner,
						     uint64_t time)
{
	enum { STEPS_MAX = 8 };
	const union spe_entry_key key = key_of(rows, r);
	uint64_t va = spe_virtual_address(r->wide[SPE_VA]);
	uint16_t *slot = slot_of(rows, r, owner);
	struct machine_location data = { .last = UINT64_MAX, .until = UINT64_MAX };
	bool has_va = rows->wants_data && spe_has(key.has, SPE_VA);

	for (uint32_t link = *slot, steps = 0; link && steps < STEPS_MAX; steps++) {
		struct spe_entry *e = &rows->entries[link];
		const struct spe_entry_place *place = &rows->places[link - 1];

		if (e->owner == owner && has_key(rows, e, r) && time - e->from <= e->span) {
			if (va - e->va_first <= e->va_span)
				return link - 1;
			data = *locate(rows, true, place->space, va, time);
			if (data.binary == place->data) {
				set_data(e, &data);
				return link - 1;
			}
		}
		link = e->next;
	}
	uint32_t number = add_entry(rows, &key, origin, owner, r->offset, time);

	if (has_va)
		data = *locate(rows, true, rows->places[number].space, va, time);
	rows->places[number].data = data.binary;
	set_data(&rows->entries[number + 1], &data);
	rows->entries[number + 1].next = *slot;
	rows->places[number].slot = slot;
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

/* What few records have: a latency that may be at a counter's limit, or packets of no known
 * meaning. */
static __attribute__((noinline)) void add_rarities(struct spe_rows *rows,
						   const struct spe_record *r, uint32_t row)
{
	struct spe_row_stats *stats = &rows->stats;

	for (unsigned i = 0; i < SPE_LATENCIES; i++) {
		occurrences_add(&stats->at_12_bits, r->latency[i] == LIMIT_12_BITS, r->offset);
		occurrences_add(&stats->at_16_bits, r->latency[i] == UINT16_MAX, r->offset);
		stats->past_12_bits |= r->latency[i] > LIMIT_12_BITS;
	}
	for (unsigned i = 0; i < r->extra_count; i++)
		VEC_PUSH(&rows->samples.extras, (struct sample_extra){ r->extras[i], row });
}

/* Tests the three latencies, for 2048 or more, and the count of extras in one step. */
static inline bool has_rarities(const struct spe_record *r)
{
	return load64((const char *)r + offsetof(struct spe_record, latency)) & 0x00fff800f800f800;
}

/* Where a record's entry is likely to be. */
struct lookup {
	uint64_t owner;
	const uint16_t *slot;
};

/* A batch is looked up before it is added, so that its cache misses overlap. */
__attribute__((always_inline)) static inline struct lookup look_up(struct spe_rows *rows,
								   const struct spe_pick *p)
{
	const struct spe_record *r = p->record;
	uint64_t owner = owner_of(p->origin, LIKELY(spe_has(r->has, SPE_THREAD))
						     ? r->context
						     : thread_of_origin(rows, p->origin, r->time));
	const uint16_t *slot = slot_of(rows, r, owner);

	__builtin_prefetch(&rows->entries[*slot].key);
	__builtin_prefetch(&rows->entries[*slot].owner);
	return (struct lookup){ owner, slot };
}

/* Returns whether the table is full. */
__attribute__((always_inline)) static inline bool
add_row(struct spe_rows *rows, const struct spe_pick *p, const struct lookup *found, bool is_wide)
{
	const struct spe_record *r = p->record;
	uint64_t time = r->time == UNKNOWN ? p->untimed : r->time;
	uint64_t va = spe_virtual_address(r->wide[SPE_VA]), owner = found->owner;
	size_t link = *found->slot, row = rows->samples.count++;
	struct spe_entry *e = &rows->entries[link];
	bool is_full = row == SAMPLES_MAX - 1;

	if (UNLIKELY(e->owner != owner || !has_key(rows, e, r) || time - e->from > e->span ||
		     (is_wide && va - e->va_first > e->va_span))) {
		link = find_entry(rows, p->origin, r, owner, time) + 1;
		e = &rows->entries[link];
		is_full |= rows->entry_count == ENTRIES_MAX;
	}
	e->rows++;
	samples_add(&rows->samples, row, (uint16_t)(link - 1), r);
	if (is_wide)
		samples_add_wide(&rows->samples, row, e, r, va);
	if (UNLIKELY(has_rarities(r)))
		add_rarities(rows, r, (uint32_t)row);
	return is_full;
}

static void count_entry(struct spe_rows *rows, const struct spe_entry *e,
			const struct spe_entry_place *place)
{
	struct spe_row_stats *stats = &rows->stats;
	const union spe_entry_key *key = &e->key;
	const struct machine_binary *binary = place->code.binary;
	uint64_t n = e->rows;

	stats->rows += n;
	stats->with_ts += n * spe_has(key->has, SPE_TS);
	stats->with_tid += n * (place->tid != UNKNOWN);
	stats->with_context += n * spe_has(key->has, SPE_THREAD);
	stats->with_va += n * spe_has(key->has, SPE_VA);
	stats->with_pa += n * spe_has(key->has, SPE_PA);
	stats->with_data_dso += place->data ? n : 0;
	if (spe_has(key->has, SPE_SOURCE) && !place->origin->core)
		occurrences_add(&stats->unnamed_source, n, place->offset);
	if (spe_has(key->has, SPE_EVENT_BITS) && !(key->events >> SPE_EVENT_RETIRED & 1))
		occurrences_add(&stats->not_retired, n, place->offset);
	if (key->va && key->va >> 56 != UINT8_MAX)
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
					 rows->places[i].off, rows->entries[i + 1].key.operation);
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
			count_entry(rows, &rows->entries[i + 1], &rows->places[i]);
		*rows->places[i].slot = 0;
	}
	if (rows->out) {
		table_reset(t, "spe", rows->samples.count);
		table_set_index(t, rows->samples.entry, rows->entry_count);
		table_set(t, "capture", value_string(rows->capture));
		spe_entries_add_fields(t, rows->wanted, rows->entries + 1, rows->places);
		spe_samples_add_fields(t, rows->wanted, &rows->samples);
		writer_table(rows->out, t);
	}
	rows->samples.count = rows->samples.extras.len = 0;
	rows->samples.has_all_ones = false;
	rows->entry_count = 0;
}

WIDE_LOOPS static void add_picks(struct spe_rows *rows, const struct spe_pick *picks, size_t count)
{
	struct lookup found[SPE_PICKS_MAX];

	for (size_t i = 0; i < count; i++)
		found[i] = look_up(rows, &picks[i]);
	if (rows->wants_wide) {
		for (size_t i = 0; i < count; i++)
			if (UNLIKELY(add_row(rows, &picks[i], &found[i], true)))
				write_table(rows);
		return;
	}
	for (size_t i = 0; i < count; i++)
		if (UNLIKELY(add_row(rows, &picks[i], &found[i], false)))
			write_table(rows);
}

void spe_rows_add_picks(struct spe_rows *rows, const struct spe_pick *picks, size_t count)
{
	add_picks(rows, picks, count);
}

void spe_rows_add(struct spe_rows *rows, struct spe_origin *origin,
		  const struct spe_record *records, size_t count, uint64_t untimed)
{
	struct spe_pick picks[SPE_PICKS_MAX];

	for (size_t done = 0, len; done < count; done += len) {
		len = MIN(count - done, (size_t)SPE_PICKS_MAX);
		for (size_t i = 0; i < len; i++)
			picks[i] = (struct spe_pick){ origin, untimed, &records[done + i] };
		add_picks(rows, picks, len);
	}
}

void spe_rows_flush(struct spe_rows *rows)
{
	write_table(rows);
	rows->stamp++;
}
