/*
 * The slices of time and the shared lines are known only after all rows, so the rows wait in a
 * spool for a second pass.
 */
#include "export/report/parts_internal.h"
#include "expr/table.h"
#include "stream/spool.h"

enum {
	SPOOL_MEMORY = 32 << 20,
	TABLE_ROWS = 500,
	CHART_ROWS = 10000,
	LINES_MAX = 20,
	LINE_ROWS = 200,
	SLICES_MIN = 25,
	SLICES_MAX = 120,
	SLICE_SAMPLES = 100, /* with fewer, a chart is mostly noise */
};

/* Four buckets for each power of two. */
#define LATENCY_BUCKET "cycles=bucket(lat_total, lat_total < 4 ? 1 : pow2(lat_total) / 4)"

enum part { TOP, SUMMARY, MEM, TLB, BRANCHES, SHARING, HISTOGRAM, SOURCES, LATENCY, PARTS };

struct samples {
	struct page_data *data;
	struct answer *answers[PARTS], *lines[LINES_MAX];
	char *recipes[PARTS];
	uint64_t count, first_time, last_time, slice;
	struct spool rows;
	struct expr_list in_shared_line;
	struct table *chosen;
};

static const char *const part_keys[PARTS] = { "top",	   "summary",  "mem",
					      "tlb",	   "branches", "sharing",
					      "histogram", "sources",  "latency" };

static void ask(struct samples *s, enum part part, const struct table_query *question,
		const char *recipe)
{
	s->answers[part] = answer_new(question, true, part == SHARING ? LINES_MAX : TABLE_ROWS);
	s->recipes[part] = xstrdup(recipe);
}

/* A chart is the table of `mem` by other keys. */
static void ask_for_chart(struct samples *s, enum part part, const char *keys)
{
	struct table_query question = question_mem;

	question.keys = keys;
	s->answers[part] = answer_new(&question, true, CHART_ROWS);
	s->recipes[part] = xasprintf("mem --by '%s'", keys);
}

struct samples *samples_new(struct page_data *d, bool by_latency)
{
	struct samples *s = xmalloc(sizeof(*s));

	*s = (struct samples){ d, .first_time = UNKNOWN, .rows.memory = SPOOL_MEMORY,
			       .chosen = table_new() };
	ask(s, TOP, by_latency ? &question_top_latency : &question_top_samples,
	    by_latency ? "top --weight latency" : "top");
	ask(s, SUMMARY, &question_summary, "summary");
	ask(s, MEM, &question_mem, "mem");
	ask(s, TLB, &question_tlb, "tlb");
	ask(s, BRANCHES, &question_branches, "branches");
	ask(s, SHARING, &question_sharing, "sharing");
	ask_for_chart(s, HISTOGRAM, LATENCY_BUCKET ",source");
	return s;
}

int samples_add(struct samples *s, struct table *t, struct error *err)
{
	struct field *time = table_field(t, "time");

	s->count += t->rows;
	for (uint32_t row = 0; time && row < t->rows; row++) {
		struct value v = field_get(t, time, row);

		s->first_time = MIN(s->first_time, value_uint_or(v, UNKNOWN));
		s->last_time = MAX(s->last_time, value_uint_or(v, 0));
	}
	for (size_t i = 0; i < SOURCES; i++)
		if (answer_add(s->answers[i], t, err))
			return -1;
	return spool_add(&s->rows, t, err);
}

/* The shortest of 1, 2 or 5 times a power of ten that cuts the span into fewer than `most`. */
static uint64_t slice_for(uint64_t span, uint64_t most)
{
	static const uint64_t steps[] = { 1, 2, 5 };

	for (uint64_t power = 1;; power *= 10)
		for (size_t i = 0; i < COUNT_OF(steps); i++)
			if (span / (steps[i] * power) < most)
				return steps[i] * power;
}

static void ask_over_time(struct samples *s)
{
	s->slice = slice_for(s->last_time - s->first_time,
			     MIN(MAX(s->count / SLICE_SAMPLES, SLICES_MIN), SLICES_MAX));
	char *slices = xasprintf("from=bucket(time, %" PRIu64 ")", s->slice);
	char *sources = xasprintf("%s,source", slices);

	ask_for_chart(s, SOURCES, sources);
	ask_for_chart(s, LATENCY, slices);
	free(sources);
	free(slices);
}

static uint64_t shared_line(const struct samples *s, size_t number)
{
	return value_uint_or(answer_get(s->answers[SHARING], "cache_line", number), 0);
}

static void ask_of_shared_lines(struct samples *s)
{
	struct table_query question = question_sharing_line;
	struct buf lines = { 0 };
	struct expr_error unused;

	for (size_t i = 0; i < answer_rows(s->answers[SHARING]); i++) {
		char *filter = question_line_filter(shared_line(s, i));

		question.filter = filter;
		s->lines[i] = answer_new(&question, true, LINE_ROWS);
		buf_printf(&lines, "%s%" PRIu64, i ? "," : "", shared_line(s, i));
		free(filter);
	}
	const char *list = buf_string(&lines);
	char *any = xasprintf("(va & ~63) in (%s) || (pa & ~63) in (%s)", list, list);

	if (lines.len)
		expr_parse(&s->in_shared_line, any, EXPR_ONE, &unused);
	free(any);
	buf_free(&lines);
}

static int add_again(void *arg, struct table *t, struct error *err)
{
	struct samples *s = arg;

	for (size_t i = SOURCES; i < PARTS && s->answers[i]; i++)
		if (answer_add(s->answers[i], t, err))
			return -1;
	if (!s->in_shared_line.len)
		return 0;
	t = table_chosen(t, expr_test_rows(*s->in_shared_line.at, t), s->chosen);
	for (size_t i = 0; t && i < LINES_MAX && s->lines[i]; i++)
		if (answer_add(s->lines[i], t, err))
			return -1;
	return 0;
}

static int finish_all(struct answer *const *answers, size_t count, struct error *err)
{
	for (size_t i = 0; i < count && answers[i]; i++)
		if (answer_finish(answers[i], err))
			return -1;
	return 0;
}

int samples_write(struct samples *s, size_t room, struct error *err)
{
	struct page_data *d = s->data;

	if (!s->count)
		return 0;
	if (finish_all(s->answers, SOURCES, err))
		return -1;
	if (s->first_time != UNKNOWN)
		ask_over_time(s);
	ask_of_shared_lines(s);
	if (spool_each(&s->rows, add_again, s, err) ||
	    finish_all(s->answers + SOURCES, PARTS - SOURCES, err) ||
	    finish_all(s->lines, LINES_MAX, err))
		return -1;
	/* The chart of sources is the largest by far, and the lines together are as large. */
	size_t share = room / (PARTS + 5);

	data_open(d, "spe", '{');
	data_number(d, "count", s->count);
	data_number(d, "slice", s->slice);
	for (size_t i = 0; i < PARTS && s->answers[i]; i++)
		answer_write(s->answers[i], d, part_keys[i], s->recipes[i],
			     i == SOURCES ? 3 * share : share);
	data_open(d, "lines", '[');
	for (size_t i = 0; i < LINES_MAX && s->lines[i]; i++) {
		char *recipe = xasprintf("sharing --line 0x%" PRIx64, shared_line(s, i));

		answer_write(s->lines[i], d, NULL, recipe, 3 * share / LINES_MAX);
		free(recipe);
	}
	data_close(d, ']');
	data_close(d, '}');
	return 0;
}

void samples_free(struct samples *s)
{
	for (size_t i = 0; i < PARTS; i++) {
		answer_free(s->answers[i]);
		free(s->recipes[i]);
	}
	for (size_t i = 0; i < LINES_MAX; i++)
		answer_free(s->lines[i]);
	spool_clear(&s->rows);
	expr_list_free(&s->in_shared_line);
	table_free(s->chosen);
	free(s);
}
