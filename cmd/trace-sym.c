/* trace-sym: name the function, source line and variable of each row. */
#include "analysis/names/names.h"
#include "base/path.h"
#include "tool/filter.h"

#include <sys/stat.h>
#include <unistd.h>

enum { STRIPPED_SHOWN = 5 };

struct run {
	struct names_options options;
	struct names *names;
	uint32_t stripped_told;
	bool saw_data, saw_places, saw_packets;
};

static int start(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	(void)err;
	run->names = names_new(stage->programs, &run->options);
	return 0;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct run *run = stage->arg;

	(void)err;
	/* Messages and exceptions lie in no binary. */
	run->saw_data |=
		!type_is_context(t->type) && (!streq(t->type, "flow") || table_field(t, "start"));
	run->saw_packets |= streq(t->type, "packet");
	enum names_outcome outcome = names_add(run->names, t, stage->out);

	run->saw_places |= outcome != NAMES_NO_PLACES;
	return outcome == NAMES_WRITTEN ? FILTER_DROP : FILTER_PASS;
}

/* On a terminal, a message for each would bury the result. */
static void warn_briefly_of_stripped(struct names *names)
{
	const char *first = names_next_stripped(names);
	size_t more = 0;

	while (names_next_stripped(names))
		more++;
	if (more)
		tool_warn(
			"%s and %zu more are stripped, so some functions have no names; pass their debug files with --symdir",
			path_base(first), more);
	else if (first)
		tool_warn(
			"%s is stripped, so some functions have no names; pass its debug file with --symdir",
			path_base(first));
}

static int end_section(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	const char *path;

	(void)err;
	names_report(run->names, stage->failure ? NULL : &stage->findings);
	if (!stage->failure && terminal_of(STDERR_FILENO).width)
		warn_briefly_of_stripped(run->names);
	while (!stage->failure && (path = names_next_stripped(run->names))) {
		if (run->stripped_told < STRIPPED_SHOWN)
			tool_warn(
				"%s is stripped, so some of its functions have no names; pass its debug file or an unstripped copy with --symdir",
				path);
		if (run->stripped_told++ == STRIPPED_SHOWN)
			tool_warn(
				"more files are stripped; they are the ones whose functions are called FILE+0xOFFSET");
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct filter filter = { .code = &filter_programs,
					      .refuses = ROWS_CHUNK,
					      .start = start,
					      .table = take_table,
					      .section_end = end_section };
	struct run run = { 0 };
	unsigned split = NAMES_SPLIT_NONE;
	const struct opt opts[] = {
		OPT_OPTIONAL("source", &run.options.source_folder, "DIR",
			     "add the text of each source line, from under DIR if given"),
		OPT_CHOICE(0, "split", &split, "sym|line", "cut each range where this changes"),
		OPT_FLAG(0, "no-lines", &run.options.no_lines, "add names only, and read no DWARF"),
		OPT_FLAG(0, "members", &run.options.members,
			 "name the member or element of a variable too"),
		OPT_FLAG(0, "mangled", &run.options.mangled,
			 "leave sym and data_sym as the symbol table has them"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\n"
				 "Adds the function, source line and variable to each row.");
	const char *folder = run.options.source_folder;
	struct stat st;

	run.options.split = split;
	if (split == NAMES_SPLIT_LINE && run.options.no_lines)
		tool_usage_error("--split line needs the lines that --no-lines leaves out");
	if (folder && run.options.no_lines)
		tool_usage_error("--source needs the lines that --no-lines leaves out");
	if (folder && *folder && (stat(folder, &st) || !S_ISDIR(st.st_mode)))
		tool_usage_error("--source=%s: no such folder", folder);
	int status = filter_loop(files, &filter, &run);

	if (status == EXIT_SUCCESS && run.saw_data && !run.saw_places)
		tool_warn("no row has both dso and off, so nothing was named%s",
			  run.saw_packets ? "; run the decoder without --packets" : "");
	if (run.names)
		names_free(run.names);
	return status;
}
