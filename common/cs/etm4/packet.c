#include "cs/etm4/packet.h"

#include "base/cursor.h"

enum { ASYNC_END = 0x80 };

#define ATOMS(count, pattern) ((uint32_t)(count) << 24 | (pattern))
/* Format 6: three or more E, and one that bit 5 of the header gives. */
#define F6(more, last) ATOMS((more) + 4, ((1U << ((more) + 3)) - 1) | (last) << ((more) + 3))
#define F6_SEVEN(from, last) \
	F6(from, last), F6((from) + 1, last), F6((from) + 2, last), F6((from) + 3, last), \
		F6((from) + 4, last), F6((from) + 5, last), F6((from) + 6, last)

/* clang-format off */
const uint32_t etm4_atom_table[64] = {
	F6_SEVEN(0, 1U), F6_SEVEN(7, 1U), F6_SEVEN(14, 1U),
	ATOMS(5, 0x00), ATOMS(5, 0x0a), ATOMS(5, 0x15),			/* d5: format 5 */
	ATOMS(2, 0), ATOMS(2, 1), ATOMS(2, 2), ATOMS(2, 3),		/* d8: format 2 */
	ATOMS(4, 0xe), ATOMS(4, 0x0), ATOMS(4, 0xa), ATOMS(4, 0x5),	/* dc: format 4 */
	F6_SEVEN(0, 0U), F6_SEVEN(7, 0U), F6_SEVEN(14, 0U),
	ATOMS(5, 0x1e),							/* f5: format 5 */
	ATOMS(1, 0), ATOMS(1, 1),					/* f6: format 1 */
	ATOMS(3, 0), ATOMS(3, 1), ATOMS(3, 2), ATOMS(3, 3),		/* f8: format 3 */
	ATOMS(3, 4), ATOMS(3, 5), ATOMS(3, 6), ATOMS(3, 7),
};
/* clang-format on */

struct parse {
	struct cursor c;
	struct etm4_parser state;
	const struct cs_unit *u;
	struct etm4_packet *k;
};

static enum etm4_type bad(struct parse *s, enum cs_packet_error error)
{
	s->k->error = error;
	return ETM4_BAD;
}

static enum etm4_type reserved_unless(struct parse *s, bool valid, enum etm4_type type)
{
	return valid ? type : bad(s, CS_PACKET_RESERVED);
}

static enum etm4_type configured(struct parse *s, bool valid, enum etm4_type type)
{
	return valid ? type : bad(s, CS_PACKET_RESERVED_FOR_CONFIG);
}

/* Reads a field of seven bits a byte, where bit 7 says that more follow. Keeps 32 bits. */
static uint32_t continued(struct parse *s)
{
	uint32_t value = 0;

	for (unsigned shift = 0;; shift += 7) {
		uint8_t byte = cursor_u8(&s->c);

		value |= shift < 32 ? (uint32_t)(byte & 0x7f) << shift : 0;
		if (!(byte & 0x80))
			return value;
	}
}

static enum etm4_type extension(struct parse *s)
{
	enum { DISCARD = 0x03, OVERFLOW = 0x05 };
	uint8_t byte = cursor_u8(&s->c);
	unsigned len = 2;

	if (byte == DISCARD || byte == OVERFLOW)
		return byte == DISCARD ? ETM4_DISCARD : ETM4_OVERFLOW;
	for (; !byte && len < ETM4_ASYNC_BYTES; len++)
		byte = cursor_u8(&s->c);
	return len == ETM4_ASYNC_BYTES && byte == ASYNC_END ? ETM4_ASYNC
							    : bad(s, CS_PACKET_BAD_SEQUENCE);
}

static enum etm4_type trace_info(struct parse *s)
{
	enum { INFO, KEY, SPEC, CYCT, WINDOW, SECTIONS };
	uint32_t present = continued(s), sections[SECTIONS];

	for (unsigned i = 0; i < SECTIONS; i++)
		sections[i] = present >> i & 1 ? continued(s) : 0;
	s->k->number = sections[INFO];
	s->k->count = sections[SPEC];
	s->k->cycles = sections[CYCT];
	s->state = (struct etm4_parser){ .aarch32 = s->state.aarch32,
					 .cycle_threshold = sections[CYCT] };
	return ETM4_TRACE_INFO;
}

static enum etm4_type timestamp(struct parse *s)
{
	uint64_t ticks = s->state.timestamp;

	for (unsigned shift = 0;; shift += 7) {
		uint64_t byte = cursor_u8(&s->c), mask = shift == 56 ? 0xff : 0x7f;

		ticks = (ticks & ~(mask << shift)) | (byte & mask) << shift;
		if (shift == 56 || !(byte & 0x80))
			break;
	}
	s->k->value = s->state.timestamp = ticks;
	s->k->has_cycles = s->k->header & 1;
	if (s->k->has_cycles)
		s->k->cycles = continued(s);
	return ETM4_TIMESTAMP;
}

static enum etm4_type exception(struct parse *s)
{
	enum { ETE_RESET = 0, ETE_TRANSACTION_FAIL = 0x18, E0 = 0x01, E1 = 0x40 };
	uint8_t info = cursor_u8(&s->c);
	uint32_t number = info >> 1 & 0x1f;
	/* These two have an Ignore packet in place of an address. */
	bool addressless = s->u->version >= CS_VERSION_ETE &&
			   (number == ETE_RESET || number == ETE_TRANSACTION_FAIL);
	uint8_t more = info & 0x80 || addressless ? cursor_u8(&s->c) : 0;

	s->k->number = number | (info & 0x80 ? (more & 0x1fU) << 5 : 0);
	s->k->address_is_target = (info & (E1 | E0)) == E1;
	if (!addressless || s->k->number != number)
		return ETM4_EXCEPTION;
	return number == ETE_RESET ? ETM4_RESET : ETM4_TRANSACTION_FAIL;
}

static enum etm4_type cycle_count(struct parse *s)
{
	struct etm4_packet *k = s->k;
	bool commits = s->u->commits_in_cycle_counts;
	uint32_t commit, cycles = 0;

	k->has_cycles = k->header != ETM4_H_CYCLE_COUNT_F1 + 1; /* bit 0 is U: count unknown */
	if (k->header >= ETM4_H_CYCLE_COUNT_F3) {
		commit = (k->header >> 2 & 3U) + 1;
		cycles = k->header & 3U;
	} else if (k->header >= ETM4_H_CYCLE_COUNT_F1) {
		commit = commits ? continued(s) : 0;
		cycles = k->has_cycles ? continued(s) : 0;
	} else {
		uint32_t byte = cursor_u8(&s->c);

		commit =
			k->header & 1 ? MAX(s->u->trcidr8 + (byte >> 4), 15) - 15 : (byte >> 4) + 1;
		cycles = byte & 0xf;
	}
	k->commit = commits ? commit : 0;
	k->cycles = s->state.cycle_threshold + cycles;
	return ETM4_CYCLE_COUNT;
}

static enum etm4_type resolution(struct parse *s)
{
	static const uint8_t patterns[] = { 0, 1, 3, 0 }, counts[] = { 0, 1, 2, 1 };
	struct etm4_packet *k = s->k;

	k->mispredict = k->header >= ETM4_H_CANCEL_F1_MISPREDICT;
	if (k->header == ETM4_H_COMMIT) {
		k->commit = continued(s);
	} else if (k->header < ETM4_H_MISPREDICT) {
		k->cancel = continued(s);
	} else if (k->header < ETM4_H_CANCEL_F3) {
		k->cancel = k->header >= ETM4_H_CANCEL_F2;
		k->atoms = patterns[k->header & 3];
		k->atom_count = counts[k->header & 3];
	} else {
		k->cancel = (k->header >> 1 & 3U) + 2;
		k->atoms = k->atom_count = k->header & 1;
	}
	return ETM4_RESOLUTION;
}

static enum etm4_type conditional(struct parse *s)
{
	uint8_t h = s->k->header;

	if ((h >= ETM4_H_COND_RESULT_F4 && h < ETM4_H_COND_RESULT_F3 && (h & 3) == 3) ||
	    (h >= ETM4_H_COND_RESERVED && h < ETM4_H_COND_RESULT_F1_PAIR))
		return bad(s, CS_PACKET_RESERVED);
	if (!bits(s->u->trcidr0, 6, 6) || !bits(s->u->trcconfigr, 10, 8))
		return bad(s, CS_PACKET_RESERVED_FOR_CONFIG);
	if ((h & 0xf0) == ETM4_H_COND_RESULT_F3 || h == ETM4_H_COND_INSN_F3)
		cursor_u8(&s->c);
	else if (h >= ETM4_H_COND_RESULT_F1_PAIR)
		continued(s);
	if ((h & 0xfc) == ETM4_H_COND_RESULT_F1_PAIR)
		continued(s);
	return ETM4_ASIDE;
}

static void context(struct parse *s)
{
	struct etm4_packet *k = s->k;
	enum { SF = 0x10, NS = 0x20, HAS_VMID = 0x40, HAS_CONTEXT_ID = 0x80 };
	uint8_t info = cursor_u8(&s->c);

	k->has_context = true;
	k->a64 = info & SF;
	k->context.security = info & NS ? SECURITY_NON_SECURE : SECURITY_SECURE;
	k->context.el = (int8_t)(info & 3);
	k->context.has_vmid = info & HAS_VMID && s->u->vmid_bytes;
	k->context.has_context_id = info & HAS_CONTEXT_ID && s->u->context_id_bytes;
	if (k->context.has_vmid)
		k->context.vmid = (uint32_t)cursor_uint(&s->c, s->u->vmid_bytes);
	if (k->context.has_context_id)
		k->context.context_id = cursor_u32(&s->c);
	s->state.aarch32 = !k->a64;
}

/* The address of a short packet. `payload` is its next two bytes; bit 7 says that both count. */
static uint64_t short_address(uint64_t before, uint32_t payload, bool is1)
{
	unsigned shift = 2 - is1;
	uint64_t mask = payload & 0x80 ? 0x7fff : 0x7f;

	return (before & ~(mask << shift | 3)) | (((payload & 0x7f) | (payload >> 8 << 7)) & mask)
							 << shift;
}

/* The address bits in the four or eight bytes of a long packet. */
static uint64_t long_address(uint64_t payload, bool is1)
{
	if (is1)
		return (payload & ~UINT64_C(0xff)) | (payload & 0x7f) << 1;
	return (payload & ~UINT64_C(0xffff)) | (payload & 0x7f00) << 1 | (payload & 0x7f) << 2;
}

/* How each header gives its address. `which` is the history entry for MATCH, and else 1 for IS1. */
static const struct address_form {
	enum { NO_ADDRESS, MATCH, SHORT, LONG32, LONG64 } form : 8;
	uint8_t which;
} address_forms[ETM4_H_FIRST_ATOM] = {
	/* clang-format off */
	[ETM4_H_ADDRESS_CONTEXT_32_IS0] = { LONG32, 0 }, { LONG32, 1 },
	[ETM4_H_ADDRESS_CONTEXT_64_IS0] = { LONG64, 0 }, { LONG64, 1 },
	[ETM4_H_EXACT_MATCH] = { MATCH, 0 }, { MATCH, 1 }, { MATCH, 2 },
	[ETM4_H_SHORT_ADDRESS_IS0] = { SHORT, 0 }, { SHORT, 1 },
	[ETM4_H_LONG_ADDRESS_32_IS0] = { LONG32, 0 }, { LONG32, 1 },
	[ETM4_H_LONG_ADDRESS_64_IS0] = { LONG64, 0 }, { LONG64, 1 },
	[ETM4_H_SOURCE_EXACT_MATCH] = { MATCH, 0 }, { MATCH, 1 }, { MATCH, 2 },
	[ETM4_H_SOURCE_SHORT_IS0] = { SHORT, 0 }, { SHORT, 1 },
	[ETM4_H_SOURCE_32_IS0] = { LONG32, 0 }, { LONG32, 1 }, { LONG64, 0 }, { LONG64, 1 },
	/* clang-format on */
};

/* Reads an address in the form that `header` has, and any context after it. */
static enum etm4_type address(struct parse *s, unsigned header, enum etm4_type type)
{
	struct etm4_packet *k = s->k;
	unsigned form = address_forms[header].form, which = address_forms[header].which;
	uint64_t before = s->state.history[0];

	if (form == NO_ADDRESS)
		return bad(s, CS_PACKET_RESERVED);
	k->has_address = true;
	k->is1 = form == MATCH ? s->state.history_is1[which] : which;
	if (form == MATCH) {
		k->address = s->state.history[which];
	} else if (form == SHORT) {
		uint32_t payload = cursor_u8(&s->c);

		if (payload & 0x80)
			payload |= (uint32_t)cursor_u8(&s->c) << 8;
		k->address = short_address(before, payload, k->is1);
	} else {
		k->address = long_address(cursor_uint(&s->c, form == LONG32 ? 4 : 8), k->is1);
	}
	if (header < ETM4_H_EXACT_MATCH)
		context(s);
	if (form == LONG32 && !s->state.aarch32)
		k->address |= before & ~(uint64_t)UINT32_MAX;
	s->state.history[2] = s->state.history[1];
	s->state.history[1] = s->state.history[0];
	s->state.history[0] = k->address;
	s->state.history_is1[2] = s->state.history_is1[1];
	s->state.history_is1[1] = s->state.history_is1[0];
	s->state.history_is1[0] = k->is1;
	return type;
}

/* The low four bits of a Q header mean what they do in an address packet, or else no address. */
static enum etm4_type q(struct parse *s)
{
	enum { ONLY_COUNT = 0xc, NOTHING = 0xf };
	unsigned kind = s->k->header - ETM4_H_Q, like = ETM4_H_EXACT_MATCH + kind;

	if (!bits(s->u->trcidr0, 16, 15) || address_forms[like].form == LONG64)
		return bad(s, CS_PACKET_RESERVED);
	if (kind != ONLY_COUNT && kind != NOTHING && address(s, like, ETM4_Q) == ETM4_BAD)
		return ETM4_BAD;
	s->k->has_count = kind != NOTHING;
	if (s->k->has_count)
		s->k->count = continued(s);
	return ETM4_Q;
}

static enum etm4_type parse_packet(struct parse *s)
{
	struct etm4_packet *k = s->k;
	const struct cs_unit *u = s->u;

	if (k->header >= ETM4_H_FIRST_ATOM) {
		k->atoms = etm4_atom_table[k->header - ETM4_H_FIRST_ATOM] & 0xffffff;
		k->atom_count = (uint8_t)(etm4_atom_table[k->header - ETM4_H_FIRST_ATOM] >> 24);
		return ETM4_ATOM;
	}
	switch (k->header) {
	case ETM4_H_EXTENSION:
		return extension(s);
	case ETM4_H_TRACE_INFO:
		return trace_info(s);
	case ETM4_H_TIMESTAMP ... ETM4_H_TRACE_ON - 1:
		return timestamp(s);
	case ETM4_H_TRACE_ON:
		return ETM4_TRACE_ON;
	case ETM4_H_FUNCTION_RETURN:
		return reserved_unless(s, u->profile == 'M' && u->version >= CS_VERSION(4, 2),
				       ETM4_FUNCTION_RETURN);
	case ETM4_H_EXCEPTION:
		return exception(s);
	case ETM4_H_EXCEPTION_RETURN:
		return configured(s, u->version < CS_VERSION_ETE, ETM4_EXCEPTION_RETURN);
	case ETM4_H_INSTRUMENTATION:
		if (u->version < CS_VERSION(5, 3))
			return bad(s, CS_PACKET_RESERVED);
		k->number = cursor_u8(&s->c);
		k->value = cursor_u64(&s->c);
		return ETM4_INSTRUMENTATION;
	case ETM4_H_TRANSACTION_START:
		return reserved_unless(s, u->version >= CS_VERSION_ETE, ETM4_TRANSACTION_START);
	case ETM4_H_TRANSACTION_COMMIT:
		return reserved_unless(s, u->version >= CS_VERSION_ETE, ETM4_TRANSACTION_COMMIT);
	case ETM4_H_CYCLE_COUNT_F2 ... ETM4_H_NUMBERED_DATA_SYNC - 1:
		return cycle_count(s);
	case ETM4_H_NUMBERED_DATA_SYNC ... ETM4_H_COMMIT - 1:
		return configured(s, bits(u->trcconfigr, 17, 16) && bits(u->trcconfigr, 2, 1),
				  ETM4_ASIDE);
	case ETM4_H_COMMIT ... ETM4_H_COND_INSN_F2 - 1:
		return resolution(s);
	case ETM4_H_COND_INSN_F2 ... ETM4_H_IGNORE - 1:
		return conditional(s);
	case ETM4_H_IGNORE:
		return reserved_unless(s, u->version >= CS_VERSION(4, 3), ETM4_IGNORE);
	case ETM4_H_EVENT ... ETM4_H_CONTEXT - 1:
		k->number = k->header & 15;
		return ETM4_EVENT;
	case ETM4_H_CONTEXT ... ETM4_H_CONTEXT + 1:
		if (k->header & 1) /* else the context is unchanged */
			context(s);
		return ETM4_CONTEXT;
	case ETM4_H_TIMESTAMP_MARKER:
		return reserved_unless(s, u->version >= CS_VERSION(4, 6), ETM4_ASIDE);
	case ETM4_H_Q ... ETM4_H_SOURCE_EXACT_MATCH - 1:
		return q(s);
	case ETM4_H_SOURCE_EXACT_MATCH ... ETM4_H_FIRST_ATOM - 1:
		return u->version >= CS_VERSION_ETE ? address(s, k->header, ETM4_SOURCE_ADDRESS)
						    : bad(s, CS_PACKET_RESERVED);
	default:
		return address(s, k->header, ETM4_ADDRESS);
	}
}

bool etm4_parse(struct etm4_parser *parser, const struct cs_unit *u, const uint8_t *p,
		const uint8_t *end, struct etm4_packet *packet)
{
	size_t room = MIN((size_t)(end - p), CS_PACKET_MAX);
	struct parse s = { cursor_over(p, room), *parser, u, packet };

	*packet = (struct etm4_packet){ .header = cursor_u8(&s.c) };
	packet->type = parse_packet(&s);
	packet->len = (uint8_t)(room - s.c.left);
	if (s.c.overrun && room < CS_PACKET_MAX)
		return false;
	if (s.c.overrun)
		packet->type = bad(&s, CS_PACKET_BAD_SEQUENCE);
	else
		*parser = s.state;
	return true;
}

const uint8_t *etm4_find_async(const uint8_t *p, const uint8_t *end, bool *found)
{
	static const uint8_t async[ETM4_ASYNC_BYTES] = { [ETM4_ASYNC_BYTES - 1] = ASYNC_END };
	const uint8_t *at = memmem(p, (size_t)(end - p), async, sizeof(async));

	*found = at;
	if (at)
		return at;
	for (at = end; at > p && end - at < ETM4_ASYNC_BYTES - 1 && !at[-1];)
		at--;
	return at;
}
