/* Adds the functions that have bounds but no symbol, as FILE+0xOFF. */
#include "image/symbols/internal.h"

/* Whether the code at `off` has no name yet. Only the first `named` entries are sorted. */
static bool claim_place(struct program *p, size_t named, uint64_t off)
{
	struct symtab_entry *e = symtab_entry_at(&p->functions, named, off);

	if (!e)
		return true;
	/* A symbol without a size was let run up to the next, which strip may have taken. */
	if (!e->is_unsized || p->symbol_file || e->symbol.is_plt || e->symbol.off == off)
		return false;
	e->symbol.size = off - e->symbol.off;
	return true;
}

void unnamed_add_functions(struct program *p)
{
	struct symtab *t = &p->functions;
	const char *file = path_base(p->image.dso);
	size_t named = t->entries.len;
	unwind_list bounds = { 0 };
	struct buf name = { 0 };

	program_read_unwinding(p, &bounds);
	VEC_EACH(b, &bounds) {
		uint64_t off = program_offset(p, b->address);
		const struct segment *segment = segments_find(&p->layout->segments, off);

		if (!segment || !segment->exec || !claim_place(p, named, off))
			continue;
		uint64_t size = MIN(b->size, segment->file_size - (off - segment->off));

		name.len = 0;
		buf_printf(&name, "%s+0x%" PRIx64, file, off);
		symtab_add(
			t,
			(struct symtab_entry){ .symbol = { .off = off,
							   .address = b->address,
							   .size = b->is_loose ? 0 : size,
							   .is_unnamed = true,
							   .starts_in_frame = b->starts_in_frame },
					       .limit = off + size },
			name.at, name.len);
	}
	if (t->entries.len > named)
		symtab_sort(t);
	buf_free(&name);
	VEC_FREE(&bounds);
}
