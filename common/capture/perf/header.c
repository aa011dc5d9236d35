/* The header of a perf.data file, and the sections that it points at. */
#include "capture/perf/internal.h"

enum {
	FILE_HEADER_BYTES = 104,
	SECTION_BYTES = 16,
	ATTR_MIN = 64,
	ATTR_MAX = 4096,
	SECTION_MAX = 32 << 20,
	FEATURES = 256,
};

struct section {
	uint64_t offset, size;
};

static struct section take_section(struct cursor *c)
{
	uint64_t offset = cursor_u64(c);

	return (struct section){ offset, cursor_u64(c) };
}

static bool is_parsed(unsigned feature)
{
	return feature == FEATURE_SIMPLEPERF_META || feature == FEATURE_PMU_MAPPINGS ||
	       feature == FEATURE_HYBRID_TOPOLOGY || feature == FEATURE_PMU_CAPS ||
	       (feature >= FEATURE_BUILD_ID && feature <= FEATURE_EVENT_DESC);
}

static bool is_inside(const struct store *file, struct section s)
{
	return s.offset <= file->size && s.size <= file->size - s.offset;
}

/* As much of the section as the file has, in `into`. */
static int load(struct capture_reader *r, struct section s, struct buf *into, struct cursor *c,
		struct error *err)
{
	uint64_t len = s.offset < r->file.size ? MIN(s.size, r->file.size - s.offset) : 0;

	*c = cursor_over(NULL, 0);
	if (len > SECTION_MAX)
		return error_set(err,
				 "the header section at byte %" PRIu64
				 " is larger than %d MiB, which is the limit",
				 s.offset, SECTION_MAX >> 20);
	*c = cursor_over(buf_room(into, len), len);
	return store_read(&r->file, s.offset, into->at, len, err);
}

static int read_events(struct perf_meta *m, struct section table, uint64_t entry_size,
		       struct error *err)
{
	struct buf entries = { 0 }, id_bytes = { 0 };
	struct cursor c, ids;
	uint64_t id_room = m->reader->file.size;
	bool failed = load(m->reader, table, &entries, &c, err);

	while (!failed && c.left >= entry_size) {
		struct cursor attr = cursor_slice(&c, entry_size - SECTION_BYTES);
		struct section list = take_section(&c);

		/* Lists that overlap must not make the work quadratic. */
		list.size = MIN(list.size, id_room);
		id_room -= list.size;
		failed = load(m->reader, list, &id_bytes, &ids, err) ||
			 perf_meta_add_event(m, attr, ids, err);
	}
	buf_free(&entries);
	buf_free(&id_bytes);
	return failed ? -1 : 0;
}

static int read_features(struct perf_meta *m, const uint8_t *present, struct error *err)
{
	struct capture_reader *r = m->reader;
	struct buf table = { 0 }, bytes = { 0 };
	struct cursor sections, c;
	int status = load(r, (struct section){ m->data_to, (uint64_t)FEATURES * SECTION_BYTES },
			  &table, &sections, err);

	for (unsigned feature = 0; feature < FEATURES && !status; feature++) {
		if (!(present[feature / 8] >> (feature % 8) & 1))
			continue;
		struct section s = take_section(&sections);

		m->has_index |= feature == FEATURE_AUXTRACE;
		m->has_branch_lists |= feature == FEATURE_SIMPLEPERF_BRANCH_LISTS;
		m->simpleperf |= feature == FEATURE_SIMPLEPERF_META;
		if (sections.overrun || !is_inside(&r->file, s)) {
			capture_reader_cut(
				r, r->file.size,
				"The file ends inside the sections that follow its records");
		} else if (feature == FEATURE_SIMPLEPERF_INIT_MAP) {
			m->early_from = s.offset;
			m->early_to = s.offset + s.size;
		} else if (feature == FEATURE_SIMPLEPERF_SYMBOLS ||
			   feature == FEATURE_SIMPLEPERF_SYMBOL_MESSAGES) {
			m->symbols_from = s.offset;
			m->symbols_to = s.offset + s.size;
			m->symbols_are_messages = feature == FEATURE_SIMPLEPERF_SYMBOL_MESSAGES;
		} else if (is_parsed(feature) && !(status = load(r, s, &bytes, &c, err))) {
			perf_feature_learn(m, feature, c);
		}
	}
	buf_free(&table);
	buf_free(&bytes);
	return status;
}

int perf_header_read(struct perf_meta *m, struct error *err)
{
	struct capture_reader *r = m->reader;
	uint8_t header[FILE_HEADER_BYTES] = { 0 };
	struct cursor c = cursor_over(header, sizeof(header));

	if (store_read(&r->file, 0, header, MIN(sizeof(header), r->file.size), err))
		return -1;
	cursor_take(&c, 8);
	uint64_t header_size = cursor_u64(&c), entry_size = cursor_u64(&c);
	struct section events = take_section(&c), data = take_section(&c);

	take_section(&c);
	if (r->file.size < sizeof(header) || data.offset > r->file.size) {
		capture_reader_cut(r, r->file.size, "The file ends inside its header");
		return 0;
	}
	if (header_size < sizeof(header) || entry_size < ATTR_MIN + SECTION_BYTES ||
	    entry_size > ATTR_MAX || data.offset < sizeof(header))
		return CAPTURE_REFUSE(r, FINDING_NOT_A_CAPTURE, 8, err,
				      "It starts like a perf.data, but the header is damaged or "
				      "was never written: its size is %" PRIu64
				      ", an event's %" PRIu64 ", and records start at %" PRIu64 ".",
				      header_size, entry_size, data.offset);
	if (read_events(m, events, entry_size, err))
		return -1;
	m->data_from = data.offset;
	m->data_to = r->file.size;
	m->killed = data.size == 0;
	if (m->killed) {
		findings_raise(&r->findings, &FINDING_UNFINISHED, NULL, 1, UNKNOWN,
			       "The recorder never completed the header; records were read to the "
			       "end of the file.");
		return 0;
	}
	if (!is_inside(&r->file, data)) {
		capture_reader_cut(r, r->file.size, "The file ends before its last record");
		return 0;
	}
	m->data_to = data.offset + data.size;
	return read_features(m, c.at, err);
}
