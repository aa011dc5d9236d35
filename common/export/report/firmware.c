/* Hands what ITM, STM and DWT tell of to the console, the tables and the lanes. */
#include "analysis/exceptions.h"
#include "analysis/messages.h"
#include "export/report/parts_internal.h"
#include "expr/table.h"
#include "stream/writer.h"

enum { TABLE_ROWS = 1000 };

#define ADDRESS_KEYS "address,sym,line"

struct firmware {
	struct page_data *data;
	struct expr *where;
	struct exceptions *exceptions; /* of the current section */
	struct writer *runs;	       /* makes tables of those, for take_runs */
	struct messages *messages;
	struct answer *interrupts, *samples, *addresses;
	struct console *console;
	struct lanes *lanes;
	struct table *chosen;
	struct buf name;
};

static uint64_t number_in(struct table *t, const char *field, uint32_t row)
{
	return value_uint_or(table_get(t, field, row), UNKNOWN);
}

/* A chip with several cores has a trace ID for each. */
static const char *lane_name(struct firmware *f, const char *what, uint64_t id)
{
	f->name.len = 0;
	buf_puts(&f->name, what);
	if (id != UNKNOWN && id)
		buf_printf(&f->name, ", ID %" PRIu64, id);
	return buf_string(&f->name);
}

/* Adds an event that takes no time. */
static void add_instant(struct firmware *f, struct lane_event event, uint64_t time, uint64_t ts)
{
	event.clock = time == UNKNOWN ? CALL_CLOCK_TICKS : CALL_CLOCK_NS;
	event.begin = time == UNKNOWN ? ts : time;
	lanes_add(f->lanes, &event);
}

static void add_row(struct firmware *f, struct table *t, uint32_t row, enum lane_kind kind,
		    const char *lane, uint32_t label)
{
	add_instant(f,
		    (struct lane_event){ table_get_string(t, "capture", row), .kind = kind,
					 .lane = lane_name(f, lane, number_in(t, "id", row)),
					 .label = label },
		    number_in(t, "time", row), number_in(t, "ts", row));
}

static void take_message(void *arg, const struct message *m)
{
	struct firmware *f = arg;
	char *channel = message_channel_name(m);
	char *text = xmemdup(m->text.len ? m->text.at : "", m->text.len);
	const char *lane = lane_name(f, channel, m->id);

	console_add(f->console, m, lane);
	if (m->time != UNKNOWN || m->ts != UNKNOWN)
		add_instant(f,
			    (struct lane_event){ m->capture, .kind = LANE_CONSOLE, .lane = lane,
						 .label = data_function(f->data, text, NULL) },
			    m->time, m->ts);
	free(text);
	free(channel);
}

static void add_watch(struct firmware *f, struct table *t, uint32_t row)
{
	const char *access = table_get_string(t, "access", row);
	char *lane = xasprintf("watch %" PRIu64, value_uint_or(table_get(t, "number", row), 0));
	struct buf label = { 0 };

	buf_puts(&label, access ? access : "match");
	if (number_in(t, "value", row) != UNKNOWN)
		buf_printf(&label, " 0x%" PRIx64, number_in(t, "value", row));
	add_row(f, t, row, LANE_WATCH, lane, data_function(f->data, buf_string(&label), NULL));
	buf_free(&label);
	free(lane);
}

void firmware_add_messages(struct firmware *f, struct table *selected)
{
	struct field *kind = table_field(selected, "kind");

	for (uint32_t row = 0; row < selected->rows; row++) {
		struct value v = field_get(selected, kind, row);

		if (value_is(v, "stimulus") || value_is(v, "gap"))
			messages_add(f->messages, selected, row);
		else if (value_is(v, "watch"))
			add_watch(f, selected, row);
	}
}

int firmware_add_samples(struct firmware *f, struct table *samples, struct error *err)
{
	for (uint32_t row = 0; row < samples->rows; row++) {
		const char *name = value_is_set(table_get(samples, "sleep", row))
					   ? "[sleep]"
					   : table_get_string(samples, "sym", row);

		add_row(f, samples, row, LANE_PC_SAMPLES, "PC samples",
			data_function(f->data, name ? name : "[unknown]",
				      table_get_string(samples, "dso", row)));
	}
	return answer_add(f->samples, samples, err) || answer_add(f->addresses, samples, err) ? -1
											      : 0;
}

static void add_run(struct firmware *f, struct table *t, uint32_t row)
{
	const char *name = table_get_string(t, "name", row);
	char *label =
		name ? xstrdup(name) : xasprintf("exception %" PRIu64, number_in(t, "number", row));
	enum call_clock clock = CALL_CLOCK_NS;

	while (clock && !value_is(table_get(t, "clock", row), call_clock_names[clock]))
		clock--;
	lanes_add(f->lanes, &(struct lane_event){
				    table_get_string(t, "capture", row), clock, LANE_EXCEPTION,
				    lane_name(f, label, number_in(t, "id", row)),
				    data_function(f->data, label, NULL), number_in(t, "begin", row),
				    value_uint_or(table_get(t, "duration", row), 0) });
	free(label);
}

static int take_runs(void *arg, struct table *t, struct error *err)
{
	struct firmware *f = arg;

	if (!streq(t->type, "interrupt") ||
	    !(t = table_chosen(t, f->where ? expr_test_rows(f->where, t) : NULL, f->chosen)))
		return 0;
	for (uint32_t row = 0; row < t->rows; row++)
		add_run(f, t, row);
	return answer_add(f->interrupts, t, err);
}

static void take_run(void *arg, const struct exception_run *run)
{
	exception_run_write(((struct firmware *)arg)->runs, run);
}

int firmware_add_exceptions(struct firmware *f, struct table *all, struct error *err)
{
	if (!f->exceptions)
		f->exceptions = exceptions_new(take_run, f);
	exceptions_add(f->exceptions, all);
	return writer_status(f->runs, err);
}

int firmware_end_section(struct firmware *f, struct error *err)
{
	if (f->exceptions)
		exceptions_free(f->exceptions);
	f->exceptions = NULL;
	messages_flush(f->messages);
	writer_flush(f->runs);
	return writer_status(f->runs, err);
}

int firmware_write(struct firmware *f, size_t room, struct error *err)
{
	if (answer_finish(f->interrupts, err) || answer_finish(f->samples, err) ||
	    answer_finish(f->addresses, err))
		return -1;
	answer_write(f->interrupts, f->data, "interrupts", "interrupts", room / 16);
	answer_write(f->samples, f->data, "pcSamples", "top --weight samples", room / 16);
	answer_write(f->addresses, f->data, "pcAddresses",
		     "top --weight samples --by " ADDRESS_KEYS, room / 16);
	console_write(f->console, room / 16 * 5);
	lanes_write(f->lanes, room / 16 * 8);
	return 0;
}

struct firmware *firmware_new(struct page_data *d, struct expr *where)
{
	struct firmware *f = xmalloc(sizeof(*f));
	struct table_query by_address = question_top_pc_samples;

	by_address.keys = ADDRESS_KEYS;
	*f = (struct firmware){
		.data = d,
		.where = where,
		.runs = writer_to_tables(take_runs, f),
		.messages = messages_new(take_message, f),
		.interrupts = answer_new(&question_interrupts, false, TABLE_ROWS),
		.samples = answer_new(&question_top_pc_samples, false, TABLE_ROWS),
		.addresses = answer_new(&by_address, false, TABLE_ROWS),
		.console = console_new(d),
		.lanes = lanes_new(d),
		.chosen = table_new(),
	};
	return f;
}

void firmware_free(struct firmware *f)
{
	if (f->exceptions)
		exceptions_free(f->exceptions);
	messages_free(f->messages);
	writer_free(f->runs);
	answer_free(f->interrupts);
	answer_free(f->samples);
	answer_free(f->addresses);
	console_free(f->console);
	lanes_free(f->lanes);
	table_free(f->chosen);
	buf_free(&f->name);
	free(f);
}
