/* Rows as readable text, CSV, TSV or JSON Lines. How tables are laid out makes no difference. */
#ifndef FORMAT_RENDER_H
#define FORMAT_RENDER_H
#include "format/terminal.h"
#include "table/table.h"

struct render;

/* The rows of render_formats. */
enum render_format { RENDER_TEXT, RENDER_CSV, RENDER_TSV, RENDER_JSONL, RENDER_FORMATS };

struct row_format {
	const char *name;
	bool needs_fields; /* its columns are fixed before the first row */
	bool is_lossless;  /* it reads back as a stream, so it shows context, $begin and $end */
	/* Never called for a table of no rows. */
	void (*write)(struct render *r, struct table *t, struct buf *out);
	void (*flush)(struct render *r, struct buf *out); /* may be NULL */
};

extern const struct row_format render_formats[RENDER_FORMATS];

/* All zeros is text. What the pointers lead to must outlive the render. */
struct render_options {
	enum render_format format;
	const char *const *fields; /* NULL shows all, unless the format `needs_fields` */
	size_t field_count;
	bool context;		  /* show context rows in any format */
	bool signed_addresses;	  /* CSV and TSV have hex fields in signed decimal */
	struct terminal terminal; /* for text */
	bool row_by_row;	  /* takes no short cuts, for tests to compare with */

	/* If set, called to empty `out` whenever much has gathered there. */
	void (*drain)(void *arg, struct buf *out);
	void *drain_arg;
};

struct render *render_new(const struct render_options *options);
void render_free(struct render *r);

/*
 * Appends the rows. Those of an aligned table may be held back, to measure its columns. A table of
 * no rows only tells what the heading would be.
 */
void render_table(struct render *r, struct table *t, struct buf *out);
/* Appends what is held back, and the CSV header if no row has brought it. */
void render_flush(struct render *r, struct buf *out);
/* The same, for when the input has ended well: an aligned table of no rows gets its heading. */
void render_finish(struct render *r, struct buf *out);
#endif
