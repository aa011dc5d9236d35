/* Threads and maps through fork, exec and time. */
#include "image/machine/machine.h"
#include "base/mem.h"
#include "tap.h"

#include <stdlib.h>

static struct machine *m;

static void fresh(void)
{
	struct error err;

	machine_free(m);
	m = machine_new(&(struct image_options){ 0 }, &err);
}

static void learn(struct sideband s)
{
	struct error err;

	if (machine_learn(m, &s, &err))
		abort();
}

static struct sideband map_of(uint64_t time, int32_t pid, uint64_t start, uint64_t end,
			      const char *dso)
{
	return (struct sideband){ SIDEBAND_MAP, time,
				  .map = { pid, -1, start, end, 0, dso, .exec = true } };
}

static void map(uint64_t time, int32_t pid, uint64_t start, uint64_t end, const char *dso)
{
	learn(map_of(time, pid, start, end, dso));
}

static struct sideband task_of(uint64_t time, unsigned event, int32_t pid, int32_t tid,
			       int32_t parent, const char *comm)
{
	return (struct sideband){ SIDEBAND_TASK, time,
				  .task = { event, pid, tid, parent, parent, comm } };
}

static void forks(uint64_t time, int32_t parent, int32_t pid)
{
	learn(task_of(time, TASK_FORK, pid, pid, parent, NULL));
}

static void execs(uint64_t time, int32_t pid, const char *comm)
{
	learn(task_of(time, TASK_EXEC, pid, pid, -1, comm));
}

static const char *dso_of(struct machine_location where)
{
	return where.binary ? where.binary->dso : "";
}

static bool finds(int32_t pid, uint64_t address, uint64_t time, const char *dso)
{
	return streq(dso_of(machine_locate(m, pid, -1, address, time)), dso);
}

static bool is_named(int32_t tid, uint64_t time, int32_t pid, const char *comm)
{
	struct machine_thread t = machine_thread(m, tid, time);

	return t.pid == pid && t.comm && streq(t.comm, comm) && t.from <= time && time <= t.until;
}

static void test_overlays(void)
{
	fresh();
	map(20, 1, 0x3000, 0x4000, "/no/new");
	map(10, 1, 0x1000, 0x8000, "/no/old");
	struct machine_location above = machine_locate(m, 1, -1, 0x5000, 30),
				before = machine_locate(m, 1, -1, 0x3000, 15);

	tap_ok(finds(1, 0x3000, 20, "/no/new") && finds(1, 0x3000, UNKNOWN, "/no/new"),
	       "a later map overlays an earlier one");
	tap_ok(above.first == 0x4000 && above.last == 0x7fff && above.off == 0x3000 &&
		       above.until == UINT64_MAX,
	       "the rest of the earlier one is clipped, and no further");
	tap_ok(before.first == 0x1000 && before.last == 0x7fff && before.until == 19,
	       "until then it is whole");
	tap_ok(finds(1, 0x1000, 3, "/no/old"), "a map serves a little before its record");
	struct machine_location hole = machine_locate(m, 1, -1, 0x10, 30);

	tap_ok(!hole.binary && hole.first == 0 && hole.last == 0xfff &&
		       streq(hole.problem, "unmapped"),
	       "a hole has its extent too");
}

static void test_fork_and_exec(void)
{
	fresh();
	map(41, 2, 0x1000, 0x2000, "/no/second");
	execs(40, 2, "second");
	forks(20, 1, 2);
	forks(30, 2, 3);
	execs(9, 1, "first");
	map(10, 1, 0x1000, 0x3000, "/no/first");
	map(25, 1, 0x5000, 0x6000, "/no/plugin");
	tap_ok(finds(2, 0x1000, 30, "/no/first") && finds(3, 0x1000, 99, "/no/first"),
	       "children and grandchildren inherit maps");
	tap_ok(finds(2, 0x5000, 30, ""), "but not those made after the fork");
	tap_ok(finds(2, 0x1000, 5, "/no/first"),
	       "a child that seems to run before its fork has them too");
	tap_ok(finds(2, 0x1000, 40, "/no/second") && finds(2, 0x1000, 39, "/no/first"),
	       "time chooses the side of an exec");
	tap_ok(finds(2, 0x2000, UNKNOWN, "/no/first"),
	       "code that only the old program covers is still found");
	tap_ok(!machine_locate_data(m, 2, 0x2000, 50).binary, "its data is not");
	tap_ok(is_named(2, 30, 2, "first") && is_named(2, 40, 2, "second") &&
		       is_named(3, 50, 3, "first"),
	       "names follow fork and exec");
	map(50, 7, 0x9000, 0xa000, "/no/other");
	forks(60, 7, 2);
	tap_ok(finds(2, 0x9000, 70, "/no/other") && finds(2, 0x1000, 70, "") &&
		       finds(2, 0x1000, 50, "/no/second"),
	       "a pid that is used again starts afresh");

	fresh();
	map(0, 1, 0x1000, 0x2000, "/no/shell");
	forks(0, 1, 2);
	map(0, 2, 0x4000, 0x5000, "/no/daemon");
	tap_ok(finds(2, 0x1000, 5, ""), "a fork from before the recording copies nothing");

	fresh();
	map(UNKNOWN, 1, 0x1000, 0x2000, "/no/a");
	forks(UNKNOWN, 1, 2);
	map(UNKNOWN, 1, 0x1000, 0x2000, "/no/b");
	tap_ok(finds(1, 0x1000, UNKNOWN, "/no/b") && finds(2, 0x1000, UNKNOWN, "/no/a"),
	       "without times, file order rules");
}

static void test_unknown_process(void)
{
	fresh();
	map(1, 1, 0x1000, 0x2000, "/no/a");
	map(1, 2, 0x1000, 0x2000, "/no/b");
	map(1, 1, 0x3000, 0x4000, "/no/lib");
	map(1, 2, 0x3000, 0x4000, "/no/lib");
	map(1, 2, 0x5000, 0x6000, "/no/x");
	tap_ok(finds(-1, 0x3000, 5, "/no/lib") && finds(99, 0x5000, 5, "/no/x"),
	       "an unknown pid resolves where only one thing can be meant");
	tap_ok(finds(-1, 0x1000, 5, ""), "and not where processes differ");
	map(9, 2, 0x5000, 0x6000, "/no/y");
	tap_ok(finds(-1, 0x5000, 5, "/no/x") && finds(-1, 0x5000, 9, "/no/y"),
	       "one process's maps still go by time");
}

static void test_switches(void)
{
	fresh();
	learn((struct sideband){ SIDEBAND_SWITCH, 30, .sched = { 4, -1, -1 } });
	learn((struct sideband){ SIDEBAND_SWITCH, 10, .sched = { 4, 1, 11 } });
	learn((struct sideband){ SIDEBAND_SWITCH, 20, .sched = { 4, -1, -1 } });
	learn((struct sideband){ SIDEBAND_SWITCH, 20, .sched = { 4, 0, 0 } });
	struct machine_thread t = machine_running(m, 4, 15);

	tap_ok(t.tid == 11 && t.pid == 1 && t.from == 10 && t.until == 19,
	       "switches tell who ran, in any order");
	tap_ok(machine_running(m, 4, 20).tid == 0 && is_named(0, 20, 0, "swapper"),
	       "of two at one time the later counts");
	tap_ok(machine_running(m, 4, 9).tid == -1 && machine_running(m, 4, 30).tid == -1 &&
		       machine_running(m, 5, 15).tid == -1,
	       "otherwise the thread is unknown");
}

enum { RECORDS = 24, PIDS = 4, PLACES = 12, TIMES = RECORDS + 2 };

/* The plain twin: replays the records up to a time. Gives the map at each place, or NULL. */
static void replay(const struct sideband *records, uint64_t time,
		   const struct sideband *at[PIDS + 1][PLACES])
{
	memset((void *)at, 0, (PIDS + 1) * sizeof(at[0]));
	for (const struct sideband *s = records; s < records + RECORDS && s->time <= time; s++)
		for (uint64_t place = 0; place < PLACES; place++)
			if (s->kind == SIDEBAND_TASK)
				at[s->task.pid][place] =
					s->task.event == TASK_FORK ? at[s->task.ppid][place] : NULL;
			else if (s->map.start <= place && place < s->map.end)
				at[s->map.pid][place] = s;
}

static void make_history(struct sideband *records)
{
	static const char *const names[] = { "/no/a", "/no/b", "/no/c", "/no/d", "/no/e" };
	unsigned order[RECORDS];

	for (unsigned i = 0; i < RECORDS; i++) {
		int32_t pid = 1 + (int32_t)tap_below(PIDS),
			other = 1 + (pid + (int32_t)tap_below(PIDS - 1)) % PIDS;
		uint64_t start = tap_below(PLACES);
		unsigned kind = tap_below(6), place = tap_below(i + 1);

		if (kind < 2)
			records[i] =
				task_of(i + 1, kind ? TASK_FORK : TASK_EXEC, pid, pid, other, "x");
		else
			records[i] = map_of(i + 1, pid, start, start + 1 + tap_below(5),
					    names[tap_below(COUNT_OF(names))]);
		order[i] = i;
		order[i] = order[place];
		order[place] = i;
	}
	fresh();
	for (unsigned i = 0; i < RECORDS; i++)
		learn(records[order[i]]);
}

static struct machine_location ask(bool data, int32_t pid, uint64_t address, uint64_t time)
{
	return data ? machine_locate_data(m, pid, address, time)
		    : machine_locate(m, pid, -1, address, time);
}

static bool holds_throughout(bool data, int32_t pid, uint64_t address, uint64_t time)
{
	struct machine_location a = ask(data, pid, address, time);
	bool holds = a.first <= address && address <= a.last && a.from <= time && time <= a.until;

	for (uint64_t t = a.from; t <= MIN(a.until, TIMES); t++)
		for (uint64_t x = a.first; x <= MIN(a.last, PLACES + 6); x++) {
			struct machine_location b = ask(data, pid, x, t);

			holds &= a.binary == b.binary &&
				 (!a.binary || a.off - a.first == b.off - b.first);
		}
	return holds;
}

static void test_random_histories(void)
{
	const struct sideband *at[PIDS + 1][PLACES];
	struct sideband records[RECORDS];
	unsigned compared = 0, wrong = 0, too_wide = 0;

	for (int round = 0; round < 300; round++) {
		make_history(records);
		for (int question = 0; question < 40; question++) {
			uint64_t time = tap_below(TIMES), place = tap_below(PLACES);
			int32_t pid = 1 + (int32_t)tap_below(PIDS);
			struct machine_location where = machine_locate(m, pid, -1, place, time);

			replay(records, time, at);
			const struct sideband *live = at[pid][place];

			compared += live != NULL;
			wrong += live && (!streq(dso_of(where), live->map.dso) ||
					  where.off - where.first != -live->map.start);
			too_wide += !holds_throughout(question % 2, question % 5 ? pid : -1, place,
						      time);
		}
	}
	tap_ok(compared > 1000 && !wrong,
	       "shuffled records give what replaying them in order does");
	tap_ok(!too_wide, "an answer holds at every address and time that it claims");
}

static void test_many_processes(void)
{
	enum { COUNT = 10000 };
	bool right = true;

	fresh();
	map(1, 1, 0x1000, 0x2000, "/no/init");
	for (int32_t pid = 2; pid <= COUNT; pid++) {
		char *name = xasprintf("/no/%d", pid);

		forks(2 * (uint64_t)pid, pid / 2, pid);
		map(2 * (uint64_t)pid + 1, pid, 0x4000, 0x5000, name);
		free(name);
	}
	for (int32_t pid = 2; pid <= COUNT; pid += 7)
		right &= finds(pid, 0x1000, UNKNOWN, "/no/init") &&
			 strtol(dso_of(machine_locate(m, pid, -1, 0x4000, UNKNOWN)) + 4, NULL,
				10) == pid;
	tap_ok(right, "10,000 processes each keep their own maps");
}

int main(void)
{
	test_overlays();
	test_fork_and_exec();
	test_unknown_process();
	test_switches();
	test_random_histories();
	test_many_processes();
	machine_free(m);
	return tap_finish();
}
