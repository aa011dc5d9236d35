/* The functions that users name: which symbols a name stands for, and what to say if none. */
#ifndef EXPR_FUNCTION_NAME_H
#define EXPR_FUNCTION_NAME_H
#include "base/buf.h"
#include "base/error.h"
#include "base/hash.h"

/*
 * Whether `function` names the symbol. It may leave out the parameter list and what follows it, and
 * then also a template's return type and arguments, an ABI tag and "(anonymous namespace)::".
 */
bool function_name_matches(const char *sym, size_t len, const char *function);

/* The names that a search has met. Set `wanted`, and zero the rest. */
struct name_search {
	const char *wanted;
	bool found;
	struct keyset others; /* until it is found */
};

/* As function_name_matches, and notes the outcome. Ask once for each symbol, not for each row. */
bool name_search_function(struct name_search *s, const char *sym, size_t len);
/* The same for a text that must be equal. */
bool name_search_text(struct name_search *s, const char *text, size_t len);

/* Fails if no function matched, and lists the nearest. */
int name_search_status(const struct name_search *s, struct error *err);
/* Appends "; the nearest: 'a', 'b', 'c'", unless no name was met. */
void name_search_add_nearest(const struct name_search *s, struct buf *out);
void name_search_free(struct name_search *s);
#endif
