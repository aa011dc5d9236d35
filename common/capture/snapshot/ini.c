/* The syntax of ini files. */
#include "base/text.h"
#include "capture/snapshot/internal.h"

#define BLANKS " \t\f\v\032"

static char *trim(char *s)
{
	s += strspn(s, BLANKS);
	for (size_t len = strlen(s); len && strchr(BLANKS, s[len - 1]);)
		s[--len] = 0;
	return s;
}

/* A comment starts a line or follows a blank, and not inside quotes. */
static void cut_comment(char *line)
{
	bool quoted = false;

	for (char *s = line; *s; s++) {
		quoted ^= *s == '"';
		if (!quoted && (*s == ';' || *s == '#') &&
		    (s == line || strchr(BLANKS "]", s[-1]))) {
			*s = 0;
			return;
		}
	}
}

static char *unquote(char *s)
{
	size_t len = strlen(s);

	if (len < 2 || (*s != '"' && *s != '\'') || strchr(s + 1, *s) != s + len - 1)
		return s;
	s[len - 1] = 0;
	return s + 1;
}

static int parse_line(struct ini *ini, char *line, struct ini_entry *entry, struct error *err)
{
	cut_comment(line);
	line = trim(line);
	size_t len = strlen(line);
	char *equals = strchr(line, '=');

	if (!len)
		return 0;
	if (*line == '[' && line[len - 1] == ']') {
		line[len - 1] = 0;
		entry->section = trim(line + 1);
		entry->section_line = entry->line;
		return 0;
	}
	/* Nothing above the first section is ever read. */
	if (!entry->section && *line != '[')
		return 0;
	if (!equals || *line == '[')
		return error_set(err, "%s:%u: '%.60s' is neither [SECTION] nor KEY=VALUE",
				 ini->name, entry->line, line);
	if (ini->entries.len == INI_ENTRIES_MAX)
		return error_set(err, "%s has more than %d keys, which is the limit", ini->name,
				 INI_ENTRIES_MAX);
	*equals = 0;
	entry->key = trim(line);
	entry->value = unquote(trim(equals + 1));
	VEC_PUSH(&ini->entries, *entry);
	return 0;
}

int ini_parse(struct ini *ini, const char *name, const void *bytes, size_t len, struct arena *arena,
	      struct error *err)
{
	char *line = arena_copy(arena, bytes, len);
	struct ini_entry entry = { 0 };

	ini->name = name;
	if (strlen(line) < len)
		return error_set(err, "%s holds zero bytes, as UTF-16 text does; save it as UTF-8",
				 name);
	if (starts_with(line, "\xef\xbb\xbf"))
		line += 3;
	while (*line) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (starts_with(end, "\r\n") ? 2 : *end != 0);

		*end = 0;
		entry.line++;
		if (parse_line(ini, line, &entry, err))
			return -1;
		line = next;
	}
	return 0;
}

void ini_free(struct ini *ini)
{
	VEC_FREE(&ini->entries);
}

bool ini_same(const char *a, const char *b)
{
	return strcasecmp(a, b) == 0;
}

int ini_get(const struct ini *ini, const char *section, const char *key, const char **value,
	    struct error *err)
{
	const struct ini_entry *first = NULL;

	*value = NULL;
	VEC_EACH(e, &ini->entries) {
		if (!ini_same(e->key, key) || !ini_same(e->section, section) || !*e->value)
			continue;
		if (first && !ini_same(first->value, e->value))
			return error_set(
				err,
				"%s:%u: [%s] %s is '%.100s' here, but '%.100s' on line %u; "
				"keep one",
				ini->name, e->line, section, key, e->value, first->value,
				first->line);
		first = first ? first : e;
		*value = first->value;
	}
	return 0;
}

int ini_number(const struct ini *ini, const struct ini_entry *entry, uint64_t *number,
	       struct error *err)
{
	if (text_to_u64(entry->value, number))
		return 0;
	return error_set(err, "%s:%u: %.60s is '%.60s', which is no decimal or 0x number",
			 ini->name, entry->line, entry->key, entry->value);
}

const char *ini_next_item(const char **list, struct arena *arena)
{
	*list += strspn(*list, BLANKS ",");
	size_t len = strcspn(*list, ",");
	char *item = len ? unquote(trim(arena_copy(arena, *list, len))) : NULL;

	*list += len;
	return item;
}
