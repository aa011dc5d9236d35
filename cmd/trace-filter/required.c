#include "required.h"

#include "table/row_groups.h"

bool required_init(struct required *r, const char *option)
{
	size_t len = strcspn(option, "=");

	if (!len || !option[len])
		return false;
	*r = (struct required){ xasprintf("%.*s", (int)len, option),
				.search.wanted = option + len + 1 };
	return true;
}

void required_see(struct required *r, struct table *t)
{
	struct field *f = r->field && !r->search.found ? table_field(t, r->field) : NULL;
	struct value previous = value_absent();

	if (!f)
		return;
	struct row_groups groups = table_row_groups(t, &f, 1);

	for (uint32_t k = 0; k < groups.count && !r->search.found; k++) {
		struct value v = row_group_get(t, &groups, f, k);

		if (!value_is_text(v) || value_same(v, previous))
			continue;
		if (streq(r->field, "sym"))
			name_search_function(&r->search, v.s, v.len);
		else
			name_search_text(&r->search, v.s, v.len);
		previous = v;
	}
}

int required_status(const struct required *r, struct error *err)
{
	struct buf names = { 0 };

	if (!r->field || r->search.found)
		return 0;
	if (streq(r->field, "sym"))
		return name_search_status(&r->search, err);
	name_search_add_nearest(&r->search, &names);
	error_set(err, "no row has the %s '%.200s'%s", r->field, r->search.wanted,
		  buf_string(&names));
	buf_free(&names);
	return -1;
}
