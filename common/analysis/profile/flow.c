/* Joins the blocks that ran into ranges, each of which ends at a taken branch. */
#include "analysis/profile/flow.h"

#include "analysis/profile/blocks.h"

#include "table/row_groups.h"

enum { HEADS_KEPT = 2, SOURCES_MAX = 65536, LOOK_AHEAD = 16 };

/* The chains that end with one block. Most blocks end chains from only a place or two. */
struct endings {
	uint32_t heads[HEADS_KEPT];
	uint64_t counts[HEADS_KEPT];
	uint64_t joined; /* for a taken branch: its runs that ended a chain of several blocks */
};

/* Blocks that followed each other with no branch taken, on one trace source. */
struct chain {
	uint32_t head;	/* the place where it began */
	uint32_t next;	/* of its latest block */
	uint32_t block; /* the latest */
	uint64_t fragment;
};

/* A chain of several blocks that a taken branch has ended. */
struct joined {
	uint32_t head, block;
};

struct profile_flow {
	struct profile_blocks blocks;
	VEC(struct endings) endings; /* of each block */
	struct joined joined[TABLE_ROWS_MAX];
	struct keyset sources;
	VEC(struct chain) chains; /* of each source */
};

struct profile_flow *profile_flow_new(struct profile *profile)
{
	struct profile_flow *f = xcalloc(1, sizeof(*f));

	f->blocks.profile = profile;
	return f;
}

static void count_range(struct profile_flow *f, uint32_t head, uint32_t block, uint64_t count)
{
	const struct profile_block_key *b = &f->blocks.all.at[block].key;
	uint64_t first = profile_blocks_place(&f->blocks, head)->off;

	profile_count(f->blocks.profile,
		      (struct edge_count_key){ b->binary, COUNT_RANGE, first, b->last }, count);
}

/* Counts the chain that began at `head` and ends with this block. */
static inline void count_chain(struct profile_flow *f, uint32_t head, uint32_t block)
{
	struct endings *e = &f->endings.at[block];
	size_t i = e->heads[0] != head;

	if (UNLIKELY(e->heads[i] != head)) {
		i = e->heads[0] != 0;
		if (e->heads[i]) {
			count_range(f, head, block, 1);
			return;
		}
		e->heads[i] = head;
	}
	e->counts[i]++;
}

/* The row with this start does not go on from the chain's latest block. */
static void break_chain(struct profile_flow *f, struct chain c, uint32_t start)
{
	if (c.next >= FIRST_PLACE) {
		count_chain(f, c.head, c.block);
	} else if (c.next == LEAVES && start >= FIRST_PLACE) {
		const struct profile_block_key *from = &f->blocks.all.at[c.block].key;
		const struct code_location *to = profile_blocks_place(&f->blocks, start);

		if (to->binary != from->binary)
			profile_count(f->blocks.profile,
				      (struct edge_count_key){ (uint32_t)to->binary, COUNT_EDGE,
							       OUTSIDE, to->off },
				      1);
	}
}

/* Whether a branch is taken is hard to predict, so this loop does not branch on it. */
static void follow(struct profile_flow *f, struct chain *chain, const struct profile_step *steps,
		   const uint16_t *step_of_row, size_t rows)
{
	struct chain c = *chain;
	struct joined *joined = f->joined;

	for (size_t row = 0; row < rows; row++) {
		struct profile_step step = steps[step_of_row[row]];
		uint32_t joins = -(uint32_t)(step.start == c.next); /* a mask */

		if (UNLIKELY(step.start == PASSED_OVER))
			continue;
		if (UNLIKELY((c.next ^ ENDS) & ~joins))
			break_chain(f, c, step.start);
		c.head = (c.head & joins) | (step.start & ~joins);
		*joined = (struct joined){ c.head, step.block };
		joined += joins & (step.next < FIRST_PLACE);
		c.next = step.next;
		c.block = step.block;
	}
	*chain = c;
	for (const struct joined *j = f->joined; j < joined; j++) {
		if (joined - j > LOOK_AHEAD)
			__builtin_prefetch(&f->endings.at[j[LOOK_AHEAD].block]);
		count_chain(f, j->head, j->block);
		f->endings.at[j->block].joined++;
	}
}

static void end_chains(struct profile_flow *f)
{
	VEC_EACH(chain, &f->chains)
		break_chain(f, *chain, NO_START);
	f->chains.len = 0;
	keyset_clear(&f->sources);
}

/* `fields` are those that tell sources apart, and then `fragment`. */
static struct chain *chain_of(struct profile_flow *f, struct table *t, struct field *const *fields,
			      uint32_t row)
{
	uint64_t source[] = { value_hash(field_get(t, fields[0], row)),
			      value_hash(field_get(t, fields[1], row)),
			      value_hash(field_get(t, fields[2], row)) };
	uint64_t fragment = value_hash(field_get(t, fields[3], row));

	if (f->chains.len == SOURCES_MAX)
		end_chains(f);
	uint32_t number = keyset_add(&f->sources, source, sizeof(source), NULL);

	if (number == f->chains.len)
		VEC_PUSH(&f->chains, (struct chain){ .next = ENDS });
	struct chain *chain = &f->chains.at[number];

	/* Shards part the trace at fragments, and must give the counts that the whole does. */
	if (chain->fragment != fragment) {
		break_chain(f, *chain, NO_START);
		*chain = (struct chain){ .next = ENDS, .fragment = fragment };
	}
	return chain;
}

void profile_flow_add(struct profile_flow *f, struct table *t)
{
	struct field *sources[] = { table_field(t, "cpu"), table_field(t, "id"),
				    table_field(t, "capture"), table_field(t, "fragment") };
	struct row_groups spans = table_row_groups(t, sources, COUNT_OF(sources));
	const uint16_t *step_of_row;
	const struct profile_step *steps = profile_blocks_count(&f->blocks, t, &step_of_row);

	while (f->endings.len < f->blocks.all.len)
		VEC_PUSH(&f->endings, (struct endings){ 0 });
	/* Only classes without entries are spans of rows. */
	for (uint32_t row = 0, k = 0, rows; row < t->rows; row += rows, k++) {
		rows = spans.entry ? 1 : group_weight(&spans, k);
		follow(f, chain_of(f, t, sources, row), steps, step_of_row + row, rows);
	}
}

static void count_endings(struct profile_flow *f, uint32_t number)
{
	const struct profile_block *b = &f->blocks.all.at[number];
	const struct endings *e = &f->endings.at[number];

	if (b->key.flags & BLOCK_TAKEN && b->runs > e->joined)
		count_range(f, b->start, number, b->runs - e->joined);
	for (size_t i = 0; i < HEADS_KEPT && e->heads[i]; i++)
		count_range(f, e->heads[i], number, e->counts[i]);
}

void profile_flow_finish(struct profile_flow *f)
{
	end_chains(f);
	for (uint32_t number = 0; number < f->endings.len; number++)
		count_endings(f, number);
	profile_blocks_finish(&f->blocks);
	keyset_free(&f->sources);
	VEC_FREE(&f->endings);
	VEC_FREE(&f->chains);
	free(f);
}
