/* Makes a machine, feeds it the capture's records, and answers the simple questions. */
#include "image/machine/internal.h"

enum { MAPS_MAX = 1 << 22, RECORDS_MAX = 1 << 28 };

/* The image's strings must last as long as the machine. */
static struct known_binary *add_binary(struct machine *m, struct image image)
{
	struct known_binary *b = xmalloc(sizeof(*b));

	*b = (struct known_binary){ { .dso = image.dso, .build_id = image.build_id },
				    .image = image };
	VEC_PUSH(&m->binaries, b);
	return b;
}

static uint32_t binary_for(struct machine *m, const char *dso, const char *build_id,
			   const char *hint)
{
	const char *key[] = { finder_keep(&m->finder, dso), finder_keep(&m->finder, build_id),
			      finder_keep(&m->finder, hint) };
	bool added;
	uint32_t number = keyset_add(&m->binary_keys, (const void *)key, sizeof(key), &added);

	if (added)
		add_binary(m, image_of(key[0], key[1], key[2]));
	return (uint32_t)m->finder.given.len + number;
}

uint32_t machine_binary_for(struct machine *m, const char *dso, const char *build_id)
{
	return binary_for(m, dso, build_id, NULL);
}

uint32_t machine_binary_for_dump(struct machine *m, const struct given_image *dump, int32_t pid)
{
	char *dso = xasprintf(DSO_PERF_MAP, pid);
	char *hint = xasprintf("%s@0x%" PRIx64, dump->blob->image, dump->address);
	uint32_t place = binary_for(m, dso, NULL, hint);

	m->binaries.at[place]->given = dump;
	free(dso);
	free(hint);
	return place;
}

struct known_binary *machine_searched(struct machine *m, uint32_t place)
{
	struct known_binary *b = m->binaries.at[place];
	struct image *image = &b->image;
	struct finder *f = &m->finder;

	if (b->is_searched)
		return b;
	b->is_searched = true;
	image_find(f, image);
	m->has_missing |= image->problem != NULL;
	if (image->code.blob)
		b->binary.image = image->kind == DSO_ANONYMOUS
					  ? image->hint
					  : finder_keep(f, image->code.blob->image);
	/* Rows carry the ID of the file that was used, so that later stages accept that file. */
	if (!image->build_id || image->wrong_build_id)
		b->binary.build_id =
			image->code.blob && !image->from_kcore
				? finder_keep(f, elf_facts(&f->blobs, image->code.blob)->build_id)
				: NULL;
	return b;
}

/* Maps an --image at the address that was given, or else where it was linked. */
static void place_given(struct machine *m, const struct given_image *g)
{
	uint32_t place = (uint32_t)m->binaries.len;
	bool is_placed = g->address != UNKNOWN;
	/* A relative name marks a file that is taken as it is, and never searched for. */
	const char *dso =
		*g->name == '/' && dso_kind(g->name) != DSO_MODULE ? path_base(g->name) : g->name;
	struct known_binary *b =
		add_binary(m, image_of(finder_keep(&m->finder, dso), NULL, g->blob->image));

	b->given = g;
	machine_searched(m, place);
	const struct file_view *view = image_file(&b->image);

	if (!view->segments.len) {
		if (is_placed)
			address_space_add_span(&m->placed, g->address, g->blob->size, 0, place);
		return;
	}
	uint64_t bias = is_placed ? g->address - view->segments.at[0].address : 0;

	if (!is_placed && b->image.kind == DSO_MODULE)
		return;
	VEC_EACH(s, &view->segments)
		address_space_add_span(is_placed ? &m->placed : &m->unplaced, s->address + bias,
				       b->image.code.blob ? s->file_size : s->memory_size, s->off,
				       place);
}

struct machine *machine_new(const struct image_options *options, struct error *err)
{
	struct machine *m = xcalloc(1, sizeof(*m));

	pthread_mutex_init(&m->lock, NULL);
	m->decoded = UNKNOWN;
	if (finder_init(&m->finder, options, err)) {
		machine_free(m);
		return NULL;
	}
	VEC_EACH(g, &m->finder.given)
		place_given(m, g);
	return m;
}

void machine_free(struct machine *m)
{
	if (!m)
		return;
	struct address_space *spaces[] = { &m->placed, &m->unplaced, &m->dumps,	  &m->modules,
					   &m->kernel, &m->kcore,    &m->ksymbols };

	for (unsigned i = 0; i < COUNT_OF(spaces); i++)
		VEC_FREE(&spaces[i]->maps);
	VEC_EACH(space, &m->cpu_dumps)
		VEC_FREE(&space->maps);
	VEC_EACH(b, &m->binaries) {
		image_free(&(*b)->image);
		free(*b);
	}
	VEC_FREE(&m->cpu_dumps);
	VEC_FREE(&m->binaries);
	VEC_FREE(&m->listed);
	keyset_free(&m->dump_cpus);
	keyset_free(&m->binary_keys);
	processes_free(&m->processes);
	threads_free(&m->threads);
	finder_free(&m->finder);
	pthread_mutex_destroy(&m->lock);
	free(m);
}

void machine_set_arch(struct machine *m, const char *arch)
{
	/* "arm" and "armv8l" may be a 32-bit recorder on a 64-bit kernel. */
	m->finder.only_32bit = arch && starts_with(arch, "armv") && arch[4] < '8';
}

void machine_set_sampled(struct machine *m)
{
	m->is_sampled = true;
}

static void learn_task(struct machine *m, const struct sideband_task *task, struct map_time when,
		       bool made_up)
{
	threads_task(&m->threads, task, when);
	if (task->pid < 0)
		return;
	/* For a process that ran already, the recorder invents a fork, and lists all its maps. */
	if (task->event == TASK_FORK && task->pid != task->ppid && task->ppid >= 0 && !made_up)
		processes_fork(&m->processes, task->pid, task->ppid, when);
	else if (task->event == TASK_EXEC && !made_up)
		processes_exec(&m->processes, task->pid, when);
}

/* Each pair of a CPU and a space has its own list, and so does -1 for either. */
static void add_dump(struct machine *m, const struct sideband_map *recorded, struct map map)
{
	address_space_add(&m->dumps, map);
	for (int32_t space = -1; space < MEMORY_SPACES; space++) {
		bool is_seen = space < 0 || !recorded->spaces || recorded->spaces >> space & 1;

		for (int i = recorded->cpu < 0; is_seen && i < 2; i++) {
			const int32_t key[] = { i ? -1 : recorded->cpu, space };
			uint32_t number = keyset_add(&m->dump_cpus, key, sizeof(key), NULL);

			if (number == m->cpu_dumps.len)
				VEC_PUSH(&m->cpu_dumps, (struct address_space){ 0 });
			address_space_add(&m->cpu_dumps.at[number], map);
		}
	}
}

/* A whole ELF file lies where it was linked, unless the dump's address is in none of its segments.
 */
static void learn_dump(struct machine *m, const struct sideband_map *recorded, struct map map)
{
	const struct file_view *view = image_file(&machine_searched(m, map.binary)->image);
	uint64_t bias = 0;

	if (!view->segments.len || map.off || map.last - map.first + 1 != view->blob->size) {
		add_dump(m, recorded, map);
		return;
	}
	if (map.first && segments_offset(&view->segments, map.first) == UNKNOWN)
		bias = map.first - view->segments.at[0].address;
	VEC_EACH(s, &view->segments) {
		map.first = s->address + bias;
		map.last = map.first + s->file_size - 1;
		map.off = s->off;
		if (s->file_size && map.last >= map.first)
			add_dump(m, recorded, map);
	}
}

static void learn_kernel_map(struct machine *m, const char *dso, enum dso_kind kind, struct map map)
{
	uint64_t base = finder_kernel_base(&m->finder, dso);

	if (base == 0) {
		/* simpleperf lays this one under all the others, whatever their addresses. */
		m->is_kernel_hidden |= !streq(dso, "[bpf]");
	} else if (base <= map.last) {
		map.first = MAX(map.first, base);
		map.off = map.first - base;
		address_space_add(kind == DSO_KERNEL ? &m->kernel : &m->modules, map);
	}
}

static void learn_map(struct machine *m, const struct sideband_map *recorded, struct map_time when)
{
	const char *dso = recorded->dso ? recorded->dso : "//anon";
	const char *id = recorded->build_id && build_id_length(recorded->build_id)
				 ? recorded->build_id
				 : NULL;
	enum dso_kind kind = dso_kind_with_id(dso, id);
	bool in_kernel = recorded->pid < 0 && !recorded->dump && dso_in_kernel(kind);
	struct map map = {
		.first = recorded->start,
		/* An end of 0 has wrapped: the map runs to the top. */
		.last = recorded->end - 1,
		.off = kind == DSO_ANONYMOUS	  ? recorded->start
		       : recorded->off == UNKNOWN ? 0
						  : recorded->off,
		.time = when.time,
		.order = when.order,
		.exec = recorded->exec,
		.anonymous = kind == DSO_ANONYMOUS,
	};

	if (!in_kernel && (recorded->start == recorded->end || map.last < map.first))
		return;
	map.binary = machine_binary_for(m, dso, id);
	m->has_recorded_maps |= !recorded->dump;
	if (recorded->dump) {
		learn_dump(m, recorded, map);
	} else if (kind == DSO_KSYMBOL && recorded->pid < 0) {
		address_space_add(&m->ksymbols, map);
	} else if (in_kernel) {
		if (map.last < map.first)
			map.last = UINT64_MAX;
		learn_kernel_map(m, dso, kind, map);
	} else if (recorded->pid < 0) {
		address_space_add(&m->modules, map);
	} else {
		processes_map(&m->processes, recorded->pid, map);
		threads_belongs(&m->threads, recorded->pid, recorded->pid);
	}
}

/* A file has come with the capture, so binaries that were not found get another search. */
static void search_again(struct machine *m)
{
	VEC_EACH(known, &m->binaries)
		if ((*known)->image.problem && !(*known)->given) {
			image_free(&(*known)->image);
			(*known)->is_searched = false;
		}
	m->has_missing = false;
	m->is_kcore_mapped = m->kcore.maps.len;
}

int machine_learn(struct machine *m, const struct sideband *s, struct error *err)
{
	if (++m->records > RECORDS_MAX)
		return error_set(err, "the capture has more than %d context records", RECORDS_MAX);
	if (s->kind == SIDEBAND_MAP && ++m->map_count > MAPS_MAX)
		return error_set(err, "the capture has more than %d maps", MAPS_MAX);
	if (finder_learn(&m->finder, s, err))
		return -1;
	/* A record without a time follows all that came before it in the file. */
	struct map_time when = { s->time == UNKNOWN ? m->latest_time : s->time, m->records };

	m->latest_time = MAX(m->latest_time, when.time);
	if (s->kind == SIDEBAND_TASK)
		learn_task(m, &s->task, when, s->time == 0);
	else if (s->kind == SIDEBAND_MAP)
		learn_map(m, &s->map, when);
	else if (s->kind == SIDEBAND_SWITCH)
		threads_switch(&m->threads, &s->sched, when);
	else if (m->has_missing)
		search_again(m);
	return 0;
}

struct machine_thread machine_thread(struct machine *m, int32_t tid, uint64_t time)
{
	MACHINE_LOCK(m);
	return threads_find(&m->threads, tid, time);
}

struct machine_thread machine_running(struct machine *m, int32_t cpu, uint64_t time)
{
	MACHINE_LOCK(m);
	return threads_running(&m->threads, cpu, time);
}

size_t machine_read(struct machine *m, const struct machine_binary *binary, uint64_t off, void *to,
		    size_t len)
{
	MACHINE_LOCK(m);
	struct known_binary *b = m->listed.at[binary->number];
	size_t got = 0;
	uint64_t first, last;

	for (size_t at = 0, more; at < len; at += more) {
		more = image_read(&m->finder, &b->image, off + at, (char *)to + at, len - at);
		if (more) {
			got = at + more;
			continue;
		}
		if (image_has_code(&b->image, off + at, &first, &last) ||
		    last - (off + at) >= len - at)
			break;
		more = (size_t)(last - (off + at)) + 1;
		memset((char *)to + at, 0, more);
	}
	b->was_read |= got > 0;
	return got;
}

int machine_status(struct machine *m, struct error *err)
{
	MACHINE_LOCK(m);
	return blobs_status(&m->finder.blobs, err);
}

const struct machine_binary *machine_binary(struct machine *m, uint32_t number)
{
	MACHINE_LOCK(m);
	return number < m->listed.len ? &m->listed.at[number]->binary : NULL;
}

const char *machine_binary_state(struct machine *m, const struct machine_binary *binary)
{
	MACHINE_LOCK(m);
	const struct image *image = &m->listed.at[binary->number]->image;
	return image->problem ? image->problem->code : binary->image ? "found" : "carried";
}
