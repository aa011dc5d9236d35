/* Elements to rows: follows execution through the code, one element at a time. */
#include "cs/etm4/internal.h"

/* An M-profile exception that was taken in place of a return has this for its address. */
#define TAIL_CHAIN UINT64_C(0xfffffffe)

static struct code_view *view_of(const struct etm4 *e)
{
	return &e->flow->blocks.view;
}

static void go_to(struct etm4 *e, uint64_t address, enum isa isa)
{
	e->state->place.address = isa == ISA_A64 ? address : address & UINT32_MAX;
	e->state->place.isa = isa;
	e->state->has_address = true;
	e->block = 0;
}

static void lose_address(struct etm4 *e)
{
	e->state->has_address = false;
	e->state->place.address = 0;
	e->block = 0;
}

static bool knows_place(const struct etm4 *e)
{
	return e->state->has_address && e->state->has_context;
}

void etm4_enter_block(struct etm4 *e, uint32_t block)
{
	const struct flow_entry *entry = &e->flow->blocks.entries[block];

	go_to(e, entry->start, flow_entry_isa(entry));
	e->block = block;
	e->block_epoch = e->flow->epoch;
	e->block_generation = view_of(e)->generation;
}

uint32_t etm4_block(struct etm4 *e)
{
	const struct etm4_place *place = &e->state->place;

	if (!e->block || e->block_epoch != e->flow->epoch ||
	    e->block_generation != view_of(e)->generation)
		etm4_enter_block(e, block_cache_at(&e->flow->blocks, place->address, place->isa));
	return e->block;
}

/* The return stack */

static void empty_returns(struct etm4 *e, const char *gap_reason)
{
	if (!e->flow->part->unit.return_stack)
		return;
	memset(&e->state->returns, 0, sizeof(e->state->returns));
	e->state->returns.gap_reason = gap_reason;
}

static void push_return(struct etm4_returns *r, const struct flow_entry *call)
{
	if (r->depth == ETM4_RETURNS_MAX)
		memmove(r->stack, r->stack + 1, --r->depth * sizeof(*r->stack));
	r->stack[r->depth].address = flow_entry_end(call);
	r->stack[r->depth++].isa = flow_entry_isa(call);
}

/* A P0 element in place of a branch's target means that the target is the top of the stack. */
static void pop_return_if_due(struct etm4 *e)
{
	struct etm4_returns *r = &e->state->returns;

	if (!r->pop_due)
		return;
	r->pop_due = false;
	if (r->depth) {
		struct etm4_place *top = &r->stack[--r->depth];

		go_to(e, top->address, top->isa);
		flow_target(e->flow, top->address);
		memset(top, 0, sizeof(*top));
	} else if (r->gap_reason) {
		flow_gap(e->flow, r->gap_reason, UNKNOWN);
	} else {
		empty_returns(e, flow_missing_target(e->flow));
	}
}

/* Ranges */

/* Returns false if the walk failed. */
static bool emit(struct etm4 *e, struct flow_entry range)
{
	const char *gap = flow_range(e->flow, range);

	if (gap) {
		lose_address(e);
		empty_returns(e, gap);
	}
	return !gap;
}

/* Call this after a range that ends in a waypoint. Returns whether the code tells what is next. */
static bool pass_waypoint(struct etm4 *e, struct flow_entry range)
{
	struct etm4_returns *returns = &e->state->returns;
	bool stacked = e->flow->part->unit.return_stack && !returns->suspended;

	if (!(range.flags & ENTRY_TAKEN))
		return true;
	if (stacked && range.branch == BRANCH_CALL)
		push_return(returns, &range);
	if (!(range.flags & ENTRY_INDIRECT))
		return true;
	lose_address(e);
	/* Where a Q element will follow, the unit may leave the target out. */
	returns->pop_due =
		stacked || (!returns->suspended && !bits(e->flow->part->unit.trcconfigr, 14, 13));
	return false;
}

static void take_atom(struct etm4 *e, bool taken)
{
	struct block_cache *blocks = &e->flow->blocks;

	pop_return_if_due(e);
	if (!knows_place(e))
		return;
	uint32_t edge = etm4_block(e) + taken;

	if ((flow_edge(e->flow, edge) || emit(e, blocks->entries[edge])) &&
	    pass_waypoint(e, blocks->entries[edge]))
		etm4_enter_block(e, block_cache_follow(blocks, edge));
}

static enum isa isa_of(const struct etm4 *e, const struct etm4_packet *k)
{
	return e->state->a64 ? ISA_A64 : k->is1 ? ISA_T32 : ISA_A32;
}

static uint64_t address_of(const struct etm4 *e, const struct etm4_packet *k)
{
	return e->state->a64 || !e->state->has_context ? k->address : k->address & UINT32_MAX;
}

static void take_context(struct etm4 *e, const struct etm4_packet *k)
{
	struct etm4_state *s = e->state;

	if (!k->has_context)
		return;
	if (s->has_address && (!s->has_context || k->a64 != s->a64))
		go_to(e, s->place.address,
		      k->a64			 ? ISA_A64
		      : s->parser.history_is1[0] ? ISA_T32
						 : ISA_A32);
	s->a64 = k->a64;
	s->has_context = true;
	flow_context(e->flow, k->context);
}

static void take_address(struct etm4 *e, const struct etm4_packet *k)
{
	struct etm4_state *s = e->state;

	/* Before the first context, the address is kept whole. */
	go_to(e, k->address, s->has_context ? isa_of(e, k) : ISA_A64);
	/* A Trace Info empties the stack only now, as a return from before it may have been due. */
	if (s->returns.suspended)
		empty_returns(e, NULL);
	s->returns.pop_due = s->returns.suspended = false;
	flow_arrive(e->flow, s->place.address);
}

/* The range from the current place up to an address that the trace gave. */
static struct flow_entry walk_until(struct etm4 *e, uint64_t until, struct insn *last)
{
	const struct etm4_place *place = &e->state->place;
	struct walk w = walk_code(view_of(e), place->address, place->isa,
				  (struct walk_goal){ .until = until });

	/* A Cortex-M may be interrupted part of the way through a wide instruction. */
	bool is_inside = e->flow->part->unit.profile == 'M' && w.last.size == 4 &&
			 flow_entry_end(&w.range) == until + 2;

	if (!walk_failed(&w.range) && flow_entry_end(&w.range) != until && !is_inside)
		w.range.flags |= ENTRY_IMPLAUSIBLE;
	*last = w.last;
	return w.range;
}

static void take_exception(struct etm4 *e, const struct etm4_packet *k)
{
	uint64_t return_address = address_of(e, k);
	bool tail_chain = e->flow->part->unit.profile == 'M' && return_address == TAIL_CHAIN;
	struct insn last;

	if (k->address_is_target)
		take_address(e, k);
	else if (e->flow->part->unit.return_stack && !tail_chain)
		pop_return_if_due(e);
	if (knows_place(e) && e->state->place.address < return_address && !tail_chain)
		emit(e, walk_until(e, return_address, &last));
	if (knows_place(e) && !tail_chain)
		go_to(e, return_address, isa_of(e, k));
	e->state->returns.pop_due = false;
	flow_exception(e->flow, k->number, tail_chain ? UNKNOWN : return_address);
}

/* A Source Address: the code ran up to this instruction and took it, and no branch before it. */
static void take_source_address(struct etm4 *e, const struct etm4_packet *k)
{
	struct etm4_state *s = e->state;
	uint64_t source = address_of(e, k);

	pop_return_if_due(e);
	if (!s->has_context)
		return;
	struct walk w = walk_last(view_of(e), source, source, 1, isa_of(e, k));

	if (!walk_failed(&w.range) && s->has_address && s->place.address < source)
		w.range = walk_until(e, flow_entry_end(&w.range), &w.last);
	struct flow_entry range = walk_outcome(&w, true);

	if (emit(e, range) && pass_waypoint(e, range))
		go_to(e, range.branch ? range.target : flow_entry_end(&range),
		      flow_entry_next_isa(&range));
	flow_confirm(e->flow);
}

/* A Q element counts instructions. Their path is known only if no branch came before the last. */
static void take_q(struct etm4 *e, const struct etm4_packet *k)
{
	const struct etm4_place *place = &e->state->place;
	struct walk w = { 0 };

	if (e->flow->part->unit.return_stack)
		pop_return_if_due(e);
	if (knows_place(e) && k->count)
		w = walk_code(view_of(e), place->address, place->isa,
			      (struct walk_goal){ .at_branch = true, .count = k->count });
	if (w.last.size && w.range.insns == k->count &&
	    (w.last.branch || flow_entry_end(&w.range) == address_of(e, k)))
		flow_range(e->flow, walk_to_target(&w, address_of(e, k)));
	else
		flow_q(e->flow, knows_place(e) ? place->address : UNKNOWN, place->isa, k->count,
		       address_of(e, k));
	take_address(e, k);
}

void etm4_execute(struct etm4 *e, const struct etm4_packet *k)
{
	take_context(e, k);
	switch (k->type) {
	case ETM4_ATOM:
		for (unsigned i = 0; i < k->atom_count; i++)
			take_atom(e, k->atoms >> i & 1);
		break;
	case ETM4_ADDRESS:
		take_address(e, k);
		break;
	case ETM4_TIMESTAMP:
		flow_timestamp(e->flow, k->value);
		break;
	case ETM4_TRACE_INFO:
		e->state->returns.suspended = true;
		break;
	case ETM4_TRACE_ON:
	case ETM4_RESET:
		lose_address(e);
		empty_returns(e, NULL);
		e->state->returns.pop_due = false;
		if (k->type == ETM4_RESET)
			flow_exception(e->flow, k->number, UNKNOWN);
		else
			flow_trace_on(e->flow);
		break;
	case ETM4_EXCEPTION:
		take_exception(e, k);
		break;
	case ETM4_EXCEPTION_RETURN:
		flow_exception_return(e->flow);
		break;
	case ETM4_SOURCE_ADDRESS:
		take_source_address(e, k);
		break;
	case ETM4_Q:
		take_q(e, k);
		break;
	case ETM4_EVENT:
		flow_events(e->flow, k->number);
		break;
	case ETM4_INSTRUMENTATION:
		flow_event(e->flow, CS_ROW_INSTRUMENTATION,
			   (struct value[DETAIL_COUNT]){ [DETAIL_VALUE] = value_uint(k->value) });
		break;
	case ETM4_TRANSACTION_START:
	case ETM4_TRANSACTION_COMMIT:
	case ETM4_TRANSACTION_FAIL:
		flow_event(e->flow, CS_ROW_TRANSACTION_START + (k->type - ETM4_TRANSACTION_START),
			   NULL);
		break;
	default:
		break;
	}
}
