/*
 * The parts of a report, one to a file. Each write function adds members to the page's top object,
 * in at most `room` bytes, and nothing if its part has nothing to show.
 */
#ifndef EXPORT_REPORT_PARTS_INTERNAL_H
#define EXPORT_REPORT_PARTS_INTERNAL_H
#include "analysis/listing.h"
#include "analysis/stat/questions.h"
#include "export/report/data_internal.h"
#include "export/report/report.h"

/* overview.c: what was recorded, how much of it decoded, and the findings. */
struct overview *overview_new(struct page_data *d);
/* Takes what it needs of any table. */
void overview_add(struct overview *o, struct table *t);
void overview_write(struct overview *o, struct findings *own, size_t room);
void overview_free(struct overview *o);

/* functions.c: the cost, the callers and the callees of each function. */
struct functions *functions_new(struct page_data *d);
struct call_sink *functions_sink(struct functions *f);
void functions_write(struct functions *f, size_t room);
void functions_free(struct functions *f);

/* flame.c: the tree of stacks, from the roots and from the leaves. */
struct flame *flame_new(struct page_data *d);
struct call_sink *flame_sink(struct flame *f);
void flame_write(struct flame *f, size_t room);
void flame_free(struct flame *f);

/* call_bars.c: the calls that are long enough to see, and each function's slowest. */
struct call_bars *call_bars_new(struct page_data *d);
struct call_sink *call_bars_sink(struct call_bars *c);
void call_bars_write(struct call_bars *c, size_t room);
void call_bars_free(struct call_bars *c);

/* all_sinks.c: the last ones may be NULL. It closes none of them. */
enum { ALL_SINKS_MAX = 4 };
struct call_sink *all_sinks_open(struct call_sink *const to[ALL_SINKS_MAX]);

/* code.c: the source and the instructions of the busiest functions, under `key`. */
void code_write(struct page_data *d, const char *key, struct listing *l,
		const struct report_options *options, size_t room);

/* answer.c: the table that a recipe gives. */
struct answer;
/* The question's keys and filter are copied. */
struct answer *answer_new(const struct table_query *question, bool of_spe, size_t rows);
int answer_add(struct answer *a, struct table *t, struct error *err);
/* Call it once, after the last row and before those below. */
int answer_finish(struct answer *a, struct error *err);
size_t answer_rows(const struct answer *a);
struct value answer_get(const struct answer *a, const char *column, size_t row);
/* `recipe` is the command after "armtrace", less the count and the report's arguments. */
void answer_write(struct answer *a, struct page_data *d, const char *key, const char *recipe,
		  size_t room);
void answer_free(struct answer *a);

/* samples.c: the tables and charts of SPE. The rows must have their names. */
struct samples *samples_new(struct page_data *d, bool by_latency);
int samples_add(struct samples *s, struct table *t, struct error *err);
int samples_write(struct samples *s, size_t room, struct error *err);
void samples_free(struct samples *s);

/* firmware.c: the console, the PC samples and the interrupts. `where` may be NULL. */
struct firmware *firmware_new(struct page_data *d, struct expr *where);
/* Exceptions are paired among all rows, and only then selected. */
int firmware_add_exceptions(struct firmware *f, struct table *all, struct error *err);
void firmware_add_messages(struct firmware *f, struct table *selected);
/* These rows must be PC samples, with their names. */
int firmware_add_samples(struct firmware *f, struct table *samples, struct error *err);
int firmware_end_section(struct firmware *f, struct error *err);
int firmware_write(struct firmware *f, size_t room, struct error *err);
void firmware_free(struct firmware *f);

/* console.c: lines of text. `channel` names where one was written. */
struct message;
struct console *console_new(struct page_data *d);
void console_add(struct console *c, const struct message *m, const char *channel);
void console_write(struct console *c, size_t room);
void console_free(struct console *c);

/* lanes.c: firmware's events over time. Where there are too many, close ones become one bar. */
struct lane_event {
	const char *capture; /* may be NULL */
	enum call_clock clock;
	enum lane_kind { LANE_EXCEPTION, LANE_CONSOLE, LANE_WATCH, LANE_PC_SAMPLES } kind;
	const char *lane;
	uint32_t label; /* from data_function */
	uint64_t begin, duration;
};

struct lanes *lanes_new(struct page_data *d);
/* It ignores an event whose `begin` is UNKNOWN. */
void lanes_add(struct lanes *l, const struct lane_event *event);
void lanes_write(struct lanes *l, size_t room);
void lanes_free(struct lanes *l);

/* The page's own files, which make turns into C. */
extern const char report_page_body[], report_page_style[], report_page_script[];
#endif
