/* How a tool speaks to its user. */
#ifndef TOOL_MESSAGES_H
#define TOOL_MESSAGES_H
#include "base/buf.h"
#include "base/error.h"
#include "format/terminal.h"

enum { EXIT_USAGE = 2 };

/* Set by --strict, which every tool takes: any loss is a failure. */
extern bool tool_strict;

const char *tool_name(void);

/* Prints after the tool's name. The text is made printable, so it may hold names from a capture. */
void tool_warn(const char *format, ...) PRINTF_LIKE(1);
/* The same without the name, for the further lines of one message. */
void tool_note(const char *format, ...) PRINTF_LIKE(1);
/* For a message that the caller lays out: this starts it, and the next prints its whole lines. */
void tool_add_name(const struct terminal *t, struct buf *out, enum colour colour);
void tool_say(const struct buf *message);
/*
 * Prints the error and returns EXIT_FAILURE. With ARMTRACE_OWN_FAILURES in the environment, as the
 * front door sets it, one that comes from an earlier stage is not printed again.
 */
int tool_fail(const struct error *err);
/* The same, but only the start of an earlier stage's error, which the last tells whole. */
int tool_fail_briefly(const struct error *err);
/* Whether tool_fail would print it. */
bool tool_tells_of(const struct error *err);
/* Prints the complaint, points at --help, and exits with EXIT_USAGE. */
_Noreturn void tool_usage_error(const char *format, ...) PRINTF_LIKE(1);
/* For a result that is not text: bad usage if `output` is NULL or "-", and stdout is a terminal. */
void tool_refuse_terminal(const char *output, const char *what);

/*
 * Shows how many bytes of `what` are done, if stderr is a terminal and the work has taken a second.
 * `total` may be UNKNOWN. The line goes away before any message, and at exit. All that this
 * writes starts and ends with a carriage return, by which it can be told from messages.
 */
void tool_progress(const char *what, uint64_t done, uint64_t total);
#define TOOL_NO_PROGRESS "\r\033[K\r"

/* Writes the text to standard output, and empties it. */
int tool_print(struct buf *text, struct error *err);
#endif
