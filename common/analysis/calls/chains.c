#include "analysis/calls/chains_internal.h"

/* Links that one merge may visit. What lies beyond becomes CHAIN_UNKNOWN. */
enum { MERGE_STEPS_MAX = 1024 };

static uint32_t intern(struct chains *c, struct chain_link link)
{
	link.depth = link.forks = 0;
	link.end = link.place;
	if (link.below != CHAIN_NONE) {
		link.depth = chain_link(c, link.below)->depth + 1;
		link.forks = chain_link(c, link.below)->forks;
		link.end = chain_link(c, link.below)->end;
	}
	if (link.other != CHAIN_NONE) {
		link.depth = MAX(link.depth, chain_link(c, link.other)->depth);
		link.forks = true;
		link.end = CHAIN_UNKNOWN;
	}
	return keyset_add(&c->links, &link, sizeof(link), NULL);
}

/* Each end has the place of its own number, so that it can be a branch of a fork. */
void chains_init(struct chains *c)
{
	*c = (struct chains){ 0 };
	for (uint32_t end = 0; end < CHAIN_ENDS; end++) {
		keyset_add(&c->places, &(struct call_place){ NULL, UNKNOWN, end },
			   sizeof(struct call_place), NULL);
		chain_push(c, end, CHAIN_NONE, CHAIN_NONE);
	}
}

void chains_free(struct chains *c)
{
	keyset_free(&c->places);
	keyset_free(&c->links);
	keyset_free(&c->pairs);
	VEC_FREE(&c->merged);
	VEC_FREE(&c->scratch);
}

uint32_t chain_place(struct chains *c, const struct call_scope *scope, uint64_t address,
		     uint64_t off)
{
	const struct call_place place = { scope->function, address, off };

	return keyset_add(&c->places, &place, sizeof(place), NULL);
}

uint32_t chain_push(struct chains *c, uint32_t place, uint32_t landing, uint32_t below)
{
	return intern(c, (struct chain_link){ place, landing, below, .other = CHAIN_NONE });
}

uint32_t chain_below(const struct chains *c, uint32_t chain, uint32_t count)
{
	for (; count && chain_has_top(c, chain); count--)
		chain = chain_link(c, chain)->below;
	return chain;
}

/* Puts the links in `scratch`, the top one first, on a chain. */
static uint32_t push_scratch(struct chains *c, uint32_t chain)
{
	while (c->scratch.len) {
		const struct chain_link *link = &c->scratch.at[--c->scratch.len];

		chain = chain_push(c, link->place, link->landing, chain);
	}
	return chain;
}

uint32_t chain_join_top(struct chains *c, uint32_t upper, uint32_t count, uint32_t lower)
{
	for (; count && chain_has_top(c, upper); count--, upper = chain_link(c, upper)->below)
		VEC_PUSH(&c->scratch, *chain_link(c, upper));
	return push_scratch(c, lower);
}

uint32_t chain_join(struct chains *c, uint32_t upper, uint32_t lower)
{
	return chain_join_top(c, upper, UINT32_MAX, lower);
}

uint32_t chain_certain(struct chains *c, uint32_t chain)
{
	return chain_link(c, chain)->forks ? chain_join(c, chain, CHAIN_UNKNOWN) : chain;
}

/* The branches of a fork are sorted by place, so this merges two sorted lists. */
static uint32_t merge(struct chains *c, uint32_t a, uint32_t b, unsigned *steps)
{
	if (a == b || a == CHAIN_NONE || b == CHAIN_NONE)
		return MIN(a, b);
	if (a == CHAIN_UNKNOWN || b == CHAIN_UNKNOWN)
		return CHAIN_UNKNOWN;
	const uint32_t pair[] = { MIN(a, b), MAX(a, b) };
	uint32_t known = keyset_find(&c->pairs, pair, sizeof(pair));

	if (known != KEYSET_NONE)
		return c->merged.at[known];
	if (++*steps > MERGE_STEPS_MAX)
		return CHAIN_UNKNOWN;
	if (chain_link(c, a)->place > chain_link(c, b)->place)
		return merge(c, b, a, steps);
	struct chain_link link = *chain_link(c, a), second = *chain_link(c, b);

	if (link.place == second.place) {
		link.landing = MIN(link.landing, second.landing);
		link.below = merge(c, link.below, second.below, steps);
		b = second.other;
	}
	link.other = merge(c, link.other, b, steps);
	keyset_add(&c->pairs, pair, sizeof(pair), NULL);
	VEC_PUSH(&c->merged, link.other == CHAIN_UNKNOWN ? CHAIN_UNKNOWN : intern(c, link));
	return c->merged.at[c->merged.len - 1];
}

uint32_t chain_either(struct chains *c, uint32_t a, uint32_t b)
{
	unsigned steps = 0;

	return merge(c, a, b, &steps);
}

/* The branch that goes on at `address`. Failing that an end, which may hide anything. Or none. */
static const struct chain_link *branch_to(const struct chains *c, uint32_t fork, uint64_t address)
{
	const struct chain_link *end = NULL;

	for (const struct chain_link *link; fork != CHAIN_NONE; fork = link->other) {
		link = chain_link(c, fork);
		if (link->place < CHAIN_ENDS)
			end = link;
		else if (chain_place_at(c, link->place)->address == address)
			return link;
	}
	return end;
}

int64_t chain_explains(const struct chains *c, uint32_t chain, uint32_t returns)
{
	int64_t count = 0;

	for (; returns >= CHAIN_ENDS; returns = chain_link(c, returns)->below, count++) {
		const struct chain_link *link = branch_to(c, chain, chain_address(c, returns));

		if (!link)
			return -1;
		if (link->place < CHAIN_ENDS)
			return link->place == CHAIN_UNKNOWN ? count + chain_link(c, returns)->depth
							    : count;
		chain = link->below;
	}
	return count;
}

uint32_t chain_narrow(struct chains *c, uint32_t chain, uint32_t returns)
{
	uint32_t rest = chain;
	bool is_changed = false;

	for (; returns >= CHAIN_ENDS; returns = chain_link(c, returns)->below) {
		const struct chain_link *link = branch_to(c, rest, chain_address(c, returns));

		is_changed |= chain_link(c, rest)->other != CHAIN_NONE;
		if (link && link->place >= CHAIN_ENDS) {
			VEC_PUSH(&c->scratch, *link);
			rest = link->below;
			continue;
		}
		rest = link ? link->place : CHAIN_UNKNOWN;
		/* A fiber's first function returns to code that ends the fiber, not to a caller. */
		if (rest != CHAIN_FIRST)
			return chain_join(c, returns, rest);
		break;
	}
	if (is_changed)
		return push_scratch(c, rest);
	c->scratch.len = 0;
	return chain;
}
