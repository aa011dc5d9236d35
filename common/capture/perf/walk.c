/* Steps through the records of a perf.data. */
#include "capture/perf/internal.h"

#include "files/zstd_stream.h"

enum {
	HEADER_BYTES = 8,
	AUXTRACE_BYTES = 48,
	INFLATE_BYTES = 128 << 10,
	LONG_RECORD_MAX = 16 << 20,
	TYPES_PLAUSIBLE = 256,
};

struct walker {
	struct perf_walk *seen;
	struct capture_reader *reader;
	perf_visit *visit;
	void *arg;

	struct input *in;
	uint64_t end; /* UNKNOWN if the input is live */

	struct zstd_stream zstd; /* all COMPRESSED records form one stream */
	struct buf inflated;
	bool zstd_broken;
	struct buf joined; /* of simpleperf's split records */
};

struct header {
	uint32_t type, size;
	uint16_t misc;
};

/* Moves on in a file, by `n` bytes or to the end. Returns how far. */
static uint64_t seek_over(struct walker *w, uint64_t n)
{
	n = MIN(n, w->end - input_offset(w->in));
	input_seek(w->in, input_offset(w->in) + n);
	return n;
}

static int step_over(struct walker *w, uint64_t n, uint64_t record, struct error *err)
{
	const uint8_t *bytes;
	ssize_t have = 0;

	if (w->end != UNKNOWN)
		n -= seek_over(w, n);
	for (; n && (have = input_peek(w->in, 1, &bytes, err)) > 0; n -= MIN((uint64_t)have, n))
		input_skip(w->in, MIN((uint64_t)have, n));
	if (n)
		w->seen->cut_at = record;
	return have < 0 ? -1 : 0;
}

/* Returns false if the bytes cannot be a record's header. */
static bool parse_header(const uint8_t *bytes, struct header *h)
{
	*h = (struct header){ load32(bytes), load16(bytes + 6), load16(bytes + 4) };
	if (h->type > SIMPLEPERF_OWN && h->type < SIMPLEPERF_OWN + TYPES_PLAUSIBLE)
		h->size |= (uint32_t)h->misc << 16;
	else if (h->type == 0 || h->type >= TYPES_PLAUSIBLE)
		return false;
	return h->size >= (h->type == PERF_AUXTRACE ? AUXTRACE_BYTES - 8 : HEADER_BYTES) &&
	       h->size <= LONG_RECORD_MAX;
}

static struct perf_record record_of(const uint8_t *bytes, const struct header *h, uint64_t offset)
{
	return (struct perf_record){
		.type = h->type,
		.misc = h->misc,
		.body = cursor_over(bytes + HEADER_BYTES, h->size - HEADER_BYTES),
		.offset = offset,
	};
}

/* After damage, goes to the next FINISHED_ROUND or AUXTRACE record, whose headers are constant. */
static int resynchronise(struct walker *w, struct error *err)
{
	const uint64_t round = PERF_FINISHED_ROUND | (uint64_t)HEADER_BYTES << 48;
	const uint64_t auxtrace = PERF_AUXTRACE | (uint64_t)AUXTRACE_BYTES << 48;
	const uint8_t *bytes;
	ssize_t have;

	occurrences_add(&w->seen->damaged, 1, input_offset(w->in));
	input_skip(w->in, 1);
	while ((have = input_peek(w->in, HEADER_BYTES, &bytes, err)) >= HEADER_BYTES) {
		size_t i = 0;

		for (; i + HEADER_BYTES <= (size_t)have; i++)
			if (load64(bytes + i) == round || load64(bytes + i) == auxtrace)
				break;
		input_skip(w->in, i);
		if (i + HEADER_BYTES <= (size_t)have)
			return 0;
	}
	if (have < 0)
		return -1;
	input_skip(w->in, (size_t)have);
	return 0;
}

/* For a record that came inside another, where no payload can follow it. */
static int visit_inner(struct walker *w, const struct perf_record *record, struct error *err)
{
	if (record->type != PERF_AUXTRACE)
		return w->visit(w->arg, record, err);
	occurrences_add(&w->seen->damaged, 1, record->offset);
	return 0;
}

static int join_split(struct walker *w, const struct perf_record *piece, struct error *err)
{
	struct header h;
	size_t len = w->joined.len;

	if (piece->type == SIMPLEPERF_SPLIT) {
		/* Only simpleperf's own tables are longer, and none of them is needed. */
		if (len < LONG_RECORD_MAX)
			buf_add(&w->joined, piece->body.at, piece->body.left);
		return 0;
	}
	const uint8_t *bytes = (const uint8_t *)w->joined.at;

	w->joined.len = 0;
	if (len < HEADER_BYTES || !parse_header(bytes, &h) || h.size > len)
		return 0;
	struct perf_record whole = record_of(bytes, &h, piece->offset);

	return visit_inner(w, &whole, err);
}

static bool is_split(uint32_t type)
{
	return type == SIMPLEPERF_SPLIT || type == SIMPLEPERF_SPLIT_END;
}

static int visit_inflated(struct walker *w, uint64_t offset, struct error *err)
{
	size_t done = 0;
	int status = 0;

	while (!status && w->inflated.len - done >= HEADER_BYTES) {
		const uint8_t *bytes = (const uint8_t *)w->inflated.at + done;
		struct header h;

		w->zstd_broken = !parse_header(bytes, &h);
		if (w->zstd_broken || h.size > w->inflated.len - done)
			break;
		struct perf_record record = record_of(bytes, &h, offset);

		status = is_split(h.type) ? join_split(w, &record, err)
					  : visit_inner(w, &record, err);
		done += h.size;
	}
	buf_consume(&w->inflated, done);
	return status;
}

static int inflate(struct walker *w, const struct perf_record *record, struct error *err)
{
	struct cursor body = record->body;

	if (record->type == PERF_COMPRESSED2) {
		uint64_t len = cursor_u64(&body);

		body = cursor_slice(&body, len);
	}
	if (!w->zstd.context)
		w->zstd = zstd_stream_new(ZSTD_STREAM_WINDOW_USUAL);
	bool more = true;
	int status = 0;

	w->seen->compressed = true;
	while (more && !status && !w->zstd_broken) {
		ssize_t n = zstd_stream_step(&w->zstd, &body, buf_room(&w->inflated, INFLATE_BYTES),
					     INFLATE_BYTES, err);
		size_t made = (size_t)MAX(n, 0);

		w->inflated.len += made;
		more = body.left || made == INFLATE_BYTES;
		status = expansion_add(input_expansion(w->in), made, err)
				 ? -1
				 : visit_inflated(w, record->offset, err);
		w->zstd_broken |= n < 0 || w->zstd.damage;
	}
	if (w->zstd_broken)
		occurrences_add(&w->seen->damaged, 1, record->offset);
	return status;
}

static int visit_auxtrace(struct walker *w, struct perf_record record, struct error *err)
{
	uint8_t body[AUXTRACE_BYTES - HEADER_BYTES] = { 0 };
	uint64_t size = load64(record.body.at);

	/* Reading a live payload moves the bytes that the record lies in. */
	memcpy(body, record.body.at, MIN(sizeof(body), record.body.left));
	record.body = cursor_over(body, sizeof(body));
	if (w->end == UNKNOWN) {
		record.payload_at = w->reader->spill.size;
		if (input_spill(w->in, size, &w->reader->spill, err))
			return -1;
		record.payload_size = w->reader->spill.size - record.payload_at;
	} else {
		record.payload_at = input_offset(w->in);
		record.payload_size = seek_over(w, size);
	}
	record.payload_cut = record.payload_size < size;
	if (record.payload_cut)
		w->seen->cut_at = record.offset;
	return w->visit(w->arg, &record, err);
}

static int dispatch(struct walker *w, struct perf_record *record, struct error *err)
{
	switch (record->type) {
	case PERF_AUXTRACE:
		return visit_auxtrace(w, *record, err);
	case PERF_COMPRESSED:
	case PERF_COMPRESSED2:
		return inflate(w, record, err);
	case PERF_TRACING_DATA:
		return step_over(w, cursor_u32(&record->body), record->offset, err);
	case SIMPLEPERF_SPLIT:
	case SIMPLEPERF_SPLIT_END:
		return join_split(w, record, err);
	default:
		return w->visit(w->arg, record, err);
	}
}

/* Returns like a visit. */
static int step(struct walker *w, struct error *err)
{
	struct header h = { .size = HEADER_BYTES };
	const uint8_t *bytes;
	ssize_t have = input_peek(w->in, HEADER_BYTES, &bytes, err);

	if (have >= HEADER_BYTES) {
		if (!parse_header(bytes, &h))
			return resynchronise(w, err);
		have = input_peek(w->in, h.size, &bytes, err);
	}
	if (have < 0)
		return -1;
	if ((size_t)have < h.size) {
		if (have || (w->inflated.len && !w->zstd_broken))
			w->seen->cut_at = input_offset(w->in);
		return 1;
	}
	struct perf_record record = record_of(bytes, &h, input_offset(w->in));

	input_skip(w->in, h.size);
	return dispatch(w, &record, err);
}

static int run(struct walker *w, struct error *err)
{
	int status;

	*w->seen = (struct perf_walk){ .cut_at = UNKNOWN };
	while (!(status = step(w, err)))
		;
	zstd_stream_free(&w->zstd);
	buf_free(&w->inflated);
	buf_free(&w->joined);
	return MIN(status, 0);
}

int perf_walk_file(struct perf_walk *walk, struct capture_reader *r, uint64_t from, uint64_t to,
		   perf_visit *visit, void *arg, struct error *err)
{
	struct walker w = {
		walk, r, visit, arg, input_from_store(store_part(r->file, 0, to), ""), .end = to
	};

	input_seek(w.in, from);
	int status = run(&w, err);

	input_close(w.in);
	return status;
}

int perf_walk_live(struct perf_walk *walk, struct capture_reader *r, struct input *in,
		   perf_visit *visit, void *arg, struct error *err)
{
	return run(&(struct walker){ walk, r, visit, arg, in, .end = UNKNOWN }, err);
}
