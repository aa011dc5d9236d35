/* One value as text for people, and padding. */
#ifndef FORMAT_CELL_H
#define FORMAT_CELL_H
#include "base/buf.h"
#include "table/table.h"

enum cell_style {
	CELL_DECIMAL,
	CELL_HEX,
	CELL_SECONDS,
	CELL_SIGNED, /* an unsigned value, read as two's complement */
	CELL_BYTES,  /* a bin is data, not a name */
};

/* By the field's hint and name. The field may be NULL. */
enum cell_style cell_style_of(const struct field *f);
/* On one line, and safe for a terminal. Nothing for an absent value. */
void cell_add_text(struct buf *out, struct value v, enum cell_style style);
/* The characters in UTF-8 text. */
size_t cell_width(const char *text, size_t len);
void cell_add_spaces(struct buf *out, size_t count);
/* Pads the text from `start` on with spaces, after or before it. */
void cell_pad_right(struct buf *out, size_t start, size_t width);
void cell_pad_left(struct buf *out, size_t start, size_t width);
#endif
