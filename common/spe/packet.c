#include "spe/packet.h"

/* Header bytes, with zeros in their fields. Bits 5:4 of a header give the size of its payload. */
enum {
	HEADER_PADDING = 0x00,
	HEADER_END = 0x01,
	HEADER_EXTENDED = 0x20,	      /* bits 1:0 extend the index in the header that follows */
	HEADER_EVENTS = 0x42,	      /* of any size */
	HEADER_DATA_SOURCE = 0x43,    /* likewise */
	HEADER_OPERATION_TYPE = 0x48, /* bits 1:0 are the class */
	HEADER_CONTEXT = 0x64,	      /* bits 1:0 are the index */
	HEADER_TIMESTAMP = 0x71,
	HEADER_COUNTER = 0x98, /* bits 2:0 are the index */
	HEADER_ADDRESS = 0xb0, /* likewise */
	SIZE_BITS = 0x30,
};

static struct spe_packet with_payload(enum spe_packet_kind kind, uint8_t header, unsigned index)
{
	return (struct spe_packet){ kind, index, 1, 1U << bits(header, 5, 4), 0 };
}

static struct spe_packet alone(enum spe_packet_kind kind)
{
	return (struct spe_packet){ .kind = kind, .header_size = 1 };
}

static struct spe_packet short_header(uint8_t header)
{
	if (header == HEADER_PADDING || header == HEADER_END)
		return alone(header == HEADER_END ? SPE_END : SPE_PAD);
	if ((header & ~7) == HEADER_ADDRESS)
		return with_payload(SPE_ADDRESS, header, header & 7);
	if ((header & ~7) == HEADER_COUNTER)
		return with_payload(SPE_COUNTER, header, header & 7);
	if (header == HEADER_TIMESTAMP)
		return with_payload(SPE_TIMESTAMP, header, 0);
	if ((header & ~SIZE_BITS) == HEADER_EVENTS)
		return with_payload(SPE_EVENTS, header, 0);
	if ((header & ~SIZE_BITS) == HEADER_DATA_SOURCE)
		return with_payload(SPE_DATA_SOURCE, header, 0);
	if ((header & ~3) == HEADER_OPERATION_TYPE)
		return with_payload(SPE_OPERATION, header, header & 3);
	if ((header & ~3) == HEADER_CONTEXT)
		return with_payload(SPE_CONTEXT, header, header & 3);
	return alone(SPE_BAD);
}

static struct spe_packet extended_header(uint8_t first, uint8_t second)
{
	struct spe_packet p = short_header(second);

	if (p.kind == SPE_PAD)
		p.kind = SPE_ALIGN;
	else if (p.kind != SPE_ADDRESS && p.kind != SPE_COUNTER)
		return alone(SPE_BAD);
	p.index |= (first & 3U) << 3;
	p.header_size = 2;
	return p;
}

struct spe_packet spe_packet_next(struct cursor *c)
{
	struct cursor ahead = *c;
	uint8_t first = cursor_u8(&ahead);
	struct spe_packet p = (first & ~3) == HEADER_EXTENDED
				      ? extended_header(first, cursor_u8(&ahead))
				      : short_header(first);

	if (p.header_size + p.payload_size > c->left)
		return alone(SPE_CUT);
	cursor_take(c, p.header_size);
	p.payload = cursor_uint(c, p.payload_size);
	return p;
}

const char *spe_packet_name(const struct spe_packet *p)
{
	static const char *const names[] = {
		[SPE_BAD] = "BAD",	     [SPE_CUT] = "BAD",
		[SPE_PAD] = "PAD",	     [SPE_ALIGN] = "PAD",
		[SPE_END] = "END",	     [SPE_TIMESTAMP] = "TS",
		[SPE_EVENTS] = "EV",	     [SPE_DATA_SOURCE] = "DATA-SOURCE",
		[SPE_OPERATION] = "OP-TYPE", [SPE_CONTEXT] = "CONTEXT",
		[SPE_COUNTER] = "LAT",	     [SPE_ADDRESS] = "ADDR",
	};
	static const char *const addresses[] = { "PC", "TGT", "VA", "PA", "PBT" };

	if (p->kind == SPE_ADDRESS && p->index < COUNT_OF(addresses))
		return addresses[p->index];
	return names[p->kind];
}
