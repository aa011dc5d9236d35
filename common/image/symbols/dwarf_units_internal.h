/* A program's DWARF through libdw: which compilation unit and function hold an address. */
#ifndef IMAGE_SYMBOLS_DWARF_UNITS_INTERNAL_H
#define IMAGE_SYMBOLS_DWARF_UNITS_INTERNAL_H
#include "image/symbols/internal.h"

#include <elfutils/libdw.h>

/* The addresses from `low` up to `high` belong to item `number` of some list. */
struct pc_range {
	uint64_t low, high;
	uint64_t reach; /* the greatest `high` of this and all earlier ranges; it ends a search */
	size_t number;
};

typedef VEC(struct pc_range) pc_ranges;

struct compile_unit {
	Dwarf_Die die;
	bool is_indexed;
	VEC(Dwarf_Die) functions;
	pc_ranges function_ranges;
};

struct dwarf_units {
	struct elf_file file, shared_file;
	Dwarf *dwarf, *shared;
	bool zero_is_code; /* a function really starts at address 0 */
	VEC(struct compile_unit) list;
	pc_ranges ranges;
};

/* NULL if the program has no DWARF. A call for another program may close it. */
struct dwarf_units *dwarf_units_of(struct program *p);

/* Both give NULL if there is none. */
struct compile_unit *dwarf_units_find(struct dwarf_units *units, uint64_t address);
Dwarf_Die *dwarf_units_function(const struct dwarf_units *units, struct compile_unit *unit,
				uint64_t address);
#endif
