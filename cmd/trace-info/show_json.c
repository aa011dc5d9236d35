/* A capture's summary as one line of JSON, with values spelled as trace-fmt spells them. */
#include "capture_summary.h"
#include "format/json.h"

static void add_key(struct buf *out, const char *name)
{
	if (out->at[out->len - 1] != '{')
		buf_putc(out, ',');
	json_add_string(out, name, strlen(name));
	buf_putc(out, ':');
}

static void add_member(struct buf *out, const char *name, struct value v, enum hint hint)
{
	if (v.kind == VALUE_ABSENT)
		return;
	add_key(out, name);
	json_add_value(out, v, json_spelling_of(name, hint));
}

static void add_string(struct buf *out, const char *name, const char *s)
{
	if (!s)
		return;
	add_key(out, name);
	json_add_string(out, s, strlen(s));
}

static void begin_item(struct buf *out)
{
	if (out->at[out->len - 1] != '[')
		buf_putc(out, ',');
}

static void add_record(struct buf *out, const struct record *r)
{
	buf_putc(out, '{');
	for (size_t i = 0; i < r->count; i++)
		add_member(out, r->members[i].name, r->members[i].value, r->members[i].hint);
	buf_putc(out, '}');
}

static void add_records(struct buf *out, const char *name, const record_list *list)
{
	add_key(out, name);
	buf_putc(out, '[');
	VEC_EACH(r, list) {
		begin_item(out);
		add_record(out, r);
	}
	buf_putc(out, ']');
}

static void add_findings(struct buf *out, const struct findings *findings)
{
	add_key(out, "findings");
	buf_putc(out, '[');
	VEC_EACH(f, &findings->list) {
		begin_item(out);
		buf_putc(out, '{');
		add_string(out, "code", f->code);
		add_string(out, "severity", severity_name(f->severity));
		add_string(out, "source", f->source);
		add_member(out, "count", value_uint(f->count), HINT_DEC);
		add_member(out, "offset", value_known(f->offset), HINT_DEC);
		add_string(out, "text", f->text);
		add_string(out, "advice", f->advice);
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
}

static void add_advised(struct buf *out, const struct string_list *words)
{
	if (!words->len)
		return;
	add_key(out, "advised_command");
	buf_putc(out, '[');
	VEC_EACH(word, words) {
		begin_item(out);
		json_add_string(out, *word, strlen(*word));
	}
	buf_putc(out, ']');
}

void show_json(struct buf *out, const struct capture_summary *d)
{
	uint64_t first, last;

	buf_putc(out, '{');
	add_string(out, "path", d->path);
	add_key(out, "capture");
	add_record(out, &d->capture);
	if (capture_summary_span(d, &first, &last)) {
		add_member(out, "first_time", value_uint(first), HINT_TIME);
		add_member(out, "last_time", value_uint(last), HINT_TIME);
	}
	add_records(out, "units", &d->units);
	add_records(out, "sources", &d->sources);
	add_records(out, "binaries", &d->binaries);
	add_findings(out, &d->findings);
	add_advised(out, &d->advised);
	add_string(out, "error", d->failure ? d->failure->text : NULL);
	buf_puts(out, "}\n");
}
