#include "tool/no_match.h"

#include "base/number.h"
#include "base/text.h"
#include "table/row_groups.h"

enum { VALUES_SHOWN = 8 };

/* The values of one field. */
struct seen {
	uint64_t least, most;
	enum hint hint;
	struct keyset first; /* as text, and one more than is shown */
	bool has_numbers;
};

struct no_match {
	const struct expr *expr;
	bool has_rows, has_match;
	bool lacks_time; /* the expression reads it, and no row has had it */
	struct seen fields[];
};

struct no_match *no_match_new(const struct expr *e)
{
	struct no_match *n = xcalloc(1, sizeof(*n) + e->inputs.len * sizeof(*n->fields));

	n->expr = e;
	VEC_EACH(input, &e->inputs)
		n->lacks_time |= streq(input->name, "time");
	return n;
}

static void add_number(struct buf *out, uint64_t n, enum hint hint)
{
	(hint == HINT_TIME  ? number_add_seconds
	 : hint == HINT_HEX ? number_add_address
			    : number_add_decimal)(out, n);
}

static void see_value(struct seen *s, struct value v)
{
	struct buf text = { 0 };

	if (v.kind == VALUE_UINT) {
		s->least = s->has_numbers ? MIN(s->least, v.u) : v.u;
		s->most = MAX(s->most, v.u);
		s->has_numbers = true;
	}
	if (keyset_count(&s->first) > VALUES_SHOWN || v.kind == VALUE_ABSENT)
		return;
	if (v.kind == VALUE_UINT)
		add_number(&text, v.u, s->hint);
	else if (value_is_text(v))
		text_add_printable(&text, v.s, MIN(v.len, 60));
	else
		buf_puts(&text, "other values");
	keyset_intern(&s->first, buf_string(&text));
	buf_free(&text);
}

void no_match_see(struct no_match *n, struct table *t, const uint8_t *matches)
{
	n->has_rows = true;
	n->lacks_time = n->lacks_time && !table_field(t, "time");
	n->has_match = n->has_match || memchr(matches, 1, t->rows);
	for (size_t i = 0; !n->has_match && i < n->expr->inputs.len; i++) {
		struct field *f = table_field(t, n->expr->inputs.at[i].name);
		struct row_groups groups = table_row_groups(t, &f, 1);

		if (f)
			n->fields[i].hint = field_hint(f);
		for (uint32_t k = 0; f && k < groups.count; k++)
			see_value(&n->fields[i], row_group_get(t, &groups, f, k));
	}
}

static void describe(struct buf *out, const char *name, const struct seen *s)
{
	size_t count = keyset_count(&s->first);

	if (!count) {
		buf_printf(out, " No row has %s.", name);
	} else if (s->has_numbers && (count > VALUES_SHOWN || s->hint == HINT_TIME)) {
		buf_printf(out, " The rows that were read have %s from ", name);
		add_number(out, s->least, s->hint);
		buf_puts(out, " to ");
		add_number(out, s->most, s->hint);
		buf_putc(out, '.');
	} else {
		buf_printf(out, " The rows have %s", name);
		for (uint32_t i = 0; i < MIN(count, VALUES_SHOWN); i++)
			buf_printf(out, "%s %s", i ? "," : "",
				   (const char *)keyset_key(&s->first, i));
		buf_puts(out, count > VALUES_SHOWN ? " and more." : ".");
	}
}

int no_match_status(const struct no_match *n, struct error *err)
{
	struct buf seen = { 0 };

	if (n->has_rows && n->lacks_time)
		return error_set(
			err,
			"the rows have no time: record with timestamps, or see what `armtrace info` says of them");
	if (n->has_match || !n->has_rows)
		return 0;
	for (size_t i = 0; i < n->expr->inputs.len; i++)
		describe(&seen, n->expr->inputs.at[i].name, &n->fields[i]);
	error_set(err, "nothing is left: no row has %.500s.%s", n->expr->text, buf_string(&seen));
	buf_free(&seen);
	return -1;
}
