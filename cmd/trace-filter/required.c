#include "required.h"

#include "table/row_groups.h"

enum { OTHERS_BYTES_MAX = 16 << 20, NEAREST = 3 };

bool required_init(struct required *r, const char *option)
{
	size_t len = strcspn(option, "=");

	if (!len || !option[len])
		return false;
	*r = (struct required){ xasprintf("%.*s", (int)len, option), .text = option + len + 1 };
	return true;
}

void required_see(struct required *r, struct table *t)
{
	struct field *f = r->text ? table_field(t, r->field) : NULL;
	struct value previous = value_absent();

	if (!f)
		return;
	struct row_groups groups = table_row_groups(t, &f, 1);

	for (uint32_t k = 0; k < groups.count && r->text; k++) {
		struct value v = row_group_get(t, &groups, f, k);

		if (!value_is_text(v) || value_same(v, previous))
			continue;
		if (value_is(v, r->text))
			r->text = NULL;
		else if (r->others.copies.total < OTHERS_BYTES_MAX)
			keyset_add(&r->others, v.s, v.len, NULL);
		previous = v;
	}
}

/* A name that holds the text, as a C++ function's does with its parameters, is nearest of all. */
static size_t distance(const char *name, const char *text)
{
	return strstr(name, text) ? 0 : misspelling_edits(name, text);
}

int required_status(const struct required *r, struct error *err)
{
	struct {
		const char *name;
		size_t distance;
	} best[NEAREST + 1] = { 0 };
	struct buf names = { 0 };

	if (!r->text)
		return 0;
	for (uint32_t k = 0; k < keyset_count(&r->others); k++) {
		const char *name = keyset_key(&r->others, k);
		size_t far = distance(name, r->text), i = NEAREST;

		for (; i && (!best[i - 1].name || best[i - 1].distance > far); i--)
			best[i] = best[i - 1];
		best[i].name = name;
		best[i].distance = far;
	}
	for (size_t i = 0; i < NEAREST && best[i].name; i++)
		buf_printf(&names, "%s '%.100s'", i ? "," : "; the nearest:", best[i].name);
	error_set(err, "no row has the %s '%.200s'%s", r->field, r->text, buf_string(&names));
	buf_free(&names);
	return -1;
}
