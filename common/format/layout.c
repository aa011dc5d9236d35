#include "format/layout.h"

#include "base/text.h"
#include "table/schema.h"

enum { THREAD_WIDTH = 20, TIME_WIDTH = 15, PART_FIELDS_MAX = 16 };

/* Marks the fields in a list with spaces between, and gives them if `fields` is not NULL. */
static size_t take(struct layout *y, const char *names, struct field **fields)
{
	struct table *t = y->line->table;
	size_t count = 0;

	for (size_t len; *names; names += len + (names[len] == ' ')) {
		len = strcspn(names, " ");
		struct field *f = table_field(t, arena_copy(&t->arena, names, len));

		if (f)
			y->taken[f - t->fields] = true;
		if (fields)
			fields[count++] = f;
	}
	return count;
}

struct part *layout_add(struct layout *y, part_format *format, const char *names)
{
	struct field *fields[PART_FIELDS_MAX];

	return line_add(y->line, format, fields, take(y, names, fields));
}

void layout_hide(struct layout *y, const char *names)
{
	take(y, names, NULL);
}

/* Text that would not read as one word is put in quotes, and an empty list is left out. */
static void format_pair(struct buf *out, const struct part *p, const struct value *v)
{
	bool quote = value_is_text(*v) && (v->kind == VALUE_STR || p->style != CELL_BYTES) &&
		     (!v->len || memchr(v->s, ' ', v->len));

	if (!has(*v) || (v->kind == VALUE_NESTED && v->len == 1))
		return;
	buf_puts(out, p->label);
	put(out, quote ? "\"" : "", *v, p->style);
	if (quote)
		buf_putc(out, '"');
}

static void add_pair(struct layout *y, struct field *f)
{
	struct part *p = line_add(y->line, format_pair, &f, 1);
	struct buf label = { 0 };

	buf_putc(&label, ' ');
	text_add_printable(&label, f->name, strlen(f->name));
	buf_putc(&label, '=');
	p->label = arena_copy(&y->line->table->arena, label.at, label.len);
	p->style = cell_style_of(f);
	if (p->style != CELL_SECONDS)
		p->digits = p->style == CELL_HEX ? DIGITS_HEX : DIGITS_DECIMAL;
	buf_free(&label);
}

static void format_word(struct buf *out, const struct part *p, const struct value *v)
{
	put(out, p->label, *v, CELL_DECIMAL);
}

void layout_add_word(struct layout *y, const char *label, const char *name)
{
	layout_add(y, format_word, name)->label = label;
}

void layout_put_thread(struct buf *out, const struct value *v)
{
	enum { CAPTURE, CPU, ID, COMM, TID };
	struct value source = has(v[CPU]) ? v[CPU] : v[ID];
	size_t start = out->len;

	put(out, "", v[CAPTURE], CELL_DECIMAL);
	if (has(source)) {
		buf_puts(out, out->len > start ? " [" : "[");
		put(out, has(v[CPU]) ? "" : "id ", source, CELL_DECIMAL);
		buf_putc(out, ']');
	}
	const char *gap = out->len > start ? " " : "";

	put(out, gap, v[COMM], CELL_DECIMAL);
	put(out, has(v[COMM]) ? "/" : gap, v[TID], CELL_DECIMAL);
}

static void format_thread(struct buf *out, const struct part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	layout_put_thread(out, v);
	if (has(v[3]) || has(v[4]))
		cell_pad_right(out, start, THREAD_WIDTH - 1);
	if (out->len > start)
		buf_putc(out, ' ');
}

static void format_time(struct buf *out, const struct part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	if (!has(*v))
		return;
	cell_add_text(out, *v, CELL_SECONDS);
	cell_pad_left(out, start, TIME_WIDTH);
	buf_puts(out, "  ");
}

void layout_add_who_and_when(struct layout *y)
{
	layout_add(y, format_thread, "capture cpu id comm tid");
	layout_add(y, format_time, "time");
	layout_hide(y, "pid ts el isa fragment build_id image file inlined_at");
}

void layout_put_basename(struct buf *out, struct value path)
{
	const char *slash = value_is_text(path) && path.len ? memrchr(path.s, '/', path.len) : NULL;

	if (slash) {
		path.len -= (uint32_t)(slash + 1 - path.s);
		path.s = slash + 1;
	}
	cell_add_text(out, path, CELL_DECIMAL);
}

static void format_place(struct buf *out, const struct part *p, const struct value *v)
{
	enum { SYM, SYM_OFF, DSO, OFF };

	if (!has(v[SYM]) && !has(v[DSO]))
		return;
	buf_puts(out, p->label);
	if (!has(v[SYM])) {
		layout_put_basename(out, v[DSO]);
		put(out, "+", v[OFF], CELL_HEX);
		return;
	}
	cell_add_text(out, v[SYM], CELL_DECIMAL);
	if (value_is_set(v[SYM_OFF]))
		put(out, "+", v[SYM_OFF], CELL_HEX);
	if (has(v[DSO])) {
		buf_puts(out, " (");
		layout_put_basename(out, v[DSO]);
		buf_putc(out, ')');
	}
}

void layout_add_place(struct layout *y, const char *label, const char *names)
{
	layout_add(y, format_place, names)->label = label;
}

static void format_source_line(struct buf *out, const struct part *p, const struct value *v)
{
	(void)p;
	if (!has(*v))
		return;
	buf_putc(out, ' ');
	layout_put_basename(out, *v);
}

void layout_add_code_place(struct layout *y)
{
	layout_add_place(y, "  ", "sym sym_off dso off");
	layout_add(y, format_source_line, "line");
}

void layout_add_rest(struct layout *y)
{
	struct table *t = y->line->table;
	struct field *fields[COUNT_OF(t->fields)];

	schema_arrange(t, fields);
	for (unsigned i = 0; i < t->field_count; i++)
		if (!y->taken[fields[i] - t->fields])
			add_pair(y, fields[i]);
}
