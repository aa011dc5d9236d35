/* Rows as readable text: a line for each, laid out for its record type. */
#include "base/text.h"
#include "format/text_internal.h"

enum {
	WHAT_WIDTH = 52, /* of a range and its branch */
	PACKET_BYTES_WIDTH = 27,
	PACKET_BYTES_SHOWN = 32,
	INDENT_MAX = 40,
};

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

	(void)p;
	if (value_is(v[KIND], "range"))
		put_range(out, v);
	else
		put_event(out, v);
	put(out, " -> ", v[TARGET], CELL_HEX);
	if (has(v[SYM]) || has(v[DSO]))
		cell_pad_right(out, start,
			       value_uint_or(v[START], 0) >> 32 ? WHAT_WIDTH + 12 : WHAT_WIDTH - 6);
}

static void lay_out_flow(struct text_line *l)
{
	text_line_add_thread_and_time(l);
	text_line_add(l, format_flow,
		      "kind start end insns branch taken target sym dso "
		      "name number return_address reason address");
	text_line_add_code_place(l);
}

static void format_operation(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	cell_add_text(out, v[0], CELL_DECIMAL);
	cell_pad_right(out, start, strlen("branch"));
	put(out, " ", v[1], CELL_HEX);
}

static void lay_out_spe(struct text_line *l)
{
	text_line_add_thread_and_time(l);
	text_line_add(l, format_operation, "op pc");
	text_line_add_code_place(l);
	text_line_add_place(l, " data=", "data_sym data_sym_off data_dso data_off");
}

/* An instruction as objdump shows it. insn_headings.c puts the headings above. */
static void format_instruction(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	if (v[0].kind == VALUE_UINT)
		number_add_hex(out, v[0].u);
	cell_pad_left(out, start, 10);
	buf_puts(out, ":  ");
	start = out->len;
	cell_add_text(out, v[1], CELL_DECIMAL);
	cell_pad_right(out, start, 9);
	put(out, "  ", v[2], CELL_DECIMAL);
}

static void format_outcome(struct buf *out, const struct line_part *p, const struct value *v)
{
	enum { HOW, IS_TAKEN, IS_INDIRECT, TO };

	(void)p;
	if (has(v[IS_TAKEN]) && !value_is_set(v[IS_TAKEN]))
		buf_puts(out, "  // not taken");
	else if (value_is(v[HOW], "conditional"))
		buf_puts(out, "  // taken");
	else if (value_is_set(v[IS_INDIRECT]))
		put(out, "  // -> ", v[TO], CELL_HEX);
}

static void lay_out_insn(struct text_line *l)
{
	text_line_add(l, format_instruction, "pc opcode text");
	text_line_add(l, format_outcome, "branch taken indirect target");
	text_line_hide(l, "inlined source_text"); /* the headings have them */
}

static void format_packet_source(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	text_put_thread(out, (struct value[5]){ v[0], v[1] });
	put(out, out->len > start ? " id " : "id ", v[2], CELL_DECIMAL);
}

static void format_packet(struct buf *out, const struct line_part *p, const struct value *v)
{
	enum { OFFSET, BYTES, MNEMONIC, TEXT };
	size_t start = out->len,
	       shown = value_is_text(v[BYTES]) ? MIN(v[BYTES].len, PACKET_BYTES_SHOWN) : 0;

	(void)p;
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
	/* perf's text for an SPE packet starts with its name. */
	bool repeats = value_is_text(v[MNEMONIC]) && value_is_text(v[TEXT]) && v[MNEMONIC].len &&
		       v[TEXT].len >= v[MNEMONIC].len &&
		       !memcmp(v[TEXT].s, v[MNEMONIC].s, v[MNEMONIC].len);

	if (!repeats)
		put(out, "  ", v[MNEMONIC], CELL_DECIMAL);
	if (!value_is(v[TEXT], ""))
		put(out, "  ", v[TEXT], CELL_DECIMAL);
}

static void lay_out_packet(struct text_line *l)
{
	text_line_add(l, format_packet_source, "capture cpu id");
	text_line_add(l, format_packet, "offset bytes name text");
}

static void format_call(struct buf *out, const struct line_part *p, const struct value *v)
{
	(void)p;
	cell_add_spaces(out, 2 * MIN(value_uint_or(v[0], 0), INDENT_MAX));
	cell_add_text(out, has(v[1]) ? v[1] : v[2], CELL_HEX);
	buf_putc(out, ' ');
}

static void lay_out_call(struct text_line *l)
{
	text_line_add_thread_and_time(l);
	text_line_add(l, format_call, "depth sym start");
}

static void lay_out_finding(struct text_line *l)
{
	text_line_add_word(l, "", "type");
	text_line_add_word(l, " ", "code");
	text_line_add_word(l, " ", "severity");
	text_line_add_word(l, ": ", "text");
}

static void lay_out(struct line *line)
{
	static const struct {
		const char *type;
		void (*lay_out)(struct text_line *l);
	} layouts[] = {
		{ "flow", lay_out_flow }, { "spe", lay_out_spe },
		{ "insn", lay_out_insn }, { "packet", lay_out_packet },
		{ "call", lay_out_call }, { "finding", lay_out_finding },
	};
	struct text_line l = { .line = line, .taken = { true } };

	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (streq(layouts[i].type, line->table->type))
			layouts[i].lay_out(&l);
	if (!line->parts.len)
		text_line_add_word(&l, "", "type");
	text_line_add_rest(&l);
}

void text_write_rows(struct render *r, struct table *t, struct buf *out)
{
	if (r->options.fields || t->schema->kind == SCHEMA_ORDERED) {
		grid_add(r->grid, t, out);
		return;
	}
	grid_end(r->grid, out);
	line_start(&r->line, t);
	lay_out(&r->line);
	line_finish(&r->line);
	if (streq(t->type, "insn")) {
		insn_headings_write(r, out);
		return;
	}
	/* After these rows, the next instruction gets all its headings again. */
	r->function_heading.len = r->source_heading.len = 0;
	line_write(&r->line, 0, t->rows, out);
}

void text_flush_rows(struct render *r, struct buf *out)
{
	grid_flush(r->grid, out);
}
