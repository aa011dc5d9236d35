/* Small changes to a `perf record` command line. What they do not concern stays as it was typed. */
#ifndef TRACE_INFO_COMMAND_H
#define TRACE_INFO_COMMAND_H
#include "capture_summary.h"

struct command {
	word_list *words;
	struct arena *arena; /* for new words */
	bool changed;
};

/* An option by its two spellings, such as "-m" and "--mmap-pages". The first may be NULL. */
struct option_name {
	const char *brief, *full;
};

/* The value of the last such option: "" if it takes none, NULL if it is not there. */
const char *command_get(const struct command *c, struct option_name name);
/* Gives the option this value, or adds it. `value` is NULL for a flag. */
void command_set(struct command *c, struct option_name name, const char *value);
void command_remove(struct command *c, struct option_name name);
/* Puts a word before the whole command. */
void command_prefix(struct command *c, const char *word);

/* These change each cs_etm or arm_spe event. A term is set to 1, or dropped by how it starts. */
void command_set_term(struct command *c, const char *term);
void command_drop_terms(struct command *c, const char *start);
#endif
