#include "cs/flow/flow.h"

/* Rows */

static void add_row(struct flow *f, const struct flow_entry *shape, const struct value *details)
{
	if (f->rows->count == TABLE_ROWS_MAX)
		flow_flush(f);
	row_buffer_add(f->rows, &f->blocks, block_cache_intern(&f->blocks, shape));
	for (enum detail d = 0; details && d < DETAILS; d++)
		if (details[d].kind != VALUE_ABSENT)
			row_buffer_detail(f->rows, d, details[d]);
	f->non_ranges += shape->kind != ROW_RANGE;
	f->stats->asides += shape->kind > ROW_STIMULUS;
	f->stats->losses += shape->kind == ROW_GAP;
}

static struct flow_entry number_regions(struct flow *f, const struct loose_row *row)
{
	struct flow_entry shape = row->shape;

	shape.region = code_view_number(&f->blocks.view, &row->where);
	if (shape.flags & ENTRY_HAS_TARGET)
		shape.target_region = code_view_number(&f->blocks.view, &row->target_where);
	return shape;
}

static void loosen(const struct flow *f, struct loose_row *row, struct flow_entry shape)
{
	row->where = *code_view_region(&f->blocks.view, shape.region);
	row->target_where = *code_view_region(&f->blocks.view, shape.target_region);
	shape.region = shape.target_region = 0;
	row->shape = shape;
}

static void release(struct flow *f)
{
	struct flow_state *s = f->state;

	if (!s->held_count)
		return;
	for (const struct loose_row *row = s->held; row < s->held + s->held_count; row++) {
		struct flow_entry shape = number_regions(f, row);

		add_row(f, &shape, row->details);
	}
	memset(s->held, 0, s->held_count * sizeof(*s->held));
	s->held_count = 0;
	s->wants_target = false;
	flow_publish(f);
}

static void hold(struct flow *f, const struct flow_entry *shape, const struct value *details)
{
	struct loose_row *row = &f->state->held[f->state->held_count++];

	loosen(f, row, *shape);
	if (details)
		memcpy(row->details, details, sizeof(row->details));
}

static void lose_lead(struct flow *f)
{
	f->state->led_from = NULL;
	f->state->led_to = 0;
}

void flow_note_range(struct flow *f, const struct flow_entry *range)
{
	bool taken = range->flags & ENTRY_TAKEN;

	f->state->led_from = flow_binary(f, range->region);
	f->state->led_to = taken ? range->target : flow_entry_end(range);
	if (taken && range->flags & ENTRY_INDIRECT)
		lose_lead(f);
}

static bool moves_execution(enum row_kind kind)
{
	return kind == ROW_Q || kind == ROW_EXCEPTION || kind == ROW_GAP || kind == ROW_TRACE_ON ||
	       kind == ROW_TRANSACTION_FAIL;
}

static void next_row(struct flow *f, const struct flow_entry *shape, const struct value *details,
		     bool wants_target)
{
	if (shape->kind == ROW_RANGE)
		flow_note_range(f, shape);
	else if (moves_execution(shape->kind))
		lose_lead(f);
	release(f);
	f->state->wants_target = wants_target;
	if (wants_target || f->part->unit.cycle_counts)
		hold(f, shape, details);
	else
		add_row(f, shape, details);
}

void flow_cycles(struct flow *f, uint64_t cycles)
{
	struct value *sum = &f->state->held->details[DETAIL_CYCLES];

	if (f->state->held_count)
		*sum = value_uint(value_uint_or(*sum, 0) + cycles);
}

void flow_target(struct flow *f, uint64_t address)
{
	struct flow_state *s = f->state;

	if (!s->wants_target)
		return;
	struct flow_entry shape = number_regions(f, s->held);

	block_cache_aim(&f->blocks, &shape, address);
	loosen(f, s->held, shape);
	s->wants_target = false;
	if (!f->part->unit.cycle_counts)
		release(f);
}

void flow_exception_return(struct flow *f)
{
	if (f->state->wants_target && f->state->held->shape.branch)
		f->state->held->shape.branch = BRANCH_EXCEPTION_RETURN;
}

static struct flow_entry shape_at(struct flow *f, enum row_kind kind, uint64_t address)
{
	if (address == UNKNOWN)
		return (struct flow_entry){ .kind = (uint8_t)kind };
	return (struct flow_entry){ .kind = (uint8_t)kind,
				    .start = address,
				    .region = code_view_find(&f->blocks.view, address) };
}

void flow_gap(struct flow *f, const char *reason, uint64_t address)
{
	const struct flow_entry shape = shape_at(f, ROW_GAP, address);
	const struct value details[DETAILS] = {
		[DETAIL_REASON] = value_string(reason),
		[DETAIL_ADDRESS] = value_known(address),
		[DETAIL_OFFSET] = value_known(flow_offset(f)),
	};

	next_row(f, &shape, details, false);
}

static const char *lack_code(struct flow *f, uint64_t address)
{
	struct region r =
		*code_view_region(&f->blocks.view, code_view_find(&f->blocks.view, address));

	/* The file ends inside the instruction. */
	if (!r.problem)
		r.problem = r.binary ? "image-no-code" : "unmapped";
	code_stats_miss(f->code, &r, f->state->context.el, address, flow_offset(f));
	flow_gap(f, r.problem, address);
	return r.problem;
}

static const char *distrust_code(struct flow *f, const struct binary *binary, uint64_t address)
{
	if (binary)
		occurrences_add(&code_stats_use(f->code, binary)->misfits, 1, address);
	flow_gap(f, "image-suspect", address);
	return "image-suspect";
}

const char *flow_missing_target(struct flow *f)
{
	const struct loose_row *branch = f->state->held;

	return distrust_code(f, branch->where.binary,
			     f->state->held_count ? branch->shape.start : UNKNOWN);
}

void flow_arrive(struct flow *f, uint64_t address)
{
	if (f->state->led_from && f->state->led_to != address)
		distrust_code(f, f->state->led_from, f->state->led_to);
	flow_target(f, address);
}

bool flow_edge(struct flow *f, uint32_t edge)
{
	const struct flow_entry *s = &f->blocks.shapes[edge];

	if (flow_holds(f) || f->part->unit.cycle_counts || walk_failed(s) ||
	    (s->flags & ENTRY_TAKEN && !s->target_region) || f->rows->count == TABLE_ROWS_MAX)
		return false;
	row_buffer_add(f->rows, &f->blocks, edge);
	flow_note_range(f, s);
	return true;
}

const char *flow_range(struct flow *f, struct flow_entry range)
{
	flow_arrive(f, range.start);
	if (range.flags & ENTRY_TOO_LONG)
		return distrust_code(f, flow_binary(f, range.region), range.start);
	if (range.flags & ENTRY_HAS_TARGET)
		block_cache_aim(&f->blocks, &range, range.target);
	if (range.size)
		next_row(f, &range, NULL,
			 (range.flags & (ENTRY_TAKEN | ENTRY_HAS_TARGET)) == ENTRY_TAKEN);
	return range.flags & ENTRY_UNREADABLE ? lack_code(f, flow_entry_end(&range)) : NULL;
}

void flow_q(struct flow *f, uint64_t start, enum isa isa, uint32_t insns, uint64_t target)
{
	struct flow_entry shape = shape_at(f, ROW_Q, start);

	if (start != UNKNOWN) {
		flow_target(f, start);
		shape.flags = (uint16_t)isa;
	}
	shape.insns = insns;
	block_cache_aim(&f->blocks, &shape, target);
	next_row(f, &shape, NULL, false);
}

void flow_exception(struct flow *f, unsigned number, uint64_t return_address)
{
	const struct flow_entry shape = shape_at(f, ROW_EXCEPTION, return_address);
	const struct value details[DETAILS] = {
		[DETAIL_NUMBER] = value_uint(number),
		[DETAIL_NAME] = value_string(unit_exception_name(&f->part->unit, number)),
		[DETAIL_RETURN_ADDRESS] = value_known(return_address),
	};

	next_row(f, &shape, details, true);
}

void flow_trace_on(struct flow *f)
{
	next_row(f, &(struct flow_entry){ .kind = ROW_TRACE_ON }, NULL, false);
}

void flow_event(struct flow *f, enum row_kind kind, const struct value details[DETAILS])
{
	const struct flow_entry shape = { .kind = (uint8_t)kind };

	if (f->state->wants_target && f->state->held_count < FLOW_HELD_MAX)
		hold(f, &shape, details);
	else
		next_row(f, &shape, details, false);
}

void flow_events(struct flow *f, unsigned mask)
{
	for (unsigned number = 0; mask; number++, mask >>= 1)
		if (mask & 1)
			flow_event(f, ROW_EVENT,
				   (struct value[DETAILS]){ [DETAIL_NUMBER] = value_uint(number) });
}

/* Losses */

void flow_loss(struct flow *f, enum loss_kind loss)
{
	occurrences_add(&f->stats->losses_by_kind[loss], 1, flow_offset(f));
	flow_gap(f, loss_code(loss), UNKNOWN);
	f->state->excused = true;
}

void flow_skip(struct flow *f, size_t bytes)
{
	if (!bytes)
		return;
	if (!f->state->ever_synced) {
		f->stats->unsynced += bytes;
		f->state->saw_bytes = true;
		return;
	}
	f->stats->skipped += bytes;
	if (!f->state->excused)
		flow_loss(f, LOSS_BAD_PACKET);
}

/* Bytes with no sync before them are a loss, unless a gap has said so already. */
static void report_unsynced(struct flow *f, enum loss_kind loss)
{
	struct flow_state *s = f->state;

	if (s->saw_bytes && s->excused)
		occurrences_add(&f->stats->losses_by_kind[loss], 1, flow_offset(f));
	else if (s->saw_bytes)
		flow_loss(f, loss);
	s->saw_bytes = false;
}

void flow_synced(struct flow *f)
{
	report_unsynced(f, LOSS_LATE_SYNC);
	f->state->ever_synced = true;
	f->state->excused = false;
	f->stats->syncs++;
}

/* Pieces */

static uint64_t rows_so_far(const struct flow *f)
{
	return f->rows_flushed + f->rows->count;
}

void flow_resume(struct flow *f, const struct chunk_part *part, struct flow_state *state,
		 struct decode_stats *stats)
{
	if (f->serial != f->config->serial) {
		f->serial = f->config->serial;
		block_cache_reset(&f->blocks, f->config->machine);
		f->epoch++;
	}
	f->part = part;
	f->state = state;
	f->stats = stats;
	f->at = part->data;
	f->locator = (struct chunk_part_locator){ 0 };
	f->blocks.options = (part->unit.waits_are_waypoints ? BLOCK_CACHE_WAITS_ARE_WAYPOINTS : 0) |
			    (part->unit.return_stack ? BLOCK_CACHE_RETURN_STACK : 0);
	stats->bytes += part->len;
	stats->rows -= rows_so_far(f);
	if (part->first)
		state->context.el = -1;
	if (state->held_count) {
		row_buffer_set_thread(f->rows, state->held_thread);
		row_buffer_set_time(f->rows, state->held_time);
	}
	code_view_forget(&f->blocks.view);
	flow_refresh(f, true);
}

void flow_start(struct flow *f)
{
	if (f->part->first && f->part->lost_before) {
		flow_gap(f, f->part->lost_before, UNKNOWN);
		f->state->excused = true;
	}
}

void flow_suspend(struct flow *f)
{
	struct flow_state *s = f->state;

	if (f->part->last) {
		if (s->saw_bytes)
			f->at = f->part->data;
		report_unsynced(f, LOSS_NO_SYNC);
		f->at = f->part->data + f->part->len;
		if (f->part->lost_after)
			flow_gap(f, f->part->lost_after, UNKNOWN);
		release(f);
	}
	s->held_thread = s->held_count ? f->rows->row_thread.at[f->rows->row_thread.len - 1]
				       : (struct row_thread){ 0 };
	s->held_time = s->held_count ? f->rows->row_time.at[f->rows->row_time.len - 1]
				     : (struct row_time){ 0 };
	if (f->config->summary)
		flow_flush(f);
	f->stats->rows += rows_so_far(f);
}
