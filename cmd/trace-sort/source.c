#include "source.h"

#include "expr/table.h"
#include "stream/reorder.h"

static const void *keep(struct arena *copies, const void *bytes, size_t len)
{
	return copies ? arena_copy(copies, bytes, len) : bytes;
}

static const struct value *keep_values(struct arena *copies, struct arena *list,
				       const struct value *values, uint32_t count)
{
	if (!copies)
		return values;
	struct value *kept = ARENA_ARRAY(list, struct value, count);

	for (uint32_t i = 0; i < count; i++)
		kept[i] = i && value_same(values[i], values[i - 1]) ? kept[i - 1]
								    : value_copy(values[i], copies);
	return kept;
}

static struct column keep_column(struct arena *copies, struct column c)
{
	if (c.width)
		c.data = keep(copies, c.data, (size_t)c.count * c.width);
	if (c.dict)
		c.dict = keep_values(copies, copies, c.dict, c.dict_len);
	return c;
}

static const struct value *keys_of(struct table *t, const struct expr_list *keys,
				   struct arena *copies)
{
	struct value *all =
		ARENA_ARRAY(copies ? copies : &t->arena, struct value, t->rows * keys->len);
	struct row_groups rows = expr_row_classes(t);

	for (size_t i = 0; i < keys->len; i++) {
		struct expr_column column = expr_column(keys->at[i], t, &rows);

		column.values = keep_values(copies, &t->arena, column.values, column.count);
		for (uint32_t row = 0; row < t->rows; row++)
			all[row * keys->len + i] = expr_column_get(&column, row);
	}
	return all;
}

struct source *source_of(struct table *t, const struct expr_list *keys, struct arena *copies)
{
	struct arena *arena = copies ? copies : &t->arena;
	struct source *s = arena_alloc(arena, sizeof(*s));
	size_t slot_bytes = t->rows * sizeof(uint16_t);
	const uint16_t *index = t->entries ? keep(copies, table_index(t), slot_bytes) : NULL;

	*s = (struct source){ .type = keep(copies, t->type, strlen(t->type)),
			      .rows = t->rows,
			      .field_count = t->field_count - 1,
			      .fields = ARENA_ARRAY(arena, struct source_field, t->field_count - 1),
			      .keys = keys_of(t, keys, copies) };
	for (unsigned i = 0; i < s->field_count; i++) {
		struct field *f = &t->fields[i + 1];

		s->fields[i] =
			(struct source_field){ .name = keep(copies, f->name, strlen(f->name)),
					       .hint = field_hint(f),
					       .constant = f->place == PLACE_RECORD,
					       .column = keep_column(copies, f->column) };
		s->too_deep |= !reorder_fits_column(f);
		if (f->place == PLACE_ENTRY)
			s->fields[i].slots = index;
		else if (f->place == PLACE_RUN)
			s->fields[i].slots = keep(copies, field_slots(t, f), slot_bytes);
	}
	return s;
}
