/* Rows as CSV: exact, quoted as RFC 4180 asks, and never a formula to a spreadsheet. */
#include "base/text.h"
#include "format/internal.h"
#include "format/json.h"

/* Quotes the printable text from `start` on, if a reader would not take it as one plain cell. */
static void protect(struct buf *out, size_t start)
{
	size_t len = out->len - start;
	const char *text = buf_string(out) + start;
	char first = text[strspn(text, " ")];
	bool formula = first && strchr("=+-@", first);
	/* Some locales split cells at a semicolon. */
	bool quote = !len || strpbrk(text, ",;\"");

	if (!formula && !quote)
		return;
	char *copy = xmemdup(text, len);

	out->len = start;
	buf_puts(out, quote ? "\"" : "");
	buf_puts(out, formula ? "'" : "");
	for (const char *c = copy; *c; c++) {
		if (*c == '"')
			buf_putc(out, '"');
		buf_putc(out, *c);
	}
	buf_puts(out, quote ? "\"" : "");
	free(copy);
}

static void add_cell(struct buf *out, struct value v, enum cell_style style)
{
	size_t start = out->len;

	if (v.kind == VALUE_FLOAT)
		number_add_float(out, v.f);
	else if (v.kind == VALUE_NESTED)
		json_add_value(out, v, JSON_NUMBER);
	else if (v.kind == VALUE_BIN && style == CELL_BYTES)
		text_add_hex(out, v.s, v.len);
	else
		cell_add_text(out, v, style == CELL_SECONDS ? CELL_DECIMAL : style);
	if (value_has_bytes(v))
		protect(out, start);
}

void csv_write_header(struct render *r, struct buf *out)
{
	for (size_t i = 0; i < r->options.field_count && !r->has_header; i++) {
		add_cell(out, value_string(r->options.fields[i]), CELL_DECIMAL);
		buf_putc(out, i + 1 < r->options.field_count ? ',' : '\n');
	}
	r->has_header = true;
}

static void format_csv(struct buf *out, const struct line_part *p, const struct value *v)
{
	if (p->label)
		buf_putc(out, ',');
	add_cell(out, *v, p->style);
}

/* Readers skip an empty line, and would lose the row. */
static void format_only_csv(struct buf *out, const struct line_part *p, const struct value *v)
{
	add_cell(out, v->kind == VALUE_ABSENT ? value_string("") : *v, p->style);
}

void csv_write_rows(struct render *r, struct table *t, struct buf *out)
{
	const struct render_options *options = &r->options;
	struct line *l = &r->line;

	csv_write_header(r, out);
	line_start(l, t);
	for (size_t i = 0; i < options->field_count; i++) {
		struct field *f = table_field(t, options->fields[i]);
		struct line_part *p =
			line_add(l, options->field_count > 1 ? format_csv : format_only_csv, &f, 1);

		p->label = i ? "," : NULL;
		p->style = cell_style_of(f);
		if (p->style == CELL_HEX && options->signed_addresses) {
			p->style = CELL_SIGNED;
			p->digits_max = INT64_MAX;
		}
		p->digits = p->style == CELL_HEX ? DIGITS_HEX : DIGITS_DECIMAL;
	}
	line_finish(l);
	line_write(l, 0, t->rows, out);
}
