/*
 * The two engines must give the same rows on valid trace. The input is options, 128 bytes of code,
 * and choices that steer a path through it, from which the trace is made.
 */
#include "cs/etm4/internal.h"
#include "decoded.h"

enum { CODE_BYTES = 128, RETURNS = 8, RETURN_STACK = 0x1000, CYCLE_COUNTS = 0x10 };

struct maker {
	struct cursor choices;
	struct buf trace;
	struct code_view view;
	struct cs_unit unit;
	enum isa isa;
	uint64_t pc;
	uint8_t ticks;
	struct etm4_place returns[RETURNS];
	size_t depth;
};

static void put(struct maker *m, unsigned byte)
{
	buf_putc(&m->trace, (char)byte);
}

static void put_address(struct maker *m, uint64_t address, bool with_context)
{
	bool is1 = m->isa == ISA_T32;

	put(m, (with_context ? 0x85U : 0x9dU) + is1);
	put(m, (unsigned)(address >> (2 - is1) & 0x7f));
	put(m, (unsigned)(is1 ? address >> 8 & 0xff : address >> 9 & 0x7f));
	for (int shift = 16; shift < 64; shift += 8)
		put(m, (unsigned)(address >> shift & 0xff));
	if (!with_context)
		return;
	put(m, 0xa0 | (m->isa == ISA_A64) << 4 | (cursor_u8(&m->choices) & 3U));
	buf_add(&m->trace, &(uint32_t){ cursor_u8(&m->choices) }, 4);
}

static void jump_anywhere(struct maker *m, bool with_context)
{
	uint8_t choice = cursor_u8(&m->choices);

	if (with_context)
		m->isa = (enum isa)(ISA_A64 + cursor_u8(&m->choices) % 3);
	m->pc = CODE_ADDRESS + (choice % CODE_BYTES & (m->isa == ISA_T32 ? ~1U : ~3U));
	put_address(m, m->pc, with_context);
}

static void synchronise(struct maker *m)
{
	buf_add(&m->trace, "\0\0\0\0\0\0\0\0\0\0\0\x80\x01\x09\x00\x04\x04", 17);
	m->depth = 0;
	jump_anywhere(m, true);
}

/*
 * Where OpenCSD 1.3.3 is known to be wrong: it takes some undefined encodings for branches, and
 * lacks the loop branches.
 */
static bool disputed(struct maker *m, const struct walk *w)
{
	for (uint64_t at = w->range.start; at < flow_entry_end(&w->range) && m->isa != ISA_A64;) {
		uint32_t op = 0;

		code_view_read(&m->view, at, &op, sizeof(op));
		struct insn insn = insn_decode(m->isa, at, op);

		if (m->isa == ISA_A32 && (op & 0x0c00f000) == 0x0000f000 &&
		    (!insn.branch || (op & 0x90) == 0x80))
			return true;
		if (m->isa == ISA_A32 && (op & 0x0fffffff) == 0x0160006e)
			return true;
		if (m->isa == ISA_T32 && insn.branch == BRANCH_CONDITIONAL && insn.size == 4 &&
		    op >> 30 == 3)
			return true;
		at += insn.size;
	}
	return false;
}

static void take_branch(struct maker *m, const struct walk *w, uint8_t choice)
{
	struct flow_entry range = walk_outcome(w, choice & 1);
	/* A change between AArch64 and AArch32 needs a context, and so an address. */
	bool stacked = m->unit.return_stack && choice & 2 && m->depth &&
		       range.branch != BRANCH_CALL &&
		       (m->returns[m->depth - 1].isa == ISA_A64) == (m->isa == ISA_A64);

	put(m, 0xf6U | (choice & 1));
	m->pc = flow_entry_end(&range);
	if (range.flags & ENTRY_TAKEN && range.branch == BRANCH_CALL) {
		m->depth %= RETURNS;
		m->returns[m->depth++] = (struct etm4_place){ m->pc, m->isa };
	}
	if (range.flags & ENTRY_HAS_TARGET) {
		m->pc = range.target;
		m->isa = flow_entry_next_isa(&range);
	} else if (range.flags & ENTRY_TAKEN && stacked) {
		m->pc = m->returns[--m->depth].address;
		m->isa = m->returns[m->depth].isa;
		/* The next element settles the target, so it has to come. */
		put(m, 0x06);
		put(m, 0x1d);
		put_address(m, m->pc, false);
		jump_anywhere(m, false);
	} else if (range.flags & ENTRY_TAKEN) {
		jump_anywhere(m, choice & 4);
	}
	if (m->unit.cycle_counts && choice & 8)
		put(m, 0x10U | (choice >> 4 & 3));
}

static void take_exception(struct maker *m, const struct walk *w, uint8_t choice)
{
	uint32_t insns = choice % w->range.insns;
	struct walk part =
		walk_code(&m->view, m->pc, m->isa, (struct walk_goal){ .count = MAX(insns, 1) });

	put(m, 0x06);
	put(m, (choice & 0x1eU) | 3);
	put_address(m, insns ? flow_entry_end(&part.range) : m->pc, false);
	jump_anywhere(m, choice & 0x80);
}

static void step(struct maker *m)
{
	const struct walk_goal goal = { .at_waypoint = true,
					.waits_are_waypoints = m->unit.waits_are_waypoints };
	struct walk w = walk_code(&m->view, m->pc, m->isa, goal);
	uint8_t action = cursor_u8(&m->choices), choice = cursor_u8(&m->choices);
	/* OpenCSD reads four bytes for any instruction. */
	bool at_edge = flow_entry_end(&w.range) + 2 > CODE_ADDRESS + CODE_BYTES;

	if (walk_failed(&w.range) && !w.range.size && !at_edge && !m->unit.return_stack) {
		put(m, 0xf7);
		jump_anywhere(m, false);
	} else if (walk_failed(&w.range) || at_edge || disputed(m, &w) || action == 0xff) {
		synchronise(m);
	} else if (action == 0xfe && m->ticks < 0x7f) {
		put(m, 0x02);
		put(m, ++m->ticks);
	} else if (action == 0xfd) {
		put(m, 0x71U + choice % 15U);
	} else if (action == 0xfc) {
		jump_anywhere(m, choice & 1);
	} else if (action >= 0xe0) {
		take_exception(m, &w, choice);
	} else {
		take_branch(m, &w, choice);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct maker m = { .choices = cursor_over(data, size) };

	m.unit = etm4_unit((cursor_u16(&m.choices) & (RETURN_STACK | CYCLE_COUNTS | 0x881)) | 0x20);
	struct cursor code = cursor_slice(&m.choices, CODE_BYTES);

	if (m.choices.overrun)
		return 0;
	struct decode_config config = config_with_code(code.at, code.left);

	cs_unit_derive(&m.unit);
	code_view_init(&m.view);
	code_view_reset(&m.view, config.machine);
	synchronise(&m);
	while (m.choices.left)
		step(&m);

	struct buf native = decoded(&config, m.unit, m.trace.at, m.trace.len, m.trace.len);

	config.opencsd = true;
	require_same(native, decoded(&config, m.unit, m.trace.at, m.trace.len, m.trace.len));
	code_view_free(&m.view);
	buf_free(&m.trace);
	machine_free(config.machine);
	return 0;
}
