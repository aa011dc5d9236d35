/* Finds the unwinding tables in a program's file. unwind.c reads them. */
#include "image/symbols/internal.h"

#include "base/bisect.h"

/* Enough for ten thousand calls in one function. */
enum { CALL_SITES_BYTES = 128 << 10 };

/* Up to `size` bytes, as far as their segment goes. The caller frees them. */
static struct unwind_table load_table(struct program *p, uint64_t address, uint64_t size)
{
	struct unwind_table t = { .address = address, .pointer_size = p->info.is_64bit ? 8 : 4 };

	t.bytes = program_load_bytes(p, address, size, &t.size);
	return t;
}

void program_read_unwinding(struct program *p, unwind_list *to)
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

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct unwind_entry *)a)->address,
		       ((const struct unwind_entry *)b)->address);
}

static void load_catchers(struct program *p)
{
	unwind_list all = { 0 };

	p->has_catchers = true;
	if (p->layout->segments.len)
		program_read_unwinding(p, &all);
	VEC_EACH(entry, &all)
		if (entry->call_sites)
			VEC_PUSH(&p->catchers, *entry);
	VEC_SORT(&p->catchers, by_address);
	VEC_FREE(&all);
}

uint64_t program_landing_pad(struct program *p, uint64_t off)
{
	uint64_t address = program_address(p, off);

	if (!p->has_catchers)
		load_catchers(p);
	size_t count = VEC_BISECT(entry, &p->catchers, entry->address <= address);
	const struct unwind_entry *function = count ? &p->catchers.at[count - 1] : NULL;

	if (!function || address - function->address >= function->size)
		return UNKNOWN;
	struct unwind_table t = load_table(p, function->call_sites, CALL_SITES_BYTES);
	uint64_t pad = unwind_landing_pad(&t, function->address, address);

	free((void *)t.bytes);
	return program_offset(p, pad);
}
