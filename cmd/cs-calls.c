/* cs-calls: turn flow rows into calls, folded stacks or a timeline. */
#include "analysis/calls/flow_input.h"
#include "analysis/calls/replay.h"
#include "analysis/calls/sinks.h"
#include "tool/filter.h"

enum format { FORMAT_CALLS, FORMAT_FOLDED, FORMAT_TIMELINE };
enum { CLOCK_IS_AUTO, CLOCK_IS_INSNS };

struct run {
	unsigned format, clock, root, max_depth;
	bool inlines, absolute, partial, merge;

	struct call_sink *sink;
	bool has_flow, has_insns;

	/* Totals of all captures. */
	struct keyset reasons;
	VEC(uint64_t) restarts;
	uint64_t too_deep;

	/* Of the capture in hand. */
	struct call_blocks blocks;
	struct cpu_queues queues;
	struct flow_input *input;
	struct value capture;
};

static void count_restarts(struct run *run, const char *reason, uint64_t count)
{
	bool added;
	uint32_t number = keyset_add(&run->reasons, reason, strlen(reason), &added);

	if (added)
		VEC_PUSH(&run->restarts, 0);
	run->restarts.at[number] += count;
}

static void begin_capture(struct stage *stage)
{
	struct run *run = stage->arg;

	call_blocks_init(&run->blocks, stage->programs, run->inlines);
	run->input = flow_input_new(&run->blocks, &run->queues,
				    run->format != FORMAT_FOLDED && run->clock == CLOCK_IS_AUTO);
	run->capture = value_absent();
}

/* The counts that an earlier cs-calls --partial reported. */
static void merge_findings(struct run *run, struct table *t)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		const char *reason = table_get_string(t, "source", row);
		uint64_t count = value_uint_or(table_get(t, "count", row), 1);
		struct value code = table_get(t, "code", row);

		if (value_is(code, FINDING_PARTIAL_STACKS.code) && reason)
			count_restarts(run, reason, count);
		else if (value_is(code, FINDING_DEPTH_LIMIT.code))
			run->too_deep += count;
	}
}

static int take_partial(struct run *run, struct table *t, struct error *err)
{
	if (streq(t->type, "stack"))
		return folded_merge(run->sink, t, err);
	if (streq(t->type, "finding"))
		merge_findings(run, t);
	return 0;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct run *run = stage->arg;

	if (run->merge)
		return take_partial(run, t, err) ? FILTER_FAIL : FILTER_DROP;
	if (streq(t->type, "flow")) {
		if (run->capture.kind == VALUE_ABSENT)
			run->capture = value_copy(table_get(t, "capture", 0), &run->blocks.arena);
		run->has_flow = true;
		flow_input_table(run->input, t);
		if (!run->queues.spool.failed)
			return FILTER_DROP;
		*err = run->queues.spool.failure;
		return FILTER_FAIL;
	}
	return run->partial ? FILTER_DROP : FILTER_PASS;
}

/* Tells of all that was counted since the last time. Only the last stage of a merge prints. */
static void report(struct run *run, struct findings *findings)
{
	for (uint32_t i = 0; i < run->restarts.len; i++) {
		const char *reason = keyset_key(&run->reasons, i);

		findings_raise(findings, &FINDING_PARTIAL_STACKS, reason, run->restarts.at[i],
			       UNKNOWN, "Stacks were restarted %" PRIu64 " time%s, after %s",
			       run->restarts.at[i], run->restarts.at[i] == 1 ? "" : "s", reason);
	}
	if (run->too_deep)
		findings_raise(
			findings, &FINDING_DEPTH_LIMIT, NULL, run->too_deep, UNKNOWN,
			"Frames past the depth limit are counted as part of the deepest one shown");
	VEC_EACH(f, &findings->list)
		if (run->partial)
			f->print = FINDING_PRINT_NEVER;
	keyset_clear(&run->reasons);
	run->restarts.len = 0;
	run->too_deep = 0;
}

static int end_capture(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	struct stacks stacks = { .blocks = &run->blocks, .max_depth = run->max_depth };
	int status = 0;

	flow_input_close(run->input);
	VEC_EACH(block, &run->blocks.all)
		run->has_insns |= block_has_insns(block);
	if (run->format == FORMAT_CALLS)
		calls_direct(run->sink, stage->out, run->capture);
	replay(&run->queues, &stacks, run->sink);
	VEC_EACH(r, &stacks.restarts)
		count_restarts(run, r->reason, r->count);
	run->too_deep += stacks.too_deep;
	if (run->format == FORMAT_CALLS) {
		calls_flush(run->sink);
		report(run, &stage->findings);
	}
	if (run->queues.spool.failed) {
		*err = run->queues.spool.failure;
		status = -1;
	}
	stacks_free(&stacks);
	cpu_queues_free(&run->queues);
	call_blocks_free(&run->blocks);
	return status;
}

static int finish(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	int status = run->format == FORMAT_FOLDED ? folded_close(run->sink, stage->out, err)
						  : timeline_close(run->sink, err);

	report(run, &stage->findings);
	if (status)
		return -1;
	if (!stage->failure && !run->partial && run->has_flow && !run->has_insns)
		return error_set(err, "the flow rows hold no instructions, and so no calls: "
				      "show them with trace-fmt");
	return 0;
}

static int run_filter(struct run *run, char **files)
{
	struct filter filter = {
		.output = run->partial ? FILTER_ONE_SECTION : FILTER_NO_STREAM,
		.code = &filter_programs,
		.takes = run->merge ? ROWS_STACK : ROWS_FLOW,
		.refuses = ROWS_CHUNK | (run->merge ? ROWS_FLOW : 0),
		.refuses_alone = run->merge ? 0 : ROWS_SPE | ROWS_PACKET | ROWS_INSN | ROWS_STACK,
		.table = take_table,
		.section_begin = begin_capture,
		.section_end = end_capture,
		.finish = finish,
	};

	if (run->format == FORMAT_CALLS) {
		filter.output = FILTER_SECTIONS;
		filter.finish = NULL;
		run->sink = calls_new();
	} else {
		run->sink = run->format == FORMAT_FOLDED ? folded_new(run->root)
							 : timeline_new(run->absolute);
	}
	int status = filter_loop(files, &filter, run);

	if (run->format == FORMAT_CALLS)
		calls_close(run->sink);
	keyset_free(&run->reasons);
	VEC_FREE(&run->restarts);
	return status;
}

int main(int argc, char **argv)
{
	struct run run = { .max_depth = 1024 };
	const struct opt opts[] = {
		OPT_CHOICE('f', "format", &run.format, "calls|folded|timeline",
			   "call rows (the default), folded stacks, or JSON for Perfetto"),
		OPT_FLAG('i', "inlines", &run.inlines,
			 "give inlined functions frames of their own"),
		OPT_UINT('d', "max-depth", &run.max_depth, STACK_DEPTH_MAX,
			 "show N frames of a stack (default 1024)"),
		OPT_CHOICE(0, "root", &run.root, "comm|thread|none",
			   "what a folded stack starts with (default comm)"),
		OPT_CHOICE(0, "clock", &run.clock, "auto|insns",
			   "insns counts instructions even if there are timestamps"),
		OPT_FLAG(0, "absolute", &run.absolute, "do not start the timeline at zero"),
		OPT_FLAG(0, "partial", &run.partial,
			 "write folded stacks as a stream, for --merge"),
		OPT_FLAG(0, "merge", &run.merge, "add up the results of --partial"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\n"
				 "Follow the call stack of each thread through flow rows.");

	if (!run.max_depth)
		tool_usage_error("--max-depth must be 1 or more");
	if ((run.partial || run.merge) && run.format == FORMAT_TIMELINE)
		tool_usage_error("only folded stacks can be merged");
	if (run.partial || run.merge)
		run.format = FORMAT_FOLDED;
	return run_filter(&run, files);
}
