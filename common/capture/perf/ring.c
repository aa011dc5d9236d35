/*
 * SPE in snapshot mode. The driver counts positions within its ring, so they recur on every lap,
 * and two snapshots whose positions overlap may have no sample in common. Positions are compared
 * only modulo `lap`, and the bytes decide.
 *
 *	last snapshot   [a b c d e f g h]
 *	this one              [d e f g h i j k]      repeated: d to h
 */
#include "capture/perf/internal.h"

enum {
	REPEAT_MIN = 8, /* fewer equal bytes than this may be chance */
	FILLER_MAX =
		4096, /* the driver skips less than the longest record, which is half of this */
};

static int read_at(struct capture_reader *r, const struct aux_payload *p, uint64_t position,
		   void *to, size_t len, struct error *err)
{
	struct store store = perf_aux_store(r, p);

	return store_read(&store, p->at + (position - p->start), to, len, err);
}

/* Where the payload ends, less any zeros that perf may have added. */
static int unpadded_end(struct capture_reader *r, const struct aux_payload *p, uint64_t *end,
			struct error *err)
{
	uint8_t tail[PAYLOAD_PADDING - 1];
	size_t len = MIN(sizeof(tail), p->end - p->start);

	if (read_at(r, p, p->end - len, tail, len, err))
		return -1;
	for (*end = p->end; len && !tail[len - 1]; len--)
		--*end;
	return 0;
}

bool perf_ring_continues(const struct aux_buffer *b, const struct aux_payload *p)
{
	return (b->snapshot.end - p->start) % RING_MAX < PAYLOAD_PADDING;
}

int perf_ring_repeated(struct capture_reader *r, struct aux_buffer *b, const struct aux_payload *p,
		       uint64_t *size, struct error *err)
{
	const struct aux_payload *last = &b->snapshot;
	uint64_t end;

	/* A ring's size is a power of two, and no snapshot is longer. */
	for (b->lap = MAX(b->lap, 1); b->lap < p->end - p->start;)
		b->lap *= 2;
	*size = 0;
	if (last->start == last->end || perf_ring_continues(b, p))
		return 0;
	if (unpadded_end(r, last, &end, err))
		return -1;
	/* If the last snapshot's end is in this one, it is here, and all before it is older. */
	uint64_t older = (end - p->start - 1) % b->lap + 1, shared = MIN(older, end - last->start);
	uint8_t then[4096], now[sizeof(then)];

	if (older > p->end - p->start || shared < REPEAT_MIN)
		return 0;
	for (size_t len; shared; shared -= len) {
		len = MIN(shared, sizeof(then));
		if (read_at(r, last, end - shared, then, len, err) ||
		    read_at(r, p, p->start + older - shared, now, len, err))
			return -1;
		if (memcmp(then, now, len) != 0)
			return 0;
	}
	/* The zeros that were left out may belong to the last record. */
	size_t zeros = MIN(last->end - end, p->end - p->start - older);

	if (read_at(r, p, p->start + older, now, zeros, err))
		return -1;
	*size = older;
	for (size_t i = 0; i < zeros && !now[i]; i++)
		++*size;
	return 0;
}

static bool ends_with_payload(const struct aux_buffer *b, size_t place, const struct aux_payload *p)
{
	return !p->cut && (p->end - b->records.at[place].end) % b->lap < PAYLOAD_PADDING;
}

size_t perf_ring_place_records(struct perf_aux *a, struct aux_buffer *b,
			       const struct aux_payload *p)
{
	size_t until = b->records_done;

	while (until < b->records.len && b->records.at[until].offset < p->offset)
		until++;
	bool anchored = until > b->records_done && ends_with_payload(b, until - 1, p);

	/* The kernel writes the last one as the snapshot is taken, so perf may find it late. */
	if (!anchored && until < b->records.len && (anchored = ends_with_payload(b, until, p)))
		until++;
	size_t first = until;

	for (uint64_t at = p->end; anchored && first > b->records_done && at > b->done; first--) {
		struct aux_record *aux = &b->records.at[first - 1];
		uint64_t filler = (at - aux->end) % b->lap, size = aux->end - aux->start;

		if (filler >= FILLER_MAX || size > at - filler)
			break;
		aux->end = at - filler;
		at = aux->start = aux->end - size;
	}
	a->records_held -= first - b->records_done;
	b->records_done = first;
	return until;
}
