/* Numbers the distinct flow rows, and cuts each where it passes from one scope into another. */
#include "analysis/calls/internal.h"
#include "base/path.h"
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

/* It is no larger than a cache line, as every row group is looked up. */
struct known_row {
	struct row row;
	uint32_t block;
	uint32_t scope_in, scope_out, hash;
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

/* The name for code that has no symbol, such as "[libc.so.6]". */
static const char *name_of_binary(struct call_blocks *b, const char *dso)
{
	const char *base = *path_base(dso) ? path_base(dso) : dso;
	char *name = *base == '[' ? xstrdup(base) : xasprintf("[%s]", base);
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
	scope->name = "[unknown]";
	if (program) {
		scope->program = program;
		scope->dso = program_info(program)->dso;
		scope->build_id = program_info(program)->build_id;
		scope->image = image;
		scope->name = symbol ? symbol->name : name_of_binary(b, scope->dso);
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

static unsigned instruction_size(struct program *program, const struct row *row, uint64_t skip)
{
	uint8_t half[2] = { 0 };

	if (!row->is_thumb)
		return 4;
	program_read(program, row->off + skip, half, sizeof(half));
	return half[1] >= 0xe8 ? 4 : 2;
}

static bool may_change_scope(const struct call_blocks *b, struct program *program,
			     const struct row *row)
{
	if (!program || row->off == UNKNOWN || row->insns > SPLIT_INSNS_MAX)
		return false;
	return b->inlines ||
	       program_function(program, row->off) !=
		       program_function(program, row->off + (row->end - row->start) - 1);
}

static void add_block(struct call_blocks *b, struct program *program, const struct row *row,
		      struct call_block block)
{
	uint64_t skip = block.start.address - row->start;

	block.last_size = row->is_thumb ? 2 : 4;
	if (row->is_thumb && program && row->off != UNKNOWN && block.insns <= SPLIT_INSNS_MAX)
		for (uint64_t i = 0; i < block.insns; i++, skip += block.last_size)
			block.last_size = (uint8_t)instruction_size(program, row, skip);
	if (block.kind != BLOCK_PLAIN)
		block.may_switch = call_block_may_switch(&block);
	VEC_PUSH(&b->all, block);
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
		skip += instruction_size(program, row, skip);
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
	VEC_PUSH(&b->all, block);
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

/* `next` gets where control went from each row, or UNKNOWN. */
static void read_rows(const struct flow_reader *r, uint32_t count, struct row *restrict rows,
		      uint64_t *restrict next)
{
	/* By the low bits of `branch`, which are 7 if it is absent. The rest are BLOCK_PLAIN. */
	static const uint8_t kind_if_taken[8] = { [BRANCH_CALL] = BLOCK_CALL,
						  [BRANCH_RETURN] = BLOCK_RETURN,
						  [BRANCH_INDIRECT] = BLOCK_INDIRECT,
						  [BRANCH_EXCEPTION_RETURN] = BLOCK_ERET };

	for (uint32_t k = 0; k < count; k++) {
		if (UNLIKELY(FLOW_AT(r, KIND, k) != FLOW_KIND_RANGE ||
			     FLOW_AT(r, START, k) == UNKNOWN || FLOW_AT(r, END, k) == UNKNOWN)) {
			rows[k] = rare_row(r, k);
			next[k] = UNKNOWN;
			continue;
		}
		/* The host cannot predict a traced branch, so `taken` is a mask. */
		uint64_t branch = FLOW_AT(r, BRANCH, k), stated = FLOW_AT(r, TAKEN, k);
		uint64_t taken = -(uint64_t)((stated != 0) & ((branch & stated) != UNKNOWN));

		next[k] = (FLOW_AT(r, TARGET, k) & taken) | (FLOW_AT(r, END, k) & ~taken);
		rows[k] = (struct row){
			.start = FLOW_AT(r, START, k),
			.end = FLOW_AT(r, END, k),
			.off = FLOW_AT(r, OFF, k),
			.insns = FLOW_AT(r, INSNS, k) == UNKNOWN ? 0 : FLOW_AT(r, INSNS, k),
			.dso = (uint32_t)FLOW_AT(r, DSO, k),
			.build_id = (uint32_t)FLOW_AT(r, BUILD_ID, k),
			.image = (uint32_t)FLOW_AT(r, IMAGE, k),
			.kind = kind_if_taken[branch & taken & 7],
			.is_thumb = FLOW_AT(r, ISA, k) == ISA_T32,
		};
	}
}

static uint32_t hash_row(const struct row *row)
{
	return (uint32_t)hash_u64(
		hash_u64(row->start) + row->end + (row->off << 29) + (row->insns << 48) +
		((uint64_t)(row->dso ^ row->image << 8 ^ row->build_id << 16) << 24) + row->kind);
}

/* Makes room for a batch of new rows. */
static void make_room(struct call_blocks *b)
{
	HASH_MAP_RESERVE(slot, &b->numbers, 8 * FLOW_BATCH, 25, *slot, b->known.at[*slot - 1].hash);
	VEC_RESERVE(&b->known, b->known.len + FLOW_BATCH);
}

static void learn_row(struct call_blocks *b, struct known_row *slot, const struct row *row,
		      uint32_t hash)
{
	*slot = (struct known_row){ *row, (uint32_t)b->all.len, NEVER_JOINS, RUN_ENDED, hash };
	if (row->kind < BLOCK_EXCEPTION)
		add_range(b, row);
	else
		add_event(b, row);
	if (row->kind >= BLOCK_UNKNOWN_PATH)
		return;
	const struct call_block *last = &b->all.at[b->all.len - 1];

	if (last->may_switch)
		return;
	if (last == &b->all.at[slot->block])
		slot->scope_in = last->start.scope->number;
	/* Where there is no symbol, a jump through a register may leave the function unseen. */
	if (last->kind == BLOCK_PLAIN || (last->kind == BLOCK_INDIRECT && last->start.scope->named))
		slot->scope_out = last->start.scope->number;
}

static inline const struct known_row *find_row(struct call_blocks *b, const struct row *row,
					       uint32_t hash)
{
	struct known_row *known = b->known.at;
	uint32_t *slot =
		HASH_MAP_FIND(at, &b->numbers, hash,
			      !*at || LIKELY(!memcmp(&known[*at - 1].row, row, sizeof(*row))));

	if (UNLIKELY(!*slot)) {
		*slot = (uint32_t)(b->numbers.used = ++b->known.len);
		learn_row(b, &known[*slot - 1], row, hash);
	}
	return &known[*slot - 1];
}

static void find_steps(struct call_blocks *b, struct flow_reader *from, uint32_t first,
		       uint32_t count, struct call_step *steps)
{
	struct row rows[FLOW_BATCH];
	uint64_t next[FLOW_BATCH];
	uint32_t hashes[FLOW_BATCH];

	flow_reader_read(from, ROW_FIELDS, first, count);
	read_rows(from, count, rows, next);
	make_room(b);
	for (uint32_t k = 0; k < count; k++) {
		hashes[k] = hash_row(&rows[k]);
		__builtin_prefetch(HASH_MAP_HOME(&b->numbers, hashes[k]));
	}
	for (uint32_t k = 0; k < count; k++) {
		const struct known_row *likely =
			&b->known.at[MAX(*HASH_MAP_HOME(&b->numbers, hashes[k]), 1) - 1];

		__builtin_prefetch(likely);
		__builtin_prefetch(&likely->hash);
	}
	for (uint32_t k = 0; k < count; k++) {
		const struct known_row *slot = find_row(b, &rows[k], hashes[k]);

		steps[k] = (struct call_step){ rows[k].start, next[k],	      rows[k].insns,
					       slot->block,   slot->scope_in, slot->scope_out };
	}
}

struct call_step *call_blocks_of_table(struct call_blocks *b, struct table *t,
				       const uint16_t **step_of_row)
{
	struct flow_reader reader;

	flow_reader_open(&reader, t, ROW_FIELDS, &b->strings);
	uint32_t count = reader.groups.count;
	struct call_step *steps = ARENA_ARRAY(&t->arena, struct call_step, count);

	for (uint32_t k = 0; k < count; k += FLOW_BATCH)
		find_steps(b, &reader, k, MIN(count - k, FLOW_BATCH), steps + k);
	*step_of_row = flow_reader_groups_of_rows(&reader);
	return steps;
}

uint32_t call_blocks_of_event(struct call_blocks *b, uint32_t block, struct table *t, uint32_t row)
{
	struct row event = blank_row(b->all.at[block].kind);
	struct value reason = table_get(t, "reason", row);

	if (event.kind == BLOCK_EXCEPTION) {
		event.start = value_uint_or(table_get(t, "return_address", row), UNKNOWN);
		event.end = b->all.at[block].end;
	} else if (event.kind == BLOCK_GAP && value_is_text(reason)) {
		event.dso = keyset_add(&b->strings, reason.s, reason.len, NULL);
	}
	make_room(b);
	return find_row(b, &event, hash_row(&event))->block;
}

void call_blocks_init(struct call_blocks *b, struct programs *programs, bool inlines)
{
	*b = (struct call_blocks){ .programs = programs, .inlines = inlines };
	add_event(b, &(struct row){ .kind = BLOCK_PAUSE });
	b->unknown = (struct call_place){ function_scope(b, NULL, NULL, NULL), UNKNOWN, UNKNOWN };
}

void call_blocks_free(struct call_blocks *b)
{
	VEC_FREE(&b->all);
	HASH_MAP_FREE(&b->numbers);
	VEC_FREE(&b->known);
	VEC_FREE(&b->scopes);
	keyset_free(&b->scope_keys);
	keyset_free(&b->strings);
	arena_free(&b->arena);
}
