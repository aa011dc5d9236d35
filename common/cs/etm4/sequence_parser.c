#include "cs/etm4/sequence_parser_internal.h"

#include "cs/etm4/quick_packets_internal.h"

/* The top bit of each byte that is no atom packet. */
static inline uint64_t stops_in(uint64_t bytes)
{
	return ~(bytes & bytes << 1) & HIGH_BITS;
}

/* These two take the last byte for a stop too. */
static inline size_t first_stop(uint64_t stops)
{
	return (unsigned)__builtin_ctzll(stops | UINT64_C(1) << 63) / 8;
}

static inline uint64_t before_stop(uint64_t bytes, uint64_t stops)
{
	return bytes & (stops ^ (stops - 1)) >> 8;
}

/* Returns the length of the timestamp at `p`, or 0 if it took none. */
static inline unsigned take_timestamp(struct sequence_parser *parser, const uint8_t *p)
{
	uint64_t ticks = parser->ticks;

	if (*p != ETM4_H_TIMESTAMP || p >= parser->end)
		return 0;
	unsigned len = parse_timestamp(p, &ticks);

	if (UNLIKELY(ticks < parser->least_ticks))
		return 0;
	parser->first_ticks = parser->timestamps++ ? parser->first_ticks : ticks;
	parser->ticks = parser->least_ticks = ticks;
	return len;
}

/* Goes on from `count` packets to at most `most`, and past timestamps. Returns where it stopped. */
static inline const uint8_t *gather(struct sequence_parser *parser, const uint8_t *p,
				    uint64_t *packets, size_t count, size_t most)
{
	for (;;) {
		unsigned skipped = take_timestamp(parser, p);

		p += skipped;
		uint64_t bytes = load64(p), stops = stops_in(bytes);
		size_t len = MIN(first_stop(stops), most - count);

		*packets |= (bytes & ((UINT64_C(1) << 8 * len) - 1))
			    << 8 * (count % SEQUENCE_PACKETS);
		count += len;
		p += len;
		if (is_address(*p) || !(len | skipped) || p >= parser->end)
			return p;
	}
}

/* The addresses of a batch lie in a row, so that the history needs no moves. */
static inline const uint8_t *take_address(const struct address_form *form, const uint8_t *p,
					  uint64_t *newest)
{
	newest[1] = address_by_form(form, p, *(newest - form->history));
	return p + form->len;
}

static inline void put(struct parsed_sequence *to, const struct sequence_cache *cache,
		       struct sequence_key key)
{
	struct sequence *home = sequence_cache_home(cache, key);

	to->key.from = key.from;
	to->key.packets = key.packets;
	to->key.context = key.context;
	to->home = home;
	if (key.context & SEQUENCE_AFTER_JUMP)
		__builtin_prefetch(home);
}

struct batch {
	struct parsed_sequence *next, *end;
	uint64_t *newest; /* address */

	/* The start of the next sequence, if that is parsed already. */
	uint64_t packets;
	size_t count;
};

/* The usual sequences go from jump to jump, with no other packet between. */
static inline void read_usual(struct sequence_parser *parser, struct batch *b)
{
	const struct sequence_cache cache = *parser->cache;
	const uint16_t context = parser->context | SEQUENCE_AFTER_JUMP | SEQUENCE_JUMPS;
	struct parsed_sequence *next = b->next;
	uint64_t *newest = b->newest;
	const uint8_t *p = parser->at;

	for (; next < b->end && p < parser->end; next++, newest++) {
		uint64_t bytes = load64(p), stops = stops_in(bytes),
			 packets = before_stop(bytes, stops);
		const uint8_t *after = p + first_stop(stops);
		const struct address_form *form = address_form_at(after);

		if (UNLIKELY(!is_address(*after) || !form->len || !packets)) {
			b->count = (size_t)(after - p);
			b->packets = bytes & ((UINT64_C(1) << 8 * b->count) - 1);
			break;
		}
		p = take_address(form, after, newest);
		put(next, &cache, (struct sequence_key){ *newest, packets, context });
	}
	parser->at = p;
	b->next = next;
	b->newest = newest;
}

/* Returns false if no sequence starts here. */
static inline bool read_any(struct sequence_parser *parser, struct batch *b, unsigned most)
{
	struct sequence_key key = { *b->newest, b->packets,
				    parser->context | parser->after_jump * SEQUENCE_AFTER_JUMP };
	const uint8_t *p = gather(parser, parser->at + b->count, &key.packets, b->count, most);
	const struct address_form *form = address_form_at(p);

	if (p == parser->at)
		return false;
	parser->after_jump = is_address(*p) && form->len && key.packets && p < parser->end;
	if (parser->after_jump) {
		p = take_address(form, p, b->newest++);
		key.context |= SEQUENCE_JUMPS;
	}
	parser->at = p;
	put(b->next++, parser->cache, key);
	b->packets = b->count = 0;
	return true;
}

/* Loops make long runs of atom packets. */
static inline void read_long_run(struct sequence_parser *parser, struct batch *b)
{
	const uint8_t *p = parser->at;

	for (; b->next < b->end && p < parser->end && !stops_in(load64(p)) &&
	       p[SEQUENCE_PACKETS] >= ETM4_H_FIRST_ATOM;
	     p += SEQUENCE_PACKETS)
		b->next++->key = (struct sequence_key){ 0, load64(p), parser->context };
	parser->at = p;
}

size_t sequence_parser_read(struct sequence_parser *parser, struct parsed_sequence *to, size_t most,
			    unsigned packets)
{
	uint64_t addresses[PARSED_SEQUENCES_MAX + 3];
	struct batch b = { to, to + most, .newest = addresses + 2 };

	for (int i = 0; i < 3; i++)
		b.newest[-i] = parser->history[i];
	do {
		if (packets == SEQUENCE_PACKETS && parser->after_jump)
			read_usual(parser, &b);
		else if (packets == SEQUENCE_PACKETS)
			read_long_run(parser, &b);
	} while (b.next < b.end && parser->at < parser->end && read_any(parser, &b, packets));
	for (int i = 0; i < 3; i++)
		parser->history[i] = b.newest[-i];
	return (size_t)(b.next - to);
}
