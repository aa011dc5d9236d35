/* What an instruction means to a trace decoder: its size, and whether and where it branches. */
#ifndef BASE_INSN_H
#define BASE_INSN_H
#include "base/util.h"

enum isa { ISA_NONE, ISA_A64, ISA_A32, ISA_T32 };

enum branch {
	BRANCH_NONE,
	BRANCH_JUMP,
	BRANCH_CONDITIONAL,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_INDIRECT,
	BRANCH_EXCEPTION_RETURN,
};

/* The words that flow rows have for these. */
extern const char *const insn_isa_names[ISA_T32 + 1];
extern const char *const insn_branch_names[BRANCH_EXCEPTION_RETURN + 1];

struct insn {
	uint8_t size;
	enum branch branch;
	bool waypoint;	   /* a P0 instruction, which has an atom: any branch, ISB, TSTART */
	bool wait;	   /* WFE, WFI and their timed forms, which some units treat as waypoints */
	bool indirect;	   /* the target is not in the instruction */
	bool always_taken; /* never set for T32, where IT can make anything conditional */
	bool switches_isa; /* between A32 and T32 */
	uint64_t target;
};

/* `opcode` is the four bytes at `address`, little-endian. A 16-bit instruction uses two. */
struct insn insn_decode(enum isa isa, uint64_t address, uint32_t opcode);

/* A quick test that lets most A64 instructions skip insn_decode. */
static inline bool insn_a64_may_matter(uint32_t opcode)
{
	return (opcode & 0x1c000000) == 0x14000000;
}

/* Replaces an A64 branch that OpenCSD 1.3.3 does not know with an older one that traces alike. */
uint32_t insn_a64_for_opencsd(uint32_t opcode);
#endif
