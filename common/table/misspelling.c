/* Advice on a field name that a user gave and that no row had. */
#include "table/table.h"

#include <ctype.h>

enum { NAMES_MAX = 4096, NAMES_LISTED = 60, NAME_COMPARED = 64, EDITS_MAX = 2 };

void misspelling_see(struct keyset *seen, const struct table *t)
{
	for (unsigned i = 0; i < t->field_count && keyset_count(seen) < NAMES_MAX; i++)
		keyset_add(seen, t->fields[i].name, strlen(t->fields[i].name), NULL);
}

size_t misspelling_edits(const char *a, const char *b)
{
	size_t row[NAME_COMPARED + 1], len = strlen(b);

	if (len > NAME_COMPARED)
		return SIZE_MAX;
	for (size_t j = 0; j <= len; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= len; j++) {
			size_t changed =
				diagonal + (tolower((uint8_t)*a) != tolower((uint8_t)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[len];
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool was_seen(const struct keyset *seen, const char *name)
{
	return keyset_find(seen, name, strlen(name)) != KEYSET_NONE;
}

/* Whether trace-sym adds this field, and the rows have places that it has not named. */
static bool awaits_trace_sym(const struct keyset *seen, const char *name)
{
	static const char *const added[] = { "sym",	    "sym_off",	"file",
					     "line",	    "inlined",	"inlined_at",
					     "source_text", "data_sym", "data_sym_off" };
	bool is_added = false;

	for (size_t i = 0; i < COUNT_OF(added); i++) {
		if (was_seen(seen, added[i]))
			return false;
		is_added |= streq(name, added[i]);
	}
	return is_added && was_seen(seen, "off");
}

char *misspelling_warning(const struct keyset *seen, const char *name)
{
	size_t count = keyset_count(seen), fewest = MIN(EDITS_MAX + 1, strlen(name));

	if (awaits_trace_sym(seen, name))
		return xasprintf("no row has '%s': trace-sym must come before this stage, "
				 "and find the binaries' symbols",
				 name);
	if (!count || count == NAMES_MAX || schema_knows_field(name) || was_seen(seen, name))
		return NULL;
	const char **names = xcalloc(count, sizeof(*names)), *nearest = NULL;
	struct buf text = { 0 };

	for (uint32_t i = 0; i < count; i++)
		names[i] = keyset_key(seen, i);
	qsort(names, count, sizeof(*names), by_name);
	for (size_t i = 0; i < count; i++) {
		size_t edits = misspelling_edits(name, names[i]);

		if (edits < fewest) {
			fewest = edits;
			nearest = names[i];
		}
	}
	buf_printf(&text, "no row has a field '%s'", name);
	if (nearest)
		buf_printf(&text, " (did you mean '%s'?)", nearest);
	buf_puts(&text, "; the fields seen:");
	for (size_t i = 0; i < MIN(count, NAMES_LISTED); i++)
		buf_printf(&text, " %.80s", names[i]);
	if (count > NAMES_LISTED)
		buf_printf(&text, " and %zu more", count - NAMES_LISTED);
	free(names);
	buf_putc(&text, '\0');
	return text.at;
}
