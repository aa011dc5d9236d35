/* What a snapshot's ini files say: its devices, its buffers, and which source fills which. */
#include "capture/snapshot/internal.h"

enum { BUFFERS_MAX = 1024, DEVICES_MAX = 4096, DUMPS_MAX = 1 << 16, ALL_INI_BYTES_MAX = 16 << 20 };

/* `path` starts with the snapshot's folder. */
static int correct_case(struct snapshot *s, char *path, struct error *err)
{
	enum { SEARCHES_MAX = 1024 };
	const struct tree *tree = s->reader->tree;

	if (s->case_searches == SEARCHES_MAX || tree_has(tree, path))
		return 0;
	s->case_searches++;
	return tree_respell(tree, path, strlen(s->folder), err);
}

const char *snapshot_path(struct snapshot *s, const char *name, struct error *err)
{
	char *copy = xstrdup(name);

	for (char *c = copy; (c = strchr(c, '\\'));)
		*c = '/';
	char *slashed = xasprintf("/%s/", copy);
	bool outside =
		*copy == '/' || (*copy && starts_with(copy + 1, ":/")) || strstr(slashed, "/../");
	char *joined = outside ? NULL : tree_join(s->folder, copy);
	const char *path = NULL;

	if (!joined || strlen(joined) <= strlen(s->folder))
		error_set(err,
			  "the snapshot names '%.300s', which is outside it; a path must be "
			  "relative, and without ..",
			  name);
	else if (!correct_case(s, joined, err))
		path = capture_reader_string(s->reader, joined);
	free(joined);
	free(slashed);
	free(copy);
	return path;
}

/* Returns 1 if there is no such file. */
static int load_ini(struct snapshot *s, const char *name, struct ini *ini, struct error *err)
{
	const char *path = snapshot_path(s, name, err);
	struct store file = { 0 };
	int status = path ? tree_open(s->reader->tree, path, &file, err) : -1;

	if (status)
		return status;
	char *bytes = xmalloc(MIN(file.size, INI_BYTES_MAX));

	s->ini_bytes += MIN(file.size, INI_BYTES_MAX);
	if (file.size > INI_BYTES_MAX || s->ini_bytes > ALL_INI_BYTES_MAX)
		status = error_set(err,
				   "%s passes the limit on ini files: %d MiB each, %d MiB in all",
				   name, INI_BYTES_MAX >> 20, ALL_INI_BYTES_MAX >> 20);
	else if (store_read(&file, 0, bytes, file.size, err) ||
		 ini_parse(ini, name, bytes, file.size, &s->reader->arena, err))
		status = -1;
	free(bytes);
	store_close(&file);
	return status;
}

static int require_ini(struct snapshot *s, const char *name, struct ini *ini, struct error *err)
{
	int status = load_ini(s, name, ini, err);

	return status > 0 ? error_set(err, "the snapshot lacks its file %s", name) : status;
}

static struct snapshot_device *device_named(const struct snapshot *s, const char *name)
{
	VEC_EACH(d, &s->devices)
		if (ini_same(d->name, name))
			return d;
	return NULL;
}

static int add_device(struct snapshot *s, const char *file, int32_t *cores, struct error *err)
{
	struct snapshot_device d = { 0 };
	struct ini ini = { 0 };
	int status = load_ini(s, file, &ini, err);

	if (status > 0)
		findings_raise(&s->reader->findings, &FINDING_UNUSED_DEVICE, file, 1, UNKNOWN,
			       "The snapshot lacks the device file %.300s.", file);
	if (!status)
		status = snapshot_device_parse(&d, &ini, &s->reader->arena, err);
	ini_free(&ini);
	s->dump_count += d.dumps.len;
	if (!status && device_named(s, d.name))
		status = error_set(err, "%s: a second device is named '%.100s'; rename one", file,
				   d.name);
	if (!status && (s->devices.len == DEVICES_MAX || s->dump_count > DUMPS_MAX))
		status = error_set(err,
				   "it has more than %d devices or %d dumps, which is the limit",
				   DEVICES_MAX, DUMPS_MAX);
	if (status) {
		VEC_FREE(&d.registers);
		VEC_FREE(&d.dumps);
		return MIN(status, 0);
	}
	if (d.cpu >= 0)
		d.cpu = (*cores)++;
	VEC_PUSH(&s->devices, d);
	return 0;
}

static int read_devices(struct snapshot *s, struct error *err)
{
	struct keyset files = { 0 };
	int32_t cores = 0;
	int status = 0;

	VEC_EACH(e, &s->top.entries) {
		bool added = false;

		if (ini_same(e->section, "device_list") && *e->value)
			keyset_add(&files, e->value, strlen(e->value), &added);
		if (added && (status = add_device(s, e->value, &cores, err)))
			break;
	}
	keyset_free(&files);
	return status;
}

static int add_buffer(struct snapshot *s, const char *section, struct error *err)
{
	static const char *const formats[][2] = { { "source_data", "none" },
						  { "coresight", "frames" },
						  { "dstream_coresight", "dstream" } };
	struct snapshot_buffer b = { 0 };
	const char *format;

	if (ini_get(&s->trace, section, "name", &b.name, err) ||
	    ini_get(&s->trace, section, "file", &b.files, err) ||
	    ini_get(&s->trace, section, "format", &format, err))
		return -1;
	if (!b.files)
		return error_set(err,
				 "%s lists the buffer '%.100s', but has no file= in such a section",
				 s->trace.name, section);
	for (size_t i = 0; i < COUNT_OF(formats) && format; i++)
		if (ini_same(format, formats[i][0]))
			b.framing = formats[i][1];
	if (format && !b.framing)
		return error_set(err,
				 "%s: [%.100s] has the format '%.100s'; those known are "
				 "source_data, coresight and dstream_coresight",
				 s->trace.name, section, format);
	if (s->buffers.len == BUFFERS_MAX)
		return error_set(err, "it has more than %d buffers, which is the limit",
				 BUFFERS_MAX);
	b.name = b.name ? b.name : section;
	VEC_PUSH(&s->buffers, b);
	return 0;
}

static int read_buffers(struct snapshot *s, struct error *err)
{
	const char *metadata, *list, *section;

	if (ini_get(&s->top, "trace", "metadata", &metadata, err))
		return -1;
	if (!metadata)
		return CAPTURE_REFUSE(s->reader, FINDING_NO_TRACE_IN_SNAPSHOT, UNKNOWN, err,
				      "%s has no metadata key in a [trace] section, so "
				      "the snapshot holds no trace.",
				      s->top.name);
	if (require_ini(s, metadata, &s->trace, err) ||
	    ini_get(&s->trace, "trace_buffers", "buffers", &list, err))
		return -1;
	if (!list)
		return error_set(err, "%s has no buffers key in a [trace_buffers] section",
				 metadata);
	while ((section = ini_next_item(&list, &s->reader->arena)))
		if (add_buffer(s, section, err))
			return -1;
	return 0;
}

static int add_unit(struct snapshot *s, struct snapshot_device *source, size_t buffer,
		    struct error *err)
{
	struct capture_reader *r = s->reader;
	const struct snapshot_device *core = NULL;
	size_t bytes = source->registers.len * sizeof(*source->registers.at);

	source->connected = true;
	VEC_EACH(unit, &r->units)
		if (unit->name == source->name && unit->buffer == (int32_t)buffer)
			return 0;
	if (r->units.len == DEVICES_MAX)
		return error_set(err, "it has more than %d trace sources, which is the limit",
				 DEVICES_MAX);
	VEC_EACH(e, &s->trace.entries)
		if (!core && ini_same(e->value, source->name) &&
		    ini_same(e->section, "core_trace_sources"))
			core = device_named(s, e->key);
	VEC_PUSH(&r->units,
		 (struct capture_unit){
			 core ? core->cpu : -1, source->id, source->protocol, source->name,
			 core ? core->type : NULL, (int32_t)buffer, -1,
			 (const void *)arena_copy(&r->arena, source->registers.at, bytes),
			 .register_count = source->registers.len });
	return 0;
}

static int connect_source(struct snapshot *s, const struct ini_entry *e, struct error *err)
{
	struct arena *arena = &s->reader->arena;
	struct snapshot_device *source = device_named(s, e->key);
	const char *list = e->value, *name;

	if (!source)
		source = device_named(s, arena_copy(arena, e->key, strcspn(e->key, "(")));
	for (size_t n = 0;
	     n < BUFFERS_MAX && source && source->protocol && (name = ini_next_item(&list, arena));
	     n++)
		for (size_t i = 0; i < s->buffers.len; i++)
			if (ini_same(s->buffers.at[i].name, name) && add_unit(s, source, i, err))
				return -1;
	return 0;
}

/* A source that cannot be used is only a finding, unless no other is left. */
static int report_unconnected(struct snapshot *s, struct error *err)
{
	struct findings *findings = &s->reader->findings;

	VEC_EACH(d, &s->devices) {
		if (d->is_source && !d->protocol)
			findings_raise(
				findings, &FINDING_UNUSED_DEVICE, d->name, 1, UNKNOWN,
				"The source %.100s has the type '%.100s', which is not ETM3, PTM, ETM4, ETE, STM or ITM.",
				d->name, d->type ? d->type : "");
		else if (d->is_source && !d->connected)
			findings_raise(
				findings, &FINDING_UNUSED_DEVICE, d->name, 1, UNKNOWN,
				"[source_buffers] in %.100s does not give the source %.100s the name of a buffer.",
				s->trace.name, d->name);
	}
	if (s->reader->units.len)
		return 0;
	if (!findings_find(findings, FINDING_UNUSED_DEVICE.code))
		findings_raise(findings, &FINDING_UNUSED_DEVICE, NULL, 1, UNKNOWN,
			       "[device_list] in %.100s has no trace source.", s->top.name);
	struct finding *last = &findings->list.at[findings->list.len - 1];

	last->severity = SEVERITY_STOP;
	return finding_to_error(last, err);
}

static int connect_sources(struct snapshot *s, struct error *err)
{
	bool listed = false;

	VEC_EACH(e, &s->trace.entries) {
		if (!ini_same(e->section, "source_buffers"))
			continue;
		listed = true;
		if (connect_source(s, e, err))
			return -1;
	}
	/* A lone buffer needs no list. */
	VEC_EACH(d, &s->devices)
		if (!listed && s->buffers.len == 1 && d->protocol && add_unit(s, d, 0, err))
			return -1;
	return report_unconnected(s, err);
}

int snapshot_parse(struct snapshot *s, const char *top, struct error *err)
{
	struct capture_reader *r = s->reader;
	const char *version;

	if (require_ini(s, top, &s->top, err) ||
	    ini_get(&s->top, "snapshot", "version", &version, err))
		return -1;
	if (version && strtoul(version, NULL, 10) > 1)
		return CAPTURE_REFUSE(r, FINDING_NEWER_FORMAT, UNKNOWN, err,
				      "The snapshot has version %.20s; the newest known is 1.0.",
				      version);
	return read_devices(s, err) || read_buffers(s, err) || connect_sources(s, err) ? -1 : 0;
}
