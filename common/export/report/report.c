/* Leads each table to the parts that want it, and shares the page's bytes out among them. */
#include "analysis/names/names.h"
#include "base/capture_info.h"
#include "export/report/parts_internal.h"
#include "export/stack_formats.h"
#include "expr/function_name.h"
#include "table/row_groups.h"

/* Listings get all that the others leave. */
enum {
	PAGE_BYTES = 9950000,
	OVERVIEW_BYTES = 150000,
	FUNCTIONS_BYTES = 1500000,
	FLAME_BYTES = 1000000,
	CALLS_BYTES = 2200000,
	SPE_BYTES = 1400000,
	FIRMWARE_BYTES = 1400000,
	NAMES_BYTES = 1200000,
};

struct report {
	struct report_options options;
	struct page_data data;
	struct overview *overview;
	struct names *names;
	struct table *chosen, *chosen_samples, *chosen_inside;
	bool has_rows;
	bool is_from_linux; /* the current capture is, so it holds no firmware */

	struct calls *calls;
	struct call_sink *sink;
	struct functions *functions;
	struct flame *flame;
	struct call_bars *call_bars;
	struct listing *by_ranges;
	/* With --in, only the replay can tell which ranges count. Else the sink is NULL. */
	struct call_sink *inside_sink;
	struct stack_export inside_rows;

	struct samples *samples;
	struct firmware *firmware;
	struct listing *by_samples;
};

static int list_ranges(void *arg, struct table *t, struct error *err)
{
	(void)err;
	listing_add(((struct report *)arg)->by_ranges, t);
	return 0;
}

struct report *report_new(struct programs *programs, const struct report_options *options,
			  struct error *err)
{
	struct listing *by_ranges = listing_new(programs, NULL, false, err);
	struct listing *by_samples = by_ranges ? listing_new(programs, NULL, true, err) : NULL;

	if (!by_samples) {
		listing_free(by_ranges);
		return NULL;
	}
	struct report *r = xcalloc(1, sizeof(*r));

	r->options = *options;
	r->options.calls.timed = true;
	r->overview = overview_new(&r->data);
	r->names =
		names_new(programs, &(struct names_options){ NAMES_SPLIT_NONE, .members = true });
	r->chosen = table_new();
	r->chosen_samples = table_new();
	r->chosen_inside = table_new();
	r->calls = calls_new(programs, &r->options.calls);
	r->functions = functions_new(&r->data);
	r->flame = flame_new(&r->data);
	r->call_bars = call_bars_new(&r->data);
	r->by_ranges = by_ranges;
	if (options->calls.inside) {
		r->inside_rows.rows = writer_to_tables(list_ranges, r);
		r->inside_sink = stack_format_flow.open(&r->inside_rows);
	}
	r->sink = all_sinks_open(
		(struct call_sink *[]){ functions_sink(r->functions), flame_sink(r->flame),
					call_bars_sink(r->call_bars), r->inside_sink });
	r->samples = samples_new(&r->data, options->by_latency);
	r->firmware = firmware_new(&r->data, options->where);
	r->by_samples = by_samples;
	return r;
}

void report_free(struct report *r)
{
	if (!r)
		return;
	listing_free(r->by_samples);
	firmware_free(r->firmware);
	samples_free(r->samples);
	r->sink->close(r->sink);
	if (r->inside_sink) {
		r->inside_sink->close(r->inside_sink);
		writer_free(r->inside_rows.rows);
	}
	listing_free(r->by_ranges);
	call_bars_free(r->call_bars);
	flame_free(r->flame);
	functions_free(r->functions);
	calls_free(r->calls);
	table_free(r->chosen_inside);
	table_free(r->chosen_samples);
	table_free(r->chosen);
	names_free(r->names);
	overview_free(r->overview);
	data_free(&r->data);
	free(r);
}

/* The rows whose field passes the test, or NULL. The test is made once for each row group. */
static struct table *rows_with(struct table *t, const char *name,
			       bool (*test)(struct value v, void *arg), void *arg,
			       struct table *spare)
{
	struct field *field = table_field(t, name);
	struct row_groups groups = table_row_groups(t, &field, 1);
	const uint16_t *group_of = row_groups_of_rows(t, &groups);
	uint8_t *passes = ARENA_ARRAY(&t->arena, uint8_t, groups.count);
	uint8_t *selected = ARENA_ARRAY(&t->arena, uint8_t, t->rows);

	for (uint32_t k = 0; k < groups.count; k++)
		passes[k] = test(row_group_get(t, &groups, field, k), arg);
	for (uint32_t row = 0; row < t->rows; row++)
		selected[row] = passes[group_of[row]];
	return table_chosen(t, selected, spare);
}

static bool is_pc_sample(struct value kind, void *arg)
{
	(void)arg;
	return value_is(kind, "pc-sample");
}

static bool is_wanted_function(struct value sym, void *search)
{
	return value_is_text(sym) && name_search_function(search, sym.s, sym.len);
}

/* Names the samples and lists them. Returns those that --in keeps, or NULL. */
static struct table *take_samples(struct report *r, struct table *t)
{
	names_add(r->names, t, NULL);
	if (r->options.calls.inside)
		t = rows_with(t, "sym", is_wanted_function, r->options.calls.inside,
			      r->chosen_inside);
	if (t)
		listing_add(r->by_samples, t);
	return t;
}

static int add_firmware(struct report *r, struct table *all, struct table *chosen,
			struct error *err)
{
	/* Messages and interrupts belong to no function. */
	if (!r->options.calls.inside && firmware_add_exceptions(r->firmware, all, err))
		return -1;
	if (!chosen)
		return 0;
	if (!r->options.calls.inside)
		firmware_add_messages(r->firmware, chosen);
	struct table *samples = rows_with(chosen, "kind", is_pc_sample, NULL, r->chosen_samples);

	samples = samples ? take_samples(r, samples) : NULL;
	return samples ? firmware_add_samples(r->firmware, samples, err) : 0;
}

static int add_flow(struct report *r, struct table *t, const uint8_t *selected, struct error *err)
{
	if (calls_add(r->calls, t, selected, err) ||
	    (r->inside_sink && stack_format_flow.keep_rows(r->inside_sink, t, selected, err)))
		return -1;
	struct table *chosen = table_chosen(t, selected, r->chosen);

	if (chosen && !r->inside_sink)
		listing_add(r->by_ranges, chosen);
	return r->is_from_linux ? 0 : add_firmware(r, t, chosen, err);
}

int report_add(struct report *r, struct table *t, const uint8_t *selected, struct error *err)
{
	bool is_flow = streq(t->type, "flow"), is_spe = streq(t->type, "spe");

	r->has_rows |= is_flow || is_spe;
	if (is_flow)
		return add_flow(r, t, selected, err);
	if (is_spe) {
		t = table_chosen(t, selected, r->chosen);
		t = t ? take_samples(r, t) : NULL;
		return t ? samples_add(r->samples, t, err) : 0;
	}
	if (streq(t->type, "capture"))
		r->is_from_linux = !capture_is_from_probe(table_get_string(t, "format", 0));
	if (streq(t->type, "finding"))
		names_add(r->names, t, NULL);
	overview_add(r->overview, t);
	return calls_add(r->calls, t, NULL, err);
}

int report_end_section(struct report *r, struct findings *findings, struct error *err)
{
	r->is_from_linux = false;
	if (calls_replay(r->calls, r->sink, err) ||
	    (r->inside_sink && stack_format_flow.write_rows(r->inside_sink, err)))
		return -1;
	names_report(r->names, findings);
	return firmware_end_section(r->firmware, err);
}

bool report_has_rows(const struct report *r)
{
	return r->has_rows;
}

static void write_settings(struct report *r, const struct error *failure)
{
	struct page_data *d = &r->data;

	data_text(d, "version", ARMTRACE_VERSION);
	data_whole_text(d, "arguments", r->options.arguments);
	data_whole_text(d, "narrowing", r->options.narrowing);
	data_flag(d, "isInside", r->options.calls.inside);
	data_flag(d, "withoutSource", r->options.without_source);
	data_text(d, "failure", failure ? failure->text : NULL);
}

/* The policy lets the page run its own script, and fetch nothing whatever. */
static void write_html(const struct buf *json, struct buf *html)
{
	buf_puts(html, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		       "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n");
	buf_printf(html, "<style>\n%s</style>\n%s", report_page_style, report_page_body);
	buf_puts(html, "<script id=\"data\" type=\"application/json\">");
	buf_add(html, json->at, json->len);
	buf_printf(html, "</script>\n<script type=\"module\">\n%s</script>\n</html>\n",
		   report_page_script);
}

int report_write(struct report *r, struct findings *findings, const struct error *failure,
		 struct buf *html, struct error *err)
{
	struct page_data *d = &r->data;
	size_t end = PAGE_BYTES - strlen(report_page_script) - strlen(report_page_style);

	calls_report(r->calls, findings);
	data_open(d, NULL, '{');
	write_settings(r, failure);
	overview_write(r->overview, findings, OVERVIEW_BYTES);
	functions_write(r->functions, FUNCTIONS_BYTES);
	flame_write(r->flame, FLAME_BYTES);
	call_bars_write(r->call_bars, CALLS_BYTES);
	if (samples_write(r->samples, SPE_BYTES, err) ||
	    firmware_write(r->firmware, FIRMWARE_BYTES, err))
		return -1;
	/* This is generous: it is twice what the names that are known take in memory. */
	size_t for_names = MIN(NAMES_BYTES, 2 * d->functions.copies.total + NAMES_BYTES / 10);
	size_t left = end - MIN(end, d->json.len + for_names), before = d->json.len;

	code_write(d, "sampledCode", r->by_samples, &r->options, left);
	code_write(d, "tracedCode", r->by_ranges, &r->options,
		   left - MIN(left, d->json.len - before));
	data_write_names(d, end - MIN(end, d->json.len));
	data_close(d, '}');
	write_html(&d->json, html);
	return 0;
}
