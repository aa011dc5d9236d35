/* Steps through the records of a perf.data. */
#include "capture/perf/walk_internal.h"

#include "files/zstd_stream.h"

enum {
	HEADER_BYTES = 8,
	AUXTRACE_BYTES = 48,
	WINDOW_BYTES = 16 << 10,
	INFLATE_BYTES = 128 << 10,
	LONG_RECORD_MAX = 16 << 20,
	TYPES_PLAUSIBLE = 256,
};

struct walker {
	struct perf_walk *seen;
	struct capture_reader *reader;
	perf_visit *visit;
	void *arg;

	struct input *live; /* or else the reader's file, through `window` */
	uint64_t at, end;
	struct buf window;
	uint64_t window_at;

	struct zstd_stream zstd; /* all COMPRESSED records form one stream */
	struct buf inflated;
	bool zstd_broken;
	struct buf joined; /* of simpleperf's split records */
};

struct header {
	uint32_t type, size;
	uint16_t misc;
};

/* Shows `want` bytes or more at the walker's place, and fewer only at the end. */
static ssize_t peek(struct walker *w, size_t want, const uint8_t **bytes, struct error *err)
{
	if (w->live)
		return input_peek(w->live, want, bytes, err);
	uint64_t left = w->end - w->at;

	if (!w->window.at || w->at + MIN(want, left) > w->window_at + w->window.len) {
		size_t len = MIN(MAX(want, WINDOW_BYTES), left);

		w->window.len = 0;
		if (store_read(&w->reader->file, w->at, buf_room(&w->window, len), len, err))
			return -1;
		w->window.len = len;
		w->window_at = w->at;
	}
	*bytes = (const uint8_t *)w->window.at + (w->at - w->window_at);
	return (ssize_t)(w->window_at + w->window.len - w->at);
}

/* Steps over bytes that a peek has shown. */
static void advance(struct walker *w, size_t n)
{
	if (w->live)
		input_skip(w->live, n);
	w->at += n;
}

static int step_over(struct walker *w, uint64_t n, uint64_t record, struct error *err)
{
	while (n) {
		const uint8_t *bytes;
		ssize_t have = w->live ? peek(w, 1, &bytes, err) : (ssize_t)(w->end - w->at);

		if (have == 0)
			w->seen->cut_at = record;
		if (have <= 0)
			return (int)have;
		have = (ssize_t)MIN((uint64_t)have, n);
		advance(w, (size_t)have);
		n -= (uint64_t)have;
	}
	return 0;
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

	occurrences_add(&w->seen->damaged, 1, w->at);
	advance(w, 1);
	while ((have = peek(w, HEADER_BYTES, &bytes, err)) >= HEADER_BYTES) {
		size_t i = 0;

		for (; i + HEADER_BYTES <= (size_t)have; i++)
			if (load64(bytes + i) == round || load64(bytes + i) == auxtrace)
				break;
		advance(w, i);
		if (i + HEADER_BYTES <= (size_t)have)
			return 0;
	}
	if (have < 0)
		return -1;
	advance(w, (size_t)have);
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
	struct expansion *expansion =
		w->live ? input_expansion(w->live) : w->reader->file.expansion;
	bool more = true;
	int status = 0;

	w->seen->compressed = true;
	while (more && !status && !w->zstd_broken) {
		ssize_t n = zstd_stream_step(&w->zstd, &body, buf_room(&w->inflated, INFLATE_BYTES),
					     INFLATE_BYTES, err);
		size_t made = (size_t)MAX(n, 0);

		w->inflated.len += made;
		more = body.left || made == INFLATE_BYTES;
		status = expansion_add(expansion, made, err)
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
	record.payload_at = w->at;
	record.payload_size = MIN(size, w->end - w->at);
	if (w->live) {
		struct spill *spill = &w->reader->spill;

		record.payload_at = spill->size;
		if (input_spill(w->live, size, spill, err))
			return -1;
		record.payload_size = spill->size - record.payload_at;
	}
	w->at += record.payload_size;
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
	ssize_t have = peek(w, HEADER_BYTES, &bytes, err);

	if (have >= HEADER_BYTES) {
		if (!parse_header(bytes, &h))
			return resynchronise(w, err);
		have = peek(w, h.size, &bytes, err);
	}
	if (have < 0)
		return -1;
	if ((size_t)have < h.size) {
		if (have || (w->inflated.len && !w->zstd_broken))
			w->seen->cut_at = w->at;
		return 1;
	}
	struct perf_record record = record_of(bytes, &h, w->at);

	advance(w, h.size);
	return dispatch(w, &record, err);
}

static int run(struct walker *w, struct error *err)
{
	int status;

	*w->seen = (struct perf_walk){ .cut_at = UNKNOWN };
	while (!(status = step(w, err)))
		;
	zstd_stream_free(&w->zstd);
	buf_free(&w->window);
	buf_free(&w->inflated);
	buf_free(&w->joined);
	return MIN(status, 0);
}

int perf_walk_file(struct perf_walk *walk, struct capture_reader *r, uint64_t from, uint64_t to,
		   perf_visit *visit, void *arg, struct error *err)
{
	return run(&(struct walker){ walk, r, visit, arg, .at = from, .end = to }, err);
}

int perf_walk_live(struct perf_walk *walk, struct capture_reader *r, struct input *in,
		   perf_visit *visit, void *arg, struct error *err)
{
	return run(
		&(struct walker){ walk, r, visit, arg, in, .at = input_offset(in), .end = UNKNOWN },
		err);
}
