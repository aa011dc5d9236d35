/*
 * Follows the call stack of each thread and fiber through flow rows, and tells a sink of each
 * frame. "Fiber" covers coroutines and goroutines too: any stack that a program parks and resumes
 * itself.
 *
 * A thread may go on in any CPU's trace, so nothing is known until all rows are in: add every
 * table of a section, and then replay. Rows of different captures never share a stack or a clock.
 */
#ifndef ANALYSIS_CALLS_CALLS_H
#define ANALYSIS_CALLS_CALLS_H
#include "base/finding.h"
#include "table/table.h"

struct call_block;
struct name_search;
struct program;
struct programs;

/* The part that a function plays in Go's switches between goroutines. */
enum call_role {
	ROLE_NONE,
	ROLE_GO_RUNTIME, /* any other function of it */
	ROLE_GOGO,
	ROLE_MCALL,
	ROLE_NEWSTACK,
	ROLE_PREEMPT,
	ROLE_RECOVERY,
	ROLE_SAVE_G,
};

/* What a frame stands for: a function, or a copy of one that was inlined into `outer`. */
struct call_scope {
	const char *name;
	const char *dso, *build_id, *image;
	const struct call_scope *outer;
	const struct call_scope *function; /* the outermost scope, which may be this one */
	uint32_t number;		   /* from 0 */
	uint32_t depth;			   /* how many scopes it is inlined into */
	struct program *program;	   /* NULL outside any binary */
	enum call_role role;
	bool named; /* false for the code of a binary that no function covers */
};

/* An instruction. Its address and its offset in the binary may be UNKNOWN. */
struct call_place {
	const struct call_scope *scope; /* the innermost */
	uint64_t address, off;
};

/* How a frame began, and how it ended. */
enum call_via {
	CALL_VIA_CALL,
	CALL_VIA_TAIL_CALL,
	CALL_VIA_INLINE,
	CALL_VIA_EXCEPTION,
	CALL_VIA_SIGNAL,
	CALL_VIA_UNSEEN
};
enum call_until {
	CALL_UNTIL_RETURN,
	CALL_UNTIL_TAIL_CALL,
	CALL_UNTIL_UNWIND,
	CALL_UNTIL_GAP,
	CALL_UNTIL_END
};
/* Units of time, from the worst to the best. */
enum call_clock { CALL_CLOCK_INSNS, CALL_CLOCK_CYCLES, CALL_CLOCK_TICKS, CALL_CLOCK_NS };

enum call_weight { CALL_WEIGHT_INSNS, CALL_WEIGHT_CYCLES, CALL_WEIGHT_TIME };

/* The words for those in cs-calls(1). */
extern const char *const call_via_names[], *const call_until_names[], *const call_clock_names[];
extern const char *const call_weight_names[];

struct call_moment {
	uint64_t time;
	bool interpolated; /* it lies between two timestamps */
};

/*
 * A stack, and the thread that runs it. Each fiber has one of these to itself.
 *
 * When a fiber has left all its frames, its `number` may go to a new one, and the sink hears
 * `rename`. Its counts and `parked` go on from where they were, so use their differences.
 */
struct call_thread {
	uint32_t number; /* from 0 */
	uint32_t fiber;	 /* from 1 in each capture; 0 for the stack that a thread began on */
	int32_t cpu, pid, tid, el; /* -1 if unknown */
	const char *comm;	   /* may be NULL */
	uint64_t insns;		   /* that it has run so far */
	uint64_t cycles;	   /* likewise, if the capture `has_cycles` */
	uint64_t weight;	   /* of what was selected, in the capture's `weight` */
	bool is_selected;	   /* whether `where` and `inside` let what it runs now count */
	uint32_t owner;		   /* the `number` of the stack that its thread began on */
	struct call_moment now;
	uint64_t stamp;		       /* the time of the row that it runs now, as the row has it */
	uint64_t duration;	       /* in `enter`, that of the call; see selection.h */
	uint64_t parked;	       /* how long it has been parked so far, on the same clock */
	const struct call_block *last; /* for call_last_place */
};

/* The address after the last instruction that ran on this stack, or UNKNOWN. */
uint64_t call_last_end(const struct call_thread *t);
/* The last instruction that ran on this stack: in `enter`, the call. Its scope is NULL if none has.
 */
struct call_place call_last_place(const struct call_thread *t);

/* Instructions that followed each other in the input, and in one frame. */
struct call_run {
	uint64_t position; /* how many the section's rows hold before them */
	uint64_t insns;
	struct call_moment ended; /* they began at their thread's `now` */
	const struct call_place *start;
};

enum { CALL_NEST_RUNS_MAX = 1024 };

/* One of a series of runs that begins with a call, and ends back in the caller. */
struct call_nested_run {
	uint32_t scope; /* its number */
	uint32_t insns;
	int32_t step; /* 1 after a call, -1 after a return, and 0 if it replaces the top frame */
};

struct call_capture {
	const char *name;	/* the `capture` of its rows, or NULL */
	size_t threads, scopes; /* their numbers are below these */
	struct call_scope *const *scope_list;
	enum call_clock clock;
	uint64_t first_time;
	struct arena *memory; /* for the sink to use; it lasts as long as the scopes */
	enum call_weight weight;
	bool has_fibers;
	bool has_cycles; /* known only if it is `timed`, or weighed by them */
};

/* For each of a capture's scopes, whether it has the name that is searched for. */
const bool *call_scopes_named(const struct call_capture *capture, struct name_search *name);

/*
 * Hears of one capture after another, each from `begin` to `end`. Scopes, places and strings last
 * until that `end`. For each number, `enter` and `leave` nest and balance, and time never falls.
 */
struct call_sink {
	void (*begin)(struct call_sink *s, const struct call_capture *capture);
	/* `at` is the first instruction that was seen in the frame. */
	void (*enter)(struct call_sink *s, const struct call_thread *t,
		      const struct call_scope *scope, const struct call_place *at,
		      enum call_via via);
	void (*leave)(struct call_sink *s, const struct call_thread *t, enum call_until until);
	/* The stack is new, or its pid, tid or comm has changed. May be NULL. */
	void (*rename)(struct call_sink *s, const struct call_thread *t);
	/* The thread's stack was lost, and all its frames have been left. May be NULL. */
	void (*restart)(struct call_sink *s, const struct call_thread *t, const char *reason);
	void (*end)(struct call_sink *s); /* May be NULL. */
	/* For the sink's owner to call: it writes what is left, and frees the sink. */
	void (*close)(struct call_sink *s);
	/* Hears of every run, once the frame that it is in has been entered. May be NULL. */
	void (*ran)(struct call_sink *s, const struct call_thread *t, const struct call_run *run);
	/* Its thread has left this stack for another, or has come back to it. Both may be NULL. */
	void (*park)(struct call_sink *s, const struct call_thread *t);
	void (*resume)(struct call_sink *s, const struct call_thread *t);
	/* Asked before `end`: whether to hear all since `begin` once more. May be NULL. */
	bool (*again)(struct call_sink *s);
	/*
	 * For a sink that only sums weights by stack; else NULL. It may hear of ordinary calls this
	 * way, in place of `enter` and `leave`, and not at all of those that are not selected. The
	 * `insns` of the runs are their weight, and are added to the thread's afterwards.
	 */
	void (*nest)(struct call_sink *s, const struct call_thread *t,
		     const struct call_nested_run *runs, size_t count);
};

enum { CALLS_DEPTH_USUAL = 1024, CALLS_DEPTH_MAX = 65536 };

struct calls_options {
	bool inlines;  /* give inlined functions frames of their own */
	bool timed;    /* use any timestamps; else a thread's time is its count of instructions */
	bool needs_ns; /* fail if there are none in nanoseconds */
	bool straight; /* end a run at each branch that is taken */
	unsigned max_depth; /* from 1 to CALLS_DEPTH_MAX; the sink hears of no deeper frames */
	enum call_weight weight;
	struct name_search *inside; /* select only what runs while this is on the stack; or NULL */
};

struct calls *calls_new(struct programs *programs, const struct calls_options *options);
void calls_free(struct calls *c);

/*
 * Takes in `flow` and `capture` rows, and ignores the other types. All flow rows move the stacks.
 * `selected` has 1 for each that is to count too, and else 0. NULL selects all.
 */
int calls_add(struct calls *c, struct table *t, const uint8_t *selected, struct error *err);
/* Tells the sink of all that was added, and forgets it. Call it at the end of each section. */
int calls_replay(struct calls *c, struct call_sink *sink, struct error *err);
/* Whether flow rows were replayed, but none of them had an instruction. */
bool calls_lacked_insns(const struct calls *c);

/* Raises findings for what the stacks since the last report lack. */
void calls_report(struct calls *c, struct findings *findings);
/* Adds those of an earlier report, in a `finding` table, to the next one. */
void calls_merge_report(struct calls *c, struct table *t);
#endif
