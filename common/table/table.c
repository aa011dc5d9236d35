#include "table/table.h"

#include <assert.h>

struct table *table_new(void)
{
	struct table *t = xcalloc(1, sizeof(*t));

	table_reset(t, "", 0);
	return t;
}

void table_free(struct table *t)
{
	if (t)
		arena_free(&t->arena);
	free(t);
}

void table_set_type(struct table *t, const char *type)
{
	struct value name = value_string(type);

	t->type = type;
	t->schema = schema_type(type);
	t->fields[0] = (struct field){ "type", .column = column_of_values(&t->arena, &name, 1) };
	t->frame = NULL;
}

void table_reset(struct table *t, const char *type, uint32_t rows)
{
	assert(rows <= TABLE_ROWS_MAX);
	arena_reset(&t->arena);
	t->rows = rows;
	t->entries = 0;
	t->field_count = 1;
	t->index = (struct column){ 0 };
	t->index_cache = NULL;
	t->weight_cache = NULL;
	table_set_type(t, type);
}

struct field *table_field(struct table *t, const char *name)
{
	for (unsigned i = 0; i < t->field_count; i++)
		if (t->fields[i].name[0] == name[0] && streq(t->fields[i].name, name))
			return &t->fields[i];
	return NULL;
}

const uint16_t *table_index(struct table *t)
{
	if (t->index_cache)
		return t->index_cache;
	uint16_t *restrict index = ARENA_ARRAY(&t->arena, uint16_t, t->rows);
	const uint8_t *codes = t->index.data;
	size_t rows = t->index.count;

	if (t->index.width == 2)
		memcpy(index, codes, rows * sizeof(*index));
	else
		for (size_t i = 0; i < rows; i++)
			index[i] = codes[i];
	return t->index_cache = index;
}

static void count_word(uint64_t word, uint32_t times, uint32_t *weights)
{
	for (int byte = 0; times && byte < 8; byte++, word >>= 8)
		weights[word & 0xff] += times;
}

/*
 * An index of bytes has few entries, so the trace is probably in a loop, and the same eight codes
 * come again and again. A small cache counts such words, and its counts go to `weights` on
 * eviction.
 */
static void count_bytes(const uint8_t *codes, size_t count, uint32_t *weights)
{
	enum { SLOT_BITS = 9 };
	uint64_t words[1 << SLOT_BITS] = { 0 };
	uint32_t times[1 << SLOT_BITS] = { 0 };
	size_t i = 0;

	for (; i + 8 <= count; i += 8) {
		uint64_t word = load64(codes + i);
		size_t slot = word * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);

		if (UNLIKELY(words[slot] != word)) {
			count_word(words[slot], times[slot], weights);
			words[slot] = word;
			times[slot] = 0;
		}
		times[slot]++;
	}
	for (; i < count; i++)
		weights[codes[i]]++;
	for (size_t slot = 0; slot < COUNT_OF(words); slot++)
		count_word(words[slot], times[slot], weights);
}

const uint32_t *table_entry_weights(struct table *t)
{
	if (t->weight_cache)
		return t->weight_cache;
	uint32_t *weights = arena_zero(&t->arena, t->entries * sizeof(*weights));
	const uint8_t *codes = t->index.data;
	size_t rows = t->index.count;

	if (t->index.width == 1)
		count_bytes(codes, rows, weights);
	else
		for (size_t i = 0; i < rows; i++)
			weights[load16(codes + 2 * i)]++;
	return t->weight_cache = weights;
}

const uint16_t *field_slots(struct table *t, struct field *f)
{
	if (f->slot_cache)
		return f->slot_cache;
	if (f->place == PLACE_ENTRY)
		return f->slot_cache = table_index(t);
	uint16_t *slots = ARENA_ARRAY(&t->arena, uint16_t, t->rows), *to = slots;

	for (uint32_t slot = 0; slot < f->column.count; slot++) {
		uint32_t run = f->place == PLACE_RUN   ? f->runs[slot]
			       : f->place == PLACE_ROW ? 1
						       : t->rows;

		for (size_t i = 0; i < run; i++)
			to[i] = (uint16_t)slot;
		to += run;
	}
	return f->slot_cache = slots;
}

struct value table_get(struct table *t, const char *name, uint32_t row)
{
	return field_get(t, table_field(t, name), row);
}

uint64_t table_get_uint(struct table *t, const char *name, uint32_t row)
{
	return value_uint_or(table_get(t, name, row), UNKNOWN);
}

const char *table_get_string(struct table *t, const char *name, uint32_t row)
{
	return value_to_string(table_get(t, name, row), &t->arena);
}

enum hint field_hint(const struct field *f)
{
	return f->hint ? f->hint : hint_of_name(f->name);
}

struct ranked_field {
	size_t rank;
	struct field *field;
};

static int by_rank(const void *left, const void *right)
{
	const struct ranked_field *a = left, *b = right;

	return a->rank != b->rank ? COMPARE(a->rank, b->rank)
				  : strcmp(a->field->name, b->field->name);
}

void table_order_fields(struct table *t, struct field **fields)
{
	struct ranked_field ranked[COUNT_OF(t->fields)];
	bool keep = t->schema->kind == SCHEMA_ORDERED;

	for (unsigned i = 0; i < t->field_count; i++) {
		ranked[i].field = &t->fields[i];
		ranked[i].rank = keep || !i ? i : schema_rank(t->schema, t->fields[i].name);
	}
	qsort(ranked, t->field_count, sizeof(*ranked), by_rank);
	for (unsigned i = 0; i < t->field_count; i++)
		fields[i] = ranked[i].field;
}

static struct field *put(struct table *t, struct field field)
{
	const struct schema_field *known = schema_field(t->schema, field.name);
	struct field *f = table_field(t, field.name);

	if (!f) {
		t->field_count = MIN(t->field_count + 1, COUNT_OF(t->fields));
		f = &t->fields[t->field_count - 1];
	}
	*f = field;
	f->hint = known ? known->hint : HINT_NONE;
	t->frame = NULL;
	return f;
}

struct field *table_set(struct table *t, const char *name, struct value v)
{
	return put(t, (struct field){ .name = name, .column = column_of_values(&t->arena, &v, 1) });
}

struct field *table_add(struct table *t, const char *name, enum field_place place,
			struct column column)
{
	if (column_is_constant(&column))
		return table_set(t, name, column_get(&column, 0));
	assert(column.count == (place == PLACE_ENTRY ? t->entries : t->rows));
	return put(t, (struct field){ .name = name, .place = place, .column = column });
}

struct field *table_add_values(struct table *t, const char *name, enum field_place place,
			       const struct value *values)
{
	uint32_t count = place == PLACE_ENTRY ? t->entries : place == PLACE_ROW ? t->rows : 1;

	return table_add(t, name, place, column_of_values(&t->arena, values, count));
}

struct field *table_add_runs(struct table *t, const char *name, struct column column,
			     const uint32_t *runs)
{
	if (column_is_constant(&column))
		return table_set(t, name, column_get(&column, 0));
	return put(t, (struct field){
			      .name = name, .place = PLACE_RUN, .column = column, .runs = runs });
}

int table_derive(struct table *t, const char *name, const char *from,
		 struct value (*derive)(struct value v, void *arg), void *arg, struct error *err)
{
	const struct field *f = table_field(t, from);
	uint32_t slots = f ? f->column.count : 1;
	struct value *values = ARENA_ARRAY(&t->arena, struct value, slots);

	if (t->field_count >= TABLE_FIELDS_MAX && !table_field(t, name))
		return error_set(err, "cannot add %s: a row has at most %d fields", name,
				 TABLE_FIELDS_MAX);
	for (uint32_t slot = 0; slot < slots; slot++)
		values[slot] = value_copy(
			derive(f ? column_get(&f->column, slot) : value_absent(), arg), &t->arena);
	if (f && f->place == PLACE_RUN)
		table_add_runs(t, name, column_of_values(&t->arena, values, slots), f->runs);
	else
		table_add_values(t, name, f ? f->place : PLACE_RECORD, values);
	return 0;
}

void table_set_index(struct table *t, const uint16_t *index, uint32_t entries)
{
	t->index = column_of_indices(&t->arena, index, t->rows, entries);
	t->entries = entries;
	t->index_cache = NULL;
	t->weight_cache = NULL;
	t->frame = NULL;
}

void table_remove(struct table *t, const char *name)
{
	struct field *f = table_field(t, name);

	if (!f)
		return;
	t->field_count--;
	memmove(f, f + 1, (size_t)(t->fields + t->field_count - f) * sizeof(*f));
	t->frame = NULL;
}

void table_keep_field_order(struct table *t)
{
	if (t->schema->kind != SCHEMA_ORDERED)
		return;
	for (struct field *f = t->fields + 1; f < t->fields + t->field_count; f++) {
		if (f->place == PLACE_ROW || column_is_too_deep(&f->column))
			continue;
		struct value *values = ARENA_ARRAY(&t->arena, struct value, t->rows);

		for (uint32_t row = 0; row < t->rows; row++)
			values[row] = field_get(t, f, row);
		*f = (struct field){ f->name, PLACE_ROW, f->hint,
				     .column = column_of_values(&t->arena, values, t->rows) };
		t->frame = NULL;
	}
}

static void truncate_runs(struct table *t, struct field *f)
{
	uint32_t *runs = ARENA_ARRAY(&t->arena, uint32_t, f->column.count), count = 0;

	for (uint32_t left = t->rows; left; left -= runs[count++])
		runs[count] = MIN(f->runs[count], left);
	f->runs = runs;
	f->column.count = count;
}

void table_truncate(struct table *t, uint32_t rows)
{
	t->rows = rows;
	t->index.count = t->entries ? rows : 0;
	t->weight_cache = NULL;
	t->frame = NULL;
	for (struct field *f = t->fields; f < t->fields + t->field_count; f++)
		if (f->place == PLACE_ROW)
			f->column.count = rows;
		else if (f->place == PLACE_RUN)
			truncate_runs(t, f);
}

/* Gives `to` its index, and returns the entry of `from` behind each of its entries. */
static const uint32_t *select_entries(struct table *to, struct table *from, const uint32_t *rows)
{
	uint32_t *renumbered = arena_zero(&to->arena, from->entries * sizeof(*renumbered));
	uint32_t *kept = ARENA_ARRAY(&to->arena, uint32_t, MIN(from->entries, to->rows));
	uint16_t *index = ARENA_ARRAY(&to->arena, uint16_t, to->rows);
	uint32_t count = 0;

	for (uint32_t i = 0; i < to->rows; i++) {
		uint32_t entry = (uint32_t)column_code(&from->index, rows[i]);

		if (!renumbered[entry]) {
			kept[count++] = entry;
			renumbered[entry] = count;
		}
		index[i] = (uint16_t)(renumbered[entry] - 1);
	}
	table_set_index(to, index, count);
	return kept;
}

static struct field *select_runs(struct table *to, struct table *from, struct field *f,
				 const uint32_t *rows)
{
	const uint16_t *slot_of = field_slots(from, f);
	uint32_t *slots = ARENA_ARRAY(&to->arena, uint32_t, to->rows);
	uint32_t *runs = ARENA_ARRAY(&to->arena, uint32_t, to->rows);
	uint32_t count = 0;

	for (uint32_t i = 0; i < to->rows; i++) {
		if (!count || slots[count - 1] != slot_of[rows[i]]) {
			slots[count] = slot_of[rows[i]];
			runs[count++] = 0;
		}
		runs[count - 1]++;
	}
	return table_add_runs(to, f->name, column_pick(&to->arena, &f->column, slots, count), runs);
}

void table_select(struct table *to, struct table *from, const uint32_t *rows, uint32_t count)
{
	table_reset(to, from->type, count);
	const uint32_t *entries = from->entries ? select_entries(to, from, rows) : NULL;

	for (unsigned i = 1; i < from->field_count; i++) {
		struct field *f = &from->fields[i], *copy;

		if (f->place == PLACE_RECORD)
			copy = table_set(to, f->name, column_get(&f->column, 0));
		else if (f->place == PLACE_RUN)
			copy = select_runs(to, from, f, rows);
		else if (f->place == PLACE_ROW)
			copy = table_add(to, f->name, f->place,
					 column_pick(&to->arena, &f->column, rows, count));
		else
			copy = table_add(to, f->name, f->place,
					 column_pick(&to->arena, &f->column, entries, to->entries));
		copy->hint = f->hint;
	}
}

struct table *table_chosen(struct table *t, const uint8_t *selected, struct table *spare)
{
	if (!selected)
		return t;
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, t->rows), count = 0;

	for (uint32_t row = 0; row < t->rows; row++) {
		rows[count] = row;
		count += selected[row];
	}
	if (!count || count == t->rows)
		return count ? t : NULL;
	table_select(spare, t, rows, count);
	return spare;
}
