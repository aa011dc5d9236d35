#include "base/number.h"
#include "base/text.h"
#include "export/report/data_internal.h"
#include "format/json.h"

enum { TEXT_BYTES_MAX = 2000 };

void data_free(struct page_data *d)
{
	buf_free(&d->json);
	buf_free(&d->scratch);
	keyset_free(&d->functions);
	VEC_FREE(&d->places);
	VEC_FREE(&d->named);
}

static void begin_value(struct page_data *d, const char *key)
{
	char last = d->json.len ? d->json.at[d->json.len - 1] : '[';

	if (last != '[' && last != '{')
		buf_putc(&d->json, ',');
	if (key)
		buf_printf(&d->json, "\"%s\":", key);
}

void data_open(struct page_data *d, const char *key, char bracket)
{
	begin_value(d, key);
	buf_putc(&d->json, bracket);
}

void data_close(struct page_data *d, char bracket)
{
	buf_putc(&d->json, bracket);
}

void data_number(struct page_data *d, const char *key, uint64_t n)
{
	begin_value(d, key);
	if (n == UNKNOWN)
		buf_puts(&d->json, "null");
	else
		number_add_decimal(&d->json, n);
}

void data_flag(struct page_data *d, const char *key, bool flag)
{
	begin_value(d, key);
	buf_puts(&d->json, flag ? "true" : "false");
}

void data_json(struct page_data *d, const char *key, const struct buf *json)
{
	begin_value(d, key);
	buf_add(&d->json, json->at, json->len);
}

/* The JSON stands in a script element, which a '<' could end, or turn into a comment. */
static void escape_tags(struct page_data *d, size_t from)
{
	if (!memchr(d->json.at + from, '<', d->json.len - from))
		return;
	d->scratch.len = 0;
	buf_add(&d->scratch, d->json.at + from, d->json.len - from);
	d->json.len = from;
	for (size_t i = 0; i < d->scratch.len; i++)
		if (d->scratch.at[i] == '<')
			buf_puts(&d->json, "\\u003c");
		else
			buf_putc(&d->json, d->scratch.at[i]);
}

/* Takes out the middle of UTF-8 text that is longer than `most` bytes, and marks the place. */
static void shorten(struct buf *text, size_t most)
{
	static const char mark[] = "\xe2\x80\xa6";
	size_t head = most / 2, tail = text->len - most / 2;

	if (text->len <= most + strlen(mark))
		return;
	while (head && (text->at[head] & 0xc0) == 0x80)
		head--;
	while (tail < text->len && (text->at[tail] & 0xc0) == 0x80)
		tail++;
	buf_replace(text, head, tail, mark);
}

static void add_scratch(struct page_data *d, const char *key, size_t most)
{
	begin_value(d, key);
	size_t from = d->json.len;

	shorten(&d->scratch, most);
	json_add_string(&d->json, buf_string(&d->scratch), d->scratch.len);
	escape_tags(d, from);
}

static void add_text(struct page_data *d, const char *key, const char *text, size_t len,
		     size_t most)
{
	d->scratch.len = 0;
	text_add_printable(&d->scratch, text, len);
	add_scratch(d, key, most);
}

void data_text(struct page_data *d, const char *key, const char *text)
{
	if (text)
		add_text(d, key, text, strlen(text), TEXT_BYTES_MAX);
	else
		data_number(d, key, UNKNOWN);
}

void data_whole_text(struct page_data *d, const char *key, const char *text)
{
	add_text(d, key, text, strlen(text), SIZE_MAX / 2);
}

void data_line(struct page_data *d, const char *key, const char *text, size_t len)
{
	d->scratch.len = 0;
	text_add_source(&d->scratch, text, len);
	add_scratch(d, key, TEXT_BYTES_MAX);
}

void data_value(struct page_data *d, const char *key, struct value v, enum json_spelling spelling)
{
	if (value_is_text(v)) {
		add_text(d, key, v.s, v.len, TEXT_BYTES_MAX);
	} else if (v.kind == VALUE_NESTED || v.kind == VALUE_ABSENT) {
		data_number(d, key, UNKNOWN);
	} else {
		begin_value(d, key);
		json_add_value(&d->json, v, spelling);
	}
}

/* The key is the name, a NUL, and the dso. */
uint32_t data_function(struct page_data *d, const char *name, const char *dso)
{
	d->scratch.len = 0;
	buf_add(&d->scratch, name, strlen(name) + 1);
	buf_puts(&d->scratch, dso ? dso : "");
	uint32_t function = keyset_add(&d->functions, d->scratch.at, d->scratch.len, NULL);

	if (function == d->places.len)
		VEC_PUSH(&d->places, 0);
	return function;
}

void data_name(struct page_data *d, const char *key, uint32_t function)
{
	if (!d->places.at[function]) {
		VEC_PUSH(&d->named, function);
		d->places.at[function] = (uint32_t)d->named.len;
	}
	data_number(d, key, d->places.at[function] - 1);
}

static void write_names(void *arg, size_t most)
{
	struct page_data *d = arg;
	struct keyset files = { 0 };

	data_number(d, "namesCutAt", most < TEXT_BYTES_MAX ? most : UNKNOWN);
	data_open(d, "names", '[');
	VEC_EACH(function, &d->named) {
		const char *name = keyset_key(&d->functions, *function);
		const char *dso = name + strlen(name) + 1;

		add_text(d, NULL, name, strlen(name), most);
		data_number(d, NULL, keyset_add(&files, dso, strlen(dso), NULL));
	}
	data_close(d, ']');
	data_open(d, "files", '[');
	VEC_EACH(file, &files.keys)
		add_text(d, NULL, file->bytes, file->len, most);
	data_close(d, ']');
	keyset_free(&files);
}

void data_write_names(struct page_data *d, size_t room)
{
	data_fit(d, room, TEXT_BYTES_MAX, write_names, d);
}

void data_fit(struct page_data *d, size_t room, size_t limit,
	      void (*write)(void *arg, size_t limit), void *arg)
{
	size_t start = d->json.len, named = d->named.len;

	for (write(arg, limit); limit && d->json.len - start > room; write(arg, limit)) {
		limit = (size_t)((double)limit * 0.85 * (double)room /
				 (double)(d->json.len - start));
		d->json.len = start;
		while (d->named.len > named)
			d->places.at[d->named.at[--d->named.len]] = 0;
	}
}
