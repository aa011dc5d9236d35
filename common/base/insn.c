/* Encodings are those of the Arm Architecture Reference Manuals, for A and M profile. */
#include "base/insn.h"

const char *const insn_isa_names[] = { NULL, "a64", "a32", "t32" };
const char *const insn_branch_names[] = { NULL,	    "jump",	"conditional",	   "call",
					  "return", "indirect", "exception-return" };

static bool is(uint32_t opcode, uint32_t mask, uint32_t match)
{
	return (opcode & mask) == match;
}

static uint64_t sign_extend(uint64_t value, unsigned width)
{
	uint64_t sign = UINT64_C(1) << (width - 1);

	return (value ^ sign) - sign;
}

static struct insn direct(enum branch branch, uint64_t target)
{
	return (struct insn){ .branch = branch, .waypoint = true, .target = target };
}

static struct insn indirect(enum branch branch)
{
	return (struct insn){ .branch = branch, .waypoint = true, .indirect = true };
}

/* CB, CBB and CBH, of FEAT_CMPBR. */
static bool a64_compares_and_branches(uint32_t op)
{
	return (is(op, 0xff000000, 0x74000000) && bits(op, 15, 14) != 1) ||
	       is(op, 0xff00c000, 0xf4000000) || is(op, 0x7f004000, 0x75000000);
}

/* RETAASPPC, RETABSPPC and their register forms, of FEAT_PAuth_LR. */
static bool a64_returns_with_pc(uint32_t op)
{
	return is(op, 0xffc0001f, 0x5500001f) || is(op, 0xfffffbe0, 0xd65f0be0);
}

static bool a64_is_texit(uint32_t op)
{
	return is(op, 0xfffffbff, 0xd6ff03e0);
}

static struct insn a64(uint64_t pc, uint32_t op)
{
	if (is(op, 0x7c000000, 0x14000000))
		return direct(op >> 31 ? BRANCH_CALL : BRANCH_JUMP,
			      pc + 4 * sign_extend(bits(op, 25, 0), 26));
	if (is(op, 0xff000000, 0x54000000) ||
	    is(op, 0x7e000000, 0x34000000)) /* B.cond, BC.cond, CBZ */
		return direct(BRANCH_CONDITIONAL, pc + 4 * sign_extend(bits(op, 23, 5), 19));
	if (is(op, 0x7e000000, 0x36000000)) /* TBZ */
		return direct(BRANCH_CONDITIONAL, pc + 4 * sign_extend(bits(op, 18, 5), 14));
	if (a64_compares_and_branches(op))
		return direct(BRANCH_CONDITIONAL, pc + 4 * sign_extend(bits(op, 13, 5), 9));
	if (is(op, 0xffdffc1f, 0xd61f0000) || is(op, 0xffdff81f, 0xd61f081f) ||
	    is(op, 0xffdff800, 0xd71f0800)) /* BR, BLR, and with pointer authentication */
		return indirect(bits(op, 21, 21) ? BRANCH_CALL : BRANCH_INDIRECT);
	if (is(op, 0xfffffc1f, 0xd65f0000) || a64_returns_with_pc(op)) /* RET, RETAA */
		return indirect(BRANCH_RETURN);
	if (op == 0xd69f03e0 || is(op, 0xfffffbff, 0xd69f0bff) || a64_is_texit(op))
		return indirect(BRANCH_EXCEPTION_RETURN);
	return (struct insn){
		.waypoint = is(op, 0xfffff0ff, 0xd50330df) ||
			    is(op, 0xffffffe0, 0xd5233060), /* ISB, TSTART */
		.wait = is(op, 0xffffffdf, 0xd503205f) || is(op, 0xffffffc0, 0xd5031000),
	};
}

uint32_t insn_a64_for_opencsd(uint32_t op)
{
	if (a64_returns_with_pc(op))
		return 0xd65f03c0; /* RET */
	if (a64_is_texit(op))
		return 0xd69f03e0;	   /* ERET */
	if (a64_compares_and_branches(op)) /* B.EQ */
		return 0x54000000 | (uint32_t)bits(sign_extend(bits(op, 13, 5), 9), 18, 0) << 5;
	return op;
}

static struct insn a32_unconditional(uint64_t pc, uint32_t op)
{
	if (is(op, 0xfe000000, 0xfa000000)) { /* BLX */
		struct insn call =
			direct(BRANCH_CALL, pc + 8 + 4 * sign_extend(bits(op, 23, 0), 24) +
						    2 * bits(op, 24, 24));

		call.switches_isa = true;
		return call;
	}
	if (is(op, 0xfe500000, 0xf8100000)) /* RFE */
		return indirect(BRANCH_EXCEPTION_RETURN);
	return (struct insn){ .waypoint = is(op, 0xfffffff0, 0xf57ff060) }; /* ISB */
}

/* Data processing with the PC as its destination, less the other groups in that part of the map. */
static bool a32_computes_pc(uint32_t op)
{
	bool compares_or_special = is(op, 0x01800000, 0x01000000);
	bool multiplies_or_transfers = is(op, 0x02000090, 0x00000090);

	return is(op, 0x0c00f000, 0x0000f000) && !compares_or_special && !multiplies_or_transfers;
}

static struct insn a32(uint64_t pc, uint32_t op)
{
	if (op >> 28 == 0xf)
		return a32_unconditional(pc, op);
	if (is(op, 0x0e000000, 0x0a000000)) {
		enum branch plain = op >> 28 == 0xe ? BRANCH_JUMP : BRANCH_CONDITIONAL;

		return direct(bits(op, 24, 24) ? BRANCH_CALL : plain,
			      pc + 8 + 4 * sign_extend(bits(op, 23, 0), 24));
	}
	if (is(op, 0x0ff000f0, 0x01200030)) /* BLX */
		return indirect(BRANCH_CALL);
	if (is(op, 0x0ff000f0, 0x01200010) || is(op, 0x0ff000f0, 0x01200020)) /* BX, BXJ */
		return indirect(bits(op, 3, 0) == 14 ? BRANCH_RETURN : BRANCH_INDIRECT);
	if (is(op, 0x0fffffff, 0x0160006e) || is(op, 0x0e508000, 0x08508000)) /* ERET, LDM ^ */
		return indirect(BRANCH_EXCEPTION_RETURN);
	/* LDM. Through the stack pointer or the frame pointer, it is a return. */
	if (is(op, 0x0e108000, 0x08108000))
		return indirect(bits(op, 19, 16) == 13 || bits(op, 19, 16) == 11 ? BRANCH_RETURN
										 : BRANCH_INDIRECT);
	if (is(op, 0x0e50f000, 0x0410f000) || is(op, 0x0e50f010, 0x0610f000)) /* LDR */
		return indirect(is(op, 0x03ff0000, 0x009d0000) ? BRANCH_RETURN : BRANCH_INDIRECT);
	if (a32_computes_pc(op) && bits(op, 20, 20))
		return indirect(BRANCH_EXCEPTION_RETURN);
	if (a32_computes_pc(op))
		return indirect(is(op, 0x0fffffff, 0x01a0f00e) ? BRANCH_RETURN : BRANCH_INDIRECT);
	return (struct insn){
		.waypoint = is(op, 0x0fff0fff, 0x0e070f95), /* the CP15 form of ISB */
		.wait = is(op, 0x0ffffffe, 0x0320f002),
	};
}

static struct insn t16(uint64_t pc, uint32_t op)
{
	if (is(op, 0xf000, 0xd000) && !is(op, 0x0e00, 0x0e00))
		return direct(BRANCH_CONDITIONAL, pc + 4 + 2 * sign_extend(bits(op, 7, 0), 8));
	if (is(op, 0xf800, 0xe000))
		return direct(BRANCH_JUMP, pc + 4 + 2 * sign_extend(bits(op, 10, 0), 11));
	if (is(op, 0xf500, 0xb100)) /* CBZ */
		return direct(BRANCH_CONDITIONAL,
			      pc + 4 + 2 * (bits(op, 9, 9) << 5 | bits(op, 7, 3)));
	if (is(op, 0xff80, 0x4780)) /* BLX */
		return indirect(BRANCH_CALL);
	if (is(op, 0xfff8, 0x4770) || is(op, 0xff00, 0xbd00) ||
	    op == 0x46f7) /* BX LR, POP, MOV PC, LR */
		return indirect(BRANCH_RETURN);
	if (is(op, 0xff80, 0x4700) || is(op, 0xfd87, 0x4487)) /* BX, MOV PC, ADD PC */
		return indirect(BRANCH_INDIRECT);
	return (struct insn){ .wait = is(op, 0xffef, 0xbf20) };
}

/* B, BL and BLX share this offset. */
static uint64_t t32_long_offset(uint32_t op)
{
	uint64_t s = bits(op, 26, 26), i1 = bits(op, 13, 13) == s, i2 = bits(op, 11, 11) == s;

	return 2 *
	       sign_extend(s << 23 | i1 << 22 | i2 << 21 | bits(op, 25, 16) << 11 | bits(op, 10, 0),
			   24);
}

static struct insn t32_direct(uint64_t pc, uint32_t op)
{
	uint64_t loop_offset = bits(op, 10, 1) << 2 | bits(op, 11, 11) << 1;

	if (is(op, 0xf800d000, 0xf0008000) && !is(op, 0x03800000, 0x03800000))
		return direct(
			BRANCH_CONDITIONAL,
			pc + 4 +
				2 * sign_extend(bits(op, 26, 26) << 19 | bits(op, 11, 11) << 18 |
							bits(op, 13, 13) << 17 |
							bits(op, 21, 16) << 11 | bits(op, 10, 0),
						20));
	if (is(op, 0xf8009000, 0xf0009000))
		return direct(bits(op, 14, 14) ? BRANCH_CALL : BRANCH_JUMP,
			      pc + 4 + t32_long_offset(op));
	if (is(op, 0xf800d001, 0xf000c000)) { /* BLX */
		struct insn call =
			direct(BRANCH_CALL, (pc & ~UINT64_C(3)) + 4 + t32_long_offset(op));

		call.switches_isa = true;
		return call;
	}
	if (is(op, 0xffcff001, 0xf00fc001) && bits(op, 21, 20) != 3) /* LE, LETP */
		return direct(BRANCH_CONDITIONAL, pc + 4 - loop_offset);
	if (is(op, 0xfff0f001, 0xf040c001) || is(op, 0xffc0f001, 0xf000c001)) /* WLS, WLSTP */
		return direct(BRANCH_CONDITIONAL, pc + 4 + loop_offset);
	return (struct insn){ 0 };
}

/* The first halfword is the high half of `op`. */
static struct insn t32(uint64_t pc, uint32_t op)
{
	struct insn branch = t32_direct(pc, op);

	if (branch.waypoint)
		return branch;
	if (is(op, 0xffd00000, 0xe8100000) || is(op, 0xffd00000, 0xe9900000) ||
	    is(op, 0xfff0d000, 0xf3d08000)) /* RFE, SUBS PC, LR */
		return indirect(BRANCH_EXCEPTION_RETURN);
	if (is(op, 0xffff8000, 0xe8bd8000) || is(op, 0xffffff00, 0xf85dfb00)) /* POP */
		return indirect(BRANCH_RETURN);
	if (is(op, 0xfff0d000, 0xf3c08000) || is(op, 0xfff0ffe0, 0xe8d0f000)) /* BXJ, TBB, TBH */
		return indirect(BRANCH_INDIRECT);
	if (is(op, 0xfff0f000, 0xf8d0f000) || is(op, 0xff7ff000, 0xf85ff000) ||
	    is(op, 0xfff0f800, 0xf850f800) || is(op, 0xfff0ffc0, 0xf850f000)) /* LDR */
		return indirect(BRANCH_INDIRECT);
	if (is(op, 0xfe508000, 0xe8108000)) /* LDM */
		return indirect(BRANCH_INDIRECT);
	return (struct insn){
		.waypoint =
			is(op, 0xfffffff0, 0xf3bf8f60) || is(op, 0xffff0fff, 0xee070f95), /* ISB */
		.wait = is(op, 0xfffffffe, 0xf3af8002),
	};
}

struct insn insn_decode(enum isa isa, uint64_t address, uint32_t opcode)
{
	bool narrow = isa == ISA_T32 && bits(opcode, 15, 11) < 0x1d;
	struct insn insn;

	if (isa == ISA_A64)
		insn = a64(address, opcode);
	else if (isa == ISA_A32)
		insn = a32(address, opcode);
	else
		insn = narrow ? t16(address, opcode & 0xffff)
			      : t32(address, opcode << 16 | opcode >> 16);
	insn.size = narrow ? 2 : 4;
	if (isa != ISA_A64)
		insn.target &= UINT32_MAX;
	if (isa == ISA_A64 || (isa == ISA_A32 && opcode >> 28 >= 0xe))
		insn.always_taken = insn.branch && insn.branch != BRANCH_CONDITIONAL;
	return insn;
}
