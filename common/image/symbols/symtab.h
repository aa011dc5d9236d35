/* Symbols from any source, sorted for lookup by `off`, with one name for each place. */
#ifndef IMAGE_SYMBOLS_SYMTAB_H
#define IMAGE_SYMBOLS_SYMTAB_H
#include "image/symbols/program.h"

struct symtab_entry {
	struct symbol symbol; /* `name` is NULL until it is first asked for */
	uint64_t limit;	      /* the `off` at which a symbol without a size ends at the latest */
	uint32_t around;      /* the entry that encloses this one, + 1 */
	uint8_t rank;	      /* among equal names for one place, the highest wins */
};

/* All zeros is empty. */
struct symtab {
	VEC(struct symtab_entry) entries;
	struct arena names;
};

void symtab_free(struct symtab *t);
/* Copies the name, and sets `raw`. */
void symtab_add(struct symtab *t, struct symtab_entry entry, const char *name, size_t len);
/* Orders entries by `off`, and then with the name that people know first: puts before _IO_puts. */
int symtab_by_merit(const void *a, const void *b);
/* Ends the adding. */
void symtab_sort(struct symtab *t);

const struct symbol *symtab_find(struct symtab *t, uint64_t off);
/* NULL past the last. */
const struct symbol *symtab_number(struct symtab *t, size_t number);
#endif
