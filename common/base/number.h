/* Integers as text, eight digits at a step. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H
#include "base/buf.h"

/* The room that the writers below need; they may scribble past the digits. */
enum { NUMBER_ROOM = 32 };

#define NUMBER_ZEROS UINT64_C(0x3030303030303030)

/*
 * The eight digits of n < 10^8, one in each byte, the first in the lowest. Each step splits all the
 * numbers in the word in two. Times 10486 >> 20 divides them by 100, and times 103 >> 10 by 10.
 */
static inline uint64_t number_decimal_digits(uint64_t n)
{
	uint64_t high = n / 10000, fours = high | (n - high * 10000) << 32;
	uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007f;
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = (twos * 103 >> 10) & 0xf000f000f000f;

	return tens | (twos - tens * 10) << 8;
}

static inline char *number_put_eight(char *to, uint64_t n)
{
	uint64_t text = number_decimal_digits(n) | NUMBER_ZEROS;

	memcpy(to, &text, 8);
	return to + 8;
}

/* The same without leading zeros. */
static inline char *number_put_leading(char *to, uint64_t n)
{
	uint64_t digits = number_decimal_digits(n);
	unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
	uint64_t text = (digits | NUMBER_ZEROS) >> 8 * zeros;

	memcpy(to, &text, 8);
	return to + 8 - zeros;
}

/* Returns the end of the digits. */
static inline char *number_put_decimal(char *to, uint64_t n)
{
	const uint64_t e8 = 100000000;

	if (n < e8)
		return number_put_leading(to, n);
	uint64_t high = n / e8;

	if (high < e8)
		to = number_put_leading(to, high);
	else
		to = number_put_eight(number_put_leading(to, high / e8), high % e8);
	return number_put_eight(to, n - high * e8);
}

/* The eight hex characters of a word, the first in the lowest byte. */
static inline uint64_t number_hex_text(uint32_t word)
{
	uint64_t x = word;

	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;
	x = __builtin_bswap64((x | x << 4) & 0x0f0f0f0f0f0f0f0f);
	uint64_t letters = ((x + 0x0606060606060606) >> 4) & 0x0101010101010101;

	return x + NUMBER_ZEROS + letters * ('a' - '9' - 1);
}

/* Lower case, with no 0x. Returns the end of the digits. */
static inline char *number_put_hex(char *to, uint64_t n)
{
	unsigned zeros = (unsigned)__builtin_clzll(n | 1) / 4;
	uint64_t flush_left = n << 4 * zeros, text = number_hex_text((uint32_t)(flush_left >> 32));

	memcpy(to, &text, 8);
	if (zeros < 8) {
		text = number_hex_text((uint32_t)flush_left);
		memcpy(to + 8, &text, 8);
	}
	return to + 16 - zeros;
}

static inline void number_add_decimal(struct buf *out, uint64_t n)
{
	char *to = buf_room(out, NUMBER_ROOM);

	out->len += (size_t)(number_put_decimal(to, n) - to);
}

static inline void number_add_signed(struct buf *out, int64_t n)
{
	if (n < 0)
		buf_putc(out, '-');
	number_add_decimal(out, n < 0 ? -(uint64_t)n : (uint64_t)n);
}

/* With no 0x. */
static inline void number_add_hex(struct buf *out, uint64_t n)
{
	char *to = buf_room(out, NUMBER_ROOM);

	out->len += (size_t)(number_put_hex(to, n) - to);
}

/* With 0x. */
static inline void number_add_address(struct buf *out, uint64_t n)
{
	buf_add(out, "0x", 2);
	number_add_hex(out, n);
}

/* Nanoseconds as seconds, with nine decimals. */
static inline void number_add_seconds(struct buf *out, uint64_t ns)
{
	const uint64_t e8 = 100000000, e9 = 1000000000;
	char *start = buf_room(out, NUMBER_ROOM), *to = number_put_decimal(start, ns / e9);

	*to++ = '.';
	*to++ = (char)('0' + ns % e9 / e8);
	out->len += (size_t)(number_put_eight(to, ns % e8) - start);
}

/* The fewest digits that read back as the same number; a finite one has a point or exponent. */
void number_add_float(struct buf *out, double f);
#endif
