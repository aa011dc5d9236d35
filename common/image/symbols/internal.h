/* The inside of a program, shared by the files that read its symbols, lines and sources. */
#ifndef IMAGE_SYMBOLS_INTERNAL_H
#define IMAGE_SYMBOLS_INTERNAL_H
#include "image/search/image.h"
#include "image/symbols/program.h"
#include "image/symbols/unwind_internal.h"

/* Opening DWARF is slow, so much stays open: the bytes are those of the files. */
enum { DWARF_OPEN_LEAST = 32, DWARF_OPEN_MAX = 1024, DWARF_OPEN_BYTES = 1 << 30 };
enum { SOURCES_OPEN_MAX = 32, MD5_BYTES = 16 };

struct symtab_entry {
	struct program_symbol symbol; /* `name` is NULL until it is first asked for */
	uint64_t limit;	 /* the `off` at which a symbol without a size ends at the latest */
	uint32_t around; /* the entry that encloses this one, + 1 */
	uint32_t object; /* for a local symbol, the number of its object file, from 1 */
	bool is_unsized; /* its size is only the distance to the next */
	uint8_t rank;	 /* among equal names for one place, the highest wins */
};

/* Symbols from any source, sorted by `off`, with one name for each place. All zeros is empty. */
struct symtab {
	VEC(struct symtab_entry) entries;
	struct arena names;
};

void symtab_free(struct symtab *t);
/* Copies the name, and sets `raw`. */
void symtab_add(struct symtab *t, struct symtab_entry entry, const char *name, size_t len);
/* Orders entries by `off`, and then the best-known name first: puts before _IO_puts. */
int symtab_best_first(const void *a, const void *b);
/* Call it after the last add. It drops the lesser names, and gives sizes to symbols without. */
void symtab_sort(struct symtab *t);

/* The entry that covers `off`, among the first `count`, which must be sorted. Or NULL. */
struct symtab_entry *symtab_entry_at(struct symtab *t, size_t count, uint64_t off);
const struct program_symbol *symtab_find(struct symtab *t, uint64_t off);
/* NULL past the last. */
const struct program_symbol *symtab_number(struct symtab *t, size_t number);

/* Adds NAME@plt for each stub, and a symbol for the code before them. Call it before the sort. */
void plt_add_symbols(Elf *elf, const segment_list *segments, struct symtab *functions);

/* unwind_tables.c: appends the functions that they know. */
void program_read_unwinding(struct program *p, unwind_list *to);

/* unnamed.c: call it after the sort. It sorts again. */
void unnamed_add_functions(struct program *p);

/* parts.c: a moved part and its function, by `off`. */
struct part_link {
	uint64_t part, parent;
};

typedef VEC(struct part_link) part_links;

/* Call it before the sort, as a part may be named for an alias of its function. */
void parts_match_names(struct program *p, part_links *links);
/* For the parts that have no name. Call it after the sort. */
void parts_match_jumps(struct program *p, part_links *links);
/* Sets `parent` and `next_part`. No symbol may be added afterwards. */
void parts_link(struct symtab *t, const part_links *links);

struct program {
	struct program_info info;
	struct programs *set;
	int32_t pid; /* for generated code, else -1 */
	struct image image;
	struct image beside_kcore;	/* vmlinux or the .ko, if the code comes from kcore */
	const struct file_view *layout; /* the file whose addresses count */
	bool is_stale;			/* it may depend on an earlier capture, so open it anew */
	bool asked_code, asked_function, asked_data; /* to tell whether a missing file matters */
	bool is_reported;

	bool has_debug_files; /* they were looked for */
	bool has_asked_server;
	struct blob *symbol_file, *dwarf_file;

	bool has_symbols; /* they were loaded */
	struct symtab functions, data;
	struct symtab markers;	   /* $a, $t and $d, in a 32-bit file */
	struct dwarf_units *units; /* NULL while its DWARF is closed */
	uint64_t last_use;	   /* of those, as the count of `dwarf_uses` */
	bool lacks_units;

	bool has_catchers;    /* they were looked for */
	unwind_list catchers; /* the functions in which an exception can land */

	bool has_go_table; /* it was looked for */
	struct go_table *go;
};

struct source_file {
	uint32_t number; /* in `source_names`, + 1 */
	char *text;
	VEC(char *) lines;
};

/* A source file that failed its checksum, and the binary that has the sum. */
struct refused_source {
	const char *path, *dso;
};

struct programs {
	struct finder finder;
	struct keyset keys;
	VEC(struct program *) by_key;
	VEC(struct program *) all;
	bool has_missing; /* files that arrive later could change a result */
	const char *root; /* the symfs of an earlier stage, as some row's `image` showed it */
	struct keyset mapped_names;
	VEC(const char *) mapped_ids; /* the build ID of each; NULL if its maps disagree */

	VEC(struct program *) with_units; /* and some that have been closed since */
	uint64_t dwarf_uses;
	/* A pointer, so that a tool that asks for no lines need not link libdw. */
	void (*close_units)(struct program *p);

	struct keyset source_names;
	VEC(struct blob *) source_blobs;
	VEC(struct refused_source) refused_sources; /* since the last report */
	struct source_file sources[SOURCES_OPEN_MAX];
};

/* Sets `symbol_file` and `dwarf_file`, once. */
void program_find_debug_files(struct program *p);
/* Asks debuginfod for whichever of those two is missing, once. That may take long. */
void program_fetch_debug_file(struct program *p);
/* The .dwo file that was built at this path, or for NULL the program's .dwp file. Or NULL. */
struct blob *program_find_split_dwarf(struct program *p, const char *dwo);
/* The file that .gnu_debugaltlink names, or NULL. */
struct blob *program_find_shared_dwarf(struct program *p, const char *path, const char *build_id);
/* The MD5 of the source file of the code at `off`, or NULL. */
const uint8_t *program_source_checksum(struct program *p, uint64_t off);
/* The file that names a program's generated code, or NULL. */
struct blob *program_find_perf_map(struct program *p);
/* Fills the symbol tables, once. */
void program_load_symbols(struct program *p);
#endif
