/* The inside of a program, shared by the files that read its symbols, lines and sources. */
#ifndef IMAGE_SYMBOLS_INTERNAL_H
#define IMAGE_SYMBOLS_INTERNAL_H
#include "image/search/image.h"
#include "image/symbols/program.h"
#include "image/symbols/symtab.h"

enum { DWARF_OPEN_MAX = 32, SOURCES_OPEN_MAX = 32 };

struct program {
	struct program_info info;
	struct programs *set;
	int32_t pid; /* for generated code, else -1 */
	struct image image;
	struct image beside_kcore;	/* vmlinux or the .ko, if the code comes from kcore */
	const struct file_view *layout; /* the file whose addresses count */
	bool is_stale;			/* it may rest on what an earlier capture carried */
	bool asked_code, asked_function, asked_data, is_reported;

	bool has_debug_files; /* they were looked for */
	struct blob *symbol_file, *dwarf_file;

	bool has_symbols; /* they were loaded */
	struct symtab functions, data;
	struct symtab markers;	   /* $a, $t and $d, in a 32-bit file */
	struct dwarf_units *units; /* NULL while its DWARF is closed */
	bool lacks_units;
};

struct source_file {
	uint32_t number; /* in `source_names`, + 1 */
	char *text;
	VEC(char *) lines;
};

struct programs {
	struct finder finder;
	struct keyset keys;
	VEC(struct program *) by_key;
	VEC(struct program *) all;
	bool has_missing;
	struct keyset mapped_names;
	VEC(const char *) mapped_ids; /* by the capture's maps; NULL where they differ */

	struct program *with_units[DWARF_OPEN_MAX]; /* the last used comes first */
	/* A pointer, so that a tool that asks for no lines links no libdw. */
	void (*close_units)(struct program *p);

	struct keyset source_names;
	VEC(struct blob *) source_blobs;
	struct source_file sources[SOURCES_OPEN_MAX];
};

/* Sets `symbol_file` and `dwarf_file`, once. */
void program_find_debug_files(struct program *p);
/* The file that .gnu_debugaltlink names, or NULL. */
struct blob *program_find_shared_dwarf(struct program *p, const char *path, const char *build_id);
/* Fills the symbol tables, once. */
void program_load_symbols(struct program *p);
#endif
