/*
 * Joins the blocks that ran into ranges, each of which ends at a taken branch:
 *
 *	blocks	[100..104 not taken] [108..108] [10c..110 taken] [200..204 taken]
 *	ranges	[100.....................................110]    [200..204]
 *
 * A chain is a range that is still open. Each trace source of each capture has its own. A range of
 * one block needs no work here: its count is the block's runs, less those that ended a longer one.
 */
#include "analysis/profile/blocks_internal.h"

#include "analysis/flow_reader.h"

enum { HEADS_KEPT = 2, SOURCES_MAX = 65536, LOOK_AHEAD = 16, BLOCKS_HELD = 150000 };

/* Counts of the chains that end with one block, by their heads. Most blocks have one or two. */
struct endings {
	uint32_t heads[HEADS_KEPT];
	uint64_t counts[HEADS_KEPT];
	uint64_t joined; /* for a taken branch: its runs that ended a chain of several blocks */
};

struct chain {
	uint32_t head;	/* the place where it began */
	uint32_t next;	/* where its latest block falls through to, or ENDS or LEAVES */
	uint32_t block; /* the latest */
	uint64_t fragment;
	uint64_t times; /* that it ran: 1, unless the decoder has counted */
};

/* A chain of several blocks that a taken branch has ended. */
struct joined {
	uint32_t head, block;
};

struct profile_flow {
	struct profile *profile;
	struct profile_blocks blocks;
	VEC(struct endings) endings; /* of each block */
	struct joined joined[TABLE_ROWS_MAX];
	struct keyset sources;
	VEC(struct chain) chains; /* of each source */
	struct chain counted;
};

static void count_range(struct profile_flow *f, uint32_t head, uint32_t block, uint64_t count,
			profile_counter *add)
{
	const struct profile_block_key *b = &f->blocks.all.at[block].key;
	uint64_t first = profile_blocks_place(&f->blocks, head)->off;

	add(f->profile, b->binary, PROFILE_RANGE, first, b->last, count);
}

/* Counts the chain that began at `head` and ends with this block. */
static inline void count_chain(struct profile_flow *f, uint32_t head, uint32_t block,
			       uint64_t times)
{
	struct endings *e = &f->endings.at[block];
	size_t i = e->heads[0] != head;

	if (UNLIKELY(e->heads[i] != head)) {
		i = e->heads[0] != 0;
		if (e->heads[i]) {
			count_range(f, head, block, times, profile_add_count);
			return;
		}
		e->heads[i] = head;
	}
	e->counts[i] += times;
}

/* Ends a chain before a row with this start, which may be an entry to another binary. */
static __attribute__((cold)) void break_chain(struct profile_flow *f, struct chain c,
					      uint32_t start)
{
	if (c.next >= FIRST_PLACE) {
		count_chain(f, c.head, c.block, c.times);
	} else if (c.next == LEAVES && start >= FIRST_PLACE) {
		const struct profile_block_key *from = &f->blocks.all.at[c.block].key;
		const struct code_location *to = profile_blocks_place(&f->blocks, start);

		if (to->binary != from->binary)
			profile_add_count(f->profile, (uint32_t)to->binary, PROFILE_EDGE,
					  PROFILE_OUTSIDE, to->off, c.times);
	}
}

/* Walks rows of one source. Like the counting of blocks, it uses masks in place of conditions. */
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
		count_chain(f, j->head, j->block, 1);
		f->endings.at[j->block].joined++;
	}
}

/*
 * Counted rows come range by range, and all blocks of one have the same `times`. Returns the first
 * row that has none.
 */
static uint32_t follow_counted(struct profile_flow *f, struct table *t, struct field *times,
			       uint32_t row, uint32_t end, const struct profile_step *steps,
			       const uint16_t *step_of_row)
{
	struct chain *c = &f->counted;

	for (uint64_t count; row < end && (count = value_uint_or(field_get(t, times, row), 0));
	     row++) {
		struct profile_step step = steps[step_of_row[row]];
		bool joins = step.start == c->next && count == c->times;

		if (!joins && c->next >= FIRST_PLACE)
			count_chain(f, c->head, c->block, c->times);
		*c = (struct chain){ joins ? c->head : step.start, step.next, step.block,
				     .times = count };
		if (joins && step.next < FIRST_PLACE) {
			count_chain(f, c->head, c->block, count);
			f->endings.at[c->block].joined += count;
		}
	}
	return row;
}

static void end_chains(struct profile_flow *f)
{
	VEC_EACH(chain, &f->chains)
		break_chain(f, *chain, NO_START);
	f->chains.len = 0;
	keyset_clear(&f->sources);
}

static struct chain *chain_of(struct profile_flow *f, struct flow_context source)
{
	uint64_t fragment = source.fragment;

	source.fragment = 0;
	if (f->chains.len == SOURCES_MAX)
		end_chains(f);
	uint32_t number = keyset_add(&f->sources, &source, sizeof(source), NULL);

	if (number == f->chains.len)
		VEC_PUSH(&f->chains, (struct chain){ .next = ENDS, .times = 1 });
	struct chain *chain = &f->chains.at[number];

	/* Shards are cut between fragments, and must give the same counts as the whole. */
	if (chain->fragment != fragment) {
		break_chain(f, *chain, NO_START);
		*chain = (struct chain){ .next = ENDS, .fragment = fragment, .times = 1 };
	}
	return chain;
}

static void count_endings(struct profile_flow *f, uint32_t number)
{
	const struct profile_block *b = &f->blocks.all.at[number];
	const struct endings *e = &f->endings.at[number];

	if (b->key.flags & BLOCK_TAKEN && b->runs > e->joined)
		count_range(f, b->start, number, b->runs - e->joined, profile_append_count);
	for (size_t i = 0; i < HEADS_KEPT && e->heads[i]; i++)
		count_range(f, e->heads[i], number, e->counts[i], profile_append_count);
}

static void count_blocks(struct profile_flow *f)
{
	for (uint32_t number = 0; number < f->endings.len; number++)
		count_endings(f, number);
	profile_blocks_finish(f->profile, &f->blocks);
	VEC_FREE(&f->endings);
}

/* What an open chain needs in order to outlast the numbers of blocks and places. */
struct saved_chain {
	struct chain *chain;
	struct code_location head;
	struct profile_block_key block;
};

/* Starts afresh, so that a large program takes only the room of its counts. */
static void forget_blocks(struct profile_flow *f)
{
	VEC(struct saved_chain) saved = { 0 };

	for (size_t i = 0; i <= f->chains.len; i++) {
		struct chain *c = i < f->chains.len ? &f->chains.at[i] : &f->counted;

		if (c->next >= LEAVES)
			VEC_PUSH(&saved, ((struct saved_chain){
						 c, *profile_blocks_place(&f->blocks, c->head),
						 f->blocks.all.at[c->block].key }));
	}
	count_blocks(f);
	VEC_EACH(s, &saved) {
		s->chain->head = profile_blocks_add_place(&f->blocks, s->head);
		s->chain->block = profile_blocks_add(&f->blocks, s->block);
		s->chain->next = f->blocks.all.at[s->chain->block].next;
	}
	VEC_FREE(&saved);
}

void profile_add_flow(struct profile *p, struct table *t)
{
	if (profile_add_edges(p, t))
		return;
	if (!p->flow) {
		p->flow = xcalloc(1, sizeof(*p->flow));
		p->flow->profile = p;
	}
	struct profile_flow *f = p->flow;
	const uint16_t *step_of_row;

	if (f->blocks.all.len > BLOCKS_HELD + f->chains.len)
		forget_blocks(f);
	const struct profile_step *steps = profile_blocks_count(p, &f->blocks, t, &step_of_row);
	struct flow_spans spans;

	while (f->endings.len < f->blocks.all.len)
		VEC_PUSH(&f->endings, (struct endings){ 0 });
	struct field *times = table_field(t, "times");

	flow_spans_open(&spans, t,
			FLOW_WANT(CAPTURE) | FLOW_WANT(CPU) | FLOW_WANT(ID) | FLOW_WANT(FRAGMENT));
	while (flow_spans_next(&spans)) {
		struct flow_context source = flow_spans_context(&spans, &p->strings);

		/* A filter may have put counted rows and others into one table. */
		for (uint32_t row = spans.first, end; row < spans.end; row = end) {
			end = times ? follow_counted(f, t, times, row, spans.end, steps,
						     step_of_row)
				    : row;
			if (end > row)
				continue;
			end = times ? row + 1 : spans.end;
			follow(f, chain_of(f, source), steps, step_of_row + row, end - row);
		}
	}
}

void profile_end_flow(struct profile *p)
{
	struct profile_flow *f = p->flow;

	if (!f)
		return;
	end_chains(f);
	break_chain(f, f->counted, NO_START);
	count_blocks(f);
	keyset_free(&f->sources);
	VEC_FREE(&f->chains);
	free(f);
	p->flow = NULL;
}
