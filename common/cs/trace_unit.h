/* A trace unit, as a `unit` record or the user describes it. */
#ifndef CS_TRACE_UNIT_H
#define CS_TRACE_UNIT_H
#include "base/error.h"
#include "table/table.h"

struct trace_unit_register {
	const char *name;
	uint64_t value;
};

struct trace_unit {
	int32_t cpu, id, buffer; /* -1 if not known, or for any */
	const char *protocol, *core, *profile;
	struct value ts_source;
	struct trace_unit_register *registers;
	size_t register_count;
};

/* Both copy into the arena. The text is that of --unit. */
int trace_unit_parse(struct trace_unit *unit, const char *text, struct arena *arena,
		     struct error *err);
struct trace_unit trace_unit_from_row(struct table *t, uint32_t row, struct arena *arena);

/* Whether trace from one decodes as trace from the other does. */
bool trace_units_agree(const struct trace_unit *a, const struct trace_unit *b);

/* Gives a chunk the unit's protocol, core, profile, ts_source and registers. */
void trace_unit_describe(const struct trace_unit *unit, struct table *chunk);
/* Removes those. */
void trace_unit_forget(struct table *chunk);

/* Writes the units that --unit can name, as `unit` records. */
struct writer;
void trace_unit_write_known(struct writer *w);
#endif
