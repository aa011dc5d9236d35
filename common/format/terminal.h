/* What a person at a terminal gets, and a pipe does not: colour and bars. fit.h has the widths. */
#ifndef FORMAT_TERMINAL_H
#define FORMAT_TERMINAL_H
#include "base/buf.h"

/* All zeros is no terminal, for which nothing is changed. */
struct terminal {
	unsigned width;
	bool has_colour, has_unicode;
};

struct terminal terminal_of(int fd);
/*
 * Says that the pipe at `fd` leads to this terminal, as a pager's does. terminal_of then takes it
 * for one, here and in the programs that this one starts.
 */
void terminal_claim_pipe(int fd, const struct terminal *t);

/* Named for their use, so that a thing has the same colour in every recipe. */
enum colour {
	COLOUR_NONE,
	COLOUR_HEADING,
	COLOUR_DETAIL, /* what the eye should skip */
	COLOUR_FUNCTION,
	COLOUR_SOURCE,
	COLOUR_BAD, /* a failure, a loss, or a high cost */
	COLOUR_NOTABLE,
	COLOUR_GOOD,
	COLOUR_BAR,
	COLOUR_OPTION, /* something to type */
};

#define TERMINAL_END_OF_COLOUR "\033[m"

void terminal_insert_colour(struct buf *out, size_t start, enum colour colour);

/* Colours the text from `start` on, which must have no colour yet. */
static inline void terminal_paint(const struct terminal *t, struct buf *out, size_t start,
				  enum colour colour)
{
	if (t->has_colour && colour != COLOUR_NONE && start < out->len)
		terminal_insert_colour(out, start, colour);
}

/* Appends a bar that is `width` characters long at 100 percent, and returns its length. */
size_t terminal_add_bar(const struct terminal *t, struct buf *out, double percent, size_t width);
#endif
