/* The names that a field such as `op` or `events` can hold, and other spellings of them. */
#ifndef EXPR_VOCABULARY_H
#define EXPR_VOCABULARY_H
#include "table/value.h"

/* Each list of words has spaces between them. */
struct vocabulary {
	const char *fields;
	const char *words;
	const char *const (*aliases)[2]; /* a name, mostly perf's, and its words; NULL ends them */
	const char *numbered;		 /* more words, which are not worth suggesting */
	bool is_open;			 /* the field holds other names too */
	bool has_numbers;		 /* where there is no name for one */
};

/* NULL if the field has none. */
const struct vocabulary *vocabulary_of(const char *field);

/* Takes the next word off a list. Absent at its end. */
struct value vocabulary_next(const char **list);
bool vocabulary_has(const struct vocabulary *v, struct value text);
/* The word that differs from the text at most in case and in `_` or ` ` for `-`, or absent. */
struct value vocabulary_respell(const struct vocabulary *v, struct value text);
/* The list of words that the text is an alias of, or NULL. */
const char *vocabulary_alias(const struct vocabulary *v, struct value text);
/* The word that the text is most likely meant to be, or absent if none is near. */
struct value vocabulary_nearest(const struct vocabulary *v, const char *text);
#endif
