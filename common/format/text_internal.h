/* The parts that the readable lines of all record types are built from. */
#ifndef FORMAT_TEXT_INTERNAL_H
#define FORMAT_TEXT_INTERNAL_H
#include "base/number.h"
#include "format/internal.h"

/* A line in the making. */
struct text_line {
	struct line *line;
	bool taken[TABLE_FIELDS_MAX + 1]; /* the fields that are in a part, or hidden */
};

/* Adds a part for the fields in a list with spaces between. */
struct line_part *text_line_add(struct text_line *l, part_format *format, const char *names);
void text_line_hide(struct text_line *l, const char *names);
/* A field's value after the label, if it has one. */
void text_line_add_word(struct text_line *l, const char *label, const char *name);
void text_line_add_thread_and_time(struct text_line *l);
/* "sym+off (dso)", or else "dso+off", from four fields in that order. */
void text_line_add_place(struct text_line *l, const char *label, const char *names);
/* The place of the row's code, and its source line. */
void text_line_add_code_place(struct text_line *l);
/* Adds name=value for each field that is not taken, and that the schema does not hide. */
void text_line_add_rest(struct text_line *l);

/* "[cpu] comm/tid", of those that are known. `v` holds capture, cpu, id, comm and tid. */
void text_put_thread(struct buf *out, const struct value *v);
/* The part of a path after its last slash. */
void text_put_basename(struct buf *out, struct value path);

/* Writes the finished line of each `insn` row, after the headings that differ from the last. */
void insn_headings_write(struct render *r, struct buf *out);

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
