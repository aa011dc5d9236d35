/* What a person at a terminal gets, and a pipe does not: colour, bars, and lines that fit. */
#ifndef FORMAT_TERMINAL_H
#define FORMAT_TERMINAL_H
#include "base/buf.h"

/* All zeros is no terminal, for which nothing is changed. */
struct terminal {
	unsigned width;
	bool has_colour, has_unicode;
};

struct terminal terminal_of(int fd);

enum colour {
	COLOUR_NONE,
	COLOUR_BOLD,
	COLOUR_DIM,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_YELLOW,
	COLOUR_CYAN
};

/* Colours the text from `start` on. */
void terminal_paint(const struct terminal *t, struct buf *out, size_t start, enum colour colour);
/* Shortens the printable text from `start` on in its middle, to at most `width` characters. */
void terminal_shorten(const struct terminal *t, struct buf *out, size_t start, size_t width);
/* Appends a name from a capture as printable text, in what is left of the line after `used`. */
void terminal_add_name(const struct terminal *t, struct buf *out, const char *name, size_t used);
/* Appends a bar that fills `width` characters at 100 percent, and spaces after it. */
void terminal_add_bar(const struct terminal *t, struct buf *out, double percent, size_t width);
/* Appends whole lines. One that is too long has its long words shortened, and is then folded. */
void terminal_add_lines(const struct terminal *t, struct buf *out, const char *text, size_t len);
#endif
