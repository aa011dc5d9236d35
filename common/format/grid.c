/* Rows as an aligned table under a heading. They are held back to measure the columns. */
#include "base/path.h"
#include "base/text.h"
#include "format/grid_internal.h"
#include "format/internal.h"

enum {
	WIDEST = 100, /* a longer cell pushes its own line out, and no other */
	ROWS_MEASURED = 10000,
	BYTES_HELD = 8 << 20,
};

struct grid {
	const struct render_options *options;
	VEC(struct grid_column) columns;
	struct buf held; /* cells, each with a NUL. The first is empty, and stands for absent */
	size_t rows;
	bool has_heading;
	size_t gap;		/* between columns */
	struct keyset expected; /* the names of the latest table of no rows */
};

static void add_column(struct grid *g, size_t place, const char *name)
{
	struct buf heading = { 0 };

	VEC_PUSH(&g->columns, (struct grid_column){ 0 });
	memmove(g->columns.at + place + 1, g->columns.at + place,
		(g->columns.len - 1 - place) * sizeof(*g->columns.at));
	text_add_printable(&heading, name, strlen(name));
	g->columns.at[place] = (struct grid_column){
		.name = xstrdup(name),
		.heading = xstrdup(buf_string(&heading)),
		.width = MIN(cell_width(heading.at, heading.len), WIDEST),
	};
	buf_free(&heading);
	g->has_heading = false;
}

static void drop_columns(struct grid *g)
{
	VEC_EACH(c, &g->columns) {
		free(c->name);
		free(c->heading);
		VEC_FREE(&c->cells);
	}
	g->columns.len = 0;
}

struct grid *grid_new(const struct render_options *options)
{
	struct grid *g = xcalloc(1, sizeof(*g));

	g->options = options;
	buf_putc(&g->held, '\0');
	return g;
}

void grid_free(struct grid *g)
{
	drop_columns(g);
	VEC_FREE(&g->columns);
	buf_free(&g->held);
	keyset_free(&g->expected);
	free(g);
}

static const char *text_of(const struct grid *g, const struct grid_column *c, size_t row)
{
	size_t at = row < c->cells.len ? c->cells.at[row] : 0;

	return !at ? "-" : c->shows_base ? path_base(g->held.at + at) : g->held.at + at;
}

/* Returns its width. A number is never shortened. */
static size_t add_shortened(const struct grid *g, struct buf *out, const struct grid_column *c,
			    const char *text)
{
	size_t start = out->len;

	buf_puts(out, text);
	if (c->has_text)
		fit_shorten(&g->options->terminal, out, start,
			    grid_holds_source(c) ? FIT_PROSE : FIT_NAME, c->shown_width);
	return cell_width(buf_string(out) + start, out->len - start);
}

/* A name that loses a long list in brackets may end up far shorter than it had to be. */
static void measure_shortened(const struct grid *g, struct grid_column *c)
{
	struct buf cell = { 0 };

	if (c->shown_width == c->width) {
		c->padded_width = c->width;
		return;
	}
	c->padded_width = MIN(MAX(c->padded_width, strlen(c->heading)), c->shown_width);
	for (size_t row = 0; row < g->rows; row++, cell.len = 0) {
		size_t width = add_shortened(g, &cell, c, text_of(g, c, row));

		c->padded_width = MAX(c->padded_width, width);
	}
	buf_free(&cell);
}

/* Spaces stay `pending` until text follows them, so that no line ends in any. */
static void put_cell(const struct grid *g, struct buf *out, const struct grid_column *c,
		     const char *text, enum colour colour, size_t *pending)
{
	size_t width = cell_width(text, strlen(text));
	bool to_right = c->has_number && !c->has_text;

	*pending += to_right && c->padded_width > width ? c->padded_width - width : 0;
	if (*text) {
		cell_add_spaces(out, *pending);
		size_t start = out->len;

		width = add_shortened(g, out, c, text);
		terminal_paint(&g->options->terminal, out, start, colour);
		*pending = 0;
	}
	*pending += g->gap + (!to_right && c->padded_width > width ? c->padded_width - width : 0);
}

static void put_value(const struct grid *g, struct buf *out, const struct grid_column *c,
		      size_t row, size_t *pending)
{
	const struct terminal *terminal = &g->options->terminal;
	const char *text = text_of(g, c, row);

	put_cell(g, out, c, text, terminal->has_colour ? grid_colour_of(c, text) : COLOUR_NONE,
		 pending);
	if (!c->bar_width)
		return;
	buf_putc(out, ' ');
	size_t bar = terminal_add_bar(terminal, out, strtod(text, NULL), c->bar_width);

	out->len -= !bar;
	*pending += c->bar_width - bar + !bar;
}

/* The columns from `first` up to `end` are one part of the table. Each part has column 0. */
static bool is_in_part(size_t column, size_t first, size_t end)
{
	return !column || (column >= first && column < end);
}

static void put_heading(const struct grid *g, struct buf *out, size_t first, size_t end)
{
	size_t pending = 0, start = out->len;

	for (size_t i = 0; i < end; i++) {
		const struct grid_column *c = &g->columns.at[i];

		if (!is_in_part(i, first, end))
			continue;
		put_cell(g, out, c, c->heading, COLOUR_NONE, &pending);
		pending += c->bar_width ? 1 + c->bar_width : 0;
	}
	terminal_paint(&g->options->terminal, out, start, COLOUR_HEADING);
	buf_putc(out, '\n');
}

/* Writes the rows that are held. On a terminal, a table that is too wide comes in parts. */
static void put_rows(struct grid *g, struct buf *out)
{
	size_t count = g->columns.len;

	g->gap = grid_fit(g->columns.at, count, g->options->terminal.width);
	VEC_EACH(c, &g->columns)
		measure_shortened(g, c);
	for (size_t first = 0, end; !first || first < count; first = MAX(end, 1)) {
		for (end = MIN(first + 1, count); end < count && !g->columns.at[end].starts_part;)
			end++;
		bool is_whole = !first && end == count;

		if (!is_whole && g->has_heading)
			buf_putc(out, '\n');
		if (!is_whole || !g->has_heading)
			put_heading(g, out, first, end);
		g->has_heading = true;
		for (size_t row = 0; row < g->rows; row++) {
			size_t pending = 0;

			for (size_t i = 0; i < end; i++)
				if (is_in_part(i, first, end))
					put_value(g, out, &g->columns.at[i], row, &pending);
			buf_putc(out, '\n');
			line_drain(g->options, out);
		}
	}
}

void grid_flush(struct grid *g, struct buf *out)
{
	if (g->rows)
		put_rows(g, out);
	VEC_EACH(c, &g->columns)
		c->cells.len = 0;
	g->held.len = 1;
	g->rows = 0;
}

void grid_end(struct grid *g, struct buf *out)
{
	grid_flush(g, out);
	drop_columns(g);
}

static size_t find_column(const struct grid *g, const char *name)
{
	size_t place = 0;

	while (place < g->columns.len && !streq(g->columns.at[place].name, name))
		place++;
	return place;
}

/* A field that earlier rows lacked goes in after the one that it follows here. */
static void adopt_fields(struct grid *g, struct table *t, struct buf *out)
{
	size_t next = 0;

	if (g->columns.len > TABLE_FIELDS_MAX)
		grid_end(g, out);
	for (unsigned i = 1; i < t->field_count; i++) {
		size_t place = find_column(g, t->fields[i].name);

		if (place == g->columns.len)
			add_column(g, place = next, t->fields[i].name);
		next = place + 1;
	}
}

static void hold_cell(struct grid *g, struct grid_column *c, struct value v)
{
	size_t start = g->held.len;

	if (v.kind == VALUE_ABSENT)
		return;
	if (g->options->terminal.width && value_is_text(v) && grid_holds_source(c))
		text_add_source(&g->held, v.s, v.len);
	else
		cell_add_text(&g->held, v, c->style);
	size_t width = cell_width(g->held.at + start, g->held.len - start);

	buf_putc(&g->held, '\0');
	c->width = MAX(c->width, MIN(width, WIDEST));
	if (g->options->terminal.width)
		grid_measure_base(c, g->held.at + start);
	c->has_text |= value_has_bytes(v);
	c->has_number |= !value_has_bytes(v);
	while (c->cells.len < g->rows)
		VEC_PUSH(&c->cells, 0);
	VEC_PUSH(&c->cells, start);
}

static void add_chosen_columns(struct grid *g)
{
	while (g->columns.len < g->options->field_count)
		add_column(g, g->columns.len, g->options->fields[g->columns.len]);
}

void grid_expect(struct grid *g, const struct table *t)
{
	keyset_clear(&g->expected);
	for (unsigned i = 1; i < t->field_count; i++)
		keyset_intern(&g->expected, t->fields[i].name);
}

void grid_put_empty(struct grid *g, struct buf *out)
{
	add_chosen_columns(g);
	for (uint32_t i = 0; !g->options->fields && i < keyset_count(&g->expected); i++)
		add_column(g, i, keyset_key(&g->expected, i));
	if (g->columns.len)
		put_rows(g, out);
	drop_columns(g);
	keyset_clear(&g->expected);
}

void grid_add(struct grid *g, struct table *t, struct buf *out)
{
	if (g->options->fields)
		add_chosen_columns(g);
	else
		adopt_fields(g, t, out);
	VEC_EACH(c, &g->columns) {
		c->field = table_field(t, c->name);
		c->style = cell_style_of(c->field);
	}
	for (uint32_t row = 0; row < t->rows; row++) {
		VEC_EACH(c, &g->columns)
			hold_cell(g, c, field_get(t, c->field, row));
		if (++g->rows == ROWS_MEASURED || g->held.len > BYTES_HELD)
			grid_flush(g, out);
	}
}
