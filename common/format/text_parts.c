/* The parts that the readable lines of all record types are built from. */
#include "base/path.h"
#include "base/text.h"
#include "format/text_internal.h"

enum { THREAD_WIDTH = 20, TIME_WIDTH = 15, PART_FIELDS_MAX = 16 };

/* Marks the fields in a list with spaces between, and gives them if `fields` is not NULL. */
static size_t take(struct text_line *l, const char *names, struct field **fields)
{
	struct table *t = l->line->table;
	size_t count = 0;

	for (size_t len; *names; names += len + (names[len] == ' ')) {
		len = strcspn(names, " ");
		struct field *f = table_field(t, arena_copy(&t->arena, names, len));

		if (f)
			l->taken[f - t->fields] = true;
		if (fields)
			fields[count++] = f;
	}
	return count;
}

struct line_part *text_line_add(struct text_line *l, part_format *format, const char *names)
{
	struct field *fields[PART_FIELDS_MAX];

	return line_add(l->line, format, fields, take(l, names, fields));
}

void text_line_hide(struct text_line *l, const char *names)
{
	take(l, names, NULL);
}

/* Text that would not read as one word is put in quotes, and an empty list is left out. */
static void format_pair(struct buf *out, const struct line_part *p, const struct value *v)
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

static void add_pair(struct text_line *l, struct field *f)
{
	struct line_part *p = line_add(l->line, format_pair, &f, 1);
	struct buf label = { 0 };

	buf_putc(&label, ' ');
	text_add_printable(&label, f->name, strlen(f->name));
	buf_putc(&label, '=');
	p->label = arena_copy(&l->line->table->arena, label.at, label.len);
	p->style = cell_style_of(f);
	if (p->style != CELL_SECONDS)
		p->digits = p->style == CELL_HEX ? DIGITS_HEX : DIGITS_DECIMAL;
	buf_free(&label);
}

static void format_word(struct buf *out, const struct line_part *p, const struct value *v)
{
	put(out, p->label, *v, CELL_DECIMAL);
}

void text_line_add_word(struct text_line *l, const char *label, const char *name)
{
	text_line_add(l, format_word, name)->label = label;
}

void text_put_thread(struct buf *out, const struct value *v)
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

static void format_thread(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	text_put_thread(out, v);
	if (has(v[3]) || has(v[4]))
		cell_pad_right(out, start, THREAD_WIDTH - 1);
	if (out->len > start)
		buf_putc(out, ' ');
}

static void format_time(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	if (!has(*v))
		return;
	cell_add_text(out, *v, CELL_SECONDS);
	cell_pad_left(out, start, TIME_WIDTH);
	buf_puts(out, "  ");
}

void text_line_add_thread_and_time(struct text_line *l)
{
	text_line_add(l, format_thread, "capture cpu id comm tid");
	text_line_add(l, format_time, "time");
	text_line_hide(l, "pid ts el isa fragment build_id image file inlined_at");
}

void text_put_basename(struct buf *out, struct value path)
{
	if (value_is_text(path) && path.len) {
		const char *base = path_base_of(path.s, path.len);

		path.len -= (uint32_t)(base - path.s);
		path.s = base;
	}
	cell_add_text(out, path, CELL_DECIMAL);
}

static void format_place(struct buf *out, const struct line_part *p, const struct value *v)
{
	enum { SYM, SYM_OFF, DSO, OFF };

	if (!has(v[SYM]) && !has(v[DSO]))
		return;
	buf_puts(out, p->label);
	if (!has(v[SYM])) {
		text_put_basename(out, v[DSO]);
		put(out, "+", v[OFF], CELL_HEX);
		return;
	}
	cell_add_text(out, v[SYM], CELL_DECIMAL);
	if (value_is_set(v[SYM_OFF]))
		put(out, "+", v[SYM_OFF], CELL_HEX);
	if (has(v[DSO])) {
		buf_puts(out, " (");
		text_put_basename(out, v[DSO]);
		buf_putc(out, ')');
	}
}

void text_line_add_place(struct text_line *l, const char *label, const char *names)
{
	text_line_add(l, format_place, names)->label = label;
}

static void format_source_line(struct buf *out, const struct line_part *p, const struct value *v)
{
	(void)p;
	if (!has(*v))
		return;
	buf_putc(out, ' ');
	text_put_basename(out, *v);
}

void text_line_add_code_place(struct text_line *l)
{
	text_line_add_place(l, "  ", "sym sym_off dso off");
	text_line_add(l, format_source_line, "line");
}

void text_line_add_rest(struct text_line *l)
{
	struct table *t = l->line->table;
	struct field *fields[COUNT_OF(t->fields)];

	table_order_fields(t, fields);
	for (unsigned i = 0; i < t->field_count; i++) {
		if (l->taken[fields[i] - t->fields])
			continue;
		const struct schema_field *known = schema_field(t->schema, fields[i]->name);

		if (!known || !known->hidden)
			add_pair(l, fields[i]);
	}
}
