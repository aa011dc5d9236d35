#include "window.h"

#include "expr/math.h"

struct lane {
	uint64_t matches, after_left;
	/* Rows since the last one chosen, of earlier tables and of the one in hand. */
	struct backlog passed;
	struct row_list passed_here;
	/* The same for chosen rows, while later matches may still push them out. */
	struct backlog chosen;
	struct row_list chosen_here;
};

static bool holds_back(const struct window *w)
{
	return w->last != WINDOW_ALL;
}

static struct need need_of_chosen(const struct window *w)
{
	return (struct need){ w->last, w->last ? w->before : 0 };
}

static int choose_rows_before(struct window *w, struct lane *lane, struct table *t,
			      struct writer *out, struct error *err)
{
	struct row_list *chosen = holds_back(w) ? &lane->chosen_here : &w->chosen;
	size_t here = MIN(lane->passed_here.len, w->before);

	if (lane->passed.pieces.len) {
		backlog_trim(&lane->passed, (struct need){ .rows = w->before - here });
		if (holds_back(w)) {
			backlog_move(&lane->chosen, &lane->passed);
		} else {
			rows_write(chosen, t, w->scratch, out);
			if (backlog_write(&lane->passed, out, err))
				return -1;
		}
	}
	for (size_t i = lane->passed_here.len - here; i < lane->passed_here.len; i++)
		VEC_PUSH(chosen, lane->passed_here.at[i]);
	lane->passed_here.len = 0;
	return 0;
}

/* The first row that can still matter, where a table alone has all the last matches. */
static uint32_t first_needed_row(const struct window *w, const struct table *t,
				 const uint8_t *matches)
{
	uint32_t row = t->rows;

	if (!holds_back(w) || w->per.len || w->first != WINDOW_ALL)
		return 0;
	for (uint64_t left = w->last; row && left;)
		left -= matches[--row];
	return row - (uint32_t)MIN(row, w->before);
}

static int hold_rest(struct window *w, struct lane *lane, struct table *t, struct error *err)
{
	if (lane->passed_here.len && backlog_add(&lane->passed, (struct need){ .rows = w->before },
						 &lane->passed_here, t, w->scratch, err))
		return -1;
	if (lane->chosen_here.len &&
	    backlog_add(&lane->chosen, need_of_chosen(w), &lane->chosen_here, t, w->scratch, err))
		return -1;
	/* With many lanes, lists that each kept their largest size would add up. */
	if (w->per.len) {
		VEC_FREE(&lane->passed_here);
		VEC_FREE(&lane->chosen_here);
	}
	return 0;
}

int window_table(struct window *w, struct table *t, const uint8_t *matches, struct writer *out,
		 struct error *err)
{
	struct row_groups c = expr_classes(t, w->per.at, w->per.len);
	struct expr_parts parts = expr_parts(&w->groups, &w->per, t, &c, NULL);
	const uint16_t *class_of = c.count > 1 ? row_groups_of_rows(t, &c) : NULL;

	while (w->lanes.len < keyset_count(&w->groups.set))
		VEC_PUSH(&w->lanes, (struct lane){ 0 });
	struct lane *lane = &w->lanes.at[parts.group[parts.of_class[0]]];

	for (uint32_t row = first_needed_row(w, t, matches); row < t->rows; row++) {
		if (class_of)
			lane = &w->lanes.at[parts.group[parts.of_class[class_of[row]]]];
		struct row_list *chosen = holds_back(w) ? &lane->chosen_here : &w->chosen;

		if (matches[row] && lane->matches < w->first) {
			if (w->before && choose_rows_before(w, lane, t, out, err))
				return -1;
			VEC_PUSH(chosen, row | ROW_IS_MATCH);
			lane->matches++;
			lane->after_left = w->after;
		} else if (lane->after_left) {
			VEC_PUSH(chosen, row);
			lane->after_left--;
		} else if (w->before && lane->matches < w->first) {
			VEC_PUSH(&lane->passed_here, row);
		}
	}
	rows_write(&w->chosen, t, w->scratch, out);
	for (uint32_t part = 0; part < parts.count; part++)
		if (parts.rows[part] && hold_rest(w, &w->lanes.at[parts.group[part]], t, err))
			return -1;
	return 0;
}

bool window_is_done(const struct window *w)
{
	return !w->per.len && w->lanes.len && w->lanes.at[0].matches == w->first &&
	       !w->lanes.at[0].after_left;
}

void window_break(struct window *w)
{
	VEC_EACH(lane, &w->lanes) {
		backlog_free(&lane->passed);
		lane->after_left = 0;
	}
}

struct lane_order {
	const struct window *window;
	struct value *a, *b; /* room for the keys of a lane */
};

static int compare_lanes(const void *left, const void *right, void *arg)
{
	const struct lane_order *o = arg;
	size_t keys = o->window->per.len;
	int order = 0;

	expr_groups_keys(&o->window->groups, *(const uint32_t *)left, o->a, keys);
	expr_groups_keys(&o->window->groups, *(const uint32_t *)right, o->b, keys);
	for (size_t i = 0; i < keys && !order; i++)
		order = expr_order(o->a[i], o->b[i]);
	return order;
}

int window_finish(struct window *w, struct writer *out, struct error *err)
{
	struct value *keys = xcalloc(w->per.len, 2 * sizeof(*keys));
	uint32_t *order = xcalloc(w->lanes.len, sizeof(*order));
	int status = 0;

	for (uint32_t i = 0; i < w->lanes.len; i++)
		order[i] = i;
	qsort_r(order, w->lanes.len, sizeof(*order), compare_lanes,
		&(struct lane_order){ w, keys, keys + w->per.len });
	for (size_t i = 0; i < w->lanes.len && !status; i++) {
		struct backlog *chosen = &w->lanes.at[order[i]].chosen;

		backlog_trim(chosen, need_of_chosen(w));
		status = backlog_write(chosen, out, err);
	}
	free(keys);
	free(order);
	return status;
}

void window_free(struct window *w)
{
	VEC_EACH(lane, &w->lanes) {
		backlog_free(&lane->passed);
		backlog_free(&lane->chosen);
		VEC_FREE(&lane->passed_here);
		VEC_FREE(&lane->chosen_here);
	}
	VEC_FREE(&w->lanes);
	VEC_FREE(&w->chosen);
	expr_groups_free(&w->groups);
	expr_list_free(&w->per);
	table_free(w->scratch);
}
