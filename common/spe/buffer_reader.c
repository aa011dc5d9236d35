#include "spe/buffer_reader.h"

struct desk desk_new(size_t byte_room, size_t record_room)
{
	return (struct desk){ xmalloc(byte_room),
			      xreallocarray(NULL, record_room, sizeof(struct spe_record)),
			      byte_room, record_room };
}

void desk_free(struct desk *desk)
{
	free(desk->bytes);
	free(desk->records);
}

int lane_add(struct lane *lane, const struct fragment *f, bool may_be_cut, struct error *err)
{
	struct stretch stretch = { *f, 0 };

	if (may_be_cut) {
		uint8_t head[SPE_SYNC_BYTES] = { 0 };
		size_t len = MIN(f->size, sizeof(head));

		if (fragment_read(f, 0, head, len, err))
			return -1;
		stretch.unsynced = spe_first_record(head, len);
	}
	lane->bytes += f->size;
	lane->unsynced += stretch.unsynced;
	VEC_PUSH(&lane->queue, stretch);
	return 0;
}

int lane_is_timed(const struct lane *lane, struct error *err)
{
	const struct stretch *s = &lane->queue.at[lane->queue.len - 1];
	uint8_t head[SPE_SYNC_BYTES];
	struct cursor c = cursor_over(head, MIN(s->fragment.size - s->unsynced, sizeof(head)));
	struct spe_scanner scanner = { 0 };
	struct spe_record records[8];

	if (fragment_read(&s->fragment, s->unsynced, head, c.left, err))
		return -1;
	size_t count = spe_scan(&scanner, &c, 0, records, COUNT_OF(records));

	spe_scanner_free(&scanner);
	while (count && !spe_has(records[count - 1].has, SPE_TS))
		count--;
	return count > 0;
}

static void set_times(struct lane *lane, struct spe_record *records, size_t count)
{
	const struct clock clock = *lane->clock;
	uint64_t first = lane->first_time, last = lane->last_time;

	for (struct spe_record *r = records; r < records + count; r++) {
		if (!clock.known || !spe_has(r->has, SPE_TS)) {
			r->time = UNKNOWN;
			continue;
		}
		r->time = clock_nanoseconds(&clock, r->wide[SPE_TS]);
		first = MIN(first, r->time);
		last = MAX(last, r->time);
	}
	lane->first_time = first;
	lane->last_time = last;
	lane->rows += count;
}

/* Keeps the start of a packet that the last read cut in two. */
static int fetch(struct lane *lane, const struct stretch *s, const struct desk *desk,
		 struct error *err)
{
	uint64_t from = s->unsynced + lane->fetched;
	size_t kept = lane->ahead.left;
	size_t len = MIN(s->fragment.size - from, desk->byte_room - kept);

	if (kept)
		memmove(desk->bytes, lane->ahead.at, kept);
	if (fragment_read(&s->fragment, from, desk->bytes + kept, len, err))
		return -1;
	lane->fetched += len;
	lane->ahead = cursor_over(desk->bytes, kept + len);
	return 0;
}

static uint64_t offset_ahead(const struct lane *lane, const struct stretch *s)
{
	return s->fragment.offset + s->unsynced + lane->fetched - lane->ahead.left;
}

ssize_t lane_read(struct lane *lane, const struct desk *desk, struct error *err)
{
	while (lane->next < lane->queue.len) {
		const struct stretch *s = &lane->queue.at[lane->next];
		size_t count = spe_scan(&lane->scanner, &lane->ahead, offset_ahead(lane, s),
					desk->records, desk->record_room);

		if (count) {
			set_times(lane, desk->records, count);
			return (ssize_t)count;
		}
		if (s->unsynced + lane->fetched < s->fragment.size) {
			if (fetch(lane, s, desk, err))
				return -1;
			continue;
		}
		/* Joined to the next stretch, a stump would make a plausible sample. */
		spe_scan_end(&lane->scanner, lane->ahead.left, offset_ahead(lane, s));
		lane->ahead.left = lane->fetched = 0;
		lane->next++;
	}
	lane->next = lane->queue.len = 0;
	return 0;
}

void lane_free(struct lane *lane)
{
	spe_scanner_free(&lane->scanner);
	VEC_FREE(&lane->queue);
	free(lane);
}
