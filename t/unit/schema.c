/* The schema and armtrace-stream(5) list the same types and fields. */
#include "table/table.h"

#include "tap.h"

/* The names after `.It Va` under a heading, up to the next one, with a space around each. */
static char *documented(const char *page, const char *heading)
{
	const char *line = strstr(page, heading);
	struct buf names = { 0 };

	buf_putc(&names, ' ');
	while (line && (line = strchr(line + 1, '\n')) && !starts_with(line, "\n.S")) {
		if (!starts_with(line, "\n.It Va "))
			continue;
		buf_add(&names, line + strlen("\n.It Va "),
			strcspn(line + strlen("\n.It Va "), "\n"));
		buf_putc(&names, ' ');
	}
	buf_putc(&names, '\0');
	return names.at;
}

static bool lists(const char *names, const char *name)
{
	char *spaced = xasprintf(" %s ", name);
	bool found = strstr(names, spaced);

	free(spaced);
	return found;
}

/* Whether each of `names` is in `list` or in `common`. */
static bool covers(const char *list, const char *common, const char *names, const char *what)
{
	char *copy = xstrdup(names), *rest;
	bool all = true;

	for (char *name = strtok_r(copy, " ,", &rest); name; name = strtok_r(NULL, " ,", &rest)) {
		if (lists(list, name) || lists(common, name))
			continue;
		fprintf(stderr, "# %s lacks %s\n", what, name);
		all = false;
	}
	free(copy);
	return all;
}

static bool warns(const struct keyset *seen, const char *name, const char *expected)
{
	char *warning = misspelling_warning(seen, name);
	bool same = warning && expected ? streq(warning, expected) : warning == expected;

	free(warning);
	return same;
}

static void test_warnings(void)
{
	struct keyset seen = { 0 };
	struct table *t = table_new();

	tap_ok(warns(&seen, "mine", NULL), "no warning without rows");
	table_reset(t, "x", 1);
	table_set(t, "mine", value_uint(1));
	misspelling_see(&seen, t);
	tap_ok(warns(&seen, "mine", NULL) && warns(&seen, "lat_total", NULL) &&
		       warns(&seen, "TRCIDR8", NULL) && warns(&seen, "counter7", NULL),
	       "none for a field that was seen or is documented");
	tap_ok(warns(&seen, "Mien",
		     "no row has a field 'Mien' (did you mean 'mine'?); the fields seen: mine type") &&
		       warns(&seen, "counter",
			     "no row has a field 'counter'; the fields seen: mine type") &&
		       warns(&seen, "pid tid",
			     "no row has a field 'pid tid'; the fields seen: mine type"),
	       "any other gets the fields seen, and the nearest if one is near");
	keyset_free(&seen);
	table_free(t);
}

static void test_hints(void)
{
	const char *closed = " start end last pc va pa target prev_target off event_bits ";
	struct table *t = table_new();
	bool same = true;

	for (const struct schema_type *type = schema_types; type->name; type++)
		for (const struct schema_field *f = type->fields; *f->name; f++)
			same &= hint_of_name(f->name) == (lists(closed, f->name)   ? HINT_HEX
							  : streq(f->name, "time") ? HINT_TIME
										   : HINT_DEC);
	tap_ok(same, "only the closed list of names has a hint without $hints");
	table_reset(t, "flow", 1);
	same = table_set(t, "address", value_uint(1))->hint == HINT_HEX;
	table_reset(t, "mine", 1);
	tap_ok(same && table_set(t, "address", value_uint(1))->hint == HINT_NONE,
	       "a new field gets the hint that the schema has for it in its type");
	table_free(t);
}

int main(void)
{
	static char page[64 << 10];
	FILE *file = fopen("man/armtrace-stream.5", "r");

	if (!tap_ok(file && fread(page, 1, sizeof(page) - 1, file) && feof(file),
		    "the page is read"))
		return tap_finish();
	fclose(file);
	char *common = documented(page, "\n.Sh RECORD TYPES\n");

	const char *first_data = strstr(page, "\n.Ss chunk\n"), *end = strstr(page, "\n.Sh WIRE");
	size_t types = 0, headings = 0;

	for (const struct schema_type *type = schema_types; type->name; type++, types++) {
		char *heading = xasprintf("\n.Ss %s\n", type->name),
		     *own = documented(page, heading);
		struct buf fields = { 0 };

		buf_putc(&fields, ' ');
		for (const struct schema_field *f = type->fields; *f->name; f++)
			buf_printf(&fields, "%s ", f->name);
		tap_ok(strstr(page, heading) &&
			       (strstr(page, heading) < first_data) ==
				       type_is_context(type->name) &&
			       covers(own, common, buf_string(&fields), "the page") &&
			       covers(buf_string(&fields), " counter3 address5 No ... ", own,
				      "the schema"),
		       type->name);
		buf_free(&fields);
		free(heading);
		free(own);
	}
	for (const char *at = page; (at = strstr(at + 1, "\n.Ss ")) && at < end;)
		headings++;
	tap_ok(headings == types, "the page has no other type");
	free(common);
	test_hints();
	test_warnings();
	return tap_finish();
}
