/* Packets in the words that perf's users search for. */
#include "spe/core.h"
#include "spe/packet.h"

#include <ctype.h>

static void events_text(struct buf *out, uint64_t events, const struct spe_core *core)
{
	const char *separator = " IMPDEF:";

	buf_puts(out, "EV");
	for (unsigned bit = 0; bit < 64; bit++) {
		const char *name = bits(events, bit, bit) ? spe_event_name(core, bit) : NULL;

		if (!name)
			continue;
		events &= ~(UINT64_C(1) << bit);
		buf_putc(out, ' ');
		while (*name)
			buf_putc(out, (char)toupper(*name++));
	}
	for (; events; events &= events - 1) {
		buf_printf(out, "%s%d", separator, __builtin_ctzll(events));
		separator = ",";
	}
}

static void operation_text(struct buf *out, const struct spe_packet *p)
{
	struct spe_operation o = spe_operation(p->index, (uint8_t)p->payload);

	if (!o.op) {
		buf_printf(out, "OP-TYPE 0x%" PRIx64 " (%u)", p->payload, p->index);
		return;
	}
	buf_puts(out, o.perf);
	if (o.vector_bits)
		buf_printf(out, " EVLEN %u", o.vector_bits);
	if (o.tile_bits)
		buf_printf(out, " ETS %u", o.tile_bits);
	for (unsigned i = 0; i < o.word_count; i++)
		if (o.words[i].perf)
			buf_printf(out, " %s", o.words[i].perf);
}

static void address_text(struct buf *out, const struct spe_packet *p)
{
	uint64_t v = p->payload;

	buf_puts(out, spe_packet_name(p));
	if (p->index == SPE_ADDRESS_VA)
		buf_printf(out, " 0x%" PRIx64, v);
	else if (p->index == SPE_ADDRESS_PA)
		buf_printf(out, " 0x%" PRIx64 " ns=%" PRIu64 " ch=%" PRIu64 " pat=%" PRIx64,
			   spe_address(v), bits(v, 63, 63), bits(v, 62, 62), bits(v, 59, 56));
	else if (p->index <= SPE_ADDRESS_PREVIOUS)
		buf_printf(out, " 0x%" PRIx64 " el%" PRIu64 " ns=%" PRIu64, spe_address(v),
			   bits(v, 62, 61), bits(v, 63, 63));
	else
		buf_printf(out, " 0x%" PRIx64 " (%u)", v, p->index);
}

void spe_packet_text(struct buf *out, const struct spe_packet *p, const struct spe_core *core)
{
	static const char *const counters[SPE_LATENCIES] = { "TOT", "ISSUE", "XLAT" };

	switch (p->kind) {
	case SPE_BAD:
	case SPE_CUT:
		buf_puts(out, "Bad packet!");
		break;
	case SPE_PAD:
	case SPE_ALIGN:
	case SPE_END:
		buf_puts(out, spe_packet_name(p));
		break;
	case SPE_TIMESTAMP:
	case SPE_DATA_SOURCE:
		buf_printf(out, "%s %" PRId64, spe_packet_name(p), (int64_t)p->payload);
		break;
	case SPE_EVENTS:
		events_text(out, p->payload, core);
		break;
	case SPE_OPERATION:
		operation_text(out, p);
		break;
	case SPE_CONTEXT:
		buf_printf(out, "CONTEXT 0x%" PRIx64 " el%u", p->payload, p->index + 1);
		break;
	case SPE_COUNTER:
		buf_printf(out, "LAT %" PRIu64 " %s", p->payload,
			   p->index < SPE_LATENCIES ? counters[p->index] : "");
		break;
	case SPE_ADDRESS:
		address_text(out, p);
		break;
	}
}
