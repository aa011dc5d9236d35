/* Trace units as the user and `unit` records describe them, and as chunks carry them. */
#ifndef CS_CAPTURE_UNITS_INTERNAL_H
#define CS_CAPTURE_UNITS_INTERNAL_H
#include "cs/unit_matcher.h"

/* Both copy into the arena. The text is that of --unit. */
int capture_unit_parse(struct capture_unit *unit, const char *text, struct arena *arena,
		       struct error *err);
struct capture_unit capture_unit_from_row(struct table *t, uint32_t row, struct arena *arena);

/* Whether trace from one decodes as trace from the other does. */
bool capture_units_agree(const struct capture_unit *a, const struct capture_unit *b);

/* Gives a chunk the unit's protocol, core, profile, ts_source and registers. */
void capture_unit_describe(const struct capture_unit *unit, struct table *chunk);
/* Removes those from a chunk, and its CPU and sink. */
void capture_unit_forget(struct table *chunk);
#endif
