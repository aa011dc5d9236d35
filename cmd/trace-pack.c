/* trace-pack: bundle captures with the files that their rows need. */
#include "capture/output_guard.h"
#include "export/pack.h"
#include "files/output_file.h"
#include "tool/filter.h"

#include <stdio.h>
#include <unistd.h>

static const char *output;
static char **captures;
static struct output_file *file;
static struct pack *pack;

static int start(struct stage *stage, struct error *err)
{
	if (!(file = output_file_open(output, err)))
		return -1;
	/* Like the captures that perf writes, it may hold the kernel's memory and addresses. */
	output_file_keep_private(file);
	pack = pack_new(stage->programs, output_file_fd(file), output);
	return 0;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	(void)stage;
	(void)err;
	pack_add_rows(pack, t);
	return FILTER_DROP;
}

static int end_section(struct stage *stage, struct error *err)
{
	(void)stage;
	(void)err;
	pack_end_section(pack);
	return 0;
}

static int commit(struct stage *stage, struct error *err)
{
	struct buf list = { 0 };
	int status = 0;

	(void)stage;
	for (char **path = captures; *path && !status; path++)
		status = pack_add_capture(pack, *path, err);
	if (!status && !(status = pack_finish(pack, &list, err))) {
		status = output_file_commit(file, err);
		file = NULL;
	}
	if (!status)
		fputs(buf_string(&list), stderr);
	buf_free(&list);
	return status;
}

int main(int argc, char **argv)
{
	static const struct filter filter = {
		.output = FILTER_NO_STREAM,
		.findings = FINDINGS_SUMMARY,
		.code = &filter_programs,
		.takes = ROWS_FLOW | ROWS_SPE,
		.refuses = ROWS_CHUNK | ROWS_PACKET,
		.start = start,
		.table = take_table,
		.section_end = end_section,
		.commit = commit,
	};
	const struct opt opts[] = {
		OPT_STRING('o', "output", &output, "FILE", "the .tar.zst to write"),
		OPT_IMAGES,
		OPT_END,
	};
	struct error err;

	captures =
		opt_parse(argc, argv, opts,
			  "capture ...\n"
			  "Bundle captures with the files that the rows on standard input need.");
	if (!output || !*output)
		tool_usage_error("name the archive with -o FILE.tar.zst");
	if (!*captures)
		tool_usage_error("name the capture to pack; a pipe must be saved in a file first");
	tool_refuse_terminal(output, "an archive");
	if (output_guard(output, captures, &err) || output_guard_input(output, "-", &err))
		tool_usage_error("%s", err.text);
	int status = filter_loop((char *[]){ NULL }, &filter, NULL);

	if (pack)
		pack_free(pack);
	output_file_abandon(file);
	return status;
}
