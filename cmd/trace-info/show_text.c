/* A capture's summary on one screen. */
#include "text_layout.h"

#include "base/path.h"
#include "tool/finding_messages.h"

enum { SOURCE_LINES = 8, BINARY_LINES = 6, FINDINGS_PER_CODE = 3 };

#define BILLION UINT64_C(1000000000)

static const struct heading {
	const char *field, *title;
	enum hint hint;
	bool adds_up, always;
} headings[] = {
	{ "cpu", "cpu", HINT_DEC, false, false },
	{ "tid", "tid", HINT_DEC, false, false },
	{ "sink", "sink", HINT_HEX, false, false },
	{ "id", "id", HINT_HEX, false, false },
	{ "protocol", "unit", HINT_DEC, false, true },
	{ "bytes", "bytes", HINT_DEC, true, true },
	{ "decoded", "decoded", HINT_DEC, true, true },
	{ "unsynced", "before-sync", HINT_DEC, true, true },
	{ "skipped", "skipped", HINT_DEC, true, true },
	{ "padding", "padding", HINT_DEC, true, true },
	{ "unclaimed", "unclaimed", HINT_DEC, true, true },
	{ "rows", "rows", HINT_DEC, true, true },
	{ "insns", "insns", HINT_DEC, true, false },
};

static void show_span(struct buf *out, struct buf *text, const struct capture_summary *d)
{
	uint64_t first, last;

	if (capture_summary_span(d, &first, &last))
		buf_printf(text, "%" PRIu64 ".%09" PRIu64 " to %" PRIu64 ".%09" PRIu64 " (%.9f s)",
			   first / BILLION, first % BILLION, last / BILLION, last % BILLION,
			   (double)(last - first) / 1e9);
	else if (d->sources.len)
		buf_puts(text, "not known");
	layout_line(out, "time", text);
}

static int by_field(const struct record *a, const struct record *b, const char *name)
{
	return COMPARE(value_uint_or(record_get(a, name), UNKNOWN),
		       value_uint_or(record_get(b, name), UNKNOWN));
}

static int by_cpu(const void *a, const void *b)
{
	static const char *const keys[] = { "cpu", "tid", "sink", "id" };
	int order = 0;

	for (size_t i = 0; !order && i < COUNT_OF(keys); i++)
		order = by_field(a, b, keys[i]);
	return order;
}

static uint64_t lost_bytes(const struct record *source)
{
	return value_uint_or(record_get(source, "bytes"), 0) -
	       value_uint_or(record_get(source, "decoded"), 0) -
	       value_uint_or(record_get(source, "padding"), 0);
}

/* Stale memory gives scores of IDs, which must not crowd out the true sources. */
static bool is_stray(const struct record *source)
{
	return value_is(record_get(source, "protocol"), "unknown");
}

static int worst_source_first(const void *a, const void *b)
{
	int order = COMPARE(is_stray(a), is_stray(b));

	order = order ? order : COMPARE(lost_bytes(b), lost_bytes(a));
	order = order ? order : by_field(b, a, "bytes");
	return order ? order : by_cpu(a, b);
}

/* Appends one cell. Line 0 has the titles, and the line after the sources has the totals. */
static void add_cell(struct buf *text, const struct capture_summary *d, const struct heading *h,
		     size_t line)
{
	if (!line)
		buf_puts(text, h->title);
	else if (line <= d->sources.len)
		layout_value(text, record_get(&d->sources.at[line - 1], h->field), h->hint);
	else if (h->adds_up)
		buf_printf(text, "%" PRIu64, capture_summary_total(d, h->field));
}

/* 0 for a column that is left out. */
static int width_of(struct buf *cell, const struct capture_summary *d, const struct heading *h)
{
	bool used = h->always;
	size_t width = 0;

	VEC_EACH(source, &d->sources)
		used |= record_get(source, h->field).kind != VALUE_ABSENT;
	for (size_t line = 0; used && line <= d->sources.len + 1; line++) {
		cell->len = 0;
		add_cell(cell, d, h, line);
		width = MAX(width, cell->len);
	}
	return (int)width;
}

/* Writes the columns that have a width. */
static void show_columns(struct buf *out, struct buf *text, const struct capture_summary *d,
			 const int *widths, size_t shown)
{
	size_t lines = d->sources.len, count = lines - d->has_framing;
	struct buf cell = { 0 };

	for (size_t line = 0; line <= lines + (lines > 1); line++) {
		if (line == shown + 1 && shown < count) {
			buf_printf(text, "and %zu more, which --all lists", count - shown);
			layout_line(out, "", text);
			line = count + 1;
		}
		for (size_t i = 0; i < COUNT_OF(headings); i++) {
			cell.len = 0;
			add_cell(&cell, d, &headings[i], line);
			if (widths[i])
				buf_printf(text, "%s%*s", text->len ? " " : "", widths[i],
					   buf_string(&cell));
		}
		if (line)
			layout_line(out, line > lines ? "in all" : "", text);
		else
			layout_coloured(out, "sources", text, COLOUR_HEADING);
	}
	buf_free(&cell);
}

static bool fits(const int *widths)
{
	size_t used = 0;

	for (size_t i = 0; i < COUNT_OF(headings); i++)
		used += (size_t)widths[i] + !!widths[i];
	return used - 1 <= layout_room();
}

/* On a narrow terminal, sums that are all zero are left out, and the rest may need more tables. */
static void show_sources(struct buf *out, struct buf *text, struct capture_summary *d, bool all)
{
	size_t count = d->sources.len - d->has_framing;
	size_t shown = all ? count : MIN(count, SOURCE_LINES);
	int widths[COUNT_OF(headings)], part[COUNT_OF(headings)] = { 0 };
	bool part_has_sums = false;

	qsort(d->sources.at, count, sizeof(*d->sources.at), worst_source_first);
	qsort(d->sources.at, shown, sizeof(*d->sources.at), by_cpu);
	for (size_t i = 0; i < COUNT_OF(headings); i++)
		widths[i] = width_of(text, d, &headings[i]);
	text->len = 0;
	for (size_t i = 0; i < COUNT_OF(headings); i++) {
		const struct heading *h = &headings[i];

		if (!widths[i] || (h->adds_up && !fits(widths) && !streq(h->field, "rows") &&
				   !capture_summary_total(d, h->field)))
			continue;
		part[i] = widths[i];
		if (part_has_sums && !fits(part)) {
			part[i] = 0;
			show_columns(out, text, d, part, shown);
			for (size_t k = 0; k < i; k++)
				part[k] = headings[k].adds_up ? 0 : part[k];
			part[i] = widths[i];
		}
		part_has_sums = h->adds_up;
	}
	show_columns(out, text, d, part, shown);
}

static bool is_found(const struct record *binary)
{
	struct value state = record_get(binary, "state");

	return value_is(state, "found") || value_is(state, "carried");
}

static int most_wanted_first(const void *a, const void *b)
{
	const char *x = record_string(a, "dso"), *y = record_string(b, "dso");
	int order = COMPARE(is_found(a), is_found(b));

	order = order ? order : by_field(b, a, "rows");
	return order ? order : strcmp(x ? x : "", y ? y : "");
}

static void add_state(struct buf *text, const struct record *binary)
{
	const char *image = record_string(binary, "image");

	if (image && is_found(binary))
		buf_puts(text, image);
	else if (value_is(record_get(binary, "state"), "carried"))
		buf_puts(text, "came with the capture");
	else
		layout_value(text, record_get(binary, "state"), HINT_DEC);
}

/* A terminal gets one line for each, unless all is asked for. */
static void show_binary(struct buf *out, struct buf *text, const struct record *binary, bool all)
{
	const char *id = record_string(binary, "build_id"), *dso = record_string(binary, "dso");
	uint64_t rows = value_uint_or(record_get(binary, "rows"), 0);
	struct buf state = { 0 };

	if (all || layout_room() == SIZE_MAX) {
		layout_value(text, record_get(binary, "dso"), HINT_DEC);
		buf_printf(text, " (%" PRIu64 " rows%s%s): ", rows, id ? ", build ID " : "",
			   id ? id : "");
		add_state(text, binary);
		layout_line(out, "", text);
		return;
	}
	buf_printf(text, "%s, %" PRIu64 " rows", dso ? path_base(dso) : "-", rows);
	add_state(&state, binary);
	layout_file(out, text, &state, is_found(binary) ? COLOUR_DETAIL : COLOUR_BAD);
	buf_free(&state);
}

static void show_binaries(struct buf *out, struct buf *text, struct capture_summary *d, bool all)
{
	size_t count = d->binaries.len, shown = all ? count : MIN(count, BINARY_LINES), found = 0;

	VEC_SORT(&d->binaries, most_wanted_first);
	VEC_EACH(binary, &d->binaries)
		found += is_found(binary);
	buf_printf(text, "%zu needed, %zu found", count, found);
	layout_line(out, "binaries", text);
	for (size_t i = 0; i < shown; i++)
		show_binary(out, text, &d->binaries.at[i], all);
	if (shown < count)
		buf_printf(text, "and %zu more, which --all lists", count - shown);
	layout_line(out, "", text);
}

static void show_finding(struct buf *out, struct buf *text, const struct finding *f, bool with_text,
			 bool with_advice)
{
	buf_printf(text, "%s, count %" PRIu64, f->code, f->count);
	if (f->offset != UNKNOWN)
		buf_printf(text, ", first at byte %" PRIu64, f->offset);
	if (f->source)
		buf_printf(text, ", %s", f->source);
	layout_coloured(out, severity_name(f->severity), text, severity_colour(f->severity));
	if (with_text)
		buf_puts(text, f->text);
	layout_line(out, "", text);
	if (with_advice && f->advice)
		buf_puts(text, f->advice);
	layout_line(out, "", text);
}

static void show_findings(struct buf *out, struct buf *text, const struct capture_summary *d,
			  bool all)
{
	size_t *seen = xcalloc(d->findings.list.len, sizeof(*seen)), hidden = 0;
	struct keyset codes = { 0 };

	VEC_EACH(f, &d->findings.list) {
		size_t earlier = seen[keyset_add(&codes, f->code, strlen(f->code), NULL)]++;

		if (all || earlier < FINDINGS_PER_CODE)
			show_finding(out, text, f, all || !earlier, !earlier);
		else
			hidden++;
	}
	if (hidden)
		buf_printf(text, "and %zu more with the same codes, which --all lists", hidden);
	layout_line(out, "", text);
	if (!d->findings.list.len && !d->failure)
		buf_puts(text, "none");
	layout_line(out, "findings", text);
	if (d->failure && !*d->failure->finding)
		buf_puts(text, d->failure->text);
	layout_coloured(out, "error", text, COLOUR_BAD);
	keyset_free(&codes);
	free(seen);
}

void show_text(struct buf *out, struct capture_summary *d, bool all)
{
	const char *name = record_string(&d->capture, "name");
	struct buf text = { 0 };

	buf_printf(&text, "%s%s%s", d->path, name ? ": " : "", name ? name : "");
	layout_line(out, "capture", &text);
	if (d->capture.count)
		show_setup(out, d, all);
	show_span(out, &text, d);
	if (d->sources.len)
		show_sources(out, &text, d, all);
	if (d->binaries.len)
		show_binaries(out, &text, d, all);
	show_findings(out, &text, d, all);
	layout_command(out, "record", &d->advised,
		       d->advised_from_recorded ? NULL
						: "an example: the recorded command is not known");
	buf_free(&text);
}
