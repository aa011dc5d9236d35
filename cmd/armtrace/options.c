#include "options.h"

#include "recipes.h"

#include "tool/messages.h"
#include "tool/probe_options.h"

#include <ctype.h>
#include <unistd.h>

enum { GROUP_OPTIONS_MAX = 6, NUMBER_MAX = 999999999 };

/* Rows in the order of --help. Several may be of one group. One with no options ends them. */
struct option_row {
	enum option_group group;
	const char *heading; /* of its section in --help */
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

static bool takes_function(const struct recipe *recipe)
{
	return streq(recipe->operands, "FUNC");
}

static const char *usage(const struct recipe *recipe)
{
	static const enum capture_trace kinds[] = { CAPTURE_ANY, CAPTURE_CORESIGHT, CAPTURE_SPE };
	static const char *const titles[] = { "both kinds of trace", "CoreSight", "SPE" };
	const char *text = "RECIPE [file ...]\n"
			   "Answer a common question about CoreSight or SPE captures.\n"
			   "armtrace RECIPE --help shows all the options of one recipe.\n";

	if (recipe)
		return word_printf("%s %s%s\n%c%s.", recipe->name, recipe->operands,
				   takes_function(recipe) ? " [file ...]"
				   : *recipe->operands	  ? ""
							  : "[file ...]",
				   toupper(*recipe->help), recipe->help + 1);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		text = word_printf("%s\n%sFor %s:", text, i ? "\n" : "", titles[i]);
		for (recipe = recipes; recipe->name; recipe++)
			if (recipe->needs == kinds[i])
				text = word_printf(
					"%s\n  %-15s%s", text,
					word_printf("%s %s", recipe->name, recipe->operands),
					recipe->help);
	}
	return text;
}

static void take_operands(struct request *r, char **operands)
{
	if (!r->recipe || !*operands)
		tool_usage_error("name a recipe, such as info or top");
	if (takes_function(r->recipe) && (!(r->function = *++operands) || !*r->function))
		tool_usage_error("%s needs a function, and then the captures", r->recipe->name);
	while (*++operands) {
		const char *file = *operands;

		/* No stage must take it for an option. */
		WORDS_ADD(&r->files, file[0] == '-' && file[1] ? word_printf("./%s", file) : file);
	}
	if (takes_pair(r->recipe) && r->files.len != 2)
		tool_usage_error("%s needs two captures, %s", r->recipe->name, r->recipe->operands);
	if (takes_pair(r->recipe) && streq(r->files.at[0], "-") && streq(r->files.at[1], "-"))
		tool_usage_error("only one of the two can be standard input");
}

/* Words with spaces between them, as --help and the shell's completion want them. */
static const char *as_choices(const char *words)
{
	const char *space = strchr(words, ' ');

	return space ? word_printf("%.*s|%s", (int)(space - words), words, as_choices(space + 1))
		     : words;
}

static const char *weights_of(const struct recipe *recipe)
{
	if (streq(recipe->name, "annotate"))
		return "insns samples";
	return recipe->needs == CAPTURE_CORESIGHT ? "insns cycles time"
						  : "insns cycles time samples latency";
}

/* Whether --help lists the group. A recipe's has only what can matter to it. */
static bool is_listed(const struct recipe *recipe, enum option_group group)
{
	if (!recipe)
		return group == OPTIONS_GENERAL || group == OPTIONS_NARROWING ||
		       group == OPTIONS_IMAGES;
	if (group == OPTIONS_UNITS || group == OPTIONS_ENGINE || group == OPTIONS_PROBE)
		return recipe->needs != CAPTURE_SPE;
	if (group == OPTIONS_KIND)
		return recipe->needs == CAPTURE_ANY;
	return group != OPTIONS_CORES || recipe->needs != CAPTURE_CORESIGHT;
}

/* Where a shared option means something else for one recipe. NULL if it is of no use there. */
static const struct {
	const char *recipe, *option, *help;
} own_help[] = {
	{ "last", "count", "rows for each thread (default 50)" },
	{ "slowest", "count", "how many calls to show (default 3)" },
	{ "profile", "output", "write here; a folder gets a file for each binary" },
	{ "cover", "output", "write here; a folder gets a file for each binary" },
	{ "cover", "base", NULL },
	{ "diverge", "time", NULL },
	{ "diverge", "where", NULL },
	{ "interrupts", "in", NULL },
};

static void describe_for(struct opt *o, const struct recipe *recipe)
{
	if (streq(o->name, "format")) {
		o->argument = as_choices(recipe->formats);
		o->help = *recipe->formats ? "the format of the output" : NULL;
	}
	if (streq(o->name, "weight"))
		o->argument = as_choices(weights_of(recipe));
	if ((streq(o->name, "no-pager") && recipe->takes & NEVER_PAGED) ||
	    (streq(o->name, "skip") && recipe->needs == CAPTURE_SPE))
		o->help = NULL;
	for (size_t i = 0; i < COUNT_OF(own_help); i++)
		if (streq(own_help[i].recipe, recipe->name) && streq(own_help[i].option, o->name))
			o->help = own_help[i].help;
}

static bool wants_data_dir;
static const struct opt DATA_DIR = OPT_FLAG(0, "data-dir", &wants_data_dir,
					    "print where the samples and the Python module are");

/* The options of one recipe; or for NULL, those that are no recipe's own. The caller frees them. */
static struct opt *options_of(const struct recipe *recipe, const struct option_row *rows)
{
	VEC(struct opt) opts = { 0 };

	for (const struct opt *o = recipe ? recipe->options : NULL; o && o->kind; o++)
		VEC_PUSH(&opts, *o);
	for (; rows->opts->kind; rows++) {
		if (recipe && rows->group < OPTIONS_GENERAL && !(recipe->takes & 1u << rows->group))
			continue;
		for (const struct opt *o = rows->opts; o->kind; o++) {
			struct opt shown = *o;

			if (recipe)
				describe_for(&shown, recipe);
			shown.heading = rows->heading;
			shown.help = is_listed(recipe, rows->group) ? shown.help : NULL;
			VEC_PUSH(&opts, shown);
		}
	}
	if (!recipe)
		VEC_PUSH(&opts, DATA_DIR);
	VEC_PUSH(&opts, (struct opt)OPT_END);
	return opts.at;
}

/* Whether the recipe has the option, which is -x or --name. If so, `*found` is a copy. */
static bool recipe_has(const struct recipe *recipe, const struct option_row *rows,
		       const char *option, struct opt *found)
{
	struct opt *opts = options_of(recipe, rows), *o = opts;

	while (o->kind && !(option[1] == '-' ? streq(option + 2, o->name) : option[1] == o->letter))
		o++;
	*found = *o;
	free(opts);
	return found->kind;
}

/*
 * Whether the option takes a value: for this recipe, or while that is unknown, for the first that
 * has it. Exits if it is only for other recipes.
 */
static bool needs_value(const struct recipe *recipe, const struct option_row *rows,
			const char *option)
{
	const char *others = "";
	struct opt o;

	if (recipe && recipe_has(recipe, rows, option, &o))
		return o.argument && o.kind != OPT_IS_OPTIONAL;
	for (const struct recipe *other = recipes; other->name; other++) {
		if (!recipe_has(other, rows, option, &o))
			continue;
		if (!recipe)
			return needs_value(other, rows, option);
		others = word_printf("%s %s", others, other->name);
	}
	if (*others)
		tool_usage_error("%s is not for %s, only for:%s", option, recipe->name, others);
	return false;
}

/* Goes through the options as the parser will, and returns the first operand or NULL. */
static const char *skim(const struct recipe *recipe, const struct option_row *rows, char **argv)
{
	const char *first = NULL;

	for (const char *word; (word = *++argv);) {
		bool value_follows = false;

		if (streq(word, "--"))
			return first ? first : argv[1];
		if (word[0] != '-' || !word[1]) {
			if (!recipe)
				return word;
			first = first ? first : word;
		} else if (word[1] == '-') {
			const char *option = word_printf("%.*s", (int)strcspn(word, "="), word);

			value_follows = needs_value(recipe, rows, option) && !strchr(word, '=');
		} else {
			while (*++word && !needs_value(recipe, rows, word_printf("-%c", *word)))
				;
			value_follows = *word && !word[1];
		}
		argv += value_follows && argv[1];
	}
	return first;
}

/* The recipe says which options there are, but options may come before it. */
static const struct recipe *find_recipe(const struct option_row *rows, char **argv)
{
	const char *name = skim(NULL, rows, argv);

	for (const struct recipe *recipe = recipes; name && recipe->name; recipe++) {
		if (streq(recipe->name, name)) {
			skim(recipe, rows, argv);
			return recipe;
		}
	}
	if (name)
		tool_usage_error("unknown recipe '%s'", name);
	return NULL;
}

static bool is_among(const char *word, const char *words)
{
	return !strchr(word, ' ') && strstr(word_printf(" %s ", words), word_printf(" %s ", word));
}

static void check_format(const struct request *r)
{
	const char *name = r->recipe->name, *formats = r->recipe->formats;

	if (!r->format && r->recipe->takes & NEEDS_FORMAT)
		tool_usage_error("%s needs -f and one of: %s", name, formats);
	if (r->format && !is_among(r->format, formats))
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

static char **parse_rows(struct request *r, const struct option_row *rows, int argc, char **argv)
{
	r->recipe = find_recipe(rows, argv);
	struct opt *opts = options_of(r->recipe, rows);

	unsetenv("POSIXLY_CORRECT"); /* it would end the options at the recipe's name */
	char **operands = opt_parse(argc, argv, opts, usage(r->recipe));

	free(opts);
	for (; rows->opts->kind; rows++)
		for (const struct opt *o = rows->opts; o->kind; o++)
			spell(&r->given[rows->group], o);
	/* The parser has moved the options to the front. */
	for (char **word = argv + 1; word < operands; word++)
		WORDS_ADD(&r->typed, *word);
	return operands;
}

void options_parse(struct request *r, int argc, char **argv)
{
	const char *count = NULL, *jobs = NULL, *shards = NULL;
	static struct string_list binaries, prefixes, units, cpus, cores;
	static struct probe_options probe;
	const char *decoding = "Decoding", *running = "Running";
	bool coresight = false, spe = false;
	/* clang-format off */
	const struct option_row rows[] = {
		{ OPTIONS_GENERAL, NULL, {
			OPT_STRING('f', "format", &r->format, "FORMAT", "text, csv, tsv or jsonl for rows; see RECIPE --help"),
			OPT_STRING('o', "output", &r->output, "FILE", "write here") } },
		{ OPTIONS_COUNT, NULL, {
			OPT_STRING('c', "count", &count, "N", "how many rows to show (default 20)") } },
		{ OPTIONS_BY, NULL, {
			OPT_STRING(0, "by", &r->by, "EXPR,...", "group a table by these keys instead") } },
		{ OPTIONS_WEIGHT, NULL, {
			OPT_STRING(0, "weight", &r->weight, "WEIGHT", "what to add up") } },
		{ OPTIONS_CALLS, NULL, {
			OPT_STRING(0, "min-duration", A_STRING, "TIME", "leave out shorter calls, such as 10us"),
			OPT_STRING(0, "max-depth", A_STRING, "N", "leave out deeper calls") } },
		{ OPTIONS_SOURCE, NULL, {
			OPT_OPTIONAL("source", &r->source, "DIR", "show the source text, and look for it in DIR first") } },
		{ OPTIONS_INLINES, NULL, {
			OPT_FLAG(0, "inlines", A_FLAG, "show inlined functions too") } },
		{ OPTIONS_PROFILE, NULL, {
			OPT_LIST('b', "binary", &binaries, "NAME", "only this binary"),
			OPT_STRING(0, "base", A_STRING, "BASE", "what the addresses of a profile count from"),
			OPT_LIST(0, "source-prefix", &prefixes, "OLD=NEW", "rewrite the paths of source files in coverage") } },
		{ OPTIONS_NARROWING, "Narrowing", {
			OPT_STRING(0, "time", &r->narrowing.time, "FROM,TO", "only this window, in seconds; either may be empty"),
			OPT_LIST(0, "pid", &r->narrowing.pids, "N,...", "only these processes"),
			OPT_LIST(0, "tid", &r->narrowing.tids, "N,...", "only these threads"),
			OPT_LIST(0, "comm", &r->narrowing.comms, "NAME", "only threads of this name"),
			OPT_STRING(0, "in", &r->narrowing.inside, "FUNC", "only what ran under this function, or samples in it"),
			OPT_STRING(0, "where", &r->narrowing.where, "EXPR", "only rows for which this holds") } },
		{ OPTIONS_IMAGES, "Where the traced code is", { OPT_IMAGES } },
		{ OPTIONS_RAW, decoding, {
			OPT_OPTIONAL("raw", &r->raw, "FRAMING", "the input is a bare buffer"),
			OPT_STRING(0, "skip", A_STRING, "N", "its trace starts after N bytes, as for cs-split") } },
		{ OPTIONS_UNITS, decoding, {
			OPT_LIST(0, "unit", &units, "UNIT", "the trace unit that wrote it, as for cs-idmap"),
			OPT_LIST(0, "cpu", &cpus, "ID:CPU", "this trace ID belongs to this CPU, as for cs-idmap"),
			OPT_STRING(0, "hw-id", A_STRING, "LAYOUT", "the layout of HW_ID records, as for cs-idmap") } },
		{ OPTIONS_ENGINE, decoding, {
			OPT_STRING(0, "engine", &r->engine, "ENGINE", "native or opencsd, as for cs-decode"),
			OPT_FLAG(0, "trust-time", A_FLAG, "take timestamps to be the kernel's, as for cs-decode") } },
		{ OPTIONS_PROBE, decoding, { OPT_PROBE(&probe) } },
		{ OPTIONS_CORES, decoding, {
			OPT_LIST(0, "core", &cores, "[CPU:]NAME", "the core that took SPE samples, as for spe-decode") } },
		{ OPTIONS_KIND, decoding, {
			OPT_FLAG(0, "coresight", &coresight, "the input is CoreSight trace; do not look"),
			OPT_FLAG(0, "spe", &spe, "the input is SPE; do not look") } },
		{ OPTIONS_JOBS, running, {
			OPT_STRING(0, "hosts", &r->hosts, "LIST", "run jobs on these machines, through ssh"),
			OPT_STRING(0, "resume", &r->resume, "DIR", "keep the jobs' results in DIR, and use them again") } },
		{ OPTIONS_SHARDS, running, {
			OPT_STRING(0, "shards", &shards, "N", "cut each capture into N jobs") } },
		{ OPTIONS_GENERAL, running, {
			OPT_STRING('j', "jobs", &jobs, "N", "use N threads for one capture, or run N jobs at once"),
			OPT_FLAG('n', "dry-run", &r->dry_run, "print the pipeline instead of running it"),
			OPT_FLAG(0, "no-pager", &r->no_pager, "write straight to the terminal") } },
		{ 0 },
	};
	/* clang-format on */

	*r = (struct request){ 0 };
	char **operands = parse_rows(r, rows, argc, argv);

	if (wants_data_dir)
		return;
	r->count = number("-c", count, NUMBER_MAX);
	r->jobs = number("-j", jobs, NUMBER_MAX);
	r->shards = number("--shards", shards, SHARDS_MAX);
	narrowing_settle(&r->narrowing);
	take_operands(r, operands);
	check_format(r);
	if (wants_pprof(r) && !r->dry_run)
		tool_refuse_terminal(r->output, "a binary profile");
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
	if (r->given[OPTIONS_PROBE].len)
		return r->given[OPTIONS_PROBE].at[0];
	return r->given[OPTIONS_UNITS].len ? r->given[OPTIONS_UNITS].at[0] : NULL;
}

static void check_weight(const struct request *r)
{
	const char *weights =
		r->kind == CAPTURE_SPE ? "samples latency" : "insns cycles time samples";

	if (r->weight && !is_among(r->weight, weights))
		tool_usage_error("%s trace has no weight '%s', only: %s",
				 capture_trace_name(r->kind), r->weight, weights);
}

void options_check_kind(const struct request *r)
{
	const char *option = r->kind == CAPTURE_ANY ? NULL : foreign_option(r);

	if (option)
		tool_usage_error("%s is not for %s trace", option, capture_trace_name(r->kind));
	check_weight(r);
}
