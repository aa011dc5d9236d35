/*
 * Marks the ranges that the trace has contradicted.
 *
 * Between two addresses the trace has only atoms, which we match with the image's branches. If the
 * image is not the code that ran, that shows only at the second address, and any range since the
 * first may be wrong. So a row is UNCONFIRMED until the next address, and cannot be written yet:
 *
 *     written          parked        the table that waits     the row buffer
 *   ------------|+++++++++++++++++|++++++++++++++++++++++++|++++++++++++++
 *               ^ unconfirmed_from
 *
 * Nearly every table ends in a few such rows, and the next address comes at once. So a full table
 * just WAITS, and is not copied. If the next one fills up too, or the part ends, the
 * unconfirmed rows are PARKED with the output, which bounds their memory and can hand them from one
 * worker to another. The verdict RELEASES them, marked or not. Parking ends a table early, so the
 * usual few rows at the end of a part are CARRIED in its state instead (flow.c). Either way they
 * come out at the start of the part that decides them, so workers cannot change the order.
 */
#include "cs/flow/internal.h"

void flow_mark_suspect(struct table *t, const struct flow_span *spans, size_t count, uint64_t first)
{
	static const struct value values[] = { { 0 }, { VALUE_BOOL, .u = 1 } };
	struct field *kind = table_field(t, "kind");
	uint16_t *marks = arena_zero(&t->arena, t->rows * sizeof(*marks));
	uint32_t *runs = ARENA_ARRAY(&t->arena, uint32_t, t->rows), run_count = 0;

	/* Events come straight from the trace, so they are true wherever the code led. */
	for (const struct flow_span *s = spans; s < spans + count; s++)
		for (uint64_t row = MAX(s->from, first); row < MIN(s->to, first + t->rows); row++)
			marks[row - first] =
				value_is(field_get(t, kind, (uint32_t)(row - first)), "range");
	for (uint32_t row = 0, end; row < t->rows; row = end) {
		for (end = row + 1; end < t->rows && marks[end] == marks[row];)
			end++;
		marks[run_count] = marks[row];
		runs[run_count++] = end - row;
	}
	table_add_runs(t, "suspect",
		       column_of_codes(&t->arena, marks, run_count, values, COUNT_OF(values)),
		       runs);
}

/* Writes the table that waits, whose first row has this number. All its rows have their verdict. */
static void write_table(struct flow *f, uint64_t first)
{
	if (f->suspects.len)
		flow_mark_suspect(f->table, f->suspects.at, f->suspects.len, first);
	f->output.write(f->output.arg, f->table);
	/* Only the newest span can reach into the row buffer. */
	if (f->suspects.len && f->suspects.at[f->suspects.len - 1].to > f->rows_flushed) {
		f->suspects.at[0] = f->suspects.at[f->suspects.len - 1];
		f->suspects.len = 1;
	} else {
		f->suspects.len = 0;
	}
}

void flow_offer_table(struct flow *f)
{
	f->table_waits = f->unconfirmed_from < f->rows_flushed;
	if (!f->table_waits)
		write_table(f, f->rows_flushed - f->table->rows);
}

void flow_park(struct flow *f)
{
	struct table *t = f->table;

	if (!f->table_waits)
		return;
	uint64_t first = f->rows_flushed - t->rows;

	f->table_waits = false;
	f->state->has_parked = true;
	if (f->unconfirmed_from <= first) {
		f->output.park(f->output.arg, t);
		return;
	}
	uint32_t confirmed = (uint32_t)(f->unconfirmed_from - first), rest = t->rows - confirmed;
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, rest);

	for (uint32_t i = 0; i < rest; i++)
		rows[i] = confirmed + i;
	table_select(f->unconfirmed, t, rows, rest);
	table_truncate(t, confirmed);
	write_table(f, first);
	f->output.park(f->output.arg, f->unconfirmed);
}

static void release(struct flow *f, bool suspect)
{
	if (f->state->has_parked)
		f->output.release(f->output.arg, suspect);
	if (f->table_waits)
		write_table(f, f->rows_flushed - f->table->rows);
	f->state->has_parked = f->table_waits = false;
}

void flow_confirm_rows(struct flow *f, uint32_t count)
{
	if (UNLIKELY(f->state->has_parked | f->table_waits))
		release(f, false);
	f->unconfirmed_from = f->rows_flushed + count;
}

void flow_contradict_rows(struct flow *f)
{
	uint64_t end = f->rows_flushed + f->rows->count;

	if (f->unconfirmed_from < end && !f->config->summary)
		VEC_PUSH(&f->suspects, (struct flow_span){ f->unconfirmed_from, end });
	release(f, true);
	f->unconfirmed_from = end;
}
