/* Headings among `insn` lines, for thread, function and source line. */
#include "base/text.h"
#include "format/internal.h"
#include "table/row_groups.h"

enum { CAPTURE, CPU, ID, COMM, TID, SYM, DSO, LINE, INLINED, SOURCE_TEXT, FIELDS };

static const char *const field_names[FIELDS] = {
	"capture", "cpu", "id", "comm", "tid", "sym", "dso", "line", "inlined", "source_text"
};

/* Past this many, the headings are made anew. */
enum { HEADINGS_MAX = 1 << 17, HEADING_BYTES_MAX = 16 << 20 };

#define NO_HEADING UINT32_MAX

static void put_function(const struct terminal *terminal, struct buf *out, const struct value *v,
			 struct value time)
{
	size_t start = out->len;

	text_put_thread(out, v);
	put(out, out->len > start ? " " : "", time, CELL_SECONDS);
	terminal_paint(terminal, out, start, COLOUR_HEADING);
	if (has(v[SYM])) {
		buf_puts(out, out->len > start ? " <" : "<");
		size_t name = out->len;

		cell_add_text(out, v[SYM], CELL_DECIMAL);
		fit_mark(terminal, out, name, FIT_NAME, COLOUR_FUNCTION);
		buf_putc(out, '>');
	}
	if (has(v[DSO])) {
		buf_puts(out, out->len > start ? " " : "");
		text_put_binary(terminal, out, v[DSO]);
	}
	if (out->len > start)
		buf_puts(out, ":\n");
}

/* Where room is short, only the innermost function stays. */
static void put_inlined(const struct terminal *terminal, struct buf *out, struct value functions)
{
	struct arena arena = { 0 };
	struct value_items items = { .at = &functions, .count = 1 };
	size_t start = out->len + 1;

	if (terminal->width && functions.kind == VALUE_NESTED)
		items = value_unnest(functions, &arena);
	buf_puts(out, " (inlined ");
	for (size_t i = 0; i < items.count; i++) {
		size_t name = out->len;

		put(out, i ? "," : "", items.at[i], CELL_DECIMAL);
		fit_mark(terminal, out, name, i ? FIT_SPARE : FIT_NAME, COLOUR_NONE);
	}
	buf_putc(out, ')');
	terminal_paint(terminal, out, start, COLOUR_DETAIL);
	arena_free(&arena);
}

static void put_source(const struct terminal *terminal, struct buf *out, const struct value *v)
{
	size_t start = out->len;

	if (!has(v[LINE]))
		return;
	text_put_basename(out, v[LINE]);
	terminal_paint(terminal, out, start, COLOUR_SOURCE);
	if (has(v[INLINED]))
		put_inlined(terminal, out, v[INLINED]);
	if (value_is_text(v[SOURCE_TEXT]) && v[SOURCE_TEXT].len) {
		buf_puts(out, "  ");
		start = out->len;
		text_add_source(out, v[SOURCE_TEXT].s, v[SOURCE_TEXT].len);
		/* After a place of any length an indent shows nothing, and a terminal lacks room.
		 */
		if (terminal->width)
			buf_replace(out, start, start + strspn(buf_string(out) + start, " "), "");
		fit_mark(terminal, out, start, FIT_PROSE, COLOUR_SOURCE);
	}
	buf_putc(out, '\n');
}

/* The number of the heading that has these values. `*is_new` tells whether it was added. */
static uint32_t heading_number(struct headings *h, const struct value *v, size_t count,
			       bool *is_new)
{
	h->key.len = 0;
	for (size_t i = 0; i < count; i++)
		value_pack(&h->key, v[i]);
	return keyset_add(&h->keys, h->key.at, h->key.len, is_new);
}

/* For each row group, whether one of these fields may differ from that of the group before. */
static const uint8_t *find_changes(struct table *t, const struct row_groups *groups,
				   struct field *const *fields, size_t count)
{
	uint8_t *changes = arena_zero(&t->arena, groups->count + 1);

	changes[0] = 1;
	for (size_t i = 0; i < count; i++) {
		struct field *f = fields[i];

		if (!f || f->place == PLACE_RECORD)
			continue;
		const struct column c = f->column;
		const uint32_t *entry = f->place == PLACE_ENTRY ? groups->entry : NULL;

		if (!entry || !c.width) {
			for (uint32_t k = 1; k < groups->count; k++)
				changes[k] |= !value_same(row_group_get(t, groups, f, k),
							  row_group_get(t, groups, f, k - 1));
			continue;
		}
		uint64_t before = 0;

		for (size_t k = 0, end = groups->count; k < end; k++) {
			uint64_t code = column_code(&c, entry[k]);

			changes[k] |= code != before;
			before = code;
		}
	}
	return changes;
}

static void note_text(struct headings *h, size_t start)
{
	if (h->texts.len > UINT32_MAX)
		out_of_memory();
	VEC_PUSH(&h->places,
		 ((struct text_ref){ (uint32_t)start, (uint32_t)(h->texts.len - start) }));
	h->longest = MAX(h->longest, h->texts.len - start);
}

/* A function's heading has the time, so only that of a source line is kept as text. */
static uint32_t source_number(struct render *r, const struct value *v)
{
	struct headings *h = &r->sources;
	bool is_new;
	uint32_t number = heading_number(h, v + LINE, FIELDS - LINE, &is_new);

	if (is_new) {
		size_t start = h->texts.len;

		put_source(&r->options.terminal, &h->texts, v);
		note_text(h, start);
	}
	return number;
}

/* Forgets all but the heading that was shown last. */
static void trim(struct headings *h)
{
	if (keyset_count(&h->keys) < HEADINGS_MAX && h->keys.copies.total < HEADING_BYTES_MAX)
		return;
	struct headings kept = { .shown = NO_HEADING };

	if (h->shown != NO_HEADING) {
		kept.shown = keyset_add(&kept.keys, keyset_key(&h->keys, h->shown),
					h->keys.keys.at[h->shown].len, NULL);
		if (h->places.len) {
			buf_add(&kept.texts, h->texts.at + h->places.at[h->shown].at,
				h->places.at[h->shown].len);
			note_text(&kept, 0);
		}
	}
	insn_headings_reset(h);
	*h = kept;
}

void insn_headings_reset(struct headings *h)
{
	keyset_free(&h->keys);
	buf_free(&h->key);
	buf_free(&h->texts);
	VEC_FREE(&h->places);
	h->longest = 0;
	h->shown = NO_HEADING;
}

struct group_headings {
	uint32_t function, source;
	struct text_ref text; /* of the latter */
};

static const struct group_headings *number_groups(struct render *r, struct field *const *fields,
						  const struct row_groups *groups)
{
	struct table *t = r->line.table;
	struct group_headings *numbers =
		ARENA_ARRAY(&t->arena, struct group_headings, groups->count);
	const uint8_t *new_function = find_changes(t, groups, fields, LINE);
	const uint8_t *new_source = find_changes(t, groups, fields + LINE, FIELDS - LINE);
	struct value v[FIELDS];

	for (uint32_t k = 0; k < groups->count; k++) {
		for (size_t i = 0; new_function[k] && i < LINE; i++)
			v[i] = row_group_get(t, groups, fields[i], k);
		for (size_t i = LINE; new_source[k] && i < FIELDS; i++)
			v[i] = row_group_get(t, groups, fields[i], k);
		numbers[k].function = new_function[k] ? heading_number(&r->functions, v, LINE, NULL)
						      : numbers[k - 1].function;
		numbers[k].source = new_source[k] ? source_number(r, v) : numbers[k - 1].source;
		numbers[k].text = r->sources.places.at[numbers[k].source];
	}
	return numbers;
}

void insn_headings_write(struct render *r, struct buf *out)
{
	struct line *l = &r->line;
	struct table *t = l->table;
	struct field *fields[FIELDS], *time = table_field(t, "time");
	struct headings *sources = &r->sources;
	struct value v[LINE];
	uint32_t written = 0;

	if (!keyset_count(&r->functions.keys))
		r->functions.shown = sources->shown = NO_HEADING;
	trim(&r->functions);
	trim(sources);
	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = table_field(t, field_names[i]);
	struct row_groups groups = table_row_groups(t, fields, FIELDS);
	const struct group_headings *numbers = number_groups(r, fields, &groups);
	const uint16_t *group_of = row_groups_of_rows(t, &groups);

	struct text_ref *above = ARENA_ARRAY(&t->arena, struct text_ref, t->rows);

	memset(buf_room(&sources->texts, LINE_OVERRUN), 0, LINE_OVERRUN);
	const struct line_headings headings = { sources->texts.at, above, sources->longest };
	uint32_t function = r->functions.shown, source = sources->shown;

	for (uint32_t row = 0; row < t->rows; row++) {
		const struct group_headings *now = &numbers[group_of[row]];

		if (UNLIKELY(now->function != function)) {
			line_write(l, written, row, &headings, out);
			written = row;
			for (size_t i = 0; i < LINE; i++)
				v[i] = field_get(t, fields[i], row);
			put_function(&r->options.terminal, out, v, field_get(t, time, row));
			function = now->function;
			source = NO_HEADING;
		}
		/* The host cannot predict where a line of source ends, so this uses a mask. */
		above[row] =
			(struct text_ref){ now->text.at,
					   now->text.len & -(uint32_t)(now->source != source) };
		source = now->source;
	}
	line_write(l, written, t->rows, &headings, out);
	r->functions.shown = function;
	sources->shown = source;
}
