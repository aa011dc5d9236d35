/*
 * The fast path of the ETMv4 engine, and how the caches in cs/flow serve it.
 *
 * Nearly all trace is atoms, one for each branch that ran (E: taken, N: not taken), and the target
 * addresses of indirect branches. Each atom makes a row, and the same rows recur all the time. So
 * the code is read only once, into a graph, and an atom is one step through that graph.
 *
 * A BLOCK is the code from some address to the next instruction that has an atom. It has two EDGES,
 * numbered block + 0 for N and block + 1 for E. Each edge has an ENTRY, which holds the fields of
 * its row, and a LINK to the block that runs next. A table of rows stores each entry once, and a
 * row is only a 16-bit entry number. Here the atoms E E N came at block 4:
 *
 *   code                    block cache                table with stamp 7
 *                           edge  link      mark
 *   loop: subs x0, x0, 1    4 N   block 6   7:1        rows:    0 0 1
 *         b.ne loop         5 E   block 4   7:0        entry 0: edge 5
 *         mov x0, x1        6 N   block 8   3:9        entry 1: edge 4
 *         cbz x0, done      7 E   none yet  0:0
 *
 * An edge's MARK says whether the current table has its entry, and where. It is the STAMP of the
 * last table that used the edge, and the entry's number in that table. Each new table has a higher
 * stamp, which makes all marks stale without touching them. Above, edge 6 was last used in table 3,
 * so its next use would make it entry 2. An atom thus costs: add it to the block's number, renew
 * the edge's mark if that is stale, store the entry number as a row, and follow the link.
 *
 * Only the plain path (execute.c) makes links. This loop stops at a missing link, and at any packet
 * but an atom, an address or a timestamp; the plain path takes that step, and the loop starts
 * again. Both give the same rows, which t/fuzz/etm4.c checks. A link never leaves its region (one
 * mapping of one file), so it holds for each process that has that mapping, and outlasts a switch
 * of threads.
 *
 * Three small caches speed up the rest. Each is direct-mapped, and a miss only costs time or space.
 *
 * - The FRONT cache finds the block at an indirect branch's target. It stands before the hash map
 *   of all blocks, and is small enough to stay in the CPU's cache.
 * - JUMP SLOTS hold the marks of indirect branches. Such a row depends on its target too, so its
 *   entry is a pair: an edge and a block. There are too many pairs to keep, so they last for one
 *   table. A pair that loses its slot gets a second entry.
 * - A STRIDE remembers what one long atom packet did at one block: its rows, and the block where it
 *   ended. When a loop repeats that packet, up to 24 rows are one copy. It too lasts for one table.
 */
#include "cs/etm4/quick_packets_internal.h"

/* Shorter packets cost less to follow than to look up. */
enum { STRIDE_LEAST_ATOMS = 6 };

/* As quick_address, for every address packet without a context. */
static unsigned any_address(struct etm4 *e, const uint8_t *p)
{
	struct etm4_packet k;

	etm4_parse(&e->state->parser, &e->flow->part->unit, p, p + LOOKAHEAD - 1, &k);
	return k.type == ETM4_ADDRESS ? k.len : 0;
}

static inline struct etm4_place newest_place(const struct etm4_state *s)
{
	if (s->a64)
		return (struct etm4_place){ s->parser.history[0], ISA_A64 };
	return (struct etm4_place){ s->parser.history[0] & UINT32_MAX,
				    s->parser.history_is1[0] ? ISA_T32 : ISA_A32 };
}

/* The loop's copy of what it changes, which the compiler can keep in registers. */
struct fast_path {
	struct row_buffer *rows;
	struct block_edge *edges;
	uint16_t *out;
	uint32_t first_mark, next_mark;
	uint32_t block;
	uint32_t atoms, left; /* of the current packet: the atoms to come, and their count */
};

/* Takes atoms until `spare` are left. Returns false if a link is missing before that. */
__attribute__((always_inline)) static inline bool follow_links(struct fast_path *r, uint32_t spare)
{
	for (; r->left > spare; r->left--, r->atoms >>= 1) {
		uint32_t edge = r->block + (r->atoms & 1);

		if (UNLIKELY(r->edges[edge].next < EDGE_FIRST))
			return false;
		*r->out++ = (uint16_t)row_buffer_mark(r->rows, r->edges, edge, r->first_mark,
						      &r->next_mark);
		r->block = r->edges[edge].next;
	}
	return true;
}

/* The same for a long packet, in one step if it was met at this block before. */
__attribute__((always_inline)) static inline bool take_stride(struct fast_path *r, struct etm4 *e,
							      unsigned header, uint32_t spare)
{
	struct etm4_stride *stride =
		&e->strides[(r->block * 32 + header * 0x9e37 + spare) % ETM4_STRIDES];
	uint64_t key = e->flow->epoch << 28 | r->block << 7 | (header & 63) << 1 | spare;
	uint16_t *first = r->out;

	if (stride->key == key) {
		memcpy(r->out, stride->index, sizeof(stride->index));
		r->out += r->left - spare;
		r->atoms >>= r->left - spare;
		r->left = spare;
		r->block = stride->next;
		return true;
	}
	if (!follow_links(r, spare))
		return false;
	stride->key = key;
	stride->next = r->block;
	memcpy(stride->index, first, sizeof(stride->index));
	return true;
}

__attribute__((always_inline)) static inline const uint8_t *
run_loop(struct etm4 *e, const uint8_t *p, const uint8_t *end, struct etm4_packet *rest,
	 bool only_a64)
{
	struct etm4_state *state = e->state;
	struct block_cache *blocks = &e->flow->blocks;
	struct row_buffer *rows = e->flow->rows;
	const uint16_t *full =
		rows->index + rows->count + row_buffer_room(rows) - ETM4_ATOMS_MAX - 1;

	uint64_t history[] = { state->parser.history[0], state->parser.history[1],
			       state->parser.history[2] };
	const uint16_t *first = rows->index + rows->count;
	uint32_t start = etm4_block(e);
	bool for_stacks = e->flow->config->for_stacks;
	struct block_cache_window window = block_cache_window(blocks, ISA_A64), other = window;
	struct fast_path r = { rows,
			       blocks->edges,
			       rows->index + rows->count,
			       rows->first_mark,
			       rows->first_mark + rows->entry_count,
			       .block = start };

	for (end -= LOOKAHEAD; p < end && r.out <= full;) {
		uint32_t header = *p, jump = 0;

		if (LIKELY(header >= ETM4_H_FIRST_ATOM)) {
			/*
			 * If an address is next, the last atom is an indirect branch's, and is kept
			 * back. The bytes tell that long before the links would.
			 */
			uint32_t spare = is_address(*++p);

			r.atoms = etm4_atom_table[header - ETM4_H_FIRST_ATOM];
			r.left = r.atoms >> 24;
			if (!(r.left < STRIDE_LEAST_ATOMS ? follow_links(&r, spare)
							  : take_stride(&r, e, header, spare)))
				break;
			if (!spare)
				continue;
			jump = r.block + (r.atoms & 1);
			/* Branch broadcast gives the targets of direct branches too. */
			if (UNLIKELY(r.edges[jump].next != EDGE_NEEDS_TARGET)) {
				if (follow_links(&r, 0))
					continue;
				break;
			}
		}
		unsigned len = !is_address(*p) ? 0
			       : only_a64      ? quick_address(history, p)
					       : any_address(e, p);
		struct etm4_place place =
			only_a64 ? (struct etm4_place){ history[0], ISA_A64 } : newest_place(state);

		if (UNLIKELY(!len)) {
			rows->count = (uint32_t)(r.out - rows->index);
			if (jump || !(len = quick_timestamp(e, p)))
				break;
			p += len;
			continue;
		}
		if (UNLIKELY(!jump && place.address != blocks->entries[r.block].start)) {
			*rest = (struct etm4_packet){ .type = ETM4_ADDRESS,
						      .len = (uint8_t)len,
						      .address = place.address,
						      .is1 = place.isa == ISA_T32 };
			p += len;
			break;
		}
		p += len;
		r.left = 0;
		r.block = only_a64 ? block_cache_at_a64(blocks, &window, &other, place.address)
				   : block_cache_at(blocks, place.address, place.isa);
		end = UNLIKELY(block_cache_full(blocks)) ? p : end;
		if (LIKELY(jump) && for_stacks)
			*r.out++ = (uint16_t)row_buffer_mark(rows, r.edges, jump, r.first_mark,
							     &r.next_mark);
		else if (LIKELY(jump))
			*r.out++ =
				(uint16_t)row_buffer_jump_mark(rows, jump, r.block, &r.next_mark);
		e->stated = r.out;
	}
	/* No row is known to follow the last one, so that keeps its target. */
	if (for_stacks && r.out > first) {
		uint32_t edge = (uint32_t)rows->entry_edges[r.out[-1]];

		if (r.edges[edge].next == EDGE_NEEDS_TARGET)
			r.out[-1] =
				(uint16_t)row_buffer_jump_mark(rows, edge, r.block, &r.next_mark);
	}
	if (e->stated)
		flow_confirm_rows(e->flow, (uint32_t)(e->stated - rows->index));
	for (size_t i = 0; only_a64 && i < COUNT_OF(history); i++)
		state->parser.history[i] = history[i];
	if (r.out > first)
		flow_note_range(e->flow, &blocks->entries[(uint32_t)rows->entry_edges[r.out[-1]]]);
	rows->count = (uint32_t)(r.out - rows->index);
	rows->entry_count = r.next_mark - r.first_mark;
	etm4_enter_block(e, r.block);
	if (r.left)
		*rest = (struct etm4_packet){
			.type = ETM4_ATOM, .len = 1, .atoms = r.atoms, .atom_count = (uint8_t)r.left
		};
	return p;
}

const uint8_t *etm4_fast_path(struct etm4 *e, const uint8_t *p, const uint8_t *end,
			      struct etm4_packet *rest)
{
	const struct etm4_state *s = e->state;
	const bool *is1 = s->parser.history_is1;

	rest->len = 0;
	e->stated = NULL;
	if (end - p <= LOOKAHEAD || s->returns.suspended)
		return p;
	if (row_buffer_room(e->flow->rows) <= ETM4_ATOMS_MAX)
		flow_flush(e->flow);
	if (!s->a64 || s->parser.aarch32 || is1[0] || is1[1] || is1[2])
		return run_loop(e, p, end, rest, false);
	/* The other two paths would stop at each broadcast address, or each call that pushes. */
	if (bits(e->flow->part->unit.trcconfigr, 3, 3) || e->flow->part->unit.return_stack)
		return run_loop(e, p, end, rest, true);
	if (e->flow->config->counts)
		return etm4_count_path(e, p, end);
	if (e->flow->config->for_stacks && end - p > ETM4_STRETCH_LOOKAHEAD)
		return etm4_stretch_path(e, p, end, rest);
	return run_loop(e, p, end, rest, true);
}
