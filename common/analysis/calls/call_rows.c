/* `call` rows. What depends on the callee goes into entries, so later stages work once for each. */
#include "analysis/calls/sinks.h"

enum { BATCH_ROWS = 16384 };

struct open_call {
	const struct scope *scope;
	const struct call_block *at;
	enum via via;
	int32_t cpu;
	const char *comm;
	struct moment began;
	uint64_t insns_before, insns_inside; /* the second counts those of its callees */
};

struct open_calls {
	VEC(struct open_call) stack;
};

/* The part of a row that repeats. It is hashed as bytes, so it has no padding. */
struct entry {
	const struct scope *scope, *caller;
	const struct call_block *at;
	const char *comm;
	int32_t pid, tid, cpu;
	uint8_t via, until;
	uint16_t interpolated;
};

enum { DEPTH, BEGIN, DURATION, SELF, TOTAL, NUMBERS };
enum {
	CPU,
	PID,
	TID,
	COMM,
	SYM,
	CALLER,
	VIA,
	UNTIL,
	INTERPOLATED,
	START,
	DSO,
	BUILD_ID,
	OFF,
	IMAGE,
	ENTRY_FIELDS
};

static const char *const number_names[NUMBERS] = { "depth", "begin", "duration", "self_insns",
						   "total_insns" };
static const char *const entry_names[ENTRY_FIELDS] = { "cpu",	       "pid",	 "tid", "comm",
						       "sym",	       "caller", "via", "until",
						       "interpolated", "start",	 "dso", "build_id",
						       "off",	       "image" };

struct calls {
	struct call_sink sink;
	struct writer *out;
	struct value capture;
	enum clock_unit unit;
	struct open_calls *threads;
	size_t thread_count;

	struct table *table;
	struct keyset entries;
	uint32_t rows;
	uint16_t index[BATCH_ROWS];
	uint64_t numbers[NUMBERS][BATCH_ROWS];
};

static void add_entries(struct table *t, const struct keyset *entries)
{
	size_t count = keyset_count(entries);
	struct value *values = ARENA_ARRAY(&t->arena, struct value, count * ENTRY_FIELDS);

	for (uint32_t k = 0; k < count; k++) {
		const struct entry *e = keyset_key(entries, k);
		const struct value row[ENTRY_FIELDS] = {
			[CPU] = value_id(e->cpu),
			[PID] = value_id(e->pid),
			[TID] = value_id(e->tid),
			[COMM] = value_string(e->comm),
			[SYM] = value_string(e->scope->name),
			[CALLER] = value_string(e->caller ? e->caller->name : NULL),
			[VIA] = value_string(via_name(e->via)),
			[UNTIL] = value_string(until_name(e->until)),
			[INTERPOLATED] = value_bool(e->interpolated),
			[START] = value_known(e->at->start),
			[DSO] = value_string(e->scope->dso),
			[BUILD_ID] = value_string(e->scope->build_id),
			[OFF] = value_known(e->at->off),
			[IMAGE] = value_string(e->scope->image),
		};

		for (size_t i = 0; i < ENTRY_FIELDS; i++)
			values[i * count + k] = row[i];
	}
	for (size_t i = 0; i < ENTRY_FIELDS; i++)
		table_add_values(t, entry_names[i], PLACE_ENTRY, values + i * count);
}

void calls_flush(struct call_sink *s)
{
	struct calls *c = (struct calls *)s;
	struct table *t = c->table;

	if (!c->rows)
		return;
	table_reset(t, "call", c->rows);
	table_set_index(t, c->index, (uint32_t)keyset_count(&c->entries));
	if (c->capture.kind != VALUE_ABSENT)
		table_set(t, "capture", c->capture);
	add_entries(t, &c->entries);
	table_set(t, "clock", value_string(clock_unit_name(c->unit)));
	for (size_t i = 0; i < NUMBERS; i++) {
		struct column column = column_of_uints(&t->arena, c->numbers[i], NULL, c->rows);

		table_add(t, number_names[i], PLACE_ROW, column);
		if (i == BEGIN && c->unit == CLOCK_NS)
			table_add(t, "time", PLACE_ROW, column);
	}
	/* Such a clock may pass 2^53, which JSON keeps only in a time field. */
	if (c->unit == CLOCK_NS)
		table_field(t, "begin")->hint = HINT_TIME;
	writer_table(c->out, t);
	keyset_clear(&c->entries);
	c->rows = 0;
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct scope *scope,
		  const struct call_block *at, enum via via)
{
	struct open_calls *open = &((struct calls *)s)->threads[t->number];

	VEC_PUSH(&open->stack,
		 ((struct open_call){ scope, at, via, t->cpu, t->comm, t->now, t->insns, 0 }));
}

static void leave(struct call_sink *s, const struct call_thread *t, enum until until)
{
	struct calls *c = (struct calls *)s;
	struct open_calls *open = &c->threads[t->number];
	size_t depth = --open->stack.len;
	struct open_call *call = &open->stack.at[depth], *caller = depth ? call - 1 : NULL;
	uint64_t total = t->insns - call->insns_before;
	struct entry entry = {
		call->scope,	caller ? caller->scope : NULL,
		call->at,	call->comm,
		t->pid,		t->tid,
		call->cpu,	(uint8_t)call->via,
		(uint8_t)until, call->began.interpolated || t->now.interpolated,
	};

	if (caller)
		caller->insns_inside += total;
	c->index[c->rows] = (uint16_t)keyset_add(&c->entries, &entry, sizeof(entry), NULL);
	c->numbers[DEPTH][c->rows] = depth;
	c->numbers[BEGIN][c->rows] = call->began.time;
	c->numbers[DURATION][c->rows] = t->now.time - call->began.time;
	c->numbers[SELF][c->rows] = total - call->insns_inside;
	c->numbers[TOTAL][c->rows] = total;
	if (++c->rows == BATCH_ROWS)
		calls_flush(s);
}

static void free_threads(struct calls *c)
{
	for (size_t i = 0; i < c->thread_count; i++)
		VEC_FREE(&c->threads[i].stack);
	free(c->threads);
}

static void begin(struct call_sink *s, const struct replay_info *info)
{
	struct calls *c = (struct calls *)s;

	free_threads(c);
	c->threads = xcalloc(info->threads, sizeof(*c->threads));
	c->thread_count = info->threads;
	c->unit = info->unit;
}

struct call_sink *calls_new(void)
{
	struct calls *c = xcalloc(1, sizeof(*c));

	c->sink = (struct call_sink){ begin, enter, leave, NULL, NULL };
	c->table = table_new();
	return &c->sink;
}

void calls_direct(struct call_sink *s, struct writer *out, struct value capture)
{
	struct calls *c = (struct calls *)s;

	c->out = out;
	c->capture = capture;
}

void calls_close(struct call_sink *s)
{
	struct calls *c = (struct calls *)s;

	free_threads(c);
	keyset_free(&c->entries);
	table_free(c->table);
	free(c);
}
