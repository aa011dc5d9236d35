/*
 * Makes text fit a terminal's width. With no terminal, nothing is changed.
 *
 * Whoever writes a line marks the parts that may be shortened, and then ends it with fit_end_line,
 * which knows how much room there is. The marks are control characters, so all text must have been
 * made printable.
 */
#ifndef FORMAT_FIT_H
#define FORMAT_FIT_H
#include "format/terminal.h"

enum fit_mark {
	FIT_NAME = 1, /* loses its middle */
	FIT_PROSE,    /* loses its end */
	FIT_SPARE,    /* is left out before anything is shortened */
};

void fit_insert_mark(struct buf *out, size_t start, enum fit_mark mark);

/* Marks the plain text from `start` on, and colours it. */
static inline void fit_mark(const struct terminal *t, struct buf *out, size_t start,
			    enum fit_mark mark, enum colour colour)
{
	if (t->width && start < out->len) {
		fit_insert_mark(out, start, mark);
		terminal_paint(t, out, start, colour);
	}
}

/* The same for the name in the instruction that ends the text, as in "bl 0x400 <main>". */
void fit_mark_target(const struct terminal *t, struct buf *out, size_t start, enum fit_mark mark,
		     enum colour colour);

/*
 * Ends the line that began at `start`. If it is too long even with its marked parts shortened, it
 * is folded at spaces, and goes on after `indent`. Returns the number of lines.
 */
size_t fit_end_line(const struct terminal *t, struct buf *out, size_t start, size_t indent);
/* Appends whole lines, and does the same to each. */
void fit_add_lines(const struct terminal *t, struct buf *out, const struct buf *lines,
		   size_t indent);

/* Shortens the plain text from `start` on to at most `width` characters, at once. */
void fit_shorten(const struct terminal *t, struct buf *out, size_t start, enum fit_mark how,
		 size_t width);
#endif
