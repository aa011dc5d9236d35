#include "format/text.h"

#include "base/text.h"
#include "format/layout.h"

enum {
	WHAT_WIDTH = 52, /* of a range and its branch */
	PACKET_BYTES_WIDTH = 27,
	PACKET_BYTES_SHOWN = 32,
	INDENT_MAX = 40,
};

enum {
	KIND,
	START,
	END,
	INSNS,
	BRANCH,
	TAKEN,
	TARGET,
	NAME,
	NUMBER,
	RETURN,
	REASON,
	ADDRESS,
	FLOW_SYM,
	FLOW_DSO
};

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

static void format_flow(struct buf *out, const struct part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	if (value_is(v[KIND], "range"))
		put_range(out, v);
	else
		put_event(out, v);
	put(out, " -> ", v[TARGET], CELL_HEX);
	if (has(v[FLOW_SYM]) || has(v[FLOW_DSO]))
		cell_pad_right(out, start,
			       value_uint_or(v[START], 0) >> 32 ? WHAT_WIDTH + 12 : WHAT_WIDTH - 6);
}

static void lay_out_flow(struct layout *y)
{
	layout_add_who_and_when(y);
	layout_add(
		y, format_flow,
		"kind start end insns branch taken target name number return_address reason address sym dso");
	layout_add_code_place(y);
	layout_hide(y, "last indirect target_off");
}

static void format_operation(struct buf *out, const struct part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	cell_add_text(out, v[0], CELL_DECIMAL);
	cell_pad_right(out, start, strlen("branch"));
	put(out, " ", v[1], CELL_HEX);
}

static void lay_out_spe(struct layout *y)
{
	layout_add_who_and_when(y);
	layout_add(y, format_operation, "op pc");
	layout_add_code_place(y);
	layout_hide(
		y,
		"ns nse subclass_bits event_bits data_source va_tag pa_ns pa_nse ch pat target_off "
		"prev_target_off data_build_id data_image");
	layout_add_place(y, " data=", "data_sym data_sym_off data_dso data_off");
}

/* An instruction as objdump shows it. format/insn_headings.h puts the headings above. */
static void format_instruction(struct buf *out, const struct part *p, const struct value *v)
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

static void format_outcome(struct buf *out, const struct part *p, const struct value *v)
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

static void lay_out_insn(struct layout *y)
{
	layout_add(y, format_instruction, "pc opcode text");
	layout_add(y, format_outcome, "branch taken indirect target");
	layout_hide(
		y,
		"capture cpu id pid tid comm time ts el isa fragment size target_off dso build_id off "
		"image sym sym_off file line inlined inlined_at source_text");
}

static void format_packet_source(struct buf *out, const struct part *p, const struct value *v)
{
	size_t start = out->len;

	(void)p;
	layout_put_thread(out, (struct value[5]){ v[0], v[1] });
	put(out, out->len > start ? " id " : "id ", v[2], CELL_DECIMAL);
}

static void format_packet(struct buf *out, const struct part *p, const struct value *v)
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

static void lay_out_packet(struct layout *y)
{
	layout_add(y, format_packet_source, "capture cpu id");
	layout_add(y, format_packet, "offset bytes name text");
}

static void format_call(struct buf *out, const struct part *p, const struct value *v)
{
	(void)p;
	cell_add_spaces(out, 2 * MIN(value_uint_or(v[0], 0), INDENT_MAX));
	cell_add_text(out, has(v[1]) ? v[1] : v[2], CELL_HEX);
	buf_putc(out, ' ');
}

static void lay_out_call(struct layout *y)
{
	layout_add_who_and_when(y);
	layout_add(y, format_call, "depth sym start");
	layout_hide(y, "caller begin dso off");
}

static void lay_out_finding(struct layout *y)
{
	layout_add_word(y, "", "type");
	layout_add_word(y, " ", "code");
	layout_add_word(y, " ", "severity");
	layout_add_word(y, ": ", "text");
}

void render_text_parts(struct line *l)
{
	static const struct {
		const char *type;
		void (*lay_out)(struct layout *y);
	} layouts[] = {
		{ "flow", lay_out_flow }, { "spe", lay_out_spe },
		{ "insn", lay_out_insn }, { "packet", lay_out_packet },
		{ "call", lay_out_call }, { "finding", lay_out_finding },
	};
	struct layout y = { .line = l, .taken = { true } };

	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (streq(layouts[i].type, l->table->type))
			layouts[i].lay_out(&y);
	if (!l->parts.len)
		layout_add_word(&y, "", "type");
	layout_add_rest(&y);
}
