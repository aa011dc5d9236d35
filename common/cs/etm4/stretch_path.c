/* The fast path for `cs-decode --for-stacks`, in A64 code. It walks the graph of stretches.h. */
#include "cs/etm4/quick_packets_internal.h"

enum {
	GATHERED_ATOMS = 64 - ETM4_ATOMS_MAX, /* a packet can be added to fewer than this */
	STEP_ROWS = 64,			      /* one turn of the loop adds fewer */
};

_Static_assert(LOOKAHEAD + GATHERED_ATOMS <= ETM4_STRETCH_LOOKAHEAD, "one turn must fit");

/* The loop's copy of what it changes, which the compiler can keep in registers. */
struct stretch_path {
	struct etm4 *engine;
	struct row_buffer *rows;
	struct block_edge *links;
	uint16_t *out;
	uint32_t first_mark, next_mark;
	const uint16_t *stated; /* `out` at the last address, or NULL */
	uint32_t head;
	uint32_t left;	/* how many atoms are gathered and not yet taken, */
	uint64_t atoms; /* and those */
};

/* Returns false if only the plain path can take these atoms. */
__attribute__((always_inline)) static inline bool take_link(struct stretch_path *s, uint32_t link,
							    uint32_t atoms, bool is_indirect)
{
	uint32_t next = s->links[link].next;

	if (UNLIKELY(is_indirect ? next != HEAD_NEEDS_TARGET : next < HEAD_LEAST)) {
		stretches_learn(&s->engine->stretches, &s->engine->flow->blocks, s->head, link);
		next = s->links[link].next;
		if (is_indirect ? next != HEAD_NEEDS_TARGET : next < HEAD_LEAST)
			return false;
	}
	*s->out++ =
		(uint16_t)row_buffer_mark(s->rows, s->links, link, s->first_mark, &s->next_mark);
	s->head = next;
	s->atoms >>= atoms;
	s->left -= atoms;
	return true;
}

/* Makes a row of this many Ns. */
__attribute__((always_inline)) static inline bool cut(struct stretch_path *s, uint32_t count)
{
	return take_link(s, STRETCH_CUT + s->head / 8 + count - 1, count, false);
}

/* Takes the atoms up to the next E, which there must be. */
__attribute__((always_inline)) static inline bool take_stretch(struct stretch_path *s,
							       bool is_indirect)
{
	uint32_t skipped;

	while (UNLIKELY((skipped = (uint32_t)__builtin_ctzll(s->atoms)) >= s->head % 8))
		if (!cut(s, s->head % 8))
			return false;
	return take_link(s, s->head / 8 + skipped, skipped + 1, is_indirect);
}

/* Takes the next STRETCH_STRIDE_ROWS atoms, which are all E. */
__attribute__((always_inline)) static inline bool take_stride(struct stretch_path *s)
{
	struct stretch_stride *stride =
		&s->engine->stretches.strides[s->head / 8 % STRETCH_STRIDES];
	uint32_t from = s->head;

	if (stride->from == from && stride->first_mark == s->first_mark) {
		memcpy(s->out, stride->index, sizeof(stride->index));
		s->out += STRETCH_STRIDE_ROWS;
		s->atoms >>= STRETCH_STRIDE_ROWS;
		s->left -= STRETCH_STRIDE_ROWS;
		s->head = stride->to;
		return true;
	}
	for (unsigned i = 0; i < STRETCH_STRIDE_ROWS; i++)
		if (!take_link(s, s->head / 8, 1, false))
			return false;
	*stride = (struct stretch_stride){ from, s->head, .first_mark = s->first_mark };
	memcpy(stride->index, s->out - STRETCH_STRIDE_ROWS, sizeof(stride->index));
	return true;
}

/* Takes all atoms, but for `kept` or fewer Ns at the end. */
__attribute__((always_inline)) static inline bool take_direct(struct stretch_path *s, uint32_t kept)
{
	while (s->atoms)
		if (bits(~s->atoms, STRETCH_STRIDE_ROWS - 1, 0) ? !take_stretch(s, false)
								: !take_stride(s))
			return false;
	while (s->left > kept)
		if (!cut(s, MIN(s->left, s->head % 8)))
			return false;
	return true;
}

/* Takes all atoms, of which the last is that of an indirect branch. */
__attribute__((always_inline)) static inline bool take_to_jump(struct stretch_path *s)
{
	while (s->atoms & (s->atoms - 1))
		if (!take_stretch(s, false))
			return false;
	return s->atoms << 1 >> s->left && take_stretch(s, true);
}

__attribute__((always_inline)) static inline const uint8_t *gather_atoms(struct stretch_path *s,
									 const uint8_t *p)
{
	for (; *p >= ETM4_H_FIRST_ATOM && s->left < GATHERED_ATOMS; p++) {
		uint32_t atoms = etm4_atom_table[*p - ETM4_H_FIRST_ATOM];

		s->atoms |= (uint64_t)(atoms & 0xffffff) << s->left;
		s->left += atoms >> 24;
	}
	return p;
}

/*
 * Takes the atoms, and the address packet that follows them. The target is looked up first, so that
 * its cache misses pass while the atoms are taken. Returns false if the loop must stop.
 */
__attribute__((always_inline)) static inline bool take_jump(struct stretch_path *s,
							    const uint8_t **p, uint64_t history[3],
							    struct stretch_window w[2])
{
	struct stretches *graph = &s->engine->stretches;
	const struct address_form *form = address_form_at(*p);
	uint64_t address = address_by_form(form, *p, history[form->history]);
	uint32_t target = stretches_known_head(graph, w, address);

	__builtin_prefetch(&s->links[target / 8]);
	if (UNLIKELY(!form->len || !take_to_jump(s)))
		return false;
	history[2] = history[1];
	history[1] = history[0];
	history[0] = address;
	*p += form->len;
	s->stated = s->out;
	s->head = target;
	if (LIKELY(target))
		return true;
	s->head = stretches_head_at(graph, &s->engine->flow->blocks, w, address);
	return !stretches_full(graph, &s->engine->flow->blocks);
}

/* The loop has given its new entries links, and the table needs edges. */
static void finish_rows(struct stretch_path s, uint32_t block)
{
	struct flow *f = s.engine->flow;
	struct row_buffer *rows = s.rows;
	const uint32_t *edges = s.engine->stretches.edges;

	for (size_t i = rows->entry_count, end = s.next_mark - s.first_mark; i < end; i++)
		rows->entry_edges[i] = edges[rows->entry_edges[i]];
	uint32_t last = (uint32_t)rows->entry_edges[s.out[-1]];

	/* No row is known to follow the last one, so that keeps its target. */
	if (s.stated == s.out)
		s.out[-1] = (uint16_t)row_buffer_jump_mark(rows, last, block, &s.next_mark);
	rows->entry_count = s.next_mark - s.first_mark;
	if (s.stated)
		flow_confirm_rows(f, (uint32_t)(s.stated - rows->index));
	flow_note_range(f, &f->blocks.entries[last]);
}

/* Goes back to the end of the packet that has the first atom which was not taken. */
static const uint8_t *give_back(const uint8_t *p, uint64_t atoms, uint32_t left,
				struct etm4_packet *rest)
{
	for (uint32_t count; left > (count = etm4_atom_table[p[-1] - ETM4_H_FIRST_ATOM] >> 24); p--)
		left -= count;
	*rest = (struct etm4_packet){ .type = ETM4_ATOM,
				      .len = 1,
				      .atoms = (uint32_t)bits(atoms, left - 1, 0),
				      .atom_count = (uint8_t)left };
	return p;
}

/* It fetches what the next table will need, as row_buffer_warm does. */
static void start_table(struct etm4 *e)
{
	const struct stretches *graph = &e->stretches;
	uint32_t entries = e->flow->rows->entry_count;

	flow_flush(e->flow);
	if (entries < ROW_BUFFER_WARM_FROM || entries < graph->count / 8)
		return;
	prefetch_all(graph->links, graph->count * sizeof(*graph->links));
	prefetch_all(graph->targets.slots, graph->targets.size * sizeof(*graph->targets.slots));
}

const uint8_t *etm4_stretch_path(struct etm4 *e, const uint8_t *p, const uint8_t *end,
				 struct etm4_packet *rest)
{
	struct flow *f = e->flow;
	struct row_buffer *rows = f->rows;

	if (row_buffer_room(rows) <= 2 * STEP_ROWS)
		start_table(e);
	stretches_prepare(&e->stretches, &f->blocks, rows->first_mark);
	uint16_t *first = rows->index + rows->count;
	const uint16_t *full = first + row_buffer_room(rows) - STEP_ROWS;
	struct stretch_path s = { e,
				  rows,
				  e->stretches.links,
				  first,
				  rows->first_mark,
				  rows->first_mark + rows->entry_count,
				  .head = stretches_head_of(&e->stretches, &f->blocks,
							    etm4_block(e)) };
	struct stretch_window windows[2] = { 0 };
	uint64_t history[3], atoms = 0;

	memcpy(history, e->state->parser.history, sizeof(history));
	for (end -= ETM4_STRETCH_LOOKAHEAD; p < end && s.out < full;) {
		atoms -= s.left;
		p = gather_atoms(&s, p);
		atoms += s.left;
		if (LIKELY(is_address(*p))) {
			if (UNLIKELY(!take_jump(&s, &p, history, windows)))
				break;
		} else if (*p >= ETM4_H_FIRST_ATOM) {
			if (!take_direct(&s, STRETCH_RANGES_MAX))
				break;
		} else {
			if (!take_direct(&s, 0))
				break;
			rows->count = (uint32_t)(s.out - rows->index);
			unsigned len = quick_timestamp(e, p);

			if (!len)
				break;
			p += len;
		}
	}
	uint32_t block = e->stretches.blocks[s.head / 8];

	memcpy(e->state->parser.history, history, sizeof(history));
	rows->count = (uint32_t)(s.out - rows->index);
	flow_count_joined(f, (int64_t)(atoms - s.left) - (s.out - first));
	if (s.out > first)
		finish_rows(s, block);
	etm4_enter_block(e, block);
	return s.left ? give_back(p, s.atoms, s.left, rest) : p;
}
