/* Which fields of `spe` rows are to be built. */
#ifndef SPE_FIELDS_H
#define SPE_FIELDS_H
#include "base/hash.h"

/* All zeros asks for every field. */
struct spe_fields {
	struct keyset names;
};

/* Whether spe-decode, or trace-sym after it, can give a row this field. */
bool spe_fields_know(const char *name);
/* Asks for a known field. For one of trace-sym's, that means those that it is made from. */
void spe_fields_add(struct spe_fields *fields, const char *name);

static inline bool spe_fields_want(const struct spe_fields *fields, const char *name)
{
	return !keyset_count(&fields->names) ||
	       keyset_find(&fields->names, name, strlen(name)) != KEYSET_NONE;
}
#endif
