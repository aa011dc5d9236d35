/* cs-idmap: gives each chunk its CPU and the registers of the unit that wrote it. */
#include "cs/unit_matcher.h"

#include "base/text.h"
#include "capture/capture.h"
#include "cs/cores.h"
#include "stream/findings_io.h"
#include "tool/filter.h"
#include "tool/messages.h"
#include "tool/opt.h"

#include <stdio.h>
#include <unistd.h>

struct run {
	struct unit_matcher_options options;
	struct table *chunk;
	struct unit_matcher *matcher;
	struct findings findings;
};

static void begin_section(void *arg)
{
	struct run *run = arg;

	run->matcher = unit_matcher_new(&run->options);
}

static enum filter_verdict take_table(void *arg, struct table *t, struct writer *out,
				      struct error *err)
{
	struct run *run = arg;

	if (streq(t->type, "flow") || streq(t->type, "spe") || streq(t->type, "packet"))
		return error_set(err,
				 "the input holds %s rows, which are decoded already; this stage "
				 "goes between cs-split and cs-decode",
				 t->type);
	if (!streq(t->type, "chunk"))
		return unit_matcher_learn(run->matcher, t, &run->findings, err) ? FILTER_FAIL
										: FILTER_PASS;
	/* After a refusal no ID can be trusted. */
	if (run->findings.list.len)
		return FILTER_DROP;
	for (uint32_t row = 0; row < t->rows; row++) {
		table_select(run->chunk, t, &row, 1);
		unit_matcher_bind(run->matcher, run->chunk);
		writer_table(out, run->chunk);
	}
	return FILTER_DROP;
}

static int end_section(void *arg, struct writer *out, bool failed, struct error *err)
{
	struct run *run = arg;

	(void)failed;
	unit_matcher_report(run->matcher, &run->findings);
	findings_write(out, &run->findings);
	const struct finding *worst = findings_worst(&run->findings);
	bool fatal = worst && worst->severity >= (tool_strict ? SEVERITY_LOSS : SEVERITY_STOP);
	int status = fatal ? finding_to_error(worst, err) : 0;

	findings_free(&run->findings);
	unit_matcher_free(run->matcher);
	return status;
}

static void add_unit(struct unit_matcher_options *options, const char *text, struct arena *arena)
{
	struct trace_unit *unit = ARENA_ARRAY(arena, struct trace_unit, 1);

	*unit = trace_unit_from_option(text, arena);
	const struct trace_unit **place =
		unit->id < 0 ? &options->other_unit : &options->unit_of_id[unit->id];

	if (*place)
		tool_usage_error("--unit %s: an earlier --unit is for the same IDs; write ID:NAME",
				 text);
	*place = unit;
}

static void add_cpu(struct unit_matcher_options *options, const char *text, struct arena *arena)
{
	const char *colon = strchr(text, ':');
	uint64_t id, cpu;

	if (!colon || !text_to_u64(arena_copy(arena, text, (size_t)(colon - text)), &id) ||
	    !text_to_u64(colon + 1, &cpu) || id >= DEFORMAT_IDS || cpu >= CAPTURE_CPUS_MAX)
		tool_usage_error("--cpu takes ID:CPU, with an ID up to %#x, not '%s'",
				 DEFORMAT_IDS - 1, text);
	options->cpu_of_id[id] = (int32_t)cpu;
}

/* A stream on a terminal shows its data rows, and units are context. */
static int show_units(void)
{
	const struct core *core;

	for (size_t i = 0; (core = core_at(i)); i++)
		printf("%-16s %s\n", core->name, core->protocol);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int list_units(void)
{
	if (isatty(STDOUT_FILENO))
		return show_units();
	struct writer *out = writer_open();

	writer_begin(out);
	trace_unit_write_known(out);
	return writer_close(out, NULL);
}

int main(int argc, char **argv)
{
	struct opt_list units = { 0 }, cpus = { 0 };
	unsigned layout = IDMAP_DETECT;
	bool list = false;
	const struct opt opts[] = {
		OPT_LIST('u', "unit", &units, "[ID:]NAME[,REG=VALUE...]",
			 "the protocol or core that wrote this trace ID, or all others"),
		OPT_LIST('c', "cpu", &cpus, "ID:CPU", "this trace ID belongs to this CPU"),
		OPT_CHOICE(0, "hw-id", &layout, "auto|sink|cpu-list",
			   "the layout of HW_ID records of version 0.1"),
		OPT_FLAG('l', "list", &list, "list the names that --unit takes"),
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts, "[FILE...]",
				 "Give each chunk of CoreSight trace its CPU and registers.");
	static const struct filter filter = { .table = take_table,
					      .section_begin = begin_section,
					      .section_end = end_section };
	struct run run = { .options.layout = layout, .chunk = table_new() };
	struct arena arena = { 0 };

	memset(run.options.cpu_of_id, -1, sizeof(run.options.cpu_of_id));
	for (size_t i = 0; i < units.len; i++)
		add_unit(&run.options, units.at[i], &arena);
	for (size_t i = 0; i < cpus.len; i++)
		add_cpu(&run.options, cpus.at[i], &arena);
	int status = list ? list_units() : filter_run(files, &filter, &run);

	table_free(run.chunk);
	arena_free(&arena);
	VEC_FREE(&units);
	VEC_FREE(&cpus);
	return status;
}
