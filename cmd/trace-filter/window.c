#include "window.h"

#include "backlog.h"

#include "expr/key_groups.h"
#include "expr/math.h"

/*
 * The state of one key group of --per. Without that option, all rows are one. With --each-run
 * there is only one state, which is that of the current run.
 */
struct group_state {
	uint64_t matches, after_left;
	/* The rows since the last one chosen: those of earlier tables, and of the current one. */
	struct backlog passed;
	struct row_list passed_here;
	/* The same for chosen rows, while later matches may still push them out. */
	struct backlog chosen;
	struct row_list chosen_here;
};

struct window {
	struct window_options options;
	struct key_groups groups;
	VEC(struct group_state) states;
	uint32_t run_group;	/* the key group of the current run */
	struct row_list chosen; /* of the current table, to be written now */
	struct backlog_store store;
	struct table *scratch;
};

struct window *window_new(const struct window_options *options)
{
	struct window *w = xmalloc(sizeof(*w));

	*w = (struct window){ *options, .scratch = table_new() };
	return w;
}

static bool holds_back(const struct window *w)
{
	return w->options.last != WINDOW_ALL;
}

static struct backlog_need need_of_chosen(const struct window *w)
{
	return (struct backlog_need){ w->options.last, w->options.last ? w->options.before : 0 };
}

static struct backlog_need need_of_passed(const struct window *w)
{
	return (struct backlog_need){ .rows = w->options.before };
}

static int choose_rows_before(struct window *w, struct group_state *state, struct table *t,
			      struct writer *out, struct error *err)
{
	struct row_list *chosen = holds_back(w) ? &state->chosen_here : &w->chosen;
	size_t here = MIN(state->passed_here.len, w->options.before);

	if (state->passed.tables.len) {
		backlog_trim(&state->passed,
			     (struct backlog_need){ .rows = w->options.before - here });
		if (holds_back(w)) {
			backlog_move(&state->chosen, &state->passed);
		} else {
			row_list_write(chosen, t, w->scratch, out);
			if (backlog_write(&state->passed, out, err))
				return -1;
		}
	}
	for (size_t i = state->passed_here.len - here; i < state->passed_here.len; i++)
		VEC_PUSH(chosen, state->passed_here.at[i]);
	state->passed_here.len = 0;
	return 0;
}

/*
 * Under --last, the earlier of these rows cannot matter if the later ones have enough matches
 * alone, or if there is no match among them or just before.
 */
static uint32_t first_needed_row(const struct window *w, const struct group_state *state,
				 const uint8_t *matches, uint32_t first, uint32_t end)
{
	uint32_t row = end;

	if (!holds_back(w) || w->options.first != WINDOW_ALL)
		return first;
	if (state->after_left || memchr(matches + first, 1, end - first))
		for (uint64_t left = w->options.last; row > first && left;)
			left -= matches[--row];
	return row - (uint32_t)MIN(row - first, w->options.before);
}

/* At the end of a table, keeps the rows of it that may still be wanted. */
static int hold_rest(struct window *w, struct group_state *state, struct table *t,
		     struct error *err)
{
	if (state->passed_here.len && backlog_add(&state->passed, &w->store, need_of_passed(w),
						  &state->passed_here, t, w->scratch, err))
		return -1;
	if (state->chosen_here.len && backlog_add(&state->chosen, &w->store, need_of_chosen(w),
						  &state->chosen_here, t, w->scratch, err))
		return -1;
	/* With many key groups, lists that each kept their largest size would add up. */
	if (w->states.len > 1) {
		VEC_FREE(&state->passed_here);
		VEC_FREE(&state->chosen_here);
	}
	return 0;
}

/* Writes what is held for --last, once no more rows can come for this state. */
static int write_held(struct window *w, struct group_state *state, struct writer *out,
		      struct error *err)
{
	backlog_trim(&state->chosen, need_of_chosen(w));
	backlog_trim(&state->passed,
		     w->options.keep_end ? need_of_passed(w) : (struct backlog_need){ 0 });
	backlog_move(&state->chosen, &state->passed);
	return backlog_write(&state->chosen, out, err);
}

static void choose_end_of(struct window *w, struct row_list *rows, struct backlog_need need)
{
	row_list_trim(rows, need);
	VEC_EACH(row, rows)
		VEC_PUSH(&w->chosen, *row);
	rows->len = 0;
}

static int end_run(struct window *w, struct table *t, struct writer *out, struct error *err)
{
	struct group_state *state = w->states.at;

	state->matches = state->after_left = 0;
	if (state->chosen.tables.len || state->passed.tables.len)
		return hold_rest(w, state, t, err) || write_held(w, state, out, err) ? -1 : 0;
	/* All of the run is in this table, so it can go out together with its neighbours. */
	choose_end_of(w, &state->chosen_here, need_of_chosen(w));
	choose_end_of(w, &state->passed_here,
		      w->options.keep_end ? need_of_passed(w) : (struct backlog_need){ 0 });
	return 0;
}

/* The plain case needs no look at neighbours. A table of only matches goes out as it came. */
static void write_matches(struct window *w, struct table *t, const uint8_t *matches,
			  struct writer *out)
{
	uint32_t rows = t->rows, count = 0;

	if (!memchr(matches, 0, rows)) {
		writer_table(out, t);
	} else if (memchr(matches, 1, rows)) {
		VEC_RESERVE(&w->chosen, rows);
		for (uint32_t row = 0, *chosen = w->chosen.at; row < rows; row++) {
			chosen[count] = row;
			count += matches[row];
		}
		w->chosen.len = count;
		row_list_write(&w->chosen, t, w->scratch, out);
	}
}

/* The key group of this row. `end` is set past the rows of that group that follow it. */
static uint32_t run_from(const struct table *t, const struct key_parts *parts,
			 const uint16_t *row_group_of, uint32_t row, uint32_t *end)
{
	uint32_t part = parts->of_row_group[row_group_of ? row_group_of[row] : 0];

	if (!row_group_of)
		row = t->rows;
	while (row < t->rows && parts->of_row_group[row_group_of[row]] == part)
		row++;
	*end = row;
	return parts->key_group[part];
}

/* Takes consecutive rows of one key group. */
static int take_rows(struct window *w, struct group_state *state, struct table *t,
		     const uint8_t *matches, uint32_t row, uint32_t end, struct writer *out,
		     struct error *err)
{
	struct row_list *chosen = holds_back(w) ? &state->chosen_here : &w->chosen;

	for (row = first_needed_row(w, state, matches, row, end); row < end; row++) {
		if (matches[row] && state->matches < w->options.first) {
			if (w->options.before && choose_rows_before(w, state, t, out, err))
				return -1;
			VEC_PUSH(chosen, row | ROW_IS_MATCH);
			state->matches++;
			state->after_left = w->options.after;
		} else if (state->after_left) {
			VEC_PUSH(chosen, row);
			state->after_left--;
		} else if (w->options.before &&
			   (state->matches < w->options.first || w->options.keep_end)) {
			VEC_PUSH(&state->passed_here, row);
		}
	}
	return 0;
}

int window_table(struct window *w, struct table *t, const uint8_t *matches, struct writer *out,
		 struct error *err)
{
	if (!w->options.before && !w->options.after && w->options.first == WINDOW_ALL &&
	    !holds_back(w)) {
		write_matches(w, t, matches, out);
		return 0;
	}
	struct row_groups row_groups = expr_row_groups(t, w->options.per.at, w->options.per.len);
	struct key_parts parts =
		key_groups_split(&w->groups, &w->options.per, t, &row_groups, NULL);
	const uint16_t *row_group_of =
		row_groups.count > 1 ? row_groups_of_rows(t, &row_groups) : NULL;

	while (w->states.len < (w->options.each_run ? 1 : key_groups_count(&w->groups)))
		VEC_PUSH(&w->states, (struct group_state){ 0 });
	for (uint32_t row = 0, end; row < t->rows; row = end) {
		uint32_t group = run_from(t, &parts, row_group_of, row, &end);
		struct group_state *state = &w->states.at[w->options.each_run ? 0 : group];

		if (w->options.each_run && group != w->run_group && end_run(w, t, out, err))
			return -1;
		w->run_group = group;
		if (take_rows(w, state, t, matches, row, end, out, err))
			return -1;
	}
	row_list_write(&w->chosen, t, w->scratch, out);
	if (w->options.each_run)
		return hold_rest(w, w->states.at, t, err);
	for (uint32_t part = 0; part < parts.count; part++)
		if (parts.rows[part] && hold_rest(w, &w->states.at[parts.key_group[part]], t, err))
			return -1;
	return 0;
}

bool window_is_done(const struct window *w)
{
	return !w->options.per.len && !w->options.keep_end && w->states.len &&
	       w->states.at[0].matches == w->options.first && !w->states.at[0].after_left;
}

void window_break(struct window *w)
{
	VEC_EACH(state, &w->states) {
		backlog_trim(&state->passed, (struct backlog_need){ 0 });
		state->after_left = 0;
	}
}

struct group_order {
	const struct window *window;
	struct value *a, *b; /* room for the keys of a key group */
};

static int compare_groups(const void *left, const void *right, void *arg)
{
	const struct group_order *o = arg;
	size_t keys = o->window->options.per.len;
	int order = 0;

	key_groups_get(&o->window->groups, *(const uint32_t *)left, o->a, keys);
	key_groups_get(&o->window->groups, *(const uint32_t *)right, o->b, keys);
	for (size_t i = 0; i < keys && !order; i++)
		order = expr_order(o->a[i], o->b[i]);
	return order;
}

int window_finish(struct window *w, struct writer *out, struct error *err)
{
	struct value *keys = xcalloc(w->options.per.len, 2 * sizeof(*keys));
	uint32_t *order = xcalloc(w->states.len, sizeof(*order));
	int status = 0;

	for (uint32_t i = 0; i < w->states.len; i++)
		order[i] = i;
	qsort_r(order, w->states.len, sizeof(*order), compare_groups,
		&(struct group_order){ w, keys, keys + w->options.per.len });
	for (size_t i = 0; i < w->states.len && !status; i++)
		status = write_held(w, &w->states.at[order[i]], out, err);
	VEC_EACH(state, &w->states) {
		backlog_trim(&state->passed, (struct backlog_need){ 0 });
		backlog_trim(&state->chosen, (struct backlog_need){ 0 });
		VEC_FREE(&state->passed.tables);
		VEC_FREE(&state->chosen.tables);
		VEC_FREE(&state->passed_here);
		VEC_FREE(&state->chosen_here);
	}
	w->states.len = 0;
	keyset_clear(&w->groups.set);
	free(keys);
	free(order);
	return status;
}
