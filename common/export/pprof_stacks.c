/*
 * Stacks for pprof: a sample for each source line that ran under each distinct chain of calls.
 *
 * The replay tells of stretches, which are instructions with no taken branch among them. It would
 * be slow to look at their lines each time, so stretches are only counted. At the end the counts
 * under each chain are shared out among the lines.
 */
#include "export/pprof.h"
#include "export/stack_formats.h"

enum {
	STRETCH_INSNS_MAX = 1 << 20, /* a longer one counts for its first line */
	MANY_FRAMES = 10 << 20,	     /* the pprof of Go 1.19 needs about 2 GB for these */
};

/* The keys of the keysets have no padding. */

struct stretch_key {
	struct program *program;
	uint64_t off, insns;
	uint64_t is_t32;
};

/* The chain of calls that leads to a frame. Chain 0 is the empty one. */
struct chain_key {
	uint32_t outer, call; /* a chain, and the location of the call that follows it */
};

struct stack_key {
	uint32_t chain, labels;
};

struct count_key {
	struct stack_key stack;
	uint32_t stretch;
};

/* Instructions of a stretch that have one location. */
struct piece {
	uint32_t location;
	uint64_t insns;
};

/* What a stretch cost under one stack. */
struct count {
	uint32_t stretch;
	uint32_t next; /* of the same stack, or KEYSET_NONE */
	uint64_t runs, cycles, time;
};

struct frame {
	const struct call_scope *scope;
	uint64_t off; /* of its latest instruction: for a caller, the call */
	uint32_t chain;
	uint32_t inlined; /* the frames above it that are no calls. Locations have those already. */
};

struct thread_state {
	VEC(struct frame) frames;
	uint32_t labels;
	uint64_t cycles; /* up to its latest stretch */
};

struct pprof_stacks {
	struct call_sink sink;
	const struct stack_export *to;
	struct pprof *pprof;
	struct pprof_value_type types[PPROF_VALUES]; /* by enum call_weight */

	struct keyset stretches, chains, stacks, count_keys;
	VEC(struct piece) pieces;
	VEC(size_t) first_piece;   /* of each stretch */
	VEC(uint32_t) first_count; /* of each stack */
	VEC(struct count) counts;
	uint32_t last_location;

	struct call_capture capture;
	struct thread_state *threads;
};

/* Counting */

static void add_pieces(struct pprof_stacks *s, struct stretch_key stretch)
{
	VEC_PUSH(&s->first_piece, s->pieces.len);
	for (uint64_t done = 0, before = 0; done < stretch.insns; done++) {
		uint32_t location = pprof_location(s->pprof, stretch.program, stretch.off);

		if (location != before)
			VEC_PUSH(&s->pieces, (struct piece){ .location = location });
		s->pieces.at[s->pieces.len - 1].insns++;
		s->last_location = MAX(s->last_location, location);
		before = location;
		stretch.off += stretch.is_t32 ? program_t32_size(stretch.program, stretch.off) : 4;
	}
}

static struct count *count_of(struct pprof_stacks *s, struct stack_key stack,
			      struct stretch_key stretch)
{
	bool added;
	struct count_key key = { stack,
				 keyset_add(&s->stretches, &stretch, sizeof(stretch), &added) };

	if (added)
		add_pieces(s, stretch);
	uint32_t number = keyset_add(&s->count_keys, &key, sizeof(key), &added);

	if (added) {
		uint32_t owner = keyset_add(&s->stacks, &stack, sizeof(stack), &added);

		if (added)
			VEC_PUSH(&s->first_count, KEYSET_NONE);
		VEC_PUSH(&s->counts,
			 (struct count){ key.stretch, .next = s->first_count.at[owner] });
		s->first_count.at[owner] = number;
	}
	return &s->counts.at[number];
}

static struct frame *top(struct thread_state *thread)
{
	return &thread->frames.at[thread->frames.len - 1];
}

/* A run that is not to be shared out counts as so many runs of one instruction. */
static void ran(struct call_sink *sink, const struct call_thread *t, const struct call_run *run)
{
	struct pprof_stacks *s = (struct pprof_stacks *)sink;
	struct thread_state *thread = &s->threads[t->number];
	struct frame *frame = top(thread);
	uint64_t cycles = t->cycles - thread->cycles;
	/* What runs past the depth limit counts for the call that led there. */
	struct stretch_key stretch = { frame->scope->program, frame->off, .insns = 1 };
	bool is_whole = false;

	thread->cycles = t->cycles;
	if (!s->to->no_lines && run->start->scope->function == frame->scope) {
		frame->off = call_last_place(t).off;
		stretch.off = run->start->off;
		is_whole = stretch.program && stretch.off != UNKNOWN &&
			   run->insns <= STRETCH_INSNS_MAX;
	}
	if (!t->is_selected || !run->insns)
		return;
	if (is_whole) {
		stretch.insns = run->insns;
		stretch.is_t32 = call_last_end(t) - run->start->address != 4 * run->insns;
	}
	struct count *count =
		count_of(s, (struct stack_key){ frame->chain, thread->labels }, stretch);

	count->runs += is_whole ? 1 : run->insns;
	count->cycles += cycles;
	if (s->capture.clock >= CALL_CLOCK_TICKS)
		count->time += run->ended.time - t->now.time;
}

/* A frame that was there before the trace is known by where it goes on, just after its call. */
static uint64_t call_before(const struct call_place *at)
{
	struct program *program = at->scope->program;

	if (!program || at->off == UNKNOWN || !at->off ||
	    program_function(program, at->off - 1) != program_function(program, at->off))
		return at->off;
	return at->off - 1;
}

static void enter(struct call_sink *sink, const struct call_thread *t,
		  const struct call_scope *scope, const struct call_place *at, enum call_via via)
{
	struct pprof_stacks *s = (struct pprof_stacks *)sink;
	struct thread_state *thread = &s->threads[t->number];
	struct frame frame = { scope, .off = via == CALL_VIA_UNSEEN ? call_before(at) : at->off };

	if (scope->outer) {
		top(thread)->inlined++;
		return;
	}
	if (thread->frames.len) {
		const struct frame *caller = top(thread);
		struct chain_key key = {
			caller->chain, pprof_location(s->pprof, caller->scope->program, caller->off)
		};

		frame.chain = keyset_add(&s->chains, &key, sizeof(key), NULL);
	}
	VEC_PUSH(&thread->frames, frame);
}

static void leave(struct call_sink *sink, const struct call_thread *t, enum call_until until)
{
	struct thread_state *thread = &((struct pprof_stacks *)sink)->threads[t->number];

	(void)until;
	if (top(thread)->inlined)
		top(thread)->inlined--;
	else
		thread->frames.len--;
}

static void rename_thread(struct call_sink *sink, const struct call_thread *t)
{
	struct pprof_stacks *s = (struct pprof_stacks *)sink;
	const struct pprof_thread thread = { s->capture.name, t->comm, t->cpu, t->pid, t->tid };

	s->threads[t->number].labels = pprof_labels(s->pprof, &thread);
}

static void begin_capture(struct call_sink *sink, const struct call_capture *capture)
{
	struct pprof_stacks *s = (struct pprof_stacks *)sink;

	s->capture = *capture;
	s->threads = arena_zero(capture->memory, capture->threads * sizeof(*s->threads));
	if (capture->has_cycles)
		s->types[CALL_WEIGHT_CYCLES].name = call_weight_names[CALL_WEIGHT_CYCLES];
	if (capture->clock >= CALL_CLOCK_TICKS)
		s->types[CALL_WEIGHT_TIME].name = call_weight_names[CALL_WEIGHT_TIME];
	if (capture->clock == CALL_CLOCK_TICKS)
		s->types[CALL_WEIGHT_TIME].unit = "ticks";
}

static void end_capture(struct call_sink *sink)
{
	struct pprof_stacks *s = (struct pprof_stacks *)sink;

	for (size_t i = 0; i < s->capture.threads; i++)
		VEC_FREE(&s->threads[i].frames);
}

/* Writing */

/* The values of one stack. */
struct line_sums {
	uint64_t (*of_location)[PPROF_VALUES];
	VEC(uint32_t) used; /* the locations that have any */
};

/* The part of `total` that falls to the instructions `from` up to `to`. The parts add up to it. */
static uint64_t share(uint64_t total, uint64_t from, uint64_t to, uint64_t insns)
{
	return (uint64_t)((__uint128_t)total * to / insns - (__uint128_t)total * from / insns);
}

static void share_out(const struct pprof_stacks *s, const struct count *count,
		      struct line_sums *sums)
{
	const struct stretch_key *stretch = keyset_key(&s->stretches, count->stretch);
	const struct piece *piece = &s->pieces.at[s->first_piece.at[count->stretch]];

	for (uint64_t from = 0, to; from < stretch->insns; from = to, piece++) {
		uint64_t *values = sums->of_location[piece->location];

		to = from + piece->insns;
		if (!values[CALL_WEIGHT_INSNS])
			VEC_PUSH(&sums->used, piece->location);
		values[CALL_WEIGHT_INSNS] += count->runs * piece->insns;
		values[CALL_WEIGHT_CYCLES] += share(count->cycles, from, to, stretch->insns);
		values[CALL_WEIGHT_TIME] += share(count->time, from, to, stretch->insns);
	}
}

/* Returns how many frames they have in all. */
static uint64_t write_samples(struct pprof_stacks *s)
{
	struct line_sums sums = { .of_location = xcalloc((size_t)s->last_location + 1,
							 sizeof(*sums.of_location)) };
	VEC(uint32_t) calls = { 0 };
	uint64_t frames = 0;

	for (uint32_t i = 0; i < keyset_count(&s->stacks); i++) {
		const struct stack_key *stack = keyset_key(&s->stacks, i);

		for (const struct chain_key *link = keyset_key(&s->chains, stack->chain);
		     link->call; link = keyset_key(&s->chains, link->outer))
			VEC_PUSH(&calls, link->call);
		pprof_set_callers(s->pprof, calls.at, calls.len);
		for (uint32_t n = s->first_count.at[i]; n != KEYSET_NONE; n = s->counts.at[n].next)
			share_out(s, &s->counts.at[n], &sums);
		VEC_EACH(location, &sums.used) {
			pprof_add_sample(s->pprof, *location, stack->labels,
					 sums.of_location[*location]);
			memset(sums.of_location[*location], 0, sizeof(*sums.of_location));
		}
		frames += sums.used.len * (calls.len + 1);
		calls.len = sums.used.len = 0;
		text_output_drain(s->to->text);
	}
	VEC_FREE(&calls);
	VEC_FREE(&sums.used);
	free(sums.of_location);
	return frames;
}

static void close_sink(struct call_sink *sink)
{
	struct pprof_stacks *s = (struct pprof_stacks *)sink;

	pprof_set_types(s->pprof, s->types, s->capture.weight);
	uint64_t frames = write_samples(s);

	if (frames > MANY_FRAMES && !s->to->no_lines)
		findings_raise(s->to->findings, &FINDING_PPROF_LARGE, NULL, 1, UNKNOWN,
			       "The profile's samples have %" PRIu64
			       " million frames, so pprof will need gigabytes to read it",
			       frames / 1000000)
			->print = FINDING_PRINT_ALWAYS;
	pprof_close(s->pprof);
	keyset_free(&s->stretches);
	keyset_free(&s->chains);
	keyset_free(&s->stacks);
	keyset_free(&s->count_keys);
	VEC_FREE(&s->pieces);
	VEC_FREE(&s->first_piece);
	VEC_FREE(&s->first_count);
	VEC_FREE(&s->counts);
	free(s);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct pprof_stacks *s = xmalloc(sizeof(*s));

	*s = (struct pprof_stacks){
		.sink = { begin_capture, enter, leave, rename_thread, .end = end_capture,
			  .close = close_sink, .ran = ran },
		.to = to,
		.pprof = pprof_new(&to->text->text, to->no_lines ? PPROF_FUNCTIONS : PPROF_LINES),
		.types = { { call_weight_names[CALL_WEIGHT_INSNS], "count" },
			   { NULL, "count" },
			   { NULL, "nanoseconds" } },
	};
	keyset_add(&s->chains, &(struct chain_key){ 0 }, sizeof(struct chain_key), NULL);
	return &s->sink;
}

const struct stack_format stack_format_pprof = { open_sink, .needs_time = true, .by_line = true,
						 .is_binary = true };
