/* trace-cat: join streams and JSON Lines into one stream. */
#include "tool/filter.h"

struct cat {
	bool records;
	struct table *row;
};

static void write_record(struct cat *cat, struct table *t, uint32_t row, struct writer *out)
{
	table_reset(cat->row, t->type, 1);
	for (struct field *f = t->fields + 1; f < t->fields + t->field_count; f++)
		table_set(cat->row, f->name, field_get(t, f, row))->hint = f->hint;
	writer_table(out, cat->row);
}

static enum filter_verdict copy(struct stage *stage, struct table *t, struct error *err)
{
	struct cat *cat = stage->arg;

	(void)err;
	if (cat->records) {
		for (uint32_t row = 0; row < t->rows; row++)
			write_record(cat, t, row, stage->out);
		return FILTER_DROP;
	}
	/* Gathering rows into tables speeds up the later stages, but can reorder the fields. */
	if (!stage->reads_jsonl || schema_keeps_order(t->type))
		return FILTER_PASS;
	writer_copy_row(stage->out, t, 0);
	return FILTER_DROP;
}

int main(int argc, char **argv)
{
	static struct cat cat;
	const struct opt opts[] = {
		OPT_FLAG('r', "records", &cat.records, "write a plain record for each row"),
		OPT_END,
	};
	char **files =
		opt_parse(argc, argv, opts,
			  "[file ...]\n"
			  "Join streams, compressed or not, and JSON Lines into one stream.");

	cat.row = table_new();
	const struct filter filter = { .table = copy,
				       .no_rows = cat.records ? filter_drop_header : NULL };

	return filter_loop(files, &filter, &cat);
}
