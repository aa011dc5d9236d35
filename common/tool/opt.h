/* Command lines. One table gives a tool its parsing and its --help. */
#ifndef TOOL_OPT_H
#define TOOL_OPT_H
#include "image/options.h"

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
		struct string_list *list;
		unsigned *uint;
		uint64_t *u64;
	} to;
	const char *argument; /* its name in --help */
	uint64_t max;
	const char *help;    /* NULL keeps it out of --help */
	const char *heading; /* of its section there, or NULL to stay in the last */
};

/* clang-format off */
#define OPT_FLAG(c, name, p, text) { OPT_IS_FLAG, c, name, { .flag = (p) }, NULL, 0, text, NULL }
#define OPT_STRING(c, name, p, arg, text) { OPT_IS_STRING, c, name, { .string = (p) }, arg, 0, text, NULL }
/* --name or --name=ARG; the first gives "". */
#define OPT_OPTIONAL(name, p, arg, text) { OPT_IS_OPTIONAL, 0, name, { .string = (p) }, arg, 0, text, NULL }
#define OPT_LIST(c, name, p, arg, text) { OPT_IS_LIST, c, name, { .list = (p) }, arg, 0, text, NULL }
/* `words` is "a|b|c". The unsigned at `p` gets the place of the one given, from 0. */
#define OPT_CHOICE(c, name, p, words, text) { OPT_IS_CHOICE, c, name, { .uint = (p) }, words, 0, text, NULL }
#define OPT_UINT(c, name, p, max, text) { OPT_IS_UINT, c, name, { .uint = (p) }, "N", max, text, NULL }
#define OPT_U64(c, name, p, max, text) { OPT_IS_U64, c, name, { .u64 = (p) }, "N", max, text, NULL }
#define OPT_END { OPT_IS_END, 0, NULL, { NULL }, NULL, 0, NULL, NULL }

/* The options of every tool that needs the traced code. */
#define OPT_IMAGES \
	OPT_STRING(0, "symfs", &opt_images.symfs, "DIR", "look for the recorded paths under DIR"), \
	OPT_LIST(0, "symdir", &opt_images.symdirs, "DIR", "search DIR for files by build ID"), \
	OPT_LIST(0, "image", &opt_images.images, "FILE[@ADDR]", "use this ELF, or these bytes at ADDR"), \
	OPT_STRING(0, "kcore", &opt_images.kcore, "DIR", "take the kernel from a perf record --kcore folder"), \
	OPT_FLAG(0, "ignore-build-id", &opt_images.any_build_id, "use a file even if its build ID differs")
/* clang-format on */

extern struct image_options opt_images;

/*
 * Starts a tool. Adds --help, --version and --strict, and exits on those two or on bad usage.
 * `usage` is for --help: the operands, and on further lines what the tool does.
 * Returns the operands, ending in NULL.
 */
char **opt_parse(int argc, char **argv, const struct opt *opts, const char *usage);

/* Reads K/N, with K from 1 to N, or exits with a usage error. */
void opt_share(const char *text, uint64_t *k, uint64_t *n);
#endif
