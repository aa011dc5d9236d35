/* `call` rows, each written as its frame ends. */
#include "export/stack_formats.h"

enum { BATCH_ROWS = 16384 };

struct open_call {
	const struct call_scope *scope;
	const struct call_place *at;
	enum call_via via;
	int32_t cpu;
	const char *comm;
	struct call_moment began;
	uint64_t parked_before, insns_before, insns_of_callees;
};

/*
 * The part of a row that repeats. It becomes an entry of the table, so that later stages work once
 * for each. It is hashed as bytes, so it has no padding.
 */
struct entry {
	const struct call_scope *scope, *caller;
	const struct call_place *at;
	const char *comm;
	int32_t pid, tid, cpu;
	uint8_t via, until;
	uint16_t interpolated;
};

enum { DEPTH, BEGIN, DURATION, SELF, TOTAL, FIBER, PARKED, RUNNING, NUMBERS };

struct call_rows {
	struct call_sink sink;
	struct writer *out;
	struct call_capture capture;
	VEC(struct open_call) * stacks; /* of each thread */

	/* The batch of rows that is being gathered. */
	struct table *table;
	struct keyset entries;
	uint32_t rows;
	uint16_t index[BATCH_ROWS];
	uint64_t numbers[NUMBERS][BATCH_ROWS];
};

static void add_entries(struct table *t, const struct keyset *entries)
{
	static const char *const names[] = { "cpu",    "pid",	   "tid",   "comm",	    "sym",
					     "caller", "via",	   "until", "interpolated", "start",
					     "dso",    "build_id", "off",   "image" };
	size_t count = keyset_count(entries);
	struct value *values = ARENA_ARRAY(&t->arena, struct value, count * COUNT_OF(names));

	for (uint32_t k = 0; k < count; k++) {
		const struct entry *e = keyset_key(entries, k);
		const struct value row[COUNT_OF(names)] = {
			value_id(e->cpu),
			value_id(e->pid),
			value_id(e->tid),
			value_string(e->comm),
			value_string(e->scope->name),
			value_string(e->caller ? e->caller->name : NULL),
			value_string(call_via_names[e->via]),
			value_string(call_until_names[e->until]),
			value_bool(e->interpolated),
			value_known(e->at->address),
			value_string(e->scope->dso),
			value_string(e->scope->build_id),
			value_known(e->at->off),
			value_string(e->scope->image),
		};

		for (size_t i = 0; i < COUNT_OF(names); i++)
			values[i * count + k] = row[i];
	}
	for (size_t i = 0; i < COUNT_OF(names); i++)
		table_add_values(t, names[i], PLACE_ENTRY, values + i * count);
}

static void write_batch(struct call_rows *c)
{
	static const char *const names[NUMBERS] = { "depth",	  "begin",	 "duration",
						    "self_insns", "total_insns", "fiber",
						    "parked",	  "running" };
	struct table *t = c->table;

	if (!c->rows)
		return;
	table_reset(t, "call", c->rows);
	table_set_index(t, c->index, (uint32_t)keyset_count(&c->entries));
	if (c->capture.name)
		table_set(t, "capture", value_string(c->capture.name));
	add_entries(t, &c->entries);
	table_set(t, "clock", value_string(call_clock_names[c->capture.clock]));
	for (size_t i = 0; i < (c->capture.has_fibers ? NUMBERS : FIBER); i++) {
		struct column column = column_of_uints(&t->arena, c->numbers[i], NULL, c->rows);

		table_add(t, names[i], PLACE_ROW, column);
		if (i == BEGIN && c->capture.clock == CALL_CLOCK_NS)
			table_add(t, "time", PLACE_ROW, column);
	}
	/* Such a clock may pass 2^53, which JSON keeps only in a time field. */
	if (c->capture.clock == CALL_CLOCK_NS)
		table_field(t, "begin")->hint = HINT_TIME;
	writer_table(c->out, t);
	keyset_clear(&c->entries);
	c->rows = 0;
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	VEC_PUSH(&((struct call_rows *)s)->stacks[t->number],
		 ((struct open_call){ scope, at, via, t->cpu, t->comm, t->now, t->parked, t->insns,
				      0 }));
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct call_rows *c = (struct call_rows *)s;
	size_t depth = --c->stacks[t->number].len;
	struct open_call *call = &c->stacks[t->number].at[depth];
	struct open_call *caller = depth ? call - 1 : NULL;
	uint64_t total = t->insns - call->insns_before;
	struct entry entry = {
		call->scope,	caller ? caller->scope : NULL,
		call->at,	call->comm,
		t->pid,		t->tid,
		call->cpu,	(uint8_t)call->via,
		(uint8_t)until, call->began.interpolated || t->now.interpolated,
	};

	if (caller)
		caller->insns_of_callees += total;
	c->index[c->rows] = (uint16_t)keyset_add(&c->entries, &entry, sizeof(entry), NULL);
	c->numbers[DEPTH][c->rows] = depth;
	c->numbers[BEGIN][c->rows] = call->began.time;
	c->numbers[DURATION][c->rows] = t->now.time - call->began.time;
	c->numbers[SELF][c->rows] = total - call->insns_of_callees;
	c->numbers[TOTAL][c->rows] = total;
	c->numbers[FIBER][c->rows] = t->fiber;
	c->numbers[PARKED][c->rows] = t->parked - call->parked_before;
	c->numbers[RUNNING][c->rows] = c->numbers[DURATION][c->rows] - c->numbers[PARKED][c->rows];
	if (++c->rows == BATCH_ROWS)
		write_batch(c);
}

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct call_rows *c = (struct call_rows *)s;

	c->capture = *capture;
	c->stacks = arena_zero(capture->memory, capture->threads * sizeof(*c->stacks));
}

static void end_capture(struct call_sink *s)
{
	struct call_rows *c = (struct call_rows *)s;

	write_batch(c);
	for (size_t i = 0; i < c->capture.threads; i++)
		VEC_FREE(&c->stacks[i]);
}

static void close_sink(struct call_sink *s)
{
	struct call_rows *c = (struct call_rows *)s;

	keyset_free(&c->entries);
	table_free(c->table);
	free(c);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct call_rows *c = xcalloc(1, sizeof(*c));

	c->sink = (struct call_sink){ begin_capture, enter, leave, .end = end_capture,
				      .close = close_sink };
	c->out = to->rows;
	c->table = table_new();
	return &c->sink;
}

const struct stack_format stack_format_calls = { open_sink, .needs_time = true, .is_stream = true,
						 .calls = CALLS_WHOLE };
