/* Symbols as text: kallsyms, the kernel's list of modules, and the perf map files of JITs. */
#ifndef IMAGE_SEARCH_KALLSYMS_H
#define IMAGE_SEARCH_KALLSYMS_H
#include "base/hash.h"

#define SYMBOL_TEXT_MAX (UINT64_C(1) << 30)

/* The strings point into the text, and have no NUL of their own. */
struct text_symbol {
	uint64_t address, size; /* kallsyms gives no size */
	char type;		/* as nm prints it */
	const char *name, *module;
	size_t name_len, module_len; /* the second is 0 outside modules */
};

/* Each reads the next sound line at `*text` and steps over it. They return false at the end. */
bool kallsyms_next(const char **text, struct text_symbol *sym);
bool perf_map_next(const char **text, struct text_symbol *sym);

/* `module` is "" for the kernel proper. */
bool text_symbol_in(const struct text_symbol *sym, const char *module);

static inline bool text_symbol_is_code(const struct text_symbol *sym)
{
	return strchr("tTwW", sym->type);
}

struct kallsyms_module {
	uint64_t lowest, highest; /* of its functions */
	uint64_t from, to;	  /* the bytes of the text that hold its lines */
};

/* An address is UNKNOWN if the text lacks the name, and 0 if it hides addresses. */
struct kallsyms_summary {
	uint64_t start, text_end, data_end; /* of the kernel proper */
	struct keyset names;
	VEC(struct kallsyms_module) modules;
};

/* `symbol` marks the kernel's start. */
struct kallsyms_summary kallsyms_summarize(const char *kallsyms, const char *symbol);
void kallsyms_summary_free(struct kallsyms_summary *s);

/* A module's address in a copy of /proc/modules, or UNKNOWN. */
uint64_t modules_base(const char *modules, const char *module);
#endif
