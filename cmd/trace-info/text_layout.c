#include "text_layout.h"

#include "base/text.h"

void layout_line(struct buf *out, const char *label, struct buf *text)
{
	if (!text->len)
		return;
	buf_printf(out, "%-10s", label);
	text_add_printable(out, text->at, text->len);
	buf_putc(out, '\n');
	text->len = 0;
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

void layout_command(struct buf *text, const struct string_list *words)
{
	VEC_EACH(word, words) {
		if (word > words->at)
			buf_putc(text, ' ');
		text_add_shell_word(text, *word);
	}
}
