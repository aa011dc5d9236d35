/* Parses an expression, and holds its value over a table to the one worked out row by row. */
#include "expr/math.h"
#include "expr/table.h"

#include <math.h>

enum { ROWS = 300, ENTRIES = 12, RUNS = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* a and b go by entry, c and d by run, and e and f by row; k is constant. */
static void fill(struct table *t)
{
	static const uint32_t runs[RUNS] = { 100, 0, ROWS - 100 };
	const struct value items[] = { value_string("load"), value_uint(1) };
	struct value small[ROWS], any[ROWS];
	uint16_t index[ROWS];

	table_reset(t, "flow", ROWS);
	const struct value odd[] = {
		value_absent(),		value_bool(true),	value_uint(0),
		value_uint(UINT64_MAX), value_int(INT64_MIN),	value_int(-1),
		value_float(-0.5),	value_float(NAN),	value_float(1e308),
		value_string("/bin/a"), value_bin("\xff\0", 2), value_array(items, 2, &t->arena),
	};

	for (unsigned row = 0; row < ROWS; row++) {
		index[row] = (uint16_t)(row * 7 % (ENTRIES - 1) + 1);
		small[row] = row % 9 == 2 ? value_absent() : value_uint(60 + row % 7);
		any[row] = odd[row / 2 % COUNT_OF(odd)];
	}
	table_set_index(t, index, ENTRIES);
	table_add_values(t, "a", PLACE_ENTRY, odd);
	table_add_values(t, "b", PLACE_ENTRY, small)->hint = HINT_HEX;
	table_add_runs(t, "c", column_of_values(&t->arena, odd + 3, RUNS), runs);
	table_add_runs(t, "d", column_of_values(&t->arena, small, RUNS), runs)->hint = HINT_TIME;
	table_add_values(t, "e", PLACE_ROW, any);
	table_add_values(t, "f", PLACE_ROW, small);
	table_set(t, "k", value_uint(63));
}

static void check(struct expr *e, struct table *t)
{
	struct expr_column column = expr_column_of_rows(e, t);
	const uint8_t *truth = expr_test_rows(e, t);
	struct value inputs[EXPR_INPUTS_MAX], before = value_absent();

	for (uint32_t row = 0; row < ROWS; row++) {
		for (size_t i = 0; i < e->inputs.len; i++)
			inputs[i] = table_get(t, e->inputs.at[i].name, row);
		struct value v = expr_eval(e, inputs);

		if (!value_same(v, expr_column_get(&column, row)) ||
		    truth[row] != expr_is_true(v) || (v.kind == VALUE_INT && v.i >= 0) ||
		    expr_order(v, before) != -expr_order(before, v) ||
		    !expr_order(v, before) != value_same(v, before))
			abort();
		before = v;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *source = xmemdup(data, size);
	struct table *t = table_new();
	struct expr_error err;

	fill(t);
	for (enum expr_syntax syntax = EXPR_ONE; syntax <= EXPR_SORT_KEYS; syntax++) {
		struct expr_list list = { 0 };

		if (!expr_parse(&list, source, syntax, &err)) {
			if (syntax == EXPR_COLUMNS)
				check(list.at[list.len - 1], t);
		} else if (err.at > strlen(source) || !err.text[0]) {
			abort();
		}
		expr_list_free(&list);
	}
	table_free(t);
	free(source);
	return 0;
}
