/* Headings among `insn` lines, for thread, function and source line. */
#include "base/text.h"
#include "format/internal.h"

enum { CAPTURE, CPU, ID, COMM, TID, SYM, DSO, LINE, INLINED, SOURCE_TEXT, FIELDS };

static const char *const field_names[FIELDS] = {
	"capture", "cpu", "id", "comm", "tid", "sym", "dso", "line", "inlined", "source_text"
};

/* Stores the values in `latest`, and says whether they differ from those that it held. */
static bool changes(struct buf *latest, const struct value *v, size_t count)
{
	size_t old = latest->len;

	for (size_t i = 0; i < count; i++)
		value_pack(latest, v[i]);
	bool same = latest->len == 2 * old && !memcmp(latest->at, latest->at + old, old);

	buf_consume(latest, old);
	return !same;
}

static void put_function(const struct terminal *terminal, struct buf *out, const struct value *v,
			 struct value time)
{
	size_t start = out->len;

	text_put_thread(out, v);
	put(out, out->len > start ? " " : "", time, CELL_SECONDS);
	put(out, out->len > start ? " <" : "<", v[SYM], CELL_DECIMAL);
	buf_puts(out, has(v[SYM]) ? ">" : "");
	if (has(v[DSO])) {
		buf_puts(out, out->len > start ? " (" : "(");
		text_put_basename(out, v[DSO]);
		buf_putc(out, ')');
	}
	terminal_paint(terminal, out, start, COLOUR_BOLD);
	if (out->len > start)
		buf_puts(out, ":\n");
}

static void put_source(const struct terminal *terminal, struct buf *out, const struct value *v)
{
	size_t start = out->len;

	if (!has(v[LINE]))
		return;
	text_put_basename(out, v[LINE]);
	put(out, " (inlined ", v[INLINED], CELL_DECIMAL);
	buf_puts(out, has(v[INLINED]) ? ")" : "");
	if (value_is_text(v[SOURCE_TEXT]) && v[SOURCE_TEXT].len) {
		buf_puts(out, "  ");
		text_add_source(out, v[SOURCE_TEXT].s, v[SOURCE_TEXT].len);
	}
	terminal_paint(terminal, out, start, COLOUR_GREEN);
	buf_putc(out, '\n');
}

static bool all_same(const struct value *a, const struct value *b)
{
	for (size_t i = FIELDS; i--;)
		if (!value_same(a[i], b[i]))
			return false;
	return true;
}

void insn_headings_write(struct render *r, struct buf *out)
{
	struct line *l = &r->line;
	struct table *t = l->table;
	struct field *fields[FIELDS], *time = table_field(t, "time");
	struct value v[FIELDS], before[FIELDS];
	uint32_t written = 0;

	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = table_field(t, field_names[i]);
	for (uint32_t row = 0; row < t->rows; row++) {
		for (size_t i = 0; i < FIELDS; i++)
			v[i] = field_get(t, fields[i], row);
		if (row && all_same(v, before))
			continue;
		memcpy(before, v, sizeof(v));
		line_write(l, written, row, out);
		written = row;
		if (changes(&r->function_heading, v, LINE)) {
			put_function(&r->options.terminal, out, v, field_get(t, time, row));
			r->source_heading.len = 0;
		}
		if (changes(&r->source_heading, v + LINE, FIELDS - LINE))
			put_source(&r->options.terminal, out, v);
	}
	line_write(l, written, t->rows, out);
}
