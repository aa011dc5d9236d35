/* Finds the unit that wrote each chunk of one capture, and counts those that have none. */
#ifndef CS_UNIT_MATCHER_H
#define CS_UNIT_MATCHER_H
#include "cs/trace_unit.h"

#include "cs/frames/deformat.h"
#include "cs/idmap.h"

struct unit_matcher_options {
	enum idmap_layout layout;
	const struct trace_unit *unit_of_id[DEFORMAT_IDS], *other_unit; /* from --unit, or NULL */
	int32_t cpu_of_id[DEFORMAT_IDS];				/* from --cpu, or -1 */
};

struct unit_matcher;

struct unit_matcher *unit_matcher_new(const struct unit_matcher_options *options);
void unit_matcher_free(struct unit_matcher *b);

/* Takes in `capture`, `unit` and `hwid` records. */
int unit_matcher_learn(struct unit_matcher *b, struct table *t, struct findings *findings,
		       struct error *err);
/* Adds the fields to a table of one chunk. */
void unit_matcher_bind(struct unit_matcher *b, struct table *chunk);
void unit_matcher_report(struct unit_matcher *b, struct findings *findings);
#endif
