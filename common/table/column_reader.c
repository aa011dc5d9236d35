#include "table/column_reader.h"

uint64_t column_convert_text(void *strings, struct value v)
{
	return value_is_text(v) ? keyset_add(strings, v.s, v.len, NULL) : UNKNOWN;
}

static uint64_t number_of(const struct column_reader *reader, struct value v)
{
	if (reader->convert && v.kind != VALUE_ABSENT)
		return reader->convert(reader->arg, v);
	return v.kind == VALUE_BOOL ? v.u : value_uint_or(v, UNKNOWN);
}

static const uint64_t *numbers_of_codes(const struct column_reader *reader, const struct column *c)
{
	bool has_nil = c->has_nil && c->nil >> 8 * c->width == 0;
	size_t codes = MAX(c->dict_len, has_nil ? c->nil + 1 : 0);
	uint64_t *of_code = ARENA_ARRAY(&reader->table->arena, uint64_t, codes);

	for (uint32_t code = 0; code < c->dict_len; code++)
		of_code[code] = number_of(reader, c->dict[code]);
	if (has_nil)
		of_code[c->nil] = UNKNOWN;
	return of_code;
}

struct field *column_reader_open_one(struct column_reader *reader, struct table *t,
				     const struct column_request *request, void *arg)
{
	struct field *f = table_field(t, request->name);

	reader->table = t;
	reader->field = f;
	reader->convert = request->convert;
	reader->arg = arg;
	reader->of_code = NULL;
	if (!f || f->place == PLACE_RECORD) {
		uint64_t all = number_of(reader, field_get(t, f, 0));

		for (size_t k = 0; k < MIN(t->rows, COLUMN_READER_BATCH); k++)
			reader->at[k] = all;
	} else if (f->place == PLACE_ENTRY && f->column.dict &&
		   (f->column.width == 1 || f->column.width == 2)) {
		reader->of_code = numbers_of_codes(reader, &f->column);
	}
	return f;
}

struct row_groups column_reader_open(struct column_reader *all, struct table *t,
				     const struct column_request *requests, size_t count, void *arg)
{
	struct field **fields = ARENA_ARRAY(&t->arena, struct field *, count);

	for (size_t i = 0; i < count; i++)
		fields[i] = column_reader_open_one(&all[i], t, &requests[i], arg);
	return table_row_groups(t, fields, count);
}

/* Inlined for each width, so that the loops are plain. */
static inline __attribute__((always_inline)) void read_codes(struct column c, unsigned width,
							     const uint64_t *of_code, size_t count,
							     uint64_t *restrict to)
{
	c.width = width;
	if (of_code) {
		for (size_t k = 0; k < count; k++)
			to[k] = of_code[column_code(&c, k)];
		return;
	}
	for (size_t k = 0; k < count; k++) {
		uint64_t code = column_code(&c, k);

		to[k] = (c.base + code) | -(uint64_t)(c.has_nil & (code == c.nil));
	}
}

WIDE_LOOPS static void read_slots(struct column_reader *reader, size_t first, size_t count)
{
	struct column c = reader->field->column;

	c.data += first * c.width;
	/* Callers read many columns by turns, which the CPU does not foresee. */
	if (first + 2 * count <= c.count)
		prefetch_all(c.data + count * c.width, count * c.width);
	if (c.width == 1)
		read_codes(c, 1, reader->of_code, count, reader->at);
	else if (c.width == 2)
		read_codes(c, 2, reader->of_code, count, reader->at);
	else if (c.width == 4)
		read_codes(c, 4, NULL, count, reader->at);
	else
		read_codes(c, 8, NULL, count, reader->at);
}

void column_reader_read(struct column_reader *reader, const struct row_groups *groups,
			uint32_t first, uint32_t count)
{
	struct field *f = reader->field;

	if (!f || f->place == PLACE_RECORD)
		return;
	if (groups->place == PLACE_ENTRY &&
	    (reader->of_code || (!f->column.dict && !reader->convert)) &&
	    groups->entry[first + count - 1] - groups->entry[first] == count - 1) {
		read_slots(reader, groups->entry[first], count);
		return;
	}
	if (f->place == PLACE_ROW && !f->column.dict && !reader->convert) {
		read_slots(reader, first, count);
		return;
	}
	for (uint32_t k = 0; k < count; k++)
		reader->at[k] =
			number_of(reader, row_group_get(reader->table, groups, f, first + k));
}
