/* Finds the unit that wrote each chunk of one capture, and counts those that have none. */
#ifndef CS_UNIT_MATCHER_H
#define CS_UNIT_MATCHER_H
#include "cs/trace_unit.h"

#include "cs/frames/deformat.h"
#include "cs/idmap.h"

struct binder_options {
	enum idmap_layout layout;
	const struct trace_unit *unit_of_id[DEFORMAT_IDS], *other_unit; /* from --unit, or NULL */
	int32_t cpu_of_id[DEFORMAT_IDS];				/* from --cpu, or -1 */
};

struct binder;

struct binder *binder_new(const struct binder_options *options);
void binder_free(struct binder *b);

/* Takes in `capture`, `unit` and `hwid` records. */
int binder_learn(struct binder *b, struct table *t, struct findings *findings, struct error *err);
/* Adds the fields to a table of one chunk. */
void binder_bind(struct binder *b, struct table *chunk);
void binder_report(struct binder *b, struct findings *findings);
#endif
