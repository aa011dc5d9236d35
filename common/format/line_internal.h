/*
 * Writes a line for each row of a table, from a list of parts. Formatting is slow, so line_finish
 * formats a part once for each value that the table's layout shows it to have, into a pool of text.
 * Neighbouring parts that change together become one segment, and a line is then a few copies:
 *
 *	parts     | thread   | time    | range | branch | symbol | cycles=    | newline |
 *	segments  | FIXED    | BY_SLOT | BY_SLOT                 | BY_DECIMAL | FIXED   |
 *	text      | for all  | per run | per entry               | digits     | for all |
 */
#ifndef FORMAT_LINE_INTERNAL_H
#define FORMAT_LINE_INTERNAL_H
#include "format/render.h"

struct line_part;
/* `values` has one for each of the part's fields. The text must depend on nothing else in a row. */
typedef void part_format(struct buf *out, const struct line_part *p, const struct value *values);

enum part_digits { DIGITS_NONE, DIGITS_DECIMAL, DIGITS_HEX };

struct line_part {
	part_format *format;
	struct field **fields; /* a NULL one is absent */
	size_t field_count;
	const char *label;		 /* for `format` */
	unsigned style;			 /* likewise */
	const struct terminal *terminal; /* likewise */

	/*
	 * A part of one field may set this, if the text of an unsigned value up to `digits_max` is
	 * its digits, with fixed text around them.
	 */
	enum part_digits digits;
	uint64_t digits_max;
};

struct text_ref {
	uint32_t at, len; /* in a pool of bytes */
};

enum { LINE_OVERRUN = 32 };

/* A text to go before each row. The pool must be readable for LINE_OVERRUN bytes past its end. */
struct line_headings {
	const char *bytes;
	const struct text_ref *of_row;
	size_t longest;
};

struct line {
	const struct render_options *options;
	struct table *table;
	VEC(struct line_part) parts;
	VEC(struct line_segment) segments; /* none: go row by row */
	struct buf pool;		   /* the text that the segments copy */
	VEC(struct text_ref) refs;	   /* room for those of a block of lines */
	size_t longest;			   /* of a line, less what is formatted row by row */
};

static inline struct line line_of(const struct render_options *options)
{
	return (struct line){ .options = options };
}

/* Drops the parts, for those of another table. */
void line_start(struct line *l, struct table *t);
/* The part is valid until the next is added. */
struct line_part *line_add(struct line *l, part_format *format, struct field *const *fields,
			   size_t count);
void line_add_text(struct line *l, const char *text);
/* Adds the newline, and formats what can be shared. */
void line_finish(struct line *l);
/* `headings` may be NULL. */
void line_write(struct line *l, uint32_t from, uint32_t to, const struct line_headings *headings,
		struct buf *out);
void line_free(struct line *l);

/* Hands `out` to the options' drain if enough has gathered. */
void line_drain(const struct render_options *options, struct buf *out);
#endif
