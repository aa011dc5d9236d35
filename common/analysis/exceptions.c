#include "analysis/exceptions.h"

#include "stream/writer.h"

/* More than a Cortex-M has priorities, so deeper ones have lost their ends. */
enum { DEPTH_MAX = 256 };

struct open_run {
	struct exception_run run;
	uint64_t nested;
	bool has_run; /* an instruction of its handler was seen */
};

struct source {
	VEC(struct open_run) open;
	bool has_ranges, has_cycles;
	uint64_t insns, cycles;
};

struct exceptions {
	void (*ended)(void *arg, const struct exception_run *run);
	void *arg;
	struct keyset strings, keys;
	VEC(struct source) sources;

	/* Of the current row. */
	struct table *table;
	uint32_t row;
	struct flow_context context;
	struct source *source;
};

struct exceptions *exceptions_new(void (*ended)(void *arg, const struct exception_run *run),
				  void *arg)
{
	struct exceptions *x = xmalloc(sizeof(*x));

	*x = (struct exceptions){ ended, .arg = arg };
	return x;
}

static uint64_t time_by(const struct exceptions *x, enum call_clock clock)
{
	if (clock >= CALL_CLOCK_TICKS)
		return table_get_uint(x->table, clock == CALL_CLOCK_NS ? "time" : "ts", x->row);
	return clock == CALL_CLOCK_CYCLES ? x->source->cycles : x->source->insns;
}

/* ETM's timestamps are sparse, so its counts of cycles are better. */
static enum call_clock best_clock(const struct exceptions *x, bool from_dwt)
{
	if (x->source->has_cycles)
		return CALL_CLOCK_CYCLES;
	if (time_by(x, CALL_CLOCK_NS) != UNKNOWN)
		return CALL_CLOCK_NS;
	return from_dwt || time_by(x, CALL_CLOCK_TICKS) != UNKNOWN ? CALL_CLOCK_TICKS
								   : CALL_CLOCK_INSNS;
}

static void end_run(struct exceptions *x, bool is_seen)
{
	struct open_run *top = &x->source->open.at[--x->source->open.len];
	uint64_t end = is_seen ? time_by(x, top->run.clock) : UNKNOWN;

	if (end != UNKNOWN && top->run.begin <= end) {
		top->run.duration = end - top->run.begin;
		top->run.self = top->nested <= top->run.duration ? top->run.duration - top->nested
								 : UNKNOWN;
	}
	if (x->source->open.len && top[-1].nested != UNKNOWN)
		top[-1].nested =
			top->run.duration == UNKNOWN ? UNKNOWN : top[-1].nested + top->run.duration;
	x->ended(x->arg, &top->run);
}

static void lose_runs(struct exceptions *x, size_t kept)
{
	while (x->source->open.len > kept)
		end_run(x, false);
}

/* How many runs are open up to and with that of the row's exception; 0 if it has none. */
static size_t depth_of_row(const struct exceptions *x)
{
	size_t depth = x->source->open.len;

	while (depth && x->source->open.at[depth - 1].run.number !=
				table_get_uint(x->table, "number", x->row))
		depth--;
	return depth;
}

static void begin_run(struct exceptions *x, bool is_placed)
{
	bool from_dwt = !x->source->has_ranges && !is_placed;
	enum call_clock clock = best_clock(x, from_dwt);

	/* On a Cortex-M no exception can interrupt itself. */
	if (from_dwt && depth_of_row(x))
		lose_runs(x, depth_of_row(x) - 1);
	if (x->source->open.len == DEPTH_MAX)
		lose_runs(x, 0);
	const struct exception_run run = {
		x->context,
		table_get_uint(x->table, "number", x->row),
		keyset_intern(&x->strings, table_get_string(x->table, "name", x->row)),
		clock,
		time_by(x, clock),
		UNKNOWN,
		UNKNOWN,
		(uint32_t)x->source->open.len,
		from_dwt,
	};

	VEC_PUSH(&x->source->open, ((struct open_run){ .run = run }));
}

struct group {
	uint64_t kind, insns;
	bool returns, is_placed;
};

static void take_row(struct exceptions *x, const struct group *g)
{
	struct source *s = x->source;

	if (g->kind <= FLOW_KIND_Q) {
		s->has_ranges = true;
		s->insns += g->insns;
		if (s->open.len)
			s->open.at[s->open.len - 1].has_run = true;
		if (g->returns && s->open.len)
			end_run(x, true);
	} else if (g->kind == FLOW_KIND_EXCEPTION) {
		begin_run(x, g->is_placed);
	} else if (g->kind == FLOW_KIND_EXCEPTION_EXIT && depth_of_row(x)) {
		lose_runs(x, depth_of_row(x));
		end_run(x, true);
	} else if (g->kind == FLOW_KIND_EXCEPTION_RESUME) {
		lose_runs(x, depth_of_row(x));
	} else if (g->kind == FLOW_KIND_GAP) {
		lose_runs(x, 0);
	} else if (g->kind == FLOW_KIND_TRACE_ON && s->open.len &&
		   !s->open.at[s->open.len - 1].has_run) {
		end_run(x, false); /* Its handler was not traced. */
	}
}

static const struct group *read_groups(struct table *t, const uint16_t **group_of)
{
	const unsigned fields = FLOW_WANT(KIND) | FLOW_WANT(BRANCH) | FLOW_WANT(INSNS) |
				FLOW_WANT(TAKEN) | FLOW_WANT(TARGET);
	struct flow_reader r;

	flow_reader_open(&r, t, fields, NULL);
	struct group *groups = ARENA_ARRAY(&t->arena, struct group, r.groups.count);

	for (uint32_t i = 0; i < r.groups.count; i++) {
		uint32_t k = i % FLOW_BATCH;

		if (!k)
			flow_reader_read(&r, fields, i, MIN(r.groups.count - i, FLOW_BATCH));
		groups[i] = (struct group){
			FLOW_AT(&r, KIND, k),
			FLOW_AT(&r, INSNS, k) == UNKNOWN ? 0 : FLOW_AT(&r, INSNS, k),
			FLOW_AT(&r, BRANCH, k) == BRANCH_EXCEPTION_RETURN && FLOW_AT(&r, TAKEN, k),
			FLOW_AT(&r, TARGET, k) != UNKNOWN
		};
	}
	*group_of = flow_reader_groups_of_rows(&r);
	return groups;
}

void exceptions_add(struct exceptions *x, struct table *flow)
{
	struct field *cycles = table_field(flow, "cycles");
	const uint16_t *group_of;
	const struct group *groups = read_groups(flow, &group_of);
	struct flow_spans spans;

	x->table = flow;
	flow_spans_open(&spans, flow, FLOW_WANT(CAPTURE) | FLOW_WANT(CPU) | FLOW_WANT(ID));
	while (flow_spans_next(&spans)) {
		x->context = flow_spans_context(&spans, &x->strings);
		uint32_t number = keyset_add(&x->keys, &x->context, sizeof(x->context), NULL);

		if (number == x->sources.len)
			VEC_PUSH(&x->sources, (struct source){ 0 });
		x->source = &x->sources.at[number];
		for (x->row = spans.first; x->row < spans.end; x->row++) {
			struct value count = field_get(flow, cycles, x->row);

			x->source->has_cycles |= count.kind == VALUE_UINT;
			x->source->cycles += value_uint_or(count, 0);
			take_row(x, &groups[group_of[x->row]]);
		}
	}
}

void exceptions_free(struct exceptions *x)
{
	VEC_EACH(source, &x->sources) {
		x->source = source;
		lose_runs(x, 0);
		VEC_FREE(&source->open);
	}
	VEC_FREE(&x->sources);
	keyset_free(&x->strings);
	keyset_free(&x->keys);
	free(x);
}

void exception_run_write(struct writer *out, const struct exception_run *run)
{
	writer_row(out, "interrupt");
	writer_set(out, "capture", value_string(run->source.capture));
	writer_set(out, "cpu", value_id(run->source.cpu));
	writer_set(out, "id", value_id(run->source.id));
	writer_set(out, "time", value_known(run->clock == CALL_CLOCK_NS ? run->begin : UNKNOWN));
	writer_set(out, "number", value_known(run->number));
	writer_set(out, "name", value_string(run->name));
	writer_set(out, "depth", value_uint(run->depth));
	writer_set(out, "begin", value_known(run->begin));
	writer_set(out, "duration", value_known(run->duration));
	writer_set(out, "self", value_known(run->self));
	writer_set(out, "clock", value_string(call_clock_names[run->clock]));
}
