/* The record types and their fields, as armtrace-stream(5) lists them, and how fields print. */
#ifndef TABLE_SCHEMA_H
#define TABLE_SCHEMA_H
#include "base/hash.h"
#include "table/value.h"

struct table;

/* A level prints in decimal. It is a `stat` column, such as a mean, that is not 0 for no rows. */
enum hint { HINT_NONE, HINT_DEC, HINT_LEVEL, HINT_HEX, HINT_TIME };

/* Names are arrays, so that the table costs no relocations at start-up. */
struct schema_field {
	char name[24];	/* lengthen it for a name of over 23 bytes */
	enum hint hint; /* a new field of this name gets it, and the record states it in $hints */
	bool hidden;	/* readable text does not show it as name=value */
};

struct schema_type {
	const char *name;
	enum {
		SCHEMA_DATA,
		SCHEMA_CONTEXT, /* its rows describe the capture */
		SCHEMA_ORDERED, /* data whose fields show in the order in which they were written */
	} kind;
	const struct schema_field *fields; /* in the order to show them; the last name is empty */
};

/* The last has no name and no fields, and stands for every type that is not documented. */
extern const struct schema_type schema_types[];

/* Never NULL. */
const struct schema_type *schema_type(const char *name);
/* NULL if the type has no such field. */
const struct schema_field *schema_field(const struct schema_type *type, const char *name);
/* Grows with a field's place in its type: 0 for `type`, and SIZE_MAX for one that is not listed. */
size_t schema_rank(const struct schema_type *type, const char *name);
/* Whether any type has such a field. */
bool schema_knows_field(const char *name);

static inline bool type_is_context(const char *type)
{
	return schema_type(type)->kind == SCHEMA_CONTEXT;
}

static inline bool schema_keeps_order(const char *type)
{
	return schema_type(type)->kind == SCHEMA_ORDERED;
}

/* misspelling.c: adds the names of the table's fields to those seen. */
void misspelling_see(struct keyset *seen, const struct table *t);
/*
 * The warning for a name that is neither documented nor seen, for the caller to print and free.
 * NULL for a good name, and if there were no rows.
 */
char *misspelling_warning(const struct keyset *seen, const char *name);
/* How many letters must be added, dropped or changed to make one the other. Case is ignored. */
size_t misspelling_edits(const char *a, const char *b);

/* The rest goes by a field's name alone, in any type. */

/* The hint that a name has when the record states none. Never HINT_NONE. */
enum hint hint_of_name(const char *name);
/* "dec", "level", "hex" or "time", and back. An unknown word gives HINT_NONE. */
const char *hint_word(enum hint hint);
enum hint hint_from_word(struct value word);

/* Whether a bin in this field is data, as opposed to a name that is not UTF-8. */
bool schema_holds_bytes(const char *name);

/* How JSON Lines spell a field's unsigned integers. */
enum json_spelling {
	JSON_NUMBER, /* or {"$int": ...} where a double would round it */
	JSON_HEX_STRING,
	JSON_DECIMAL_STRING,
};

enum json_spelling json_spelling_of(const char *name, enum hint hint);
#endif
