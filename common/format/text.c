/* Rows as readable text: a line for each, laid out for its record type. */
#include "base/text.h"
#include "base/path.h"
#include "format/internal.h"

enum {
	THREAD_WIDTH = 20,
	TIME_WIDTH = 15,
	PART_FIELDS_MAX = 16,
	WHAT_WIDTH = 52, /* of a range and its branch */
	PACKET_BYTES_WIDTH = 27,
	PACKET_BYTES_SHOWN = 32,
	INDENT_MAX = 40,
	FOLD_INDENT = 4,
};

static void format_word(struct buf *out, const struct line_part *p, const struct value *v)
{
	put(out, p->label, *v, CELL_DECIMAL);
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

	text_put_thread(out, v);
	if (has(v[3]) || has(v[4]))
		cell_pad_right(out, start, THREAD_WIDTH - 1);
	terminal_paint(p->terminal, out, start, COLOUR_DETAIL);
	if (out->len > start)
		buf_putc(out, ' ');
}

static void format_time(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	if (!has(*v))
		return;
	cell_add_text(out, *v, CELL_SECONDS);
	cell_pad_left(out, start, TIME_WIDTH);
	terminal_paint(p->terminal, out, start, COLOUR_DETAIL);
	buf_puts(out, "  ");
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

void text_put_binary(const struct terminal *terminal, struct buf *out, struct value path)
{
	size_t start = out->len;

	buf_putc(out, '(');
	text_put_basename(out, path);
	buf_putc(out, ')');
	fit_mark(terminal, out, start, FIT_NAME, COLOUR_DETAIL);
}

static void format_place(struct buf *out, const struct line_part *p, const struct value *v)
{
	enum { SYM, SYM_OFF, DSO, OFF };

	if (!has(v[SYM]) && !has(v[DSO]))
		return;
	buf_puts(out, p->label);
	size_t start = out->len;

	if (!has(v[SYM])) {
		text_put_basename(out, v[DSO]);
		fit_mark(p->terminal, out, start, FIT_NAME, COLOUR_FUNCTION);
		put(out, "+", v[OFF], CELL_HEX);
		return;
	}
	cell_add_text(out, v[SYM], CELL_DECIMAL);
	fit_mark(p->terminal, out, start, FIT_NAME, COLOUR_FUNCTION);
	if (value_is_set(v[SYM_OFF]))
		put(out, v[SYM_OFF].kind == VALUE_INT ? "" : "+", v[SYM_OFF], CELL_HEX);
	if (has(v[DSO])) {
		buf_putc(out, ' ');
		text_put_binary(p->terminal, out, v[DSO]);
	}
}

static void format_source_line(struct buf *out, const struct line_part *p, const struct value *v)
{
	buf_puts(out, has(*v) ? p->label : "");
	size_t start = out->len;

	text_put_basename(out, *v);
	fit_mark(p->terminal, out, start, FIT_NAME, COLOUR_SOURCE);
}

/* The fields of format_flow. */
enum { KIND, START, END, INSNS, BRANCH, TAKEN, TARGET, SYM, DSO };
enum { NAME = DSO + 1, NUMBER, RETURN, REASON, ADDRESS };

static void put_range(struct buf *out, const struct value *v)
{
	put(out, "", v[START], CELL_HEX);
	put(out, "..", v[END], CELL_HEX);
	buf_putc(out, ' ');
	size_t start = out->len;

	cell_add_text(out, v[INSNS], CELL_DECIMAL);
	cell_pad_left(out, start, 4);
	if (has(v[TAKEN]) && !value_is_set(v[TAKEN]))
		buf_puts(out, "  not taken");
	else if (value_is(v[BRANCH], "conditional"))
		buf_puts(out, "  taken");
	else
		put(out, "  ", v[BRANCH], CELL_DECIMAL);
}

static void put_event(struct buf *out, const struct value *v)
{
	buf_puts(out, "--");
	put(out, " ", v[KIND], CELL_DECIMAL);
	put(out, " ", v[NAME], CELL_DECIMAL);
	put(out, " #", v[NUMBER], CELL_DECIMAL);
	put(out, ": ", v[REASON], CELL_DECIMAL);
	put(out, " at ", v[ADDRESS], CELL_HEX);
	put(out, " before ", v[RETURN], CELL_HEX);
	put(out, " from ", v[START], CELL_HEX);
	put(out, " to ", v[END], CELL_HEX);
	put(out, " insns=", v[INSNS], CELL_DECIMAL);
}

static void format_flow(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	if (value_is(v[KIND], "range"))
		put_range(out, v);
	else
		put_event(out, v);
	put(out, " -> ", v[TARGET], CELL_HEX);
	if (has(v[SYM]) || has(v[DSO]))
		cell_pad_right(out, start,
			       value_uint_or(v[START], 0) >> 32 ? WHAT_WIDTH + 12 : WHAT_WIDTH - 6);
	if (!value_is(v[KIND], "range"))
		terminal_paint(p->terminal, out, start,
			       value_is(v[KIND], "gap") ? COLOUR_BAD : COLOUR_NOTABLE);
}

static void format_operation(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	cell_add_text(out, v[0], CELL_DECIMAL);
	cell_pad_right(out, start, strlen("branch"));
	terminal_paint(p->terminal, out, start, COLOUR_HEADING);
	put(out, " ", v[1], CELL_HEX);
}

/* An instruction as objdump shows it. insn_headings.c puts the headings above. */
static void format_instruction(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	if (v[0].kind == VALUE_UINT)
		number_add_hex(out, v[0].u);
	cell_pad_left(out, start, 10);
	buf_puts(out, ":  ");
	size_t opcode = out->len;

	cell_add_text(out, v[1], CELL_DECIMAL);
	cell_pad_right(out, opcode, 9);
	terminal_paint(p->terminal, out, start, COLOUR_DETAIL);
	put(out, "  ", v[2], CELL_DECIMAL);
	fit_mark_target(p->terminal, out, opcode, FIT_NAME, COLOUR_FUNCTION);
}

static void format_outcome(struct buf *out, const struct line_part *p, const struct value *v)
{
	enum { HOW, IS_TAKEN, IS_INDIRECT, TO };
	size_t start = out->len;

	if (has(v[IS_TAKEN]) && !value_is_set(v[IS_TAKEN]))
		buf_puts(out, "  // not taken");
	else if (value_is(v[HOW], "conditional"))
		buf_puts(out, "  // taken");
	else if (value_is_set(v[IS_INDIRECT]))
		put(out, "  // -> ", v[TO], CELL_HEX);
	terminal_paint(p->terminal, out, start, COLOUR_NOTABLE);
}

static void format_packet_source(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	text_put_thread(out, (struct value[5]){ v[0], v[1] });
	put(out, out->len > start ? " id " : "id ", v[2], CELL_DECIMAL);
	terminal_paint(p->terminal, out, start, COLOUR_DETAIL);
}

static void format_packet(struct buf *out, const struct line_part *p, const struct value *v)
{
	enum { OFFSET, BYTES, MNEMONIC, TEXT };
	size_t start = out->len,
	       shown = value_is_text(v[BYTES]) ? MIN(v[BYTES].len, PACKET_BYTES_SHOWN) : 0;

	cell_add_text(out, v[OFFSET], CELL_DECIMAL);
	cell_pad_left(out, start, 10);
	buf_putc(out, ':');
	start = out->len;
	for (size_t i = 0; i < shown; i++) {
		buf_putc(out, ' ');
		text_add_hex(out, v[BYTES].s + i, 1);
	}
	if (shown && shown < v[BYTES].len)
		buf_puts(out, " ...");
	cell_pad_right(out, start, PACKET_BYTES_WIDTH);
	terminal_paint(p->terminal, out, start, COLOUR_DETAIL);
	/* perf's text for an SPE packet starts with its name. */
	bool repeats = value_is_text(v[MNEMONIC]) && value_is_text(v[TEXT]) && v[MNEMONIC].len &&
		       v[TEXT].len >= v[MNEMONIC].len &&
		       !memcmp(v[TEXT].s, v[MNEMONIC].s, v[MNEMONIC].len);

	start = out->len;
	if (!repeats)
		put(out, "  ", v[MNEMONIC], CELL_DECIMAL);
	terminal_paint(p->terminal, out, start, COLOUR_HEADING);
	if (!value_is(v[TEXT], ""))
		put(out, "  ", v[TEXT], CELL_DECIMAL);
}

static void format_call(struct buf *out, const struct line_part *p, const struct value *v)
{
	cell_add_spaces(out, 2 * MIN(value_uint_or(v[0], 0), INDENT_MAX));
	size_t start = out->len;

	cell_add_text(out, has(v[1]) ? v[1] : v[2], CELL_HEX);
	fit_mark(p->terminal, out, start, FIT_NAME, COLOUR_FUNCTION);
	buf_putc(out, ' ');
}

struct text_part {
	const char *fields;  /* with spaces between; NULL ends a layout */
	part_format *format; /* NULL hides the fields */
	const char *label;
};

/* clang-format off */
#define PART(format, label, fields) { fields, format, label }
#define LAYOUT(type, ...) { type, (const struct text_part[]){ __VA_ARGS__, { 0 } } }
#define THREAD_AND_TIME PART(format_thread, "", "capture cpu id comm tid"), \
	PART(format_time, "", "time"), PART(NULL, "", "pid ts el isa fragment file inlined_at")
#define CODE_PLACE PART(format_place, "  ", "sym sym_off dso off"), \
	PART(format_source_line, " ", "line")

/* How each type's line starts. Other fields follow as name=value, unless the schema hides them. */
static const struct layout {
	const char *type; /* NULL stands for all others */
	const struct text_part *parts;
} layouts[] = {
	LAYOUT("flow", THREAD_AND_TIME,
	       PART(format_flow, "", "kind start end insns branch taken target sym dso "
				     "name number return_address reason address"),
	       CODE_PLACE),
	LAYOUT("spe", THREAD_AND_TIME, PART(format_operation, "", "op pc"), CODE_PLACE,
	       PART(format_place, " data=", "data_sym data_sym_off data_dso data_off")),
	LAYOUT("insn", PART(format_instruction, "", "pc opcode text"),
	       PART(format_outcome, "", "branch taken indirect target"),
	       PART(NULL, "", "inlined source_text")), /* the headings have them */
	LAYOUT("packet", PART(format_packet_source, "", "capture cpu id"),
	       PART(format_packet, "", "offset bytes name text")),
	LAYOUT("call", THREAD_AND_TIME, PART(format_call, "", "depth sym start")),
	LAYOUT("finding", PART(format_word, "", "type"), PART(format_word, " ", "code"),
	       PART(format_word, " ", "severity"), PART(format_word, ": ", "text")),
	LAYOUT(NULL, PART(format_word, "", "type")),
};
/* clang-format on */

/* Marks the part's fields as `taken`. */
static void add_part(struct line *l, const struct text_part *part, bool *taken)
{
	struct table *t = l->table;
	struct field *fields[PART_FIELDS_MAX];
	size_t count = 0, len;

	for (const char *name = part->fields; *name; name += len + (name[len] == ' ')) {
		len = strcspn(name, " ");
		struct field *f = table_field(t, arena_copy(&t->arena, name, len));

		if (f)
			taken[f - t->fields] = true;
		fields[count++] = f;
	}
	if (!part->format)
		return;
	struct line_part *p = line_add(l, part->format, fields, count);

	p->label = part->label;
	p->terminal = &l->options->terminal;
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

static void add_pair(struct line *l, struct field *f)
{
	struct line_part *p = line_add(l, format_pair, &f, 1);
	struct buf label = { 0 };

	buf_putc(&label, ' ');
	text_add_printable(&label, f->name, strlen(f->name));
	buf_putc(&label, '=');
	terminal_paint(&l->options->terminal, &label, 1, COLOUR_DETAIL);
	p->label = arena_copy(&l->table->arena, label.at, label.len);
	p->style = cell_style_of(f);
	if (p->style != CELL_SECONDS)
		p->digits = p->style == CELL_HEX ? DIGITS_HEX : DIGITS_DECIMAL;
	buf_free(&label);
}

static void lay_out(struct line *l, struct table *t)
{
	const struct layout *layout = layouts;
	struct field *fields[COUNT_OF(t->fields)];
	bool taken[COUNT_OF(t->fields)] = { true };

	line_start(l, t);
	while (layout->type && !streq(layout->type, t->type))
		layout++;
	for (const struct text_part *part = layout->parts; part->fields; part++)
		add_part(l, part, taken);
	table_order_fields(t, fields);
	for (unsigned i = 0; i < t->field_count; i++) {
		if (taken[fields[i] - t->fields])
			continue;
		const struct schema_field *known = schema_field(t->schema, fields[i]->name);

		if (!known || !known->hidden)
			add_pair(l, fields[i]);
	}
	line_finish(l);
}

static void write_lines(struct render *r, struct table *t, struct buf *out)
{
	lay_out(&r->line, t);
	if (streq(t->type, "insn")) {
		insn_headings_write(r, out);
		return;
	}
	/* After these rows, the next instruction gets all its headings again. */
	insn_headings_reset(&r->functions);
	insn_headings_reset(&r->sources);
	line_write(&r->line, 0, t->rows, NULL, out);
}

void text_write_rows(struct render *r, struct table *t, struct buf *out)
{
	if (r->options.fields || t->schema->kind == SCHEMA_ORDERED) {
		grid_add(r->grid, t, out);
		return;
	}
	grid_end(r->grid, out);
	if (!r->options.terminal.width) {
		write_lines(r, t, out);
		return;
	}
	r->unfitted.len = 0;
	write_lines(r, t, &r->unfitted);
	fit_add_lines(&r->options.terminal, out, &r->unfitted, FOLD_INDENT);
}

void text_flush_rows(struct render *r, struct buf *out)
{
	grid_flush(r->grid, out);
}
