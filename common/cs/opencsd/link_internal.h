/*
 * OpenCSD runs in a child process, because damaged trace can crash or stall it, and because its
 * global state is not safe for threads. Parent and child share some memory, and take turns with it:
 * a byte on a socket hands it over. So the child's notes are still there if it dies.
 */
#ifndef CS_OPENCSD_LINK_INTERNAL_H
#define CS_OPENCSD_LINK_INTERNAL_H
#include "cs/flow/flow.h"

#include <sys/types.h>

enum { OPENCSD_DATA_MAX = 256 << 10, OPENCSD_NOTES_MAX = 1024, OPENCSD_CODE_BYTES = 4096 };

enum opencsd_note_kind {
	NOTE_RANGE,
	NOTE_NO_CODE,
	NOTE_Q,
	NOTE_ADDRESS, /* as a packet states it */
	NOTE_TARGET,  /* as an exception implies it */
	NOTE_CONFIRM, /* a packet stated where the last range ended or led */
	NOTE_NO_TARGET,
	NOTE_CONTEXT,
	NOTE_FIRST_TIMESTAMP,
	NOTE_TIMESTAMP,
	NOTE_CYCLES,
	NOTE_EXCEPTION,
	NOTE_EXCEPTION_RETURN,
	NOTE_TRACE_ON,
	NOTE_EVENTS,
	NOTE_TRIGGER,
	NOTE_TRANSACTION,
	NOTE_STIMULUS,
	NOTE_SYNC,
	NOTE_SKIPPED,
	NOTE_PADDING,
	NOTE_CUT,
	NOTE_LOSS,
	NOTE_PACKET,
};

/* What closed a range. */
enum opencsd_closer { CLOSED_BY_N, CLOSED_BY_E, CLOSED_BY_EXCEPTION, CLOSED_BY_Q };

/* One thing that the trace said, in our own terms. */
struct opencsd_note {
	enum opencsd_note_kind kind;
	int32_t position; /* of the current packet, in `data`; negative if it began before */
	uint64_t start;	  /* any address; a stimulus's master and channel */
	uint64_t end;
	uint64_t value; /* ticks, cycles, a number, a count of bytes, a payload, a Q's target */
	uint32_t insns; /* or the bits in a stimulus; or a packet's cs_packet_error */
	uint8_t isa, last_size, closer;
	bool marker;
	struct cs_context context;
};

struct opencsd_packet {
	uint8_t bytes[32];
	char text[224];
};

struct opencsd_shared {
	/* From the parent. */
	bool restart, last, packets, wants_first_timestamp;
	struct cs_unit unit;
	struct clock clock;
	uint32_t len;
	uint8_t data[OPENCSD_DATA_MAX];
	uint64_t generation;  /* changes whenever the code that the child holds may be stale */
	uint64_t from, until; /* the times for which the view of the code holds */
	uint64_t parent_generation; /* the view's own, as last seen */
	uint32_t code_len;
	uint8_t code[OPENCSD_CODE_BYTES];

	/* From the child. */
	enum { CHILD_DONE, CHILD_NEEDS_VIEW, CHILD_NEEDS_CODE, CHILD_REFUSES } request;
	uint64_t code_address;
	int32_t position;
	uint32_t note_count;
	struct opencsd_note notes[OPENCSD_NOTES_MAX];
	struct opencsd_packet packet_of_note[OPENCSD_NOTES_MAX];
};

struct opencsd_link {
	struct opencsd_shared *shared;
	int socket;
	pid_t child;
};

/* Starts a child, which calls `serve` at its first turn. On failure: NULL, with errno set. */
struct opencsd_link *opencsd_link_new(void (*serve)(const struct opencsd_link *link));
void opencsd_link_free(struct opencsd_link *link);

/* Hands the turn to the other side and waits to get it back. Returns false if that side is gone. */
bool opencsd_link_exchange(const struct opencsd_link *link);

/* For the child, after a failure: if memory ran out, it ends so that its parent says so. */
void opencsd_link_check_memory(void);

/* What the child does: decodes whatever it is given, until the parent is gone. */
void opencsd_serve(const struct opencsd_link *link);
#endif
