/* Integers as text, eight digits at a step. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H
#include "base/buf.h"

/* The room that the writers below need; they may scribble past the digits. */
enum { NUMBER_ROOM = 32 };

#define NUMBER_E8 UINT64_C(100000000)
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

/* Writes eight such digits. */
static inline char *number_put_digits(char *to, uint64_t digits)
{
	uint64_t text = digits | NUMBER_ZEROS;

	memcpy(to, &text, 8);
	return to + 8;
}

/* The same without leading zeros. */
static inline char *number_put_significant(char *to, uint64_t digits)
{
	unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	return number_put_digits(to, digits >> 8 * zeros) - zeros;
}

static inline char *number_put_eight(char *to, uint64_t n)
{
	return number_put_digits(to, number_decimal_digits(n));
}

static inline char *number_put_leading(char *to, uint64_t n)
{
	return number_put_significant(to, number_decimal_digits(n));
}

/* Returns the end of the digits. */
static inline char *number_put_decimal(char *to, uint64_t n)
{
	if (n < NUMBER_E8)
		return number_put_leading(to, n);
	uint64_t high = n / NUMBER_E8;

	if (high < NUMBER_E8)
		to = number_put_leading(to, high);
	else
		to = number_put_eight(number_put_leading(to, high / NUMBER_E8), high % NUMBER_E8);
	return number_put_eight(to, n - high * NUMBER_E8);
}

/* The compiler makes these SSE2 on x86 and NEON on Arm, which every such machine has. */
typedef uint64_t number_words __attribute__((vector_size(16)));
typedef int8_t number_bytes __attribute__((vector_size(16)));

/* Lower case, with no 0x. Returns the end of the digits. */
static inline char *number_put_hex(char *to, uint64_t n)
{
	unsigned zeros = (unsigned)__builtin_clzll(n | 1) / 4;
	number_words word = { __builtin_bswap64(n << 4 * zeros) };
	number_bytes digits =
		__builtin_shufflevector((number_bytes)(word >> 4), (number_bytes)word, 0, 16, 1, 17,
					2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23) &
		15;
	number_bytes text = digits + '0' + ((digits > 9) & ('a' - '9' - 1));

	memcpy(to, &text, sizeof(text));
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
	const uint64_t e9 = 1000000000;
	char *start = buf_room(out, NUMBER_ROOM), *to = number_put_decimal(start, ns / e9);

	*to++ = '.';
	*to++ = (char)('0' + ns % e9 / NUMBER_E8);
	out->len += (size_t)(number_put_eight(to, ns % NUMBER_E8) - start);
}

/* The fewest digits that read back as the same number; a finite one has a point or exponent. */
void number_add_float(struct buf *out, double f);
#endif
