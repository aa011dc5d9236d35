#include "cs/flow/walk.h"

enum {
	WINDOW_BYTES = 64,
	REPEATS_FROM = 256, /* instructions */
	REPEATS_BYTES = 4096,
	/* Unrolled cryptography reaches a few thousand instructions without a branch. */
	IMPLAUSIBLE_LENGTH = 16384,
};

struct window {
	uint64_t address;
	size_t len;
	uint8_t bytes[WINDOW_BYTES + 4];
};

/* Returns how many of the four bytes at `address` are there; the others read as zeros. */
static size_t fetch(struct code_view *v, struct window *w, uint64_t address, uint32_t *opcode)
{
	if (address - w->address + 4 > w->len) {
		/* Reading into the next region would search for a file that may not be needed. */
		uint64_t left = code_view_region(v, code_view_find(v, address))->last - address;

		w->address = address;
		w->len = code_view_read(v, address, w->bytes,
					MAX(MIN(left, WINDOW_BYTES - 1) + 1, 4));
		memset(w->bytes + w->len, 0, 4);
	}
	*opcode = load32(w->bytes + (address - w->address));
	return MIN(w->len - (address - w->address), 4);
}

static bool reaches(const struct walk *w, const struct walk_goal *goal)
{
	if (goal->at_waypoint && (w->last.waypoint || (w->last.wait && goal->waits_are_waypoints)))
		return true;
	return (goal->at_branch && w->last.branch) ||
	       (goal->until && flow_entry_end(&w->range) >= goal->until) ||
	       w->range.insns == goal->count;
}

/*
 * A wrong image leads into blank memory time and again. This steps over copies of the last
 * instruction, a page at a time, and stops short of any goal or limit.
 */
static void skip_repeats(struct code_view *v, struct walk *w, const struct walk_goal *goal)
{
	uint8_t bytes[REPEATS_BYTES];
	uint32_t size = w->last.size, insns = sizeof(bytes) / size - 1;
	uint32_t most = goal->count ? MIN(goal->count, WALK_MAX) : WALK_MAX;

	for (;; w->range.insns += insns, w->range.size += insns * size) {
		uint64_t last = flow_entry_end(&w->range) - size;

		if (w->range.insns + insns >= most ||
		    (goal->until && goal->until - last <= sizeof(bytes)) ||
		    code_view_region(v, code_view_find(v, last))->last - last < sizeof(bytes) ||
		    code_view_read(v, last, bytes, sizeof(bytes)) < sizeof(bytes) ||
		    memcmp(bytes, bytes + size, sizeof(bytes) - size) != 0)
			return;
	}
}

struct walk walk_code(struct code_view *v, uint64_t start, enum isa isa, struct walk_goal goal)
{
	struct walk w = { .range = { .start = start,
				     .region = code_view_find(v, start),
				     .flags = (uint16_t)isa } };
	struct window window = { .address = start };
	uint16_t failure = 0;

	do {
		uint64_t address = flow_entry_end(&w.range);
		uint32_t opcode;
		size_t have = fetch(v, &window, address, &opcode);
		struct insn insn = { .size = 4 };

		if (isa != ISA_A64 || insn_a64_may_matter(opcode))
			insn = insn_decode(isa, address, opcode);
		if (have < insn.size || w.range.insns == WALK_MAX) {
			failure = have < insn.size ? ENTRY_UNREADABLE : ENTRY_TOO_LONG;
			break;
		}
		/* UDF, or a branch that the trace would have had to take. */
		if ((isa == ISA_A64 && opcode >> 16 == 0) || w.last.always_taken)
			w.range.flags |= ENTRY_IMPLAUSIBLE;
		w.last = insn;
		w.range.size += insn.size;
		w.range.insns++;
		if (w.range.insns % REPEATS_FROM == 0 && !reaches(&w, &goal))
			skip_repeats(v, &w, &goal);
	} while (!reaches(&w, &goal));

	w.range.flags |= failure | (w.last.size == 2 ? ENTRY_SHORT_LAST : 0) |
			 (w.range.insns > IMPLAUSIBLE_LENGTH ? ENTRY_IMPLAUSIBLE : 0);
	if (failure)
		w.last = (struct insn){ 0 };
	return w;
}

struct walk walk_last(struct code_view *v, uint64_t start, uint64_t last, uint32_t insns,
		      enum isa isa)
{
	struct walk w = walk_code(v, last, isa, (struct walk_goal){ .count = 1 });

	w.range.size += (uint32_t)(last - start);
	w.range.start = start;
	w.range.insns = insns;
	w.range.region = code_view_find(v, start);
	return w;
}

struct flow_entry walk_outcome(const struct walk *w, bool taken)
{
	struct flow_entry s = w->range;

	if (!w->last.branch)
		return s;
	s.branch = (uint8_t)w->last.branch;
	if (w->last.indirect)
		s.flags |= ENTRY_INDIRECT;
	if (!taken) {
		s.flags |= w->last.always_taken ? ENTRY_IMPLAUSIBLE : 0;
		return s;
	}
	s.flags |= ENTRY_TAKEN;
	if (!w->last.indirect) {
		s.flags |= ENTRY_HAS_TARGET | (w->last.switches_isa ? ENTRY_SWITCHES_ISA : 0);
		s.target = w->last.target;
	}
	return s;
}

struct flow_entry walk_to_target(const struct walk *w, uint64_t target)
{
	struct flow_entry s =
		walk_outcome(w, w->last.always_taken || target != flow_entry_end(&w->range));

	if (s.flags & ENTRY_TAKEN) {
		s.flags |= ENTRY_HAS_TARGET;
		s.target = target;
	}
	return s;
}
