#include "spe/scan.h"

static void close_record(struct spe_scanner *s, uint64_t *bytes)
{
	*bytes += s->open_bytes;
	s->open = (struct spe_record){ 0 };
	s->open_bytes = s->open_slots = 0;
}

static void drop_record(struct spe_scanner *s, struct occurrences *cause)
{
	/* What is left of a record after bad bytes is not a second loss. */
	if (s->open_bytes && !s->damaged)
		occurrences_add(cause, 1, s->open.offset);
	s->damaged = false;
	close_record(s, &s->stats.skipped);
}

static void store(struct spe_scanner *s, const struct spe_packet *p, enum spe_part part)
{
	struct spe_record *r = &s->open;

	if (part == SPE_PARTS) {
		unsigned slot = p->index + (p->kind == SPE_ADDRESS ? SPE_INDICES : 0);

		s->open_slots |= UINT64_C(1) << slot;
		s->open_extras[slot] = p->payload;
		return;
	}
	r->has |= 1U << part;
	if (part < SPE_WIDE_PARTS) {
		r->wide[part] = p->payload;
	} else if (part == SPE_THREAD) {
		/* Of two, CONTEXTIDR_EL2 has the host's thread. */
		if (!(r->has & SPE_CONTEXT_EL2))
			r->context = (uint32_t)p->payload;
		r->has |= spe_context_bit(p);
	} else if (part == SPE_OP) {
		r->operation = (uint16_t)(p->index << 8 | p->payload);
	} else {
		r->latency[part - SPE_TOTAL] = (uint16_t)p->payload;
	}
}

static void finish_record(struct spe_scanner *s, struct spe_record *to)
{
	*to = s->open;
	if (s->open_slots) {
		struct spe_extra *extras = ARENA_ARRAY(&s->extras, struct spe_extra,
						       __builtin_popcountll(s->open_slots));

		for (uint64_t slots = s->open_slots; slots; slots &= slots - 1) {
			uint8_t slot = (uint8_t)__builtin_ctzll(slots);

			extras[to->extra_count++] =
				(struct spe_extra){ s->open_extras[slot], slot };
		}
		to->extras = extras;
	}
	s->damaged = false;
	close_record(s, &s->stats.decoded);
}

/* A core may write both context IDs, but no other packet twice. */
static bool repeats(const struct spe_record *r, enum spe_part part)
{
	return part != SPE_THREAD && part != SPE_PARTS && spe_has(r->has, part);
}

static bool is_filler(const struct spe_packet *p)
{
	return p->kind == SPE_PAD || p->kind == SPE_ALIGN;
}

static bool is_last(const struct spe_packet *p)
{
	return p->kind == SPE_END || p->kind == SPE_TIMESTAMP;
}

/* Returns whether the packet completes a record. */
static bool take_packet(struct spe_scanner *s, const struct spe_packet *p, uint64_t offset)
{
	enum spe_part part = spe_part_of(p);

	if (is_filler(p)) {
		*(s->open_bytes ? &s->open_bytes : &s->stats.padding) += p->header_size;
		return false;
	}
	if (p->kind == SPE_BAD) {
		occurrences_add(&s->stats.bad_bytes, 1, offset);
		s->open_bytes++;
		s->damaged = true;
		close_record(s, &s->stats.skipped);
		return false;
	}
	/* The last record lost its end, and must not lend its packets to this one. */
	if (repeats(&s->open, part))
		drop_record(s, &s->stats.unfinished);
	if (!s->open_bytes)
		s->open.offset = offset;
	s->open_bytes += p->header_size + p->payload_size;
	if (p->kind != SPE_END)
		store(s, p, part);
	if (is_last(p) && !spe_has(s->open.has, SPE_PC))
		drop_record(s, &s->stats.headless);
	return is_last(p) && s->open_bytes;
}

/* Reads packet by packet until a record is whole. Returns false if the bytes run out first. */
static bool scan_plainly(struct spe_scanner *s, struct cursor *c, uint64_t offset,
			 struct spe_record *to)
{
	const uint8_t *start = c->at;
	uint64_t skipped = s->stats.skipped;
	bool from_start = !s->open_bytes;

	while (c->left) {
		uint64_t packet_offset = offset + (uint64_t)(c->at - start);
		struct spe_packet p = spe_packet_next(c);

		if (p.kind == SPE_CUT)
			break;
		if (!take_packet(s, &p, packet_offset))
			continue;
		if (s->layouts && from_start && skipped == s->stats.skipped)
			spe_layouts_learn(s->layouts, start, (size_t)(c->at - start));
		finish_record(s, to);
		return true;
	}
	return false;
}

static size_t scan_by_layout(struct spe_scanner *s, struct cursor *c, uint64_t offset,
			     struct spe_record *records, size_t max)
{
	uint64_t padding = 0, left = c->left;

	if (!s->layouts || s->open_bytes || s->damaged)
		return 0;
	size_t count = spe_layouts_read(s->layouts, c, offset, records, max, &padding);

	s->stats.padding += padding;
	s->stats.decoded += left - c->left - padding;
	return count;
}

size_t spe_scan(struct spe_scanner *s, struct cursor *c, uint64_t offset,
		struct spe_record *records, size_t max)
{
	uint64_t end = offset + c->left;
	size_t count = 0;

	arena_reset(&s->extras);
	for (;;) {
		count += scan_by_layout(s, c, end - c->left, records + count, max - count);
		if (count == max || !scan_plainly(s, c, end - c->left, records + count))
			return count;
		count++;
	}
}

void spe_scan_end(struct spe_scanner *s, size_t left, uint64_t offset)
{
	if (!s->open_bytes)
		s->open.offset = offset;
	s->open_bytes += left;
	drop_record(s, &s->stats.unfinished);
}

void spe_scanner_free(struct spe_scanner *s)
{
	arena_free(&s->extras);
}

/* What a run of packets looks like, up to the end of a record. */
struct outline {
	bool ended, sound;
	enum spe_part first;
	size_t op_at;
};

static struct outline outline_next(struct cursor *c)
{
	struct outline o = { .sound = true };
	struct spe_record seen = { 0 };
	size_t start = 0;

	while (c->left && !o.ended) {
		size_t left = c->left;
		struct spe_packet p = spe_packet_next(c);
		enum spe_part part = spe_part_of(&p);

		if (p.kind == SPE_CUT)
			break;
		if (p.kind == SPE_BAD || repeats(&seen, part))
			return (struct outline){ 0 };
		if (!start && !is_filler(&p)) {
			start = left;
			o.first = part;
		}
		if (part == SPE_OP)
			o.op_at = start - left;
		seen.has |= part < SPE_PARTS ? 1U << part : 0;
		o.ended = is_last(&p);
	}
	if (o.ended)
		o.sound = spe_has(seen.has, SPE_PC) && spe_has(seen.has, SPE_OP);
	return o;
}

/*
 * There is no sync pattern, and payload bytes can pass for headers. So a record is trusted only if
 * sound ones follow it, and the next begins the same way. Else it may have lost its first packets.
 */
size_t spe_first_record(const uint8_t *bytes, size_t len)
{
	len = MIN(len, SPE_SYNC_BYTES);
	size_t sure = len;

	for (size_t at = 0; at < sure; at++) {
		struct cursor c = cursor_over(bytes + at, len - at);

		if (!bytes[at])
			continue;
		struct outline first = outline_next(&c);
		size_t second_at = len - c.left;

		if (!first.ended || !first.sound)
			continue;
		struct outline second = outline_next(&c);

		if (!second.sound || !outline_next(&c).sound)
			continue;
		if (second.ended && first.first == second.first && first.op_at == second.op_at)
			return at;
		sure = MIN(sure, second_at);
	}
	return sure;
}
