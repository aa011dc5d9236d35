/* trace-stat: sum rows up by keys. */
#include "compare.h"
#include "context.h"

#include "tool/expr_options.h"
#include "tool/filter.h"

struct stat_run {
	bool partial, merge, only, keep_suspect;
	const char *given[QUERY_OPTIONS];
	struct query asked, merged; /* --merge takes its query from the first partial row */
	struct query *query;	    /* one of those */
	struct expr_watch *watch;
	bool has_rows;
	struct held_context context;
};

/* Chunks that pass on need all their context, and other rows at most what gives them names. */
static enum filter_verdict pass_on(struct stage *stage, struct table *t, struct error *err)
{
	struct stat_run *s = stage->arg;

	if (streq(t->type, "finding"))
		return FILTER_PASS;
	if (t->schema->kind != SCHEMA_CONTEXT) {
		bool all = streq(t->type, "chunk");
		bool any = all || (table_field(t, "dso") && !table_field(t, "sym"));

		return any && context_release(&s->context, all, stage->out, err) ? FILTER_FAIL
										 : FILTER_PASS;
	}
	if (s->merge || s->given[QUERY_TYPE])
		return context_hold(&s->context, t, err) ? FILTER_FAIL : FILTER_DROP;
	return context_gives_names(t) && context_awaits_names(s->query) ? FILTER_PASS : FILTER_DROP;
}

static enum filter_verdict make_room(struct stage *stage, struct error *err)
{
	struct stat_run *s = stage->arg;

	if (!overflow_is_due(s->query))
		return FILTER_DROP;
	if (!s->partial)
		return overflow_add(s->query, err) ? FILTER_FAIL : FILTER_DROP;
	partial_write(s->query, stage->out);
	query_forget_groups(s->query);
	return FILTER_DROP;
}

static int write_result(struct query *q, struct writer *out, struct error *err)
{
	int status = query_write(q, out, err);

	if (q->is_doubted)
		expr_refuse(&q->doubt);
	VEC_EACH(name, &q->rounded.keys)
		tool_warn("%s does not fit in 64 bits, and is given as the nearest float",
			  name->bytes);
	return status;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct stat_run *s = stage->arg;

	if (s->merge && streq(t->type, "partial"))
		return partial_merge(s->query, s->given, t, err) ? FILTER_FAIL
								 : make_room(stage, err);
	int wanted = s->merge ? 0 : expr_watch_table(s->watch, t, err);

	if (wanted < 0)
		return FILTER_FAIL;
	if (wanted)
		query_add_table(s->query, t);
	s->has_rows |= wanted;
	return wanted ? make_room(stage, err) : s->only ? FILTER_DROP : pass_on(stage, t, err);
}

static int finish(struct stage *stage, struct error *err)
{
	struct stat_run *s = stage->arg;

	if (s->merge && s->merged.recorded.kind == VALUE_ABSENT)
		return error_set(err, "the input holds no partial results: "
				      "put trace-stat --partial before this stage");
	VEC_EACH(m, &s->query->measures)
		if (m->met_text)
			tool_warn(
				"%s has values that are not numbers: sums and means leave them out",
				m->argument->text);
	if (s->query->met_bad_weight)
		tool_warn("some weights are not whole numbers from 0 to 2^32-1, and count as 1");
	/* The rows of a merge were seen by the stages that made its parts. */
	if (!stage->failure && !s->merge)
		expr_watch_settle(s->watch);
	/* After a failure, a count of no rows would pass for an answer. */
	if (stage->failure && !s->merge && !s->has_rows)
		return 0;
	if (context_awaits_names(s->query) && context_release(&s->context, false, stage->out, err))
		return -1;
	if (!s->partial)
		return write_result(s->query, stage->out, err);
	partial_write(s->query, stage->out);
	return 0;
}

/* An option that is repeated gives one list. */
static const char *joined(struct string_list *list)
{
	struct buf all = { 0 };

	for (size_t i = 0; i < list->len; i++)
		buf_printf(&all, "%s%s", i ? "," : "", list->at[i]);
	VEC_FREE(list);
	return all.at ? buf_string(&all) : NULL;
}

static int compare(const struct stat_run *s, char **files)
{
	if (!files[0] || !files[1] || files[2])
		tool_usage_error("--compare takes two results, the old and the new");
	if (s->partial || s->merge || s->given[QUERY_TYPE] || s->given[QUERY_HISTOGRAM] ||
	    s->given[QUERY_BUCKET] || s->given[QUERY_PER] || s->given[QUERY_WEIGHT])
		tool_usage_error(
			"--compare goes only with --by, --agg, --having, --sort and --top");
	return compare_run(s->query, files[0], files[1]);
}

/* The types of row whose suspect ones are left out. A query that names the field wants them. */
static unsigned types_to_clean(const struct stat_run *s)
{
	const char *type = s->given[QUERY_TYPE];

	VEC_EACH(e, &s->query->over_rows) {
		VEC_EACH(input, &(*e)->inputs)
			if (streq(input->name, "suspect"))
				return 0;
	}
	if (s->keep_suspect || s->merge)
		return 0;
	return (!type || streq(type, "flow") ? ROWS_FLOW : 0) |
	       (!type || streq(type, "insn") ? ROWS_INSN : 0);
}

static int sum_up(struct stat_run *s, char **files)
{
	struct filter filter = {
		.output = FILTER_ONE_SECTION,
		.takes = s->merge ? ROWS_PARTIAL : 0,
		.refuses = s->merge		  ? ROWS_STAT
			   : s->given[QUERY_TYPE] ? 0
						  : ROWS_PARTIAL,
		.partial = s->partial,
		.merge = s->merge,
		.table = take_table,
		.no_rows = filter_drop_header,
		.finish = finish,
	};
	struct expr_error complaint;

	if (!s->merge && query_plan(s->query, &complaint))
		expr_refuse(&complaint);
	filter.drops_suspect = types_to_clean(s);
	s->watch = expr_watch_new(s->given[QUERY_TYPE], &s->query->over_rows, false);
	int status = filter_loop(files, &filter, s);

	expr_watch_end(s->watch);
	return status;
}

int main(int argc, char **argv)
{
	static struct stat_run s; /* lasts until the exit */
	const char **given = s.given;
	struct string_list by = { 0 }, agg = { 0 }, order = { 0 };
	struct expr_error complaint;
	bool comparing = false;
	const struct opt opts[] = {
		OPT_STRING('t', "type", &given[QUERY_TYPE], "TYPE",
			   "sum up these rows (default: all data)"),
		OPT_LIST('b', "by", &by, "[NAME=]EXPR,...",
			 "make a group for each value of these keys"),
		OPT_STRING(0, "per", &given[QUERY_PER], "[NAME=]EXPR,...",
			   "more keys, shown last and only if they have a value"),
		OPT_STRING('w', "weight", &given[QUERY_WEIGHT], "EXPR",
			   "how much each row stands for, such as period"),
		OPT_LIST('a', "agg", &agg, "[NAME=]AGG,...",
			 "count sum min max mean median pNN mode distinct share bar weighted"),
		OPT_STRING(0, "having", &given[QUERY_HAVING], "EXPR",
			   "keep the groups for which this is true"),
		OPT_LIST('s', "sort", &order, "[-]EXPR,...",
			 "order the groups (default: by the first AGG, falling)"),
		OPT_STRING('n', "top", &given[QUERY_TOP], "N", "keep the first N groups"),
		OPT_STRING(0, "histogram", &given[QUERY_HISTOGRAM], "EXPR",
			   "group by buckets of this, and draw bars"),
		OPT_STRING(0, "bucket", &given[QUERY_BUCKET], "WIDTH",
			   "of a histogram (default: powers of two)"),
		OPT_FLAG(0, "keep-suspect", &s.keep_suspect,
			 "count the rows that the trace has contradicted, too"),
		OPT_FLAG(0, "only", &s.only, "pass no other records on"),
		OPT_FLAG(0, "partial", &s.partial, "write a result that --merge can add to others"),
		OPT_FLAG(0, "merge", &s.merge, "add up partial results"),
		OPT_FLAG(0, "compare", &comparing, "set two results, OLD and NEW, side by side"),
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\n"
				 "Sums rows up by keys. For expressions, see armtrace-expr(7).");

	given[QUERY_BY] = joined(&by);
	given[QUERY_AGG] = joined(&agg);
	given[QUERY_SORT] = joined(&order);
	s.query = s.merge ? &s.merged : &s.asked;
	if (query_init(&s.asked, given, &complaint))
		expr_refuse(&complaint);
	return comparing ? compare(&s, files) : sum_up(&s, files);
}
