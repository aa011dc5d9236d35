/*
 * A thread's trace is a series of paths. Within a path each return goes back to its caller. A new
 * one begins after a gap, and at each far jump: a longjmp, a thrown exception, a switch of fibers.
 *
 * Which stack a path runs on shows only later, in the returns that it makes to frames that it did
 * not call. So the flow is followed twice, with a plan made in between:
 *
 *   survey	notes each path's far jump, its returns, and the frames that it leaves	(paths.c)
 *   plan	matches the returns of each path with a stack that an earlier one left	(plan.c)
 *   replay	begins each path as planned, and tells the sink				(paths.c)
 */
#ifndef ANALYSIS_CALLS_PATHS_INTERNAL_H
#define ANALYSIS_CALLS_PATHS_INTERNAL_H
#include "analysis/calls/chains_internal.h"
#include "analysis/calls/internal.h"

#define PATH_NONE UINT32_MAX

enum path_cause {
	PATH_RESTART,	/* the thread's trace begins, or goes on after a gap */
	PATH_JUMP,	/* to any stack */
	PATH_UNWIND,	/* a jump that is known to stay on its stack */
	PATH_SCHEDULER, /* a goroutine calls the scheduler, which has a stack of its own */
};

struct path_plan {
	uint32_t shown;	    /* the chain of its first frame and the callers that are certain */
	uint32_t parked_by; /* the path that parked the stack that it resumes, or PATH_NONE */
	uint32_t drop;	    /* frames that the jump leaves on that stack, or on its own */
	/* The path that surely ran on that stack before, and how much of `returns` it knew. */
	uint32_t previous, known;
	bool switches;	     /* to another stack */
	bool parks;	     /* a later path resumes the stack that it leaves */
	bool keeps_frames;   /* else all frames end, and those of `shown` are entered */
	bool is_lost;	     /* no stack that was seen explains the jump */
	bool is_one_of_many; /* other fibers were waiting with the same returns */
};

struct call_path {
	enum path_cause cause;
	uint32_t thread;
	int32_t pid;
	uint32_t from, to;     /* the blocks before and after a jump */
	uint32_t left;	       /* the chain of the frames that the path before had entered */
	uint32_t returns;      /* the chain of its first place, and of each that it returns to */
	uint32_t return_count; /* of its own. Later paths on its stack may add more to the chain. */
	struct path_plan plan;
	uint32_t parked_number; /* in the replay, the call_thread.number of what it parks */
};

/* path_store.c: all paths of a capture in the order in which they begin, on disk if many. */

enum { PATH_PAGES = 512 };

/* All zeros but `failures` is empty. */
struct path_store {
	struct page_store *failures;
	struct spill spill;
	struct path_page *pages[PATH_PAGES];
	uint32_t count;
};

/* The result is valid until the next call of either. */
struct call_path *path_store_add(struct path_store *s);
struct call_path *path_store_at(struct path_store *s, uint32_t number);
/* Empties it, for another survey. */
void path_store_free(struct path_store *s);

/* plan.c */

struct plan_summary {
	size_t most_parked; /* at one time */
	bool has_switches;
	bool has_learned; /* it has marked blocks, so the survey must be repeated */
};

/* With `may_learn` it marks the blocks that have turned out to be switches or landings. */
struct plan_summary plan_paths(struct path_store *paths, struct chains *chains,
			       struct call_blocks *blocks, size_t threads, bool may_learn);
#endif
