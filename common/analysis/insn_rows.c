#include "analysis/insn_rows.h"

#include "analysis/disasm.h"
#include "analysis/flow_reader.h"

enum { RANGE_INSNS_MAX = 1 << 20, COPIED_AT_ONCE = 16, PREFETCH_AHEAD = 6 };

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
	uint32_t shared; /* equal for groups that agree on the entry fields that are KEEP_ALL */
	uint32_t row;	 /* its first in that batch, where its entries can be copied from */
	uint64_t batch;	 /* the latest that has all its instructions */
	const struct disasm_insn *list; /* it holds if that batch came after the last trim */
};

/* A distinct instruction of the batch. */
struct entry {
	const struct disasm_insn *insn;
	const struct disasm_range *range;
	uint32_t row; /* a flow row that has it */
	bool is_last;
};

/* The entry that an instruction was last given. Ranges overlap, so several may use it. */
struct known_insn {
	uint64_t stamp; /* its batch, and the `shared` of its group */
	uint32_t entry;
};

struct insn_rows {
	struct programs *programs;
	struct disasm *disasm;
	struct writer *out;
	struct keyset strings;
	struct column_codes code_of_word;
	VEC(struct known_insn) known; /* by the instruction's number */
	uint64_t trimmed;	      /* the batch after which the disassembly was last forgotten */
	struct table *from, *to;
	const struct group *groups_end; /* of `from` */

	/* The next table: the instructions of `source_rows` flow rows, from `first_row` on. */
	uint64_t batch; /* its number, from 1 */
	uint32_t first_row, source_rows, rows, entry_count;
	uint32_t starts[TABLE_ROWS_MAX]; /* the row at which each of those begins */
	uint16_t index[TABLE_ROWS_MAX + COPIED_AT_ONCE];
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
	VEC_FREE(&x->known);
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
	size_t count;
	const struct value *words = disasm_words(x->disasm, &count);

	table_add(x->to, name, PLACE_ENTRY,
		  column_of_numbers(&x->to->arena, numbers, x->entry_count, words, count,
				    &x->code_of_word));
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

/* The entries that end a range, for the fields that only those have. */
struct last_entries {
	uint32_t count, *rows;
	uint32_t *of_entry; /* its place among them from 1, or 0 */
};

static struct last_entries find_last_entries(struct insn_rows *x)
{
	uint32_t *rows = ARENA_ARRAY(&x->to->arena, uint32_t, x->entry_count), count = 0;
	uint32_t *of_entry = ARENA_ARRAY(&x->to->arena, uint32_t, x->entry_count);

	for (size_t e = 0, entries = x->entry_count; e < entries; e++) {
		uint32_t is_last = x->entries[e].is_last;

		rows[count] = x->entries[e].row;
		count += is_last;
		of_entry[e] = count & -is_last;
	}
	return (struct last_entries){ count, rows, of_entry };
}

static struct field *add_to_last(struct insn_rows *x, struct field *f,
				 const struct last_entries *last)
{
	struct arena *arena = &x->to->arena;
	struct value *values = ARENA_ARRAY(arena, struct value, last->count + 1);

	values[0] = value_absent();
	for (uint32_t i = 0; i < last->count; i++)
		values[i + 1] = field_get(x->from, f, last->rows[i]);
	if (last->count == x->entry_count)
		return table_add_values(x->to, f->name, PLACE_ENTRY, values + 1);
	const struct column all = column_of_values(arena, values, last->count + 1);

	return table_add(x->to, f->name, PLACE_ENTRY,
			 column_pick(arena, &all, last->of_entry, x->entry_count));
}

static struct field *add_by_entry(struct insn_rows *x, struct field *f)
{
	const uint16_t *slot_of_row = field_slots(x->from, f);
	uint32_t *slots = ARENA_ARRAY(&x->to->arena, uint32_t, x->entry_count);

	for (size_t e = 0, entries = x->entry_count; e < entries; e++)
		slots[e] = slot_of_row[x->entries[e].row];
	return table_add(x->to, f->name, PLACE_ENTRY,
			 column_pick(&x->to->arena, &f->column, slots, x->entry_count));
}

/* Copies a field that changes from row to row, as runs over the instructions of those rows. */
static struct field *add_by_run(struct insn_rows *x, struct field *f)
{
	const uint16_t *slot_of_row = field_slots(x->from, f) + x->first_row;
	uint32_t *slots = ARENA_ARRAY(&x->to->arena, uint32_t, x->source_rows);
	uint32_t *runs = ARENA_ARRAY(&x->to->arena, uint32_t, x->source_rows), count = 0;

	/* First each run gets the row at which it starts. */
	for (uint32_t i = 0, last = UINT32_MAX, end = x->source_rows; i < end;
	     last = slot_of_row[i++]) {
		slots[count] = slot_of_row[i];
		runs[count] = x->starts[i];
		count += slot_of_row[i] != last;
	}
	for (uint32_t i = 0; i < count; i++)
		runs[i] = (i + 1 < count ? runs[i + 1] : x->rows) - runs[i];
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
	const struct last_entries last = find_last_entries(x);

	for (struct field *f = x->from->fields; f < x->from->fields + x->from->field_count; f++) {
		enum keep keep = keep_of(f);

		if (keep == KEEP_NONE || table_field(x->to, f->name))
			continue;
		if (keep == KEEP_LAST)
			add_to_last(x, f, &last)->hint = f->hint;
		else if (f->place == PLACE_ENTRY)
			add_by_entry(x, f)->hint = f->hint;
		else if (f->place == PLACE_RECORD)
			table_set(x->to, f->name, field_get(x->from, f, 0))->hint = f->hint;
		else
			add_by_run(x, f)->hint = f->hint;
	}
	writer_table(x->out, x->to);
	x->rows = x->source_rows = x->entry_count = 0;
	if (disasm_trim(x->disasm))
		x->trimmed = x->batch;
	x->batch++;
}

/* Gathering a batch */

static uint16_t entry_of(struct insn_rows *x, const struct group *group, uint32_t row, uint32_t i)
{
	const struct entry entry = { &group->list[i], &group->range, row,
				     i + 1 == group->range.insns };
	uint64_t stamp = x->batch * TABLE_ROWS_MAX + group->shared;
	uint32_t number = entry.insn->number;

	if (!entry.is_last) {
		while (x->known.len <= number)
			VEC_PUSH(&x->known, (struct known_insn){ 0 });
		struct known_insn *known = &x->known.at[number];

		if (known->stamp == stamp)
			return (uint16_t)known->entry;
		*known = (struct known_insn){ stamp, x->entry_count };
	}
	x->entries[x->entry_count] = entry;
	return (uint16_t)x->entry_count++;
}

/* Adds `count` instructions of the row, from the `first` on. There is room for them. */
static void add_part(struct insn_rows *x, struct group *group, uint32_t row, uint32_t first,
		     uint32_t count)
{
	uint16_t *to = x->index + x->rows;

	if (group->batch == x->batch) {
		for (uint32_t i = 0; i < count; i += COPIED_AT_ONCE) {
			uint16_t some[COPIED_AT_ONCE];

			memcpy(some, x->index + group->row + i, sizeof(some));
			memcpy(to + i, some, sizeof(some));
		}
	} else {
		if (group->batch <= x->trimmed)
			group->list = disasm_list(x->disasm, &group->range);
		/* Groups are mostly in the order in which rows first use them. */
		if (!group->batch && x->groups_end - group > PREFETCH_AHEAD)
			disasm_prefetch(x->disasm, &group[PREFETCH_AHEAD].range);
		group->batch = count == group->range.insns ? x->batch : 0;
		group->row = x->rows;
		for (uint32_t i = 0; i < count; i++)
			to[i] = entry_of(x, group, row, first + i);
	}
	if (!x->source_rows)
		x->first_row = row;
	x->starts[x->source_rows++] = x->rows;
	x->rows += count;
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

static void find_shared(struct table *t, const struct row_groups *row_groups, struct group *groups)
{
	const struct column *columns[TABLE_FIELDS_MAX];
	uint64_t codes[TABLE_FIELDS_MAX];
	struct keyset seen = { 0 };
	size_t count = 0;

	for (struct field *f = t->fields; f < t->fields + t->field_count; f++)
		if (f->place == PLACE_ENTRY && keep_of(f) == KEEP_ALL)
			columns[count++] = &f->column;
	for (uint32_t k = 0; count && k < row_groups->count; k++) {
		uint32_t entry = row_groups->entry ? row_groups->entry[k] : table_index(t)[k];
		bool is_same = k;

		for (size_t i = 0; i < count; i++) {
			uint64_t code = column_code(columns[i], entry);

			is_same = is_same && code == codes[i];
			codes[i] = code;
		}
		groups[k].shared = is_same ? groups[k - 1].shared
					   : keyset_add(&seen, codes, count * sizeof(*codes), NULL);
	}
	keyset_free(&seen);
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
	x->groups_end = groups + r.groups.count;
	find_shared(t, &r.groups, groups);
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
