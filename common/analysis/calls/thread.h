/* A thread of the traced machine, and the outputs that hear of its frames. */
#ifndef ANALYSIS_CALLS_THREAD_H
#define ANALYSIS_CALLS_THREAD_H
#include "analysis/calls/blocks.h"
#include "analysis/calls/cpu_clock.h"

/* How a frame began. */
enum via { VIA_CALL, VIA_TAIL_CALL, VIA_INLINE, VIA_EXCEPTION, VIA_SIGNAL, VIA_UNSEEN };
/* How it ended. */
enum until { UNTIL_RETURN, UNTIL_TAIL_CALL, UNTIL_UNWIND, UNTIL_GAP, UNTIL_END };

static inline const char *via_name(enum via via)
{
	static const char *const names[] = { "call",	  "tail-call", "inline",
					     "exception", "signal",    "unseen" };

	return names[via];
}

static inline const char *until_name(enum until until)
{
	static const char *const names[] = { "return", "tail-call", "unwind", "gap", "end" };

	return names[until];
}

struct call_thread {
	uint32_t number;	   /* from 0, within the capture */
	int32_t cpu, pid, tid, el; /* -1 if unknown */
	const char *comm;
	uint64_t insns; /* run so far */
	struct moment now;
};

/* What is known of a capture before its first frame. */
struct replay_info {
	size_t threads;
	enum clock_unit unit;
	uint64_t first_time;
};

/*
 * An output. For each thread, `enter` and `leave` nest and balance, and time never falls.
 * Scopes and strings last until the capture's end. The calls from `rename` on may be NULL.
 */
struct call_sink {
	void (*begin)(struct call_sink *s, const struct replay_info *info);
	/* `at` is the first block seen in the frame. */
	void (*enter)(struct call_sink *s, const struct call_thread *t, const struct scope *scope,
		      const struct call_block *at, enum via via);
	void (*leave)(struct call_sink *s, const struct call_thread *t, enum until until);
	/* The thread is new, or its pid or comm has changed. */
	void (*rename)(struct call_sink *s, const struct call_thread *t);
	/* Its stack was lost, and all frames have been left. */
	void (*restart)(struct call_sink *s, const struct call_thread *t, const char *reason);
};
#endif
