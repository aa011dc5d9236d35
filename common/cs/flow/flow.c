#include "cs/flow/internal.h"

/* Rows */

static void add_row(struct flow *f, const struct flow_entry *entry, const struct value *details)
{
	if (!row_buffer_room(f->rows))
		flow_flush(f);
	row_buffer_add(f->rows, &f->blocks, block_cache_intern(&f->blocks, entry));
	for (enum flow_detail d = 0; details && d < DETAIL_COUNT; d++)
		if (details[d].kind != VALUE_ABSENT)
			row_buffer_detail(f->rows, d, details[d]);
	flow_count_joined(f, flow_entry_joined(entry));
	f->non_ranges += entry->kind != CS_ROW_RANGE;
	f->stats->side_rows += f->part->unit.protocol == PROTOCOL_ITM
				       ? entry->kind == CS_ROW_GAP
				       : entry->kind > CS_ROW_STIMULUS;
	f->stats->losses += entry->kind == CS_ROW_GAP;
}

static struct flow_entry attach_regions(struct flow *f, const struct flow_loose_entry *row)
{
	struct flow_entry entry = row->entry;

	entry.region = code_view_number(&f->blocks.view, &row->where);
	if (entry.flags & ENTRY_HAS_TARGET)
		entry.target_region = code_view_number(&f->blocks.view, &row->target_where);
	return entry;
}

static void detach_regions(const struct flow *f, struct flow_loose_entry *row,
			   struct flow_entry entry)
{
	row->where = *code_view_region(&f->blocks.view, entry.region);
	row->target_where = *code_view_region(&f->blocks.view, entry.target_region);
	entry.region = entry.target_region = 0;
	row->entry = entry;
}

static void release_held(struct flow *f)
{
	struct flow_state *s = f->state;

	if (!s->held_count)
		return;
	for (const struct flow_held_row *row = s->held; row < s->held + s->held_count; row++) {
		struct flow_entry entry = attach_regions(f, &row->loose);

		add_row(f, &entry, row->details);
	}
	memset(s->held, 0, s->held_count * sizeof(*s->held));
	s->held_count = 0;
	if (s->held_confirmed)
		flow_confirm_rows(f, f->rows->count);
	s->wants_target = s->held_confirmed = false;
	flow_publish(f);
}

void flow_confirm(struct flow *f)
{
	f->state->held_confirmed = f->state->held_count;
	flow_confirm_rows(f, f->rows->count);
}

static void hold(struct flow *f, const struct flow_entry *entry, const struct value *details)
{
	struct flow_held_row *row = &f->state->held[f->state->held_count++];

	detach_regions(f, &row->loose, *entry);
	if (details)
		memcpy(row->details, details, sizeof(row->details));
}

static void expect(struct flow *f, const struct machine_binary *by, uint64_t address)
{
	f->state->expected_by = by;
	f->state->expected = address;
}

void flow_note_range(struct flow *f, const struct flow_entry *range)
{
	bool taken = range->flags & ENTRY_TAKEN;

	f->state->guest.in_kernel_half = range->start >> 63;
	if (taken && range->flags & ENTRY_INDIRECT)
		expect(f, NULL, 0);
	else
		expect(f, flow_binary(f, range->region),
		       taken ? range->target : flow_entry_end(range));
}

static bool moves_execution(enum cs_row_kind kind)
{
	return kind == CS_ROW_Q || kind == CS_ROW_EXCEPTION || kind == CS_ROW_GAP ||
	       kind == CS_ROW_TRACE_ON || kind == CS_ROW_TRANSACTION_FAIL;
}

static void next_row(struct flow *f, const struct flow_entry *entry, const struct value *details,
		     bool wants_target)
{
	if (entry->kind == CS_ROW_RANGE)
		flow_note_range(f, entry);
	else if (moves_execution(entry->kind))
		expect(f, NULL, 0);
	release_held(f);
	f->state->wants_target = wants_target;
	if (wants_target || f->part->unit.cycle_counts)
		hold(f, entry, details);
	else
		add_row(f, entry, details);
	/* Execution goes on from such a row only at a stated address. */
	if (moves_execution(entry->kind))
		flow_confirm(f);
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
	struct flow_entry entry = attach_regions(f, &s->held->loose);

	block_cache_set_target(&f->blocks, &entry, address);
	detach_regions(f, &s->held->loose, entry);
	s->wants_target = false;
	if (!f->part->unit.cycle_counts)
		release_held(f);
}

void flow_exception_return(struct flow *f)
{
	if (f->state->wants_target && f->state->held->loose.entry.branch)
		f->state->held->loose.entry.branch = BRANCH_EXCEPTION_RETURN;
}

static struct flow_entry entry_at(struct flow *f, enum cs_row_kind kind, uint64_t address)
{
	if (address == UNKNOWN)
		return (struct flow_entry){ .kind = (uint8_t)kind };
	return (struct flow_entry){ .kind = (uint8_t)kind,
				    .start = address,
				    .region = code_view_find(&f->blocks.view, address) };
}

void flow_gap(struct flow *f, const char *reason, uint64_t address)
{
	const struct flow_entry entry = entry_at(f, CS_ROW_GAP, address);
	const struct value details[DETAIL_COUNT] = {
		[DETAIL_REASON] = value_string(reason),
		[DETAIL_ADDRESS] = value_known(address),
		[DETAIL_OFFSET] = value_known(flow_offset(f)),
	};

	next_row(f, &entry, details, false);
}

static const char *gap_for_missing_code(struct flow *f, uint64_t address)
{
	struct code_region r =
		*code_view_region(&f->blocks.view, code_view_find(&f->blocks.view, address));

	/* The file ends inside the instruction. */
	if (!r.problem)
		r.problem = r.binary ? FINDING_IMAGE_NO_CODE.code : FINDING_UNMAPPED.code;
	f->state->guest.in_kernel_half = address >> 63;
	code_stats_miss(f->code, &r, f->state->context.el, address, flow_offset(f));
	flow_gap(f, r.problem, address);
	return r.problem;
}

static const char *gap_for_wrong_code(struct flow *f, const struct machine_binary *binary,
				      uint64_t address)
{
	if (binary)
		code_use_doubt(&code_stats_use(f->code, binary)->misfits, 1, address);
	release_held(f);
	flow_contradict_rows(f);
	flow_gap(f, FINDING_IMAGE_SUSPECT.code, address);
	return FINDING_IMAGE_SUSPECT.code;
}

const char *flow_missing_target(struct flow *f)
{
	const struct flow_loose_entry *branch = &f->state->held->loose;

	return gap_for_wrong_code(f, branch->where.binary,
				  f->state->held_count ? branch->entry.start : UNKNOWN);
}

static void go_on_at(struct flow *f, uint64_t address)
{
	if (f->state->expected_by && f->state->expected != address)
		gap_for_wrong_code(f, f->state->expected_by, f->state->expected);
	flow_target(f, address);
}

void flow_arrive(struct flow *f, uint64_t address)
{
	if (f->state->guest.resumes_at)
		flow_guest_may_resume(f, address);
	go_on_at(f, address);
	flow_confirm(f);
}

bool flow_edge(struct flow *f, uint32_t edge)
{
	const struct flow_entry *s = &f->blocks.entries[edge];

	if (f->state->held_count || f->part->unit.cycle_counts || walk_failed(s) ||
	    (s->flags & ENTRY_TAKEN && !s->target_region) || !row_buffer_room(f->rows))
		return false;
	row_buffer_add(f->rows, &f->blocks, edge);
	flow_note_range(f, s);
	return true;
}

const char *flow_range(struct flow *f, struct flow_entry range)
{
	/* Without a return stack, only the trace can have told where an indirect branch went. */
	if (f->state->wants_target && !f->part->unit.return_stack)
		flow_confirm(f);
	go_on_at(f, range.start);
	if (range.flags & ENTRY_TOO_LONG)
		return gap_for_wrong_code(f, flow_binary(f, range.region), range.start);
	if (range.flags & ENTRY_HAS_TARGET)
		block_cache_set_target(&f->blocks, &range, range.target);
	if (range.size)
		next_row(f, &range, NULL,
			 (range.flags & (ENTRY_TAKEN | ENTRY_HAS_TARGET)) == ENTRY_TAKEN);
	return range.flags & ENTRY_UNREADABLE ? gap_for_missing_code(f, flow_entry_end(&range))
					      : NULL;
}

void flow_q(struct flow *f, uint64_t start, enum isa isa, uint32_t insns, uint64_t target)
{
	struct flow_entry entry = entry_at(f, CS_ROW_Q, start);

	if (start != UNKNOWN) {
		flow_target(f, start);
		entry.flags = (uint16_t)isa;
	}
	entry.insns = insns;
	block_cache_set_target(&f->blocks, &entry, target);
	next_row(f, &entry, NULL, false);
}

void flow_exception(struct flow *f, unsigned number, uint64_t return_address)
{
	const struct flow_entry entry = entry_at(f, CS_ROW_EXCEPTION, return_address);
	const struct value details[DETAIL_COUNT] = {
		[DETAIL_NUMBER] = value_uint(number),
		[DETAIL_NAME] = value_string(cs_unit_exception_name(&f->part->unit, number)),
		[DETAIL_RETURN_ADDRESS] = value_known(return_address),
	};

	if (f->state->guest.is_running)
		flow_guest_interrupted(f, return_address);
	next_row(f, &entry, details, true);
}

void flow_trace_on(struct flow *f)
{
	next_row(f, &(struct flow_entry){ .kind = CS_ROW_TRACE_ON }, NULL, false);
}

void flow_event(struct flow *f, enum cs_row_kind kind, const struct value details[DETAIL_COUNT])
{
	const struct flow_entry entry = { .kind = (uint8_t)kind };

	if (f->state->wants_target && f->state->held_count < FLOW_HELD_MAX)
		hold(f, &entry, details);
	else
		next_row(f, &entry, details, false);
}

void flow_event_at(struct flow *f, enum cs_row_kind kind, uint64_t address,
		   struct value details[DETAIL_COUNT])
{
	const struct flow_entry entry = entry_at(f, kind, address);
	const struct code_region *r = code_view_region(&f->blocks.view, entry.region);

	/* A sample needs no code, but one that misses an image tells of a wrong address. */
	if (kind == CS_ROW_PC_SAMPLE && r->problem && r->problem != FINDING_IMAGE_MISSING.code)
		code_stats_miss(f->code, r, -1, address, UNKNOWN);
	else if (kind == CS_ROW_PC_SAMPLE && r->binary)
		code_stats_use(f->code, r->binary)->ranges++;
	details[DETAIL_ADDRESS] = value_known(address);
	next_row(f, &entry, details, false);
}

void flow_events(struct flow *f, unsigned mask)
{
	for (unsigned number = 0; mask; number++, mask >>= 1)
		if (mask & 1)
			flow_event(f, CS_ROW_EVENT,
				   (struct value[DETAIL_COUNT]){ [DETAIL_NUMBER] =
									 value_uint(number) });
}

/* Losses */

void flow_loss(struct flow *f, enum loss_kind loss)
{
	occurrences_add(&f->stats->losses_by_kind[loss], 1, flow_offset(f));
	flow_gap(f, loss_code(loss), UNKNOWN);
	f->state->in_gap = true;
}

void flow_loss_in_sync(struct flow *f, enum loss_kind loss, uint64_t offset)
{
	const struct value details[DETAIL_COUNT] = { [DETAIL_REASON] =
							     value_string(loss_code(loss)),
						     [DETAIL_OFFSET] = value_known(offset) };

	occurrences_add(&f->stats->losses_by_kind[loss], 1, offset);
	flow_event(f, CS_ROW_GAP, details);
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
	if (!f->state->in_gap)
		flow_loss(f, LOSS_BAD_PACKET);
}

/* Counts the bytes before the first sync as a loss, and adds a gap unless there is one already. */
static void report_unsynced(struct flow *f, enum loss_kind loss)
{
	struct flow_state *s = f->state;

	if (s->saw_bytes && s->in_gap)
		occurrences_add(&f->stats->losses_by_kind[loss], 1, flow_offset(f));
	else if (s->saw_bytes)
		flow_loss(f, loss);
	s->saw_bytes = false;
}

void flow_synced(struct flow *f)
{
	report_unsynced(f, LOSS_LATE_SYNC);
	f->state->ever_synced = true;
	f->state->in_gap = false;
	f->stats->syncs++;
}

/* Parts */

static uint64_t rows_so_far(const struct flow *f)
{
	return f->rows_flushed + f->rows->count;
}

/* Moves the unconfirmed rows to the state, if they are a few ranges of one thread and time. */
static bool carry_unconfirmed(struct flow *f)
{
	struct row_buffer *r = f->rows;
	uint64_t count = rows_so_far(f) - f->unconfirmed_from;

	if (!count)
		return true;
	if (count > MIN(r->count, FLOW_CARRIED_MAX) || f->state->has_parked ||
	    f->part->unit.cycle_counts)
		return false;
	uint32_t first = r->count - (uint32_t)count;

	if (r->thread_from.at[r->thread_from.len - 1] > first ||
	    r->time_from.at[r->time_from.len - 1] > first)
		return false;
	/* None has a block in the high half: an indirect target would have confirmed it. */
	for (uint32_t row = first; row < r->count; row++)
		if (f->blocks.entries[r->entry_edges[r->index[row]]].kind != CS_ROW_RANGE)
			return false;
	for (uint32_t row = first; row < r->count; row++) {
		const struct flow_entry *entry = &f->blocks.entries[r->entry_edges[r->index[row]]];

		detach_regions(f, &f->state->carried[f->state->carried_count++], *entry);
		flow_count_joined(f, -(int64_t)flow_entry_joined(entry));
	}
	r->count = first;
	/* A table of no rows is never flushed, and its entries must not outlast the caches. */
	if (!first) {
		row_buffer_clear(r, &f->blocks);
		f->epoch++;
	}
	return true;
}

static void add_carried(struct flow *f)
{
	struct flow_state *s = f->state;

	for (unsigned i = 0; i < s->carried_count; i++) {
		struct flow_entry entry = attach_regions(f, &s->carried[i]);

		add_row(f, &entry, NULL);
	}
	memset(s->carried, 0, s->carried_count * sizeof(*s->carried));
	s->carried_count = 0;
}

void flow_resume(struct flow *f, const struct chunk_part *part, struct flow_state *state,
		 struct decode_stats *stats)
{
	if (f->serial != f->config->serial) {
		f->serial = f->config->serial;
		block_cache_reset(&f->blocks, f->config->machine);
		f->blocks.links_only_branches = f->config->keeps_paths;
		f->epoch++;
	}
	/* Parked rows must come after those of the chunks in between. */
	if (state->has_parked)
		flow_flush(f);
	f->part = part;
	f->state = state;
	f->stats = stats;
	f->at = part->data;
	f->locator = (struct chunk_part_locator){ 0 };
	f->blocks.options = (part->unit.waits_are_waypoints ? BLOCK_CACHE_WAITS_ARE_WAYPOINTS : 0) |
			    (part->unit.return_stack ? BLOCK_CACHE_RETURN_STACK : 0);
	stats->rows -= rows_so_far(f);
	if (part->first)
		state->context.el = -1;
	if (state->held_count || state->carried_count) {
		row_buffer_set_thread(f->rows, state->held_thread);
		row_buffer_set_time(f->rows, state->held_time);
	}
	f->unconfirmed_from = rows_so_far(f);
	add_carried(f);
	code_view_forget(&f->blocks.view);
	flow_refresh(f, true);
}

void flow_start(struct flow *f)
{
	if (f->part->first && f->part->lost_before) {
		flow_gap(f, f->part->lost_before, UNKNOWN);
		f->state->in_gap = true;
	}
}

void flow_suspend(struct flow *f)
{
	struct flow_state *s = f->state;

	if (f->part->last) {
		if (s->saw_bytes)
			f->at = f->part->data;
		report_unsynced(f, LOSS_NO_SYNC);
		f->at = chunk_part_end(f->part);
		if (f->part->lost_after)
			flow_gap(f, f->part->lost_after, UNKNOWN);
		release_held(f);
		flow_confirm(f);
	}
	bool parks = !carry_unconfirmed(f), holds = s->held_count || s->carried_count;

	s->held_thread =
		holds ? f->rows->threads.at[f->rows->threads.len - 1] : (struct cs_row_thread){ 0 };
	s->held_time =
		holds ? f->rows->times.at[f->rows->times.len - 1] : (struct cs_row_time){ 0 };
	if (parks || f->config->summary)
		flow_flush(f);
	flow_park(f);
	s->has_parked |= parks;
	f->stats->rows += rows_so_far(f);
}
