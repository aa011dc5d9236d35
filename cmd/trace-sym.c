/* trace-sym: name the function, source line and variable of each row. */
#include "analysis/names/annotate.h"
#include "stream/findings_io.h"
#include "stream/reorder.h"
#include "tool/filter.h"

#include <sys/stat.h>

enum { STRIPPED_SHOWN = 5 };

struct run {
	struct annotator annotator;
	struct findings heard; /* from earlier stages, in this section */
	size_t stripped_told;
	bool saw_data, saw_packets, saw_sums_without_image;
};

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct run *run = stage->arg;

	(void)err;
	run->annotator.programs = stage->programs;
	if (streq(t->type, "finding")) {
		findings_read(&run->heard, t);
	} else if (!type_is_context(t->type)) {
		run->saw_data = true;
		run->saw_packets |= streq(t->type, "packet");
		run->saw_sums_without_image |= streq(t->type, "stat") && !table_field(t, "image");
		annotate(&run->annotator, t);
		reorder_keep_columns(t);
	}
	return FILTER_PASS;
}

static bool was_heard(const struct run *run, const struct finding *f)
{
	VEC_EACH(heard, &run->heard.list)
		if (heard->severity > SEVERITY_NOTE && streq(heard->code, f->code) &&
		    (!heard->source || streq(heard->source, f->source)))
			return true;
	return false;
}

/* Names need less than a decoder does. */
static const char *advice_for(const struct run *run, const struct finding *f)
{
	if (run->saw_sums_without_image && streq(f->code, "image-missing"))
		return "Put trace-sym before trace-stat, or add image to its keys, or pass --symfs here too.";
	if (streq(f->code, "kernel-missing"))
		return "For names in the kernel, pass vmlinux with --image, or a folder that holds its kallsyms with --kcore.";
	if (streq(f->code, "jit-code"))
		return "Have the runtime write /tmp/perf-PID.map, and pass its folder with --symdir.";
	return f->advice;
}

/* Rows without names are still all there, so a missing file is only a note here. */
static void report_missing(struct run *run, struct stage *stage)
{
	struct findings missing = { 0 };

	programs_report(stage->programs, &missing);
	VEC_EACH(f, &missing.list) {
		const struct finding_kind kind = { f->code, SEVERITY_NOTE, advice_for(run, f) };

		if (!stage->failure && !was_heard(run, f))
			findings_raise(&stage->findings, &kind, f->source, 1, UNKNOWN, "%s",
				       f->text)
				->print = FINDING_PRINT_ALWAYS;
	}
	findings_free(&missing);
}

static void report_stripped(struct run *run)
{
	const struct sites *sites = &run->annotator.sites;

	for (; run->stripped_told < keyset_count(&sites->stripped); run->stripped_told++)
		if (run->stripped_told < STRIPPED_SHOWN)
			tool_warn(
				"%s is stripped, so some rows have no sym; pass its debug file or an unstripped copy with --symdir",
				(const char *)keyset_key(&sites->stripped,
							 (uint32_t)run->stripped_told));
		else if (run->stripped_told == STRIPPED_SHOWN)
			tool_warn(
				"more files are stripped; trace-filter '!has(sym)' | trace-stat --by dso lists them");
}

static int end_capture(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	(void)err;
	report_missing(run, stage);
	if (!stage->failure)
		report_stripped(run);
	findings_free(&run->heard);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct filter filter = { .code = &filter_programs,
					      .refuses = ROWS_CHUNK,
					      .table = take_table,
					      .section_end = end_capture };
	struct run run = { 0 };
	struct sites *sites = &run.annotator.sites;
	const struct opt opts[] = {
		OPT_OPTIONAL("source", &sites->source_folder, "DIR",
			     "add the text of each source line, from under DIR if given"),
		OPT_FLAG(0, "no-lines", &sites->no_lines, "add names only, and read no DWARF"),
		OPT_FLAG(0, "mangled", &sites->mangled,
			 "leave sym and data_sym as the symbol table has them"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\n"
				 "Adds the function, source line and variable to each row.");
	const char *folder = sites->source_folder;
	struct stat st;

	if (folder && sites->no_lines)
		tool_usage_error("--source needs the lines that --no-lines leaves out");
	if (folder && *folder && (stat(folder, &st) || !S_ISDIR(st.st_mode)))
		tool_usage_error("--source=%s: no such folder", folder);
	int status = filter_loop(files, &filter, &run);

	if (status == EXIT_SUCCESS && run.saw_data && !run.annotator.saw_binary)
		tool_warn("no row has both dso and off, so nothing was named%s",
			  run.saw_packets ? "; run the decoder without --packets" : "");
	annotator_free(&run.annotator);
	return status;
}
