#include "cs/etm4/packet.h"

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
	const struct unit *u;
	struct etm4_packet *k;
};

static enum etm4_type bad(struct parse *s, const char *error)
{
	s->k->error = error;
	return ETM4_BAD;
}

static enum etm4_type reserved_unless(struct parse *s, bool valid, enum etm4_type type)
{
	return valid ? type : bad(s, "reserved");
}

/* A field of seven bits a byte. Bits beyond 32 are dropped. */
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
	uint8_t byte = cursor_u8(&s->c);
	unsigned len = 2;

	if (byte)
		return byte == 3   ? ETM4_DISCARD
		       : byte == 5 ? ETM4_OVERFLOW
				   : bad(s, "bad-sequence");
	for (; !byte && len < ETM4_ASYNC_BYTES; len++)
		byte = cursor_u8(&s->c);
	return len == ETM4_ASYNC_BYTES && byte == 0x80 ? ETM4_ASYNC : bad(s, "bad-sequence");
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
	enum { ETE_RESET = 0, ETE_TRANSACTION_FAIL = 0x18 };
	uint8_t info = cursor_u8(&s->c);
	uint32_t number = info >> 1 & 0x1f;
	/* These two have an Ignore packet in place of an address. */
	bool addressless =
		s->u->version >= 0x50 && (number == ETE_RESET || number == ETE_TRANSACTION_FAIL);
	uint8_t more = info & 0x80 || addressless ? cursor_u8(&s->c) : 0;

	s->k->number = number | (info & 0x80 ? (more & 0x1fU) << 5 : 0);
	s->k->address_is_target = (info & 0x41) == 0x40;
	if (!addressless || s->k->number != number)
		return ETM4_EXCEPTION;
	return number == ETE_RESET ? ETM4_RESET : ETM4_TRANSACTION_FAIL;
}

static enum etm4_type cycle_count(struct parse *s)
{
	struct etm4_packet *k = s->k;
	bool commits = s->u->commits_in_cycle_counts;
	uint32_t commit, cycles = 0;

	k->has_cycles = k->header != 0x0f;
	if (k->header >= 0x10) {
		commit = (k->header >> 2 & 3U) + 1;
		cycles = k->header & 3U;
	} else if (k->header >= 0x0e) {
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

	k->mispredict = k->header >= 0x2f;
	if (k->header == 0x2d) {
		k->commit = continued(s);
	} else if (k->header < 0x30) {
		k->cancel = continued(s);
	} else if (k->header < 0x38) {
		k->cancel = k->header >= 0x34;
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

	if (h == 0x47 || h == 0x4b || h == 0x4f || (h >= 0x60 && h < 0x68))
		return bad(s, "reserved");
	if (!bits(s->u->trcidr0, 6, 6) || !bits(s->u->trcconfigr, 10, 8))
		return bad(s, "reserved-for-config");
	if ((h & 0xf0) == 0x50 || h == 0x6d)
		cursor_u8(&s->c);
	else if (h >= 0x68)
		continued(s);
	if ((h & 0xfc) == 0x68)
		continued(s);
	return ETM4_ASIDE;
}

static void context(struct parse *s)
{
	struct etm4_packet *k = s->k;
	uint8_t info = cursor_u8(&s->c);

	k->has_context = true;
	k->a64 = info & 0x10;
	k->non_secure = info & 0x20;
	k->context.el = (int8_t)(info & 3);
	k->context.has_vmid = info & 0x40 && s->u->vmid_bytes;
	k->context.has_context_id = info & 0x80 && s->u->context_id_bytes;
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

static void push_address(struct etm4_parser *parser, uint64_t address, bool is1)
{
	parser->history[2] = parser->history[1];
	parser->history[1] = parser->history[0];
	parser->history[0] = address;
	parser->history_is1[2] = parser->history_is1[1];
	parser->history_is1[1] = parser->history_is1[0];
	parser->history_is1[0] = is1;
}

enum form { NO_FORM, MATCH, SHORT, LONG32, LONG64 };

/* `which` is the history entry for MATCH, and else 1 for IS1. */
static void address(struct parse *s, enum form form, unsigned which, bool with_context)
{
	struct etm4_packet *k = s->k;
	uint64_t before = s->state.history[0];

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
	if (with_context)
		context(s);
	if (form == LONG32 && !s->state.aarch32)
		k->address |= before & ~(uint64_t)UINT32_MAX;
	push_address(&s->state, k->address, k->is1);
}

/* By the low four bits of a header in the 0x80, 0x90 (and Q) and 0xb0 rows. */
static const struct address_form {
	uint8_t form, which;
} with_context_forms[16] = {
	[2] = { LONG32, 0 }, [3] = { LONG32, 1 }, [5] = { LONG64, 0 }, [6] = { LONG64, 1 },
}, target_forms[16] = {
	{ MATCH, 0 }, { MATCH, 1 }, { MATCH, 2 }, [5] = { SHORT, 0 }, { SHORT, 1 },
	[10] = { LONG32, 0 }, { LONG32, 1 }, [13] = { LONG64, 0 }, { LONG64, 1 },
}, source_forms[16] = {
	{ MATCH, 0 }, { MATCH, 1 }, { MATCH, 2 }, [4] = { SHORT, 0 }, { SHORT, 1 },
	{ LONG32, 0 }, { LONG32, 1 }, { LONG64, 0 }, { LONG64, 1 },
};

static enum etm4_type addressed(struct parse *s, const struct address_form *forms,
				enum etm4_type type)
{
	struct address_form form = forms[s->k->header & 15];

	if (!form.form)
		return bad(s, "reserved");
	address(s, form.form, form.which, forms == with_context_forms);
	return type;
}

static enum etm4_type q(struct parse *s)
{
	unsigned kind = s->k->header & 15;

	if (!bits(s->u->trcidr0, 16, 15) || target_forms[kind].form == LONG64)
		return bad(s, "reserved");
	if (kind != 0xc && kind != 0xf && addressed(s, target_forms, ETM4_Q) == ETM4_BAD)
		return ETM4_BAD;
	s->k->has_count = kind != 0xf;
	if (s->k->has_count)
		s->k->count = continued(s);
	return ETM4_Q;
}

static enum etm4_type low_header(struct parse *s)
{
	const struct unit *u = s->u;

	switch (s->k->header) {
	case 0x00:
		return extension(s);
	case 0x01:
		return trace_info(s);
	case 0x02:
	case 0x03:
		return timestamp(s);
	case 0x04:
		return ETM4_TRACE_ON;
	case 0x05:
		return reserved_unless(s, u->profile == 'M' && u->version >= 0x42,
				       ETM4_FUNCTION_RETURN);
	case 0x06:
		return exception(s);
	case 0x07:
		return u->version < 0x50 ? ETM4_EXCEPTION_RETURN : bad(s, "reserved-for-config");
	case 0x08:
		return bad(s, "reserved");
	case 0x09:
		if (u->version >= 0x53) {
			s->k->number = cursor_u8(&s->c);
			s->k->value = cursor_u64(&s->c);
		}
		return reserved_unless(s, u->version >= 0x53, ETM4_INSTRUMENTATION);
	case 0x0a:
		return reserved_unless(s, u->version >= 0x50, ETM4_TRANSACTION_START);
	case 0x0b:
		return reserved_unless(s, u->version >= 0x50, ETM4_TRANSACTION_COMMIT);
	default:
		return cycle_count(s);
	}
}

static enum etm4_type parse_packet(struct parse *s)
{
	struct etm4_packet *k = s->k;
	const struct unit *u = s->u;
	uint8_t h = k->header;

	if (h >= ETM4_FIRST_ATOM_HEADER) {
		k->atoms = etm4_atom_table[h - ETM4_FIRST_ATOM_HEADER] & 0xffffff;
		k->atom_count = (uint8_t)(etm4_atom_table[h - ETM4_FIRST_ATOM_HEADER] >> 24);
		return ETM4_ATOM;
	}
	if (h >= 0xb0)
		return u->version >= 0x50 ? addressed(s, source_forms, ETM4_SOURCE_ADDRESS)
					  : bad(s, "reserved");
	if (h >= 0xa0)
		return q(s);
	if (h >= 0x90)
		return addressed(s, target_forms, ETM4_ADDRESS);
	if (h == 0x88)
		return reserved_unless(s, u->version >= 0x46, ETM4_ASIDE);
	if (h >= 0x82)
		return addressed(s, with_context_forms, ETM4_ADDRESS);
	if (h == 0x81)
		context(s);
	if (h >= 0x80)
		return ETM4_CONTEXT;
	if (h >= 0x70) {
		k->number = h & 15;
		return h > 0x70 ? ETM4_EVENT : reserved_unless(s, u->version >= 0x43, ETM4_IGNORE);
	}
	if (h >= 0x40)
		return conditional(s);
	if (h >= 0x2d)
		return resolution(s);
	if (h >= 0x20) /* data synchronisation markers */
		return bits(u->trcconfigr, 17, 16) && bits(u->trcconfigr, 2, 1)
			       ? ETM4_ASIDE
			       : bad(s, "reserved-for-config");
	return low_header(s);
}

bool etm4_parse(struct etm4_parser *parser, const struct unit *u, const uint8_t *p,
		const uint8_t *end, struct etm4_packet *packet)
{
	size_t room = MIN((size_t)(end - p), CHUNK_PART_CARRY_MAX);
	struct parse s = { cursor_over(p, room), *parser, u, packet };

	*packet = (struct etm4_packet){ .header = cursor_u8(&s.c) };
	packet->type = parse_packet(&s);
	packet->len = (uint8_t)(room - s.c.left);
	if (s.c.overrun && room < CHUNK_PART_CARRY_MAX)
		return false;
	if (s.c.overrun)
		packet->type = bad(&s, "bad-sequence");
	else
		*parser = s.state;
	return true;
}

const uint8_t *etm4_find_async(const uint8_t *p, const uint8_t *end, bool *found)
{
	static const uint8_t async[ETM4_ASYNC_BYTES] = { [ETM4_ASYNC_BYTES - 1] = 0x80 };
	const uint8_t *at = memmem(p, (size_t)(end - p), async, sizeof(async));

	*found = at;
	if (at)
		return at;
	for (at = end; at > p && end - at < ETM4_ASYNC_BYTES - 1 && !at[-1];)
		at--;
	return at;
}
