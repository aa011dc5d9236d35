#include "analysis/insn_rows.h"

#include "table/row_groups.h"

/* What becomes of a field of the range. */
enum fate { FATE_DROPPED, FATE_EVERY, FATE_LAST };

enum { KIND, START, END, INSNS, OFF, ISA, BRANCH, INDIRECT, DSO, BUILD_ID, IMAGE, READ_FIELDS };

static const char *const read_names[READ_FIELDS] = { "kind", "start",	 "end",	   "insns",
						     "off",  "isa",	 "branch", "indirect",
						     "dso",  "build_id", "image" };
/* These describe the range as a whole, or its first instruction only. */
static const char *const dropped_names[] = { "type",	   "kind",	  "start", "end",
					     "insns",	   "last",	  "off",   "sym",
					     "sym_off",	   "file",	  "line",  "inlined",
					     "inlined_at", "source_text", NULL };
static const char *const last_names[] = { "branch",	"indirect", "taken", "target",
					  "target_off", "cycles",   NULL };

/* Rows of the input that agree on all that goes into entries. */
struct class
{
	bool is_read, is_range;
	struct range range;
	uint64_t batch; /* the last that it was in */
	uint32_t entry; /* of its first instruction, in that batch */
};

struct entry {
	const struct instruction *insn;
	const struct range *range;
	uint32_t row;
	bool is_last;
};

struct expander {
	struct programs *programs;
	struct disasm *disasm;
	struct writer *out;

	struct table *from;
	struct field *read[READ_FIELDS];

	/* The table being gathered: instructions of the rows from `first_row` on. */
	struct table *to;
	uint64_t batch;
	uint32_t first_row, source_rows, rows, entry_count;
	uint32_t taken[TABLE_ROWS_MAX]; /* from each of those rows */
	uint16_t index[TABLE_ROWS_MAX];
	struct entry entries[TABLE_ROWS_MAX];
};

struct expander *expander_new(struct programs *programs, struct disasm *disasm)
{
	struct expander *x = xcalloc(1, sizeof(*x));

	x->programs = programs;
	x->disasm = disasm;
	x->to = table_new();
	x->batch = 1;
	return x;
}

void expander_free(struct expander *x)
{
	table_free(x->to);
	free(x);
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && !streq(name, *names))
		names++;
	return *names;
}

static enum fate fate_of(const struct field *f)
{
	if (is_among(f->name, dropped_names))
		return FATE_DROPPED;
	return is_among(f->name, last_names) ? FATE_LAST : FATE_EVERY;
}

/* Writing a batch */

static void add_own_fields(struct expander *x)
{
	static const char *const names[] = { "pc", "off", "size", "opcode", "text" };
	size_t count = x->entry_count;
	struct value *values = ARENA_ARRAY(&x->to->arena, struct value, COUNT_OF(names) * count);

	for (size_t e = 0; e < count; e++) {
		const struct instruction *insn = x->entries[e].insn;
		const struct range *r = x->entries[e].range;
		bool placed = insn->skip != UNKNOWN;

		values[e] = value_known(placed ? r->start + insn->skip : UNKNOWN);
		values[count + e] =
			value_known(placed && r->off != UNKNOWN ? r->off + insn->skip : UNKNOWN);
		values[2 * count + e] = insn->size ? value_uint(insn->size) : value_absent();
		values[3 * count + e] = value_string(insn->opcode);
		values[4 * count + e] = value_string(insn->text);
	}
	for (size_t i = 0; i < COUNT_OF(names); i++)
		table_add_values(x->to, names[i], PLACE_ENTRY, values + i * count);
}

static struct field *add_by_entry(struct expander *x, struct field *f, enum fate fate)
{
	struct value *values = ARENA_ARRAY(&x->to->arena, struct value, x->entry_count);

	for (uint32_t e = 0; e < x->entry_count; e++)
		values[e] = fate == FATE_EVERY || x->entries[e].is_last
				    ? field_get(x->from, f, x->entries[e].row)
				    : value_absent();
	return table_add_values(x->to, f->name, PLACE_ENTRY, values);
}

static struct field *add_by_run(struct expander *x, struct field *f)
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

static void write_batch(struct expander *x)
{
	if (!x->rows)
		return;
	table_reset(x->to, "insn", x->rows);
	table_set_index(x->to, x->index, x->entry_count);
	add_own_fields(x);
	for (struct field *f = x->from->fields; f < x->from->fields + x->from->field_count; f++) {
		enum fate fate = fate_of(f);

		if (fate == FATE_DROPPED || table_field(x->to, f->name))
			continue;
		if (fate == FATE_LAST || f->place == PLACE_ENTRY)
			add_by_entry(x, f, fate)->hint = f->hint;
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

/* Gathering one */

/* Adds `count` instructions of the row, from the `first` on. There is room for them. */
static void add_part(struct expander *x, struct class *class, uint32_t row, uint32_t first,
		     uint32_t count)
{
	if (class->batch != x->batch) {
		const struct instruction *list = disasm_range(x->disasm, &class->range);

		class->batch = count == class->range.insns ? x->batch : 0;
		class->entry = x->entry_count;
		for (uint32_t i = first; i < first + count; i++)
			x->entries[x->entry_count++] =
				(struct entry){ &list[i], &class->range, row,
						i + 1 == class->range.insns };
	}
	if (!x->source_rows)
		x->first_row = row;
	x->taken[x->source_rows++] = count;
	for (uint32_t i = 0; i < count; i++)
		x->index[x->rows++] = (uint16_t)(class->entry + i);
}

static void add_range(struct expander *x, struct class *class, uint32_t row)
{
	for (uint32_t done = 0, count; done < class->range.insns; done += count) {
		count = MIN(class->range.insns - done, TABLE_ROWS_MAX);
		if (x->rows + count > TABLE_ROWS_MAX)
			write_batch(x);
		add_part(x, class, row, done, count);
	}
}

/* Reading the input */

static struct value get(struct expander *x, int field, uint32_t row)
{
	return field_get(x->from, x->read[field], row);
}

static const char *get_string(struct expander *x, int field, uint32_t row)
{
	return value_to_string(get(x, field, row), &x->from->arena);
}

static int read_class(struct expander *x, struct class *class, uint32_t row, struct error *err)
{
	struct range *r = &class->range;

	class->is_read = true;
	class->is_range = value_is(get(x, KIND, row), "range");
	if (!class->is_range)
		return 0;
	struct value isa = get(x, ISA, row), branch = get(x, BRANCH, row);
	uint64_t insns = value_uint_or(get(x, INSNS, row), 0);
	const char *dso = get_string(x, DSO, row);

	r->start = value_uint_or(get(x, START, row), UNKNOWN);
	r->end = value_uint_or(get(x, END, row), UNKNOWN);
	r->off = value_uint_or(get(x, OFF, row), UNKNOWN);
	r->isa = value_is(isa, "t32") ? ISA_T32 : value_is(isa, "a32") ? ISA_A32 : ISA_A64;
	if (r->start == UNKNOWN || get(x, INSNS, row).kind != VALUE_UINT)
		return error_set(err, "a range row lacks its start or its insns");
	if (insns > RANGE_INSNS_MAX)
		return error_set(err,
				 "the range at 0x%" PRIx64 " has %" PRIu64
				 " instructions, and the limit is %d",
				 r->start, insns, RANGE_INSNS_MAX);
	class->is_range = insns;
	r->insns = (uint32_t)insns;
	r->ends_in_direct_branch = !value_is_set(get(x, INDIRECT, row)) &&
				   (value_is(branch, "jump") || value_is(branch, "conditional") ||
				    value_is(branch, "call"));
	if (dso)
		r->program = programs_open(x->programs, dso, get_string(x, BUILD_ID, row),
					   get_string(x, IMAGE, row), -1);
	return 0;
}

static struct row_groups find_classes(struct expander *x)
{
	struct table *t = x->from;
	struct field *fields[READ_FIELDS + TABLE_FIELDS_MAX + 1];
	size_t count = 0;

	for (int i = 0; i < READ_FIELDS; i++)
		fields[count++] = x->read[i] = table_field(t, read_names[i]);
	for (struct field *f = t->fields; f < t->fields + t->field_count; f++)
		if (f->place == PLACE_ENTRY || fate_of(f) == FATE_LAST)
			fields[count++] = f;
	return table_row_groups(t, fields, count);
}

int expand_table(struct expander *x, struct table *t, struct writer *out, struct error *err)
{
	x->from = t;
	x->out = out;
	struct row_groups found = find_classes(x);
	const uint16_t *class_of_row = row_groups_of_rows(t, &found);
	struct class *groups = arena_zero(&t->arena, found.count * sizeof(*groups));
	int status = 0;

	for (uint32_t row = 0; row < t->rows; row++) {
		struct class *class = &groups[class_of_row[row]];

		if (!class->is_read && (status = read_class(x, class, row, err)))
			break;
		if (class->is_range) {
			add_range(x, class, row);
		} else {
			write_batch(x);
			writer_copy_row(out, t, row);
		}
	}
	write_batch(x);
	return status;
}
