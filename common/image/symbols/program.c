/* Opens programs, keeps them from capture to capture, and reports those that have no file. */
#include "base/path.h"
#include "image/search/kernel.h"
#include "image/symbols/go_internal.h"

struct programs *programs_new(const struct image_options *options, struct error *err)
{
	struct programs *set = xcalloc(1, sizeof(*set));

	if (finder_init(&set->finder, options, err)) {
		programs_free(set);
		return NULL;
	}
	return set;
}

void programs_free(struct programs *set)
{
	if (!set)
		return;
	VEC_EACH(each, &set->all) {
		struct program *p = *each;

		if (p->units)
			set->close_units(p);
		symtab_free(&p->functions);
		symtab_free(&p->data);
		symtab_free(&p->markers);
		VEC_FREE(&p->catchers);
		if (p->go)
			free(p->go->bytes);
		free(p->go);
		image_free(&p->image);
		image_free(&p->beside_kcore);
		free(p);
	}
	for (unsigned i = 0; i < SOURCES_OPEN_MAX; i++) {
		free(set->sources[i].text);
		VEC_FREE(&set->sources[i].lines);
	}
	VEC_FREE(&set->source_blobs);
	VEC_FREE(&set->refused_sources);
	keyset_free(&set->source_names);
	VEC_FREE(&set->mapped_ids);
	keyset_free(&set->mapped_names);
	VEC_FREE(&set->all);
	VEC_FREE(&set->with_units);
	VEC_FREE(&set->by_key);
	keyset_free(&set->keys);
	finder_free(&set->finder);
	free(set);
}

static void learn_build_id(struct programs *set, const struct sideband_map *map)
{
	uint32_t number = keyset_add(&set->mapped_names, map->dso, strlen(map->dso), NULL);
	const char *id = finder_keep(&set->finder, map->build_id);

	if (number == set->mapped_ids.len)
		VEC_PUSH(&set->mapped_ids, id);
	else if (set->mapped_ids.at[number] != id)
		set->mapped_ids.at[number] = NULL;
}

/* A row that was summed by dso has lost its build ID, but the file should still be checked. */
static const char *mapped_build_id(const struct programs *set, const char *dso)
{
	uint32_t number = keyset_find(&set->mapped_names, dso, strlen(dso));

	return number == KEYSET_NONE ? NULL : set->mapped_ids.at[number];
}

int programs_learn(struct programs *set, const struct sideband *s, struct error *err)
{
	if (s->kind == SIDEBAND_MAP && s->map.dso && s->map.build_id)
		learn_build_id(set, &s->map);
	if (s->kind == SIDEBAND_MEMORY && set->has_missing) {
		VEC_EACH(p, &set->by_key)
			(*p)->is_stale |= (*p)->image.problem != NULL;
		set->has_missing = false;
	}
	return finder_learn(&set->finder, s, err);
}

void programs_learn_evidence(struct programs *set, const struct evidence *e)
{
	const char *dso = finder_keep(&set->finder, e->dso);

	finder_learn_evidence(&set->finder, e);
	VEC_EACH(p, &set->by_key)
		if ((*p)->image.dso == dso && !(*p)->is_stale)
			(*p)->is_stale = image_is_refuted(&set->finder, &(*p)->image);
}

void programs_next_capture(struct programs *set)
{
	VEC_EACH(each, &set->by_key) {
		struct program *p = *each;
		const struct image *image = &p->image;

		if (p->is_stale)
			continue;
		/* The recorder stores only the symbols that its capture needs. */
		bool has_stored = search_stored_symbols(&set->finder, image->dso);

		/* This is the last chance to look among the files that came with the capture. */
		if (finder_has_carried(&set->finder))
			program_find_debug_files(p);
		if (dso_in_kernel(image->kind) || image->kind == DSO_ANONYMOUS || has_stored)
			program_load_symbols(p);
		p->is_stale = image->problem || has_stored || dso_in_kernel(image->kind) ||
			      image->kind == DSO_ANONYMOUS ||
			      (!image->code.blob->image && !image->build_id);
	}
	keyset_clear(&set->mapped_names);
	set->mapped_ids.len = 0;
	set->root = NULL;
	finder_forget_capture(&set->finder);
}

bool program_is_generated(const char *dso)
{
	return dso_kind(dso) == DSO_ANONYMOUS;
}

static void describe(struct program *p)
{
	struct finder *f = &p->set->finder;
	const struct image *image = &p->image;
	const struct elf_facts *facts =
		p->layout->blob ? elf_facts(&f->blobs, p->layout->blob) : NULL;

	p->info = (struct program_info){
		.dso = image->dso,
		.build_id = image->build_id ? image->build_id : image_build_id(f, image),
		.path = p->layout->blob ? p->layout->blob->name : NULL,
		.problem = image->problem ? image->problem->code : NULL,
		.is_64bit = facts && facts->is_64bit,
		.has_relocations = facts && facts->has_relocations,
		.segments = p->layout->segments.at,
		.segment_count = p->layout->segments.len,
	};
}

struct program_key {
	const char *dso, *build_id, *image;
	intptr_t pid; /* as wide as the rest, so that the key has no padding */
};

static struct program *open_new(struct programs *set, const struct program_key *key)
{
	struct program *p = xcalloc(1, sizeof(*p));

	p->set = set;
	p->pid = (int32_t)key->pid;
	p->image = image_of(key->dso, key->build_id, key->image);
	image_find(&set->finder, &p->image);
	p->layout = image_file(&p->image);
	if (p->image.from_kcore && p->image.kind != DSO_KCORE) {
		p->beside_kcore = image_of(key->dso, key->build_id, NULL);
		image_find_elf(&set->finder, &p->beside_kcore);
		if (image_file(&p->beside_kcore)->blob)
			p->layout = image_file(&p->beside_kcore);
	}
	set->has_missing |= p->image.problem != NULL;
	if (!set->root && p->image.kind == DSO_FILE)
		set->root = search_root_of(&set->finder, key->image, key->dso);
	describe(p);
	VEC_PUSH(&set->all, p);
	return p;
}

struct program *programs_open(struct programs *set, const char *dso, const char *build_id,
			      const char *image, int32_t pid)
{
	struct finder *f = &set->finder;

	if (dso && dso_perf_map_pid(dso) >= 0)
		pid = dso_perf_map_pid(dso);
	if (dso && !build_id && !image && !program_is_generated(dso))
		build_id = mapped_build_id(set, dso);
	const struct program_key key = {
		finder_keep(f, dso ? dso : ""),
		finder_keep(f, build_id && build_id_length(build_id) ? build_id : NULL),
		finder_keep(f, image),
		pid >= 0 && dso && program_is_generated(dso) ? pid : -1,
	};
	uint32_t number = keyset_add(&set->keys, &key, sizeof(key), NULL);

	if (number == set->by_key.len)
		VEC_PUSH(&set->by_key, NULL);
	if (!set->by_key.at[number] || set->by_key.at[number]->is_stale)
		set->by_key.at[number] = open_new(set, &key);
	return set->by_key.at[number];
}

/* A missing file does not matter if only function names were wanted and found, or only data. */
static bool is_missed(const struct program *p)
{
	if (!p->image.problem || p->set->finder.blobs.failed)
		return false;
	if (p->asked_code || (p->image.problem == &FINDING_IMAGE_REFUTED && p->asked_data))
		return true;
	return p->asked_function ? !p->functions.entries.len : !p->asked_data;
}

void programs_report(struct programs *set, struct findings *findings)
{
	kernel_report(&set->finder, findings);
	blobs_report(&set->finder.blobs, findings);
	VEC_EACH(source, &set->refused_sources)
		findings_raise(
			findings, &FINDING_SOURCE_MISMATCH, source->path, 1, UNKNOWN,
			"It differs from the file that %s was compiled from, so its text is not shown.",
			source->dso);
	set->refused_sources.len = 0;
	VEC_EACH(each, &set->all) {
		struct program *p = *each;
		const struct image *image = &p->image;

		if (!p->is_reported && image->from_host && !image->build_id) {
			findings_raise(
				findings, &FINDING_IMAGE_HOST, image->dso, 1, UNKNOWN,
				"This host's own %s is used, on trust: the rows have no build ID for it.",
				image->dso);
			p->is_reported = true;
		}
		if (p->is_reported || !is_missed(p))
			continue;
		p->is_reported = true;
		if (image->kind == DSO_ANONYMOUS && !p->asked_code)
			findings_raise(
				findings, image->problem, image->dso, 1, UNKNOWN,
				"Rows lie in generated code (%s), and no perf-PID.map names it.",
				image->dso);
		else
			findings_raise(
				findings, image->problem, image->dso, 1, UNKNOWN,
				"Rows lie in %s (%s%s), for which no usable file was found. %s",
				image->dso, image->build_id ? "build ID " : "no build ID",
				image->build_id ? image->build_id : "", image->explanation);
	}
}

int programs_status(struct programs *set, struct error *err)
{
	return blobs_status(&set->finder.blobs, err);
}

const struct program_info *program_info(const struct program *p)
{
	return &p->info;
}

uint64_t program_digest(struct program *p)
{
	if (p->image.problem == &FINDING_IMAGE_REFUTED)
		return PROGRAM_REFUTED;
	return p->image.code.blob && !p->image.from_kcore
		       ? blob_digest(&p->set->finder.blobs, p->image.code.blob)
		       : 0;
}

size_t program_read(struct program *p, uint64_t off, void *to, size_t len)
{
	p->asked_code = true;
	return image_read(&p->set->finder, &p->image, off, to, len);
}

char *program_stand_in_name(const struct program *p)
{
	const char *dso = p ? program_info(p)->dso : "unknown";
	const char *base = *path_base(dso) ? path_base(dso) : dso;

	return *base == '[' ? xstrdup(base) : xasprintf("[%s]", base);
}

unsigned program_t32_size(struct program *p, uint64_t off)
{
	uint8_t half[2] = { 0 };

	program_read(p, off, half, sizeof(half));
	return half[1] >= 0xe8 ? 4 : 2;
}

void *program_load_bytes(struct program *p, uint64_t address, uint64_t size, size_t *got)
{
	uint64_t off = program_offset(p, address);
	const struct segment *s = segments_find(&p->image.code.segments, off);

	size = s ? MIN(MIN(size, s->file_size - (off - s->off)), p->image.code.blob->size) : 0;
	void *bytes = xmalloc((size_t)size + 1);

	*got = image_read(&p->set->finder, &p->image, off, bytes, (size_t)size);
	return bytes;
}

uint64_t program_address(const struct program *p, uint64_t off)
{
	return segments_address(&p->layout->segments, off);
}

uint64_t program_offset(const struct program *p, uint64_t address)
{
	return segments_offset(&p->layout->segments, address);
}
