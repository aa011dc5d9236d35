/* What the text of every record type is built from. Private to stream/render. */
#ifndef FORMAT_LAYOUT_H
#define FORMAT_LAYOUT_H
#include "base/number.h"
#include "format/cell.h"
#include "format/line.h"

/* A line in the making. */
struct layout {
	struct line *line;
	bool taken[TABLE_FIELDS_MAX + 1];
};

/* Adds a part for the fields in a list with spaces between. */
struct part *layout_add(struct layout *y, part_format *format, const char *names);
void layout_hide(struct layout *y, const char *names);
/* A field's value after the label, if it has one. */
void layout_add_word(struct layout *y, const char *label, const char *name);
void layout_add_who_and_when(struct layout *y);
/* "sym+off (dso)", or else "dso+off", from four fields in that order. */
void layout_add_place(struct layout *y, const char *label, const char *names);
/* The place of the row's code, and its source line. */
void layout_add_code_place(struct layout *y);
/* Adds name=value for each field that is neither in a part nor hidden. */
void layout_add_rest(struct layout *y);

/* "[cpu] comm/tid", of those that are known. `v` holds capture, cpu, id, comm and tid. */
void layout_put_thread(struct buf *out, const struct value *v);
/* The part of a path after its last slash. */
void layout_put_basename(struct buf *out, struct value path);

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
