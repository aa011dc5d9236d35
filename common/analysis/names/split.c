/* Cuts the ranges of a flow table where their names change. The pieces are ranges too. */
#include "analysis/names/internal.h"

#include <assert.h>

/* The fields that say where a range lies. */
enum { START, END, LAST, OFF, INSNS, EXTENTS };

static const char *const extent_names[EXTENTS] = { "start", "end", "last", "off", "insns" };
/* These describe the branch that ends a range, or must not be counted twice. */
static const char *const last_names[] = { "branch", "indirect",	  "taken",
					  "target", "target_off", "cycles" };
/* And these its first instruction, if an earlier stage has named it. */
static const char *const first_names[] = { "sym",     "sym_off",    "file",	  "line",
					   "inlined", "inlined_at", "source_text" };

/* An entry of the output. A row that is not cut is one piece, both first and last. */
struct piece {
	uint32_t row;		    /* one that has it */
	uint32_t from, last, until; /* bytes from the range's start */
	uint32_t insns;
	bool is_first, is_last;
};

/* Where the pieces of a row group are. */
struct group_pieces {
	uint32_t batch, first, count;
};

struct splitter {
	struct names *names;
	struct table *from, *to;
	struct field *extents[EXTENTS], *kind, *isa;
	void (*emit)(void *arg, struct table *t);
	void *arg;

	/* The next table: the pieces of `source_rows` rows, from `first_row` on. */
	uint32_t batch; /* its number, from 1 */
	uint32_t first_row, source_rows, rows;
	uint32_t *taken; /* how many from each of those */
	uint16_t *index;
	VEC(struct piece) pieces;
};

/* The place of the field's name in the list, or `count`. */
static size_t place_among(const struct field *f, const char *const *names, size_t count)
{
	size_t i = 0;

	while (i < count && !streq(f->name, names[i]))
		i++;
	return i;
}

#define IS_AMONG(f, names) (place_among(f, names, COUNT_OF(names)) < COUNT_OF(names))

static bool differs_by_piece(const struct field *f)
{
	return IS_AMONG(f, extent_names) || IS_AMONG(f, last_names) || IS_AMONG(f, first_names);
}

struct row_groups split_row_groups(struct table *t, struct field *const *place, size_t count)
{
	struct field **keys = ARENA_ARRAY(&t->arena, struct field *, count + t->field_count);

	memcpy(keys, place, count * sizeof(*keys));
	for (struct field *f = t->fields; f < t->fields + t->field_count; f++)
		if (f->place == PLACE_ENTRY || differs_by_piece(f) || streq(f->name, "kind") ||
		    streq(f->name, "isa"))
			keys[count++] = f;
	return table_row_groups(t, keys, count);
}

/* Writing a batch */

static struct value extent_of(const struct splitter *s, size_t which, const struct piece *p)
{
	struct value whole = field_get(s->from, s->extents[which], p->row);

	if ((p->is_first && p->is_last) || whole.kind != VALUE_UINT)
		return whole;
	uint64_t start = field_get(s->from, s->extents[START], p->row).u;

	if (which == START || which == OFF)
		return value_uint(whole.u + p->from);
	if (which == INSNS)
		return value_uint(p->insns);
	return p->is_last ? whole : value_uint(start + (which == END ? p->until : p->last));
}

static struct field *add_by_piece(struct splitter *s, struct field *f)
{
	struct value *values = ARENA_ARRAY(&s->to->arena, struct value, s->pieces.len), *v = values;
	size_t extent = place_among(f, extent_names, EXTENTS);
	bool on_last = IS_AMONG(f, last_names), on_first = IS_AMONG(f, first_names);

	VEC_EACH(p, &s->pieces) {
		if (extent < EXTENTS)
			*v++ = extent_of(s, extent, p);
		else if ((on_last && !p->is_last) || (on_first && !p->is_first))
			*v++ = value_absent();
		else
			*v++ = field_get(s->from, f, p->row);
	}
	return table_add_values(s->to, f->name, PLACE_ENTRY, values);
}

/* Copies a field that changes from row to row, as runs over the pieces of those rows. */
static struct field *add_by_run(struct splitter *s, struct field *f)
{
	const uint16_t *slot_of_row = field_slots(s->from, f) + s->first_row;
	uint32_t *slots = ARENA_ARRAY(&s->to->arena, uint32_t, s->source_rows);
	uint32_t *runs = ARENA_ARRAY(&s->to->arena, uint32_t, s->source_rows), count = 0;

	for (uint32_t i = 0; i < s->source_rows; i++) {
		if (!count || slot_of_row[i] != slots[count - 1]) {
			slots[count] = slot_of_row[i];
			runs[count++] = 0;
		}
		runs[count - 1] += s->taken[i];
	}
	return table_add_runs(s->to, f->name, column_pick(&s->to->arena, &f->column, slots, count),
			      runs);
}

static void write_batch(struct splitter *s)
{
	uint32_t count = (uint32_t)s->pieces.len;

	table_reset(s->to, s->from->type, s->rows);
	table_set_index(s->to, s->index, count);
	uint32_t *entries = ARENA_ARRAY(&s->to->arena, uint32_t, count);
	const uint16_t *entry_of_row = s->from->entries ? table_index(s->from) : NULL;

	for (uint32_t i = 0; entry_of_row && i < count; i++)
		entries[i] = entry_of_row[s->pieces.at[i].row];
	for (struct field *f = s->from->fields + 1; f < s->from->fields + s->from->field_count;
	     f++) {
		if (differs_by_piece(f))
			add_by_piece(s, f)->hint = f->hint;
		else if (f->place == PLACE_ENTRY)
			table_add(s->to, f->name, PLACE_ENTRY,
				  column_pick(&s->to->arena, &f->column, entries, count))
				->hint = f->hint;
		else if (f->place == PLACE_RECORD)
			table_set(s->to, f->name, field_get(s->from, f, 0))->hint = f->hint;
		else
			add_by_run(s, f)->hint = f->hint;
	}
	s->emit(s->arg, s->to);
	s->first_row += s->source_rows;
	s->pieces.len = s->rows = s->source_rows = 0;
	s->batch++;
}

/* Gathering a batch */

/* Appends the pieces of a row: no more than one table can hold. */
static void cut_row(struct splitter *s, uint32_t row, struct code_place at)
{
	uint64_t insns = value_uint_or(field_get(s->from, s->extents[INSNS], row), 0);
	struct piece p = { row, .is_first = true };

	if (at.program && insns <= SPLIT_INSNS_MAX &&
	    value_is(field_get(s->from, s->kind, row), "range") &&
	    field_get(s->from, s->extents[START], row).kind == VALUE_UINT) {
		bool is_thumb = value_is(field_get(s->from, s->isa, row), "t32");

		for (uint32_t left = (uint32_t)insns, room = TABLE_ROWS_MAX; --room;) {
			uint32_t same =
				sites_same_for(s->names, at.program, at.off + p.from, 4 * left);

			for (; same < 4 * left && p.insns < left && p.until - p.from < same;
			     p.insns++) {
				p.last = p.until;
				p.until += is_thumb ? program_t32_size(at.program, at.off + p.last)
						    : 4;
			}
			if (!p.insns || p.insns == left)
				break;
			VEC_PUSH(&s->pieces, p);
			insns = left -= p.insns;
			p = (struct piece){ row, p.until, .until = p.until };
		}
	}
	p.insns = (uint32_t)insns;
	p.is_last = true;
	VEC_PUSH(&s->pieces, p);
}

static void add_row(struct splitter *s, uint32_t row, struct group_pieces *g, struct code_place at)
{
	uint32_t pieces_before = (uint32_t)s->pieces.len;

	if (g->batch != s->batch) {
		cut_row(s, row, at);
		*g = (struct group_pieces){ s->batch, pieces_before,
					    (uint32_t)s->pieces.len - pieces_before };
	}
	if (s->rows + g->count > TABLE_ROWS_MAX) {
		assert(s->rows);
		s->pieces.len = pieces_before;
		write_batch(s);
		add_row(s, row, g, at);
		return;
	}
	s->taken[s->source_rows++] = g->count;
	for (uint32_t i = 0; i < g->count; i++)
		s->index[s->rows++] = (uint16_t)(g->first + i);
}

void split_ranges(struct names *n, struct table *t, struct row_groups *groups,
		  const struct code_place *places, void (*emit)(void *arg, struct table *t),
		  void *arg)
{
	struct splitter s = { n,
			      t,
			      table_new(),
			      .kind = table_field(t, "kind"),
			      .isa = table_field(t, "isa"),
			      .emit = emit,
			      .arg = arg,
			      .batch = 1,
			      .taken = ARENA_ARRAY(&t->arena, uint32_t, t->rows),
			      .index = ARENA_ARRAY(&t->arena, uint16_t, TABLE_ROWS_MAX) };
	struct group_pieces *of_group = arena_zero(&t->arena, groups->count * sizeof(*of_group));
	const uint16_t *group_of = row_groups_of_rows(t, groups);

	for (size_t i = 0; i < EXTENTS; i++)
		s.extents[i] = table_field(t, extent_names[i]);
	for (uint32_t row = 0; row < t->rows; row++)
		add_row(&s, row, &of_group[group_of[row]], places[group_of[row]]);
	write_batch(&s);
	VEC_FREE(&s.pieces);
	table_free(s.to);
}
