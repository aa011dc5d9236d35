/* Counts the blocks of flow rows, and the edges from them. */
#include "analysis/profile/blocks_internal.h"

#include "analysis/flow_reader.h"

/* The fields that are read for every row group. */
#define FIELDS \
	(FLOW_WANT(KIND) | FLOW_WANT(BRANCH) | FLOW_WANT(START) | FLOW_WANT(END) | \
	 FLOW_WANT(LAST) | FLOW_WANT(OFF) | FLOW_WANT(TAKEN) | FLOW_WANT(TARGET) | \
	 FLOW_WANT(TARGET_OFF) | FLOW_WANT(DSO) | FLOW_WANT(BUILD_ID))

/* By enum branch. UNKNOWN gets the last entry. */
static const uint8_t branch_flags[8] = {
	[BRANCH_JUMP] = BLOCK_MAY_LOOP,
	[BRANCH_CONDITIONAL] = BLOCK_MAY_LOOP | BLOCK_CONDITIONAL,
};

struct reading {
	struct profile *profile;
	struct flow_reader flow;
	const uint64_t *times; /* of each row group, if the rows were counted */
	uint64_t dso, build;   /* of the latest block, which lay in `binary` */
	uint32_t binary;
};

static uint32_t place_number(struct profile_blocks *b, uint32_t binary, uint64_t off)
{
	return FIRST_PLACE + keyset_add(&b->places, &(struct code_location){ binary, off },
					sizeof(struct code_location), NULL);
}

const struct code_location *profile_blocks_place(const struct profile_blocks *b, uint32_t number)
{
	return keyset_key(&b->places, number - FIRST_PLACE);
}

static uint32_t *recent_at(struct profile_blocks *b, uint64_t first, bool taken)
{
	return &b->recent[(first / 2 ^ taken) % RECENT_BLOCKS];
}

/* The key comes by value, so that the caller can keep its own in registers. */
static __attribute__((noinline)) uint32_t find_block(struct profile_blocks *b,
						     struct profile_block_key key, uint64_t target)
{
	uint32_t number = keyset_add(&b->keys, &key, sizeof(key), NULL);

	if (number == b->all.len) {
		struct profile_block block = { key, place_number(b, key.binary, key.first),
					       key.flags & BLOCK_LEAVES ? LEAVES : ENDS,
					       .target = target };

		if (!(key.flags & BLOCK_TAKEN))
			block.next = place_number(b, key.binary, key.end);
		VEC_PUSH(&b->all, block);
	}
	return *recent_at(b, key.first, key.flags & BLOCK_TAKEN) = number;
}

uint32_t profile_blocks_add(struct profile_blocks *b, struct profile_block_key key)
{
	return find_block(b, key, UNKNOWN);
}

uint32_t profile_blocks_add_place(struct profile_blocks *b, struct code_location at)
{
	return place_number(b, (uint32_t)at.binary, at.off);
}

static bool same_key(const struct profile_block_key *a, struct profile_block_key b)
{
	return a->first == b.first && a->last == b.last && a->end == b.end &&
	       a->binary == b.binary && a->flags == b.flags;
}

static void count_edge(struct profile *p, const struct profile_block_key *from, uint64_t to,
		       uint64_t runs, profile_counter *add)
{
	add(p, from->binary, PROFILE_EDGE, from->last, to, runs);
	if (from->flags & BLOCK_MAY_LOOP && to <= from->last)
		add(p, from->binary, PROFILE_LOOP, from->last, to, runs);
}

static inline uint64_t runs_of(const struct reading *r, uint32_t group)
{
	return r->times ? r->times[group] : row_group_weight(&r->flow.groups, group);
}

static bool is_block(const struct flow_reader *in, uint32_t k)
{
	uint64_t start = FLOW_AT(in, START, k), last = FLOW_AT(in, LAST, k),
		 end = FLOW_AT(in, END, k);

	return FLOW_AT(in, KIND, k) == FLOW_KIND_RANGE && FLOW_AT(in, DSO, k) != UNKNOWN &&
	       start <= last && last < end && end != UNKNOWN &&
	       end - start < UINT64_MAX - FLOW_AT(in, OFF, k);
}

WIDE_LOOPS static void first_known(uint64_t *restrict to, const uint64_t *a, const uint64_t *b,
				   size_t count)
{
	for (size_t k = 0; k < count; k++) {
		uint64_t fallback = b[k];

		to[k] = a[k] == UNKNOWN ? fallback : a[k];
	}
}

/* For each row group of the batch its build ID, or else its image. It may use `room`. */
static const uint64_t *builds_of(struct flow_reader *in, uint32_t first, uint32_t count,
				 uint64_t *room)
{
	const struct field *image = in->of[FLOW_FIELD_IMAGE].field;

	if (!image || image->place == PLACE_RECORD)
		return &FLOW_AT(in, BUILD_ID, 0);
	flow_reader_read(in, FLOW_WANT(IMAGE), first, count);
	first_known(room, &FLOW_AT(in, BUILD_ID, 0), &FLOW_AT(in, IMAGE, 0), count);
	return room;
}

static void choose_binary(struct reading *r, uint32_t first, uint32_t k, uint64_t build)
{
	struct flow_reader *in = &r->flow;

	r->dso = FLOW_AT(in, DSO, k);
	r->build = build;
	r->binary =
		profile_binary_number(r->profile, flow_reader_value(in, FLOW_FIELD_DSO, first + k),
				      flow_reader_value(in, FLOW_FIELD_BUILD_ID, first + k),
				      flow_reader_value(in, FLOW_FIELD_IMAGE, first + k));
}

/*
 * Counts one batch of row groups, and gives each its step. The host cannot predict whether a traced
 * branch was taken, so this uses masks in place of conditions on that.
 */
static void count_groups(struct profile_blocks *b, struct reading *r, uint32_t first,
			 uint32_t count, struct profile_step *steps)
{
	struct flow_reader *in = &r->flow;
	uint32_t guesses[FLOW_BATCH];
	uint32_t strays[FLOW_BATCH], stray_count = 0; /* row groups with an unusual target */

	flow_reader_read(in, FIELDS, first, count);
	uint64_t room[FLOW_BATCH];
	const uint64_t *builds = builds_of(in, first, count, room);

	for (uint32_t k = 0; k < count; k++)
		guesses[k] = *recent_at(b, FLOW_AT(in, OFF, k), FLOW_AT(in, TAKEN, k) == 1);
	for (uint32_t k = 0; k < count && b->all.len; k++) {
		__builtin_prefetch(&b->all.at[guesses[k]].key);
		__builtin_prefetch(&b->all.at[guesses[k]].target_runs);
	}
	for (uint32_t k = 0; k < count; k++) {
		uint64_t runs = runs_of(r, first + k);

		if (UNLIKELY(!is_block(in, k))) {
			uint64_t kind = FLOW_AT(in, KIND, k);

			if (kind == FLOW_KIND_GAP || kind == FLOW_KIND_Q)
				r->profile->totals.gaps += runs;
			steps[k] = (struct profile_step){ kind == UNKNOWN ? PASSED_OVER : NO_START,
							  ENDS, 0 };
			continue;
		}
		if (FLOW_AT(in, DSO, k) != r->dso || builds[k] != r->build)
			choose_binary(r, first, k, builds[k]);
		uint64_t off = FLOW_AT(in, OFF, k), start = FLOW_AT(in, START, k),
			 target = FLOW_AT(in, TARGET_OFF, k);
		uint32_t not_taken = FLOW_AT(in, TAKEN, k) == 0;
		uint32_t taken = (FLOW_AT(in, TAKEN, k) != UNKNOWN) & !not_taken;
		uint32_t has_target = taken & ((FLOW_AT(in, TARGET, k) & target) != UNKNOWN);
		const struct profile_block_key key = {
			off, off + (FLOW_AT(in, LAST, k) - start),
			off + (FLOW_AT(in, END, k) - start), r->binary,
			taken * BLOCK_TAKEN | not_taken * (BLOCK_NOT_TAKEN | BLOCK_CONDITIONAL) |
				branch_flags[FLOW_AT(in, BRANCH, k) % COUNT_OF(branch_flags)] |
				(has_target & (target == PROFILE_OUTSIDE)) * BLOCK_LEAVES
		};
		uint32_t number = guesses[k];

		if (UNLIKELY(number >= b->all.len || !same_key(&b->all.at[number].key, key)))
			number = find_block(b, key, target);
		struct profile_block *block = &b->all.at[number];
		uint32_t usual = has_target & (target == block->target);

		block->runs += runs;
		block->target_runs += runs & -(uint64_t)usual;
		strays[stray_count] = k;
		stray_count += has_target ^ usual;
		steps[k] = (struct profile_step){ block->start, block->next, number };
	}
	for (const uint32_t *k = strays; k < strays + stray_count; k++)
		count_edge(r->profile, &b->all.at[steps[*k].block].key, FLOW_AT(in, TARGET_OFF, *k),
			   runs_of(r, first + *k), profile_add_count);
}

const struct profile_step *profile_blocks_count(struct profile *p, struct profile_blocks *b,
						struct table *t, const uint16_t **step_of_row)
{
	struct reading r; /* too large to clear for each table */

	r.profile = p;
	r.dso = r.build = UNKNOWN;
	flow_reader_open(&r.flow, t, FIELDS | FLOW_WANT(IMAGE), &p->strings);
	uint32_t count = r.flow.groups.count;
	struct profile_step *steps = ARENA_ARRAY(&t->arena, struct profile_step, count);
	struct field *times = table_field(t, "times");
	uint64_t *sums = times ? arena_zero(&t->arena, count * sizeof(*sums)) : NULL;

	*step_of_row = flow_reader_groups_of_rows(&r.flow);
	for (uint32_t row = 0; times && row < t->rows; row++)
		sums[(*step_of_row)[row]] += value_uint_or(field_get(t, times, row), 1);
	r.times = sums;
	for (uint32_t k = 0; k < count; k += FLOW_BATCH)
		count_groups(b, &r, k, MIN(count - k, FLOW_BATCH), steps + k);
	return steps;
}

void profile_blocks_finish(struct profile *p, struct profile_blocks *b)
{
	VEC_EACH(block, &b->all) {
		const struct profile_block_key *key = &block->key;

		profile_append_count(p, key->binary, PROFILE_BLOCK, key->first, key->last,
				     block->runs);
		if (block->target_runs)
			count_edge(p, key, block->target, block->target_runs, profile_append_count);
		if (key->flags & BLOCK_CONDITIONAL)
			profile_append_count(p, key->binary, PROFILE_NOT_TAKEN, key->last, 0,
					     key->flags & BLOCK_NOT_TAKEN ? block->runs : 0);
	}
	VEC_FREE(&b->all);
	keyset_free(&b->places);
	keyset_free(&b->keys);
}
