/* A pipeline as data, to be printed or run. Its memory lasts as long as the program. */
#ifndef ARMTRACE_PIPELINE_H
#define ARMTRACE_PIPELINE_H
#include "base/util.h"

enum { PIPELINE_STAGES_MAX = 32, PIPELINE_SIDE_FD = 3 };
#define PIPELINE_SIDE_FILE "/dev/fd/3"

/* A command or a part of one. All zeros is empty; otherwise `at` ends in NULL. */
struct words {
	const char **at;
	size_t len, cap;
};

/*
 * All zeros is empty. If `join` is not 0, the pipeline has two sources:
 *
 *	stage 0 | ...  ------ PIPELINE_SIDE_FD -+
 *	stage `second` | ...  - standard input -+- stage `join` | ...
 */
struct pipeline {
	struct words stages[PIPELINE_STAGES_MAX];
	size_t len;
	size_t second, join;
};

#define WORD_LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define WORDS_ADD(words, ...) words_add(words, WORD_LIST(__VA_ARGS__))
/* Adds a stage, and returns it for more words. */
#define PIPELINE_ADD(pipeline, ...) pipeline_add(pipeline, WORD_LIST(__VA_ARGS__))

const char *word_printf(const char *format, ...) PRINTF_LIKE(1);

/* `list` ends in NULL, or is NULL. The words are not copied. Both return the command. */
struct words *words_add(struct words *words, const char *const *list);
struct words *pipeline_add(struct pipeline *p, const char *const *list);

void pipeline_append(struct pipeline *p, const struct pipeline *more);
struct words *pipeline_last(struct pipeline *p);
#endif
