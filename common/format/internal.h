/* What the row formats share. */
#ifndef FORMAT_INTERNAL_H
#define FORMAT_INTERNAL_H
#include "base/hash.h"
#include "base/number.h"
#include "format/cell.h"
#include "format/fit.h"
#include "format/line_internal.h"

/* The distinct headings of one kind among `insn` lines. All zeros is none. */
struct headings {
	struct keyset keys; /* their values, as msgpack */
	struct buf key, texts;
	VEC(struct text_ref) places; /* of each in `texts` */
	size_t longest;
	uint32_t shown; /* the latest */
};

struct render {
	struct render_options options;
	struct line line;
	bool has_rows;
	bool has_header; /* of CSV or TSV */
	struct grid *grid;
	struct buf unfitted; /* lines on their way to a terminal */
	struct headings functions, sources;
};

/* The functions of render_formats, each in the file of its name. csv.c writes TSV too. */
void text_write_rows(struct render *r, struct table *t, struct buf *out);
void text_flush_rows(struct render *r, struct buf *out);
void csv_write_rows(struct render *r, struct table *t, struct buf *out);
void csv_write_header(struct render *r, struct buf *out);
void jsonl_write_rows(struct render *r, struct table *t, struct buf *out);

/* text.c: "[cpu] comm/tid", of those that are known. `v` holds capture, cpu, id, comm and tid. */
void text_put_thread(struct buf *out, const struct value *v);
void text_put_basename(struct buf *out, struct value path);
/* Its base name, in brackets. */
void text_put_binary(const struct terminal *terminal, struct buf *out, struct value path);

/* insn_headings.c: writes the finished line of each row, after any headings that have changed. */
void insn_headings_write(struct render *r, struct buf *out);
/* Frees them. The next line gets its headings anew. */
void insn_headings_reset(struct headings *h);

/* grid.c: rows as an aligned table. Its columns are the options' fields, or all that rows have. */
struct grid *grid_new(const struct render_options *options);
void grid_free(struct grid *g);
void grid_add(struct grid *g, struct table *t, struct buf *out);
/* Notes the columns of a table of no rows. Only grid_put_empty uses them. */
void grid_expect(struct grid *g, const struct table *t);
/* Writes the heading alone, if the columns are known. */
void grid_put_empty(struct grid *g, struct buf *out);
/* Writes the rows that are held back. Later ones go on under the same heading. */
void grid_flush(struct grid *g, struct buf *out);
/* The same, but later ones start a new table. */
void grid_end(struct grid *g, struct buf *out);

static inline bool has(struct value v)
{
	return v.kind != VALUE_ABSENT;
}

/* Nothing at all for an absent value. Inlined, so that `before` and `style` fold away. */
static inline __attribute__((always_inline)) void put(struct buf *out, const char *before,
						      struct value v, enum cell_style style)
{
	if (!has(v))
		return;
	buf_puts(out, before);
	if (v.kind == VALUE_UINT && style == CELL_HEX)
		number_add_address(out, v.u);
	else
		cell_add_text(out, v, style);
}
#endif
