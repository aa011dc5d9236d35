#include "options.h"

#include "recipes.h"

#include "tool/messages.h"
#include "tool/opt.h"

#include <unistd.h>

enum { GROUP_OPTIONS_MAX = 6, NUMBER_MAX = 999999999 };

/* Rows in the order of --help. Several may be of one group. */
struct option_row {
	enum option_group group;
	struct opt opts[GROUP_OPTIONS_MAX + 1];
};

/* Room for the value of an option that is only passed on. */
#define A_FLAG (&(bool){ false })
#define A_STRING (&(const char *){ NULL })

static void spell_value(struct words *to, const struct opt *o, const char *value)
{
	if (!*value)
		tool_usage_error("--%s needs a value", o->name);
	WORDS_ADD(to, o->letter ? word_printf("-%c", o->letter) : word_printf("--%s", o->name),
		  value);
}

/* Adds the words that give a stage the option as we got it, if we did. */
static void spell(struct words *to, const struct opt *o)
{
	if (o->kind == OPT_IS_LIST) {
		VEC_EACH(value, o->to.list)
			spell_value(to, o, *value);
	} else if (o->kind == OPT_IS_FLAG) {
		if (*o->to.flag)
			WORDS_ADD(to, word_printf("--%s", o->name));
	} else if (*o->to.string && o->kind == OPT_IS_OPTIONAL) {
		WORDS_ADD(to, word_printf("--%s%s%s", o->name, **o->to.string ? "=" : "",
					  *o->to.string));
	} else if (*o->to.string) {
		spell_value(to, o, *o->to.string);
	}
}

static unsigned number(const char *option, const char *text, unsigned max)
{
	if (!text)
		return 0;
	unsigned long n = text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);

	if (n < 1 || n > max)
		tool_usage_error("%s takes a whole number from 1 to %u, not '%s'", option, max,
				 text);
	return (unsigned)n;
}

static const char *usage(void)
{
	const char *text = "RECIPE [file ...]\n"
			   "Answer a common question about CoreSight or SPE captures.\n";

	for (const struct recipe *recipe = recipes; recipe->name; recipe++)
		text = word_printf("%s\n  %-12s%s%s", text, recipe->name, recipe->help,
				   recipe->needs == CAPTURE_ANY	  ? ""
				   : recipe->needs == CAPTURE_SPE ? " (SPE)"
								  : " (CoreSight)");
	return text;
}

static void take_operands(struct request *r, char **operands)
{
	if (!*operands)
		tool_usage_error("name a recipe, such as info or top");
	for (r->recipe = recipes; !streq(r->recipe->name, *operands);)
		if (!(++r->recipe)->name)
			tool_usage_error("unknown recipe '%s'", *operands);
	while (*++operands) {
		const char *file = *operands;

		/* No stage must take it for an option. */
		WORDS_ADD(&r->files, file[0] == '-' && file[1] ? word_printf("./%s", file) : file);
	}
}

static void check_groups(const struct request *r)
{
	for (unsigned group = 0; group < OPTIONS_GENERAL; group++) {
		const char *others = "";

		if (!r->given[group].len || r->recipe->takes & 1u << group)
			continue;
		for (const struct recipe *other = recipes; other->name; other++)
			if (other->takes & 1u << group)
				others = word_printf("%s %s", others, other->name);
		const char *option = r->given[group].at[0];

		tool_usage_error("%.*s is not for %s, only for:%s", (int)strcspn(option, "="),
				 option, r->recipe->name, others);
	}
}

static void check_format(const struct request *r)
{
	const char *name = r->recipe->name, *formats = r->recipe->formats;

	if (!r->format && r->recipe->takes & NEEDS_FORMAT)
		tool_usage_error("%s needs -f and one of: %s", name, formats);
	if (r->format && (strchr(r->format, ' ') ||
			  !strstr(word_printf(" %s ", formats), word_printf(" %s ", r->format))))
		tool_usage_error("%s has no format '%s'%s%s", name, r->format,
				 *formats ? ", only: " : "", formats);
}

static void take_kind(struct request *r, bool coresight, bool spe)
{
	enum capture_trace needs = r->recipe->needs;

	if (coresight && spe)
		tool_usage_error("--coresight and --spe exclude each other");
	r->kind = coresight ? CAPTURE_CORESIGHT : spe ? CAPTURE_SPE : CAPTURE_ANY;
	if (needs != CAPTURE_ANY && r->kind != CAPTURE_ANY && r->kind != needs)
		tool_usage_error("%s needs %s trace", r->recipe->name, capture_trace_name(needs));
	if (r->raw && r->kind == CAPTURE_ANY)
		r->kind = needs != CAPTURE_ANY		? needs
			  : r->given[OPTIONS_CORES].len ? CAPTURE_SPE
							: CAPTURE_CORESIGHT;
}

static char **parse_rows(struct request *r, const struct option_row *rows, size_t count, int argc,
			 char **argv)
{
	VEC(struct opt) opts = { 0 };

	for (size_t i = 0; i < count; i++)
		for (const struct opt *o = rows[i].opts; o->kind; o++)
			VEC_PUSH(&opts, *o);
	VEC_PUSH(&opts, (struct opt)OPT_END);
	unsetenv("POSIXLY_CORRECT"); /* it would end the options at the recipe's name */
	char **operands = opt_parse(argc, argv, opts.at, usage());

	VEC_FREE(&opts);
	for (size_t i = 0; i < count; i++)
		for (const struct opt *o = rows[i].opts; o->kind; o++)
			spell(&r->given[rows[i].group], o);
	/* The parser has moved the options to the front. */
	for (char **word = argv + 1; word < operands; word++)
		WORDS_ADD(&r->typed, *word);
	return operands;
}

void options_parse(struct request *r, int argc, char **argv)
{
	const char *count = NULL, *jobs = NULL, *shards = NULL;
	static struct string_list binaries, prefixes, units, cpus, cores;
	bool coresight = false, spe = false;
	/* clang-format off */
	const struct option_row rows[] = {
		{ OPTIONS_GENERAL, {
			OPT_FLAG('n', "dry-run", &r->dry_run, "print the pipeline instead of running it"),
			OPT_STRING('f', "format", &r->format, "FORMAT", "text, csv or jsonl; for info, json; for profile, see above"),
			OPT_STRING('o', "output", &r->output, "FILE", "write here; for profile and cover it may be a folder") } },
		{ OPTIONS_COUNT, {
			OPT_STRING('c', "count", &count, "N", "rows of a table (default 20), or for each thread in last (50)") } },
		{ OPTIONS_BY, {
			OPT_STRING(0, "by", &r->by, "EXPR,...", "group a table by these keys instead") } },
		{ OPTIONS_BEFORE, {
			OPT_STRING(0, "before", &r->before, "FUNCTION", "for last: end at its latest call") } },
		{ OPTIONS_SOURCE, {
			OPT_OPTIONAL("source", A_STRING, "DIR", "for list and last: show the source text") } },
		{ OPTIONS_INLINES, {
			OPT_FLAG(0, "inlines", A_FLAG, "for stacks and timeline: show inlined functions too") } },
		{ OPTIONS_PROFILE, {
			OPT_LIST('b', "binary", &binaries, "NAME", "for profile and cover: only this binary"),
			OPT_STRING(0, "base", A_STRING, "BASE", "for profile: what addresses count from"),
			OPT_LIST(0, "source-prefix", &prefixes, "OLD=NEW", "for cover: rewrite the paths of source files") } },
		{ OPTIONS_IMAGES, { OPT_IMAGES } },
		{ OPTIONS_RAW, {
			OPT_OPTIONAL("raw", &r->raw, "FRAMING", "the input is a bare buffer"),
			OPT_STRING(0, "skip", A_STRING, "N", "its trace starts after N bytes, as for cs-split") } },
		{ OPTIONS_UNITS, {
			OPT_LIST(0, "unit", &units, "UNIT", "the trace unit that wrote it, as for cs-idmap"),
			OPT_LIST(0, "cpu", &cpus, "ID:CPU", "this trace ID belongs to this CPU, as for cs-idmap"),
			OPT_STRING(0, "hw-id", A_STRING, "LAYOUT", "the layout of HW_ID records, as for cs-idmap") } },
		{ OPTIONS_ENGINE, {
			OPT_STRING(0, "engine", &r->engine, "ENGINE", "native or opencsd, as for cs-decode"),
			OPT_FLAG(0, "trust-time", A_FLAG, "take timestamps to be the kernel's, as for cs-decode") } },
		{ OPTIONS_CORES, {
			OPT_LIST(0, "core", &cores, "[CPU:]NAME", "the core that took SPE samples, as for spe-decode") } },
		{ OPTIONS_GENERAL, {
			OPT_FLAG(0, "coresight", &coresight, "the input is CoreSight trace; do not look"),
			OPT_FLAG(0, "spe", &spe, "the input is SPE; do not look"),
			OPT_STRING('j', "jobs", &jobs, "N", "decode one capture with N threads, or N files at a time") } },
		{ OPTIONS_JOBS, {
			OPT_STRING(0, "hosts", &r->hosts, "LIST", "run jobs on these machines, through ssh"),
			OPT_STRING(0, "resume", &r->resume, "DIR", "keep each job's result in DIR, and use those that still hold") } },
		{ OPTIONS_SHARDS, {
			OPT_STRING(0, "shards", &shards, "N", "cut each capture into N jobs") } },
	};
	/* clang-format on */

	*r = (struct request){ 0 };
	char **operands = parse_rows(r, rows, COUNT_OF(rows), argc, argv);

	r->count = number("-c", count, NUMBER_MAX);
	r->jobs = number("-j", jobs, NUMBER_MAX);
	r->shards = number("--shards", shards, SHARDS_MAX);
	take_operands(r, operands);
	check_groups(r);
	check_format(r);
	take_kind(r, coresight, spe);
	if (!r->files.len && !r->dry_run && isatty(STDIN_FILENO))
		tool_usage_error("name a capture, or pipe one in");
}

/* The first option that the decoder of this kind of trace cannot honour, or NULL. */
static const char *foreign_option(const struct request *r)
{
	const struct words *raw = &r->given[OPTIONS_RAW];

	if (r->kind == CAPTURE_CORESIGHT)
		return r->given[OPTIONS_CORES].len ? "--core" : NULL;
	for (size_t i = 0; i < raw->len; i++)
		if (!streq(raw->at[i], "--raw"))
			return raw->at[i];
	/* spe-decode is native and trusts timestamps, so to ask for those changes nothing. */
	if (r->engine && !streq(r->engine, "native"))
		return "--engine";
	return r->given[OPTIONS_UNITS].len ? r->given[OPTIONS_UNITS].at[0] : NULL;
}

void options_check_kind(const struct request *r)
{
	const char *option = r->kind == CAPTURE_ANY ? NULL : foreign_option(r);

	if (option)
		tool_usage_error("%s is not for %s trace", option, capture_trace_name(r->kind));
}
