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

/* Whether such a packet is one that quick_address knows. */
static inline bool is_a64_address(unsigned header)
{
	return (7U << (ETM4_H_EXACT_MATCH & 15) | 1U << (ETM4_H_SHORT_ADDRESS_IS0 & 15) |
		1U << (ETM4_H_LONG_ADDRESS_32_IS0 & 15) |
		1U << (ETM4_H_LONG_ADDRESS_64_IS0 & 15)) >>
		       (header & 15) &
	       1;
}

/* How the bytes after a header make an address. `len` is 0 for a packet that is not known here. */
struct address_form {
	uint64_t given;	 /* the bits that it sets; the others come from the history */
	uint64_t second; /* the bits of its second byte that count */
	uint64_t len, history;
};

#define ADDRESS_FORM(header, goes_on) [2 * ((header)&15) + (goes_on)]
#define ADDRESS_FORMS(header, ...) \
	ADDRESS_FORM(header, 0) = { __VA_ARGS__ }, ADDRESS_FORM(header, 1) = { __VA_ARGS__ }

/*
 * Parses an A64 address packet, and returns the length; 0 for another kind of address. They come in
 * no order that a CPU could predict, so a table chooses between them.
 */
static inline unsigned quick_address(uint64_t history[3], const uint8_t *p)
{
	static const struct address_form forms[32] = {
		ADDRESS_FORMS(ETM4_H_EXACT_MATCH, 0, 0, 1, 0),
		ADDRESS_FORMS(ETM4_H_EXACT_MATCH + 1, 0, 0, 1, 1),
		ADDRESS_FORMS(ETM4_H_EXACT_MATCH + 2, 0, 0, 1, 2),
		ADDRESS_FORM(ETM4_H_SHORT_ADDRESS_IS0, 0) = { 0x1ff, 0, 2, 0 },
		ADDRESS_FORM(ETM4_H_SHORT_ADDRESS_IS0, 1) = { 0x1ffff, 0xff00, 3, 0 },
		ADDRESS_FORMS(ETM4_H_LONG_ADDRESS_32_IS0, UINT32_MAX, 0x7f00, 5, 0),
		ADDRESS_FORMS(ETM4_H_LONG_ADDRESS_64_IS0, UINT64_MAX, 0x7f00, 9, 0),
	};
	const struct address_form *form = &forms[2 * (*p & 15) + (p[1] >> 7)];
	uint64_t payload = load64(p + 1), old = history[form->history];
	uint64_t upper = payload & ~(form->second << 1 | 0xffff);
	uint64_t address = (payload & 0x7f) << 2 | (payload & form->second) << 1 | upper;

	if (UNLIKELY(!form->len))
		return 0;
	history[2] = history[1];
	history[1] = history[0];
	history[0] = old ^ ((old ^ address) & form->given);
	return (unsigned)form->len;
}

/* Takes a Timestamp packet, and returns its length. Or 0, if it is another or changes the view. */
static inline unsigned quick_timestamp(struct etm4 *e, const uint8_t *p)
{
	uint64_t ticks = e->state->parser.timestamp;
	unsigned len = 1;

	if (*p != ETM4_H_TIMESTAMP)
		return 0;
	for (unsigned shift = 0;; shift += 7) {
		uint64_t byte = p[len++], mask = shift == 56 ? 0xff : 0x7f;

		ticks = (ticks & ~(mask << shift)) | (byte & mask) << shift;
		if (shift == 56 || !(byte & 0x80))
			break;
	}
	if (!flow_quick_timestamp(e->flow, ticks))
		return 0;
	e->state->parser.timestamp = ticks;
	return len;
}
#endif
