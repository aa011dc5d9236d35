#include "expr/table.h"

#include "expr/internal.h"
#include "expr/math.h"

enum {
	BYTE_CODES = 256,
	SPLIT_HEIGHT_MAX = 12, /* each side that is tested alone takes memory for a column */
};

/* An expression's inputs in one table. Those that are the same in all rows have their value. */
struct binding {
	struct value values[EXPR_INPUTS_MAX];
	struct field *varying[EXPR_INPUTS_MAX];
	unsigned input_of[EXPR_INPUTS_MAX]; /* the place in `values` of each varying field */
	unsigned varying_count;
	struct expr *expr; /* NULL if the first input is the result */
	enum hint hint;
};

struct field *expr_field(const struct expr *e, struct table *t)
{
	if (expr_is_name(e))
		return table_field(t, e->inputs.at[e->root->detail].name);
	/* A column that trace-stat named `va & ~63` stands for the fields that it came from. */
	return e->inputs.len && e->text && streq(t->type, "stat") ? table_field(t, e->text) : NULL;
}

static void mark_inputs(const struct expr_node *n, bool *used)
{
	if (n->op == EXPR_INPUT)
		used[n->detail] = true;
	for (n = n->operands; n; n = n->next)
		mark_inputs(n, used);
}

static void bind(struct binding *b, struct expr *e, struct table *t)
{
	struct field *whole = expr_field(e, t);
	enum hint hints[EXPR_INPUTS_MAX];
	bool used[EXPR_INPUTS_MAX] = { false };

	mark_inputs(e->root, used);
	b->expr = whole ? NULL : e;
	b->varying_count = 0;
	for (unsigned i = 0; i < (whole ? 1 : e->inputs.len); i++) {
		if (!whole && !used[i])
			continue;
		struct field *f = whole ? whole : table_field(t, e->inputs.at[i].name);

		hints[i] = f ? field_hint(f) : hint_of_name(e->inputs.at[i].name);
		if (!f || f->place == PLACE_RECORD) {
			b->values[i] = field_get(t, f, 0);
		} else {
			b->varying[b->varying_count] = f;
			b->input_of[b->varying_count++] = i;
		}
	}
	b->hint = whole ? field_hint(whole) : expr_hint(e, hints);
}

static inline struct value result_of(struct binding *b)
{
	return b->expr ? expr_eval(b->expr, b->values) : b->values[0];
}

struct row_groups expr_row_groups(struct table *t, struct expr *const *exprs, size_t count)
{
	struct field *fields[TABLE_FIELDS_MAX + 1];
	bool listed[TABLE_FIELDS_MAX + 1] = { false };
	size_t used = 0;
	struct binding b;

	for (size_t i = 0; i < count; i++) {
		bind(&b, exprs[i], t);
		for (unsigned v = 0; v < b.varying_count; v++) {
			if (!listed[b.varying[v] - t->fields])
				fields[used++] = b.varying[v];
			listed[b.varying[v] - t->fields] = true;
		}
	}
	return table_row_groups(t, fields, used);
}

static const uint32_t *widen(struct table *t, const uint16_t *narrow, uint32_t count)
{
	uint32_t *wide = ARENA_ARRAY(&t->arena, uint32_t, count);

	for (uint32_t i = 0; i < count; i++)
		wide[i] = narrow[i];
	return wide;
}

/* The field's slot in each row group, or NULL if row group k has slot k. */
static const uint32_t *slots_of(struct table *t, const struct row_groups *groups, struct field *f)
{
	if (f->place == PLACE_ENTRY && groups->entry)
		return groups->place == PLACE_ENTRY && groups->count == t->entries ? NULL
										   : groups->entry;
	if (f->place == PLACE_RECORD)
		return arena_zero(&t->arena, groups->count * sizeof(uint32_t));
	if (f->place == PLACE_ROW)
		return groups->row;
	const uint16_t *of_row = field_slots(t, f);

	if (!groups->row)
		return widen(t, of_row, groups->count);
	uint32_t *slots = ARENA_ARRAY(&t->arena, uint32_t, groups->count);

	for (uint32_t k = 0; k < groups->count; k++)
		slots[k] = of_row[groups->row[k]];
	return slots;
}

/* Inlined once for each width, so that no loop has to ask for it. */
static inline void read_codes(uint32_t *restrict codes, struct column column, unsigned width,
			      const uint32_t *slots, size_t count)
{
	column.width = width;
	if (slots)
		for (size_t k = 0; k < count; k++)
			codes[k] = (uint32_t)column_code(&column, slots[k]);
	else
		for (size_t k = 0; k < count; k++)
			codes[k] = (uint32_t)column_code(&column, k);
}

WIDE_LOOPS static uint32_t *codes_of(struct table *t, const struct row_groups *groups,
				     struct field *f)
{
	const uint32_t *slots = slots_of(t, groups, f);
	uint32_t *codes = ARENA_ARRAY(&t->arena, uint32_t, groups->count);

	if (f->column.width == 0)
		read_codes(codes, f->column, 0, slots, groups->count);
	else if (f->column.width == 1)
		read_codes(codes, f->column, 1, slots, groups->count);
	else if (f->column.width == 2)
		read_codes(codes, f->column, 2, slots, groups->count);
	else
		read_codes(codes, f->column, 4, slots, groups->count);
	return codes;
}

const uint32_t *expr_field_codes(struct table *t, const struct row_groups *groups, struct field *f)
{
	return codes_of(t, groups, f);
}

/* How many codes the column can have, apart from nil. */
static uint32_t code_range(const struct column *column)
{
	if (column->width > 4)
		return UINT32_MAX;
	if (column->dict)
		return column->width ? column->dict_len : column->count;
	return column->width == 1 ? BYTE_CODES : UINT32_MAX;
}

/* For one varying field with few codes: works the expression out once for each code. */
static struct expr_column for_each_code(struct binding *b, struct table *t,
					const struct row_groups *groups)
{
	const struct column *column = &b->varying[0]->column;
	uint32_t range = code_range(column), *codes = codes_of(t, groups, b->varying[0]);
	struct value *input = &b->values[b->input_of[0]];
	bool nil_apart = column->has_nil && column->nil >= range;
	struct value *values = ARENA_ARRAY(&t->arena, struct value, range + nil_apart);

	for (uint32_t code = 0; code < range + nil_apart; code++) {
		if (code == range || (column->has_nil && code == column->nil))
			*input = value_absent();
		else
			*input =
				column->dict ? column->dict[code] : value_uint(column->base + code);
		values[code] = result_of(b);
	}
	if (nil_apart)
		for (uint32_t k = 0, count = groups->count; k < count; k++)
			codes[k] = MIN(codes[k], range);
	return (struct expr_column){ range + nil_apart, values, codes, b->hint };
}

/* `slots` is what slots_of gives for each varying field. */
static struct expr_column for_each(struct binding *b, struct table *t, uint32_t count,
				   const uint32_t *const *slots)
{
	struct value *values = ARENA_ARRAY(&t->arena, struct value, count);

	for (uint32_t k = 0; k < count; k++) {
		for (unsigned v = 0; v < b->varying_count; v++)
			b->values[b->input_of[v]] =
				column_get(&b->varying[v]->column, slots[v] ? slots[v][k] : k);
		values[k] = result_of(b);
	}
	return (struct expr_column){ count, values, NULL, b->hint };
}

/* Picks the way that needs the fewest evaluations. */
static struct expr_column for_each_row_group(struct binding *b, struct table *t,
					     const struct row_groups *groups)
{
	const uint32_t *slots[EXPR_INPUTS_MAX] = { NULL };

	if (b->varying_count == 1 && code_range(&b->varying[0]->column) < groups->count)
		return for_each_code(b, t, groups);
	if (b->varying_count == 1 && b->varying[0]->column.count < groups->count) {
		struct expr_column by_slot = for_each(b, t, b->varying[0]->column.count, slots);

		by_slot.pick = slots_of(t, groups, b->varying[0]);
		return by_slot;
	}
	if (!b->varying_count) {
		struct expr_column constant = for_each(b, t, 1, slots);

		constant.pick = arena_zero(&t->arena, groups->count * sizeof(uint32_t));
		return constant;
	}
	for (unsigned v = 0; v < b->varying_count; v++)
		slots[v] = slots_of(t, groups, b->varying[v]);
	return for_each(b, t, groups->count, slots);
}

struct expr_column expr_column(struct expr *e, struct table *t, const struct row_groups *groups)
{
	struct binding b;

	bind(&b, e, t);
	if (groups->place != PLACE_ROW || b.varying_count < 2)
		return for_each_row_group(&b, t, groups);
	/* Another expression may have forced single rows, where this one has larger row groups. */
	struct row_groups own = table_row_groups(t, b.varying, b.varying_count);
	struct expr_column column = for_each_row_group(&b, t, &own);

	if (own.place != PLACE_ROW)
		column.pick = widen(t, row_groups_of_rows(t, &own), t->rows);
	return column;
}

struct expr_column expr_column_of_rows(struct expr *e, struct table *t)
{
	return expr_column(e, t, &(struct row_groups){ .place = PLACE_ROW, .count = t->rows });
}

/* Tests one operand alone. Without a text, it cannot be taken for the name of a `stat` column. */
static uint8_t *test_operand(struct expr *e, struct expr_node *operand, struct table *t)
{
	struct expr_node *root = e->root;
	const char *text = e->text;

	e->root = operand;
	e->text = NULL;
	uint8_t *truth = expr_test_rows(e, t);

	e->root = root;
	e->text = text;
	return truth;
}

/* One side of && or || may need only a test for each entry, though the other needs one a row. */
static uint8_t *test_each_side(struct expr *e, struct table *t)
{
	bool either = e->root->op == EXPR_OR;
	uint8_t *left = test_operand(e, e->root->operands, t);
	size_t rows = t->rows;

	if (!memchr(left, !either, rows))
		return left;
	const uint8_t *right = test_operand(e, e->root->operands->next, t);

	for (size_t row = 0; row < rows; row++)
		left[row] = either ? left[row] | right[row] : left[row] & right[row];
	return left;
}

uint8_t *expr_test_rows(struct expr *e, struct table *t)
{
	struct row_groups groups = expr_row_groups(t, &e, 1);

	if (groups.place == PLACE_ROW && (e->root->op == EXPR_AND || e->root->op == EXPR_OR) &&
	    e->root->height <= SPLIT_HEIGHT_MAX && !expr_field(e, t))
		return test_each_side(e, t);
	struct expr_column column = expr_column(e, t, &groups);
	uint8_t *by_row_group = ARENA_ARRAY(&t->arena, uint8_t, groups.count);
	uint32_t trues = 0, rows = t->rows;

	for (uint32_t k = 0; k < groups.count; k++) {
		struct value v = expr_column_get(&column, k);
		bool truth = v.kind == VALUE_BOOL ? v.u : expr_is_true(v);

		by_row_group[k] = truth;
		trues += truth;
	}
	if (groups.place == PLACE_ROW)
		return by_row_group;
	uint8_t *of_row = ARENA_ARRAY(&t->arena, uint8_t, rows);

	if (!trues || trues == groups.count)
		return memset(of_row, trues != 0, rows);
	const uint16_t *row_group_of = row_groups_of_rows(t, &groups);

	for (uint32_t row = 0; row < rows; row++)
		of_row[row] = by_row_group[row_group_of[row]];
	return of_row;
}
