/* The documented record types and their fields, as armtrace-stream(5) lists them. */
#ifndef TABLE_SCHEMA_H
#define TABLE_SCHEMA_H
#include "base/hash.h"
#include "table/table.h"

/* The documented types, from 0. NULL past the last. */
const char *schema_type(size_t number);
/* A type's fields in their documented order, a space around each. Empty for an unknown type. */
const char *schema_fields(const char *type);

bool schema_knows_type(const char *type);

/*
 * Orders fields so that it does not matter how a record was laid out: `type`, the documented ones,
 * then the rest by name.
 */
int schema_compare(const char *type, const char *a, const char *b);
/* Whether the writer's order of fields is the one to show, as it is for `stat` rows. */
bool schema_keeps_order(const char *type);
/* Gives the table's fields in the order in which to show them, `type` first. */
void schema_arrange(struct table *t, struct field **fields);

/* The fields that rows have had. All zeros is empty. */
struct schema_seen {
	struct keyset names;
};

void schema_see(struct schema_seen *seen, struct table *t);
/*
 * The warning for a name that is neither documented nor seen, for the caller to print and free.
 * NULL for a good name, and if there were no rows.
 */
char *schema_warning(const struct schema_seen *seen, const char *name);
void schema_seen_free(struct schema_seen *seen);
#endif
