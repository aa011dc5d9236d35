#include "analysis/profile/blocks.h"

#include "table/column_reader.h"

enum {
	KIND,
	BRANCH,
	DSO,
	BUILD_ID,
	START,
	END,
	LAST,
	OFF,
	TAKEN,
	TARGET,
	TARGET_OFF,
	IMAGE,
	FIELDS
};

/* What a row's `kind` means here. Any other is passed over. */
enum { KIND_RANGE, KIND_BREAK, KIND_GAP };

struct reading {
	struct table *table;
	struct row_groups groups;
	struct column_reader of[FIELDS];
	uint64_t dso, build_id; /* of the latest range, which lay in `binary` */
	uint32_t binary;
};

static uint64_t kind_named(void *unused, struct value kind)
{
	(void)unused;
	if (value_is(kind, "range"))
		return KIND_RANGE;
	if (value_is(kind, "gap") || value_is(kind, "q"))
		return KIND_GAP;
	if (value_is(kind, "exception") || value_is(kind, "trace-on") ||
	    value_is(kind, "transaction-fail"))
		return KIND_BREAK;
	return UNKNOWN;
}

static uint64_t flags_of_branch(void *unused, struct value branch)
{
	(void)unused;
	if (value_is(branch, "conditional"))
		return BLOCK_CONDITIONAL | BLOCK_MAY_LOOP;
	return value_is(branch, "jump") ? BLOCK_MAY_LOOP : 0;
}

static void open_table(struct reading *r, struct table *t, struct keyset *strings)
{
	static const struct column_request requests[FIELDS] = {
		[KIND] = { "kind", kind_named },
		[BRANCH] = { "branch", flags_of_branch },
		[DSO] = { "dso", column_convert_text },
		[BUILD_ID] = { "build_id", column_convert_text },
		[START] = { "start", NULL },
		[END] = { "end", NULL },
		[LAST] = { "last", NULL },
		[OFF] = { "off", NULL },
		[TAKEN] = { "taken", NULL },
		[TARGET] = { "target", NULL },
		[TARGET_OFF] = { "target_off", NULL },
		[IMAGE] = { "image", column_convert_text },
	};

	r->table = t;
	r->groups = column_reader_open(r->of, t, requests, FIELDS, strings);
	r->dso = r->build_id = UNKNOWN;
}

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

static bool same_key(const struct profile_block_key *a, struct profile_block_key b)
{
	return a->first == b.first && a->last == b.last && a->end == b.end &&
	       a->binary == b.binary && a->flags == b.flags;
}

static void count_edge(struct profile *p, const struct profile_block_key *from, uint64_t to,
		       uint64_t runs)
{
	profile_count(p, (struct edge_count_key){ from->binary, COUNT_EDGE, from->last, to }, runs);
	if (from->flags & BLOCK_MAY_LOOP && to <= from->last)
		profile_count(p,
			      (struct edge_count_key){ from->binary, COUNT_LOOP, from->last, to },
			      runs);
}

static bool is_placed_range(const struct column_reader *of, uint32_t k)
{
	uint64_t start = of[START].at[k], last = of[LAST].at[k], end = of[END].at[k];

	return of[KIND].at[k] == KIND_RANGE && of[DSO].at[k] != UNKNOWN && start <= last &&
	       last < end && end != UNKNOWN && end - start < UINT64_MAX - of[OFF].at[k];
}

static void choose_binary(struct profile *p, struct reading *r, uint32_t first, uint32_t k)
{
	struct table *t = r->table;

	r->dso = r->of[DSO].at[k];
	r->build_id = r->of[BUILD_ID].at[k];
	r->binary = profile_binary(p, group_get(t, &r->groups, r->of[DSO].field, first + k),
				   group_get(t, &r->groups, r->of[BUILD_ID].field, first + k),
				   group_get(t, &r->groups, r->of[IMAGE].field, first + k));
}

/* Whether a branch is taken is a toss-up, so nothing here branches on that. */
static void count_classes(struct profile_blocks *b, struct reading *r, uint32_t first,
			  uint32_t count, struct profile_step *steps)
{
	const struct column_reader *of = r->of;
	uint32_t guesses[COLUMN_READER_BATCH], strays[COLUMN_READER_BATCH], stray_count = 0;

	for (size_t i = 0; i < IMAGE; i++)
		column_reader_read(&r->of[i], &r->groups, first, count);
	for (uint32_t k = 0; k < count; k++)
		guesses[k] = *recent_at(b, of[OFF].at[k], of[TAKEN].at[k] == 1);
	for (uint32_t k = 0; k < count && b->all.len; k++) {
		__builtin_prefetch(&b->all.at[guesses[k]].key);
		__builtin_prefetch(&b->all.at[guesses[k]].target_runs);
	}
	for (uint32_t k = 0; k < count; k++) {
		uint64_t runs = group_weight(&r->groups, first + k);

		if (UNLIKELY(!is_placed_range(of, k))) {
			b->profile->gaps += of[KIND].at[k] == KIND_GAP ? runs : 0;
			steps[k] = (struct profile_step){ of[KIND].at[k] == UNKNOWN ? PASSED_OVER
										    : NO_START,
							  ENDS, 0 };
			continue;
		}
		if (of[DSO].at[k] != r->dso || of[BUILD_ID].at[k] != r->build_id)
			choose_binary(b->profile, r, first, k);
		uint64_t off = of[OFF].at[k], start = of[START].at[k],
			 target = of[TARGET_OFF].at[k];
		uint32_t not_taken = of[TAKEN].at[k] == 0;
		uint32_t taken = (of[TAKEN].at[k] != UNKNOWN) & !not_taken;
		uint32_t has_target = taken & ((of[TARGET].at[k] & target) != UNKNOWN);
		const struct profile_block_key key = {
			off, off + (of[LAST].at[k] - start), off + (of[END].at[k] - start),
			r->binary,
			taken * BLOCK_TAKEN | not_taken * (BLOCK_NOT_TAKEN | BLOCK_CONDITIONAL) |
				((uint32_t)of[BRANCH].at[k] &
				 -(uint32_t)(of[BRANCH].at[k] != UNKNOWN)) |
				(has_target & (target == OUTSIDE)) * BLOCK_LEAVES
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
		count_edge(b->profile, &b->all.at[steps[*k].block].key, of[TARGET_OFF].at[*k],
			   group_weight(&r->groups, first + *k));
}

const struct profile_step *profile_blocks_count(struct profile_blocks *b, struct table *t,
						const uint16_t **step_of_row)
{
	struct reading r;

	open_table(&r, t, &b->profile->strings);
	uint32_t count = r.groups.count;
	struct profile_step *steps = ARENA_ARRAY(&t->arena, struct profile_step, count);

	for (uint32_t k = 0; k < count; k += COLUMN_READER_BATCH)
		count_classes(b, &r, k, MIN(count - k, COLUMN_READER_BATCH), steps + k);
	*step_of_row = row_groups_of_rows(t, &r.groups);
	return steps;
}

void profile_blocks_finish(struct profile_blocks *b)
{
	struct profile *p = b->profile;

	VEC_EACH(block, &b->all) {
		const struct profile_block_key *key = &block->key;

		profile_count(
			p,
			(struct edge_count_key){ key->binary, COUNT_BLOCK, key->first, key->last },
			block->runs);
		if (block->target_runs)
			count_edge(p, key, block->target, block->target_runs);
		if (key->flags & BLOCK_CONDITIONAL)
			profile_count(p,
				      (struct edge_count_key){ key->binary, COUNT_NOT_TAKEN,
							       key->last, 0 },
				      key->flags & BLOCK_NOT_TAKEN ? block->runs : 0);
	}
	VEC_FREE(&b->all);
	keyset_free(&b->places);
	keyset_free(&b->keys);
}
