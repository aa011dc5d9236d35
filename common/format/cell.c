#include "format/cell.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

enum { BYTES_SHOWN = 16 };

enum cell_style cell_style_of(const struct field *f)
{
	enum hint hint = f ? field_hint(f) : HINT_DEC;

	if (hint == HINT_HEX || hint == HINT_TIME)
		return hint == HINT_HEX ? CELL_HEX : CELL_SECONDS;
	return f && schema_holds_bytes(f->name) ? CELL_BYTES : CELL_DECIMAL;
}

static void add_list(struct buf *out, struct value v)
{
	struct arena arena = { 0 };
	struct value_items items = value_unnest(v, &arena);

	for (size_t i = 0; i < items.count; i++) {
		bool inner = items.at[i].kind == VALUE_NESTED;

		if (i)
			buf_putc(out, items.is_map && i % 2 ? ':' : ',');
		buf_puts(out, inner ? "(" : "");
		cell_add_text(out, items.at[i], CELL_DECIMAL);
		buf_puts(out, inner ? ")" : "");
	}
	arena_free(&arena);
}

static void add_unsigned(struct buf *out, uint64_t n, enum cell_style style)
{
	if (style == CELL_HEX)
		number_add_address(out, n);
	else if (style == CELL_SECONDS)
		number_add_seconds(out, n);
	else if (style == CELL_SIGNED)
		number_add_signed(out, (int64_t)n);
	else
		number_add_decimal(out, n);
}

static bool is_plain_ascii(struct value v)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t odd = 0;

	/* The high bit of a byte is set in one of these if it is below a space, or above a tilde.
	 */
	for (size_t at = 0; v.len >= 8 && at < v.len; at += 8) {
		uint64_t bytes = load64(v.s + MIN(at, v.len - 8));

		odd |= (bytes - ones * ' ') | (bytes + ones) | bytes;
	}
	for (size_t at = 0; v.len < 8 && at < v.len; at++)
		odd |= (uint64_t)(v.s[at] < ' ' || v.s[at] > '~') << 7;
	return !(odd & ones << 7);
}

void cell_add_text(struct buf *out, struct value v, enum cell_style style)
{
	switch (v.kind) {
	case VALUE_ABSENT:
		break;
	case VALUE_BOOL:
		buf_puts(out, v.u ? "true" : "false");
		break;
	case VALUE_UINT:
		add_unsigned(out, v.u, style);
		break;
	case VALUE_INT:
		if (style == CELL_SECONDS || style == CELL_HEX) {
			buf_putc(out, '-');
			add_unsigned(out, -v.u, style);
		} else {
			number_add_signed(out, v.i);
		}
		break;
	case VALUE_FLOAT:
		if (style == CELL_SECONDS && fabs(v.f) < 1e19)
			buf_printf(out, "%.9f", v.f / 1e9);
		else if (isfinite(v.f))
			buf_printf(out, fabs(v.f) < 1e15 ? "%.2f" : "%.2e", v.f);
		else
			number_add_float(out, v.f);
		break;
	case VALUE_BIN:
	case VALUE_STR:
		if (v.kind == VALUE_STR && is_plain_ascii(v))
			buf_add(out, v.s, v.len);
		else if (v.kind == VALUE_STR || style != CELL_BYTES)
			text_add_printable(out, v.s, v.len);
		else if (v.len <= BYTES_SHOWN)
			text_add_hex(out, v.s, v.len);
		else
			buf_printf(out, "<%" PRIu32 " bytes>", v.len);
		break;
	case VALUE_NESTED:
		add_list(out, v);
		break;
	}
}

size_t cell_width(const char *text, size_t len)
{
	size_t width = 0;

	while (len - width >= 8 && !(load64(text + width) & 0x8080808080808080))
		width += 8;
	for (size_t i = width; i < len; i++)
		width += (text[i] & 0xc0) != 0x80;
	return width;
}

void cell_add_spaces(struct buf *out, size_t count)
{
	memset(buf_room(out, count), ' ', count);
	out->len += count;
}

static size_t short_by(const struct buf *out, size_t start, size_t width)
{
	size_t has = out->len > start ? cell_width(out->at + start, out->len - start) : 0;

	return has < width ? width - has : 0;
}

void cell_pad_right(struct buf *out, size_t start, size_t width)
{
	cell_add_spaces(out, short_by(out, start, width));
}

void cell_pad_left(struct buf *out, size_t start, size_t width)
{
	size_t len = out->len - start, spaces = short_by(out, start, width);

	cell_add_spaces(out, spaces);
	memmove(out->at + start + spaces, out->at + start, len);
	memset(out->at + start, ' ', spaces);
}
