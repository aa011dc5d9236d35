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

char *misspelling_warning(const struct keyset *seen, const char *name)
{
	size_t count = keyset_count(seen), fewest = MIN(EDITS_MAX + 1, strlen(name));

	if (!count || count == NAMES_MAX || schema_knows_field(name) ||
	    keyset_find(seen, name, strlen(name)) != KEYSET_NONE)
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
