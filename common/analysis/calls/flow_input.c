#include "analysis/calls/flow_input.h"

#include "table/row_groups.h"

struct flow_input {
	struct call_blocks *blocks;
	struct cpu_queues *queues;
	bool timed;

	struct row_context context; /* of the rows in hand */
	struct cpu_queue *queue;    /* NULL before the first row */
	struct thread_slice *slice;
	uint64_t time; /* of the latest row of the stretch */
	uint64_t next; /* where its last leg leads */
	uint32_t scope;

	/* Of the table in hand. */
	struct table *table;
	struct field *time_field, *ts_field;
	const struct call_step *steps;
	const uint16_t *step_of_row;
};

struct flow_input *flow_input_new(struct call_blocks *blocks, struct cpu_queues *queues, bool timed)
{
	struct flow_input *in = xcalloc(1, sizeof(*in));

	*in = (struct flow_input){ .blocks = blocks, .queues = queues, .timed = timed };
	in->slice =
		xcalloc(1, sizeof(struct thread_slice) + SLICE_RUNS_MAX * sizeof(struct func_run));
	in->scope = LEG_ENDED;
	in->next = UNKNOWN;
	return in;
}

static uint64_t time_of(struct flow_input *in, uint32_t row, enum clock_unit *unit)
{
	uint64_t time = value_uint_or(field_get(in->table, in->time_field, row), UNKNOWN);

	*unit = time == UNKNOWN ? CLOCK_TICKS : CLOCK_NS;
	if (time != UNKNOWN)
		return time;
	return value_uint_or(field_get(in->table, in->ts_field, row), UNKNOWN);
}

/* The stretch in hand reaches to just before this row. Its time is looked up only when needed. */
static void note_time(struct flow_input *in, uint32_t row)
{
	enum clock_unit unit;

	if (row)
		in->time = time_of(in, row - 1, &unit);
}

static void end_stretch(struct flow_input *in)
{
	in->slice->next = in->next;
	if (in->slice->count)
		cpu_queues_add(in->queues, in->queue, in->slice, in->time);
	in->slice->count = 0;
	in->scope = LEG_ENDED;
	in->next = UNKNOWN;
}

static void add_leg(struct flow_input *in, uint32_t block, uint64_t insns)
{
	if (in->slice->count == SLICE_RUNS_MAX) {
		in->next = in->blocks->all.at[block].start;
		end_stretch(in);
	}
	in->slice->runs[in->slice->count++] = (struct func_run){ block, block, insns };
	in->queue->clock.position += insns;
}

/* An event that names no thread befell the one that ran last on its CPU. */
static void begin_stretch(struct flow_input *in, const struct call_block *b, uint32_t row)
{
	enum clock_unit unit;

	in->queue = cpu_queues_select(in->queues, &in->context, time_of(in, row, &unit));
	if (block_has_insns(b) || in->context.tid >= 0 || in->queue->last.tid < 0)
		in->queue->last = in->context;
	cpu_queues_label(in->queues, in->slice, &in->queue->last);
	if (in->queue->paused && b->kind != BLOCK_GAP) {
		in->queue->paused = false;
		add_leg(in, PAUSE_BLOCK, 0);
	}
}

static void add_event(struct flow_input *in, uint32_t block, uint32_t row)
{
	const struct call_block *b = &in->blocks->all.at[block];
	bool stops = b->kind == BLOCK_GAP || (b->kind == BLOCK_EXCEPTION && b->end == UNKNOWN);
	bool unowned = in->context.tid != in->slice->tid;

	add_leg(in, block, 0);
	in->scope = LEG_ENDED;
	in->next = UNKNOWN;
	if (stops)
		clock_pause(&in->queue->clock);
	if (unowned)
		in->time = UNKNOWN;
	else
		note_time(in, row + 1);
	if (stops || unowned)
		end_stretch(in);
}

/* A row that does not simply lengthen the leg in hand. */
static void add_row(struct flow_input *in, const struct call_step *step, uint32_t row)
{
	const struct call_block *all = in->blocks->all.at, *b = &all[step->block];

	if (b->kind == BLOCK_IGNORED)
		return;
	note_time(in, row);
	/* If this row does not follow, the thread may have been on another CPU in between. */
	if (!block_has_insns(b) || (in->next != UNKNOWN && b->start != in->next))
		end_stretch(in);
	if (b->kind == BLOCK_PAUSE) {
		in->queue->paused = true;
		clock_pause(&in->queue->clock);
		return;
	}
	if (!in->slice->count)
		begin_stretch(in, b, row);
	if (!block_has_insns(b)) {
		add_event(in, call_blocks_of_event(in->blocks, step->block, in->table, row), row);
		return;
	}
	for (add_leg(in, step->block, b->insns); b->continues; b++)
		add_leg(in, (uint32_t)(b + 1 - all), b[1].insns);
	in->next = step->next;
	in->scope = step->scope_out;
}

/* Takes rows for as long as each starts where the one before led. Returns the first it leaves. */
static uint32_t add_following_rows(struct flow_input *in, uint32_t row, uint32_t end)
{
	struct func_run *runs = in->slice->runs, *run = &runs[in->slice->count - 1];
	const uint16_t *step_of_row = in->step_of_row;
	const struct call_step *steps = in->steps;
	uint64_t next = in->next, insns = run->insns, added = 0;
	uint32_t scope = in->scope, first = run->first, last = run->last;

	/* Calls come at random, so a new leg is begun by arithmetic rather than by a branch. */
	for (; row < end && run < &runs[SLICE_RUNS_MAX - 1]; row++) {
		const struct call_step *step = &steps[step_of_row[row]];

		if (step->start != next || step->scope_in == NEVER_JOINS)
			break;
		bool fresh = step->scope_in != scope;
		uint64_t keep = (uint64_t)fresh - 1;

		*run = (struct func_run){ first, last, insns };
		run += fresh;
		last = step->block;
		first = (uint32_t)((first & keep) | (last & ~keep));
		insns = (insns & keep) + step->insns;
		added += step->insns;
		next = step->next;
		scope = step->scope_out;
	}
	*run = (struct func_run){ first, last, insns };
	in->slice->count = (uint64_t)(run + 1 - runs);
	in->queue->clock.position += added;
	in->next = next;
	in->scope = scope;
	return row;
}

static void add_rows(struct flow_input *in, uint32_t row, uint32_t end)
{
	while (row < end) {
		if (in->slice->count && (row = add_following_rows(in, row, end)) == end)
			break;
		add_row(in, &in->steps[in->step_of_row[row]], row);
		row++;
	}
}

/* The same, for rows that all have one time. */
static void add_timed_rows(struct flow_input *in, uint32_t row, uint32_t end)
{
	enum clock_unit unit;
	uint64_t time = time_of(in, row, &unit);
	uint8_t kind = in->blocks->all.at[in->steps[in->step_of_row[row]].block].kind;

	/* The time of a row that ends a pause is the pause's end. */
	if (kind == BLOCK_PAUSE)
		clock_pause(&in->queue->clock);
	if (time != UNKNOWN)
		clock_mark(&in->queues->spool, &in->queue->clock, unit, time);
	add_rows(in, row, end);
}

static void set_whence(struct flow_input *in, struct field *const *fields, uint32_t row)
{
	struct table *t = in->table;
	struct value comm = field_get(t, fields[4], row);
	struct row_context w = {
		.cpu = value_to_id(field_get(t, fields[0], row)),
		.id = value_to_id(field_get(t, fields[1], row)),
		.pid = value_to_id(field_get(t, fields[2], row)),
		.tid = value_to_id(field_get(t, fields[3], row)),
		.el = value_to_id(field_get(t, fields[5], row)),
		.comm = keyset_intern(&in->queues->comms, value_to_string(comm, &t->arena)),
	};
	enum clock_unit unit;

	if (in->queue && !memcmp(&w, &in->context, sizeof(w)))
		return;
	note_time(in, row);
	end_stretch(in);
	in->context = w;
	in->queue = cpu_queues_select(in->queues, &w, time_of(in, row, &unit));
}

/* The row after each span of rows that agree on the fields. */
static const uint32_t *span_ends(struct table *t, struct field *const *fields, size_t count)
{
	struct row_groups c = table_row_groups(t, fields, count);
	bool in_order = !c.entry;
	uint32_t spans = in_order ? c.count : t->rows, end = 0;
	uint32_t *ends = ARENA_ARRAY(&t->arena, uint32_t, spans);

	for (uint32_t k = 0; k < spans; k++)
		ends[k] = end += in_order ? group_weight(&c, k) : 1;
	return ends;
}

void flow_input_table(struct flow_input *in, struct table *t)
{
	struct field *const who[] = { table_field(t, "cpu"),  table_field(t, "id"),
				      table_field(t, "pid"),  table_field(t, "tid"),
				      table_field(t, "comm"), table_field(t, "el") };
	struct field *const when[] = { table_field(t, "time"), table_field(t, "ts") };
	const uint32_t *who_end = span_ends(t, who, COUNT_OF(who));
	const uint32_t *when_end = in->timed ? span_ends(t, when, COUNT_OF(when)) : NULL;

	in->table = t;
	in->time_field = when[0];
	in->ts_field = when[1];
	in->steps = call_blocks_of_table(in->blocks, t, &in->step_of_row);
	for (uint32_t row = 0; row < t->rows; row = *who_end++) {
		set_whence(in, who, row);
		if (!when_end)
			add_rows(in, row, *who_end);
		while (when_end && row < *who_end) {
			uint32_t end = MIN(*when_end, *who_end);

			add_timed_rows(in, row, end);
			when_end += end == *when_end;
			row = end;
		}
	}
	note_time(in, t->rows);
}

void flow_input_close(struct flow_input *in)
{
	end_stretch(in);
	free(in->slice);
	free(in);
}
