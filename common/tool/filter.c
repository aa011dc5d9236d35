#include "tool/filter.h"

#include "stream/account.h"
#include "stream/jsonl.h"
#include "stream/shards.h"
#include "table/row_groups.h"
#include "tool/suspect_rows.h"

struct run {
	const struct filter *filter;
	struct stage stage;
	struct table *table;
	bool in_section; /* of the input, stated or implied */
	bool ended_well; /* its output stays open, so that a late failure can ride on its $end */
	bool stopped;
	unsigned types_seen;
	struct shards shards;
	struct suspect_rows suspect;
	struct error wrong_input; /* the advice on the first table that it `refuses_alone` */

	/* The first failure. Later sections may still come out after it. */
	bool has_failed;
	struct error failure;
};

static void note_failure(struct run *run, const struct error *err)
{
	if (run->has_failed)
		tool_fail(err);
	else
		run->failure = *err;
	run->has_failed = true;
}

/* Runs one of the tool's last steps, and then deals with the findings. */
static void conclude(struct run *run, int (*step)(struct stage *, struct error *), bool is_last)
{
	const struct filter *filter = run->filter;
	struct stage *stage = &run->stage;
	const struct error *input_failure = stage->failure;
	struct error err;
	bool failed = step && step(stage, &err);

	if (is_last && !(run->types_seen & filter->takes) &&
	    run->types_seen & filter->refuses_alone) {
		err = run->wrong_input;
		failed = true;
	}
	/* A file that changed while in use is the likely cause of any other failure. */
	if (is_last && filter->code && filter->code->report(stage, &err))
		failed = true;
	if (failed && !input_failure)
		stage->failure = &err;
	if (is_last)
		suspect_rows_report(&run->suspect, filter->partial, &stage->findings);
	if (is_last && stage_conclude(stage, filter->findings, &err))
		failed = true;
	stage->failure = input_failure;
	if (failed && !input_failure)
		note_failure(run, &err);
}

static void end_section(struct run *run)
{
	bool has_sections = run->filter->output == FILTER_SECTIONS;

	if (!run->in_section)
		return;
	run->in_section = false;
	conclude(run, run->filter->section_end, has_sections);
	run->ended_well = has_sections && !run->stage.failure;
}

static void begin_section(struct run *run)
{
	const struct filter *filter = run->filter;

	end_section(run);
	run->in_section = true;
	if (filter->output == FILTER_SECTIONS)
		writer_begin(run->stage.out);
	if (filter->code)
		filter->code->next_capture(run->stage.programs);
	if (filter->section_begin)
		filter->section_begin(&run->stage);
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
		struct value v = row_group_get(t, &groups, fields[0], k);

		/* A wrapped buffer's first bytes are no fault, unless a finding says so. */
		if (value_is(row_group_get(t, &groups, fields[1], k), "late-sync") && flow)
			continue;
		if (flow ? value_is(v, "gap") : value_is(v, "loss") || value_is(v, "stop")) {
			const char *cause =
				value_to_string(row_group_get(t, &groups, fields[1], k), &t->arena);

			return cause ? cause : "no reason given";
		}
	}
	return NULL;
}

static int check_table(struct run *run, const char *name, struct error *err)
{
	const struct filter *filter = run->filter;
	struct table *t = run->table;
	unsigned type = input_row_type(t);

	if (type & filter->refuses)
		return input_refuse(t, filter->takes, name, err);
	if (type & filter->refuses_alone & ~run->types_seen)
		input_refuse(t, filter->takes, name, &run->wrong_input);
	run->types_seen |= type;
	if (filter->findings == FINDINGS_ALL && streq(t->type, "finding")) {
		findings_read(&run->stage.findings, t);
		return 0;
	}
	const char *loss = tool_strict && !run->has_failed ? loss_in(t) : NULL;

	if (loss) {
		error_set(err, "%s tells of lost trace (%s), which --strict makes a failure", name,
			  loss);
		note_failure(run, err);
	}
	return 0;
}

static int take_table(struct run *run, const char *name, struct error *err)
{
	const struct filter *filter = run->filter;
	struct stage *stage = &run->stage;
	struct table *t = run->table;

	if (!run->in_section)
		begin_section(run);
	if (!t->rows && filter->no_rows) {
		filter->no_rows(stage, t);
		return 0;
	}
	if (!t->rows || ((filter->partial || filter->merge) && streq(t->type, "shard"))) {
		if (!filter->partial)
			shards_read(&run->shards, t);
		if (stage->out && (filter->partial || !t->rows))
			writer_table(stage->out, t);
		return 0;
	}
	if (check_table(run, name, err) ||
	    (filter->code && filter->code->learn(stage->programs, t, err)))
		return -1;
	if (filter->merge && streq(t->type, "finding"))
		t = suspect_rows_merge(&run->suspect, t);
	else if (filter->drops_suspect && filter->drops_suspect & input_row_type(t))
		t = suspect_rows_drop(&run->suspect, t);
	if (!t)
		return 0;
	enum filter_verdict verdict = filter->table(stage, t, err);

	if (verdict == FILTER_FAIL)
		return -1;
	if (verdict == FILTER_PASS && stage->out)
		writer_table(stage->out, t);
	run->stopped = verdict == FILTER_STOP;
	return stage->out ? writer_status(stage->out, err) : 0;
}

void filter_drop_header(struct stage *stage, struct table *t)
{
	(void)stage;
	(void)t;
}

static void on_stall(void *arg)
{
	struct run *run = arg;

	if (run->filter->stall)
		run->filter->stall(&run->stage);
	if (run->stage.out)
		writer_flush(run->stage.out);
}

/* `jsonl` is NULL for a stream. */
static int read_records(struct run *run, struct reader *reader, struct jsonl *jsonl,
			struct error *err)
{
	while (!run->stopped) {
		switch (jsonl ? jsonl_next(jsonl, reader, run->table, err)
			      : reader_next(reader, run->table, err)) {
		case READ_FAILED:
			return -1;
		case READ_DONE:
			return 0;
		case READ_BEGIN:
			begin_section(run);
			break;
		case READ_END:
			end_section(run);
			break;
		case READ_TABLE:
			if (take_table(run, input_name(reader->in), err))
				return -1;
		}
	}
	return 0;
}

static int read_input(struct run *run, struct reader *reader, struct error *err)
{
	const uint8_t *bytes;
	ssize_t have = input_peek(reader->in, 1, &bytes, err);

	if (have < 0)
		return -1;
	run->stage.reads_jsonl = have && jsonl_may_start(bytes[0]);
	if (!run->stage.reads_jsonl)
		return read_records(run, reader, NULL, err);
	struct jsonl *jsonl = jsonl_new();
	int status = read_records(run, reader, jsonl, err);

	jsonl_free(jsonl);
	return status;
}

/* After a failure, `stage.failure` points at `err`. */
static void read_files(struct run *run, char **files, struct error *err)
{
	do {
		struct reader reader = reader_of(input_open(*files, err));

		if (reader.in) {
			input_on_stall(reader.in, on_stall, run);
			input_show_progress(reader.in);
		}
		if (!reader.in || read_input(run, &reader, err))
			run->stage.failure = err;
		/* No stage of this pipeline can have told why a stored stream is cut. */
		if (run->stage.failure && err->code == ERROR_KNOCK_ON && *files &&
		    !streq(*files, "-"))
			err->code = ERROR_OTHER;
		input_close(reader.in);
		end_section(run);
	} while (!run->stage.failure && !run->stopped && *files && *++files);
}

static void run_filter(struct run *run, char **files)
{
	const struct filter *filter = run->filter;
	struct error err, late;

	if (filter->output == FILTER_ONE_SECTION)
		writer_begin(run->stage.out);
	read_files(run, files, &err);
	if (run->stage.failure && run->ended_well)
		writer_begin(run->stage.out);
	if (filter->output != FILTER_SECTIONS)
		conclude(run, filter->finish, true);
	if (run->stage.failure)
		note_failure(run, &err);
	run->stage.failure = NULL;
	if (!run->has_failed && shards_check(&run->shards, &late))
		note_failure(run, &late);
	if (!run->has_failed && filter->commit && filter->commit(&run->stage, &late))
		note_failure(run, &late);
}

static enum filter_verdict await_data(struct stage *stage, struct table *t, struct error *err)
{
	(void)stage;
	(void)err;
	return type_is_context(t->type) ? FILTER_DROP : FILTER_STOP;
}

/*
 * Stages often share an option that is wrong, and should not all complain. So one that cannot start
 * waits for its first data, and passes on an earlier stage's failure if that comes instead.
 */
static void fail_to_start(struct run *run, char **files, const struct error *why)
{
	static const struct filter waiting = { .output = FILTER_NO_STREAM, .table = await_data };
	struct run wait = { .filter = &waiting, .table = run->table, .has_failed = true };
	struct error err;

	read_files(&wait, files, &err);
	note_failure(run, wait.stage.failure && err.code == ERROR_UPSTREAM ? &err : why);
}

int filter_loop(char **files, const struct filter *filter, void *arg)
{
	struct run run = { .filter = filter, .stage.arg = arg, .table = table_new() };
	struct stage *stage = &run.stage;
	struct error err;

	prepare_heap();
	if (filter->output != FILTER_NO_STREAM)
		stage->out = stage_open_output();
	if ((filter->code && filter->code->open(stage, &err)) ||
	    (filter->start && filter->start(stage, &err)))
		fail_to_start(&run, files, &err);
	else
		run_filter(&run, files);
	if (filter->code && stage->programs)
		filter->code->close(stage->programs);
	findings_free(&stage->findings);
	shards_free(&run.shards);
	suspect_rows_free(&run.suspect);
	table_free(run.table);
	return stage_exit(stage->out, run.has_failed ? &run.failure : NULL);
}

struct simple_filter {
	const char *type;
	int (*change)(struct table *t, void *arg, struct error *err);
	void *arg;
};

static enum filter_verdict change_table(struct stage *stage, struct table *t, struct error *err)
{
	const struct simple_filter *f = stage->arg;

	return streq(t->type, f->type) && f->change(t, f->arg, err) ? FILTER_FAIL : FILTER_PASS;
}

int filter_run(char **files, const char *type,
	       int (*change)(struct table *t, void *arg, struct error *err), void *arg)
{
	bool needs_decoded = !streq(type, "chunk") && !type_is_context(type);
	const struct filter filter = { .refuses = needs_decoded ? ROWS_CHUNK : 0,
				       .table = change_table };

	return filter_loop(files, &filter, &(struct simple_filter){ type, change, arg });
}
