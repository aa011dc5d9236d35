#include "table/column_reader.h"

#include "base/hash.h"

uint64_t scalar_of_text(void *strings, struct value v)
{
	return value_is_text(v) ? keyset_add(strings, v.s, v.len, NULL) : UNKNOWN;
}

static uint64_t scalar_of(const struct scalars *s, struct value v)
{
	if (s->meaning && v.kind != VALUE_ABSENT)
		return s->meaning(s->arg, v);
	return v.kind == VALUE_BOOL ? v.u : value_uint_or(v, UNKNOWN);
}

static const uint64_t *meanings_of(const struct scalars *s, const struct column *c)
{
	bool has_nil = c->has_nil && c->nil >> 8 * c->width == 0;
	size_t codes = MAX(c->dict_len, has_nil ? c->nil + 1 : 0);
	uint64_t *of_code = ARENA_ARRAY(&s->table->arena, uint64_t, codes);

	for (uint32_t code = 0; code < c->dict_len; code++)
		of_code[code] = scalar_of(s, c->dict[code]);
	if (has_nil)
		of_code[c->nil] = UNKNOWN;
	return of_code;
}

static void open_one(struct scalars *s, struct table *t, const struct scalars_wish *wish, void *arg)
{
	struct field *f = table_field(t, wish->name);

	s->table = t;
	s->field = f;
	s->meaning = wish->meaning;
	s->arg = arg;
	s->of_code = NULL;
	if (!f || f->place == PLACE_RECORD) {
		uint64_t all = scalar_of(s, field_get(t, f, 0));

		for (size_t k = 0; k < MIN(t->rows, SCALARS_AT_ONCE); k++)
			s->at[k] = all;
	} else if (f->place == PLACE_ENTRY && f->column.dict &&
		   (f->column.width == 1 || f->column.width == 2)) {
		s->of_code = meanings_of(s, &f->column);
	}
}

struct classes scalars_open(struct scalars *all, struct table *t, const struct scalars_wish *wishes,
			    size_t count, void *arg)
{
	struct field **fields = ARENA_ARRAY(&t->arena, struct field *, count);

	for (size_t i = 0; i < count; i++) {
		open_one(&all[i], t, &wishes[i], arg);
		fields[i] = all[i].field;
	}
	return table_classes(t, fields, count);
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

WIDE_LOOPS static void read_entries(struct scalars *s, size_t first, size_t count)
{
	struct column c = s->field->column;

	c.data += first * c.width;
	if (c.width == 1)
		read_codes(c, 1, s->of_code, count, s->at);
	else if (c.width == 2)
		read_codes(c, 2, s->of_code, count, s->at);
	else if (c.width == 4)
		read_codes(c, 4, NULL, count, s->at);
	else
		read_codes(c, 8, NULL, count, s->at);
}

void scalars_read(struct scalars *s, const struct classes *classes, uint32_t first, uint32_t count)
{
	struct field *f = s->field;

	if (!f || f->place == PLACE_RECORD)
		return;
	if (classes->place == PLACE_ENTRY && (s->of_code || (!f->column.dict && !s->meaning)) &&
	    classes->entry[first + count - 1] - classes->entry[first] == count - 1) {
		read_entries(s, classes->entry[first], count);
		return;
	}
	for (uint32_t k = 0; k < count; k++)
		s->at[k] = scalar_of(s, class_get(s->table, classes, f, first + k));
}
