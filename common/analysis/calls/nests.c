/*
 * Folds the ordinary calls of a slice away, so that the stack need not follow them one by one.
 *
 * A nest is a series of runs that begins with a call and ends back in the caller, with nothing
 * between but calls, their returns and tail calls. It leaves the stack as it found it, whatever
 * lies below. Here the runs of a slice are shown at their depth:
 *
 *	          c                             f
 *	     b         b         d         e         e
 *	a                   a         a                   a
 *	                                                       x    x is the unseen caller of a
 *	a   [----------------- nest -----------------------]   x    the slice, as it is queued
 *
 * The runs of a nest are packed into a queue of their own, which the survey seldom has to read.
 */
#include "analysis/calls/internal.h"

enum { BLOCK_BITS = 21, INSNS_BITS = 20, MOVE_SHIFT = 2 * BLOCK_BITS + INSNS_BITS };

/* How a block is left. Less MOVE_JUMP, this is what it adds to the depth. */
enum move { MOVE_RETURN, MOVE_JUMP, MOVE_CALL };

/*
 * In an outline each address is a PLACE: its low half, under a number for its scope and its high
 * half. Above those, `end` has the move, and both have OBSTACLES. If the `end` of one block and the
 * `start` of the next share an obstacle, what lies between them is not ordinary.
 */
enum { PLACE_BITS = 32 + BLOCK_BITS };

#define PLACE_MASK ((UINT64_C(1) << PLACE_BITS) - 1)
#define HARD_TO_LEAVE (UINT64_C(1) << PLACE_BITS)
#define HARD_TO_ENTER (HARD_TO_LEAVE << 1)
#define HARD_IF_INDIRECT (HARD_TO_LEAVE << 2)
#define OBSTACLES (HARD_TO_LEAVE | HARD_TO_ENTER | HARD_IF_INDIRECT)

static struct block_outline outline_of(struct call_blocks *blocks, const struct call_block *b)
{
	static const uint8_t moves[] = { [BLOCK_PLAIN] = MOVE_JUMP,
					 [BLOCK_INDIRECT] = MOVE_JUMP,
					 [BLOCK_CALL] = MOVE_CALL,
					 [BLOCK_RETURN] = MOVE_RETURN };

	if (b->kind >= BLOCK_UNKNOWN_PATH || blocks->all.len >> BLOCK_BITS || blocks->inlines)
		return (struct block_outline){ OBSTACLES, OBSTACLES };
	const uint64_t key = (b->start.address & ~(uint64_t)UINT32_MAX) | b->start.scope->number;
	uint64_t area = (uint64_t)keyset_add(&blocks->areas, &key, sizeof(key), NULL) << 32;
	struct block_outline o = { area | (uint32_t)b->start.address | HARD_TO_LEAVE,
				   area | (uint32_t)b->end | HARD_TO_ENTER };

	if (!b->at_entry && b->start.scope->named)
		o.start |= HARD_IF_INDIRECT;
	if (b->kind == BLOCK_INDIRECT)
		o.end |= HARD_IF_INDIRECT;
	if (b->kind == BLOCK_ERET || b->may_switch || (b->start.address ^ b->end) >> 32)
		o.end |= HARD_TO_LEAVE;
	else
		o.end |= (uint64_t)moves[b->kind] << MOVE_SHIFT;
	return o;
}

void nests_add_block(struct call_blocks *blocks)
{
	const struct call_block *b = &blocks->all.at[blocks->all.len - 1];

	VEC_PUSH(&blocks->outlines, outline_of(blocks, b));
	VEC_PUSH(&blocks->scope_numbers, b->start.scope ? b->start.scope->number : 0);
}

static inline struct func_run unpack(uint64_t word)
{
	return (struct func_run){ (uint32_t)bits(word, BLOCK_BITS - 1, 0),
				  (uint32_t)bits(word, 2 * BLOCK_BITS - 1, BLOCK_BITS),
				  bits(word, MOVE_SHIFT - 1, 2 * BLOCK_BITS) };
}

/* By run. */
struct matches {
	uint16_t reach[SLICE_RUNS_MAX]; /* for a frame's first run, its last one that is known */
	uint32_t insns[SLICE_RUNS_MAX]; /* up to its end; only differences within a nest count */
	uint64_t packed[SLICE_RUNS_MAX];

	/* By depth, from 1. */
	uint64_t return_to[SLICE_RUNS_MAX + 2];
	uint16_t first[SLICE_RUNS_MAX + 2]; /* the run with which the frame's function began */
};

/*
 * The host cannot predict calls and returns, so this branches only for what is neither. A return
 * must lead to the place that its frame returns to, and the other moves must not.
 */
static void match(const struct block_outline *blocks, const struct func_run *runs, size_t count,
		  struct matches *m)
{
	uint64_t end = OBSTACLES;
	uint32_t insns = 0;
	size_t depth = 1;

	m->return_to[depth] = PLACE_MASK;
	for (size_t i = 0; i < count; i++) {
		uint64_t start = blocks[runs[i].first].start, move = end >> MOVE_SHIFT;
		uint64_t goes_on = move != MOVE_RETURN, mask = PLACE_MASK >> goes_on * BLOCK_BITS;

		if (count - i > PREFETCH_RUNS) {
			__builtin_prefetch(&blocks[runs[i + PREFETCH_RUNS].first]);
			__builtin_prefetch(&blocks[runs[i + PREFETCH_RUNS].last]);
		}
		m->return_to[depth + 1] = end;
		/* NOLINTNEXTLINE(clang-analyzer-core.*): each depth was set on the way up. */
		bool is_elsewhere = (m->return_to[depth + move / MOVE_CALL] ^ start) & mask;

		depth += move - MOVE_JUMP;
		if (UNLIKELY((is_elsewhere != goes_on) | (start & end & OBSTACLES) |
			     runs[i].insns >> INSNS_BITS))
			depth = goes_on = 1;
		m->first[depth & -goes_on] = (uint16_t)i;
		m->reach[m->first[depth]] = (uint16_t)i;
		m->insns[i] = insns += (uint32_t)runs[i].insns;
		m->packed[i] = runs[i].first | (uint64_t)runs[i].last << BLOCK_BITS |
			       runs[i].insns << 2 * BLOCK_BITS | move << MOVE_SHIFT;
		end = blocks[runs[i].last].end;
	}
}

void nests_fold(const struct call_blocks *blocks, struct thread_slice *s, struct page_queue *nests)
{
	struct matches m;
	uint32_t count = (uint32_t)s->count, kept = 0;

	match(blocks->outlines.at, s->runs, count, &m);
	for (uint32_t i = 0, last; i < count; i = last + 1) {
		/* NOLINTNEXTLINE(clang-analyzer-core.*): this run is the first of a frame. */
		last = m.reach[i];
		s->runs[kept++] = s->runs[i];
		if (last == i)
			continue;
		s->runs[kept++] = (struct func_run){ NEST_BLOCK, s->runs[last].last,
						     m.insns[last] - m.insns[i] };
		m.packed[i] = last - i;
		page_queue_add(nests, &m.packed[i], (last - i + 1) * sizeof(*m.packed));
	}
	s->count = kept;
}

const struct packed_nest *nests_take(struct page_queue *nests, uint64_t number)
{
	const struct packed_nest *nest;

	do {
		if (!(nest = page_queue_peek(nests)))
			return NULL;
		nests->at += sizeof(*nest) + nest->count * sizeof(*nest->runs);
	} while (--number);
	return nest;
}

bool nest_holds(const struct call_blocks *blocks, const struct packed_nest *nest)
{
	const struct call_block *all = blocks->all.at;
	bool is_marked = false;

	for (size_t i = 0; i < nest->count; i++) {
		struct func_run run = unpack(nest->runs[i]);

		is_marked |= all[run.first].is_landing | all[run.last].may_switch;
	}
	return !is_marked;
}

void nest_unpack(const struct packed_nest *nest, struct func_run *runs)
{
	for (size_t i = 0; i < nest->count; i++)
		runs[i] = unpack(nest->runs[i]);
}

void nest_unpack_scopes(const struct call_blocks *blocks, const struct packed_nest *nest,
			struct call_nested_run *runs)
{
	const uint32_t *scopes = blocks->scope_numbers.at;

	for (size_t i = 0, count = nest->count; i < count; i++) {
		struct func_run run = unpack(nest->runs[i]);

		runs[i] = (struct call_nested_run){ scopes[run.first], (uint32_t)run.insns,
						    (int32_t)(nest->runs[i] >> MOVE_SHIFT) -
							    MOVE_JUMP };
	}
}
