/* Advice on a field name that a user gave and that no row had. */
#ifndef TABLE_MISSPELLING_H
#define TABLE_MISSPELLING_H
#include "base/hash.h"
#include "table/table.h"

/* Adds the names of the table's fields to those seen. */
void misspelling_see(struct keyset *seen, const struct table *t);
/*
 * The warning for a name that is neither documented nor seen, for the caller to print and free.
 * NULL for a good name, and if there were no rows.
 */
char *misspelling_warning(const struct keyset *seen, const char *name);
#endif
