/* cs-console: print the text that firmware wrote to ITM or STM. */
#include "analysis/messages.h"
#include "base/number.h"
#include "base/text.h"
#include "export/text_output.h"
#include "tool/filter.h"

#include <unistd.h>

enum { CHANNELS_LISTED = 12 };

struct console {
	uint64_t channel, master; /* UNKNOWN for all */
	bool shows_times;
	bool is_bare, is_raw; /* one channel alone; and that not to a terminal */
	bool has_text;
	uint64_t first_id;
	struct keyset others; /* channels that were left out */
	struct messages *messages;
	struct text_output out;
};

static void add_label(struct console *c, const struct message *m, struct buf *out)
{
	if (m->capture) {
		text_add_printable(out, m->capture, strlen(m->capture));
		buf_putc(out, ' ');
	}
	if (c->shows_times && m->time != UNKNOWN)
		number_add_seconds(out, m->time);
	else if (c->shows_times && m->ts != UNKNOWN)
		buf_printf(out, "%11" PRIu64, m->ts);
	else if (c->shows_times)
		buf_printf(out, "%11s", "-");
	buf_puts(out, c->shows_times ? " [" : "[");
	c->first_id = c->first_id == UNKNOWN ? m->id : c->first_id;
	if (m->id != c->first_id)
		buf_printf(out, "id %" PRIu64 ": ", m->id);
	if (m->master != UNKNOWN)
		buf_printf(out, "%" PRIu64 "/", m->master);
	buf_printf(out, "%" PRIu64 "] ", m->channel);
}

static void show(void *arg, const struct message *m)
{
	struct console *c = arg;

	if (!c->is_bare)
		add_label(c, m, &c->out.text);
	text_add_source(&c->out.text, m->text.at, m->text.len);
	if (m->is_whole || !c->is_bare)
		buf_putc(&c->out.text, '\n');
	text_output_drain(&c->out);
}

static bool is_wanted(struct console *c, struct table *t, uint32_t row)
{
	uint64_t channel = table_get_uint(t, "channel", row);

	if ((c->channel == UNKNOWN || c->channel == channel) &&
	    (c->master == UNKNOWN || c->master == table_get_uint(t, "master", row)))
		return true;
	if (keyset_count(&c->others) < CHANNELS_LISTED)
		keyset_add(&c->others, &channel, sizeof(channel), NULL);
	return false;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct console *c = stage->arg;
	bool may_matter =
		streq(t->type, "flow") && (table_field(t, "channel") || table_field(t, "reason"));

	for (uint32_t row = 0; may_matter && row < t->rows; row++) {
		uint8_t bytes[8];
		size_t len = message_bytes(t, row, bytes);

		if (len && !is_wanted(c, t, row))
			continue;
		c->has_text |= len > 0;
		if (c->is_raw)
			buf_add(&c->out.text, bytes, len);
		else
			messages_add(c->messages, t, row);
	}
	text_output_drain(&c->out);
	return c->out.failure && text_output_finish(&c->out, err) ? FILTER_FAIL : FILTER_DROP;
}

/* With no labels a line may come in parts, so a prompt shows at once. */
static void stall(struct stage *stage)
{
	struct console *c = stage->arg;

	if (c->is_bare)
		messages_flush(c->messages);
	text_output_flush(&c->out);
}

static int end_section(struct stage *stage, struct error *err)
{
	(void)err;
	messages_flush(((struct console *)stage->arg)->messages);
	return 0;
}

static int finish(struct stage *stage, struct error *err)
{
	struct console *c = stage->arg;
	struct buf list = { 0 };

	if (text_output_finish(&c->out, err))
		return -1;
	if (c->has_text || stage->failure)
		return 0;
	for (uint32_t i = 0; i < keyset_count(&c->others); i++)
		buf_printf(&list, " %" PRIu64, *(const uint64_t *)keyset_key(&c->others, i));
	error_set(err,
		  list.len ? "nothing was written there; channels that have writes:%s"
			   : "the trace has no writes to ITM or STM%s",
		  buf_string(&list));
	buf_free(&list);
	return -1;
}

int main(int argc, char **argv)
{
	static struct console c = { .channel = UNKNOWN, .master = UNKNOWN, .first_id = UNKNOWN };
	const struct opt opts[] = {
		OPT_U64(0, "channel", &c.channel, UINT32_MAX,
			"only this channel, and only its bytes"),
		OPT_U64(0, "master", &c.master, UINT32_MAX, "only this master of an STM"),
		OPT_FLAG(0, "times", &c.shows_times, "start each line with its time"),
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\nPrint the text that was written to ITM or STM.");
	const struct filter filter = {
		.output = FILTER_NO_STREAM,
		.takes = ROWS_FLOW,
		.refuses = ROWS_CHUNK,
		.table = take_table,
		.section_end = end_section,
		.finish = finish,
		.stall = stall,
	};

	c.is_bare = c.channel != UNKNOWN && !c.shows_times;
	c.is_raw = c.is_bare && !isatty(STDOUT_FILENO);
	c.messages = messages_new(show, &c);
	c.out = text_output_to(STDOUT_FILENO, "standard output");
	int status = filter_loop(files, &filter, &c);

	messages_free(c.messages);
	return status;
}
