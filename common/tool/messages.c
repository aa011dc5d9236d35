#include "tool/messages.h"

#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "format/fit.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

bool tool_strict;
static bool progress_shown;

const char *tool_name(void)
{
	return program_invocation_short_name;
}

static void clear_progress(void)
{
	if (progress_shown)
		fputs(TOOL_NO_PROGRESS, stderr);
	progress_shown = false;
}

void tool_add_name(const struct terminal *t, struct buf *out, enum colour colour)
{
	size_t start = out->len;

	buf_printf(out, "%s:", tool_name());
	terminal_paint(t, out, start, colour);
	buf_putc(out, ' ');
}

/* One write for each message, so that the stages of a pipeline do not mix theirs. */
void tool_say(const struct buf *message)
{
	clear_progress();
	fwrite(message->at, 1, message->len, stderr);
}

/* With COLOUR_NONE it has no name, and keeps its layout. */
__attribute__((format(printf, 2, 0))) static void say(enum colour name, const char *format,
						      va_list args)
{
	struct terminal terminal = name ? terminal_of(STDERR_FILENO) : (struct terminal){ 0 };
	struct buf line = { 0 };
	char *text;
	int len = vasprintf(&text, format, args);

	if (len < 0)
		out_of_memory();
	if (name)
		tool_add_name(&terminal, &line, name);
	text_add_printable(&line, text, (size_t)len);
	fit_end_line(&terminal, &line, 0, 2);
	tool_say(&line);
	buf_free(&line);
	free(text);
}

PRINTF_LIKE(1) static void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(COLOUR_BAD, format, args);
	va_end(args);
}

void tool_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(COLOUR_DETAIL, format, args);
	va_end(args);
}

void tool_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(COLOUR_NONE, format, args);
	va_end(args);
}

bool tool_tells_of(const struct error *err)
{
	return (err->code != ERROR_UPSTREAM && err->code != ERROR_KNOCK_ON) ||
	       !getenv("ARMTRACE_OWN_FAILURES");
}

static int fail(const struct error *err, size_t upstream_bytes)
{
	bool upstream = err->code == ERROR_UPSTREAM;
	size_t len = strnlen(err->text, upstream ? upstream_bytes : sizeof(err->text));

	while (len && (err->text[len] & 0xc0) == 0x80)
		len--;
	if (tool_tells_of(err))
		complain("%s%.*s%s", upstream ? "an earlier stage failed: " : "", (int)len,
			 err->text, err->text[len] ? "..." : "");
	return EXIT_FAILURE;
}

int tool_fail(const struct error *err)
{
	return fail(err, sizeof(err->text));
}

int tool_fail_briefly(const struct error *err)
{
	return fail(err, 80);
}

int tool_print(struct buf *text, struct error *err)
{
	int status = file_write(STDOUT_FILENO, text->at, text->len);

	text->len = 0;
	return status ? error_errno(err, "cannot write to standard output") : 0;
}

void tool_refuse_terminal(const char *output, const char *what)
{
	if ((!output || streq(output, "-")) && isatty(STDOUT_FILENO))
		tool_usage_error("will not write %s to a terminal: send it to a file", what);
}

void tool_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(COLOUR_BAD, format, args);
	va_end(args);
	tool_note("Try '%s --help'.", tool_name());
	exit(EXIT_USAGE);
}

void tool_progress(const char *what, uint64_t done, uint64_t total)
{
	static enum { UNTRIED, WANTED, UNWANTED } state;
	static struct terminal terminal;
	static double due;
	struct buf line = { 0 };

	if (state == UNTRIED) {
		terminal = terminal_of(STDERR_FILENO);
		state = terminal.width && !atexit(clear_progress) ? WANTED : UNWANTED;
		due = progress_seconds() + 1;
	}
	if (state == UNWANTED || progress_seconds() < due)
		return;
	due = progress_seconds() + 0.25;
	buf_printf(&line, "\r%s: ", tool_name());
	text_add_printable(&line, what, strlen(what));
	buf_printf(&line, ": %.1f MB", (double)done / 1e6);
	if (total && total != UNKNOWN)
		buf_printf(&line, ", %.0f%%", 100.0 * (double)done / (double)total);
	/* A line that wrapped could not be wiped. */
	fit_shorten(&terminal, &line, 1, FIT_NAME, terminal.width - 1);
	buf_puts(&line, "\033[K\r");
	fwrite(line.at, 1, line.len, stderr);
	progress_shown = true;
	buf_free(&line);
}
