/* The features of a perf.data: build IDs, the command line, and facts about the machine. */
#include "base/path.h"
#include "base/text.h"
#include "capture/perf/internal.h"

enum { COMMAND_WORDS_MAX = 4096, BUILD_ID_MAX = 20, MISC_BUILD_ID_SIZE = 1 << 15 };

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
	/* `perf record --vmlinux` lists the kernel under that path. */
	if (!m->vmlinux && (misc & MISC_MODE) == MODE_KERNEL && *path != '[' &&
	    !path_ends_with(path, ".ko") && !strstr(path_base(path), ".ko."))
		m->vmlinux = capture_reader_string(m->reader, path);
}

const char *perf_build_id_of(const struct perf_meta *m, const char *path)
{
	size_t len = starts_with(path, PERF_KERNEL_NAME) ? strlen(PERF_KERNEL_NAME) : strlen(path);
	uint32_t n = keyset_find(&m->built_paths, path, len);

	if (n == KEYSET_NONE && m->vmlinux && starts_with(path, PERF_KERNEL_NAME))
		n = keyset_find(&m->built_paths, m->vmlinux, strlen(m->vmlinux));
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

/* Linux has a PMU for each kind of core: armv8_pmuv3_1, armv9_cortex_a720, apple_icestorm_pmu. */
static void note_pmu(struct perf_meta *m, const char *name, bool is_core)
{
	if (!name)
		return;
	if (is_core || starts_with(name, "armv") || starts_with(name, "apple_"))
		keyset_intern(&m->core_pmus, name);
	else if (starts_with(name, "arm_spe"))
		keyset_intern(&m->spe_pmus, name);
}

static void learn_pmu_mappings(struct perf_meta *m, struct cursor c)
{
	for (uint32_t count = cursor_u32(&c); count && c.left; count--) {
		cursor_u32(&c);
		note_pmu(m, take_string(m->reader, &c), false);
	}
}

/* Each PMU has pairs of strings, and then its name. */
static void learn_pmu_caps(struct perf_meta *m, struct cursor c)
{
	for (uint32_t count = cursor_u32(&c); count && c.left; count--) {
		for (uint64_t strings = 2 * (uint64_t)cursor_u32(&c); strings && c.left; strings--)
			cursor_take(&c, cursor_u32(&c));
		note_pmu(m, take_string(m->reader, &c), false);
	}
}

/* Each core PMU has its name, and its online CPUs in rising order. */
static void learn_hybrid_topology(struct perf_meta *m, struct cursor c)
{
	for (uint32_t count = cursor_u32(&c); count && c.left; count--) {
		note_pmu(m, take_string(m->reader, &c), true);
		const char *cpus = take_string(m->reader, &c);

		if (cpus &&
		    (!m->like_first || strtoul(cpus, NULL, 10) < strtoul(m->like_first, NULL, 10)))
			m->like_first = cpus;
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
	case FEATURE_PMU_MAPPINGS:
		learn_pmu_mappings(m, bytes);
		break;
	case FEATURE_HYBRID_TOPOLOGY:
		learn_hybrid_topology(m, bytes);
		break;
	case FEATURE_PMU_CAPS:
		learn_pmu_caps(m, bytes);
		break;
	case FEATURE_SIMPLEPERF_META:
		learn_simpleperf(m, bytes);
		break;
	default:
		break;
	}
}
