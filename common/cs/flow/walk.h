/* Follows code in a straight line, to learn what a range holds. */
#ifndef CS_FLOW_WALK_H
#define CS_FLOW_WALK_H
#include "cs/flow/code_view.h"
#include "cs/flow/entry.h"

/* The most instructions in one range. */
enum { WALK_MAX = 65536 };

struct walk_goal {
	bool at_waypoint; /* stop after an instruction that has an atom */
	bool waits_are_waypoints;
	bool at_branch;
	uint64_t until; /* stop at or after this address; 0 for none */
	uint32_t count; /* stop after so many; 0 for none */
};

struct walk {
	struct flow_entry range; /* without the outcome of `last` */
	struct insn last;	 /* all zeros if the walk failed */
};

struct walk walk_code(struct code_view *v, uint64_t start, enum isa isa, struct walk_goal goal);

/* A range whose bounds are known already. Only its last instruction is read. */
struct walk walk_last(struct code_view *v, uint64_t start, uint64_t last, uint32_t insns,
		      enum isa isa);

/* The range with the outcome of its last instruction. `target_region` is left for the caller. */
struct flow_entry walk_outcome(const struct walk *w, bool taken);

/* The same where the trace says only where execution went on, as a Q element does. */
struct flow_entry walk_to_target(const struct walk *w, uint64_t target);

static inline bool walk_failed(const struct flow_entry *range)
{
	return range->flags & (ENTRY_UNREADABLE | ENTRY_TOO_LONG);
}
#endif
