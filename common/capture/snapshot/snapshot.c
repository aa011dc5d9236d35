/* Reads a snapshot: the folder of ini files, trace buffers and dumps that Arm's tools write. */
#include "capture/snapshot/internal.h"

enum { PARTS_MAX = 256 };

static int add_dump(struct snapshot *s, int32_t cpu, const struct snapshot_dump *dump,
		    struct error *err)
{
	struct capture_reader *r = s->reader;
	const char *path = snapshot_path(s, dump->file, err);
	struct store file = { 0 };
	int status = path ? tree_open(r->tree, path, &file, err) : -1;
	uint64_t length = MIN(dump->length, file.size - MIN(dump->offset, file.size));
	bool added;

	store_close(&file);
	if (status < 0)
		return -1;
	const char *name = path + strlen(s->folder);

	keyset_add(&s->dump_files, name, strlen(name), &added);
	if (added && status)
		findings_raise(&r->findings, &FINDING_SNAPSHOT_DUMP_MISSING, name, 1, UNKNOWN,
			       "The snapshot lacks %s, its dump of the memory at %#" PRIx64 ".",
			       name, dump->address);
	else if (added)
		VEC_PUSH(&r->companions, (struct capture_companion){ path, name });
	if (length)
		VEC_PUSH(&s->maps, (struct sideband_map){
					   -1, cpu, dump->address,
					   dump->address + MIN(length, UINT64_MAX - dump->address),
					   dump->offset, name, .exec = true, .dump = true,
					   .spaces = dump->spaces });
	return 0;
}

static int add_dumps(struct snapshot *s, struct error *err)
{
	VEC_EACH(d, &s->devices)
		VEC_EACH(dump, &d->dumps)
			if (add_dump(s, d->cpu, dump, err))
				return -1;
	return 0;
}

static int open_part(struct snapshot *s, const char *name, struct store *file, struct error *err)
{
	const char *path = snapshot_path(s, name, err);
	int status = path ? tree_open(s->reader->tree, path, file, err) : -1;

	if (status > 0)
		findings_raise(&s->reader->findings, &FINDING_PAYLOAD_ABSENT, name, 1, UNKNOWN,
			       "The snapshot lacks its trace buffer %s.", name);
	return status ? MIN(status, 0) : decompress_store(file, name, err);
}

/* A buffer is one file, or a list of files to be joined. */
static int open_buffer(struct snapshot *s, const char *list, struct store *bytes, struct error *err)
{
	const char *whole = snapshot_path(s, list, err), *name;

	if (!whole || !strchr(list, ',') || tree_has(s->reader->tree, whole))
		return open_part(s, list, bytes, err);
	struct spill joined = { 0 };
	bool failed = false;

	for (int parts = 0; !failed && (name = ini_next_item(&list, &s->reader->arena)); parts++) {
		struct store part = { 0 };

		if (parts == PARTS_MAX)
			failed = error_set(err,
					   "a buffer has more than %d files, which is the limit",
					   PARTS_MAX);
		else
			failed = open_part(s, name, &part, err) ||
				 expansion_add(part.expansion, part.size, err) ||
				 store_copy(part, &joined, err);
		store_close(&part);
	}
	*bytes = (struct store){ joined.fd, joined.is_open, .size = joined.size };
	return failed ? -1 : 0;
}

static int yield_buffers(struct snapshot *s, struct error *err)
{
	struct capture_reader *r = s->reader;

	for (uint32_t i = 0; i < s->buffers.len; i++) {
		struct store bytes = { 0 };
		int status = open_buffer(s, s->buffers.at[i].files, &bytes, err);
		struct fragment f = capture_fragment_of(bytes);

		f.buffer = i;
		f.framing = s->buffers.at[i].framing;
		if (!status && f.size && r->options->keep_fragments) {
			f.store_offset = r->spill.size;
			status = store_copy(bytes, &r->spill, err);
			f.store = store_of_spill(&r->spill);
		}
		if (!status && f.size)
			status = capture_reader_fragment(r, &f, err);
		store_close(&bytes);
		if (status)
			return -1;
	}
	if (r->fragments)
		return 0;
	VEC_EACH(f, &r->findings.list)
		if (streq(f->code, FINDING_PAYLOAD_ABSENT.code)) {
			f->severity = SEVERITY_STOP;
			return finding_to_error(f, err);
		}
	return CAPTURE_REFUSE(r, FINDING_EMPTY_SNAPSHOT, UNKNOWN, err,
			      "The snapshot's buffers are empty.");
}

static int read_all(struct snapshot *s, const char *top, struct error *err)
{
	struct capture_reader *r = s->reader;

	if (snapshot_parse(s, top, err) || add_dumps(s, err))
		return -1;
	r->info.buffer_count = (uint32_t)s->buffers.len;
	if (capture_reader_begin(r, err))
		return -1;
	if (r->options->kind_only)
		return 0;
	VEC_EACH(map, &s->maps)
		if (capture_reader_sideband(r, &(struct sideband){ SIDEBAND_MAP, 0, .map = *map },
					    err))
			return -1;
	return yield_buffers(s, err);
}

static int read_snapshot(struct capture_reader *r, struct input *in, struct error *err)
{
	struct snapshot s = { .reader = r,
			      .folder = arena_copy(&r->arena, r->main_file,
						   path_folder_len(r->main_file)) };

	(void)in;
	r->info.format = "snapshot";
	r->info.trace = CAPTURE_CORESIGHT;
	int status = read_all(&s, path_base(r->main_file), err);

	VEC_EACH(d, &s.devices) {
		VEC_FREE(&d->registers);
		VEC_FREE(&d->dumps);
	}
	VEC_FREE(&s.devices);
	VEC_FREE(&s.buffers);
	VEC_FREE(&s.maps);
	keyset_free(&s.dump_files);
	ini_free(&s.top);
	ini_free(&s.trace);
	return status;
}

static bool probe(const char *base, const uint8_t *bytes, size_t len)
{
	(void)bytes, (void)len;
	return ini_same(base, "snapshot.ini");
}

const struct capture_format snapshot_format = { "snapshot", probe, read_snapshot,
						.main_files = { "snapshot.ini", "Snapshot.ini",
								"SNAPSHOT.INI" } };
