#include "tool/messages.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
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
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

/* One write for each line, so that the stages of a pipeline do not mix theirs. */
__attribute__((format(printf, 2, 0))) static void say(bool named, const char *format, va_list args)
{
	struct buf line = { 0 };
	char *text;
	int len = vasprintf(&text, format, args);

	if (len < 0)
		out_of_memory();
	if (named)
		buf_printf(&line, "%s: ", tool_name());
	text_add_printable(&line, text, (size_t)len);
	buf_putc(&line, '\n');
	clear_progress();
	fwrite(line.at, 1, line.len, stderr);
	buf_free(&line);
	free(text);
}

void tool_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(true, format, args);
	va_end(args);
}

void tool_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(false, format, args);
	va_end(args);
}

int tool_fail(const struct error *err)
{
	tool_warn("%s%s", err->upstream ? "an earlier stage failed: " : "", err->text);
	return EXIT_FAILURE;
}

void tool_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(true, format, args);
	va_end(args);
	tool_note("Try '%s --help'.", tool_name());
	exit(EXIT_USAGE);
}

double tool_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void tool_progress(const char *what, uint64_t done, uint64_t total)
{
	static enum { UNTRIED, WANTED, UNWANTED } state;
	static double due;
	struct buf line = { 0 };

	if (state == UNTRIED) {
		state = isatty(STDERR_FILENO) && !atexit(clear_progress) ? WANTED : UNWANTED;
		due = tool_seconds() + 1;
	}
	if (state == UNWANTED || tool_seconds() < due)
		return;
	due = tool_seconds() + 0.25;
	buf_printf(&line, "\r%s: ", tool_name());
	text_add_printable(&line, what, strlen(what));
	buf_printf(&line, ": %.1f MB", (double)done / 1e6);
	if (total && total != UNKNOWN)
		buf_printf(&line, ", %.0f%%", 100.0 * (double)done / (double)total);
	buf_puts(&line, "\033[K\r");
	fwrite(line.at, 1, line.len, stderr);
	progress_shown = true;
	buf_free(&line);
}
