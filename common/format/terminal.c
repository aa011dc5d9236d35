#include "format/terminal.h"

#include "base/text.h"
#include "format/internal.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, LEAST_WIDTH = 40, NAME_LEAST = 24, HANGING_INDENT = 8 };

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

struct terminal terminal_of(int fd)
{
	const char *kind = setting("TERM");
	struct winsize size = { 0 };

	if (!isatty(fd) || !kind || streq(kind, "dumb"))
		return (struct terminal){ 0 };
	ioctl(fd, TIOCGWINSZ, &size);
	return (struct terminal){
		.width = MAX(size.ws_col ? size.ws_col : USUAL_WIDTH, LEAST_WIDTH),
		.has_colour = !setting("NO_COLOR"),
		.has_unicode = locale_is_utf8(),
	};
}

/* Puts `text` in place of the bytes from `from` up to `to`. */
static void replace(struct buf *out, size_t from, size_t to, const char *text)
{
	size_t len = strlen(text), tail = out->len - to;

	buf_room(out, len);
	memmove(out->at + from + len, out->at + to, tail);
	memcpy(out->at + from, text, len);
	out->len = from + len + tail;
}

void terminal_paint(const struct terminal *t, struct buf *out, size_t start, enum colour colour)
{
	static const char *const codes[] = { "",	 "\033[1m",  "\033[2m", "\033[31m",
					     "\033[32m", "\033[33m", "\033[36m" };

	if (!t->has_colour || colour == COLOUR_NONE || start == out->len)
		return;
	replace(out, start, start, codes[colour]);
	buf_puts(out, "\033[m");
}

/* The place `count` characters after `at`. */
static size_t step_over(const struct buf *text, size_t at, size_t count)
{
	while (count--)
		while (++at < text->len && (text->at[at] & 0xc0) == 0x80)
			;
	return at;
}

void terminal_shorten(const struct terminal *t, struct buf *out, size_t start, size_t width)
{
	const char *dots = t->has_unicode ? "\xe2\x80\xa6" : "...";
	size_t whole = cell_width(out->at + start, out->len - start);

	if (!t->width || whole <= width || width < 8)
		return;
	size_t kept = width - cell_width(dots, strlen(dots));
	size_t from = step_over(out, start, kept - kept / 2);

	replace(out, from, step_over(out, from, whole - kept), dots);
}

void terminal_add_name(const struct terminal *t, struct buf *out, const char *name, size_t used)
{
	size_t start = out->len;

	text_add_printable(out, name, strlen(name));
	terminal_shorten(t, out, start,
			 used + NAME_LEAST < t->width ? t->width - used : NAME_LEAST);
}

void terminal_add_bar(const struct terminal *t, struct buf *out, double percent, size_t width)
{
	double share = percent > 0 ? MIN(percent, 100) / 100 : 0;
	size_t eighths = (size_t)(share * 8 * (double)width + 0.5), start = out->len, used = 0;

	/* U+2588 is a full block, and the next seven are ever narrower. */
	for (; eighths >= (t->has_unicode ? 1 : 4); eighths -= MIN(eighths, 8), used++)
		if (t->has_unicode)
			buf_printf(out, "\xe2\x96%c", (char)(0x90 - MIN(eighths, 8)));
		else
			buf_putc(out, '#');
	terminal_paint(t, out, start, COLOUR_CYAN);
	cell_add_spaces(out, width - used);
}

/* The characters that text takes on the screen. Our own colours are its only escapes. */
static size_t shown_width(const char *text, size_t len)
{
	size_t width = cell_width(text, len);

	for (const char *at = text; (at = memchr(at, '\033', len - (size_t)(at - text))); at++)
		width -= strcspn(at, "m") + 1;
	return width;
}

/* Shortens the longest word of the last line, which starts at `start`. False if none is long. */
static bool shorten_longest(const struct terminal *t, struct buf *out, size_t start, size_t excess)
{
	const char *line = buf_string(out);
	size_t first = 0, most = 0;
	struct buf word = { 0 };

	for (size_t at = start, len; at < out->len; at += len + 1) {
		len = strcspn(line + at, " \033");
		if (len > most && (at == start || line[at - 1] == ' ')) {
			most = len;
			first = at;
		}
	}
	size_t width = cell_width(line + first, most);

	if (width <= NAME_LEAST)
		return false;
	buf_add(&word, line + first, most);
	terminal_shorten(t, &word, 0, width - MIN(excess, width - NAME_LEAST));
	replace(out, first, first + most, buf_string(&word));
	buf_free(&word);
	return true;
}

/* Breaks the last line at spaces. */
static void fold(const struct terminal *t, struct buf *out, size_t start)
{
	static const char line_break[] = "\n        ";

	for (size_t at = start, space = 0; at <= out->len; at++) {
		if (at < out->len && out->at[at] != ' ')
			continue;
		if (space > start + HANGING_INDENT &&
		    shown_width(buf_string(out) + start, at - start) > t->width) {
			replace(out, space, space + 1, line_break);
			start = space + 1;
			at += strlen(line_break) - 1;
		}
		space = at;
	}
}

void terminal_add_lines(const struct terminal *t, struct buf *out, const char *text, size_t len)
{
	if (!t->width) {
		buf_add(out, text, len);
		return;
	}
	for (const char *end; len && (end = memchr(text, '\n', len));
	     len -= (size_t)(end + 1 - text), text = end + 1) {
		size_t start = out->len, width;

		buf_add(out, text, (size_t)(end - text));
		while ((width = shown_width(buf_string(out) + start, out->len - start)) >
			       t->width &&
		       shorten_longest(t, out, start, width - t->width))
			;
		if (width > t->width)
			fold(t, out, start);
		buf_putc(out, '\n');
	}
}
