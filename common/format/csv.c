/*
 * Rows as CSV or TSV: exact, and never a formula to a spreadsheet. CSV is quoted as RFC 4180 asks.
 * TSV needs no quotes, since a tab in a name is escaped like any other control character.
 */
#include "base/text.h"
#include "format/internal.h"
#include "format/json.h"

/* Guards the printable text from `start` on, if a reader would not take it as one plain cell. */
static void protect(struct buf *out, size_t start, char separator)
{
	size_t len = out->len - start;
	const char *text = buf_string(out) + start;
	bool is_csv = separator == ',';
	/* A spreadsheet would strip quotes from a cell of TSV too. */
	char first = text[strspn(text, is_csv ? " " : " \"")];
	bool formula = first && strchr("=+-@", first);
	/* Some locales split cells at a semicolon. */
	bool quote = is_csv && (!len || strpbrk(text, ",;\""));

	if (!formula && !quote)
		return;
	char *copy = xmemdup(text, len);

	out->len = start;
	buf_puts(out, quote ? "\"" : "");
	buf_puts(out, formula ? "'" : "");
	for (const char *c = copy; *c; c++) {
		if (*c == '"' && quote)
			buf_putc(out, '"');
		buf_putc(out, *c);
	}
	buf_puts(out, quote ? "\"" : "");
	free(copy);
}

static void add_cell(struct buf *out, struct value v, enum cell_style style, char separator)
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
		protect(out, start, separator);
}

static const char *separator_of(const struct render *r)
{
	return r->options.format == RENDER_TSV ? "\t" : ",";
}

void csv_write_header(struct render *r, struct buf *out)
{
	const char *separator = separator_of(r);

	for (size_t i = 0; i < r->options.field_count && !r->has_header; i++) {
		add_cell(out, value_string(r->options.fields[i]), CELL_DECIMAL, *separator);
		buf_puts(out, i + 1 < r->options.field_count ? separator : "\n");
	}
	r->has_header = true;
}

/* The label of each of these parts is the separator. */
static void format_first(struct buf *out, const struct line_part *p, const struct value *v)
{
	add_cell(out, *v, p->style, *p->label);
}

static void format_later(struct buf *out, const struct line_part *p, const struct value *v)
{
	buf_putc(out, *p->label);
	format_first(out, p, v);
}

/* Readers of CSV skip an empty line, and would lose the row. */
static void format_only(struct buf *out, const struct line_part *p, const struct value *v)
{
	add_cell(out, v->kind == VALUE_ABSENT ? value_string("") : *v, p->style, *p->label);
}

void csv_write_rows(struct render *r, struct table *t, struct buf *out)
{
	const struct render_options *options = &r->options;
	struct line *l = &r->line;

	csv_write_header(r, out);
	line_start(l, t);
	for (size_t i = 0; i < options->field_count; i++) {
		struct field *f = table_field(t, options->fields[i]);
		part_format *first = options->field_count > 1 ? format_first : format_only;
		struct line_part *p = line_add(l, i ? format_later : first, &f, 1);

		p->label = separator_of(r);
		p->style = cell_style_of(f);
		if (p->style == CELL_HEX && options->signed_addresses) {
			p->style = CELL_SIGNED;
			p->digits_max = INT64_MAX;
		}
		p->digits = p->style == CELL_HEX ? DIGITS_HEX : DIGITS_DECIMAL;
	}
	line_finish(l);
	line_write(l, 0, t->rows, NULL, out);
}
