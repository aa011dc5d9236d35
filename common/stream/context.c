#include "stream/context.h"

static const char *const task_events[] = {
	[TASK_COMM] = "comm",
	[TASK_EXEC] = "exec",
	[TASK_FORK] = "fork",
	[TASK_EXIT] = "exit",
};

static const char *const types[] = {
	[SIDEBAND_TASK] = "task",
	[SIDEBAND_MAP] = "map",
	[SIDEBAND_SWITCH] = "switch",
	[SIDEBAND_MEMORY] = "memory",
};

static void write_task(struct writer *w, const struct sideband_task *task)
{
	writer_set(w, "event", value_string(task_events[task->event]));
	writer_set(w, "pid", value_id(task->pid));
	writer_set(w, "tid", value_id(task->tid));
	if (task->event == TASK_FORK) {
		writer_set(w, "ppid", value_id(task->ppid));
		writer_set(w, "ptid", value_id(task->ptid));
	}
	writer_set(w, "comm", value_string(task->comm));
}

static void write_map(struct writer *w, const struct sideband_map *map)
{
	writer_set(w, "pid", value_id(map->pid));
	writer_set(w, "cpu", value_id(map->cpu));
	writer_set(w, "start", value_uint(map->start));
	writer_set(w, "end", value_uint(map->end));
	writer_set(w, "off", value_uint(map->off));
	writer_set(w, "dso", value_string(map->dso));
	writer_set(w, "build_id", value_string(map->build_id));
	writer_set(w, "exec", value_bool(map->exec));
	writer_set(w, "dump", map->dump ? value_bool(true) : value_absent());
	if (map->spaces)
		writer_set(w, "spaces", value_uint(map->spaces));
	if (map->file)
		writer_set(w, "file", value_string(map->file));
	if (map->erratum_843419)
		writer_set(w, "erratum_843419", value_bool(true));
}

void context_write(struct writer *w, const struct sideband *s)
{
	writer_row(w, types[s->kind]);
	switch (s->kind) {
	case SIDEBAND_TASK:
		write_task(w, &s->task);
		break;
	case SIDEBAND_MAP:
		write_map(w, &s->map);
		break;
	case SIDEBAND_SWITCH:
		writer_set(w, "cpu", value_id(s->sched.cpu));
		writer_set(w, "pid", value_id(s->sched.pid));
		writer_set(w, "tid", value_id(s->sched.tid));
		break;
	case SIDEBAND_MEMORY:
		writer_set(w, "name", value_string(s->memory.name));
		writer_set(w, "size", value_uint(s->memory.size));
		writer_set(w, "off", value_uint(s->memory.off));
		writer_set(w, "data", value_bin(s->memory.data, s->memory.len));
		return;
	}
	writer_set(w, "time", value_known(s->time));
}

static size_t place_among(const char *const *words, size_t count, const char *word)
{
	size_t i = 0;

	while (i < count && !(word && streq(words[i], word)))
		i++;
	return i;
}

bool context_is_sideband(const char *type)
{
	return place_among(types, COUNT_OF(types), type) < COUNT_OF(types);
}

static int32_t get_id(struct table *t, const char *name, uint32_t row)
{
	return value_to_id(table_get(t, name, row));
}

static uint64_t get_uint(struct table *t, const char *name, uint32_t row)
{
	return value_uint_or(table_get(t, name, row), 0);
}

static void read_task(struct table *t, uint32_t row, struct sideband_task *task)
{
	size_t event =
		place_among(task_events, COUNT_OF(task_events), table_get_string(t, "event", row));

	*task = (struct sideband_task){
		/* An event from a later release still tells which process the thread is in. */
		.event = event < COUNT_OF(task_events) ? event : TASK_COMM,
		.pid = get_id(t, "pid", row),
		.tid = get_id(t, "tid", row),
		.ppid = get_id(t, "ppid", row),
		.ptid = get_id(t, "ptid", row),
		.comm = table_get_string(t, "comm", row),
	};
}

static int read_map(struct table *t, uint32_t row, struct sideband_map *map, struct error *err)
{
	struct value exec = table_get(t, "exec", row);

	*map = (struct sideband_map){
		.pid = get_id(t, "pid", row),
		.cpu = get_id(t, "cpu", row),
		.start = get_uint(t, "start", row),
		.end = get_uint(t, "end", row),
		.off = get_uint(t, "off", row),
		.dso = table_get_string(t, "dso", row),
		.build_id = table_get_string(t, "build_id", row),
		.file = table_get_string(t, "file", row),
		.erratum_843419 = value_is_set(table_get(t, "erratum_843419", row)),
		.exec = exec.kind == VALUE_ABSENT || value_is_set(exec),
		.dump = value_is_set(table_get(t, "dump", row)),
		.spaces = (uint8_t)value_uint_or(table_get(t, "spaces", row), 0),
	};
	if (!map->dso || table_get(t, "start", row).kind != VALUE_UINT ||
	    table_get(t, "end", row).kind != VALUE_UINT)
		return error_set(err, "a map record lacks its start, end or dso");
	return 0;
}

static int read_memory(struct table *t, uint32_t row, struct sideband_memory *memory,
		       struct error *err)
{
	struct value data = table_get(t, "data", row);

	if (!value_is_text(data) || !value_is_text(table_get(t, "name", row)))
		return error_set(err, "a memory record lacks its name or data");
	*memory = (struct sideband_memory){
		.name = table_get_string(t, "name", row),
		.size = table_get_uint(t, "size", row),
		.off = get_uint(t, "off", row),
		.data = data.s,
		.len = data.len,
	};
	return 0;
}

int context_read(struct table *t, uint32_t row, struct sideband *s, struct error *err)
{
	s->kind = place_among(types, COUNT_OF(types), t->type);
	s->time = table_get_uint(t, "time", row);
	switch (s->kind) {
	case SIDEBAND_TASK:
		read_task(t, row, &s->task);
		return 0;
	case SIDEBAND_MAP:
		return read_map(t, row, &s->map, err);
	case SIDEBAND_SWITCH:
		s->sched = (struct sideband_switch){ get_id(t, "cpu", row), get_id(t, "pid", row),
						     get_id(t, "tid", row) };
		return 0;
	default:
		return read_memory(t, row, &s->memory, err);
	}
}

void context_set_clock(struct writer *w, const struct clock *clock)
{
	if (!clock->known)
		return;
	writer_set(w, "time_shift", value_uint(clock->shift));
	writer_set(w, "time_mult", value_uint(clock->mult));
	writer_set(w, "time_zero", value_uint(clock->zero));
	if (clock->is_short) {
		writer_set(w, "time_cycles", value_uint(clock->cycles));
		writer_set(w, "time_mask", value_uint(clock->mask));
	}
}

struct clock context_clock(struct table *t, uint32_t row)
{
	return (struct clock){
		.known = table_get(t, "time_mult", row).kind == VALUE_UINT,
		.is_short = table_get(t, "time_mask", row).kind == VALUE_UINT,
		.shift = get_uint(t, "time_shift", row),
		.mult = get_uint(t, "time_mult", row),
		.zero = get_uint(t, "time_zero", row),
		.cycles = get_uint(t, "time_cycles", row),
		.mask = get_uint(t, "time_mask", row),
	};
}
