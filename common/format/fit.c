#include "format/fit.h"

#include "format/cell.h"

#include <ctype.h>

enum {
	END_OF_MARK = FIT_SPARE + 1,
	ESCAPE = '\033',
	LEAST_PART = 16,  /* a marked part that is shorter tells too little */
	FOLDED_PART = 40, /* what it keeps in a line that must be folded anyway */
	GROUPS_MAX = 8,	  /* that are emptied in one name */
};

void fit_insert_mark(struct buf *out, size_t start, enum fit_mark mark)
{
	buf_replace(out, start, start, (const char[]){ (char)mark, '\0' });
	buf_putc(out, END_OF_MARK);
}

void fit_mark_target(const struct terminal *t, struct buf *out, size_t start, enum fit_mark mark,
		     enum colour colour)
{
	const char *bracket = t->width ? strstr(buf_string(out) + start, " <") : NULL;

	if (!bracket || out->at[out->len - 1] != '>')
		return;
	if (mark == FIT_SPARE) {
		fit_mark(t, out, (size_t)(bracket - out->at), mark, colour);
		return;
	}
	out->len--;
	fit_mark(t, out, (size_t)(bracket - out->at) + strlen(" <"), mark, colour);
	buf_putc(out, '>');
}

static size_t width_from(const struct buf *text, size_t start)
{
	return cell_width(text->at + start, text->len - start);
}

/* The place `count` characters after `at`. */
static size_t step_over(const struct buf *text, size_t at, size_t count)
{
	while (count--)
		while (++at < text->len && (text->at[at] & 0xc0) == 0x80)
			;
	return at;
}

/*
 * Puts the dots in place of the longest list of template arguments or parameters, as in
 * "map<...>::find(int)". False if there is no long one. A bracket that follows no name, as in Go's
 * "main.(*T).f", starts no such list.
 */
static bool empty_longest_group(struct buf *out, size_t start, const char *dots)
{
	size_t from = 0, len = strlen("...."), opened = 0, depth = 0;

	for (size_t at = start + 1; at < out->len; at++) {
		unsigned char c = (unsigned char)out->at[at], last = (unsigned char)out->at[at - 1];

		if (c == '[' ||
		    (strchr("<(", c) && (depth || isalnum(last) || strchr("_>)]", last)))) {
			opened = depth++ ? opened : at + 1;
		} else if (strchr(">)]", c) && depth && !--depth && at - opened > len) {
			from = opened;
			len = at - opened;
		}
	}
	if (from)
		buf_replace(out, from, from + len, dots);
	return from;
}

/* Where the last part of a qualified name or a path starts, or `start` if it has only one. */
static size_t last_part(struct buf *out, size_t start)
{
	const char *text = buf_string(out);
	size_t last = start;

	for (size_t at = start; at < out->len; at++)
		last = text[at] == '/' || starts_with(text + at, "::") ? at : last;
	return last;
}

/* A name's last part says the most, so first its lists give way, and then its scope. */
static void shorten_name(struct buf *out, size_t start, size_t width, const char *dots)
{
	size_t kept = width - cell_width(dots, strlen(dots));

	for (int i = 0; i < GROUPS_MAX && width_from(out, start) > width; i++)
		if (!empty_longest_group(out, start, dots))
			break;
	if (width_from(out, start) <= width)
		return;
	size_t last = last_part(out, start), tail = width_from(out, last);

	if (tail <= kept) {
		/* It stops before any list, whose own dots would be hard to tell from these. */
		size_t scope = start + strcspn(out->at + start, "<(");

		buf_replace(out, MIN(step_over(out, start, kept - tail), MIN(scope, last)), last,
			    dots);
		return;
	}
	if (last > start && out->at[last] == ':')
		buf_replace(out, start, last + 2, "");
	size_t whole = width_from(out, start), from = step_over(out, start, kept - kept / 2);

	if (whole > width)
		buf_replace(out, from, step_over(out, from, whole - kept), dots);
}

void fit_shorten(const struct terminal *t, struct buf *out, size_t start, enum fit_mark how,
		 size_t width)
{
	const char *dots = t->has_unicode ? "\xe2\x80\xa6" : "...";
	size_t dots_width = cell_width(dots, strlen(dots));

	if (!t->width || width <= dots_width || width_from(out, start) <= width)
		return;
	if (how == FIT_NAME)
		shorten_name(out, start, width, dots);
	else
		buf_replace(out, step_over(out, start, width - dots_width), out->len, dots);
}

static bool starts_mark(char c)
{
	return c >= FIT_NAME && c < END_OF_MARK;
}

/* The length of what takes no room at `at`: a mark, or one of our colours. */
static size_t unseen_length(const char *at)
{
	return *at == ESCAPE ? strcspn(at, "m") + 1 : starts_mark(*at) || *at == END_OF_MARK;
}

static size_t part_length(const char *mark)
{
	return (size_t)(strchr(mark, END_OF_MARK) - mark) - 1;
}

/* The characters that `len` bytes take on the screen, if no marked part has more than `most`. */
static size_t shown_width(const char *text, size_t len, size_t most)
{
	size_t width = 0;

	for (const char *at = text; at < text + len;) {
		size_t step = unseen_length(at);

		if (starts_mark(*at)) {
			width += MIN(cell_width(at + 1, part_length(at)), most);
			step += part_length(at);
		} else if (!step) {
			width += cell_width(at, step = 1);
		}
		at += step;
	}
	return width;
}

static void drop_spare_parts(struct buf *line)
{
	for (const char *mark; (mark = strchr(buf_string(line), FIT_SPARE));) {
		size_t at = (size_t)(mark - line->at);

		buf_replace(line, at, at + part_length(mark) + 2, "");
	}
}

/* The longest parts give way first. What one of them does not need goes to the next. */
static void shorten_parts(const struct terminal *t, struct buf *line, size_t indent)
{
	const char *text = buf_string(line);
	size_t most = t->width, spare = 0;
	struct buf out = { 0 };

	if (shown_width(text, line->len, LEAST_PART) > t->width) {
		most = MIN(MAX(FOLDED_PART, t->width / 2), t->width - indent);
	} else {
		for (size_t fits = LEAST_PART; fits < most;) {
			size_t middle = (fits + most + 1) / 2;

			if (shown_width(text, line->len, middle) <= t->width)
				fits = middle;
			else
				most = middle - 1;
		}
		spare = t->width - shown_width(text, line->len, most);
	}
	for (const char *at = text; *at; at++) {
		buf_putc(&out, *at);
		if (!starts_mark(*at))
			continue;
		size_t start = out.len, len = part_length(at);

		buf_add(&out, at + 1, len);
		if (width_from(&out, start) > most) {
			fit_shorten(t, &out, start, (enum fit_mark) * at, most + spare);
			spare = most + spare - width_from(&out, start);
		}
		at += len;
	}
	buf_free(line);
	*line = out;
}

/* The length up to a space, or past one of `ends`. A marked part is never broken. */
static size_t piece_length(const char *text, const char *ends)
{
	const char *at = text + strspn(text, " ");

	for (bool is_last = false; *at && *at != ' ' && !is_last;) {
		is_last = strchr(ends, *at);
		at += starts_mark(*at) ? 1 + part_length(at) : 1;
	}
	return (size_t)(at - text);
}

/* The next word, with the spaces before it. A list or path that fits no line comes in pieces. */
static size_t word_length(const char *text, size_t room)
{
	size_t len = piece_length(text, ""), spaces = strspn(text, " ");

	return shown_width(text + spaces, len - spaces, SIZE_MAX) > room ? piece_length(text, ",/")
									 : len;
}

/* Appends the line without its marks. A pager ends colours at a line's end, so they start anew. */
static size_t add_folded(const struct terminal *t, struct buf *out, const char *text, size_t indent)
{
	const char *colour = NULL;
	size_t lines = 1, column = 0;

	for (const char *end; *text; text = end) {
		end = text + word_length(text, t->width - indent);
		if (column > indent &&
		    column + shown_width(text, (size_t)(end - text), SIZE_MAX) > t->width) {
			text += strspn(text, " ");
			if (!*text)
				break;
			buf_printf(out, "%s\n%*s", colour ? TERMINAL_END_OF_COLOUR : "",
				   (int)indent, "");
			buf_add(out, colour, colour ? unseen_length(colour) : 0);
			column = indent;
			lines++;
		}
		column += shown_width(text, (size_t)(end - text), SIZE_MAX);
		for (const char *at = text; at < end; at++) {
			if (*at == ESCAPE)
				colour = starts_with(at, TERMINAL_END_OF_COLOUR) ? NULL : at;
			if (*at == ESCAPE || !unseen_length(at))
				buf_putc(out, *at);
		}
	}
	return lines;
}

size_t fit_end_line(const struct terminal *t, struct buf *out, size_t start, size_t indent)
{
	struct buf line = { 0 };
	size_t lines = 1;

	if (t->width) {
		indent = MIN(indent, t->width - LEAST_PART);
		buf_add(&line, buf_string(out) + start, out->len - start);
		out->len = start;
		if (shown_width(buf_string(&line), line.len, SIZE_MAX) > t->width)
			drop_spare_parts(&line);
		if (shown_width(buf_string(&line), line.len, SIZE_MAX) > t->width)
			shorten_parts(t, &line, indent);
		lines = add_folded(t, out, buf_string(&line), indent);
		buf_free(&line);
	}
	buf_putc(out, '\n');
	return lines;
}

void fit_add_lines(const struct terminal *t, struct buf *out, const struct buf *lines,
		   size_t indent)
{
	for (size_t at = 0, len; at < lines->len; at += len + 1) {
		const char *line = lines->at + at, *end = memchr(line, '\n', lines->len - at);
		size_t start = out->len;

		len = end ? (size_t)(end - line) : lines->len - at;
		buf_add(out, line, len);
		fit_end_line(t, out, start, indent);
	}
}
