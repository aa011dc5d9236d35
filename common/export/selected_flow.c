/* The flow rows that were selected, in the order in which they came. They wait in a spool. */
#include "analysis/flow_reader.h"
#include "export/stack_formats.h"
#include "stream/spool.h"

enum { SPOOL_MEMORY = 16 << 20 };

/* Instructions, by their positions in the section's rows. */
struct interval {
	uint64_t from, to;
};

struct selected_flow {
	struct call_sink sink;
	struct writer *out;
	struct spool tables;
	VEC(struct interval) intervals;
	struct table *chosen;

	/* While the tables are read back. */
	uint64_t position;
	size_t next;
};

static void ran(struct call_sink *s, const struct call_thread *t, const struct call_run *run)
{
	struct selected_flow *f = (struct selected_flow *)s;

	if (!t->is_selected)
		return;
	if (f->intervals.len && f->intervals.at[f->intervals.len - 1].to == run->position)
		f->intervals.at[f->intervals.len - 1].to += run->insns;
	else
		VEC_PUSH(&f->intervals,
			 ((struct interval){ run->position, run->position + run->insns }));
}

static int keep_rows(struct call_sink *s, struct table *t, const uint8_t *selected,
		     struct error *err)
{
	(void)selected;
	return spool_add(&((struct selected_flow *)s)->tables, t, err);
}

static uint64_t *insns_of_groups(struct flow_reader *r, unsigned fields)
{
	uint64_t *insns = ARENA_ARRAY(&r->table->arena, uint64_t, r->groups.count);

	for (uint32_t first = 0; first < r->groups.count; first += FLOW_BATCH) {
		uint32_t count = MIN(r->groups.count - first, FLOW_BATCH);

		flow_reader_read(r, fields, first, count);
		for (uint32_t k = 0; k < count; k++) {
			bool has_insns = FLOW_AT(r, KIND, k) <= FLOW_KIND_Q &&
					 FLOW_AT(r, INSNS, k) != UNKNOWN;

			insns[first + k] = has_insns ? FLOW_AT(r, INSNS, k) : 0;
		}
	}
	return insns;
}

/* A row goes with its first instruction, or if it has none, with the one before it. */
static int write_table(void *arg, struct table *t, struct error *err)
{
	const unsigned fields = FLOW_WANT(KIND) | FLOW_WANT(INSNS);
	struct selected_flow *f = arg;
	struct flow_reader reader;
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, t->rows), count = 0;

	flow_reader_open(&reader, t, fields, NULL);
	const uint64_t *insns = insns_of_groups(&reader, fields);
	const uint16_t *group_of = flow_reader_groups_of_rows(&reader);

	for (uint32_t row = 0; row < t->rows; row++) {
		uint64_t at = f->position - (!insns[group_of[row]] && f->position);

		while (f->next < f->intervals.len && f->intervals.at[f->next].to <= at)
			f->next++;
		if (f->next < f->intervals.len && f->intervals.at[f->next].from <= at)
			rows[count++] = row;
		f->position += insns[group_of[row]];
	}
	if (count && count < t->rows)
		table_select(f->chosen, t, rows, count);
	if (count)
		writer_table(f->out, count < t->rows ? f->chosen : t);
	return writer_status(f->out, err);
}

static int by_position(const void *a, const void *b)
{
	return COMPARE(((const struct interval *)a)->from, ((const struct interval *)b)->from);
}

static int write_rows(struct call_sink *s, struct error *err)
{
	struct selected_flow *f = (struct selected_flow *)s;

	VEC_SORT(&f->intervals, by_position);
	f->position = f->next = 0;
	int status = spool_each(&f->tables, write_table, f, err);

	spool_clear(&f->tables);
	VEC_FREE(&f->intervals);
	return status;
}

static void ignore_begin(struct call_sink *s, const struct call_capture *capture)
{
	(void)s;
	(void)capture;
}

static void ignore_enter(struct call_sink *s, const struct call_thread *t,
			 const struct call_scope *scope, const struct call_place *at,
			 enum call_via via)
{
	(void)s;
	(void)t;
	(void)scope;
	(void)at;
	(void)via;
}

static void ignore_leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	(void)s;
	(void)t;
	(void)until;
}

static void close_sink(struct call_sink *s)
{
	struct selected_flow *f = (struct selected_flow *)s;

	spool_clear(&f->tables);
	table_free(f->chosen);
	free(f);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct selected_flow *f = xcalloc(1, sizeof(*f));

	f->sink = (struct call_sink){ ignore_begin, ignore_enter, ignore_leave, .close = close_sink,
				      .ran = ran };
	f->out = to->rows;
	f->tables.memory = SPOOL_MEMORY;
	f->chosen = table_new();
	return &f->sink;
}

const struct stack_format stack_format_flow = { open_sink, .is_stream = true,
						.keep_rows = keep_rows, .write_rows = write_rows };
