#include "format/render.h"

#include "format/internal.h"

const struct row_format render_formats[RENDER_FORMATS] = {
	[RENDER_TEXT] = { "text", .write = text_write_rows, .flush = text_flush_rows },
	[RENDER_CSV] = { "csv", .needs_fields = true, .write = csv_write_rows,
			 .flush = csv_write_header },
	[RENDER_TSV] = { "tsv", .needs_fields = true, .write = csv_write_rows,
			 .flush = csv_write_header },
	[RENDER_JSONL] = { "jsonl", .is_lossless = true, .write = jsonl_write_rows },
};

struct render *render_new(const struct render_options *options)
{
	struct render *r = xcalloc(1, sizeof(*r));

	r->options = *options;
	if (options->format != RENDER_TEXT)
		r->options.terminal = (struct terminal){ 0 };
	if (r->options.terminal.width)
		r->options.drain = NULL;
	r->line = line_of(&r->options);
	r->grid = grid_new(&r->options);
	return r;
}

void render_free(struct render *r)
{
	line_free(&r->line);
	grid_free(r->grid);
	insn_headings_reset(&r->functions);
	insn_headings_reset(&r->sources);
	buf_free(&r->unfitted);
	free(r);
}

void render_table(struct render *r, struct table *t, struct buf *out)
{
	const struct row_format *format = &render_formats[r->options.format];
	bool is_extra =
		t->type[0] == '$' || (t->schema->kind == SCHEMA_CONTEXT && !r->options.context);

	if (is_extra && !format->is_lossless)
		return;
	if (t->rows)
		format->write(r, t, out);
	else if (!r->has_rows && t->schema->kind == SCHEMA_ORDERED)
		grid_expect(r->grid, t);
	r->has_rows |= t->rows > 0;
}

void render_flush(struct render *r, struct buf *out)
{
	if (render_formats[r->options.format].flush)
		render_formats[r->options.format].flush(r, out);
}

void render_finish(struct render *r, struct buf *out)
{
	render_flush(r, out);
	if (r->options.format == RENDER_TEXT && !r->has_rows)
		grid_put_empty(r->grid, out);
}
