/*
 * The fast path for `cs-decode --count`. It makes no rows, but counts the sequences of
 * flow/sequence_cache.h. It parses a batch of them before it looks up any, so that neither the
 * host's wrong predictions nor its cache misses wait for each other.
 *
 * Only rows that an address has confirmed may be counted (flow/suspect.c), and the rows around them
 * may have to join up into stretches. So the two ends become ordinary rows:
 *
 *     until a stretch has ended | counted ... counted | not confirmed yet | still open
 *               to rows                               ^ the last address   to rows
 */
#include "cs/etm4/quick_packets_internal.h"
#include "cs/etm4/sequence_parser_internal.h"

struct count_path {
	struct etm4 *engine;
	struct flow *flow;
	struct sequence_cache *sequences;
	struct sequence_parser parser;

	uint32_t head, block; /* where the next sequence starts, unless that is after a jump */
	const struct sequence *latest;
	size_t unconfirmed;	     /* in the engine's list */
	bool is_confirmed;	     /* an address has come */
	bool is_counting;	     /* the first sequences have become rows, if they must */
	bool counted_jump;	     /* the latest ends in a jump, and was counted */
	uint64_t *jumps, *next_jump; /* the items of this batch for target_counts.h */

	/* About a sequence that could not be taken. */
	bool changes_view; /* a timestamp in its batch would */
	bool lacks_region; /* it starts where the view has not looked yet */
	unsigned sound;	   /* so many of its packets could be */
};

/* Finding sequences */

/* The head of the stretch that is open after these edges. */
static uint32_t head_after(const struct count_path *c, uint32_t head, const uint32_t *edges,
			   size_t count)
{
	while (count && !(edges[count - 1] & 1) && c->flow->config->keeps_paths)
		count--;
	return count ? c->flow->blocks.edges[edges[count - 1]].next : head;
}

static uint32_t branch_of(const struct count_path *c, uint32_t edge)
{
	const struct flow_entry *s = &c->flow->blocks.entries[edge];
	struct tally *t = &c->flow->tally;

	if (!c->flow->config->keeps_paths)
		return 0;
	return target_counts_branch(
		&t->targets, (struct target_branch){ flow_entry_end(s) - 4, s->region, t->thread });
}

/* Fails if the links do not lead all the way, or do not agree with the trace about a jump. */
static bool add_sequence(struct count_path *c, struct sequence *slot, struct sequence_key key,
			 uint16_t region)
{
	struct block_cache *b = &c->flow->blocks;
	uint32_t edges[SEQUENCE_ATOMS_MAX], head = c->head, block = c->block;
	uint32_t known_edges = b->edge_count;
	bool jumps = key.context & SEQUENCE_JUMPS;

	if (sequence_cache_is_full(c->sequences) || block_cache_full(b))
		return false;
	if (key.context & SEQUENCE_AFTER_JUMP)
		head = block = block_cache_at_seldom(b, key.from, ISA_A64);
	/* A block that was found is one that is kept. */
	if (block >= known_edges && !block_cache_keeps(b, block))
		return false;
	size_t count = sequence_follow(c->sequences, b, block, key.packets, edges);
	uint32_t last = edges[count - 1], next = b->edges[last].next;

	if (jumps ? next != EDGE_NEEDS_TARGET || count < sequence_atoms(c->sequences, key.packets)
		  : next < EDGE_FIRST) {
		c->sound = sequence_whole_packets(c->sequences, key.packets, count - 1);
		return false;
	}
	sequence_cache_put(c->sequences, slot,
			   (struct sequence){ key.from, key.packets, key.context, region, 0, block,
					      last,
					      jumps ? branch_of(c, last)
						    : head_after(c, head, edges, count) });
	return true;
}

/* Returns NULL for a sequence that is not counted, and for one in a region that the view lacks. */
static __attribute__((noinline)) struct sequence *find_sequence(struct count_path *c,
								struct sequence_key key)
{
	struct code_view *view = &c->flow->blocks.view;
	uint16_t region = 0;

	if (key.context & SEQUENCE_AFTER_JUMP) {
		region = code_view_known(view, key.from);
		c->lacks_region = !region;
	}
	if (c->lacks_region || !key.packets)
		return NULL;
	c->sequences->seen_in[region] = view->generation;
	struct sequence *s = sequence_cache_find(c->sequences, key, region);

	return s && (s->packets || add_sequence(c, s, key, region)) ? s : NULL;
}

/* Counting */

static uint32_t block_after_jump(const struct count_path *c)
{
	return block_cache_at(&c->flow->blocks, c->parser.history[0], ISA_A64);
}

/* Gives a sequence rows, and returns whether a stretch has ended with it. Its batch is of one. */
static bool skip_first(struct count_path *c, const struct sequence *s)
{
	const struct flow_entry *entries = c->flow->blocks.entries;

	if (!(s->context & SEQUENCE_JUMPS))
		return tally_skip(c->flow, s, 0);
	uint32_t target = block_after_jump(c);

	tally_skip(c->flow, s, target);
	/* Only the row after a jump to another mapping would tell where that led. */
	return entries[target].region == entries[s->last_edge].region;
}

/* Counts the sequences that waited for this one's address. Returns whether it may be counted too.
 */
static inline bool confirm(struct count_path *c, const struct sequence *s)
{
	for (size_t i = 0; i < c->unconfirmed; i++)
		if (c->is_counting)
			c->engine->unconfirmed[i]->count++;
		else
			c->is_counting = skip_first(c, c->engine->unconfirmed[i]);
	c->unconfirmed = 0;
	c->is_confirmed = true;
	if (c->is_counting)
		return true;
	c->is_counting = skip_first(c, s);
	return false;
}

/* Returns NULL if the sequence is not in its home. */
static inline struct sequence *at_home(const struct parsed_sequence *parsed,
				       const uint64_t *seen_in, uint64_t generation)
{
	struct sequence *s = parsed->home;

	s += (s->from != parsed->key.from) | (s->packets != parsed->key.packets);
	return LIKELY(s->from == parsed->key.from && s->packets == parsed->key.packets &&
		      s->context == parsed->key.context && seen_in[s->region] == generation)
		       ? s
		       : NULL;
}

/* Counts known sequences from jump to jump, after one that was counted. Returns the next. */
__attribute__((always_inline)) static inline struct parsed_sequence *
count_usual(struct count_path *c, struct parsed_sequence *parsed, const struct parsed_sequence *end,
	    bool keeps_paths)
{
	const uint64_t *seen_in = c->sequences->seen_in,
		       generation = c->flow->blocks.view.generation;
	const struct sequence *latest = c->latest;
	uint64_t *jump = c->next_jump;

	for (struct sequence *s; parsed < end && LIKELY(parsed->key.context & SEQUENCE_JUMPS) &&
				 (s = at_home(parsed, seen_in, generation));
	     parsed++, latest = s) {
		s->count++;
		if (keeps_paths)
			*jump++ = target_counts_item(latest->exit, s->block);
	}
	c->latest = latest;
	c->next_jump = jump;
	return parsed;
}

static inline bool count_any(struct count_path *c, struct parsed_sequence *parsed)
{
	if (!(parsed->key.context & SEQUENCE_AFTER_JUMP)) {
		parsed->key.from = (uint64_t)c->head << 32 | c->block;
		parsed->home = sequence_cache_home(c->sequences, parsed->key);
	}
	struct sequence *s =
		at_home(parsed, c->sequences->seen_in, c->flow->blocks.view.generation);

	if (!s && !(s = find_sequence(c, parsed->key)))
		return false;
	if (c->counted_jump && c->flow->config->keeps_paths)
		*c->next_jump++ = target_counts_item(c->latest->exit, s->block);
	c->latest = s;
	if (s->context & SEQUENCE_JUMPS) {
		c->counted_jump = confirm(c, s);
		s->count += c->counted_jump;
		return true;
	}
	c->counted_jump = false;
	c->engine->unconfirmed[c->unconfirmed++] = s;
	c->head = s->exit;
	c->block = c->flow->blocks.edges[s->last_edge].next;
	return true;
}

/* Returns how many of the sequences it could take. */
static size_t count_batch(struct count_path *c, struct parsed_sequence *batch, size_t count)
{
	struct parsed_sequence *parsed = batch, *end = batch + count;
	bool keeps_paths = c->flow->config->keeps_paths;

	c->next_jump = c->jumps;
	for (;; parsed++) {
		if (c->counted_jump)
			parsed = keeps_paths ? count_usual(c, parsed, end, true)
					     : count_usual(c, parsed, end, false);
		if (parsed == end || !count_any(c, parsed))
			break;
	}
	if (keeps_paths)
		target_counts_add_items(&c->flow->tally.targets, c->jumps,
					(size_t)(c->next_jump - c->jumps));
	c->flow->tally.steps += (uint32_t)count;
	return (size_t)(parsed - batch);
}

static bool has_room(const struct count_path *c)
{
	const struct tally *t = &c->flow->tally;

	return c->unconfirmed + PARSED_SEQUENCES_MAX <= ETM4_UNCONFIRMED_MAX && !tally_is_full(t) &&
	       !tally_needs_start(t);
}

/* Takes `size` sequences of up to so many packets. Returns false if it stopped before that. */
static bool take_batch(struct count_path *c, size_t size, unsigned packets)
{
	struct sequence_parser *parser = &c->parser;
	const struct sequence_parser start = *parser;
	struct parsed_sequence batch[PARSED_SEQUENCES_MAX];
	size_t count = sequence_parser_read(parser, batch, size, packets), done = 0;

	c->sound = 0;
	c->lacks_region = false;
	c->changes_view = parser->timestamps && !flow_keeps_view_until(c->flow, parser->ticks);
	if (!c->changes_view)
		done = count_batch(c, batch, count);
	if (done < count) {
		*parser = start;
		sequence_parser_read(parser, batch, done, packets);
	}
	if (parser->timestamps)
		flow_pass_timestamps(c->flow, parser->first_ticks, parser->ticks,
				     parser->timestamps);
	parser->timestamps = 0;
	return done == size;
}

static void leave_path(struct count_path *c)
{
	struct flow *f = c->flow;

	if (c->parser.after_jump)
		c->head = c->block = block_after_jump(c);
	if (c->counted_jump && f->config->keeps_paths)
		target_counts_add(&f->tally.targets, c->latest->exit, c->block, 1);
	if (c->is_confirmed)
		flow_confirm_rows(f, f->rows->count);
	for (size_t i = 0; i < c->unconfirmed; i++)
		tally_skip(f, c->engine->unconfirmed[i], 0);
	tally_skip_open(f, c->head, c->block);
	if (c->latest)
		flow_note_range(f, &f->blocks.entries[c->latest->last_edge]);
	memcpy(c->engine->state->parser.history, c->parser.history, sizeof(c->parser.history));
	c->engine->state->parser.timestamp = c->parser.ticks;
	etm4_enter_block(c->engine, c->block);
}

const uint8_t *etm4_count_path(struct etm4 *e, const uint8_t *p, const uint8_t *end)
{
	struct flow *f = e->flow;
	uint32_t start = etm4_block(e);
	uint64_t jumps[PARSED_SEQUENCES_MAX];

	tally_start(f, etm4_atom_table);
	struct count_path c = {
		e,
		f,
		&f->tally.sequences,
		{ &f->tally.sequences, p, end - LOOKAHEAD,
		  (uint16_t)(f->tally.thread | f->blocks.options << SEQUENCE_OPTIONS_SHIFT),
		  .ticks = e->state->parser.timestamp, .least_ticks = f->state->ts },
		.jumps = jumps,
		.head = start,
		.block = start,
		.is_counting = !f->config->keeps_paths,
	};

	memcpy(c.parser.history, e->state->parser.history, sizeof(c.parser.history));
	for (size_t size = 1; has_room(&c);) {
		if (take_batch(&c, size, SEQUENCE_PACKETS)) {
			size = c.is_counting ? MIN(2 * size, (size_t)PARSED_SEQUENCES_MAX) : 1;
		} else if (c.lacks_region) {
			code_view_find(&f->blocks.view, c.parser.history[0]);
			size = 1;
		} else if (c.changes_view && size > 1) {
			size = 1;
		} else {
			break;
		}
	}
	if (c.sound)
		take_batch(&c, 1, c.sound);
	leave_path(&c);
	return c.parser.at;
}
