#include "pipeline.h"

#include "base/mem.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

static struct arena memory;

const char *word_printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int len = vasprintf(&text, format, args);

	va_end(args);
	if (len < 0)
		out_of_memory();
	const char *word = arena_copy(&memory, text, (size_t)len);

	free(text);
	return word;
}

struct words *words_add(struct words *words, const char *const *list)
{
	for (; list && *list; list++) {
		if (words->len + 1 >= words->cap) {
			const char **old = words->at;

			words->cap = 2 * words->cap + 8;
			words->at = arena_zero(&memory, words->cap * sizeof(*old));
			for (size_t i = 0; i < words->len; i++)
				words->at[i] = old[i];
		}
		words->at[words->len++] = *list;
	}
	return words;
}

struct words *pipeline_add(struct pipeline *p, const char *const *list)
{
	assert(p->len < PIPELINE_STAGES_MAX);
	return words_add(&p->stages[p->len++], list);
}

void pipeline_append(struct pipeline *p, const struct pipeline *more)
{
	for (size_t i = 0; i < more->len; i++)
		pipeline_add(p, more->stages[i].at);
}

struct words *pipeline_last(struct pipeline *p)
{
	assert(p->len);
	return &p->stages[p->len - 1];
}
