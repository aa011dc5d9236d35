#include "format/render.h"

#include "format/cell.h"
#include "format/grid.h"
#include "format/insn_headings.h"
#include "format/json.h"
#include "format/text.h"
#include "table/schema.h"

struct render {
	struct render_options options;
	struct line line;
	struct grid *grid;
	struct headings listing;
	bool headed; /* CSV */
};

struct render *render_new(const struct render_options *options)
{
	struct render *r = xcalloc(1, sizeof(*r));

	r->options = *options;
	r->line.options = &r->options;
	r->grid = grid_new(&r->options);
	return r;
}

void render_free(struct render *r)
{
	line_free(&r->line);
	grid_free(r->grid);
	headings_free(&r->listing);
	free(r);
}

static void csv_header(struct render *r, struct buf *out)
{
	for (size_t i = 0; i < r->options.field_count && !r->headed; i++) {
		cell_add_csv(out, value_string(r->options.fields[i]), CELL_DECIMAL);
		buf_putc(out, i + 1 < r->options.field_count ? ',' : '\n');
	}
	r->headed = true;
}

static void format_csv(struct buf *out, const struct part *p, const struct value *v)
{
	if (p->label)
		buf_putc(out, ',');
	cell_add_csv(out, *v, p->style);
}

/* Readers skip an empty line, and would lose the row. */
static void format_only_csv(struct buf *out, const struct part *p, const struct value *v)
{
	cell_add_csv(out, v->kind == VALUE_ABSENT ? value_string("") : *v, p->style);
}

static void csv_parts(struct line *l)
{
	const struct render_options *options = l->options;

	for (size_t i = 0; i < options->field_count; i++) {
		struct field *f = table_field(l->table, options->fields[i]);
		struct part *p =
			line_add(l, options->field_count > 1 ? format_csv : format_only_csv, &f, 1);

		p->label = i ? "," : NULL;
		p->style = cell_style_of(f);
		if (p->style == CELL_HEX && options->signed_addresses) {
			p->style = CELL_SIGNED;
			p->digits_max = INT64_MAX;
		}
		p->digits = p->style == CELL_HEX ? DIGITS_HEX : DIGITS_DECIMAL;
	}
}

static void format_member(struct buf *out, const struct part *p, const struct value *v)
{
	if (v->kind == VALUE_ABSENT)
		return;
	buf_puts(out, p->label);
	json_add_value(out, *v, p->style);
}

static void format_hints(struct buf *out, const struct part *p, const struct value *v)
{
	size_t start = out->len;

	for (size_t i = 0; i < p->field_count; i++) {
		if (v[i].kind == VALUE_ABSENT)
			continue;
		buf_puts(out, out->len == start ? ",\"$hints\":{" : ",");
		json_add_string(out, p->fields[i]->name, strlen(p->fields[i]->name));
		buf_puts(out, ":\"");
		buf_puts(out, hint_word(p->fields[i]->hint));
		buf_putc(out, '"');
	}
	if (out->len > start)
		buf_putc(out, '}');
}

static void add_member(struct line *l, struct field *f, struct buf *key)
{
	struct part *p = line_add(l, format_member, &f, 1);

	key->len = 0;
	buf_putc(key, f == l->table->fields ? '{' : ',');
	json_add_string(key, f->name, strlen(f->name));
	buf_putc(key, ':');
	p->label = arena_copy(&l->table->arena, key->at, key->len);
	p->style = json_spelling_of(f->name, field_hint(f));
	p->digits = p->style == JSON_HEX_STRING ? DIGITS_HEX : DIGITS_DECIMAL;
	if (p->style == JSON_NUMBER)
		p->digits_max = JSON_EXACT_MAX;
}

/* `type` comes first, and no field twice. Returns how many. */
static size_t choose_members(struct line *l, struct field **fields)
{
	struct table *t = l->table;
	bool chosen[COUNT_OF(t->fields)] = { true };
	size_t count = 1;

	if (!l->options->fields || t->type[0] == '$') {
		schema_arrange(t, fields);
		return t->field_count;
	}
	fields[0] = t->fields;
	for (size_t i = 0; i < l->options->field_count; i++) {
		struct field *f = table_field(t, l->options->fields[i]);

		if (f && !chosen[f - t->fields]) {
			chosen[f - t->fields] = true;
			fields[count++] = f;
		}
	}
	return count;
}

static void json_parts(struct line *l)
{
	struct field *fields[COUNT_OF(l->table->fields)];
	size_t count = choose_members(l, fields), hinted = 0;
	struct buf key = { 0 };

	for (size_t i = 0; i < count; i++) {
		add_member(l, fields[i], &key);
		if (field_hint(fields[i]) != hint_of_name(fields[i]->name))
			fields[hinted++] = fields[i];
	}
	line_add(l, format_hints, fields, hinted);
	line_add_text(l, "}");
	buf_free(&key);
}

void render_table(struct render *r, struct table *t, struct buf *out)
{
	const struct render_options *options = &r->options;

	if (!t->rows ||
	    (options->format != RENDER_JSONL && !options->context && type_is_context(t->type)))
		return;
	if (options->format == RENDER_TEXT && (options->fields || streq(t->type, "stat"))) {
		grid_add(r->grid, t, out);
		return;
	}
	line_start(&r->line, t);
	if (options->format == RENDER_JSONL) {
		json_parts(&r->line);
	} else if (options->format == RENDER_CSV) {
		csv_header(r, out);
		csv_parts(&r->line);
	} else {
		grid_end(r->grid, out);
		render_text_parts(&r->line);
	}
	line_finish(&r->line);
	if (options->format == RENDER_TEXT && streq(t->type, "insn")) {
		headings_write(&r->listing, &r->line, out);
		return;
	}
	headings_interrupt(&r->listing);
	line_write(&r->line, 0, t->rows, out);
}

void render_flush(struct render *r, struct buf *out)
{
	if (r->options.format == RENDER_CSV)
		csv_header(r, out);
	grid_flush(r->grid, out);
}
