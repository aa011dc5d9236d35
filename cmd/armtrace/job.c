#include "job.h"

#include "children.h"
#include "print.h"
#include "recipes.h"
#include "resume.h"
#include "run.h"

#include "base/file.h"
#include "stream/reader.h"
#include "tool/messages.h"
#include "tool/opt.h"
#include "tool/stage.h"

#include <fcntl.h>
#include <unistd.h>

/* "SHARD/SHARDS", and then a + if the file is one of many. */
#define JOB_VARIABLE "ARMTRACE_JOB"

enum { BLOCK_BYTES = 1 << 16 };

static int new_spill(struct error *err)
{
	struct spill spill = { 0 };

	return spill_append(&spill, "", 0, err) ? -1 : spill_take(&spill);
}

static int copy_file(int from, int to)
{
	char block[BLOCK_BYTES];
	uint64_t done = 0;
	ssize_t n;

	while ((n = file_read_at(from, block, sizeof(block), done)) > 0 &&
	       !file_write(to, block, (size_t)n))
		done += (uint64_t)n;
	return n ? -1 : 0;
}

/*
 * A capture with nothing usable is a failure, but no shard can tell that. So the first also runs
 * the plain decoder, which stops at the first usable row, or else says what is wrong.
 */
static int run_stages(const struct plan *plan, const struct share *share, int out,
		      struct error *err)
{
	struct pipeline stages = plan_share(plan, share), probe = plan_probe(plan, share);
	struct run_files files = run_standard_files();
	int status = EXIT_SUCCESS;

	if (share->shard == 1 && share->shards > 1) {
		files.out = open("/dev/null", O_WRONLY | O_CLOEXEC);
		if ((files.messages = new_spill(err)) < 0)
			return -1;
		status = run_pipeline(&probe, files);
		if (status)
			copy_file(files.messages, STDERR_FILENO);
		else
			files.messages = STDERR_FILENO;
	}
	files.out = out;
	int own = run_pipeline(&stages, files);

	return MAX(status, own);
}

int job_run(const struct plan *plan, const struct share *share)
{
	struct error err;
	int status, out = new_spill(&err), log = -1;

	if (out < 0 || (log = resume_start_log(share->file, &err)) < 0 ||
	    (status = run_stages(plan, share, out, &err)) < 0)
		return tool_fail(&err);
	children_release_signals();
	struct writer *w = writer_to_fd(STDOUT_FILENO, "the result of a job");

	writer_begin(w);
	writer_row(w, "job");
	writer_set(w, "status", value_int(status));
	writer_set(w, "bytes", value_int(lseek(out, 0, SEEK_END)));
	if (!status)
		resume_write_files(w, log, share->file, plan->request->resume);
	if (stage_exit(w, NULL))
		return EXIT_FAILURE;
	if (!copy_file(out, STDOUT_FILENO))
		return EXIT_SUCCESS;
	error_errno(&err, "cannot write to the result of a job");
	return tool_fail(&err);
}

const char *job_remote_command(const struct request *r, const struct share *share)
{
	struct words command = { 0 };

	WORDS_ADD(&command, "armtrace", word_printf("--%s", capture_trace_name(r->kind)));
	words_add(&command, r->typed.at);
	WORDS_ADD(&command, r->recipe->name, r->function);
	WORDS_ADD(&command, share->file);
	return word_printf("%s" JOB_VARIABLE "=%u/%u%s exec %s", shell_remote_prefix(r),
			   share->shard, share->shards, share->one_of_many ? "+" : "",
			   shell_command(&command));
}

bool job_is_ours(const struct request *r, struct share *share)
{
	const char *text = getenv(JOB_VARIABLE);
	uint64_t shard, shards;

	if (!text)
		return false;
	if (r->files.len != 1 || !r->hosts)
		tool_usage_error(JOB_VARIABLE " is set, but this is not a job of --hosts");
	opt_share(word_printf("%.*s", (int)strcspn(text, "+"), text), &shard, &shards);
	*share = (struct share){ r->files.at[0], (unsigned)shard, (unsigned)shards,
				 .one_of_many = strchr(text, '+') };
	return true;
}

/* Reads the first section. Returns the job's status, and how many bytes should follow. */
static int read_head(struct reader *reader, struct table *t, bool check_files, uint64_t *bytes)
{
	int status = EXIT_FAILURE;
	enum read_event event;
	struct error err;

	while ((event = reader_next(reader, t, &err)) == READ_BEGIN || event == READ_TABLE) {
		if (event == READ_TABLE && t->rows && streq(t->type, "job")) {
			status = (int)value_uint_or(table_get(t, "status", 0), EXIT_FAILURE);
			*bytes = value_uint_or(table_get(t, "bytes", 0), 0);
		} else if (event == READ_TABLE && check_files && !resume_files_hold(t)) {
			break;
		}
	}
	return event == READ_END ? status : -1;
}

static bool has_data(struct table *t)
{
	/* trace-stat states its query even if it has no groups. */
	bool is_query = table_field(t, "query") && t->field_count == 2;

	return t->rows && !type_is_context(t->type) && !is_query;
}

/* Whether the output ends well. Copies it if `to` is given. `has_rows` may be NULL too. */
static bool read_output(struct reader *reader, struct table *t, struct writer *to, bool *has_rows)
{
	bool in_section = false;
	enum read_event event;
	struct error err;

	while ((event = reader_next(reader, t, &err)) != READ_DONE && event != READ_FAILED) {
		in_section = event != READ_END;
		if (to && event == READ_BEGIN)
			writer_begin(to);
		if (to && event == READ_TABLE)
			writer_table(to, t);
		if (has_rows && event == READ_TABLE)
			*has_rows |= has_data(t);
		if (to && event == READ_END)
			writer_end(to, NULL);
	}
	if (to && in_section)
		writer_end(to, NULL);
	return event == READ_DONE;
}

static int read_result(const char *path, bool check_files, struct writer *to, bool *has_rows)
{
	struct error err;
	struct reader reader = reader_of(input_open(path, &err));
	uint64_t bytes = 0;

	if (!reader.in)
		return EXIT_FAILURE;
	struct table *t = table_new();
	int status = read_head(&reader, t, check_files, &bytes);
	uint64_t end = input_offset(reader.in) + bytes;

	if (status < 0 || !read_output(&reader, t, to, has_rows) || input_offset(reader.in) != end)
		status = MAX(status, EXIT_FAILURE);
	table_free(t);
	input_close(reader.in);
	return status;
}

int job_result_status(const char *path, bool *has_rows)
{
	return read_result(path, false, NULL, has_rows);
}

bool job_result_holds(const char *path)
{
	return read_result(path, true, NULL, NULL) == EXIT_SUCCESS;
}

void job_result_copy(const char *path, struct writer *to)
{
	read_result(path, false, to, NULL);
}
