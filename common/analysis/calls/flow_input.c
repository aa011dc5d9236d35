/* Reduces flow rows to runs and slices. This is the only code that is executed for every row. */
#include "analysis/calls/internal.h"

struct flow_input {
	struct call_section *section;
	struct call_blocks *blocks; /* the section's */
	bool timed; /* keep timestamps to interpolate between; they give the order in any case */
	bool counts_cycles, straight;

	/* Of the current rows. `queues` and `queue` are NULL before the first. */
	struct flow_context context;
	struct cpu_queues *queues;
	struct cpu_queue *queue;

	/* The open slice, and of its last row the time, `next` and `scope_out`. */
	struct thread_slice *slice;
	uint64_t time, next;
	uint32_t scope;
	bool may_have_switched;

	/* Of the current table. */
	struct flow_cursor times, ticks, cycles, return_addresses;
	struct call_step *steps;
	const uint16_t *step_of_row;
};

struct flow_input *flow_input_new(struct call_section *section, const struct calls_options *options)
{
	struct flow_input *in = xmalloc(sizeof(*in));

	*in = (struct flow_input){ section, &section->blocks, .next = UNKNOWN, .scope = RUN_ENDED };
	in->timed = options->timed || options->weight == CALL_WEIGHT_TIME;
	in->counts_cycles = options->timed || options->weight == CALL_WEIGHT_CYCLES;
	in->straight = options->straight;
	in->slice = xcalloc(1, sizeof(*in->slice) + SLICE_RUNS_MAX * sizeof(struct func_run));
	return in;
}

/* In nanoseconds, else in ticks, else UNKNOWN. It holds at least up to the row `end`. */
struct row_time {
	uint64_t time;
	enum call_clock unit;
	uint32_t end;
};

static struct row_time time_at(struct flow_input *in, uint32_t row)
{
	struct row_time t = { .unit = CALL_CLOCK_NS };
	uint32_t end;

	t.time = flow_cursor_at(&in->times, row, &t.end);
	if (t.time != UNKNOWN)
		return t;
	t.time = flow_cursor_at(&in->ticks, row, &end);
	return (struct row_time){ t.time, CALL_CLOCK_TICKS, MIN(end, t.end) };
}

static uint64_t time_of(struct flow_input *in, uint32_t row)
{
	return time_at(in, row).time;
}

/* The slice reaches to just before this row. To save time, this is called only where it may end. */
static void note_time(struct flow_input *in, uint32_t row)
{
	if (row)
		in->time = time_of(in, row - 1);
}

static struct call_step *step_at(struct flow_input *in, uint32_t row)
{
	struct call_step *step = &in->steps[in->step_of_row[row]];

	if (step->block & STEP_UNLEARNED)
		call_blocks_learn(in->blocks, step);
	return step;
}

static void end_slice(struct flow_input *in)
{
	in->slice->next = in->next;
	if (in->slice->count && !in->blocks->inlines)
		nests_fold(in->blocks, in->slice, &in->queue->nests);
	if (in->slice->count)
		cpu_queues_add(in->queues, in->queue, in->slice, in->time);
	in->slice->count = 0;
	in->scope = RUN_ENDED;
	in->next = UNKNOWN;
}

static void extend_run(struct flow_input *in, uint32_t block, uint64_t insns)
{
	struct func_run *run = &in->slice->runs[in->slice->count - 1];

	run->last = block;
	run->insns += insns;
	in->queue->clock.position += insns;
	in->section->insns += insns;
}

static void add_run(struct flow_input *in, uint32_t block, uint64_t insns)
{
	if (in->slice->count == SLICE_RUNS_MAX) {
		in->next = in->blocks->all.at[block].start.address;
		end_slice(in);
	}
	if (!in->slice->count)
		in->slice->position = in->section->insns;
	in->slice->runs[in->slice->count++] = (struct func_run){ .first = block };
	extend_run(in, block, insns);
}

/* An event that names no thread belongs to the one that ran last on its CPU. */
static void begin_slice(struct flow_input *in, const struct call_block *b, uint32_t row)
{
	in->queue = cpu_queues_select(in->queues, &in->context, time_of(in, row));
	if (block_has_insns(b) || in->context.tid >= 0 || in->queue->last.tid < 0)
		in->queue->last = in->context;
	cpu_queues_label(in->queues, in->slice, &in->queue->last);
	if (in->queue->paused && b->kind != BLOCK_GAP) {
		in->queue->paused = false;
		add_run(in, PAUSE_BLOCK, 0);
	}
}

static void add_event(struct flow_input *in, uint32_t block, uint32_t row)
{
	const struct call_block *b = &in->blocks->all.at[block];
	bool stops = b->kind == BLOCK_GAP || (b->kind == BLOCK_EXCEPTION && b->end == UNKNOWN);
	bool lacks_thread = in->context.tid != in->slice->tid;

	add_run(in, block, 0);
	in->scope = RUN_ENDED;
	in->next = UNKNOWN;
	if (stops)
		in->queue->clock.paused = true;
	if (lacks_thread)
		in->time = UNKNOWN;
	else
		note_time(in, row + 1);
	if (stops || lacks_thread)
		end_slice(in);
}

/* The slow way, for a row that add_following_rows leaves. */
static void add_row(struct flow_input *in, const struct call_step *step, uint32_t row)
{
	const struct call_block *all = in->blocks->all.at, *b = &all[step->block];

	if (b->kind == BLOCK_IGNORED)
		return;
	note_time(in, row);
	/* If this row does not follow, the thread may have been on another CPU in between. */
	if (!block_has_insns(b) || (in->next != UNKNOWN && b->start.address != in->next))
		end_slice(in);
	if (b->kind == BLOCK_PAUSE) {
		in->queue->paused = true;
		in->queue->clock.paused = true;
		return;
	}
	if (!in->slice->count)
		begin_slice(in, b, row);
	if (!block_has_insns(b)) {
		add_event(in,
			  call_blocks_of_event(in->blocks, step->block, &in->return_addresses, row),
			  row);
		return;
	}
	if (b->kind != BLOCK_UNKNOWN_PATH && b->start.scope->number == in->scope)
		extend_run(in, step->block, b->insns);
	else
		add_run(in, step->block, b->insns);
	for (; b->continues; b++)
		add_run(in, (uint32_t)(b + 1 - all), b[1].insns);
	in->next = step->next;
	in->scope = step->scope_out;
	/* Slices take turns by the time of their ends, and another CPU may resume what is parked.
	 */
	if (in->may_have_switched) {
		note_time(in, row + 1);
		end_slice(in);
	}
	in->may_have_switched = b->may_switch;
}

/* Adds rows for as long as each starts where the one before led. Returns the first that is left. */
static uint32_t add_following_rows(struct flow_input *in, uint32_t row, uint32_t end)
{
	struct func_run *first = &in->slice->runs[in->slice->count - 1], *run = first;
	const uint16_t *at = in->step_of_row + row, *stop = in->step_of_row + end;
	const struct func_run *full = &in->slice->runs[SLICE_RUNS_MAX - 1];
	const struct call_step *steps = in->steps;
	uint64_t next = in->next, before = run->insns, sum = before;
	uint32_t scope = in->scope;

	/*
	 * The host cannot predict where a run ends. So each row is written as the first of the next
	 * run, where it stays only if it is. Until the loop ends, `insns` is a running sum.
	 */
	for (; at < stop && run < full; at++) {
		const struct call_step *step = &steps[*at];
		uint32_t block = step->block, scope_in = step->scope_in;
		uint64_t start = step->start, expected = next == UNKNOWN ? start : next;

		OPAQUE(expected);
		if (UNLIKELY(start != expected || scope_in == NEVER_JOINS))
			break;
		run[1].first = block;
		run += scope_in != scope;
		run->last = block;
		run->insns = sum += step->insns;
		next = step->next;
		scope = step->scope_out;
	}
	in->slice->count += (uint64_t)(run - first);
	for (; run > first; run--)
		run->insns -= run[-1].insns;
	in->queue->clock.position += sum - before;
	in->section->insns += sum - before;
	in->next = next;
	in->scope = scope;
	return (uint32_t)(at - in->step_of_row);
}

static void add_plain_rows(struct flow_input *in, uint32_t row, uint32_t end)
{
	while (row < end) {
		if (in->slice->count && !in->may_have_switched &&
		    (row = add_following_rows(in, row, end)) == end)
			break;
		add_row(in, step_at(in, row), row);
		row++;
	}
}

/* A count of cycles covers its own row, and those before it that have none. */
static void add_rows(struct flow_input *in, uint32_t row, uint32_t end)
{
	for (uint32_t at = row, ignored; in->cycles.field && at < end; at++) {
		uint64_t cycles = flow_cursor_at(&in->cycles, at, &ignored);

		if (cycles == UNKNOWN || !cycles)
			continue;
		add_plain_rows(in, row, at + 1);
		row = at + 1;
		cpu_clock_count(&in->queue->cycles, in->queue->clock.position, cycles);
	}
	add_plain_rows(in, row, end);
}

/* The same, with a mark on the CPU's clock wherever the time may have changed. */
static void add_timed_rows(struct flow_input *in, uint32_t row, uint32_t end)
{
	while (row < end) {
		struct row_time t = time_at(in, row);
		uint32_t block = step_at(in, row)->block;

		/* A trace-on row has the time at which the pause ended. */
		if (in->blocks->all.at[block].kind == BLOCK_PAUSE)
			in->queue->clock.paused = true;
		if (t.time != UNKNOWN)
			cpu_clock_mark(&in->queue->clock, t.unit, t.time);
		add_rows(in, row, MIN(t.end, end));
		row = t.end;
	}
}

/* A slice is selected as a whole or not at all. */
static void add_span(struct flow_input *in, uint32_t row, uint32_t end, const uint8_t *selected)
{
	while (row < end) {
		bool is_muted = selected && !selected[row];
		const uint8_t *change =
			selected ? memchr(selected + row, is_muted, end - row) : NULL;
		uint32_t until = change ? (uint32_t)(change - selected) : end;

		if (is_muted != in->slice->is_muted) {
			note_time(in, row);
			end_slice(in);
			in->slice->is_muted = is_muted;
		}
		(in->timed ? add_timed_rows : add_rows)(in, row, until);
		row = until;
	}
}

static void end_runs_at_branches(struct flow_input *in, uint32_t rows)
{
	for (uint32_t row = 0; row < rows; row++) {
		struct call_step *step = step_at(in, row);

		if (step->next != in->blocks->all.at[step->block].end)
			step->scope_out = RUN_ENDED;
	}
}

#define CONTEXT_FIELDS \
	(FLOW_WANT(CAPTURE) | FLOW_WANT(CPU) | FLOW_WANT(ID) | FLOW_WANT(PID) | FLOW_WANT(TID) | \
	 FLOW_WANT(COMM) | FLOW_WANT(EL))

void flow_input_table(struct flow_input *in, struct table *t, const uint8_t *selected)
{
	struct flow_spans span;

	flow_spans_open(&span, t, CONTEXT_FIELDS);
	in->times = flow_cursor_of(t, "time");
	in->return_addresses = flow_cursor_of(t, "return_address");
	in->ticks = flow_cursor_of(t, "ts");
	in->cycles = in->counts_cycles ? flow_cursor_of(t, "cycles") : (struct flow_cursor){ 0 };
	in->steps = call_blocks_of_table(in->blocks, t, &in->step_of_row);
	if (in->straight)
		end_runs_at_branches(in, t->rows);
	while (flow_spans_next(&span)) {
		struct flow_context context = flow_spans_context(&span, &in->blocks->strings);

		if (!in->queue || memcmp(&context, &in->context, sizeof(context)) != 0) {
			note_time(in, span.first);
			end_slice(in);
			if (!in->queue || context.capture != in->context.capture)
				in->queues = cpu_queues_of(in->section, context.capture);
			in->context = context;
			in->queue =
				cpu_queues_select(in->queues, &context, time_of(in, span.first));
		}
		add_span(in, span.first, span.end, selected);
	}
	note_time(in, t->rows);
}

void flow_input_close(struct flow_input *in)
{
	end_slice(in);
	free(in->slice);
	free(in);
}
