/* For the stream and jsonl targets: a table as text, and the checks that any table must pass. */
#ifndef FUZZ_RENDERED_H
#define FUZZ_RENDERED_H
#include "base/text.h"
#include "format/render.h"
#include "stream/frame.h"
#include "stream/reader.h"

static inline struct buf rendered(struct table *t, enum render_format format, bool row_by_row)
{
	const char *names[COUNT_OF(t->fields)];
	struct render_options options = { format, .context = true, .row_by_row = row_by_row };
	struct buf out = { 0 };

	for (unsigned i = 0; i < t->field_count; i++)
		names[i] = t->fields[i].name;
	if (render_formats[format].needs_fields) {
		options.fields = names;
		options.field_count = t->field_count;
	}
	struct render *r = render_new(&options);

	render_table(r, t, &out);
	render_flush(r, &out);
	render_free(r);
	return out;
}

static inline bool same_text(const struct buf *a, const struct buf *b)
{
	return a->len == b->len && (!a->len || !memcmp(a->at, b->at, a->len));
}

/* Whether the text is lines that cannot steer a terminal. */
static inline bool is_harmless(const struct buf *text, bool has_tabs)
{
	struct buf printable = { 0 };

	for (size_t start = 0, at = 0; at < text->len; at++) {
		if (text->at[at] != '\n' && !(has_tabs && text->at[at] == '\t'))
			continue;
		text_add_printable(&printable, text->at + start, at - start);
		buf_putc(&printable, text->at[at]);
		start = at + 1;
	}
	bool harmless = same_text(text, &printable);

	buf_free(&printable);
	return harmless;
}

/* In each format the quick way and the plain way agree, and give harmless text. */
static inline bool renders_well(struct table *t)
{
	bool well = true;

	for (enum render_format format = RENDER_TEXT; format < RENDER_FORMATS; format++) {
		struct buf quick = rendered(t, format, false), plain = rendered(t, format, true);

		well &= same_text(&quick, &plain) && is_harmless(&quick, format == RENDER_TSV);
		buf_free(&quick);
		buf_free(&plain);
	}
	return well;
}

/* Written anew as a frame and read again, the table has the same rows. */
static inline bool travels_well(struct table *t)
{
	struct buf frames = { 0 }, before = rendered(t, RENDER_JSONL, false);
	struct table *copy = table_new();
	struct error err;

	t->frame = NULL;
	bool well = !frame_encode(&frames, t, &err);
	struct reader reader = reader_of(input_from_memory(frames.at, frames.len, "the copy"));

	well = well && reader_next(&reader, copy, &err) == READ_TABLE;
	if (well) {
		struct buf after = rendered(copy, RENDER_JSONL, false);

		/* The order of a stat row's fields is the record's, which a frame may change. */
		well = streq(t->type, "stat") ? before.len == after.len
					      : same_text(&before, &after);
		buf_free(&after);
	}
	input_close(reader.in);
	table_free(copy);
	buf_free(&frames);
	buf_free(&before);
	return well;
}
#endif
