#include "cs/itm/packet.h"

#include "base/cursor.h"

enum { SYNC_ZEROS = 5, SYNC_END = 0x80, ZEROS_MAX = 64 };

/* Whole headers, with their sections in the manual, and then the fields of the other headers. */
enum {
	SYNCHRONIZATION = 0x00,	   /* D4.2.1 */
	OVERFLOW = 0x70,	   /* D4.2.3 */
	GLOBAL_TIMESTAMP_1 = 0x94, /* D4.2.5 */
	GLOBAL_TIMESTAMP_2 = 0xb4,
	SIZE_BITS = 0x03,    /* not 0 in a source packet */
	HARDWARE_BIT = 0x04, /* in a source or an Extension packet */
	EXTENSION_BIT = 0x08,
	TC_BIT = 0x40,	  /* in a local timestamp that has a payload */
	CONTINUES = 0x80, /* in a header or a payload: another byte follows */
};

static enum itm_type zeros(struct cursor *c)
{
	size_t count = 1;

	while (count < ZEROS_MAX && count - 1 < c->left && !c->at[count - 1])
		count++;
	/* An idle port sends any number of zeros. Leave the last few, which may start a sync. */
	if (count == ZEROS_MAX) {
		cursor_take(c, count - 1 - SYNC_ZEROS);
		return ITM_PADDING;
	}
	cursor_take(c, count - 1);
	if (c->left && (count < SYNC_ZEROS || *c->at != SYNC_END))
		return count < SYNC_ZEROS ? ITM_BAD_SEQUENCE : ITM_PADDING;
	cursor_u8(c);
	return ITM_ASYNC;
}

static enum itm_type continued(struct cursor *c, unsigned most, struct itm_packet *k,
			       enum itm_type type)
{
	for (unsigned i = 0; i < most; i++) {
		uint8_t byte = cursor_u8(c);

		k->value |= (uint64_t)(byte & 0x7f) << 7 * i;
		if (!(byte & CONTINUES))
			return type;
	}
	return ITM_BAD_SEQUENCE;
}

static enum itm_type extension(struct cursor *c, struct itm_packet *k)
{
	enum itm_type type =
		k->header & CONTINUES ? continued(c, 4, k, ITM_EXTENSION) : ITM_EXTENSION;

	k->value = k->value << 3 | bits(k->header, 6, 4);
	k->source = k->header >> 2 & 1;
	/* The only one that is defined gives the page of the stimulus ports (D4.2.6). */
	k->undefined = k->header & (CONTINUES | HARDWARE_BIT);
	return type;
}

static bool dwt_is_defined(unsigned source, size_t size, uint64_t value)
{
	if (source == DWT_COUNTER)
		return size == 1 && value && value < 0x40;
	if (source == DWT_EXCEPTION)
		return size == 2 && bits(value, 13, 12) && !(value & 0xce00);
	/* One byte stands for sleep, or in Armv8-M for code that may not be traced. */
	if (source == DWT_PC_SAMPLE)
		return size == 4 || (size == 1 && (!value || value == 0xff));
	if (source == DWT_PMU_COUNTER)
		return size == 1 && value;
	return source >= DWT_DATA_PLACE && source < DWT_SOURCE_END;
}

static enum itm_type parse_packet(struct cursor *c, struct itm_packet *k)
{
	uint8_t header = k->header = cursor_u8(c);

	if (header == SYNCHRONIZATION)
		return zeros(c);
	if (header & SIZE_BITS) {
		size_t size = 1U << ((header & SIZE_BITS) - 1);

		k->value = cursor_uint(c, size);
		k->source = header >> 3;
		k->undefined = header & HARDWARE_BIT && !dwt_is_defined(k->source, size, k->value);
		return header & HARDWARE_BIT ? ITM_HARDWARE : ITM_SOFTWARE;
	}
	if (header & EXTENSION_BIT)
		return extension(c, k);
	if (header == OVERFLOW)
		return ITM_OVERFLOW;
	if (header == GLOBAL_TIMESTAMP_1)
		return continued(c, 4, k, ITM_GLOBAL_TIME_LOW);
	if (header == GLOBAL_TIMESTAMP_2)
		return continued(c, 6, k, ITM_GLOBAL_TIME_HIGH);
	if (header & HARDWARE_BIT || (header & (CONTINUES | TC_BIT)) == CONTINUES)
		return ITM_RESERVED;
	/* Local timestamp (D4.2.4): format 1 has a payload, and format 2 is only a header. */
	if (header & CONTINUES) {
		k->source = (unsigned)bits(header, 5, 4);
		return continued(c, 4, k, ITM_LOCAL_TIME);
	}
	k->value = header >> 4;
	return ITM_LOCAL_TIME;
}

bool itm_parse(const uint8_t *p, const uint8_t *end, struct itm_packet *packet)
{
	struct cursor c = cursor_over(p, (size_t)(end - p));

	*packet = (struct itm_packet){ 0 };
	packet->type = parse_packet(&c, packet);
	packet->len = (size_t)(end - p) - c.left;
	return !c.overrun;
}

const char *itm_name(const struct itm_packet *packet)
{
	static const char *const names[] = { "ITM_NOTSYNC", "ITM_RESERVED", "ITM_BAD_SEQUENCE",
					     "ITM_NOTSYNC", "ITM_ASYNC",    "ITM_OVERFLOW",
					     "ITM_SWIT",    "ITM_DWT",	    "ITM_TS_LOCAL",
					     "ITM_GTS_1",   "ITM_GTS_2",    "ITM_EXTENSION" };

	return names[packet->type];
}

void itm_describe(const struct itm_packet *k, struct buf *out)
{
	if (k->type == ITM_SOFTWARE || k->type == ITM_HARDWARE)
		buf_printf(out, " %s=%u Data=0x%0*" PRIx64,
			   k->type == ITM_SOFTWARE ? "Port" : "Source", k->source,
			   2 * (int)(k->len - 1), k->value);
	else if (k->type == ITM_EXTENSION)
		buf_printf(out, " SH=%u Value=0x%" PRIx64, k->source, k->value);
	else if (k->type == ITM_GLOBAL_TIME_LOW)
		buf_printf(out, " TS=0x%" PRIx64 "%s%s", bits(k->value, 25, 0),
			   bits(k->value, 26, 26) ? " ClkCh" : "",
			   bits(k->value, 27, 27) ? " Wrap" : "");
	else if (k->type >= ITM_LOCAL_TIME)
		buf_printf(out, " TS=0x%" PRIx64, k->value);
}
