/* Cuts an expression into tokens. */
#include "expr/internal.h"
#include "expr/math.h"

#include <ctype.h>
#include <math.h>

static size_t word_length(const char *s)
{
	size_t len = 0;

	while (isalnum((unsigned char)s[len]) || s[len] == '_')
		len++;
	return len;
}

static unsigned digit_value(char c)
{
	if (isdigit((unsigned char)c))
		return (unsigned)(c - '0');
	return isxdigit((unsigned char)c) ? (unsigned)(tolower((unsigned char)c) - 'a' + 10) : 16;
}

/* Adds digits to `n`, which stops growing at 2^64. Returns how many there were. */
static size_t read_digits(const char *s, unsigned base, wide_uint *n)
{
	size_t len = 0;

	for (; digit_value(s[len]) < base; len++)
		*n = MIN(*n * base + digit_value(s[len]), (wide_uint)UINT64_MAX + 1);
	return len;
}

/* The nanoseconds in a unit of time, or 0 if the word is none. */
static uint64_t unit_of_time(const char *word)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t scale = 1;

	for (size_t i = 0; i < COUNT_OF(units); i++, scale *= 1000)
		if (word_length(word) == strlen(units[i]) && starts_with(word, units[i]))
			return scale;
	return 0;
}

/* C's U and L, as in 0xffULL. They change nothing here. */
static size_t suffix_length(const char *s)
{
	size_t len = strspn(s, "uUlL");

	return len <= 3 ? len : 0;
}

static int lex_number(const char *s, struct expr_token *token, struct expr_error *err)
{
	int mark = s[0] == '0' ? tolower((unsigned char)s[1]) : 0;
	unsigned base = mark == 'x' ? 16 : mark == 'b' ? 2 : 10;
	size_t start = base == 10 ? 0 : 2;
	wide_uint n = 0;
	size_t whole = start + read_digits(s + start, base, &n), len = whole;
	bool is_float = false;

	if (base == 10) {
		if (s[len] == '.')
			len += 1 + strspn(s + len + 1, "0123456789");
		uint64_t scale = unit_of_time(s + len);

		if (scale) {
			/* Digit by digit: a float would lose nanoseconds of a long uptime. */
			n *= scale;
			for (size_t i = whole + 1; i < len; i++) {
				scale /= 10;
				n += (wide_uint)scale * digit_value(s[i]);
				if (!scale && s[i] != '0')
					return expr_complain(err, token->at + i,
							     "times are whole nanoseconds");
			}
			len += word_length(s + len);
		} else if (len > whole || s[len] == 'e' || s[len] == 'E') {
			char *end;

			token->value = value_float(strtod(s, &end));
			len = (size_t)(end - s);
			is_float = true;
		}
	}
	if (len == whole && len > start)
		len += suffix_length(s + len);
	if (len == start || word_length(s + len) || s[len] == '.')
		return expr_complain(err, token->at,
				     "this is not a number; write 12, 0x1f, 0b101, 1.5 or 20ms");
	if (is_float ? !isfinite(token->value.f) : n > UINT64_MAX)
		return expr_complain(err, token->at, "this number does not fit in 64 bits");
	if (!is_float)
		token->value = value_uint((uint64_t)n);
	token->kind = TOKEN_CONSTANT;
	token->len = len;
	return 0;
}

/* Steps over one character of a quoted text. An unknown escape stays as it is, for patterns. */
static char unescape(const char *s, size_t *i)
{
	char c = s[(*i)++], next = s[*i];

	if (c != '\\' || !next)
		return c;
	if (next == 'x' && digit_value(s[*i + 1]) < 16 && digit_value(s[*i + 2]) < 16) {
		*i += 3;
		return (char)(digit_value(s[*i - 2]) * 16 + digit_value(s[*i - 1]));
	}
	if (!strchr("\\\"'`nt", next))
		return c;
	(*i)++;
	return (char)(next == 'n' ? '\n' : next == 't' ? '\t' : next);
}

static int lex_quoted(const char *s, struct expr_token *token, struct arena *arena,
		      struct expr_error *err)
{
	struct buf text = { 0 };
	size_t i = 1;

	while (s[i] && s[i] != s[0])
		buf_putc(&text, unescape(s, &i));
	token->kind = s[0] == '`' ? TOKEN_QUOTED_NAME : TOKEN_CONSTANT;
	token->len = i + 1;
	token->value = value_text(arena_copy(arena, text.at, text.len), text.len);
	buf_free(&text);
	if (!s[i])
		return expr_complain(err, token->at, "this quote is never closed");
	if (token->kind == TOKEN_QUOTED_NAME && strlen(token->value.s) != token->value.len)
		return expr_complain(err, token->at, "a name cannot hold a NUL");
	return 0;
}

int expr_lex(const char *source, size_t at, struct expr_token *token, struct arena *arena,
	     struct expr_error *err)
{
	static const char *const pairs[] = { "<<", ">>", "<=", ">=", "==",
					     "!=", "!~", "=~", "&&", "||" };

	while (isspace((unsigned char)source[at]))
		at++;
	const char *s = source + at;

	*token = (struct expr_token){ .kind = TOKEN_END, .at = at };
	if (!*s)
		return 0;
	if (isdigit((unsigned char)s[*s == '.']))
		return lex_number(s, token, err);
	if (strchr("\"'`", *s))
		return lex_quoted(s, token, arena, err);
	token->len = word_length(s);
	token->kind = token->len ? TOKEN_WORD : TOKEN_SIGN;
	for (size_t i = 0; !token->len && i < COUNT_OF(pairs); i++)
		if (starts_with(s, pairs[i]))
			token->len = 2;
	if (!token->len && strchr("+-*/%&|^~!<>=?:,()", *s))
		token->len = 1;
	if (token->len)
		return 0;
	return expr_complain(err, at,
			     "this character has no meaning here; text goes in \"quotes\"");
}
