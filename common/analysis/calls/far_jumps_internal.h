/* What the far jumps of a capture show, and the frames that one of them can lead to. */
#ifndef ANALYSIS_CALLS_FAR_JUMPS_INTERNAL_H
#define ANALYSIS_CALLS_FAR_JUMPS_INTERNAL_H
#include "analysis/calls/parked_internal.h"
#include "analysis/calls/paths_internal.h"

struct far_jumps {
	struct chains *chains;
	struct call_blocks *blocks;
	uint64_t count;
	struct keyset after_calls; /* the return addresses of all calls that ran */
	struct keyset resumed;	   /* those that a far jump has led to */
	VEC(uint64_t) pads;	   /* of each place: its landing pad, or 0 until needed */
	struct keyset new_switches, new_landings;
};

void far_jumps_init(struct far_jumps *j, struct path_store *paths, struct chains *chains,
		    struct call_blocks *blocks);
/* Marks the blocks of `new_switches` and `new_landings`. Returns whether that changed any. */
bool far_jumps_mark_blocks(struct far_jumps *j);
void far_jumps_free(struct far_jumps *j);

bool far_jumps_lands_after_call(const struct far_jumps *j, const struct call_path *path);
/* Note that the path's jump switches stacks, and that it may lead to where setjmp returned. */
void far_jumps_learn_switch(struct far_jumps *j, const struct call_path *path);
void far_jumps_learn_landing(struct far_jumps *j, const struct call_path *path);

/*
 * A stack that a jump leaves, from the frame at which another jump may resume it, with
 * `*drop` frames above that one. CHAIN_NONE if it has no such frame.
 */
uint32_t far_jumps_resume_point(struct far_jumps *j, uint32_t stack, uint32_t *drop);

/* Why a jump may have led to a frame. */
enum { BY_LANDING_PAD = 1, BY_ADDRESS = 2, BY_FUNCTION = 4 };

/* Looks for the frame of `stack` that the jump led to. It fills all but the paths in `found`. */
bool far_jumps_unwind(struct far_jumps *j, const struct call_path *path, uint32_t stack,
		      unsigned evidence, struct resumption *found);
#endif
