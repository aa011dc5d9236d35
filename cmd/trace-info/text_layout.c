#include "text_layout.h"

#include "base/text.h"
#include "format/cell.h"
#include "format/fit.h"

#include <unistd.h>

enum { MARGIN = 10 };

static const struct terminal *terminal(void)
{
	static struct terminal found;
	static bool is_known;

	if (!is_known)
		found = terminal_of(STDOUT_FILENO);
	is_known = true;
	return &found;
}

size_t layout_room(void)
{
	return terminal()->width ? terminal()->width - MARGIN : SIZE_MAX;
}

static void add_label(struct buf *out, const char *label, enum colour colour)
{
	size_t start = out->len;

	buf_puts(out, label);
	terminal_paint(terminal(), out, start, colour);
	cell_add_spaces(out, MARGIN - strlen(label));
}

void layout_coloured(struct buf *out, const char *label, struct buf *text, enum colour colour)
{
	size_t line = out->len;

	if (!text->len)
		return;
	add_label(out, label, colour ? colour : COLOUR_HEADING);
	size_t start = out->len;

	text_add_printable(out, text->at, text->len);
	terminal_paint(terminal(), out, start, colour);
	fit_end_line(terminal(), out, line, MARGIN);
	text->len = 0;
}

void layout_line(struct buf *out, const char *label, struct buf *text)
{
	layout_coloured(out, label, text, COLOUR_NONE);
}

void layout_file(struct buf *out, struct buf *name, struct buf *remark, enum colour colour)
{
	size_t line = out->len;

	add_label(out, "", COLOUR_NONE);
	size_t start = out->len;

	text_add_printable(out, name->at, name->len);
	fit_mark(terminal(), out, start, FIT_NAME, COLOUR_NONE);
	buf_puts(out, ": ");
	start = out->len;
	text_add_printable(out, remark->at, remark->len);
	fit_mark(terminal(), out, start, FIT_NAME, colour);
	fit_end_line(terminal(), out, line, MARGIN);
	name->len = remark->len = 0;
}

void layout_comma(struct buf *text)
{
	if (text->len)
		buf_puts(text, ", ");
}

void layout_value(struct buf *text, struct value v, enum hint hint)
{
	if (value_is_text(v))
		buf_add(text, v.s, v.len);
	else if (v.kind == VALUE_UINT)
		buf_printf(text, hint == HINT_HEX ? "0x%" PRIx64 : "%" PRIu64, v.u);
	else
		buf_putc(text, '-');
}

void layout_command(struct buf *out, const char *label, const struct string_list *words,
		    const char *comment)
{
	struct buf quoted = { 0 };
	size_t used = 0;

	if (!words->len)
		return;
	add_label(out, label, COLOUR_HEADING);
	VEC_EACH(word, words) {
		quoted.len = 0;
		text_add_shell_word(&quoted, *word);
		if (used && used + strlen(" ") + quoted.len + strlen(" \\") > layout_room()) {
			buf_printf(out, " \\\n%*s", MARGIN, "");
			used = 0;
		}
		buf_puts(out, used ? " " : "");
		used += !!used + quoted.len;
		text_add_printable(out, quoted.at, quoted.len);
	}
	if (comment && used + strlen("  # ") + strlen(comment) > layout_room())
		buf_printf(out, "\n%*s# %s", MARGIN, "", comment);
	else if (comment)
		buf_printf(out, "  # %s", comment);
	buf_putc(out, '\n');
	buf_free(&quoted);
}
