/* Turns perf's records about tasks, mappings and scheduling into sideband. */
#include "base/text.h"
#include "capture/perf/internal.h"

enum {
	MISC_COMM_EXEC = 1 << 13,
	MISC_MMAP_DATA = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	PROT_EXECUTE = 4,
	PROT_MAX = 0xf,
	KSYMBOL_REMOVED = 1,
};

bool perf_is_sideband(uint32_t type)
{
	return type == PERF_MMAP || type == PERF_MMAP2 || type == PERF_COMM || type == PERF_FORK ||
	       type == PERF_EXIT || type == PERF_SWITCH || type == PERF_SWITCH_CPU_WIDE ||
	       type == PERF_ITRACE_START || type == PERF_KSYMBOL;
}

static int32_t take_id(struct cursor *c)
{
	int32_t id = (int32_t)cursor_u32(c);

	return MAX(id, -1);
}

static void parse_task(const struct perf_record *record, struct cursor *c,
		       struct sideband_task *task)
{
	*task = (struct sideband_task){ .pid = take_id(c), .ppid = -1, .ptid = -1 };
	if (record->type == PERF_COMM) {
		task->event = record->misc & MISC_COMM_EXEC ? TASK_EXEC : TASK_COMM;
		task->tid = take_id(c);
		task->comm = cursor_string(c);
		return;
	}
	task->event = record->type == PERF_FORK ? TASK_FORK : TASK_EXIT;
	task->ppid = take_id(c);
	task->tid = take_id(c);
	task->ptid = take_id(c);
}

/* Some versions of perf repeat the first module's ID in the maps of all the others. */
static bool is_id_of_another(struct perf_meta *m, const char *dso, const struct buf *id)
{
	uint32_t n = keyset_add(&m->kernel_ids, id->at, id->len, NULL);

	if (n == m->first_with_id.len)
		VEC_PUSH(&m->first_with_id, capture_reader_string(m->reader, dso));
	return !streq(m->first_with_id.at[n], dso);
}

/* The MIDR is the first CPU's only, but a PMU is often named after its cores. */
static bool has_cortex_a53(const struct perf_meta *m)
{
	static const char pmu[] = "armv8_cortex_a53";

	return (bits(m->midr, 31, 24) == 'A' && bits(m->midr, 15, 4) == 0xd03) ||
	       keyset_find(&m->core_pmus, pmu, strlen(pmu)) != KEYSET_NONE;
}

static void parse_map(struct perf_meta *m, const struct perf_record *record, struct cursor *c,
		      struct sideband_map *map, struct buf *build_id)
{
	*map = (struct sideband_map){ .pid = take_id(c), .cpu = -1 };
	cursor_u32(c);
	map->start = cursor_u64(c);
	if (__builtin_add_overflow(map->start, cursor_u64(c), &map->end))
		map->end = UINT64_MAX;
	map->off = cursor_u64(c);
	map->exec = !(record->misc & MISC_MMAP_DATA);
	if (record->type == PERF_MMAP2) {
		const uint8_t *file = cursor_take(c, 24);

		if (file && record->misc & MISC_MMAP_BUILD_ID)
			text_add_hex(build_id, file + 4, MIN(file[0], 20));
		uint32_t prot = cursor_u32(c);

		/* perf leaves this 0 for the kernel, and `inject --jit` puts a file's mode here. */
		if (prot <= PROT_MAX)
			map->exec = (prot & PROT_EXECUTE) || (map->exec && map->pid < 0);
		cursor_u32(c);
	}
	map->dso = cursor_string(c);
	if (starts_with(map->dso, PERF_KERNEL_NAME)) {
		map->file = m->vmlinux;
	} else if (map->pid < 0 && (record->misc & MISC_MODE) == MODE_KERNEL) {
		map->erratum_843419 = has_cortex_a53(m);
		if (build_id->len && is_id_of_another(m, map->dso, build_id))
			build_id->len = 0;
	}
	map->build_id = build_id->len ? buf_string(build_id) : perf_build_id_of(m, map->dso);
}

/* A BPF program or a trampoline becomes a map of its own, which is named after it. */
static void parse_ksymbol(struct cursor *c, struct sideband_map *map, struct buf *dso)
{
	*map = (struct sideband_map){ .pid = -1, .cpu = -1, .start = cursor_u64(c) };
	if (__builtin_add_overflow(map->start, cursor_u32(c), &map->end))
		map->end = UINT64_MAX;
	cursor_u16(c);
	map->exec = !(cursor_u16(c) & KSYMBOL_REMOVED);
	buf_puts(dso, SIDEBAND_KSYMBOL);
	buf_puts(dso, cursor_string(c));
	map->dso = buf_string(dso);
}

/* Returns false if the record does not tell who runs where, or when. */
static bool parse_switch(const struct perf_meta *m, const struct perf_record *record,
			 const struct perf_trailer *t, struct cursor *c,
			 struct sideband_switch *sched)
{
	bool out = record->type != PERF_ITRACE_START && record->misc & MISC_SWITCH_OUT;

	*sched = (struct sideband_switch){ t->cpu, MAX(t->pid, -1), MAX(t->tid, -1) };
	if (out && record->type == PERF_SWITCH) {
		sched->pid = sched->tid = -1;
	} else if (out || record->type == PERF_ITRACE_START) {
		sched->pid = take_id(c);
		sched->tid = take_id(c);
	}
	/* A CoreSight timestamp may trail the code it stamps, so a thread stays until the next. */
	if (out && m->reader->info.trace == CAPTURE_CORESIGHT)
		return false;
	return t->cpu >= 0 && t->time != UNKNOWN;
}

int perf_sideband_send(struct perf_meta *m, const struct perf_record *record, struct error *err)
{
	struct perf_trailer trailer = perf_meta_trailer(m, record);
	struct sideband s = { .time = trailer.time };
	struct cursor c = record->body;
	struct buf text = { 0 };
	bool wanted = true;

	switch (record->type) {
	case PERF_COMM:
	case PERF_FORK:
	case PERF_EXIT:
		s.kind = SIDEBAND_TASK;
		parse_task(record, &c, &s.task);
		break;
	case PERF_MMAP:
	case PERF_MMAP2:
		s.kind = SIDEBAND_MAP;
		parse_map(m, record, &c, &s.map, &text);
		/* A guest's kernel would hide the host's, which has the same addresses. */
		wanted = (record->misc & MISC_MODE) != MODE_GUEST_KERNEL;
		break;
	case PERF_KSYMBOL:
		s.kind = SIDEBAND_MAP;
		parse_ksymbol(&c, &s.map, &text);
		/* The address is 0 where the kernel hides it. */
		wanted = s.map.start;
		break;
	default:
		s.kind = SIDEBAND_SWITCH;
		wanted = parse_switch(m, record, &trailer, &c, &s.sched);
	}
	int status = c.overrun ? 1 : wanted ? capture_reader_sideband(m->reader, &s, err) : 0;

	buf_free(&text);
	return status;
}
