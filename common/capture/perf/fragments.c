/* Cuts a buffer's payloads into fragments, by its AUX records. */
#include "base/bisect.h"
#include "capture/perf/internal.h"

enum {
	PAYLOADS_MAX = 1 << 21,
	WAITING_RECORDS_MAX = 1 << 18,
	FRAME_BYTES = 16,
	ETE_IGNORE = 0x70, /* TRBE fills the room between fragments with this packet */
	LOSS_FLAGS = AUX_TRUNCATED | AUX_PARTIAL | AUX_COLLISION,
};

/* Drops the first `done` items of a vector, once that is worth the move. */
#define DROP_DONE(vec, done) \
	do { \
		if ((done) && (done) >= (vec)->len - (done)) { \
			(vec)->len -= (done); \
			memmove((vec)->at, (vec)->at + (done), (vec)->len * sizeof(*(vec)->at)); \
			(done) = 0; \
		} \
	} while (0)

static const struct aux_record NO_RECORD = { .time = UNKNOWN, .offset = UNKNOWN, .last_cpu = -1 };

/* A fragment for this AUX record, which has no bytes yet. */
static struct fragment fragment_for(const struct perf_aux *a, const struct aux_buffer *b,
				    const struct aux_record *aux)
{
	return (struct fragment){
		.buffer = (uint32_t)(b->number >= 0 ? b->number : b - a->buffers.at),
		.cpu = b->cpu,
		.tid = b->tid,
		.last_cpu = aux->last_cpu,
		.time = aux->time,
		.period = b->period,
		.flags = aux->flags,
		.framing = a->reader->info.trace == CAPTURE_SPE ? "none" : b->framing,
		.position = aux->start,
		.offset = aux->offset,
	};
}

static void point_at(struct fragment *f, struct capture_reader *r, const struct aux_payload *p,
		     uint64_t start, uint64_t end)
{
	f->position = start;
	f->size = end - start;
	f->offset = p->offset + (start - p->start);
	f->store = perf_aux_store(r, p);
	f->store_offset = p->at + (start - p->start);
	f->lost = p->cut && end == p->end ? FINDING_UNFINISHED.code : NULL;
}

static void forget_payload(struct capture_reader *r, const struct aux_payload *p)
{
	if (r->info.live && !r->options->keep_fragments && !r->info.other_clock)
		spill_forget(&r->spill, p->at, p->end - p->start);
}

/* CoreSight */

/* The first payload that ends after `position`, or the end of the list. */
static size_t payload_after(const struct aux_buffer *b, uint64_t position)
{
	return VEC_BISECT(p, &b->payloads,
			  p < b->payloads.at + b->payloads_done || p->end <= position);
}

/* Points the fragment at the first unbroken bytes of [start, end) that are held. Size 0 if none. */
static int find_bytes(struct capture_reader *r, const struct aux_buffer *b, uint64_t start,
		      uint64_t end, struct fragment *f, struct error *err)
{
	size_t i = payload_after(b, start);

	f->size = 0;
	if (start >= end || i == b->payloads.len || b->payloads.at[i].start >= end)
		return 0;
	const struct aux_payload *p = &b->payloads.at[i],
				 *last = b->payloads.at + b->payloads.len - 1;

	point_at(f, r, p, MAX(start, p->start), MIN(end, p->end));
	for (bool joined = false; p < last && p->end < end && p[1].start == p->end; joined = true) {
		uint64_t at = r->spill.size;
		struct fragment next;

		p++;
		point_at(&next, r, p, p->start, MIN(end, p->end));
		if (!joined &&
		    store_copy(store_part(f->store, f->store_offset, f->size), &r->spill, err))
			return -1;
		if (store_copy(store_part(next.store, next.store_offset, next.size), &r->spill,
			       err))
			return -1;
		f->store_offset = joined ? f->store_offset : at;
		f->store = store_of_spill(&r->spill);
		f->size += next.size;
		f->lost = next.lost;
	}
	return 0;
}

static int holds_only_filler(const struct fragment *f, bool *filler, struct error *err)
{
	uint8_t block[4096];

	*filler = true;
	for (uint64_t done = 0; done < f->size && *filler; done += sizeof(block)) {
		size_t len = MIN(sizeof(block), f->size - done);

		if (fragment_read(f, done, block, len, err))
			return -1;
		for (size_t i = 0; i < len; i++)
			*filler &= block[i] == 0 || block[i] == ETE_IGNORE;
	}
	return 0;
}

/* Trace whose AUX record was lost, or never written because the recorder was killed. */
static int yield_unrecorded(struct perf_aux *a, struct aux_buffer *b, uint64_t until,
			    struct error *err)
{
	for (size_t i = payload_after(b, b->done);
	     i < b->payloads.len && MAX(b->done, b->payloads.at[i].start) < until; i++) {
		const struct aux_payload *p = &b->payloads.at[i];
		struct fragment f = fragment_for(a, b, &NO_RECORD);
		bool filler;

		point_at(&f, a->reader, p, MAX(b->done, p->start), MIN(until, p->end));
		if (holds_only_filler(&f, &filler, err) ||
		    (!filler && capture_reader_fragment(a->reader, &f, err)))
			return -1;
	}
	return 0;
}

static void mark_done(struct perf_aux *a, struct aux_buffer *b, uint64_t position)
{
	b->done = MAX(b->done, position);
	if (!a->reader->info.live)
		return;
	for (size_t until = payload_after(b, b->done); b->payloads_done < until; a->payloads_held--)
		forget_payload(a->reader, &b->payloads.at[b->payloads_done++]);
	DROP_DONE(&b->payloads, b->payloads_done);
}

static int yield_recorded(struct perf_aux *a, struct aux_buffer *b, const struct aux_record *aux,
			  struct error *err)
{
	struct capture_reader *r = a->reader;
	bool snapshot = perf_aux_in_snapshot_mode(a), raw = aux->flags & AUX_RAW;
	uint64_t at = snapshot ? MAX(aux->start, b->done) : aux->start, found = 0;
	const char *why = findings_find(&r->findings, FINDING_UNFINISHED.code)
				  ? FINDING_UNFINISHED.code
				  : FINDING_PAYLOAD_ABSENT.code;

	if (aux->start < aux->end) {
		b->framing = raw ? "none" : "frames";
		if (yield_unrecorded(a, b, aux->start, err))
			return -1;
	}
	struct fragment f = fragment_for(a, b, aux);

	f.framing = raw ? "none" : "frames";
	for (;;) {
		if (find_bytes(r, b, at, aux->end, &f, err))
			return -1;
		if (!f.size)
			break;
		uint64_t odd = raw ? 0 : MIN((aux->start - f.position) % FRAME_BYTES, f.size);

		at = f.position + f.size;
		found += f.size;
		f.lost = at < aux->end && !snapshot ? why : NULL;
		/* The start is gone, and with it part of a frame. */
		f.position += odd;
		f.offset += odd;
		f.store_offset += odd;
		f.size -= odd;
		if (capture_reader_fragment(r, &f, err))
			return -1;
		f.flags &= ~(uint32_t)LOSS_FLAGS;
	}
	occurrences_add(&a->absent_bytes, aux->end - aux->start - found, aux->offset);
	if (aux->start < aux->end)
		mark_done(a, b, aux->end);
	f.lost = aux->start < aux->end ? why : NULL;
	if (found || snapshot || !a->payload_bytes || !(f.lost || f.flags & LOSS_FLAGS))
		return 0;
	return capture_reader_fragment(r, &f, err);
}

/* Yields the AUX records that waited, in order: those whose bytes have come, and all but `keep`. */
static int yield_waiting(struct perf_aux *a, struct aux_buffer *b, size_t keep, struct error *err)
{
	uint64_t held = b->payloads.len ? b->payloads.at[b->payloads.len - 1].end : b->done;

	while (b->records_done < b->records.len) {
		const struct aux_record *aux = &b->records.at[b->records_done];

		if (aux->end > held && aux->start < aux->end &&
		    b->records.len - b->records_done <= keep)
			break;
		b->records_done++;
		a->records_held--;
		if (yield_recorded(a, b, aux, err))
			return -1;
	}
	DROP_DONE(&b->records, b->records_done);
	return 0;
}

void perf_aux_keep_record(struct perf_aux *a, int buffer, struct aux_record aux)
{
	struct aux_buffer *b = &a->buffers.at[buffer];

	/* In snapshot mode most AUX records never get bytes, and only the latest can. */
	if (a->records_held >= (size_t)4 * WAITING_RECORDS_MAX &&
	    b->records_done < b->records.len) {
		b->records_done++;
		a->records_held--;
		DROP_DONE(&b->records, b->records_done);
	}
	VEC_PUSH(&b->records, aux);
	a->records_held++;
}

int perf_aux_yield_record(struct perf_aux *a, int buffer, struct aux_record aux, struct error *err)
{
	struct aux_buffer *b = &a->buffers.at[buffer];

	if (!a->reader->info.live)
		return yield_recorded(a, b, &aux, err);
	perf_aux_keep_record(a, buffer, aux);
	return yield_waiting(a, b, WAITING_RECORDS_MAX / a->buffers.len, err);
}

int perf_aux_keep_payload(struct perf_aux *a, int buffer, struct aux_payload payload,
			  struct error *err)
{
	struct aux_buffer *b = &a->buffers.at[buffer];

	if (payload.start == payload.end)
		return 0;
	a->payload_bytes += payload.end - payload.start;
	/* Where two overlap the later has the trace, and the earlier has padding or the same. */
	for (; b->payloads.len > b->payloads_done; b->payloads.len--, a->payloads_held--) {
		struct aux_payload *last = &b->payloads.at[b->payloads.len - 1];

		if (last->start < payload.start) {
			last->end = MIN(last->end, payload.start);
			break;
		}
		if (last->end > payload.end)
			return 0;
	}
	if (a->payloads_held == PAYLOADS_MAX)
		return error_set(err, "it has more than %d AUXTRACE records, which is the limit",
				 PAYLOADS_MAX);
	VEC_PUSH(&b->payloads, payload);
	a->payloads_held++;
	return yield_waiting(a, b, SIZE_MAX, err);
}

/* SPE */

static int yield_spe(struct perf_aux *a, struct aux_buffer *b, const struct aux_payload *p,
		     const struct aux_record *aux, uint64_t end, struct error *err)
{
	struct fragment f = fragment_for(a, b, aux);

	if (end <= b->done)
		return 0;
	point_at(&f, a->reader, p, b->done, end);
	f.may_be_cut = perf_aux_in_snapshot_mode(a) && b->done != b->whole_at;
	if (end == aux->end)
		b->whole_at = end;
	/* A record's flags of loss apply to its last bytes only. */
	if (end < aux->end)
		f.flags &= ~(uint32_t)LOSS_FLAGS;
	b->done = end;
	return capture_reader_fragment(a->reader, &f, err);
}

/* An AUX record that has no bytes, or whose bytes are absent or were yielded before it came. */
static int yield_spe_flags(struct perf_aux *a, struct aux_buffer *b, const struct aux_record *aux,
			   struct error *err)
{
	struct fragment f = fragment_for(a, b, aux);

	if (!(f.flags & LOSS_FLAGS) || perf_aux_in_snapshot_mode(a) ||
	    a->reader->options->whole_payloads)
		return 0;
	return capture_reader_fragment(a->reader, &f, err);
}

static void skip_absent(struct perf_aux *a, struct aux_buffer *b, const struct aux_record *aux,
			uint64_t until)
{
	uint64_t from = MAX(aux->start, b->done), to = MIN(aux->end, until);

	occurrences_add(&a->absent_bytes, to > from ? to - from : 0, aux->offset);
}

/* Yields the payload from `done` on, cut by the waiting records before place `until`. */
static int cut_payload(struct perf_aux *a, struct aux_buffer *b, const struct aux_payload *p,
		       size_t until, struct error *err)
{
	bool ended_with_record = false;

	for (; b->records_done < until; b->records_done++, a->records_held--) {
		const struct aux_record *aux = &b->records.at[b->records_done];

		if (aux->start == aux->end || aux->end <= b->done) {
			if (aux->start > p->end)
				break;
			if (yield_spe_flags(a, b, aux, err))
				return -1;
			continue;
		}
		/* The rest may be padding, and then the next payload has this record's bytes. */
		if (aux->start >= p->end || (aux->end > p->end && !p->cut &&
					     p->end - MAX(aux->start, b->done) < PAYLOAD_PADDING))
			break;
		if (yield_spe(a, b, p, &NO_RECORD, aux->start, err) ||
		    yield_spe(a, b, p, aux, MIN(aux->end, p->end), err))
			return -1;
		ended_with_record = aux->end <= p->end;
		if (!ended_with_record)
			break;
	}
	DROP_DONE(&b->records, b->records_done);
	if (ended_with_record && p->end - b->done < PAYLOAD_PADDING)
		return 0;
	return yield_spe(a, b, p, &NO_RECORD, p->end, err);
}

static int cut_snapshot(struct perf_aux *a, struct aux_buffer *b, const struct aux_payload *p,
			struct error *err)
{
	uint64_t repeated;

	if (p->start == p->end)
		return 0;
	if (perf_ring_repeated(a->reader, b, p, &repeated, err))
		return -1;
	b->done = p->start + repeated;
	b->whole_at = repeated || perf_ring_continues(b, p) ? b->done : UNKNOWN;
	forget_payload(a->reader, &b->snapshot);
	b->snapshot = *p;
	return cut_payload(a, b, p, perf_ring_place_records(a, b, p), err);
}

int perf_aux_yield_payload(struct perf_aux *a, int buffer, struct aux_payload payload,
			   struct error *err)
{
	struct aux_buffer *b = &a->buffers.at[buffer];
	int status;

	if (a->reader->options->whole_payloads) {
		b->done = payload.start;
		a->records_held -= b->records.len - b->records_done;
		b->records.len = b->records_done = 0;
		status = yield_spe(a, b, &payload, &NO_RECORD, payload.end, err);
	} else if (perf_aux_in_snapshot_mode(a)) {
		return cut_snapshot(a, b, &payload, err);
	} else {
		for (size_t i = b->records_done;
		     i < b->records.len && b->records.at[i].start < payload.start; i++)
			skip_absent(a, b, &b->records.at[i], payload.start);
		/* An overlap is the padding of the payload before. */
		b->done = payload.start;
		status = cut_payload(a, b, &payload, b->records.len, err);
	}
	forget_payload(a->reader, &payload);
	return status;
}

int perf_aux_yield_rest(struct perf_aux *a, struct aux_buffer *b, struct error *err)
{
	if (a->reader->info.trace == CAPTURE_CORESIGHT)
		return yield_waiting(a, b, 0, err) ? -1 : yield_unrecorded(a, b, UINT64_MAX, err);
	for (; b->records_done < b->records.len; b->records_done++) {
		skip_absent(a, b, &b->records.at[b->records_done], UINT64_MAX);
		if (yield_spe_flags(a, b, &b->records.at[b->records_done], err))
			return -1;
	}
	return 0;
}
