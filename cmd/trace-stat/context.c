/*
 * Context rows hold what nobody asked trace-stat for: binaries, kernel memory, the machine's other
 * tasks. So they go out only where a later stage has a use for them. That may show only after they
 * have gone by, and they wait here until then.
 */
#include "context.h"

#include "stream/frame.h"
#include "stream/reader.h"

enum { HELD_BYTES = 4 << 20 };

static bool has_column(const struct query *q, const char *name)
{
	return query_has_column(q, q->aggregates.len, name);
}

bool context_awaits_names(const struct query *q)
{
	return (has_column(q, "dso") && has_column(q, "off") && !has_column(q, "sym")) ||
	       (has_column(q, "data_dso") && has_column(q, "data_off") &&
		!has_column(q, "data_sym"));
}

bool context_gives_names(const struct table *t)
{
	return streq(t->type, "map") || streq(t->type, "memory") || streq(t->type, "evidence");
}

int context_hold(struct held_context *h, struct table *t, struct error *err)
{
	if (frame_encode(&h->frames, t, err))
		return -1;
	if (h->frames.len < HELD_BYTES)
		return 0;
	if (spill_append(&h->file, h->frames.at, h->frames.len, err))
		return -1;
	h->frames.len = 0;
	return 0;
}

/* Closes the input. */
static int replay(struct input *in, bool all, struct writer *out, struct error *err)
{
	struct reader reader = reader_of(in);
	struct table *t = table_new();
	enum read_event event;

	while ((event = reader_next(&reader, t, err)) == READ_TABLE)
		if (all || context_gives_names(t))
			writer_table(out, t);
	table_free(t);
	input_close(in);
	return event == READ_DONE ? 0 : -1;
}

int context_release(struct held_context *h, bool all, struct writer *out, struct error *err)
{
	size_t len = h->frames.len;

	h->frames.len = 0;
	if (h->file.size &&
	    replay(input_from_fd(spill_take(&h->file), "a temporary file"), all, out, err))
		return -1;
	return len ? replay(input_from_memory(h->frames.at, len, "held rows"), all, out, err) : 0;
}
