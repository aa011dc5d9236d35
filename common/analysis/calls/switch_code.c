/* Tells from a program's code and symbols where it may switch stacks. */
#include "analysis/calls/internal.h"
#include "image/symbols/program.h"

/* How far before its last branch a switch may load the stack pointer. glibc's needs 40. */
enum { LOOK_BACK_INSNS = 64, SP = 31, FRAME_POINTER = 29 };

/*
 * Go's scheduler has a stack of its own, which an ordinary call leads to, and which it leaves
 * without a return. Only the names show that. Even a stripped Go program has them.
 */
enum call_role call_role_of(const char *name)
{
	static const struct {
		const char *name;
		enum call_role role;
	} roles[] = {
		{ "gogo", ROLE_GOGO },
		{ "runtime.gogo", ROLE_GOGO },
		{ "runtime.mcall", ROLE_MCALL },
		{ "runtime.newstack", ROLE_NEWSTACK },
		{ "runtime.recovery", ROLE_RECOVERY },
		{ "runtime.save_g", ROLE_SAVE_G },
		{ "runtime.gopreempt_m", ROLE_PREEMPT },
		{ "runtime.goschedImpl", ROLE_PREEMPT },
		{ "runtime.preemptPark", ROLE_PREEMPT },
	};

	for (size_t i = 0; i < COUNT_OF(roles); i++) {
		size_t len = strlen(roles[i].name);

		if (!strncmp(name, roles[i].name, len) &&
		    (!name[len] || streq(name + len, ".abi0")))
			return roles[i].role;
	}
	return starts_with(name, "runtime.") ? ROLE_GO_RUNTIME : ROLE_NONE;
}

/* ADD or SUB on 64 bits, with an immediate or an extended register. MOV to SP is one. */
static bool is_address_sum(uint32_t insn)
{
	return (insn & 0xbf800000) == 0x91000000 || (insn & 0xbfe00000) == 0x8b200000;
}

static bool is_return(uint32_t insn)
{
	return (insn & 0xfffff000) == 0xd65f0000;
}

/* A function with a large frame works out the new stack pointer in another register. */
static bool holds_own_stack(const uint8_t *code, size_t at, uint64_t reg)
{
	for (size_t back = 1; back <= MIN(at, 3); back++) {
		uint32_t insn = load32(code + 4 * (at - back));

		if (is_address_sum(insn) && bits(insn, 4, 0) == reg)
			return bits(insn, 9, 5) == SP && bits(insn, 30, 30);
	}
	return false;
}

static bool loads_stack_pointer(const uint8_t *code, size_t count)
{
	while (count--) {
		uint32_t insn = load32(code + 4 * count);
		uint64_t source = bits(insn, 9, 5);

		if (is_return(insn))
			break;
		if (is_address_sum(insn) && bits(insn, 4, 0) == SP && source != SP)
			return source != FRAME_POINTER && !holds_own_stack(code, count, source);
	}
	return false;
}

bool call_block_may_switch(const struct call_block *b)
{
	const struct call_scope *scope = b->start.scope;
	bool in_kernel = b->start.address >> 63; /* where each thread has one stack */

	if (b->kind == BLOCK_CALL)
		return scope->role == ROLE_MCALL || scope->role == ROLE_NEWSTACK;
	if (b->kind != BLOCK_RETURN && b->kind != BLOCK_INDIRECT)
		return false;
	if (scope->role != ROLE_NONE)
		return scope->role == ROLE_GOGO;
	if (in_kernel || b->start.off == UNKNOWN || !scope->program ||
	    !program_info(scope->program)->is_64bit)
		return false;
	uint64_t branch = b->start.off + (b->end - b->start.address) - 4;
	const struct program_symbol *symbol = program_function(scope->program, branch);
	uint64_t len = MIN(4 * LOOK_BACK_INSNS, branch - (symbol ? symbol->off : 0));
	size_t got;
	uint8_t *code = program_load_bytes(
		scope->program, program_address(scope->program, branch - len), len, &got);
	bool loads = got == len && loads_stack_pointer(code, got / 4);

	free(code);
	return loads;
}
