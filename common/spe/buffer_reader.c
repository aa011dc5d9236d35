/* Reads the records of one buffer from its fragments. */
#include "spe/internal.h"

struct spe_scratch spe_scratch_new(size_t byte_room, size_t record_room)
{
	return (struct spe_scratch){ xmalloc(byte_room),
				     xreallocarray(NULL, record_room, sizeof(struct spe_record)),
				     byte_room, record_room };
}

void spe_scratch_free(struct spe_scratch *scratch)
{
	free(scratch->bytes);
	free(scratch->records);
}

struct spe_reader *spe_reader_new(uint32_t buffer, struct spe_origin origin,
				  struct spe_layouts *layouts, const struct clock *clock)
{
	struct spe_reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct spe_reader){ buffer, origin, spe_scanner_new(layouts), clock,
				       .first_time = UNKNOWN };
	return reader;
}

int spe_reader_add(struct spe_reader *reader, const struct fragment *f, struct error *err)
{
	struct queued_fragment queued = { *f, 0 };

	if (f->may_be_cut) {
		uint8_t head[SPE_SYNC_BYTES] = { 0 };
		size_t len = MIN(f->size, sizeof(head));

		if (fragment_read(f, 0, head, len, err))
			return -1;
		queued.unsynced = spe_first_record(head, len);
	}
	reader->bytes += f->size;
	reader->unsynced += queued.unsynced;
	VEC_PUSH(&reader->queue, queued);
	return 0;
}

int spe_reader_is_timed(const struct spe_reader *reader, struct error *err)
{
	const struct queued_fragment *s = &reader->queue.at[reader->queue.len - 1];
	uint8_t head[SPE_SYNC_BYTES] = { 0 };
	struct cursor c = cursor_over(head, MIN(s->fragment.size - s->unsynced, sizeof(head)));
	struct spe_scanner scanner = spe_scanner_new(NULL);
	struct spe_record records[8];

	if (fragment_read(&s->fragment, s->unsynced, head, c.left, err))
		return -1;
	size_t count = spe_scan(&scanner, &c, 0, records, COUNT_OF(records));

	spe_scanner_free(&scanner);
	while (count && !spe_has(records[count - 1].has, SPE_TS))
		count--;
	return count > 0;
}

int spe_last_ticks(struct spe_decoder *d, const struct fragment *f, uint64_t *ticks,
		   struct error *err)
{
	struct spe_reader *reader =
		spe_reader_new(0, (struct spe_origin){ 0 }, d->layouts, &d->clock);
	struct fragment tail = *f;

	tail.size = MIN(f->size, SPE_SYNC_BYTES);
	tail.store_offset += f->size - tail.size;
	tail.may_be_cut |= tail.size < f->size;
	ssize_t count = spe_reader_add(reader, &tail, err);

	*ticks = UNKNOWN;
	while (count >= 0 && (count = spe_reader_read(reader, &d->scratch, err)) > 0)
		for (ssize_t i = 0; i < count; i++)
			if (spe_has(d->scratch.records[i].has, SPE_TS))
				*ticks = d->scratch.records[i].wide[SPE_TS];
	spe_reader_free(reader);
	return (int)count;
}

/* Returns whether a sample may be at EL1. */
static bool set_times(struct spe_reader *reader, struct spe_record *records, size_t count)
{
	const struct clock clock = *reader->clock;
	uint64_t first = reader->first_time, last = reader->last_time, pcs = 0;

	for (struct spe_record *r = records; r < records + count; r++) {
		pcs |= r->wide[SPE_PC];
		if (!clock.known || !spe_has(r->has, SPE_TS)) {
			r->time = UNKNOWN;
			continue;
		}
		r->time = clock_nanoseconds(&clock, r->wide[SPE_TS]);
		first = MIN(first, r->time);
		last = MAX(last, r->time);
	}
	reader->first_time = first;
	reader->last_time = last;
	reader->rows += count;
	return bits(pcs, 61, 61);
}

/* Keeps the start of a packet that the last read cut in two. */
static int fetch(struct spe_reader *reader, const struct queued_fragment *s,
		 const struct spe_scratch *scratch, struct error *err)
{
	uint64_t from = s->unsynced + reader->fetched;
	size_t kept = reader->ahead.left;
	size_t len = MIN(s->fragment.size - from, scratch->byte_room - kept);

	if (kept)
		memmove(scratch->bytes, reader->ahead.at, kept);
	if (fragment_read(&s->fragment, from, scratch->bytes + kept, len, err))
		return -1;
	reader->fetched += len;
	reader->ahead = cursor_over(scratch->bytes, kept + len);
	return 0;
}

static uint64_t offset_ahead(const struct spe_reader *reader, const struct queued_fragment *s)
{
	return s->fragment.offset + s->unsynced + reader->fetched - reader->ahead.left;
}

ssize_t spe_reader_read(struct spe_reader *reader, const struct spe_scratch *scratch,
			struct error *err)
{
	while (reader->next < reader->queue.len) {
		const struct queued_fragment *s = &reader->queue.at[reader->next];
		size_t count = spe_scan(&reader->scanner, &reader->ahead, offset_ahead(reader, s),
					scratch->records, scratch->record_room);

		if (count) {
			bool at_el1 = set_times(reader, scratch->records, count);

			if (reader->owners &&
			    (at_el1 || reader->in_guest || spe_owners_in_namespace(reader->owners)))
				spe_owners_mark(reader, scratch->records, count);
			reader->read_by = s->fragment.time;
			return (ssize_t)count;
		}
		if (s->unsynced + reader->fetched < s->fragment.size) {
			if (fetch(reader, s, scratch, err))
				return -1;
			continue;
		}
		/* A cut record must not be joined to the next fragment: it would look sound. */
		spe_scan_end(&reader->scanner, reader->ahead.left, offset_ahead(reader, s));
		reader->ahead.left = reader->fetched = 0;
		/* It is the host that ends a fragment. */
		reader->in_guest = false;
		reader->next++;
	}
	reader->next = reader->queue.len = 0;
	return 0;
}

void spe_reader_free(struct spe_reader *reader)
{
	spe_scanner_free(&reader->scanner);
	VEC_FREE(&reader->queue);
	free(reader);
}
