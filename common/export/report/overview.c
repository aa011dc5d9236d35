#include "base/text.h"
#include "export/report/parts_internal.h"
#include "stream/account.h"

/* Of each type. An archive may hold thousands of captures. */
enum { ROWS_MAX = 200 };

/* The rows of one type, as far as they are shown. */
struct row_list {
	const char *type, *key;
	const char *const *fields;
	VEC(struct buf) rows; /* each is a JSON object */
	uint64_t count;
};

static const char *const capture_fields[] = {
	"name",	  "path",	"format",	 "trace",	 "recorder",	   "arch", "kernel",
	"period", "per_thread", "snapshot_mode", "exclude_user", "exclude_kernel", NULL
};
static const char *const source_fields[] = { "capture",	   "cpu",	"id",	   "tid",
					     "protocol",   "core",	"bytes",   "decoded",
					     "unsynced",   "skipped",	"padding", "unclaimed",
					     "first_time", "last_time", NULL };
static const char *const binary_fields[] = { "capture", "dso", "build_id", "state", "rows", NULL };
static const char *const byte_counts[] = { "bytes",   "decoded", "unsynced",
					   "skipped", "padding", "unclaimed" };

struct overview {
	struct page_data *data;
	struct row_list lists[3];
	uint64_t bytes[COUNT_OF(byte_counts)];
	struct keyset protocols;
	struct findings findings;
};

struct overview *overview_new(struct page_data *d)
{
	struct overview *o = xmalloc(sizeof(*o));

	*o = (struct overview){ d, .lists = { { "capture", "captures", .fields = capture_fields },
					      { "source", "sources", .fields = source_fields },
					      { "binary", "binaries", .fields = binary_fields } } };
	return o;
}

static void add_command(struct page_data *row, struct value command, struct arena *arena)
{
	struct value_items words = value_unnest(command, arena);
	struct buf text = { 0 };

	for (size_t i = 0; i < words.count; i++) {
		const char *word = value_to_string(words.at[i], arena);

		buf_puts(&text, i ? " " : "");
		text_add_shell_word(&text, word ? word : "");
	}
	if (text.len)
		data_text(row, "command", buf_string(&text));
	buf_free(&text);
}

static void keep_row(struct row_list *list, struct table *t, uint32_t number)
{
	struct page_data row = { 0 };

	data_open(&row, NULL, '{');
	for (const char *const *name = list->fields; *name; name++)
		data_value(&row, *name, table_get(t, *name, number),
			   strstr(*name, "_time") ? JSON_DECIMAL_STRING : JSON_NUMBER);
	add_command(&row, table_get(t, "command", number), &t->arena);
	data_close(&row, '}');
	VEC_PUSH(&list->rows, row.json);
	buf_free(&row.scratch);
}

void overview_add(struct overview *o, struct table *t)
{
	if (streq(t->type, "finding"))
		findings_read(&o->findings, t);
	for (struct row_list *list = o->lists; list < o->lists + COUNT_OF(o->lists); list++)
		for (uint32_t row = 0; streq(t->type, list->type) && row < t->rows; row++)
			if (list->count++ < ROWS_MAX)
				keep_row(list, t, row);
	for (uint32_t row = 0; streq(t->type, "source") && row < t->rows; row++)
		for (size_t i = 0; i < COUNT_OF(byte_counts); i++)
			o->bytes[i] += value_uint_or(table_get(t, byte_counts[i], row), 0);
	for (uint32_t row = 0; streq(t->type, "unit") && row < t->rows; row++)
		keyset_intern(&o->protocols, table_get_string(t, "protocol", row));
}

static void write_findings(struct page_data *d, const struct findings *findings, size_t limit)
{
	for (size_t i = 0; i < MIN(findings->list.len, limit); i++) {
		const struct finding *f = &findings->list.at[i];

		data_open(d, NULL, '{');
		data_text(d, "code", f->code);
		data_text(d, "severity", severity_name(f->severity));
		data_text(d, "source", f->source);
		data_number(d, "count", f->count);
		data_text(d, "text", f->text);
		data_text(d, "advice", f->advice);
		data_close(d, '}');
	}
}

static void write_overview(void *arg, size_t limit)
{
	struct overview *o = arg;
	struct page_data *d = o->data;

	for (const struct row_list *list = o->lists; list < o->lists + COUNT_OF(o->lists); list++) {
		data_open(d, list->key, '{');
		data_number(d, "count", list->count);
		data_open(d, "rows", '[');
		for (size_t i = 0; i < MIN(list->rows.len, limit); i++)
			data_json(d, NULL, &list->rows.at[i]);
		data_close(d, ']');
		data_close(d, '}');
	}
	data_open(d, "account", '{');
	for (size_t i = 0; i < COUNT_OF(byte_counts); i++)
		data_number(d, byte_counts[i], o->bytes[i]);
	data_close(d, '}');
	data_open(d, "protocols", '[');
	for (uint32_t i = 0; i < MIN(keyset_count(&o->protocols), limit); i++)
		data_text(d, NULL, keyset_key(&o->protocols, i));
	data_close(d, ']');
	data_open(d, "findings", '{');
	data_number(d, "count", o->findings.list.len);
	data_open(d, "rows", '[');
	write_findings(d, &o->findings, limit);
	data_close(d, ']');
	data_close(d, '}');
}

void overview_write(struct overview *o, struct findings *own, size_t room)
{
	VEC_EACH(f, &own->list)
		findings_raise(&o->findings,
			       &(struct finding_kind){ f->code, f->severity, f->advice }, f->source,
			       f->count, f->offset, "%s", f->text);
	findings_sort(&o->findings);
	data_fit(o->data, room, ROWS_MAX, write_overview, o);
}

void overview_free(struct overview *o)
{
	for (struct row_list *list = o->lists; list < o->lists + COUNT_OF(o->lists); list++) {
		VEC_EACH(row, &list->rows)
			buf_free(row);
		VEC_FREE(&list->rows);
	}
	keyset_free(&o->protocols);
	findings_free(&o->findings);
	free(o);
}
