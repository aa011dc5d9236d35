#include "format/json.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

/* If the UTF-8 character at `p` needs an escape, gives its code and returns its length. */
static size_t needs_escape(const uint8_t *p, unsigned *code)
{
	*code = p[0];
	if (p[0] < 0x80)
		return p[0] < ' ' || p[0] == 0x7f || p[0] == '"' || p[0] == '\\';
	if (p[0] == 0xc2) {
		*code = p[1];
		return p[1] < 0xa0 ? 2 : 0;
	}
	if (p[0] != 0xe2)
		return 0;
	*code = 0x2000 | (p[1] & 0x3fU) << 6 | (p[2] & 0x3fU);
	return (*code >= 0x2028 && *code <= 0x202e) || (*code >= 0x2066 && *code <= 0x2069) ? 3 : 0;
}

static void add_utf8(struct buf *out, const char *bytes, size_t len)
{
	size_t plain = 0;
	unsigned code;

	buf_putc(out, '"');
	for (size_t at = 0; at < len;) {
		size_t step = needs_escape((const uint8_t *)bytes + at, &code);

		if (!step) {
			at++;
			continue;
		}
		buf_add(out, bytes + plain, at - plain);
		if (code == '"' || code == '\\')
			buf_printf(out, "\\%c", code);
		else
			buf_printf(out, "\\u%04x", code);
		plain = at += step;
	}
	if (plain < len)
		buf_add(out, bytes + plain, len - plain);
	buf_putc(out, '"');
}

void json_add_string(struct buf *out, const char *bytes, size_t len)
{
	struct buf printable = { 0 };

	if (text_is_utf8(bytes, len)) {
		add_utf8(out, bytes, len);
		return;
	}
	text_add_printable(&printable, bytes, len);
	add_utf8(out, printable.at, printable.len);
	buf_free(&printable);
}

static void add_integer(struct buf *out, struct value v, enum json_spelling spelling)
{
	bool negative = v.kind == VALUE_INT, quoted = !negative && spelling != JSON_NUMBER;
	bool boxed = !quoted && (negative ? v.i < -JSON_EXACT_MAX : v.u > JSON_EXACT_MAX);

	if (quoted || boxed)
		buf_puts(out, boxed ? "{\"$int\":\"" : "\"");
	if (negative)
		number_add_signed(out, v.i);
	else if (spelling == JSON_HEX_STRING)
		number_add_address(out, v.u);
	else
		number_add_decimal(out, v.u);
	if (quoted || boxed)
		buf_puts(out, boxed ? "\"}" : "\"");
}

static void add_nested(struct buf *out, struct value v)
{
	struct arena arena = { 0 };
	struct value_items items = value_unnest(v, &arena);

	buf_putc(out, items.is_map ? '{' : '[');
	for (size_t i = 0; i < items.count; i++) {
		if (i)
			buf_putc(out, items.is_map && i % 2 ? ':' : ',');
		json_add_value(out, items.at[i], JSON_NUMBER);
	}
	buf_putc(out, items.is_map ? '}' : ']');
	arena_free(&arena);
}

void json_add_value(struct buf *out, struct value v, enum json_spelling spelling)
{
	switch (v.kind) {
	case VALUE_ABSENT:
		buf_puts(out, "null");
		break;
	case VALUE_BOOL:
		buf_puts(out, v.u ? "true" : "false");
		break;
	case VALUE_UINT:
	case VALUE_INT:
		add_integer(out, v, spelling);
		break;
	case VALUE_FLOAT:
		if (isfinite(v.f))
			number_add_float(out, v.f);
		else
			buf_puts(out, "null");
		break;
	case VALUE_STR:
		add_utf8(out, v.s, v.len);
		break;
	case VALUE_BIN:
		buf_puts(out, "{\"$bin\":\"");
		text_add_hex(out, v.s, v.len);
		buf_puts(out, "\"}");
		break;
	case VALUE_NESTED:
		add_nested(out, v);
		break;
	}
}
