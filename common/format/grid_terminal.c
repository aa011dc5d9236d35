/* How an aligned table looks on a terminal. A column's name tells what it holds. */
#include "base/path.h"
#include "format/grid_internal.h"

enum { GAP = 2, LONG_BAR = 10, SHORT_BAR = 5 };

enum content { OTHER, FUNCTION, PATH, LINE, SOURCE_TEXT, SHARE, CHANGE };

static enum content content_of(const struct grid_column *c)
{
	static const struct {
		const char *name;
		enum content content;
	} known[] = {
		{ "sym", FUNCTION }, { "writer", FUNCTION }, { "user", FUNCTION },
		{ "dso", PATH },     { "file", PATH },	     { "line", LINE },
		{ "at", LINE },	     { "percent", SHARE },   { "wait", SHARE },
		{ "delta", CHANGE }, { "change", CHANGE },   { "source_text", SOURCE_TEXT },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (streq(c->name, known[i].name))
			return known[i].content;
	return OTHER;
}

enum colour grid_colour_of(const struct grid_column *c, const char *cell)
{
	if (streq(cell, "-"))
		return COLOUR_DETAIL;
	switch (content_of(c)) {
	case FUNCTION:
		return COLOUR_FUNCTION;
	case PATH:
		return COLOUR_DETAIL;
	case LINE:
	case SOURCE_TEXT:
		return COLOUR_SOURCE;
	case CHANGE:
		return *cell == '-'		? COLOUR_GOOD
		       : strtod(cell, NULL) > 0 ? COLOUR_BAD
						: COLOUR_NONE;
	default:
		return COLOUR_NONE;
	}
}

bool grid_holds_source(const struct grid_column *c)
{
	return content_of(c) == SOURCE_TEXT;
}

void grid_measure_base(struct grid_column *c, const char *cell)
{
	const char *base = path_base(cell);

	if (content_of(c) == PATH)
		c->base_width = MAX(c->base_width, cell_width(base, strlen(base)));
}

/* What a table gives up to fit, from the least to the most. */
static const struct layout {
	bool shows_base; /* of paths */
	size_t bar_width, gap;
	size_t least_text; /* the width to which names may be shortened */
} layouts[] = {
	{ false, LONG_BAR, GAP, SIZE_MAX },
	{ true, LONG_BAR, GAP, 24 },
	{ true, SHORT_BAR, GAP, 20 },
	{ true, 0, GAP, 20 },
	{ true, 0, 1, 16 },
};

static const struct layout for_pipe = { false, 0, GAP, SIZE_MAX };
static const struct layout in_parts = { true, SHORT_BAR, GAP, 24 };

static size_t room_for(const struct grid_column *c, size_t gap)
{
	return c->shown_width + (c->bar_width ? 1 + c->bar_width : 0) + gap;
}

/* A binary's name matters less than a function's, so it counts as wider than it is. */
static size_t excess_of(const struct grid_column *c, const struct layout *layout)
{
	size_t width = c->shown_width + (c->shows_base ? c->shown_width / 2 : 0);

	if (!c->has_text || width <= layout->least_text)
		return 0;
	return width;
}

/* Narrows the widest columns of text as far as the layout allows. Returns whether a line fits. */
static bool try_layout(struct grid_column *columns, size_t count, size_t room,
		       const struct layout *layout)
{
	size_t used = 0;

	for (struct grid_column *c = columns; c < columns + count; c++) {
		c->shows_base = layout->shows_base && c->base_width;
		c->shown_width = c->shows_base ? MIN(c->width, MAX(c->base_width, strlen(c->name)))
					       : c->width;
		c->bar_width = content_of(c) == SHARE && !c->has_text ? layout->bar_width : 0;
		c->starts_part = false;
		used += room_for(c, layout->gap);
	}
	for (; used > room + layout->gap; used--) {
		struct grid_column *widest = columns;

		for (struct grid_column *c = columns; c < columns + count; c++)
			if (excess_of(c, layout) > excess_of(widest, layout))
				widest = c;
		if (!excess_of(widest, layout))
			return false;
		widest->shown_width--;
	}
	return true;
}

size_t grid_fit(struct grid_column *columns, size_t count, size_t room)
{
	if (!room) {
		try_layout(columns, count, 0, &for_pipe);
		return GAP;
	}
	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (try_layout(columns, count, room, &layouts[i]))
			return layouts[i].gap;
	try_layout(columns, count, room, &in_parts);
	for (size_t i = 0, used = 0; i < count; used += room_for(&columns[i++], GAP)) {
		columns[i].starts_part = i > 1 && used + room_for(&columns[i], 0) > room;
		if (columns[i].starts_part)
			used = room_for(columns, GAP);
	}
	return GAP;
}
