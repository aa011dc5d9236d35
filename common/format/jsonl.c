/* Rows as JSON Lines, which stream/jsonl.h reads back. */
#include "format/internal.h"
#include "format/json.h"

static void format_member(struct buf *out, const struct line_part *p, const struct value *v)
{
	if (v->kind == VALUE_ABSENT)
		return;
	buf_puts(out, p->label);
	json_add_value(out, *v, p->style);
}

static void format_hints(struct buf *out, const struct line_part *p, const struct value *v)
{
	size_t start = out->len;

	for (size_t i = 0; i < p->field_count; i++) {
		if (v[i].kind == VALUE_ABSENT)
			continue;
		buf_puts(out, out->len == start ? ",\"$hints\":{" : ",");
		json_add_string(out, p->fields[i]->name, strlen(p->fields[i]->name));
		buf_puts(out, ":\"");
		buf_puts(out, hint_word(p->fields[i]->hint));
		buf_putc(out, '"');
	}
	if (out->len > start)
		buf_putc(out, '}');
}

static void add_member(struct line *l, struct field *f, struct buf *key)
{
	struct line_part *p = line_add(l, format_member, &f, 1);

	key->len = 0;
	buf_putc(key, f == l->table->fields ? '{' : ',');
	json_add_string(key, f->name, strlen(f->name));
	buf_putc(key, ':');
	p->label = arena_copy(&l->table->arena, key->at, key->len);
	p->style = json_spelling_of(f->name, field_hint(f));
	p->digits = p->style == JSON_HEX_STRING ? DIGITS_HEX : DIGITS_DECIMAL;
	if (p->style == JSON_NUMBER)
		p->digits_max = JSON_EXACT_MAX;
}

/* `type` comes first, and no field twice. Returns how many. */
static size_t choose_members(const struct render_options *options, struct table *t,
			     struct field **fields)
{
	bool chosen[COUNT_OF(t->fields)] = { true };
	size_t count = 1;

	if (!options->fields || t->type[0] == '$') {
		table_order_fields(t, fields);
		return t->field_count;
	}
	fields[0] = t->fields;
	for (size_t i = 0; i < options->field_count; i++) {
		struct field *f = table_field(t, options->fields[i]);

		if (f && !chosen[f - t->fields]) {
			chosen[f - t->fields] = true;
			fields[count++] = f;
		}
	}
	return count;
}

void jsonl_write_rows(struct render *r, struct table *t, struct buf *out)
{
	struct line *l = &r->line;
	struct field *fields[COUNT_OF(t->fields)];
	size_t count = choose_members(&r->options, t, fields), hinted = 0;
	struct buf key = { 0 };

	line_start(l, t);
	for (size_t i = 0; i < count; i++) {
		add_member(l, fields[i], &key);
		if (field_hint(fields[i]) != hint_of_name(fields[i]->name))
			fields[hinted++] = fields[i];
	}
	line_add(l, format_hints, fields, hinted);
	line_add_text(l, "}");
	line_finish(l);
	line_write(l, 0, t->rows, NULL, out);
	buf_free(&key);
}
