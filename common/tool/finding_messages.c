#include "tool/finding_messages.h"

#include "base/path.h"
#include "base/text.h"
#include "format/fit.h"
#include "tool/messages.h"

#include <stdio.h>
#include <unistd.h>

/* A cause that struck more sources than this gets one line for the rest. */
enum { SOURCES_SHOWN = 5 };
enum { BRIEF_LINES = 2, BRIEF_INDENT = 2 };

/* The findings of one code, worst first. */
typedef VEC(const struct finding *) cause;

/* These have texts that are mostly addresses and paths. The names of the files follow `what`. */
static const struct gist {
	const struct finding_kind *kind;
	const char *what, *advice;
} gists[] = {
	{ &FINDING_IMAGE_MISSING, "No code was found for", "Pass it with --symfs or --image." },
	{ &FINDING_IMAGE_MISMATCH, "Only another build was found of", "Pass the one that ran." },
	{ &FINDING_IMAGE_SUSPECT, "The trace does not fit", "Is it the code that ran?" },
	{ &FINDING_KERNEL_MISSING, "No file was found for", "Pass vmlinux with --image." },
	{ &FINDING_VDSO_MISSING, "No code was found for", "armtrace pack saves it." },
};

static void print_in_full(const struct findings *set)
{
	size_t *shown = xcalloc(set->list.len, sizeof(*shown));
	struct keyset codes = { 0 };
	struct buf line = { 0 };

	VEC_EACH(f, &set->list) {
		if (f->print == FINDING_PRINT_NEVER)
			continue;
		size_t earlier = shown[keyset_add(&codes, f->code, strlen(f->code), NULL)]++;

		line.len = 0;
		finding_describe(f, earlier == 0, &line);
		if (earlier < SOURCES_SHOWN)
			tool_warn("%s", buf_string(&line));
	}
	for (uint32_t i = 0; i < keyset_count(&codes); i++)
		if (shown[i] > SOURCES_SHOWN)
			tool_warn("%s: %zu more like those above; trace-info lists them all",
				  (const char *)keyset_key(&codes, i), shown[i] - SOURCES_SHOWN);
	keyset_free(&codes);
	buf_free(&line);
	free(shown);
}

/* Makes the message anew from the text. Returns whether it is short enough. */
static bool compose(const struct terminal *t, struct buf *out, const struct finding *f,
		    const struct buf *text)
{
	out->len = 0;
	tool_add_name(t, out, COLOUR_DETAIL);
	size_t start = out->len;

	text_add_printable(out, f->code, strlen(f->code));
	buf_printf(out, " (%s):", severity_name(f->severity));
	terminal_paint(t, out, start, severity_colour(f->severity));
	buf_putc(out, ' ');
	text_add_printable(out, text->at, text->len);
	return fit_end_line(t, out, 0, BRIEF_INDENT) <= BRIEF_LINES;
}

/* The decoder sums up the files beyond some number in one finding, which has no source. */
static void add_gist(struct buf *text, const struct gist *gist, const cause *c, size_t most)
{
	size_t files = 0;

	buf_puts(text, gist->what);
	VEC_EACH(f, c)
		if ((*f)->source && files++ < most)
			buf_printf(text, "%s %s", files > 1 ? "," : "", path_base((*f)->source));
	if (files > most)
		buf_printf(text, " and %s%zu more", files < c->len ? "over " : "", files - most);
	else if (files < c->len)
		buf_puts(text, " and more");
	buf_printf(text, ". %s", gist->advice);
}

/* Names as many files as fit. False if the cause has no gist, or not even one name fits. */
static bool compose_gist(const struct terminal *t, struct buf *out, const cause *c)
{
	const struct gist *gist = NULL;
	struct buf text = { 0 };
	bool has_files = false, fits = false;

	for (size_t i = 0; i < COUNT_OF(gists); i++)
		gist = streq(gists[i].kind->code, c->at[0]->code) ? &gists[i] : gist;
	VEC_EACH(f, c)
		has_files |= (*f)->source != NULL;
	for (size_t most = SOURCES_SHOWN; gist && has_files && most && !fits; most--) {
		text.len = 0;
		add_gist(&text, gist, c, most);
		fits = compose(t, out, c->at[0], &text);
	}
	buf_free(&text);
	return fits;
}

/* The length without the last sentence, or else the last clause, or else the last word. */
static size_t shorter(const char *text, size_t len)
{
	static const char *const ends[] = { ". ", "; ", ", ", " " };

	for (size_t i = 0; i < COUNT_OF(ends); i++)
		for (size_t at = len; at--;)
			if (starts_with(text + at, ends[i]))
				return at;
	return 0;
}

/* As much of the worst finding's text and advice as fits. Returns whether that was all. */
static bool compose_start(const struct terminal *t, struct buf *out, const cause *c)
{
	const struct finding *f = c->at[0];
	struct buf whole = { 0 }, text = { 0 };

	finding_add_text(f, true, &whole);
	/* No more can fit, even at four bytes a character. */
	size_t len = MIN(whole.len, (size_t)t->width * BRIEF_LINES * 4);

	for (;; len = shorter(whole.at, len)) {
		const char *next = buf_string(&whole) + len;

		text.len = 0;
		buf_printf(&text, "%.*s%s", (int)len, whole.at,
			   !*next	  ? ""
			   : *next == '.' ? "."
					  : "...");
		if (c->len > 1)
			buf_printf(&text, " (And %zu more.)", c->len - 1);
		if (compose(t, out, f, &text) || !len)
			break;
	}
	bool is_all = len == whole.len && c->len == 1;

	buf_free(&whole);
	buf_free(&text);
	return is_all;
}

static void print_briefly(const struct terminal *t, const struct findings *set, bool are_in_info)
{
	cause *causes = xcalloc(set->list.len, sizeof(*causes));
	struct keyset codes = { 0 };
	struct buf message = { 0 };
	bool has_more = false;

	VEC_EACH(f, &set->list) {
		if (f->print == FINDING_PRINT_NEVER)
			continue;
		cause *c = &causes[keyset_add(&codes, f->code, strlen(f->code), NULL)];

		VEC_PUSH(c, f);
	}
	for (cause *c = causes; c < causes + keyset_count(&codes); c++) {
		has_more |= compose_gist(t, &message, c) || !compose_start(t, &message, c);
		tool_say(&message);
		VEC_FREE(c);
	}
	if (has_more && are_in_info)
		tool_warn("for the details and what to do, run armtrace info");
	keyset_free(&codes);
	buf_free(&message);
	free(causes);
}

void findings_print(const struct findings *set, bool are_in_info)
{
	struct terminal terminal = terminal_of(STDERR_FILENO);

	if (terminal.width)
		print_briefly(&terminal, set, are_in_info);
	else
		print_in_full(set);
}

bool findings_take_message(struct findings *set, const char *line)
{
	const char *text = strstr(line, "): ");
	char code[32], severity[5];

	if (sscanf(line, "%*[a-z-]: %31[a-z0-9-]: %*u more like %1s", code, severity) == 2)
		return findings_find(set, code);
	if (!text || sscanf(line, "%*[a-z-]: %31[a-z0-9-] (%4[a-z]", code, severity) != 2)
		return false;
	const struct finding_kind kind = { code, severity_named(severity), NULL };

	/* A stop is the run's failure, which is told in full. */
	if (kind.severity == SEVERITY_STOP || !streq(severity, severity_name(kind.severity)))
		return false;
	text += strlen("): ");
	const char *path = strstr(text, " /");
	char *source = path ? xmemdup(path + 1, strcspn(path + 1, " ,\n")) : NULL;

	findings_raise(set, &kind, source, 1, UNKNOWN, "%.*s", (int)strcspn(text, "\n"), text);
	free(source);
	return true;
}
