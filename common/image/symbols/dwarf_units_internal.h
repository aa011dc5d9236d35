/* A program's DWARF through libdw: which compilation unit and function hold an address. */
#ifndef IMAGE_SYMBOLS_DWARF_UNITS_INTERNAL_H
#define IMAGE_SYMBOLS_DWARF_UNITS_INTERNAL_H
#include "image/symbols/internal.h"

#include <elfutils/libdw.h>
#include <errno.h>

static inline void libdw_calls_end(const int *unused)
{
	(void)unused;
	if (errno == ENOMEM)
		out_of_memory();
}

/* Where libdw lacks memory it just finds nothing. This checks errno when the function returns. */
#define LIBDW_CALLS __attribute__((cleanup(libdw_calls_end), unused)) int libdw_calls = errno = 0

/* The addresses from `low` up to `high` belong to item `number` of some list. */
struct pc_range {
	uint64_t low, high;
	uint64_t reach; /* the greatest `high` of this and all earlier ranges; it ends a search */
	size_t number;
};

typedef VEC(struct pc_range) pc_ranges;

struct compile_unit {
	Dwarf_Die die;
	Dwarf_Die functions_die; /* the same, unless the unit is split */
	bool is_indexed;
	VEC(Dwarf_Die) functions;
	pc_ranges function_ranges;
	bool has_checksums;		/* they were looked for */
	VEC(const uint8_t *) checksums; /* by file number */
};

struct dwarf_variable {
	uint64_t address;
	Dwarf_Die die;
};

/* A function, a block or an inlined call, once some address has led to it. */
struct dwarf_scope {
	Dwarf_Die die;
	bool is_indexed, is_inlined;
	pc_ranges inner; /* of the scopes directly in it, by their numbers */
	struct program_frame
		call; /* its `function`, and where that was called; once it is indexed */
};

struct dwarf_units {
	struct elf_file file, shared_file;
	Dwarf *dwarf, *shared;
	struct split_dwarf *split; /* NULL if no unit is split */
	bool zero_is_code;	   /* a function really starts at address 0 */
	VEC(struct compile_unit) list;
	pc_ranges ranges;
	VEC(struct dwarf_scope) scopes;
	struct keyset functions;     /* the addresses of their DIEs, */
	VEC(size_t) function_scopes; /* and their numbers among the scopes */
	struct keyset files;	     /* the names that libdw gave, by address, */
	VEC(const char *) paths;     /* and their whole paths */
	bool has_variables;	     /* they were indexed */
	VEC(struct dwarf_variable) variables;
};

/* NULL if the program has no DWARF. A call for another program may close it. */
struct dwarf_units *dwarf_units_of(struct program *p);

/* Both give NULL if there is none. */
struct compile_unit *dwarf_units_find(struct dwarf_units *units, uint64_t address);
Dwarf_Die *dwarf_units_function(struct program *p, struct compile_unit *unit, uint64_t address);

/* Fills in `inner`. It moves the scopes. */
void dwarf_units_index_scope(struct dwarf_units *units, size_t scope);
/* The number of the scope directly in that one which holds the address, or SIZE_MAX. */
size_t dwarf_units_inner_scope(const struct dwarf_units *units, size_t scope, uint64_t address);

/* split_dwarf.c */

bool split_dwarf_is_skeleton(Dwarf_Die *unit);
/* It changes the strings of `elf`, so call it before libdw is given that. It may return NULL. */
struct split_dwarf *split_dwarf_new(struct program *p, Elf *elf);
void split_dwarf_free(struct split_dwarf *split);
/* Sets `functions_die`, if the unit is a skeleton and its other half is found. */
void split_dwarf_join(struct program *p, struct dwarf_units *units, struct compile_unit *unit);

/*
 * line_program.c: a linker leaves the lines of code that it drops at address 0, from where they may
 * reach into other code. This moves them to the top. Call it before libdw reads the unit's lines.
 */
void dwarf_units_move_dropped_lines(struct dwarf_units *units, struct compile_unit *unit);
/* The MD5 of a file in the unit's line table, or NULL if it has none. */
const uint8_t *dwarf_units_checksum(struct dwarf_units *units, struct compile_unit *unit,
				    size_t file);
#endif
