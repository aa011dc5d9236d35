#include "cs/chunk_part.h"

#include "base/finding.h"
#include "cs/frames/framing.h"
#include "files/fragment.h"
#include "table/table.h"

static uint32_t get_register(struct table *t, const char *name, uint32_t row)
{
	return (uint32_t)value_uint_or(table_get(t, name, row), 0);
}

static struct cs_unit read_unit(struct table *t, uint32_t row)
{
	struct value profile = table_get(t, "profile", row);
	struct cs_unit u = {
		.protocol = cs_protocol_named(table_get_string(t, "protocol", row)),
		.profile =
			(char)(value_is(profile, "M") || value_is(profile, "R") ? *profile.s : 'A'),
		.trcconfigr = get_register(t, "TRCCONFIGR", row),
		.trcidr0 = get_register(t, "TRCIDR0", row),
		.trcidr1 = get_register(t, "TRCIDR1", row),
		.trcidr2 = get_register(t, "TRCIDR2", row),
		.trcidr8 = get_register(t, "TRCIDR8", row),
		.trcdevarch = get_register(t, "TRCDEVARCH", row),
		.etmcr = get_register(t, "ETMCR", row),
		.etmidr = get_register(t, "ETMIDR", row),
		.etmccer = get_register(t, "ETMCCER", row),
		.itmtcr = get_register(t, "ITMTCR", row),
		.stmtcsr = get_register(t, "STMTCSR", row),
	};

	cs_unit_derive(&u);
	return u;
}

static void read_losses(struct chunk_part *p, uint64_t flags, bool wrapped)
{
	const char *full = flags & AUX_TRUNCATED ? FINDING_BUFFER_FULL.code : NULL;

	/* TRBE stops when it is full. A sink that makes frames overwrites its oldest trace. */
	if (flags & AUX_RAW)
		p->lost_after = !full && flags & AUX_COLLISION ? FINDING_BUFFER_WRAP.code : full;
	else
		p->lost_before = !full && wrapped ? FINDING_BUFFER_WRAP.code : full;
}

void chunk_part_set_data(struct chunk_part *p, const void *bytes, size_t len, struct arena *arena)
{
	p->data = ARENA_ARRAY(arena, uint8_t, CS_PACKET_MAX + len) + CS_PACKET_MAX;
	p->len = len;
	if (len)
		memcpy(p->data, bytes, len);
}

struct chunk_part chunk_part_from_row(struct table *t, uint32_t row, struct arena *arena)
{
	struct value data = table_get(t, "data", row), layout = table_get(t, "layout", row);
	struct value lost = table_get(t, "lost", row);
	struct chunk_part p = {
		.unit = read_unit(t, row),
		.fragment = table_get_uint(t, "fragment", row),
		.cpu = value_to_id(table_get(t, "cpu", row)),
		.id = value_to_id(table_get(t, "id", row)),
		.tid = value_to_id(table_get(t, "tid", row)),
		.time = table_get_uint(t, "time", row),
		.last = !value_is_set(table_get(t, "more", row)),
		.paused = value_is_set(table_get(t, "paused", row)),
		.offset = table_get_uint(t, "offset", row),
	};

	read_losses(&p, value_uint_or(table_get(t, "flags", row), 0),
		    value_is_set(table_get(t, "wrapped", row)));
	if (value_is_text(lost)) {
		p.lost_before = NULL;
		p.lost_after = value_is(lost, FINDING_UNFINISHED.code)
				       ? FINDING_UNFINISHED.code
				       : FINDING_PAYLOAD_ABSENT.code;
	}
	chunk_part_set_data(&p, data.s, value_is_text(data) ? data.len : 0, arena);
	if (value_is_text(layout))
		p.layout = cursor_over(value_copy(layout, arena).s, layout.len);
	return p;
}

const uint8_t *chunk_part_prepend(const struct chunk_part *p, struct chunk_carry *carry)
{
	const uint8_t *start = memcpy(p->data - carry->len, carry->bytes, carry->len);

	memset(carry, 0, sizeof(*carry));
	return start;
}

void chunk_part_carry(const struct chunk_part *p, const uint8_t *from, struct chunk_carry *carry)
{
	carry->len = (uint8_t)(chunk_part_end(p) - from);
	memcpy(carry->bytes, from, carry->len);
}

static uint64_t read_leb128(struct cursor *c)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(c);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

uint64_t chunk_part_offset(const struct chunk_part *p, struct chunk_part_locator *locator,
			   const uint8_t *byte)
{
	if (p->offset == UNKNOWN)
		return UNKNOWN;
	if (!p->layout.left)
		return p->offset + (uint64_t)(byte - p->data);
	size_t position = byte > p->data ? (size_t)(byte - p->data) : 0;

	if (position < locator->data_done)
		*locator = (struct chunk_part_locator){ 0 };
	struct cursor c = p->layout;

	cursor_take(&c, locator->layout_done);
	while (c.left) {
		uint64_t step = read_leb128(&c);

		if (step < CS_FRAME_BYTES && position < locator->data_done + step)
			break;
		locator->data_done += step < CS_FRAME_BYTES ? step : 0;
		locator->capture_done +=
			step < CS_FRAME_BYTES ? CS_FRAME_BYTES : step - CS_FRAME_BYTES;
		locator->layout_done = p->layout.left - c.left;
	}
	return p->offset + locator->capture_done;
}
