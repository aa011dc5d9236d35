/* Rows as readable text, CSV or JSON Lines. The text does not depend on how tables are laid out. */
#ifndef FORMAT_RENDER_H
#define FORMAT_RENDER_H
#include "table/table.h"

enum render_format { RENDER_TEXT, RENDER_CSV, RENDER_JSONL };

/* All zeros is text. What the pointers lead to must outlive the render. */
struct render_options {
	enum render_format format;
	const char *const *fields; /* required for CSV; NULL shows all */
	size_t field_count;
	bool context;	       /* text and CSV show context rows too */
	bool signed_addresses; /* CSV has hex fields in signed decimal */
	bool row_by_row;       /* takes no short cuts, for tests to compare with */

	/* If set, called to empty `out` whenever much has gathered there. */
	void (*drain)(void *arg, struct buf *out);
	void *drain_arg;
};

struct render;

struct render *render_new(const struct render_options *options);
void render_free(struct render *r);

/* Appends the rows. Those of an aligned table may be held back, to measure its columns. */
void render_table(struct render *r, struct table *t, struct buf *out);
/* Appends what is held back, and the CSV header if no row has brought it. */
void render_flush(struct render *r, struct buf *out);
#endif
