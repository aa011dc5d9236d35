#include "tool/filter.h"

#include "table/row_groups.h"
#include "tool/messages.h"

struct run {
	const struct filter *filter;
	void *arg;
	struct writer *out;
	struct table *table;
	bool in_section; /* of the input, stated or implied */
	bool end_owed;	 /* held back, so that a failure of the last section can ride on it */
	bool stopped;

	/* A failure that need not keep the sections after it from the output. */
	bool has_deferred;
	struct error deferred;
};

static void defer(struct run *run, const struct error *err)
{
	if (run->has_deferred)
		tool_fail(err);
	else
		run->deferred = *err;
	run->has_deferred = true;
}

static void pay_end(struct run *run)
{
	if (run->end_owed)
		writer_end(run->out, NULL);
	run->end_owed = false;
}

static void end_section(struct run *run, bool failed)
{
	const struct filter *filter = run->filter;
	struct error err;

	if (!run->in_section)
		return;
	run->in_section = false;
	if (filter->section_end && filter->section_end(run->arg, run->out, failed, &err) && !failed)
		defer(run, &err);
	run->end_owed = filter->output == FILTER_SECTIONS && !failed;
}

static void begin_section(struct run *run)
{
	end_section(run, false);
	pay_end(run);
	run->in_section = true;
	if (run->filter->output == FILTER_SECTIONS)
		writer_begin(run->out);
	if (run->filter->section_begin)
		run->filter->section_begin(run->arg);
}

/* The cause of the first loss that the table tells of, or NULL. */
static const char *loss_in(struct table *t)
{
	bool flow = streq(t->type, "flow");

	if (!flow && !streq(t->type, "finding"))
		return NULL;
	struct field *fields[] = { table_field(t, flow ? "kind" : "severity"),
				   table_field(t, flow ? "reason" : "code") };
	struct row_groups groups = table_row_groups(t, fields, COUNT_OF(fields));

	for (uint32_t k = 0; k < groups.count; k++) {
		struct value v = group_get(t, &groups, fields[0], k);

		/*
		 * A wrapped buffer's first bytes are no fault; if they are many, a finding says so.
		 */
		if (value_is(group_get(t, &groups, fields[1], k), "late-sync") && flow)
			continue;
		if (flow ? value_is(v, "gap") : value_is(v, "loss") || value_is(v, "stop")) {
			const char *cause =
				value_to_string(group_get(t, &groups, fields[1], k), &t->arena);

			return cause ? cause : "no reason given";
		}
	}
	return NULL;
}

static int take_table(struct run *run, const char *name, struct error *err)
{
	const struct filter *filter = run->filter;
	struct table *t = run->table;
	enum filter_verdict verdict = FILTER_PASS;

	if (!run->in_section)
		begin_section(run);
	if (!t->rows)
		return 0;
	if (filter->needs_decoded && streq(t->type, "chunk"))
		return error_set(
			err, "%s holds trace that is not decoded yet: put %s before this stage",
			name, table_field(t, "protocol") ? "cs-decode" : "cs-idmap | cs-decode");
	const char *loss = tool_strict && !run->has_deferred ? loss_in(t) : NULL;

	if (loss) {
		error_set(err, "%s tells of lost trace (%s), which --strict makes a failure", name,
			  loss);
		defer(run, err);
	}
	if (!filter->type || streq(filter->type, t->type))
		verdict = filter->table(run->arg, t, run->out, err);
	if (verdict == FILTER_FAIL)
		return -1;
	if (verdict == FILTER_PASS && run->out)
		writer_table(run->out, t);
	run->stopped = verdict == FILTER_STOP;
	return run->out ? writer_status(run->out, err) : 0;
}

static void on_stall(void *arg)
{
	struct run *run = arg;

	if (run->filter->stall)
		run->filter->stall(run->arg, run->out);
	if (run->out)
		writer_flush(run->out);
}

static int read_input(struct run *run, struct reader *reader, struct error *err)
{
	const struct filter *filter = run->filter;

	while (!run->stopped) {
		switch (filter->read ? filter->read(run->arg, reader, run->table, err)
				     : reader_next(reader, run->table, err)) {
		case READ_FAILED:
			return -1;
		case READ_DONE:
			return 0;
		case READ_BEGIN:
			begin_section(run);
			break;
		case READ_END:
			end_section(run, false);
			break;
		case READ_TABLE:
			if (take_table(run, input_name(reader->in), err))
				return -1;
		}
	}
	return 0;
}

static int read_file(struct run *run, const char *path, struct error *err)
{
	struct reader reader = { .in = input_open(path, err) };

	if (!reader.in)
		return -1;
	input_on_stall(reader.in, on_stall, run);
	input_show_progress(reader.in);
	int status = read_input(run, &reader, err);

	input_close(reader.in);
	end_section(run, status);
	return status;
}

int filter_run(char **files, const struct filter *filter, void *arg)
{
	struct run run = { .filter = filter, .arg = arg, .table = table_new() };
	struct error err, late;

	if (filter->output != FILTER_NO_STREAM)
		run.out = writer_open();
	if (filter->output == FILTER_ONE_SECTION)
		writer_begin(run.out);

	bool failed = read_file(&run, *files, &err);

	while (!failed && !run.stopped && *files && *++files)
		failed = read_file(&run, *files, &err);
	if (failed)
		pay_end(&run);
	if (filter->finish && filter->finish(arg, run.out, failed, &late) && !failed)
		defer(&run, &late);
	if (failed)
		defer(&run, &err);
	table_free(run.table);

	const struct error *failure = run.has_deferred ? &run.deferred : NULL;

	if (run.out)
		return writer_close(run.out, failure);
	return failure ? tool_fail(failure) : EXIT_SUCCESS;
}
