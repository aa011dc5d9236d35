/* What the row formats share. */
#ifndef FORMAT_INTERNAL_H
#define FORMAT_INTERNAL_H
#include "format/line_internal.h"

struct render {
	struct render_options options;
	struct line line;
	bool has_header; /* of CSV */
	struct grid *grid;
	/* What the latest headings among `insn` lines say, as msgpack. Empty if there are none. */
	struct buf function_heading, source_heading;
};

/* The functions of render_formats, each in the file of its name. */
void text_write_rows(struct render *r, struct table *t, struct buf *out);
void text_flush_rows(struct render *r, struct buf *out);
void csv_write_rows(struct render *r, struct table *t, struct buf *out);
void csv_write_header(struct render *r, struct buf *out);
void jsonl_write_rows(struct render *r, struct table *t, struct buf *out);

/* grid.c: rows as an aligned table. Its columns are the options' fields, or all that rows have. */
struct grid *grid_new(const struct render_options *options);
void grid_free(struct grid *g);
void grid_add(struct grid *g, struct table *t, struct buf *out);
/* Writes the rows that are held back. Later ones go on under the same heading. */
void grid_flush(struct grid *g, struct buf *out);
/* The same, but later ones start a new table. */
void grid_end(struct grid *g, struct buf *out);

/* cell.c: one value as text for people. */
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
