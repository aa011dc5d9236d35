/* Of a long console, the first lines and the last are kept: a boot and a crash. */
#include "analysis/messages.h"
#include "export/report/parts_internal.h"

enum { LINES_AT_EACH_END = 5000 };

struct console {
	struct page_data *data;
	/* Each is a JSON array. The second half is a ring. */
	struct buf lines[2 * LINES_AT_EACH_END];
	uint64_t count;
};

struct console *console_new(struct page_data *d)
{
	struct console *c = xcalloc(1, sizeof(*c));

	c->data = d;
	return c;
}

static struct buf *line_of(struct console *c, uint64_t number)
{
	return &c->lines[number < LINES_AT_EACH_END
				 ? number
				 : LINES_AT_EACH_END + number % LINES_AT_EACH_END];
}

void console_add(struct console *c, const struct message *m, const char *channel)
{
	struct buf *line = line_of(c, c->count++);
	struct page_data row = { .json = { line->at, 0, line->cap } };

	data_open(&row, NULL, '[');
	data_value(&row, NULL, value_known(m->time), JSON_DECIMAL_STRING);
	data_value(&row, NULL, value_known(m->ts), JSON_DECIMAL_STRING);
	data_text(&row, NULL, m->capture);
	data_text(&row, NULL, channel);
	data_line(&row, NULL, m->text.at, m->text.len);
	data_close(&row, ']');
	*line = row.json;
	buf_free(&row.scratch);
}

static void write_lines(void *arg, size_t limit)
{
	struct console *c = arg;
	uint64_t head = (limit + 1) / 2, tail = c->count - limit / 2;

	data_open(c->data, "console", '{');
	data_number(c->data, "count", c->count);
	data_number(c->data, "cutAfter", head);
	data_open(c->data, "lines", '[');
	for (uint64_t number = 0; number < c->count;
	     number = number + 1 == head ? tail : number + 1)
		data_json(c->data, NULL, line_of(c, number));
	data_close(c->data, ']');
	data_close(c->data, '}');
}

void console_write(struct console *c, size_t room)
{
	if (c->count)
		data_fit(c->data, room, MIN(c->count, COUNT_OF(c->lines)), write_lines, c);
}

void console_free(struct console *c)
{
	for (size_t i = 0; i < COUNT_OF(c->lines); i++)
		buf_free(&c->lines[i]);
	free(c);
}
