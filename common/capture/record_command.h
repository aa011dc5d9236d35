/*
 * The command line of `perf record` or `simpleperf record`, as a capture stores it: what it asked
 * for, and small changes to it that leave the rest as it was typed.
 *
 * An option is found however it was spelled: -eX, -e X, -aeX, --event=X, --event X, or --ev X. The
 * options end at "--" or at the name of the traced program, whose own words never count.
 */
#ifndef CAPTURE_RECORD_COMMAND_H
#define CAPTURE_RECORD_COMMAND_H
#include "table/value.h"

struct record_command {
	const char **words;
	size_t count;
	struct arena *arena; /* holds the list, and any new words */
	bool changed;
};

/* From words that end in NULL. `words` may be NULL. */
struct record_command record_command_of(const char *const *words, struct arena *arena);
/* From the `command` field of a capture row. */
struct record_command record_command_of_field(struct value field, struct arena *arena);

/* An option by its two spellings, such as "-m" and "--mmap-pages". The first may be NULL. */
struct record_option {
	const char *brief, *full;
};

/* False for no words at all, or for a command such as `perf inject`. */
bool record_command_records(const struct record_command *c);
/* The value of the last such option: "" if it takes none, NULL if it is not there. */
const char *record_command_get(const struct record_command *c, struct record_option option);
/* The last filter that was given, or NULL. */
const char *record_command_filter(const struct record_command *c);
/* Whether a cs_etm or arm_spe event has this term switched on, as cs_etm/autofdo/u has. */
bool record_command_has_term(const struct record_command *c, const char *term);

/* Gives the option this value, or adds it. `value` is NULL for a flag. */
void record_command_set(struct record_command *c, struct record_option option, const char *value);
void record_command_remove(struct record_command *c, struct record_option option);
/* Puts a word before the whole command. */
void record_command_prefix(struct record_command *c, const char *word);
/* These change each cs_etm or arm_spe event. A term is set to 1, or dropped by how it starts. */
void record_command_set_term(struct record_command *c, const char *term);
void record_command_drop_terms(struct record_command *c, const char *start);
#endif
