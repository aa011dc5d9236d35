#include "base/text.h"

#include <errno.h>

bool text_to_u64(const char *text, uint64_t *number)
{
	bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	const char *digits = hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
		return false;
	errno = 0;
	*number = strtoull(digits, NULL, hex ? 16 : 10);
	return errno == 0;
}

/* Returns the length of the character at `p`, or 0 if it is not valid UTF-8. */
static size_t next_character(const uint8_t *p, size_t left, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t len = *p >= 0xf0 ? 4 : *p >= 0xe0 ? 3 : 2;

	*code = *p;
	if (*p < 0x80)
		return 1;
	if (*p < 0xc0 || *p >= 0xf8 || len > left)
		return 0;
	*code &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((p[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (p[i] & 0x3f);
	}
	if (*code < least[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

bool text_is_utf8(const void *bytes, size_t len)
{
	const uint8_t *p = bytes;
	uint32_t code;

	for (size_t at = 0, step; at < len; at += step) {
		if (len >= 8 && len - at < 8 && !(load64(p + len - 8) & 0x8080808080808080))
			break;
		step = len - at >= 8 && !(load64(p + at) & 0x8080808080808080)
			       ? 8
			       : next_character(p + at, len - at, &code);
		if (!step)
			return false;
	}
	return true;
}

static bool steers(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

void text_add_printable(struct buf *out, const void *bytes, size_t len)
{
	const uint8_t *p = bytes;
	size_t plain = 0;
	uint32_t code;

	if (!len)
		return;
	for (size_t at = 0; at < len;) {
		size_t step = next_character(p + at, len - at, &code);

		if (step && !steers(code)) {
			at += step;
			continue;
		}
		buf_add(out, p + plain, at - plain);
		buf_puts(out, "\\x");
		text_add_hex(out, p + at, 1);
		plain = ++at;
	}
	buf_add(out, p + plain, len - plain);
}

void text_add_hex(struct buf *out, const void *bytes, size_t len)
{
	static const char digits[] = "0123456789abcdef";
	const uint8_t *p = bytes;
	char *to = buf_room(out, 2 * len);

	for (size_t i = 0; i < len; i++) {
		to[2 * i] = digits[p[i] >> 4];
		to[2 * i + 1] = digits[p[i] & 15];
	}
	out->len += 2 * len;
}

void text_add_shell_word(struct buf *out, const char *word)
{
	static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				   "0123456789_-+=.,:/@%";

	if (*word && !word[strspn(word, safe)]) {
		buf_puts(out, word);
		return;
	}
	buf_putc(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buf_puts(out, "'\\''");
		else
			buf_putc(out, *word);
	}
	buf_putc(out, '\'');
}

void text_add_source(struct buf *out, const char *line, size_t len)
{
	enum { TAB_STOP = 8 };
	size_t start = out->len;

	for (size_t at = 0, part; at < len; at += part + 1) {
		const char *tab = memchr(line + at, '\t', len - at);

		part = tab ? (size_t)(tab - line) - at : len - at;
		text_add_printable(out, line + at, part);
		if (tab)
			buf_printf(out, "%*s", (int)(TAB_STOP - (out->len - start) % TAB_STOP), "");
	}
}
