#include "analysis/insn_rows.h"

#include "analysis/disasm.h"
#include "analysis/flow_reader.h"

enum { RANGE_INSNS_MAX = 1 << 20 };

#define RANGE_FIELDS \
	(FLOW_WANT(KIND) | FLOW_WANT(START) | FLOW_WANT(INSNS) | FLOW_WANT(OFF) | FLOW_WANT(ISA) | \
	 FLOW_WANT_BINARY)

/* Which of a range's instructions get one of its fields. */
enum keep { KEEP_NONE, KEEP_ALL, KEEP_LAST };

/* These describe the range as a whole, or its first instruction only. */
static const char *const dropped_names[] = { "type",	   "kind",	  "start", "end",
					     "insns",	   "last",	  "off",   "sym",
					     "sym_off",	   "file",	  "line",  "inlined",
					     "inlined_at", "source_text", NULL };
/* These describe the branch that ends it, or must not be counted twice. */
static const char *const last_names[] = { "branch",	"indirect", "taken", "target",
					  "target_off", "cycles",   NULL };

/* Flow rows that agree on every field that goes into the entries of the output. */
struct group {
	bool is_range;
	uint64_t insns; /* as stated */
	struct disasm_range range;
	uint64_t batch; /* the latest in which all its instructions have entries */
	uint32_t entry; /* the first of those */
};

/* A distinct instruction of the batch. */
struct entry {
	const struct disasm_insn *insn;
	const struct disasm_range *range;
	uint32_t row; /* a flow row that has it */
	bool is_last;
};

struct insn_rows {
	struct programs *programs;
	struct disasm *disasm;
	struct writer *out;
	struct keyset strings;
	VEC(uint32_t) code_of_word; /* in the dictionary that is being made, plus 1 */
	struct table *from, *to;

	/* The next table: the instructions of `source_rows` flow rows, from `first_row` on. */
	uint64_t batch; /* its number, from 1 */
	uint32_t first_row, source_rows, rows, entry_count;
	uint32_t taken[TABLE_ROWS_MAX]; /* how many from each of those */
	uint16_t index[TABLE_ROWS_MAX];
	struct entry entries[TABLE_ROWS_MAX];
};

struct insn_rows *insn_rows_new(struct programs *programs, struct writer *out, struct error *err)
{
	struct disasm *disasm = disasm_new(err);

	if (!disasm)
		return NULL;
	struct insn_rows *x = xcalloc(1, sizeof(*x));

	x->programs = programs;
	x->disasm = disasm;
	x->out = out;
	x->to = table_new();
	x->batch = 1;
	return x;
}

void insn_rows_free(struct insn_rows *x)
{
	disasm_free(x->disasm);
	keyset_free(&x->strings);
	VEC_FREE(&x->code_of_word);
	table_free(x->to);
	free(x);
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && !streq(name, *names))
		names++;
	return *names;
}

static enum keep keep_of(const struct field *f)
{
	if (is_among(f->name, dropped_names))
		return KEEP_NONE;
	return is_among(f->name, last_names) ? KEEP_LAST : KEEP_ALL;
}

/* Writing a batch */

static void add_numbers(struct insn_rows *x, const char *name, const uint64_t *numbers)
{
	uint8_t *present = arena_alloc(&x->to->arena, x->entry_count);

	for (uint32_t e = 0; e < x->entry_count; e++)
		present[e] = numbers[e] != UNKNOWN;
	table_add(x->to, name, PLACE_ENTRY,
		  column_of_uints(&x->to->arena, numbers, present, x->entry_count));
}

static void add_words(struct insn_rows *x, const char *name, const uint32_t *numbers)
{
	struct arena *arena = &x->to->arena;
	uint16_t *codes = ARENA_ARRAY(arena, uint16_t, x->entry_count);
	struct value *dict = ARENA_ARRAY(arena, struct value, x->entry_count);
	uint32_t count = 0;

	while (x->code_of_word.len < disasm_word_count(x->disasm))
		VEC_PUSH(&x->code_of_word, 0);
	uint32_t *code_of = x->code_of_word.at;

	for (uint32_t e = 0; e < x->entry_count; e++) {
		if (!code_of[numbers[e]]) {
			dict[count] = disasm_word(x->disasm, numbers[e]);
			code_of[numbers[e]] = ++count;
		}
		codes[e] = (uint16_t)(code_of[numbers[e]] - 1);
	}
	for (uint32_t e = 0; e < x->entry_count; e++)
		code_of[numbers[e]] = 0;
	table_add(x->to, name, PLACE_ENTRY,
		  column_of_codes(arena, codes, x->entry_count, dict, count));
}

static void add_own_fields(struct insn_rows *x)
{
	size_t count = x->entry_count;
	uint64_t *pcs = ARENA_ARRAY(&x->to->arena, uint64_t, 3 * count), *offs = pcs + count,
		 *sizes = offs + count;
	uint32_t *opcodes = ARENA_ARRAY(&x->to->arena, uint32_t, 2 * count),
		 *texts = opcodes + count;

	for (size_t e = 0; e < count; e++) {
		const struct disasm_insn *insn = x->entries[e].insn;
		const struct disasm_range *r = x->entries[e].range;
		bool placed = insn->skip != UNKNOWN;

		pcs[e] = placed ? r->start + insn->skip : UNKNOWN;
		offs[e] = placed && r->off != UNKNOWN ? r->off + insn->skip : UNKNOWN;
		sizes[e] = insn->size ? insn->size : UNKNOWN;
		opcodes[e] = insn->opcode;
		texts[e] = insn->text;
	}
	add_numbers(x, "pc", pcs);
	add_numbers(x, "off", offs);
	add_numbers(x, "size", sizes);
	add_words(x, "opcode", opcodes);
	add_words(x, "text", texts);
}

static struct field *add_by_entry(struct insn_rows *x, struct field *f, enum keep keep)
{
	if (keep == KEEP_ALL) {
		const uint16_t *slot_of_row = field_slots(x->from, f);
		uint32_t *slots = ARENA_ARRAY(&x->to->arena, uint32_t, x->entry_count);

		for (uint32_t e = 0; e < x->entry_count; e++)
			slots[e] = slot_of_row[x->entries[e].row];
		return table_add(x->to, f->name, PLACE_ENTRY,
				 column_pick(&x->to->arena, &f->column, slots, x->entry_count));
	}
	struct value *values = ARENA_ARRAY(&x->to->arena, struct value, x->entry_count);

	for (uint32_t e = 0; e < x->entry_count; e++)
		values[e] = x->entries[e].is_last ? field_get(x->from, f, x->entries[e].row)
						  : value_absent();
	return table_add_values(x->to, f->name, PLACE_ENTRY, values);
}

/* Copies a field that changes from row to row, as runs over the instructions of those rows. */
static struct field *add_by_run(struct insn_rows *x, struct field *f)
{
	const uint16_t *slot_of_row = field_slots(x->from, f) + x->first_row;
	uint32_t *slots = ARENA_ARRAY(&x->to->arena, uint32_t, x->source_rows);
	uint32_t *runs = ARENA_ARRAY(&x->to->arena, uint32_t, x->source_rows), count = 0;

	for (uint32_t i = 0; i < x->source_rows; i++) {
		if (!count || slot_of_row[i] != slots[count - 1]) {
			slots[count] = slot_of_row[i];
			runs[count++] = 0;
		}
		runs[count - 1] += x->taken[i];
	}
	return table_add_runs(x->to, f->name, column_pick(&x->to->arena, &f->column, slots, count),
			      runs);
}

static void write_batch(struct insn_rows *x)
{
	if (!x->rows)
		return;
	table_reset(x->to, "insn", x->rows);
	table_set_index(x->to, x->index, x->entry_count);
	add_own_fields(x);
	for (struct field *f = x->from->fields; f < x->from->fields + x->from->field_count; f++) {
		enum keep keep = keep_of(f);

		if (keep == KEEP_NONE || table_field(x->to, f->name))
			continue;
		if (keep == KEEP_LAST || f->place == PLACE_ENTRY)
			add_by_entry(x, f, keep)->hint = f->hint;
		else if (f->place == PLACE_RECORD)
			table_set(x->to, f->name, field_get(x->from, f, 0))->hint = f->hint;
		else
			add_by_run(x, f)->hint = f->hint;
	}
	writer_table(x->out, x->to);
	x->rows = x->source_rows = x->entry_count = 0;
	x->batch++;
	disasm_trim(x->disasm);
}

/* Gathering a batch */

/* Adds `count` instructions of the row, from the `first` on. There is room for them. */
static void add_part(struct insn_rows *x, struct group *group, uint32_t row, uint32_t first,
		     uint32_t count)
{
	if (group->batch != x->batch) {
		const struct disasm_insn *list = disasm_list(x->disasm, &group->range);

		group->batch = count == group->range.insns ? x->batch : 0;
		group->entry = x->entry_count;
		for (uint32_t i = first; i < first + count; i++)
			x->entries[x->entry_count++] =
				(struct entry){ &list[i], &group->range, row,
						i + 1 == group->range.insns };
	}
	if (!x->source_rows)
		x->first_row = row;
	x->taken[x->source_rows++] = count;
	for (uint32_t i = 0; i < count; i++)
		x->index[x->rows++] = (uint16_t)(group->entry + i);
}

static int add_range(struct insn_rows *x, struct group *group, uint32_t row, struct error *err)
{
	if (group->range.start == UNKNOWN || group->insns == UNKNOWN)
		return error_set(err, "a range row lacks its start or its insns");
	if (group->insns > RANGE_INSNS_MAX)
		return error_set(err,
				 "the range at 0x%" PRIx64 " has %" PRIu64
				 " instructions, and the limit is %d",
				 group->range.start, group->insns, RANGE_INSNS_MAX);
	for (uint32_t done = 0, count; done < group->range.insns; done += count) {
		count = MIN(group->range.insns - done, TABLE_ROWS_MAX);
		if (x->rows + count > TABLE_ROWS_MAX)
			write_batch(x);
		add_part(x, group, row, done, count);
	}
	return 0;
}

/* Reading the input */

static struct group read_group(struct insn_rows *x, const struct flow_reader *r, uint32_t k)
{
	uint64_t insns = FLOW_AT(r, INSNS, k), isa = FLOW_AT(r, ISA, k);
	bool is_range = FLOW_AT(r, KIND, k) == FLOW_KIND_RANGE && insns;
	struct disasm_range range = {
		.start = FLOW_AT(r, START, k),
		.off = FLOW_AT(r, OFF, k),
		.insns = (uint32_t)insns,
		.isa = isa == ISA_A32 || isa == ISA_T32 ? (uint32_t)isa : ISA_A64,
	};

	if (is_range && FLOW_AT(r, DSO, k) != UNKNOWN)
		range.program =
			programs_open(x->programs, FLOW_STRING(r, DSO, k),
				      FLOW_STRING(r, BUILD_ID, k), FLOW_STRING(r, IMAGE, k), -1);
	return (struct group){ is_range, insns, .range = range };
}

static struct group *read_groups(struct insn_rows *x, struct table *t,
				 const uint16_t **group_of_row)
{
	struct field *keys[FLOW_GROUP_FIELDS + TABLE_FIELDS_MAX + 1];
	struct flow_reader r;
	size_t count = 0;

	flow_reader_open(&r, t, RANGE_FIELDS, &x->strings);
	for (; count < FLOW_GROUP_FIELDS; count++)
		keys[count] = r.of[count].field;
	for (struct field *f = t->fields; f < t->fields + t->field_count; f++)
		if (f->place == PLACE_ENTRY || keep_of(f) == KEEP_LAST)
			keys[count++] = f;
	if (t->rows > 1)
		r.groups = table_row_groups(t, keys, count);
	struct group *groups = ARENA_ARRAY(&t->arena, struct group, r.groups.count);

	for (uint32_t k = 0; k < r.groups.count; k++) {
		if (k % FLOW_BATCH == 0)
			flow_reader_read(&r, RANGE_FIELDS, k, MIN(r.groups.count - k, FLOW_BATCH));
		groups[k] = read_group(x, &r, k % FLOW_BATCH);
	}
	*group_of_row = flow_reader_groups_of_rows(&r);
	return groups;
}

int insn_rows_write(struct insn_rows *x, struct table *flow, struct error *err)
{
	if (flow_refuse_counted(flow, err))
		return -1;
	const uint16_t *group_of_row;
	struct group *groups = read_groups(x, flow, &group_of_row);
	int status = 0;

	x->from = flow;
	for (uint32_t row = 0; row < flow->rows && !status; row++) {
		struct group *group = &groups[group_of_row[row]];

		if (group->is_range) {
			status = add_range(x, group, row, err);
		} else {
			write_batch(x);
			writer_copy_row(x->out, flow, row);
		}
	}
	write_batch(x);
	return status;
}
