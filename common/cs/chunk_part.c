#include "cs/chunk_part.h"

enum { FLAG_TRUNCATED = 0x1, FLAG_COLLISION = 0x8, FLAG_RAW = 0x100, FRAME_BYTES = 16 };

static void read_losses(struct chunk_part *p, uint64_t flags, bool wrapped)
{
	const char *cause = flags & FLAG_TRUNCATED ? "buffer-full" : NULL;

	/*
	 * TRBE stops when it is full. A sink that makes frames goes round, over its oldest trace.
	 */
	if (flags & FLAG_RAW)
		p->lost_after = !cause && (flags & FLAG_COLLISION) ? "buffer-wrap" : cause;
	else
		p->lost_before = !cause && wrapped ? "buffer-wrap" : cause;
}

struct chunk_part chunk_part_from_row(struct table *t, uint32_t row, struct arena *arena)
{
	struct value data = table_get(t, "data", row), layout = table_get(t, "layout", row);
	struct value lost = table_get(t, "lost", row);
	struct chunk_part p = {
		.unit = unit_from_row(t, row),
		.fragment = value_uint_or(table_get(t, "fragment", row), UNKNOWN),
		.cpu = value_to_id(table_get(t, "cpu", row)),
		.id = value_to_id(table_get(t, "id", row)),
		.tid = value_to_id(table_get(t, "tid", row)),
		.time = value_uint_or(table_get(t, "time", row), UNKNOWN),
		.last = !value_is_set(table_get(t, "more", row)),
		.len = value_is_text(data) ? data.len : 0,
		.offset = value_uint_or(table_get(t, "offset", row), UNKNOWN),
	};

	read_losses(&p, value_uint_or(table_get(t, "flags", row), 0),
		    value_is_set(table_get(t, "wrapped", row)));
	if (value_is_text(lost)) {
		p.lost_before = NULL;
		p.lost_after = value_is(lost, "unfinished") ? "unfinished" : "payload-absent";
	}
	p.data = ARENA_ARRAY(arena, uint8_t, CHUNK_PART_CARRY_MAX + p.len) + CHUNK_PART_CARRY_MAX;
	if (p.len)
		memcpy(p.data, data.s, p.len);
	if (value_is_text(layout))
		p.layout = cursor_over(value_copy(layout, arena).s, layout.len);
	return p;
}

const uint8_t *chunk_part_prepend(const struct chunk_part *p, struct carry *carry)
{
	const uint8_t *start = memcpy(p->data - carry->len, carry->bytes, carry->len);

	memset(carry, 0, sizeof(*carry));
	return start;
}

void chunk_part_carry(const struct chunk_part *p, const uint8_t *from, struct carry *carry)
{
	carry->len = (uint8_t)(p->data + p->len - from);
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

		if (step < FRAME_BYTES && position < locator->data_done + step)
			break;
		locator->data_done += step < FRAME_BYTES ? step : 0;
		locator->capture_done += step < FRAME_BYTES ? FRAME_BYTES : step - FRAME_BYTES;
		locator->layout_done = p->layout.left - c.left;
	}
	return p->offset + locator->capture_done;
}
