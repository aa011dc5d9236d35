/* Command lines. One table gives a tool its parsing and its --help. */
#ifndef TOOL_OPT_H
#define TOOL_OPT_H
#include "base/mem.h"

/* The values of an option that may be repeated. All zeros is empty. */
struct opt_list {
	const char **at;
	size_t len, cap;
};

struct opt {
	enum {
		OPT_IS_END,
		OPT_IS_FLAG,
		OPT_IS_STRING,
		OPT_IS_OPTIONAL,
		OPT_IS_LIST,
		OPT_IS_CHOICE,
		OPT_IS_UINT,
		OPT_IS_U64,
	} kind;
	char letter; /* 0 if there is only the long name */
	const char *name;
	union {
		bool *flag;
		const char **string;
		struct opt_list *list;
		unsigned *uint;
		uint64_t *u64;
	} to;
	const char *argument; /* its name in --help */
	uint64_t max;
	const char *help;
};

/* clang-format off */
#define OPT_FLAG(c, name, p, help) { OPT_IS_FLAG, c, name, { .flag = (p) }, NULL, 0, help }
#define OPT_STRING(c, name, p, arg, help) { OPT_IS_STRING, c, name, { .string = (p) }, arg, 0, help }
/* --name or --name=ARG; the first gives "". */
#define OPT_OPTIONAL(name, p, arg, help) { OPT_IS_OPTIONAL, 0, name, { .string = (p) }, arg, 0, help }
#define OPT_LIST(c, name, p, arg, help) { OPT_IS_LIST, c, name, { .list = (p) }, arg, 0, help }
/* `words` is "a|b|c". The unsigned at `p` gets the place of the one given, from 0. */
#define OPT_CHOICE(c, name, p, words, help) { OPT_IS_CHOICE, c, name, { .uint = (p) }, words, 0, help }
#define OPT_UINT(c, name, p, max, help) { OPT_IS_UINT, c, name, { .uint = (p) }, "N", max, help }
#define OPT_U64(c, name, p, max, help) { OPT_IS_U64, c, name, { .u64 = (p) }, "N", max, help }
#define OPT_END { OPT_IS_END, 0, NULL, { NULL }, NULL, 0, NULL }
/* clang-format on */

/*
 * Starts a tool. Adds --help, --version and --strict, and exits on those two or on bad usage.
 * Returns the operands, ending in NULL.
 */
char **opt_parse(int argc, char **argv, const struct opt *opts, const char *operands,
		 const char *summary);

/* Reads K/N, with K from 1 to N, or exits with a usage error. */
void opt_share(const char *text, uint64_t *k, uint64_t *n);
#endif
