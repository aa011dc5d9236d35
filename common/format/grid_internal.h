/* The columns of an aligned table, and how a terminal shows them. */
#ifndef FORMAT_GRID_INTERNAL_H
#define FORMAT_GRID_INTERNAL_H
#include "format/cell.h"
#include "format/terminal.h"

struct grid_column {
	char *name, *heading;	   /* the second is printable */
	size_t width;		   /* of the heading or the widest cell */
	size_t base_width;	   /* for paths: of the widest base name */
	size_t padded_width;	   /* of the widest cell that was written */
	bool has_text, has_number; /* a column of only numbers is aligned right */
	struct field *field;	   /* in the current table */
	enum cell_style style;
	VEC(size_t) cells; /* where each row's cell starts in the grid's text; may be short */

	/* Set by grid_fit. */
	size_t shown_width, bar_width;
	bool shows_base;
	bool starts_part; /* it goes below the columns before it */
};

bool grid_holds_source(const struct grid_column *c);
void grid_measure_base(struct grid_column *c, const char *cell);
/* Lays the columns out for a terminal's width, or with 0 for a pipe. Returns the gap between. */
size_t grid_fit(struct grid_column *columns, size_t count, size_t room);
enum colour grid_colour_of(const struct grid_column *c, const char *cell);
#endif
