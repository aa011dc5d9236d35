/* trace-annotate: list a function, with what trace or samples say of each instruction. */
#include "export/annotation.h"
#include "expr/function_name.h"
#include "tool/filter.h"

#include <unistd.h>

struct run {
	struct name_search function;
	const char *source;
	bool by_pc_samples;
	struct listing *listing;
};

static int start(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	run->listing = listing_new(stage->programs, &run->function, run->by_pc_samples, err);
	return run->listing ? 0 : -1;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	(void)err;
	listing_add(((struct run *)stage->arg)->listing, t);
	return stage->out && streq(t->type, "finding") ? FILTER_PASS : FILTER_DROP;
}

static int finish(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	const struct listing_result *result = listing_finish(run->listing);
	struct text_output text = text_output_to(STDOUT_FILENO, "standard output");
	struct terminal terminal = terminal_of(STDOUT_FILENO);

	if (stage->out)
		annotation_write_rows(stage->out, result);
	else
		annotation_write_text(&text, result, run->source, &terminal);
	if (text_output_finish(&text, err))
		return -1;
	return stage->failure ? 0 : name_search_status(&run->function, err);
}

int main(int argc, char **argv)
{
	static struct run run;
	bool writes_rows = false;
	const struct opt opts[] = {
		OPT_FLAG(0, "rows", &writes_rows, "write a row for each instruction"),
		OPT_FLAG(0, "pc-samples", &run.by_pc_samples,
			 "count those of flow rows, and not their ranges"),
		OPT_STRING(0, "source", &run.source, "DIR", "look here first for source files"),
		OPT_IMAGES,
		OPT_END,
	};
	char **operands =
		opt_parse(argc, argv, opts,
			  "function [file ...]\n"
			  "List a function, with what flow or spe rows say of each instruction.");
	const struct filter filter = {
		.output = writes_rows ? FILTER_ONE_SECTION : FILTER_NO_STREAM,
		.code = &filter_programs,
		.takes = ROWS_FLOW | ROWS_SPE,
		.refuses = ROWS_CHUNK | ROWS_INSN,
		.refuses_alone = ~(unsigned)(ROWS_OTHER | ROWS_FLOW | ROWS_SPE),
		.drops_suspect = ROWS_FLOW,
		.start = start,
		.table = take_table,
		.finish = finish,
	};

	if (!(run.function.wanted = operands[0]))
		tool_usage_error("name a function");
	int status = filter_loop(operands + 1, &filter, &run);

	listing_free(run.listing);
	return status;
}
