/*
 * The OpenCSD engine: for ETMv3, PTM and STM, and as a second opinion on ETMv4 and ETE. This is the
 * parent's side, which hands the child trace and code, and makes rows of its notes.
 */
#include "cs/engine_internal.h"
#include "cs/opencsd/link_internal.h"

struct session {
	struct engine_call *call;
	struct flow *flow; /* NULL for a list of packets */
	const struct chunk_part *part;
	const uint8_t *data; /* where the child's `data` lies in the part */
	bool started;	     /* flow_start was called */
	bool cut_by_limit;   /* the last range was too long, and has its gap already */
};

static const uint8_t *byte_at(const struct session *s, int32_t position)
{
	ptrdiff_t at = s->data - s->part->data + position;

	return s->part->data + MAX(MIN(at, (ptrdiff_t)s->part->len), -CS_PACKET_MAX);
}

static void take_range(struct session *s, const struct opencsd_note *n)
{
	struct code_view *view = flow_view(s->flow);
	enum isa isa = (enum isa)(n->isa & ENTRY_ISA);
	struct walk w = walk_last(view, n->start, n->end - n->last_size, n->insns, isa);
	struct flow_entry range = w.range;

	s->cut_by_limit = n->insns > WALK_MAX;
	if (s->cut_by_limit)
		range.flags |= ENTRY_TOO_LONG;
	else if (n->closer == CLOSED_BY_Q)
		range = walk_to_target(&w, n->value);
	else if (n->closer != CLOSED_BY_EXCEPTION)
		range = walk_outcome(&w, n->closer == CLOSED_BY_E);
	flow_range(s->flow, range);
}

static void take_stimulus(struct flow *f, const struct opencsd_note *n)
{
	const struct value details[DETAIL_COUNT] = {
		[DETAIL_MASTER] = value_known(n->start),
		[DETAIL_CHANNEL] = value_known(n->end),
		[DETAIL_VALUE] = n->insns ? value_uint(n->value) : value_absent(),
		[DETAIL_SIZE] = n->insns ? value_uint(n->insns) : value_absent(),
		[DETAIL_MARKER] = n->marker ? value_bool(true) : value_absent(),
	};

	flow_event(f, CS_ROW_STIMULUS, details);
}

static void take_note(struct session *s, const struct opencsd_note *n)
{
	struct flow *f = s->flow;

	flow_packet(f, byte_at(s, n->position));
	switch (n->kind) {
	case NOTE_RANGE:
		take_range(s, n);
		break;
	case NOTE_NO_CODE:
		if (!s->cut_by_limit)
			flow_range(f, (struct flow_entry){
					      n->start, .flags = ENTRY_UNREADABLE,
					      .region = code_view_find(flow_view(f), n->start) });
		s->cut_by_limit = false;
		break;
	case NOTE_Q:
		flow_q(f, n->start, (enum isa)(n->isa & ENTRY_ISA), n->insns, n->value);
		break;
	case NOTE_ADDRESS:
	case NOTE_TARGET:
		s->cut_by_limit = false;
		(n->kind == NOTE_ADDRESS ? flow_arrive : flow_target)(f, n->start);
		break;
	case NOTE_CONFIRM:
		flow_confirm(f);
		break;
	case NOTE_NO_TARGET:
		flow_missing_target(f);
		break;
	case NOTE_CONTEXT:
		flow_context(f, n->context);
		break;
	case NOTE_FIRST_TIMESTAMP:
		flow_first_timestamp(f, n->value);
		break;
	case NOTE_TIMESTAMP:
		flow_timestamp(f, n->value);
		break;
	case NOTE_CYCLES:
		flow_cycles(f, n->value);
		break;
	case NOTE_EXCEPTION:
		flow_exception(f, (unsigned)n->value, n->start);
		break;
	case NOTE_EXCEPTION_RETURN:
		flow_exception_return(f);
		break;
	case NOTE_TRACE_ON:
		flow_trace_on(f);
		break;
	case NOTE_EVENTS:
		flow_events(f, (unsigned)n->value);
		break;
	case NOTE_TRIGGER:
		flow_event(f, CS_ROW_EVENT,
			   (struct value[DETAIL_COUNT]){ [DETAIL_NAME] = value_string("trigger") });
		break;
	case NOTE_TRANSACTION:
		flow_event(f, (enum cs_row_kind)MIN(n->value, CS_ROW_KINDS - 1), NULL);
		break;
	case NOTE_STIMULUS:
		take_stimulus(f, n);
		break;
	case NOTE_SYNC:
		flow_synced(f);
		break;
	case NOTE_SKIPPED:
		flow_skip(f, n->value);
		break;
	case NOTE_PADDING:
		s->call->stats->padding += n->value;
		break;
	case NOTE_CUT:
		s->call->stats->skipped += n->value;
		break;
	default:
		flow_loss(f, (enum loss_kind)MIN(n->value, LOSS_CRASH));
	}
}

/* OpenCSD writes "NAME : what it is; field; field; ". */
static void take_packet(struct session *s, const struct opencsd_note *n,
			struct opencsd_packet listed)
{
	char *name = listed.text, *end = name + strnlen(name, sizeof(listed.text) - 1);

	while (end > name && (end[-1] == ' ' || end[-1] == ';'))
		end--;
	*end = 0;
	char *text = name + strcspn(name, " :"), *name_end = text;

	text += strspn(text, " :");
	*name_end = 0;
	packet_rows_add(s->call, byte_at(s, n->position),
			value_bin(listed.bytes, MIN(n->value, sizeof(listed.bytes))),
			streq(name, "I_SCR_ADDR_L_32IS0") ? "I_SRC_ADDR_L_32IS0" : name, text,
			MIN(n->insns, CS_PACKET_BAD_SEQUENCE));
}

static void take_notes(struct session *s, struct opencsd_shared *shared)
{
	for (uint32_t i = 0; i < MIN(shared->note_count, OPENCSD_NOTES_MAX); i++) {
		if (s->flow)
			take_note(s, &shared->notes[i]);
		else
			take_packet(s, &shared->notes[i], shared->packet_of_note[i]);
	}
	shared->note_count = 0;
	/* The child looks for the first timestamp, and asks before it decodes anything. */
	if (s->flow && !s->started)
		flow_start(s->flow);
	s->started = true;
}

/* Gives the page around the address, as far as it lies in the same region. */
static void give_code(struct code_view *view, struct opencsd_shared *shared)
{
	uint64_t address = shared->code_address;
	const struct code_region *r = code_view_region(view, code_view_find(view, address));
	uint64_t first = MAX(r->first, address & ~(uint64_t)(OPENCSD_CODE_BYTES - 1));
	uint64_t last = MIN(r->last, address | (OPENCSD_CODE_BYTES - 1));

	shared->code_len = (uint32_t)code_view_read(view, first, shared->code, last - first + 1);
	shared->code_address = first;
}

static void report(struct session *s, enum loss_kind loss, const uint8_t *at)
{
	if (!s->flow) {
		occurrences_add(&s->call->stats->losses_by_kind[loss], 1,
				chunk_part_offset(s->part, &s->call->locator, at));
		return;
	}
	flow_packet(s->flow, at);
	flow_loss(s->flow, loss);
}

/* Returns false if the child died. */
static bool converse(struct session *s, const struct opencsd_link *link)
{
	struct opencsd_shared *shared = link->shared;
	bool alive;

	shared->generation++;
	do {
		alive = opencsd_link_exchange(link);
		take_notes(s, shared);
		if (!alive || !s->flow)
			continue;
		struct code_view *view = flow_view(s->flow);

		if (shared->request == CHILD_NEEDS_CODE)
			give_code(view, shared);
		/* A child may serve several workers, so it counts generations by itself. */
		shared->generation += view->generation != shared->parent_generation;
		shared->parent_generation = view->generation;
		flow_view_times(s->flow, &shared->from, &shared->until);
	} while (alive && shared->request != CHILD_DONE && shared->request != CHILD_REFUSES);
	return alive;
}

static void load(const struct session *s, struct opencsd_shared *shared, bool restart)
{
	size_t left = (size_t)(chunk_part_end(s->part) - s->data);

	shared->restart = restart || shared->request == CHILD_REFUSES;
	shared->len = (uint32_t)MIN(left, OPENCSD_DATA_MAX);
	shared->last = s->part->last && shared->len == left;
	shared->packets = !s->flow;
	shared->unit = s->part->unit;
	shared->position = 0;
	shared->wants_first_timestamp = s->flow && flow_wants_first_timestamp(s->flow);
	shared->clock = s->call->config->clock;
	memcpy(shared->data, s->data, shared->len);
}

/* A chunk's state is its child. At the chunk's end the child waits in the cache for the next. */
static const uint8_t *decode(struct engine_call *call, const uint8_t *p)
{
	struct session *s = &(struct session){ call, call->flow, call->part, .data = p };
	struct opencsd_link **link = call->state;

	if (s->part->first) {
		*link = *call->cache;
		*call->cache = NULL;
	}
	do {
		bool restart = !*link || (s->part->first && s->data == s->part->data);

		if (!*link && !(*link = opencsd_link_new(opencsd_serve))) {
			error_errno(call->err, "cannot start a process for OpenCSD");
			return NULL;
		}
		struct opencsd_shared *shared = (*link)->shared;

		load(s, shared, restart);
		size_t len = shared->len;

		if (!converse(s, *link)) {
			const uint8_t *fatal = MAX(byte_at(s, shared->position), s->data);

			report(s, LOSS_CRASH, fatal);
			len = MIN((size_t)(fatal - s->data) + 1, len);
			opencsd_link_free(*link);
			*link = NULL;
		} else if (shared->request == CHILD_REFUSES) {
			report(s, LOSS_UNSUPPORTED, s->data);
			s->call->stats->skipped += len;
		}
		s->data += len;
	} while (s->data < chunk_part_end(s->part));
	if (call->part->last && !*call->cache) {
		*call->cache = *link;
		*link = NULL;
	}
	return s->data;
}

static void free_state(void *state)
{
	opencsd_link_free(*(struct opencsd_link **)state);
	memset(state, 0, sizeof(struct opencsd_link *));
}

static void free_cache(void *link)
{
	opencsd_link_free(link);
}

const struct engine opencsd_engine = { decode, decode, NULL, free_state, free_cache };
