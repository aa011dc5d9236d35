/* Rows as an aligned table under a heading. They are held back to measure the columns. */
#include "base/text.h"
#include "format/internal.h"

enum {
	GAP = 2,
	BAR_WIDTH = 10,
	NARROWEST = 16, /* that a terminal makes a column of text */
	WIDEST = 100,	/* a longer cell pushes its own line out, and no other */
	ROWS_MEASURED = 10000,
	BYTES_HELD = 8 << 20,
};

struct grid_column {
	char *name;
	size_t width;
	bool has_bar;
	bool has_text, has_number; /* a column of only numbers is aligned right */
	struct field *field;	   /* in the current table */
	enum cell_style style;
	VEC(size_t) cells; /* where each row's cell starts in `held`; may be short */
};

struct grid {
	const struct render_options *options;
	VEC(struct grid_column) columns;
	struct buf held; /* cells, each with a NUL. The first is empty, and stands for absent */
	size_t rows;
	bool has_heading;
	struct keyset expected; /* the names of the latest table of no rows */
};

static void add_column(struct grid *g, size_t place, const char *name)
{
	VEC_PUSH(&g->columns, (struct grid_column){ 0 });
	memmove(g->columns.at + place + 1, g->columns.at + place,
		(g->columns.len - 1 - place) * sizeof(*g->columns.at));
	g->columns.at[place] = (struct grid_column){ .name = xstrdup(name) };
	g->has_heading = false;
}

static void drop_columns(struct grid *g)
{
	VEC_EACH(c, &g->columns) {
		free(c->name);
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

/* Spaces stay `pending` until text follows them, so that no line ends in any. */
static void put_cell(const struct grid *g, struct buf *out, const struct grid_column *c,
		     const char *text, size_t *pending)
{
	const struct terminal *terminal = &g->options->terminal;
	size_t len = strlen(text), width = cell_width(text, len);
	size_t spare = c->width > width ? c->width - width : 0;
	bool to_right = c->has_number && !c->has_text;

	*pending += to_right ? spare : 0;
	if (len) {
		cell_add_spaces(out, *pending);
		buf_add(out, text, len);
		if (!to_right)
			terminal_shorten(terminal, out, out->len - len, c->width);
		*pending = 0;
	}
	*pending += GAP + (to_right ? 0 : spare);
	if (c->has_bar && g->has_heading) {
		buf_putc(out, ' ');
		terminal_add_bar(terminal, out, strtod(text, NULL), BAR_WIDTH);
	} else if (c->has_bar) {
		*pending += 1 + BAR_WIDTH;
	}
}

/* Narrows the widest columns of text until a line fits, and adds a bar if there is room. */
static void fit_terminal(struct grid *g)
{
	size_t room = g->options->terminal.width + GAP, used = 0;
	struct grid_column *percent = NULL;

	VEC_EACH(c, &g->columns) {
		c->has_bar = false;
		used += c->width + GAP;
		percent = streq(c->name, "percent") && !c->has_text ? c : percent;
	}
	for (used += percent ? 1 + BAR_WIDTH : 0; used > room;) {
		struct grid_column *widest = NULL;

		VEC_EACH(c, &g->columns)
			if (c->has_text && c->width > (widest ? widest->width : NARROWEST))
				widest = c;
		/* A bar is not worth a name that can no longer be read. */
		if (percent && (!widest || widest->width <= 2 * NARROWEST)) {
			used -= 1 + BAR_WIDTH;
			percent = NULL;
		} else if (widest) {
			widest->width--;
			used--;
		} else {
			break;
		}
	}
	if (percent)
		percent->has_bar = true;
}

static void put_heading(struct grid *g, struct buf *out)
{
	struct buf name = { 0 };
	size_t pending = 0, start = out->len;

	VEC_EACH(c, &g->columns) {
		name.len = 0;
		text_add_printable(&name, c->name, strlen(c->name));
		c->width = MAX(c->width, MIN(cell_width(name.at, name.len), WIDEST));
	}
	if (g->options->terminal.width)
		fit_terminal(g);
	VEC_EACH(c, &g->columns) {
		name.len = 0;
		text_add_printable(&name, c->name, strlen(c->name));
		put_cell(g, out, c, buf_string(&name), &pending);
	}
	terminal_paint(&g->options->terminal, out, start, COLOUR_BOLD);
	buf_putc(out, '\n');
	buf_free(&name);
	g->has_heading = true;
}

void grid_flush(struct grid *g, struct buf *out)
{
	if (g->rows && !g->has_heading)
		put_heading(g, out);
	else if (g->options->terminal.width)
		fit_terminal(g);
	for (size_t row = 0; row < g->rows; row++) {
		size_t pending = 0;

		VEC_EACH(c, &g->columns) {
			size_t at = row < c->cells.len ? c->cells.at[row] : 0;

			put_cell(g, out, c, at ? g->held.at + at : "-", &pending);
		}
		buf_putc(out, '\n');
		line_drain(g->options, out);
	}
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
	cell_add_text(&g->held, v, c->style);
	size_t width = cell_width(g->held.at + start, g->held.len - start);

	buf_putc(&g->held, '\0');
	c->width = MAX(c->width, MIN(width, WIDEST));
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
		put_heading(g, out);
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
