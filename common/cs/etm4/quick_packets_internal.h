/* The packets that the fast path and the counting path parse by themselves. */
#ifndef CS_ETM4_QUICK_PACKETS_INTERNAL_H
#define CS_ETM4_QUICK_PACKETS_INTERNAL_H
#include "cs/etm4/internal.h"

enum {
	/* A timestamp, and the longest address after it. */
	LOOKAHEAD = 24,
};

/* Whether this starts an Exact Match, Short or Long Address packet, or is reserved among those. */
static inline bool is_address(unsigned header)
{
	return header >> 4 == ETM4_H_EXACT_MATCH >> 4;
}

/* How the bytes after a header make an address. The masks are of the address's bits. */
struct address_form {
	uint64_t kept;		/* from the history */
	uint64_t upper;		/* from the third byte on */
	uint32_t first, second; /* from those two bytes */
	uint32_t len;		/* 0 for a packet that is not known here */
	uint32_t history;
};

#define ADDRESS_FORM(header, goes_on) [2 * ((header)&15) + (goes_on)]
#define ADDRESS_FORMS(header, ...) \
	ADDRESS_FORM(header, 0) = { __VA_ARGS__ }, ADDRESS_FORM(header, 1) = { __VA_ARGS__ }

/* A64 address packets come in no order that a CPU could predict, so a table chooses between them.
 */
static inline const struct address_form *address_form_at(const uint8_t *p)
{
	static const struct address_form forms[32] = {
		ADDRESS_FORMS(ETM4_H_EXACT_MATCH, UINT64_MAX, 0, 0, 0, 1, 0),
		ADDRESS_FORMS(ETM4_H_EXACT_MATCH + 1, UINT64_MAX, 0, 0, 0, 1, 1),
		ADDRESS_FORMS(ETM4_H_EXACT_MATCH + 2, UINT64_MAX, 0, 0, 0, 1, 2),
		ADDRESS_FORM(ETM4_H_SHORT_ADDRESS_IS0, 0) = { UINT64_MAX << 9, 0, 0x1fc, 0, 2, 0 },
		ADDRESS_FORM(ETM4_H_SHORT_ADDRESS_IS0, 1) = { UINT64_MAX << 17, 0, 0x1fc, 0x1fe00,
							      3, 0 },
		ADDRESS_FORMS(ETM4_H_LONG_ADDRESS_32_IS0, UINT64_MAX << 32, 0xffff0000, 0x1fc,
			      0xfe00, 5, 0),
		ADDRESS_FORMS(ETM4_H_LONG_ADDRESS_64_IS0, 0, UINT64_MAX << 16, 0x1fc, 0xfe00, 9, 0),
	};

	return &forms[__builtin_bswap16(load16(p)) >> 7 & 31];
}

/* `old` is the entry of the history that the form names. */
static inline uint64_t address_by_form(const struct address_form *form, const uint8_t *p,
				       uint64_t old)
{
	uint64_t payload = load64(p + 1);

	return (old & form->kept) | (payload & form->upper) |
	       ((uint32_t)payload << 2 & form->first) | ((uint32_t)payload << 1 & form->second);
}

/* Parses an A64 address packet, and returns the length; 0 for another kind of address. */
static inline unsigned quick_address(uint64_t history[3], const uint8_t *p)
{
	const struct address_form *form = address_form_at(p);
	uint64_t address = address_by_form(form, p, history[form->history]);

	if (UNLIKELY(!form->len))
		return 0;
	history[2] = history[1];
	history[1] = history[0];
	history[0] = address;
	return form->len;
}

#define HIGH_BITS UINT64_C(0x8080808080808080)

/* Parses a Timestamp packet, which gives the low bits of `*old`. Returns its length. */
static inline unsigned parse_timestamp(const uint8_t *p, uint64_t *old)
{
	uint64_t bytes = load64(p + 1), lasts = ~bytes & HIGH_BITS;
	unsigned len = lasts ? (unsigned)__builtin_ctzll(lasts) / 8 + 1 : 9;
	uint64_t ticks = bytes & (lasts ^ (lasts - 1)) & ~HIGH_BITS;

	/* Each step closes the gaps between neighbouring groups of bits. */
	ticks = (ticks & 0x007f007f007f007f) | (ticks & 0x7f007f007f007f00) >> 1;
	ticks = (ticks & 0x00003fff00003fff) | (ticks & 0x3fff00003fff0000) >> 2;
	ticks = (uint32_t)ticks | (ticks >> 32) << 28;
	*old = ticks | (lasts ? *old & UINT64_MAX << 7 * len : (uint64_t)p[9] << 56);
	return len + 1;
}

/* Takes a Timestamp packet, and returns its length. Or 0, if it is another or changes the view. */
static inline unsigned quick_timestamp(struct etm4 *e, const uint8_t *p)
{
	uint64_t ticks = e->state->parser.timestamp;

	if (*p != ETM4_H_TIMESTAMP)
		return 0;
	unsigned len = parse_timestamp(p, &ticks);

	if (!flow_quick_timestamp(e->flow, ticks))
		return 0;
	e->state->parser.timestamp = ticks;
	return len;
}
#endif
