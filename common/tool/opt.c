#include "tool/opt.h"

#include "base/hash.h"
#include "base/progress.h"
#include "base/text.h"
#include "format/fit.h"
#include "tool/messages.h"

#include <assert.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum { OPT_MAX = 64, FIRST_LONG_CODE = 256, HELP_COLUMN = 26 };

struct image_options opt_images;

static _Noreturn void exit_after_printing(void)
{
	struct error err;

	if (!fflush(stdout) && !ferror(stdout))
		exit(EXIT_SUCCESS);
	error_errno(&err, "standard output");
	exit(tool_fail(&err));
}

static void add_option(const struct terminal *t, struct buf *out, const struct opt *o)
{
	size_t line = out->len;

	if (o->letter)
		buf_printf(out, "  -%c, --%s", o->letter, o->name);
	else
		buf_printf(out, "      --%s", o->name);
	if (o->argument)
		buf_printf(out, o->kind == OPT_IS_OPTIONAL ? "[=%s]" : " %s", o->argument);
	size_t width = out->len - line;

	terminal_paint(t, out, line, COLOUR_OPTION);
	if (width > HELP_COLUMN - 2) {
		buf_putc(out, '\n');
		line = out->len;
		width = 0;
	}
	buf_printf(out, "%*s%s", (int)(HELP_COLUMN - width), "", o->help);
	fit_end_line(t, out, line, HELP_COLUMN);
}

static _Noreturn void show_help(const struct opt *opts, const char *usage)
{
	struct terminal terminal = terminal_of(STDOUT_FILENO);
	struct buf start = { 0 }, out = { 0 };
	const char *heading = NULL;

	buf_printf(&start, "usage: %s [options] %s\n\n", tool_name(), usage);
	fit_add_lines(&terminal, &out, &start, 0);
	for (const struct opt *o = opts; o->kind; o++) {
		if (!o->help)
			continue;
		if (o->heading && o->heading != heading) {
			size_t line = out.len + 1;

			buf_printf(&out, "\n%s:", heading = o->heading);
			terminal_paint(&terminal, &out, line, COLOUR_HEADING);
			buf_putc(&out, '\n');
		}
		add_option(&terminal, &out, o);
	}
	fputs(buf_string(&out), stdout);
	buf_free(&start);
	buf_free(&out);
	exit_after_printing();
}

static unsigned choose(const struct opt *o, const char *word)
{
	const char *p = o->argument;

	assert(p);
	for (unsigned place = 0; *p; place++) {
		size_t len = strcspn(p, "|");

		if (len == strlen(word) && !memcmp(p, word, len))
			return place;
		p += len + (p[len] == '|');
	}
	tool_usage_error("--%s takes one of %s, not '%s'", o->name, o->argument, word);
}

static uint64_t number(const struct opt *o, const char *text)
{
	uint64_t n;

	if (!text_to_u64(text, &n) || n > o->max)
		tool_usage_error("--%s takes a whole number up to %" PRIu64 ", not '%s'", o->name,
				 o->max, text);
	return n;
}

static void store(const struct opt *o, const char *text)
{
	switch (o->kind) {
	case OPT_IS_FLAG:
		*o->to.flag = true;
		break;
	case OPT_IS_LIST:
		VEC_PUSH(o->to.list, text);
		break;
	case OPT_IS_CHOICE:
		*o->to.uint = choose(o, text);
		break;
	case OPT_IS_UINT:
		*o->to.uint = (unsigned)number(o, text);
		break;
	case OPT_IS_U64:
		*o->to.u64 = number(o, text);
		break;
	default:
		*o->to.string = text;
	}
}

static int code_of(const struct opt *opts, size_t i)
{
	return opts[i].letter ? opts[i].letter : FIRST_LONG_CODE + (int)i;
}

static void parse(int argc, char **argv, const struct opt *opts)
{
	struct option longs[OPT_MAX] = { 0 };
	char shorts[2 * OPT_MAX] = ":";
	size_t used = 1;

	for (size_t i = 0; opts[i].kind; i++) {
		int takes = opts[i].argument ? required_argument : no_argument;

		if (opts[i].kind == OPT_IS_OPTIONAL)
			takes = optional_argument;
		longs[i] = (struct option){ opts[i].name, takes, NULL, code_of(opts, i) };
		if (opts[i].letter)
			shorts[used++] = opts[i].letter;
		if (opts[i].letter && opts[i].argument)
			shorts[used++] = ':';
	}
	for (int code, which;
	     which = -1, (code = getopt_long(argc, argv, shorts, longs, &which)) != -1;) {
		if (code == ':')
			tool_usage_error("%s needs a value", argv[optind - 1]);
		if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE &&
		    !strchr(shorts, optopt))
			tool_usage_error("unknown option -%c", optopt);
		if (code == '?')
			tool_usage_error("unknown option %s", argv[optind - 1]);
		if (which >= 0) {
			/* Abbreviations would break scripts when an option is added. */
			const char *typed = argv[optind - 1 - (optarg == argv[optind - 1])];

			if (strcspn(typed + 2, "=") != strlen(opts[which].name))
				tool_usage_error("unknown option %s: is it --%s?", typed,
						 opts[which].name);
		}
		for (size_t i = 0; opts[i].kind; i++)
			if (code == code_of(opts, i))
				store(&opts[i], optarg ? optarg : "");
	}
}

char **opt_parse(int argc, char **argv, const struct opt *opts, const char *usage)
{
	bool help = false, version = false;
	const struct opt common[] = {
		OPT_FLAG(0, "strict", &tool_strict, "make any loss of trace a failure"),
		OPT_FLAG('h', "help", &help, "show this text"),
		OPT_FLAG(0, "version", &version, "show the version"),
		OPT_END,
	};
	struct opt all[OPT_MAX];
	size_t count = 0;

	/* A tool ends quietly when its reader leaves, whatever its parent did with the signal. */
	signal(SIGPIPE, SIG_DFL);
	/* A file size limit is reported like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	progress_listener = tool_progress;
	if (getrandom(&hash_seed, sizeof(hash_seed), GRND_NONBLOCK) < 0)
		hash_seed = (uintptr_t)argv;

	while (opts[count].kind)
		count++;
	assert(count + COUNT_OF(common) <= OPT_MAX);
	memcpy(all, opts, count * sizeof(*opts));
	memcpy(all + count, common, sizeof(common));
	parse(argc, argv, all);
	if (help)
		show_help(all, usage);
	if (version) {
		printf("%s (armtrace) %s\n", tool_name(), ARMTRACE_VERSION);
		exit_after_printing();
	}
	return argv + optind;
}

void opt_share(const char *text, uint64_t *k, uint64_t *n)
{
	const char *slash = strchr(text, '/');
	char *first = xmemdup(text, strcspn(text, "/"));
	bool valid = slash && text_to_u64(first, k) && text_to_u64(slash + 1, n) && *k && *k <= *n;

	free(first);
	if (!valid)
		tool_usage_error("a share is K/N, with K from 1 to N, not '%s'", text);
}
