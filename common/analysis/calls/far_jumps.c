#include "analysis/calls/far_jumps_internal.h"

#include "image/symbols/program.h"

/* How many frames a switch may have entered above the one that called for it. */
enum { SWITCH_FRAMES_MAX = 8 };

static bool has_address(const struct keyset *set, uint64_t address)
{
	return keyset_find(set, &address, sizeof(address)) != KEYSET_NONE;
}

static void add_address(struct keyset *set, uint64_t address)
{
	keyset_add(set, &address, sizeof(address), NULL);
}

bool far_jumps_lands_after_call(const struct far_jumps *j, const struct call_path *path)
{
	const struct call_block *to = &j->blocks->all.at[path->to];

	return !to->at_entry && has_address(&j->after_calls, to->start.address);
}

static void note_jump(struct far_jumps *j, const struct call_path *path)
{
	const struct call_block *to = &j->blocks->all.at[path->to];
	uint32_t caller = chain_below(j->chains, path->returns, 1);

	if (!j->count++)
		VEC_EACH(block, &j->blocks->all)
			if (block->kind == BLOCK_CALL)
				add_address(&j->after_calls, block->end);
	/* A switch may also resume at a label of its own, and return from there. glibc's does. */
	if (far_jumps_lands_after_call(j, path))
		add_address(&j->resumed, to->start.address);
	else if (!to->at_entry && caller >= CHAIN_ENDS)
		add_address(&j->resumed, chain_address(j->chains, caller));
}

void far_jumps_init(struct far_jumps *j, struct path_store *paths, struct chains *chains,
		    struct call_blocks *blocks)
{
	*j = (struct far_jumps){ .chains = chains, .blocks = blocks };
	for (uint32_t n = 0; n < paths->count && !paths->failures->failed; n++) {
		const struct call_path *path = path_store_at(paths, n);

		if (path->cause == PATH_JUMP || path->cause == PATH_UNWIND)
			note_jump(j, path);
	}
}

void far_jumps_learn_switch(struct far_jumps *j, const struct call_path *path)
{
	const struct call_block *from = &j->blocks->all.at[path->from];

	if (!from->may_switch && path->cause == PATH_JUMP)
		add_address(&j->new_switches, from->end);
}

void far_jumps_learn_landing(struct far_jumps *j, const struct call_path *path)
{
	const struct call_block *to = &j->blocks->all.at[path->to];

	if (!to->is_landing && far_jumps_lands_after_call(j, path))
		add_address(&j->new_landings, to->start.address);
}

bool far_jumps_mark_blocks(struct far_jumps *j)
{
	bool has_news = keyset_count(&j->new_switches) || keyset_count(&j->new_landings);

	for (size_t i = 0; has_news && i < j->blocks->all.len; i++) {
		struct call_block *b = &j->blocks->all.at[i];

		if (b->kind == BLOCK_RETURN || b->kind == BLOCK_INDIRECT)
			b->may_switch |= has_address(&j->new_switches, b->end);
		b->is_landing |= has_address(&j->new_landings, b->start.address);
	}
	return has_news;
}

void far_jumps_free(struct far_jumps *j)
{
	keyset_free(&j->after_calls);
	keyset_free(&j->resumed);
	VEC_FREE(&j->pads);
	keyset_free(&j->new_switches);
	keyset_free(&j->new_landings);
}

static uint64_t landing_address(const struct far_jumps *j, const struct chain_link *link)
{
	return link->landing == CHAIN_NONE ? UNKNOWN
					   : chain_place_at(j->chains, link->landing)->address;
}

uint32_t far_jumps_resume_point(struct far_jumps *j, uint32_t stack, uint32_t *drop)
{
	for (*drop = 1; *drop <= SWITCH_FRAMES_MAX; ++*drop) {
		stack = chain_below(j->chains, stack, 1);
		if (!chain_has_top(j->chains, stack))
			break;
		const struct chain_link *link = chain_link(j->chains, stack);

		if (has_address(&j->resumed, chain_address(j->chains, stack)))
			return stack;
		/* Some coroutines switch with setjmp and longjmp. */
		if (has_address(&j->resumed, landing_address(j, link)))
			return chain_push(j->chains, link->landing, link->landing, link->below);
	}
	return CHAIN_NONE;
}

/* Where an exception lands if it comes out of the call that returns to this place. */
static uint64_t landing_pad(struct far_jumps *j, uint32_t number)
{
	const struct call_place *place = chain_place_at(j->chains, number);

	while (j->pads.len <= number)
		VEC_PUSH(&j->pads, 0);
	if (!j->pads.at[number]) {
		struct program *program = place->off == UNKNOWN ? NULL : place->scope->program;

		j->pads.at[number] =
			program ? program_landing_pad(program, place->off - 1) : UNKNOWN;
	}
	return j->pads.at[number];
}

static bool may_lead_to(struct far_jumps *j, const struct call_place *target,
			const struct chain_link *link, unsigned evidence)
{
	const struct call_place *place = chain_place_at(j->chains, link->place);
	bool in_binary = place->scope->program == target->scope->program;

	if ((evidence & BY_LANDING_PAD) && in_binary && target->off != UNKNOWN &&
	    landing_pad(j, link->place) == target->off)
		return true;
	if ((evidence & BY_ADDRESS) &&
	    (place->address == target->address || landing_address(j, link) == target->address))
		return true;
	return (evidence & BY_FUNCTION) && place->scope == target->scope->function;
}

/*
 * An address or a landing pad means the latest frame that has it. A function that is on the stack
 * several times leaves it to the returns, and if those fit several frames the chain forks.
 */
bool far_jumps_unwind(struct far_jumps *j, const struct call_path *path, uint32_t stack,
		      unsigned evidence, struct resumption *found)
{
	struct chains *c = j->chains;
	const struct call_place *target = &j->blocks->all.at[path->to].start;
	uint32_t place = chain_link(c, path->returns)->place;
	uint32_t later = chain_link(c, path->returns)->below;
	int64_t most = -1;

	for (uint32_t drop = 0; chain_has_top(c, stack); drop++, stack = chain_below(c, stack, 1)) {
		const struct chain_link *link = chain_link(c, stack);

		/* The top frame is the one that jumps, and so waits for no return. */
		if (!may_lead_to(j, target, link, drop ? evidence : evidence & BY_FUNCTION))
			continue;
		int64_t explained = chain_explains(c, link->below, later);

		if (explained < 0 || explained < most)
			continue;
		uint32_t chain = chain_push(c, place, link->landing, link->below);

		if (explained > most)
			*found = (struct resumption){ .stack.drop = drop,
						      .stack.shown = chain_certain(c, chain),
						      .chain = CHAIN_NONE };
		found->is_alone = explained > most;
		found->chain = chain_either(c, found->chain, chain_narrow(c, chain, path->returns));
		most = explained;
		if (evidence != BY_FUNCTION)
			break;
	}
	return most >= 0;
}
