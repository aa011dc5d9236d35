#include "cs/itm/packet.h"

#include "base/cursor.h"
#include "cs/packet.h"

enum { SYNC_ZEROS = 5, SYNC_END = 0x80, ZEROS_MAX = CS_PACKET_MAX - 8 };
enum { UNSYNCED_STEP = 16, PORTS_IN_PAGE = 32 };

/* Whole headers, with their sections in the manual, and then the fields of the other headers. */
enum {
	SYNCHRONIZATION = 0x00,	   /* D4.2.1 */
	OVERFLOW = 0x70,	   /* D4.2.3 */
	GLOBAL_TIMESTAMP_1 = 0x94, /* D4.2.5 */
	GLOBAL_TIMESTAMP_2 = 0xb4,
	SIZE_BITS = 0x03,    /* not 0 in a source packet */
	HARDWARE_BIT = 0x04, /* in a source or an Extension packet */
	EXTENSION_BIT = 0x08,
	CONTINUES = 0x80, /* in a header or a payload: another byte follows */
};

static enum itm_type zeros(struct cursor *c, bool synced)
{
	size_t count = 1;

	for (; count < ZEROS_MAX && c->left && !*c->at; count++)
		cursor_u8(c);
	/* An idle port sends any number of zeros. Leave the last few, which may start a sync. */
	if (count == ZEROS_MAX) {
		c->left += SYNC_ZEROS;
		return ITM_UNSYNCED;
	}
	if (cursor_u8(c) == SYNC_END && count >= SYNC_ZEROS)
		return ITM_ASYNC;
	return synced ? ITM_BAD_SEQUENCE : ITM_UNSYNCED;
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

static enum itm_type extension(struct cursor *c, uint8_t header, struct itm_parser *parser,
			       struct itm_packet *k)
{
	enum itm_type type = header & CONTINUES ? continued(c, 4, k, ITM_EXTENSION) : ITM_EXTENSION;

	k->value = k->value << 3 | bits(header, 6, 4);
	k->source = header >> 2 & 1;
	if (!(header & (CONTINUES | HARDWARE_BIT)))
		parser->page = (unsigned)k->value;
	return type;
}

static enum itm_type parse_packet(struct cursor *c, struct itm_parser *parser, struct itm_packet *k)
{
	uint8_t header = cursor_u8(c);

	if (header == SYNCHRONIZATION)
		return zeros(c, parser->synced);
	if (!parser->synced) {
		for (unsigned n = 1; n < UNSYNCED_STEP && c->left && *c->at; n++)
			cursor_u8(c);
		return ITM_UNSYNCED;
	}
	if (header & SIZE_BITS) {
		k->value = cursor_uint(c, 1U << ((header & SIZE_BITS) - 1));
		k->source =
			(header >> 3) + (header & HARDWARE_BIT ? 0 : parser->page * PORTS_IN_PAGE);
		return header & HARDWARE_BIT ? ITM_HARDWARE : ITM_SOFTWARE;
	}
	if (header & EXTENSION_BIT)
		return extension(c, header, parser, k);
	if (header == OVERFLOW)
		return ITM_OVERFLOW;
	if (header == GLOBAL_TIMESTAMP_1)
		return continued(c, 4, k, ITM_GLOBAL_TIME_LOW);
	if (header == GLOBAL_TIMESTAMP_2)
		return continued(c, 6, k, ITM_GLOBAL_TIME_HIGH);
	if (header & HARDWARE_BIT)
		return ITM_RESERVED;
	/* Local timestamp (D4.2.4): format 1 has a payload, and format 2 is only a header. */
	if (header & CONTINUES)
		return continued(c, 4, k, ITM_LOCAL_TIME);
	k->value = header >> 4;
	return ITM_LOCAL_TIME;
}

bool itm_parse(struct itm_parser *parser, const uint8_t *p, const uint8_t *end,
	       struct itm_packet *packet)
{
	struct cursor c = cursor_over(p, (size_t)(end - p));
	struct itm_parser after = *parser;

	*packet = (struct itm_packet){ 0 };
	packet->type = parse_packet(&c, &after, packet);
	packet->len = (size_t)(end - p) - c.left;
	if (c.overrun)
		return false;
	if (packet->type == ITM_ASYNC) {
		after.synced = true;
		after.page = 0;
	}
	if (packet->type == ITM_LOCAL_TIME)
		after.ticks += packet->value;
	*parser = after;
	return true;
}

const char *itm_name(const struct itm_packet *packet)
{
	static const char *const names[] = { "ITM_NOTSYNC", "ITM_RESERVED", "ITM_BAD_SEQUENCE",
					     "ITM_ASYNC",   "ITM_OVERFLOW", "ITM_SWIT",
					     "ITM_DWT",	    "ITM_TS_LOCAL", "ITM_GTS_1",
					     "ITM_GTS_2",   "ITM_EXTENSION" };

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
