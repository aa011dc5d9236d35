#include "format/terminal.h"

#include "base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, LEAST_WIDTH = 40, NAME_BYTES = 64 };

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static bool locale_is_utf8(void)
{
	const char *locale = setting("LC_ALL");

	locale = locale ? locale : setting("LC_CTYPE");
	locale = locale ? locale : setting("LANG");
	return locale && (strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8"));
}

/* The variable is named for the pipe, so it says nothing of a descriptor that was redirected. */
static bool name_variable(int fd, char name[NAME_BYTES])
{
	struct stat st;

	if (fstat(fd, &st) || !S_ISFIFO(st.st_mode))
		return false;
	snprintf(name, NAME_BYTES, "ARMTRACE_WIDTH_%ju", (uintmax_t)st.st_ino);
	return true;
}

void terminal_claim_pipe(int fd, const struct terminal *t)
{
	char name[NAME_BYTES], *width = xasprintf("%u", t->width);

	if (name_variable(fd, name))
		setenv(name, width, 1);
	free(width);
}

/* 0 if it leads to no terminal. */
static unsigned width_of(int fd)
{
	struct winsize size;
	char name[NAME_BYTES];
	uint64_t width;

	if (!ioctl(fd, TIOCGWINSZ, &size))
		return size.ws_col ? size.ws_col : USUAL_WIDTH;
	const char *claim = name_variable(fd, name) ? setting(name) : NULL;

	return claim && text_to_u64(claim, &width) ? (unsigned)MIN(width, UINT16_MAX) : 0;
}

struct terminal terminal_of(int fd)
{
	const char *kind = setting("TERM");
	unsigned width = kind && !streq(kind, "dumb") ? width_of(fd) : 0;

	if (!width)
		return (struct terminal){ 0 };
	return (struct terminal){
		.width = MAX(width, LEAST_WIDTH),
		.has_colour = !setting("NO_COLOR"),
		.has_unicode = locale_is_utf8(),
	};
}

void terminal_insert_colour(struct buf *out, size_t start, enum colour colour)
{
	static const char *const codes[] = {
		[COLOUR_HEADING] = "\033[1m",	[COLOUR_DETAIL] = "\033[2m",
		[COLOUR_FUNCTION] = "\033[36m", [COLOUR_SOURCE] = "\033[32m",
		[COLOUR_BAD] = "\033[31m",	[COLOUR_NOTABLE] = "\033[33m",
		[COLOUR_GOOD] = "\033[32m",	[COLOUR_BAR] = "\033[33m",
		[COLOUR_OPTION] = "\033[35m",
	};
	size_t end = out->len;

	/* Padding stays outside, so that a line is folded at the same places with no colour. */
	while (end > start && out->at[end - 1] == ' ')
		end--;
	while (start < end && out->at[start] == ' ')
		start++;
	if (start == end)
		return;
	buf_replace(out, end, end, TERMINAL_END_OF_COLOUR);
	buf_replace(out, start, start, codes[colour]);
}

size_t terminal_add_bar(const struct terminal *t, struct buf *out, double percent, size_t width)
{
	double share = percent > 0 ? MIN(percent, 100) / 100 : 0;
	size_t eighths = (size_t)(share * 8 * (double)width + 0.5), start = out->len, used = 0;

	/* U+2588 is a full block, and the next seven are ever narrower. */
	for (; eighths >= (t->has_unicode ? 1 : 4); eighths -= MIN(eighths, 8), used++)
		if (t->has_unicode)
			buf_printf(out, "\xe2\x96%c", (char)(0x90 - MIN(eighths, 8)));
		else
			buf_putc(out, '#');
	terminal_paint(t, out, start, COLOUR_BAR);
	return used;
}
