/*
 * The fast path. It makes the rows that etm4_execute would, but only from links that are there
 * already, and leaves all else to it.
 */
#include "cs/etm4/etm4.h"

enum {
	/* An atom packet, the longest address after it, and the bytes that a load reads beyond. */
	LOOKAHEAD = 16,
	STRIDE_COUNT = 512,
	/* Shorter packets cost less to follow than to look up. */
	STRIDE_LEAST_ATOMS = 6,
};

/* Where one atom packet led from one block, and the entries on the way, in the table in hand. */
struct etm4_stride {
	uint64_t key;
	uint32_t next;
	uint16_t entries[ETM4_ATOMS_MAX];
};

/*
 * Parses the usual A64 address packets, and returns the length; 0 for any other packet. Short and
 * 32-bit ones come in no order that a CPU could predict, so masks choose between them.
 */
static inline unsigned quick_address(uint64_t history[3], const uint8_t *p)
{
	uint64_t payload = load64(p + 1), address = (payload & 0x7f) << 2;
	unsigned len = 1;

	if (LIKELY((*p == 0x95) | (*p == 0x9a))) {
		uint32_t is_long = -(uint32_t)(*p == 0x9a),
			 has_second = (uint32_t)((int32_t)(payload << 24) >> 31);
		uint64_t given = is_long | (has_second & 0x1ffff) | 0x1ff;

		address |= (payload & (0xff00 ^ (is_long & 0x8000))) << 1 |
			   (payload & is_long & 0xffff0000);
		address = history[0] ^ ((history[0] ^ address) & given);
		len = 2 + ((is_long & 3) | (has_second & 1));
	} else if (*p == 0x9d) {
		address |= (payload & 0x7f00) << 1 | (payload & ~UINT64_C(0xffff));
		len = 9;
	} else if (*p >= 0x90 && *p <= 0x92) {
		address = *p == 0x90 ? history[0] : *p == 0x91 ? history[1] : history[2];
	} else {
		return 0;
	}
	history[2] = history[1];
	history[1] = history[0];
	history[0] = address;
	return len;
}

/* The same for every address packet without a context. */
static unsigned any_address(struct etm4 *e, const uint8_t *p)
{
	struct etm4_packet k;

	if (*p >> 4 != 9)
		return 0;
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

/* What the loop works on, apart from the structures, so that it can stay in registers. */
struct fast_path {
	struct row_buffer *rows;
	struct edge *edges;
	uint16_t *out;
	uint32_t first_mark, next_mark;
	uint32_t block;
	uint32_t atoms, left; /* of the packet in hand */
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
		&e->strides[(r->block * 32 + header * 0x9e37 + spare) % STRIDE_COUNT];
	uint64_t key = e->flow->epoch << 28 | r->block << 7 | (header & 63) << 1 | spare;
	uint16_t *first = r->out;

	if (stride->key == key) {
		memcpy(r->out, stride->entries, sizeof(stride->entries));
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
	memcpy(stride->entries, first, sizeof(stride->entries));
	return true;
}

__attribute__((always_inline)) static inline const uint8_t *
race(struct etm4 *e, const uint8_t *p, const uint8_t *end, struct etm4_packet *rest, bool only_a64)
{
	struct etm4_state *state = e->state;
	struct block_cache *blocks = &e->flow->blocks;
	struct row_buffer *rows = e->flow->rows;
	const uint16_t *full = rows->index + TABLE_ROWS_MAX - ETM4_ATOMS_MAX;

	uint64_t history[] = { state->parser.history[0], state->parser.history[1],
			       state->parser.history[2] };
	uint32_t start = etm4_block(e);
	struct block_cache_window window = block_cache_window(blocks, ISA_A64);
	struct fast_path r = { rows,
			       blocks->edges,
			       rows->index + rows->count,
			       rows->first_mark,
			       rows->first_mark + rows->entry_count,
			       start,
			       0,
			       0 };

	for (end -= LOOKAHEAD; p < end && r.out <= full;) {
		uint32_t header = *p, jump = 0;

		if (LIKELY(header >= ETM4_FIRST_ATOM_HEADER)) {
			/*
			 * An address next means that the last atom is an indirect branch's. The
			 * bytes tell that long before the links would, so the CPU recovers sooner
			 * from a wrong guess.
			 */
			uint32_t spare = *++p >> 4 == 9;

			r.atoms = etm4_atom_table[header - ETM4_FIRST_ATOM_HEADER];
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
		unsigned len = only_a64 ? quick_address(history, p) : any_address(e, p);
		struct etm4_place place =
			only_a64 ? (struct etm4_place){ history[0], ISA_A64 } : newest_place(state);

		if (UNLIKELY(!len))
			break;
		if (UNLIKELY(!jump && place.address != blocks->shapes[r.block].start)) {
			*rest = (struct etm4_packet){ .type = ETM4_ADDRESS,
						      .len = (uint8_t)len,
						      .address = place.address,
						      .is1 = place.isa == ISA_T32 };
			p += len;
			break;
		}
		p += len;
		r.left = 0;
		r.block = only_a64 ? block_cache_in_front(blocks, &window, place.address) : 0;
		if (UNLIKELY(!r.block)) {
			r.block = block_cache_at(blocks, place.address, place.isa);
			window = block_cache_window(blocks, ISA_A64);
			end = block_cache_full(blocks) ? p : end;
		}
		if (LIKELY(jump))
			*r.out++ =
				(uint16_t)row_buffer_jump_mark(rows, jump, r.block, &r.next_mark);
	}
	for (size_t i = 0; only_a64 && i < COUNT_OF(history); i++)
		state->parser.history[i] = history[i];
	if (r.out > rows->index + rows->count)
		flow_note_range(e->flow, &blocks->shapes[(uint32_t)rows->entries[r.out[-1]]]);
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
	if (end - p <= LOOKAHEAD || s->returns.suspended)
		return p;
	if (e->flow->rows->count > TABLE_ROWS_MAX - ETM4_ATOMS_MAX)
		flow_flush(e->flow);
	if (!e->strides)
		e->strides = xcalloc(STRIDE_COUNT, sizeof(*e->strides));
	if (s->a64 && !s->parser.aarch32 && !is1[0] && !is1[1] && !is1[2])
		return race(e, p, end, rest, true);
	return race(e, p, end, rest, false);
}
