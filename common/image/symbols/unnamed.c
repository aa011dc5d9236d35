/* Adds the functions that have bounds but no symbol, as FILE+0xOFF. */
#include "image/symbols/internal.h"

#include "base/bisect.h"
#include "image/symbols/unwind_internal.h"

/* Up to `size` bytes, as far as their segment goes. The caller frees them. */
static struct unwind_table load_table(struct program *p, uint64_t address, uint64_t size)
{
	struct unwind_table t = { .address = address, .pointer_size = p->info.is_64bit ? 8 : 4 };

	t.bytes = program_load_bytes(p, address, size, &t.size);
	return t;
}

static void read_bounds(struct program *p, unwind_list *to)
{
	struct blobs *blobs = &p->set->finder.blobs;
	bool is_arm32 = elf_facts(blobs, p->layout->blob)->machine == EM_ARM;
	struct elf_file file = elf_file_open(blobs, p->layout->blob);
	GElf_Phdr header = { 0 }, index = { 0 };
	struct elf_section s;

	if (!file.elf)
		return;
	bool has_section = elf_section_named(file.elf, ".eh_frame", &s);
	bool has_header = elf_program_header(file.elf, PT_GNU_EH_FRAME, &header);
	bool has_index = is_arm32 && elf_program_header(file.elf, PT_ARM_EXIDX, &index);
	struct unwind_table t = { 0 };

	elf_file_close(&file);
	if (has_section) {
		t = load_table(p, s.header.sh_addr, s.header.sh_size);
	} else if (has_header) {
		/* A file may have been stripped of its section headers too. */
		struct unwind_table start = load_table(p, header.p_vaddr, header.p_filesz);

		t = load_table(p, unwind_eh_frame_address(&start), UINT64_MAX);
		free((void *)start.bytes);
	}
	unwind_read_eh_frame(&t, to);
	free((void *)t.bytes);
	if (has_index) {
		t = load_table(p, index.p_vaddr, index.p_filesz);
		unwind_read_exidx(&t, to);
		free((void *)t.bytes);
	}
}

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

	read_bounds(p, &bounds);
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
