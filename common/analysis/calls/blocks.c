/* Numbers the distinct flow rows, and cuts each where it passes from one scope into another. */
#include "analysis/calls/internal.h"
#include "image/symbols/program.h"

/* A longer range is not searched for the ends of functions. No decoder walks so far. */
enum { SPLIT_INSNS_MAX = 1 << 20 };

/*
 * What tells one row's blocks from another's. A branch's target is left out, as it would multiply
 * them. It is compared as bytes, so it has no padding. Names are numbers in `strings`, or
 * KEYSET_NONE.
 */
struct row {
	uint64_t start, end; /* for an exception, its return address and its target */
	uint64_t off, insns;
	uint32_t dso; /* for a gap, its reason */
	uint32_t build_id, image;
	uint16_t kind;
	uint16_t is_thumb;
};

struct row_blocks {
	uint32_t first;
	uint32_t scope : 30; /* of the last */
	uint32_t joins_in : 1,
		joins_out : 1; /* whether a run may go on into the row, and after it */
};

/* Nearly all rows are short. Each row group is looked up, so this is half a cache line. */
struct short_row {
	uint64_t start, off;
	uint64_t rest; /* the other fields of `struct row`; 0 if they do not fit */
	struct row_blocks blocks;
};

/* Scopes */

static struct call_scope *intern_scope(struct call_blocks *b, const void *owner, const void *what,
				       bool *added)
{
	const void *const key[] = { owner, what };
	uint32_t number = keyset_add(&b->scope_keys, key, sizeof(key), added);

	if (*added) {
		VEC_PUSH(&b->scopes, arena_zero(&b->arena, sizeof(struct call_scope)));
		b->scopes.at[number]->number = number;
	}
	return b->scopes.at[number];
}

static const char *stand_in_name(struct call_blocks *b, const struct program *program)
{
	char *name = program_stand_in_name(program);
	const char *kept = keyset_intern(&b->strings, name);

	free(name);
	return kept;
}

static const struct call_scope *function_scope(struct call_blocks *b, struct program *program,
					       const char *image,
					       const struct program_symbol *symbol)
{
	bool added;
	struct call_scope *scope = intern_scope(b, program, symbol, &added);

	if (!added)
		return scope;
	scope->function = scope;
	scope->named = symbol;
	scope->name = symbol ? symbol->name : stand_in_name(b, program);
	if (program) {
		scope->program = program;
		scope->dso = program_info(program)->dso;
		scope->build_id = program_info(program)->build_id;
		scope->image = image;
	}
	scope->role = symbol ? call_role_of(symbol->raw) : ROLE_NONE;
	return scope;
}

static const struct call_scope *inlined_scope(struct call_blocks *b, struct program *program,
					      const struct call_scope *scope, uint64_t off)
{
	struct program_frame frames[PROGRAM_FRAMES_MAX];

	for (size_t i = program_frames(program, off, frames); i > 1; i--) {
		const char *name = frames[i - 2].function;
		bool added;
		struct call_scope *inner = intern_scope(b, scope, name, &added);

		if (added) {
			uint32_t number = inner->number;

			*inner = *scope;
			inner->name = name ? name : "[inlined]";
			inner->number = number;
			inner->outer = scope;
			inner->depth++;
		}
		scope = inner;
	}
	return scope;
}

/* Blocks */

static const char *string_of(const struct call_blocks *b, uint32_t number)
{
	return number == KEYSET_NONE ? NULL : keyset_key(&b->strings, number);
}

/* The row from `skip` bytes on. */
static struct call_block block_at(struct call_blocks *b, struct program *program,
				  const struct row *row, uint64_t skip)
{
	struct call_block block = { .end = row->end, (uint8_t)row->kind, .insns = row->insns };
	struct call_place *at = &block.start;
	const struct program_symbol *symbol = NULL;

	at->address = row->start + skip;
	at->off = row->off == UNKNOWN ? UNKNOWN : row->off + skip;
	if (program && row->off != UNKNOWN)
		symbol = program_function(program, at->off);
	block.at_entry = symbol && symbol->off == at->off && !symbol->parent;
	at->scope = function_scope(b, program, string_of(b, row->image), symbol_owner(symbol));
	if (symbol && b->inlines)
		at->scope = inlined_scope(b, program, at->scope, at->off);
	return block;
}

static bool may_change_scope(const struct call_blocks *b, struct program *program,
			     const struct row *row)
{
	if (!program || row->off == UNKNOWN || row->insns > SPLIT_INSNS_MAX)
		return false;
	if (b->inlines)
		return true;
	const struct program_symbol *first = program_function(program, row->off);

	if (!first)
		return program_function_number(program, 0);
	return first->encloses ||
	       row->off + (row->end - row->start) - 1 - first->off >= first->size;
}

static void push_block(struct call_blocks *b, const struct call_block *block)
{
	if (b->all.len == STEP_UNLEARNED || b->scopes.len >> 30)
		out_of_memory();
	VEC_PUSH(&b->all, *block);
	nests_add_block(b);
}

static void add_block(struct call_blocks *b, struct program *program, const struct row *row,
		      struct call_block block)
{
	uint64_t skip = block.start.address - row->start;

	block.last_size = row->is_thumb ? 2 : 4;
	if (row->is_thumb && program && row->off != UNKNOWN && block.insns <= SPLIT_INSNS_MAX)
		for (uint64_t i = 0; i < block.insns; i++, skip += block.last_size)
			block.last_size = (uint8_t)program_t32_size(program, row->off + skip);
	if (block.kind != BLOCK_PLAIN)
		block.may_switch = call_block_may_switch(&block);
	push_block(b, &block);
}

uint64_t call_last_end(const struct call_thread *t)
{
	return t->last ? t->last->end : UNKNOWN;
}

struct call_place call_last_place(const struct call_thread *t)
{
	const struct call_block *b = t->last;

	if (!b || b->kind == BLOCK_UNKNOWN_PATH)
		return (struct call_place){ b ? b->start.scope : NULL, UNKNOWN, UNKNOWN };
	uint64_t skip = b->end - b->last_size - b->start.address;

	return (struct call_place){ b->start.scope, b->start.address + skip,
				    b->start.off == UNKNOWN ? UNKNOWN : b->start.off + skip };
}

/* Adds a block for each scope that the range passes through. */
static void add_range(struct call_blocks *b, const struct row *row)
{
	const char *dso = string_of(b, row->dso);
	struct program *program = dso ? programs_open(b->programs, dso, string_of(b, row->build_id),
						      string_of(b, row->image), -1)
				      : NULL;
	struct call_block block = block_at(b, program, row, 0);
	uint64_t insns = may_change_scope(b, program, row) ? row->insns : 0;

	for (uint64_t done = 1, skip = 0, before = 0; done < insns; done++) {
		skip += row->is_thumb ? program_t32_size(program, row->off + skip) : 4;
		if (skip >= row->end - row->start)
			break;
		struct call_block rest = block_at(b, program, row, skip);

		if (rest.start.scope == block.start.scope)
			continue;
		block.kind = BLOCK_PLAIN;
		block.end = rest.start.address;
		block.insns = done - before;
		block.continues = true;
		add_block(b, program, row, block);
		before = done;
		block = rest;
		block.insns -= before;
	}
	add_block(b, program, row, block);
}

static void add_event(struct call_blocks *b, const struct row *row)
{
	struct call_block block = { .start.address = row->start, .end = row->end };

	block.kind = (uint8_t)row->kind;
	if (row->kind == BLOCK_GAP)
		block.reason = row->dso == KEYSET_NONE ? "gap" : string_of(b, row->dso);
	push_block(b, &block);
}

/* Rows */

/* Return addresses and reasons are left out: they would split the row groups. */
#define ROW_FIELDS \
	(FLOW_WANT(KIND) | FLOW_WANT(BRANCH) | FLOW_WANT(ISA) | FLOW_WANT(START) | \
	 FLOW_WANT(END) | FLOW_WANT(OFF) | FLOW_WANT(INSNS) | FLOW_WANT(TAKEN) | \
	 FLOW_WANT(TARGET) | FLOW_WANT_BINARY)

static struct row blank_row(enum block_kind kind)
{
	return (struct row){ UNKNOWN,	  UNKNOWN,     UNKNOWN,	       0, KEYSET_NONE,
			     KEYSET_NONE, KEYSET_NONE, (uint16_t)kind, 0 };
}

/* Any row but a range with known ends. */
static struct row rare_row(const struct flow_reader *r, uint32_t k)
{
	static const uint8_t kinds[] = { [FLOW_KIND_RANGE] = BLOCK_UNKNOWN_PATH,
					 [FLOW_KIND_Q] = BLOCK_UNKNOWN_PATH,
					 [FLOW_KIND_GAP] = BLOCK_GAP,
					 [FLOW_KIND_EXCEPTION] = BLOCK_EXCEPTION,
					 [FLOW_KIND_TRACE_ON] = BLOCK_PAUSE };
	uint64_t kind = FLOW_AT(r, KIND, k);
	struct row row = blank_row(kind < COUNT_OF(kinds) ? kinds[kind] : BLOCK_IGNORED);

	if (row.kind == BLOCK_UNKNOWN_PATH && FLOW_AT(r, INSNS, k) != UNKNOWN)
		row.insns = FLOW_AT(r, INSNS, k);
	if (row.kind == BLOCK_EXCEPTION)
		row.end = FLOW_AT(r, TARGET, k);
	return row;
}

static inline bool is_whole_range(const struct flow_reader *r, size_t k)
{
	return (FLOW_AT(r, KIND, k) == FLOW_KIND_RANGE) & (FLOW_AT(r, START, k) != UNKNOWN) &
	       (FLOW_AT(r, END, k) != UNKNOWN);
}

/* All ones or 0, since the host cannot predict a traced branch. */
static inline uint64_t taken_mask(const struct flow_reader *r, size_t k)
{
	uint64_t stated = FLOW_AT(r, TAKEN, k);

	return -(uint64_t)((stated != 0) & ((FLOW_AT(r, BRANCH, k) & stated) != UNKNOWN));
}

static inline uint64_t kind_of_range(const struct flow_reader *r, size_t k)
{
	/* By the low bits of `branch`, which are 7 if it is absent. The rest are BLOCK_PLAIN. */
	const uint64_t kinds = BLOCK_CALL << 4 * BRANCH_CALL | BLOCK_RETURN << 4 * BRANCH_RETURN |
			       BLOCK_INDIRECT << 4 * BRANCH_INDIRECT |
			       BLOCK_ERET << 4 * BRANCH_EXCEPTION_RETURN;

	return kinds >> 4 * (FLOW_AT(r, BRANCH, k) & taken_mask(r, k) & 7) & 15;
}

static struct row read_row(const struct flow_reader *r, uint32_t k)
{
	if (!is_whole_range(r, k))
		return rare_row(r, k);
	return (struct row){
		.start = FLOW_AT(r, START, k),
		.end = FLOW_AT(r, END, k),
		.off = FLOW_AT(r, OFF, k),
		.insns = FLOW_AT(r, INSNS, k) == UNKNOWN ? 0 : FLOW_AT(r, INSNS, k),
		.dso = (uint32_t)FLOW_AT(r, DSO, k),
		.build_id = (uint32_t)FLOW_AT(r, BUILD_ID, k),
		.image = (uint32_t)FLOW_AT(r, IMAGE, k),
		.kind = (uint16_t)kind_of_range(r, k),
		.is_thumb = FLOW_AT(r, ISA, k) == ISA_T32,
	};
}

/* Gives each row its `rest`, and where control went from it or UNKNOWN. */
WIDE_LOOPS static void shorten_rows(const struct flow_reader *r, size_t count,
				    uint64_t *restrict rests, uint64_t *restrict next)
{
	for (size_t k = 0; k < count; k++) {
		uint64_t size = FLOW_AT(r, END, k) - FLOW_AT(r, START, k),
			 insns = FLOW_AT(r, INSNS, k);
		uint64_t dso = FLOW_AT(r, DSO, k) + 1, build_id = FLOW_AT(r, BUILD_ID, k) + 1;
		uint64_t image = FLOW_AT(r, IMAGE, k) + 1, taken = taken_mask(r, k);
		uint64_t is_range = -(uint64_t)is_whole_range(r, k);
		uint64_t fits =
			-(uint64_t)((size | 2 * insns | insns | dso | build_id | image) >> 12 == 0);
		uint64_t rest = size | dso << 12 | build_id << 24 | image << 36 | insns << 48 |
				kind_of_range(r, k) << 59 |
				(uint64_t)(FLOW_AT(r, ISA, k) == ISA_T32) << 62;

		rests[k] = rest & is_range & fits;
		next[k] =
			(FLOW_AT(r, TARGET, k) & taken) | (FLOW_AT(r, END, k) & ~taken) | ~is_range;
	}
}

static inline uint64_t hash_row(uint64_t start, uint64_t off, uint64_t rest)
{
	return hash_u64(((start ^ hash_seed) + (off << 29)) * 0x9e3779b97f4a7c15 + rest);
}

/* A sparse map is quicker, but a large one is most of the tool's memory, so that is kept fuller. */
static void make_room(struct call_blocks *b)
{
	unsigned percent = b->short_rows.size < 1 << 20 ? 50 : 85;

	HASH_MAP_RESERVE(slot, &b->short_rows, 1024, percent, slot->rest,
			 hash_row(slot->start, slot->off, slot->rest));
}

/* The slot of the reader's k-th row. It is empty if the row is new, or is not short. */
static inline struct short_row *find_short_row(const struct call_blocks *b, size_t k, uint64_t rest,
					       uint64_t hash)
{
	uint64_t start = FLOW_AT(&b->reader, START, k), off = FLOW_AT(&b->reader, OFF, k);

	return HASH_MAP_FIND(
		slot, &b->short_rows, hash,
		LIKELY(!((slot->start ^ start) | (slot->off ^ off) | (slot->rest ^ rest))) ||
			!slot->rest);
}

static struct row_blocks learn_row(struct call_blocks *b, const struct row *row)
{
	struct row_blocks blocks = { .first = (uint32_t)b->all.len };

	if (row->kind < BLOCK_EXCEPTION)
		add_range(b, row);
	else
		add_event(b, row);
	const struct call_block *last = &b->all.at[b->all.len - 1];

	if (row->kind >= BLOCK_UNKNOWN_PATH || last->may_switch)
		return blocks;
	blocks.scope = last->start.scope->number % (1U << 30);
	blocks.joins_in = last == &b->all.at[blocks.first] && row->insns <= UINT32_MAX;
	/* Where there is no symbol, a jump through a register may leave the function unseen. */
	blocks.joins_out = last->kind == BLOCK_PLAIN ||
			   (last->kind == BLOCK_INDIRECT && last->start.scope->named);
	return blocks;
}

static struct row_blocks blocks_of_other_row(struct call_blocks *b, const struct row *row)
{
	uint32_t number = keyset_add(&b->other_rows, row, sizeof(*row), NULL);

	if (number == b->of_other_rows.len)
		VEC_PUSH(&b->of_other_rows, learn_row(b, row));
	return b->of_other_rows.at[number];
}

static inline void set_blocks(struct call_step *step, struct row_blocks blocks)
{
	step->block = blocks.first;
	step->scope_in = blocks.scope | (blocks.joins_in - 1U);
	step->scope_out = (blocks.scope | (blocks.joins_out - 1U)) - !blocks.joins_out;
}

static void find_steps(struct call_blocks *b, uint32_t first, uint32_t count,
		       struct call_step *steps)
{
	const struct flow_reader *r = &b->reader;
	uint64_t rests[FLOW_BATCH], next[FLOW_BATCH], hashes[FLOW_BATCH];

	flow_reader_read(&b->reader, ROW_FIELDS, first, count);
	shorten_rows(r, count, rests, next);
	for (size_t k = 0; k < count; k++) {
		hashes[k] = hash_row(FLOW_AT(r, START, k), FLOW_AT(r, OFF, k), rests[k]);
		__builtin_prefetch(HASH_MAP_HOME(&b->short_rows, hashes[k]), 0, 2);
	}
	for (size_t k = 0; k < count; k++) {
		const struct short_row *slot = find_short_row(b, k, rests[k], hashes[k]);

		steps[k] = (struct call_step){ FLOW_AT(r, START, k),
					       next[k],
					       (uint32_t)FLOW_AT(r, INSNS, k),
					       STEP_UNLEARNED | (first + (uint32_t)k),
					       NEVER_JOINS,
					       RUN_ENDED };
		if (LIKELY(slot->rest))
			set_blocks(&steps[k], slot->blocks);
	}
}

struct call_step *call_blocks_of_table(struct call_blocks *b, struct table *t,
				       const uint16_t **step_of_row)
{
	flow_reader_open_entries(&b->reader, t, ROW_FIELDS, &b->strings);
	uint32_t count = b->reader.groups.count;
	struct call_step *steps = ARENA_ARRAY(&t->arena, struct call_step, count);

	make_room(b);
	for (uint32_t k = 0; k < count; k += FLOW_BATCH)
		find_steps(b, k, MIN(count - k, FLOW_BATCH), steps + k);
	*step_of_row = flow_reader_groups_of_rows(&b->reader);
	return steps;
}

void call_blocks_learn(struct call_blocks *b, struct call_step *step)
{
	uint64_t rest, next;

	flow_reader_read(&b->reader, ROW_FIELDS, step->block - STEP_UNLEARNED, 1);
	shorten_rows(&b->reader, 1, &rest, &next);
	const struct row row = read_row(&b->reader, 0);

	step->insns = (uint32_t)row.insns;
	if (!rest) {
		set_blocks(step, blocks_of_other_row(b, &row));
		return;
	}
	struct short_row *slot = find_short_row(b, 0, rest, hash_row(row.start, row.off, rest));

	if (!slot->rest) {
		*slot = (struct short_row){ row.start, row.off, rest, learn_row(b, &row) };
		b->short_rows.used++;
	}
	set_blocks(step, slot->blocks);
	make_room(b);
}

uint32_t call_blocks_of_event(struct call_blocks *b, uint32_t block,
			      struct flow_cursor *return_addresses, uint32_t row)
{
	struct row event = blank_row(b->all.at[block].kind);
	uint32_t end;

	if (event.kind == BLOCK_EXCEPTION) {
		event.start = flow_cursor_at(return_addresses, row, &end);
		event.end = b->all.at[block].end;
	} else if (event.kind == BLOCK_GAP) {
		struct value reason = table_get(b->reader.table, "reason", row);

		if (value_is_text(reason))
			event.dso = keyset_add(&b->strings, reason.s, reason.len, NULL);
	}
	return blocks_of_other_row(b, &event).first;
}

void call_blocks_init(struct call_blocks *b, struct programs *programs, bool inlines)
{
	*b = (struct call_blocks){ .programs = programs, .inlines = inlines };
	add_event(b, &(struct row){ .kind = BLOCK_PAUSE });
	add_event(b, &(struct row){ .kind = BLOCK_IGNORED });
	b->unknown = (struct call_place){ function_scope(b, NULL, NULL, NULL), UNKNOWN, UNKNOWN };
}

void call_blocks_close(struct call_blocks *b)
{
	HASH_MAP_FREE(&b->short_rows);
}

void call_blocks_free(struct call_blocks *b)
{
	VEC_FREE(&b->all);
	VEC_FREE(&b->outlines);
	VEC_FREE(&b->scope_numbers);
	HASH_MAP_FREE(&b->short_rows);
	keyset_free(&b->other_rows);
	VEC_FREE(&b->of_other_rows);
	keyset_free(&b->areas);
	VEC_FREE(&b->scopes);
	keyset_free(&b->scope_keys);
	keyset_free(&b->strings);
	arena_free(&b->arena);
}
