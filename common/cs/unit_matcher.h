/* Finds the unit that wrote each chunk of one capture, and counts those that have none. */
#ifndef CS_UNIT_MATCHER_H
#define CS_UNIT_MATCHER_H
#include "base/capture_info.h"
#include "cs/frames/deformat.h"
#include "cs/idmap.h"
#include "stream/writer.h"

struct unit_matcher_options {
	unsigned layout;		/* an idmap_layout */
	struct string_list units, cpus; /* as the user typed them for --unit and --cpu */

	/* What unit_matcher_options_parse makes of those. */
	const struct capture_unit *unit_of_id[DEFORMAT_IDS], *other_unit; /* or NULL */
	int32_t cpu_of_id[DEFORMAT_IDS];				  /* or -1 */
	struct arena arena;
};

int unit_matcher_options_parse(struct unit_matcher_options *options, struct error *err);

struct unit_matcher;

struct unit_matcher *unit_matcher_new(const struct unit_matcher_options *options,
				      struct findings *findings);
/* Writes any table to `out`. Chunks gain their CPU and unit, from the context before them. */
int unit_matcher_table(struct unit_matcher *m, struct table *t, struct writer *out,
		       struct error *err);
/* Raises the last findings, and frees the matcher. */
void unit_matcher_finish(struct unit_matcher *m);

/* Writes the units that --unit can name, as `unit` records. */
void unit_matcher_write_known(struct writer *w);
#endif
