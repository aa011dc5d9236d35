/* The header of a perf.data file, and the feature sections that it points at. */
#include "base/text.h"
#include "capture/perf/meta.h"

enum {
	FILE_HEADER_BYTES = 104,
	SECTION_BYTES = 16,
	ATTR_MIN = 64,
	ATTR_MAX = 4096,
	SECTION_MAX = 32 << 20,
	COMMAND_WORDS_MAX = 4096,
	BUILD_ID_MAX = 20,
	MISC_BUILD_ID_SIZE = 1 << 15,

	FEATURE_BUILD_ID = 2,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_AUXTRACE = 18,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_SIMPLEPERF_BRANCH_LISTS = 133,
	FEATURE_SIMPLEPERF_INIT_MAP = 134,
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

/* A length, and then a string that is padded to it. NULL if it is empty. */
static const char *take_string(struct capture_reader *r, struct cursor *c)
{
	uint32_t room = cursor_u32(c);
	struct cursor text = cursor_slice(c, room);
	size_t len = text.left ? strnlen((const char *)text.at, MIN(text.left, 4096)) : 0;

	return len ? arena_copy(&r->arena, text.at, len) : NULL;
}

static const char *with_version(struct capture_reader *r, const char *recorder, const char *version)
{
	char *text = xasprintf("%s %.200s", recorder, version);
	const char *copy = capture_reader_string(r, text);

	free(text);
	return copy;
}

void perf_build_id_learn(struct perf_meta *m, uint16_t misc, struct cursor body)
{
	struct buf hex = { 0 };

	cursor_u32(&body);
	const uint8_t *id = cursor_take(&body, BUILD_ID_MAX + 4);
	const char *path = cursor_string(&body);

	if (body.overrun)
		return;
	text_add_hex(&hex, id,
		     misc & MISC_BUILD_ID_SIZE ? MIN(id[BUILD_ID_MAX], BUILD_ID_MAX)
					       : BUILD_ID_MAX);
	/* An ID of zeros stands for a file that had none. */
	if (strspn(buf_string(&hex), "0") < hex.len &&
	    keyset_add(&m->built_paths, path, strlen(path), NULL) == m->build_ids.len)
		VEC_PUSH(&m->build_ids, capture_reader_string(m->reader, buf_string(&hex)));
	buf_free(&hex);
}

const char *perf_meta_build_id(const struct perf_meta *m, const char *path)
{
	static const char kernel[] = "[kernel.kallsyms]";
	size_t len = starts_with(path, kernel) ? strlen(kernel) : strlen(path);
	uint32_t n = keyset_find(&m->built_paths, path, len);

	return n == KEYSET_NONE ? NULL : m->build_ids.at[n];
}

static void learn_build_ids(struct perf_meta *m, struct cursor c)
{
	while (c.left >= 8) {
		cursor_u32(&c);
		uint16_t misc = cursor_u16(&c);
		uint64_t size = cursor_u16(&c);

		perf_build_id_learn(m, misc, cursor_slice(&c, size - 8));
	}
}

static void learn_command(struct capture_reader *r, struct cursor c)
{
	uint32_t count = cursor_u32(&c), n = 0;

	count = MIN(count, MIN(c.left / 4, COMMAND_WORDS_MAX));
	const char **words = ARENA_ARRAY(&r->arena, const char *, count + 1);

	for (; n < count && c.left; n++) {
		const char *word = take_string(r, &c);

		words[n] = word ? word : "";
	}
	words[n] = NULL;
	r->info.command = n ? words : NULL;
}

static void add_event_name(struct perf_meta *m, const char *name, size_t len)
{
	if (m->event_names.len > 4096)
		return;
	buf_puts(&m->event_names, m->event_names.len ? ", " : "");
	buf_add(&m->event_names, name, len);
}

static void learn_event_names(struct perf_meta *m, struct cursor c)
{
	uint32_t count = cursor_u32(&c), attr_size = cursor_u32(&c);

	for (; count && c.left; count--) {
		cursor_take(&c, attr_size);
		uint64_t ids = cursor_u32(&c);
		const char *name = take_string(m->reader, &c);

		if (name)
			add_event_name(m, name, strlen(name));
		cursor_take(&c, 8 * ids);
	}
}

static void learn_simpleperf(struct perf_meta *m, struct cursor c)
{
	m->simpleperf = true;
	m->reader->info.recorder = "simpleperf";
	while (c.left) {
		const char *key = cursor_string(&c), *value = cursor_string(&c);

		if (streq(key, "simpleperf_version"))
			m->reader->info.recorder = with_version(m->reader, "simpleperf", value);
		if (streq(key, "event_type_info"))
			add_event_name(m, value, strcspn(value, ",\n"));
	}
}

void perf_feature_learn(struct perf_meta *m, uint64_t feature, struct cursor bytes)
{
	struct capture_reader *r = m->reader;
	const char *text;

	switch (feature) {
	case FEATURE_BUILD_ID:
		learn_build_ids(m, bytes);
		break;
	case FEATURE_OSRELEASE:
		r->info.kernel = take_string(r, &bytes);
		break;
	case FEATURE_VERSION:
		if ((text = take_string(r, &bytes)))
			r->info.recorder = with_version(r, "perf", text);
		break;
	case FEATURE_ARCH:
		r->info.arch = take_string(r, &bytes);
		break;
	case FEATURE_CPUID:
		if ((text = take_string(r, &bytes)) && !text_to_u64(text, &m->midr))
			m->midr = 0;
		break;
	case FEATURE_CMDLINE:
		learn_command(r, bytes);
		break;
	case FEATURE_EVENT_DESC:
		learn_event_names(m, bytes);
		break;
	case FEATURE_SIMPLEPERF_META:
		learn_simpleperf(m, bytes);
		break;
	default:
		break;
	}
}

static bool is_parsed(unsigned feature)
{
	return feature == FEATURE_SIMPLEPERF_META ||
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
			 perf_add_event(m, attr, ids, err);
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
		} else if (is_parsed(feature) && !(status = load(r, s, &bytes, &c, err))) {
			perf_feature_learn(m, feature, c);
		}
	}
	buf_free(&table);
	buf_free(&bytes);
	return status;
}

int perf_meta_read_header(struct perf_meta *m, struct error *err)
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
		return capture_reader_stop(
			findings_raise(&r->findings, &FINDING_NOT_A_CAPTURE, NULL, 1, 8,
				       "It starts like a perf.data, but the header is damaged or "
				       "was never written: its size is %" PRIu64
				       ", an event's %" PRIu64 ", and records start at %" PRIu64
				       ".",
				       header_size, entry_size, data.offset),
			err);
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
