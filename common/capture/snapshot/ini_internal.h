/*
 * The ini files of a snapshot, as debuggers and people save them. Letter case, blanks, comments,
 * the line ending and a byte-order mark make no difference. Keys and sections may repeat.
 */
#ifndef CAPTURE_SNAPSHOT_INI_INTERNAL_H
#define CAPTURE_SNAPSHOT_INI_INTERNAL_H
#include "base/error.h"
#include "base/mem.h"

enum { INI_BYTES_MAX = 1 << 20, INI_ENTRIES_MAX = 8192 };

struct ini_entry {
	const char *section, *key, *value;
	unsigned line;
	unsigned section_line; /* tells sections of one name apart */
};

/* The strings are in the arena given to ini_parse. */
struct ini {
	const char *name; /* for messages */
	VEC(struct ini_entry) entries;
};

int ini_parse(struct ini *ini, const char *name, const void *bytes, size_t len, struct arena *arena,
	      struct error *err);
void ini_free(struct ini *ini);

bool ini_same(const char *a, const char *b);

/* Gives NULL for a key that is absent or empty. Fails if the key has two different values. */
int ini_get(const struct ini *ini, const char *section, const char *key, const char **value,
	    struct error *err);
int ini_number(const struct ini *ini, const struct ini_entry *entry, uint64_t *number,
	       struct error *err);
/* Takes the next item from a list with commas, or gives NULL at its end. */
const char *ini_next_item(const char **list, struct arena *arena);
#endif
