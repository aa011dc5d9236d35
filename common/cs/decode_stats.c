#include "cs/decode_stats.h"

const char *loss_code(enum loss_kind loss)
{
	static const struct finding_kind *const findings[LOSS_KINDS] = {
		&FINDING_OVERFLOW,   &FINDING_BAD_PACKET,	 &FINDING_LATE_SYNC,
		&FINDING_NO_SYNC,    &FINDING_UNSUPPORTED_TRACE, &FINDING_DECODER_CRASH,
		&FINDING_TIME_STUCK,
	};

	return findings[loss]->code;
}

void decode_stats_add(struct decode_stats *to, const struct decode_stats *more)
{
	to->bytes += more->bytes;
	to->unsynced += more->unsynced;
	to->skipped += more->skipped;
	to->padding += more->padding;
	to->syncs += more->syncs;
	to->timestamps += more->timestamps;
	to->rows += more->rows;
	to->side_rows += more->side_rows;
	to->losses += more->losses;
	to->insns += more->insns;
	if (more->first_time && (!to->first_time || more->first_time < to->first_time))
		to->first_time = more->first_time;
	to->last_time = MAX(to->last_time, more->last_time);
	to->thread_in_trace |= more->thread_in_trace;
	for (size_t i = 0; i < LOSS_KINDS; i++)
		occurrences_add(&to->losses_by_kind[i], more->losses_by_kind[i].count,
				more->losses_by_kind[i].first);
}

struct code_use *code_stats_use(struct code_stats *c, const struct machine_binary *binary)
{
	while (c->uses.len <= binary->number)
		VEC_PUSH(&c->uses, (struct code_use){ 0 });
	c->uses.at[binary->number].binary = binary;
	return &c->uses.at[binary->number];
}

void code_stats_miss(struct code_stats *c, const struct code_region *where, int el,
		     uint64_t address, uint64_t offset)
{
	const uint64_t key[] = { where->first, (uintptr_t)where->binary, (uintptr_t)where->problem,
				 (uint64_t)el };
	uint32_t number = keyset_add(&c->miss_keys, key, sizeof(key), NULL);

	if (number == c->misses.len)
		VEC_PUSH(&c->misses, (struct code_miss){ *where, el, address, address, { 0 } });
	struct code_miss *miss = &c->misses.at[number];

	miss->lowest = MIN(miss->lowest, address);
	miss->highest = MAX(miss->highest, address);
	occurrences_add(&miss->hits, 1, offset);
}

void code_stats_settle(struct code_stats *c, struct code_stats *total, struct machine *machine)
{
	VEC_EACH(use, &c->uses) {
		if (!use->binary)
			continue;
		struct code_use *to = code_stats_use(total, use->binary);

		to->ranges += use->ranges;
		code_use_doubt(&to->implausible, use->implausible.count, use->implausible.first);
		code_use_doubt(&to->misfits, use->misfits.count, use->misfits.first);
		machine_decoded(machine, use->ranges);
	}
	VEC_EACH(miss, &c->misses) {
		const struct code_region *r = &miss->where;
		const struct machine_location where = { r->first,  r->last, 0,	       UINT64_MAX,
							r->binary, r->off,  r->problem };
		bool spread = miss->highest != miss->lowest;

		machine_missed(machine, &where, miss->lowest, miss->el, miss->hits.count - spread,
			       miss->hits.first);
		if (spread)
			machine_missed(machine, &where, miss->highest, miss->el, 1,
				       miss->hits.first);
	}
	code_stats_free(c);
}

void code_stats_free(struct code_stats *c)
{
	VEC_FREE(&c->uses);
	VEC_FREE(&c->misses);
	keyset_free(&c->miss_keys);
}
