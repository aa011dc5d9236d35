/* cs-interrupts: turn the exceptions in flow rows into a row for each run of a handler. */
#include "analysis/exceptions.h"
#include "tool/filter.h"

struct run {
	struct exceptions *exceptions; /* of the current section */
	bool found_any;
};

static void write_run(void *arg, const struct exception_run *run)
{
	struct stage *stage = arg;

	((struct run *)stage->arg)->found_any = true;
	exception_run_write(stage->out, run);
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct run *run = stage->arg;

	if (!streq(t->type, "flow"))
		return FILTER_PASS;
	if (flow_refuse_counted(t, err))
		return FILTER_FAIL;
	if (!run->exceptions)
		run->exceptions = exceptions_new(write_run, stage);
	exceptions_add(run->exceptions, t);
	return FILTER_DROP;
}

static int end_section(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	(void)err;
	if (run->exceptions)
		exceptions_free(run->exceptions);
	run->exceptions = NULL;
	return 0;
}

static int check_found(struct stage *stage, struct error *err)
{
	if (((struct run *)stage->arg)->found_any)
		return 0;
	return error_set(err,
			 "the trace has no exceptions: over SWO they need EXCTRCENA in DWT_CTRL");
}

int main(int argc, char **argv)
{
	const struct opt opts[] = { OPT_END };
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\nWrite a row for each run of an exception's handler.");
	const struct filter filter = {
		.takes = ROWS_FLOW,
		.refuses = ROWS_CHUNK | ROWS_INSN,
		.refuses_alone = ~(unsigned)(ROWS_OTHER | ROWS_FLOW),
		.table = take_table,
		.section_end = end_section,
		.commit = check_found,
	};

	return filter_loop(files, &filter, &(struct run){ 0 });
}
