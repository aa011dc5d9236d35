/* Any run of context records and questions. Each answer must cover what was asked. */
#include "image/machine/machine.h"
#include "base/cursor.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Few values, so that they meet, and from both ends of the range. */
static uint64_t number(struct cursor *c)
{
	uint8_t byte = cursor_u8(c);

	return byte & 0x80 ? UINT64_MAX - (byte & 15) : byte & 15;
}

static int32_t id(struct cursor *c)
{
	return cursor_u8(c) % 6 - 1;
}

static struct sideband record(struct cursor *c, unsigned kind)
{
	static const char *const names[] = {
		"/no/a",    "/no/b", "//anon", "[vdso]", "[kernel.kallsyms]_none",
		"/no/m.ko", "dump",  "[kcore]"
	};
	struct sideband s = { .kind = kind, .time = number(c) };

	if (kind == SIDEBAND_TASK) {
		s.task.event = cursor_u8(c) % 4;
		s.task.tid = id(c);
		s.task.pid = id(c);
		s.task.ppid = s.task.ptid = id(c);
		s.task.comm = cursor_u8(c) % 2 ? "name" : NULL;
	} else if (kind == SIDEBAND_MAP) {
		uint8_t flags = cursor_u8(c);

		s.map = (struct sideband_map){ .dso = names[flags % 8],
					       .exec = flags & 8,
					       .dump = flags > 0xe0 };
		s.map.pid = s.map.cpu = id(c);
		s.map.start = number(c);
		s.map.end = number(c);
		s.map.off = number(c);
	} else {
		s.sched.cpu = id(c);
		s.sched.pid = s.sched.tid = id(c);
	}
	return s;
}

static void ask(struct machine *m, struct cursor *c)
{
	int32_t who = id(c);
	uint64_t address = number(c), time = number(c);
	struct machine_location places[] = { machine_locate(m, who, who, address, time),
					     machine_locate_data(m, who, address, time) };
	struct machine_thread threads[] = { machine_thread(m, who, time),
					    machine_running(m, who, time) };

	for (unsigned i = 0; i < 2; i++) {
		assert(places[i].first <= address && address <= places[i].last);
		assert(places[i].from <= time && time <= places[i].until);
		assert(threads[i].from <= time && time <= threads[i].until);
	}
	machine_missed(m, &places[0], address, who, 1, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_over(data, size);
	struct findings findings = { 0 };
	struct error err;
	struct machine *m = machine_new(&(struct image_options){ 0 }, &err);

	while (c.left) {
		unsigned kind = cursor_u8(&c) % 4;

		if (kind == SIDEBAND_MEMORY) {
			ask(m, &c);
		} else {
			struct sideband s = record(&c, kind);

			machine_learn(m, &s, &err);
		}
	}
	machine_report(m, &findings);
	findings_free(&findings);
	machine_free(m);
	return 0;
}
