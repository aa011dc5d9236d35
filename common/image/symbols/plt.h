/* Names the stubs of a procedure linkage table, which no symbol table lists. */
#ifndef IMAGE_SYMBOLS_PLT_H
#define IMAGE_SYMBOLS_PLT_H
#include "image/search/elffile.h"
#include "image/symbols/symtab.h"

/*
 * Adds NAME@plt for each stub, and a symbol for the code before them. `functions` is not sorted
 * yet.
 */
void plt_add_symbols(Elf *elf, const segment_list *segments, struct symtab *functions);
#endif
