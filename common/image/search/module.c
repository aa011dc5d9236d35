/* Applies a module's relocations: to its branches, and to its DWARF. */
#include "image/search/module.h"

/* The relocations of one section, and what they refer to. */
struct relocations {
	Elf *elf;
	uint64_t *addresses;
	size_t count;
	struct elf_section own, target, symtab;
	Elf_Data *entries, *symbols;
};

static bool next_relocations(struct relocations *r)
{
	while (elf_section_next(r->elf, &r->own))
		if ((r->own.header.sh_type == SHT_RELA || r->own.header.sh_type == SHT_REL) &&
		    r->own.header.sh_info < r->count &&
		    elf_section_at(r->elf, r->own.header.sh_info, &r->target) &&
		    elf_section_at(r->elf, r->own.header.sh_link, &r->symtab) &&
		    (r->entries = elf_section_data(&r->own)) &&
		    (r->symbols = elf_section_data(&r->symtab)))
			return true;
	return false;
}

static bool relocation_at(const struct relocations *r, int i, GElf_Rela *rela, GElf_Sym *sym)
{
	return elf_relocation(&r->own, r->entries, i, rela) &&
	       gelf_getsym(r->symbols, (int)GELF_R_SYM(rela->r_info), sym);
}

/* Where the offset lies in the instruction. */
static bool branch_field(uint64_t type, unsigned *low, unsigned *width)
{
	bool is_long = type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26;

	*low = is_long ? 0 : 5;
	*width = is_long ? 26 : type == R_AARCH64_CONDBR19 ? 19 : 14;
	return is_long || type == R_AARCH64_CONDBR19 || type == R_AARCH64_TSTBR14;
}

static int by_off(const void *a, const void *b)
{
	return COMPARE(((const struct module_patch *)a)->off,
		       ((const struct module_patch *)b)->off);
}

void module_link(struct blobs *blobs, const struct blob *ko, const segment_list *code,
		 uint64_t (*resolve)(void *arg, const char *name), void *arg, module_patch_list *to)
{
	struct elf_file f = elf_file_open(blobs, ko);
	struct relocations r = { .elf = f.elf };
	uint64_t nowhere = 0;
	unsigned low, width;
	GElf_Rela rela;
	GElf_Sym sym;

	if (!f.elf)
		return;
	VEC_EACH(s, code)
		nowhere = MAX(nowhere, (s->off + s->file_size + 3) & ~UINT64_C(3));
	r.addresses = module_addresses(f.elf, code, &r.count);
	while (next_relocations(&r)) {
		uint64_t base = r.addresses[r.own.header.sh_info];
		Elf_Data *words = base < MODULE_CODE_MAX ? elf_section_data(&r.target) : NULL;

		for (int i = 0; words && words->d_size >= 4 && relocation_at(&r, i, &rela, &sym);
		     i++) {
			if (!branch_field(GELF_R_TYPE(rela.r_info), &low, &width) ||
			    rela.r_offset > words->d_size - 4)
				continue;
			const char *name = elf_strptr(f.elf, r.symtab.header.sh_link, sym.st_name);
			uint64_t from = base + rela.r_offset, target = UNKNOWN,
				 reach = UINT64_C(2) << width;

			if (sym.st_shndx == SHN_UNDEF && name)
				target = resolve(arg, name);
			else if (sym.st_shndx < r.count &&
				 r.addresses[sym.st_shndx] < MODULE_CODE_MAX)
				target = r.addresses[sym.st_shndx] + sym.st_value;
			uint64_t distance = target + (uint64_t)rela.r_addend - from;

			/* A far call goes through a stub of the loader, whose place is unknown. */
			if (target == UNKNOWN || distance + reach >= 2 * reach)
				distance = nowhere - from;
			uint32_t mask = ((UINT32_C(1) << width) - 1) << low;
			uint32_t word = load32((const char *)words->d_buf + rela.r_offset);

			VEC_PUSH(to,
				 (struct module_patch){
					 from, (word & ~mask) |
						       ((uint32_t)(distance >> 2) << low & mask) });
		}
	}
	VEC_SORT(to, by_off);
	free(r.addresses);
	elf_file_close(&f);
}

void module_relocate_dwarf(Elf *elf, const segment_list *code)
{
	struct relocations r = { .elf = elf };
	GElf_Rela rela;
	GElf_Sym sym;

	r.addresses = module_addresses(elf, code, &r.count);
	while (next_relocations(&r)) {
		if (!starts_with(r.target.name, ".debug_") ||
		    ((r.target.header.sh_flags & SHF_COMPRESSED) &&
		     elf_compress(r.target.scn, 0, 0) < 0))
			continue;
		Elf_Data *data = elf_section_data(&r.target);

		for (int i = 0; data && relocation_at(&r, i, &rela, &sym); i++) {
			uint64_t type = GELF_R_TYPE(rela.r_info), value = 0;
			size_t size = type == R_AARCH64_ABS64			       ? 8
				      : type == R_AARCH64_ABS32 || type == R_ARM_ABS32 ? 4
										       : 0;

			if (!size || data->d_size < size || rela.r_offset > data->d_size - size)
				continue;
			char *place = (char *)data->d_buf + rela.r_offset;

			if (r.own.header.sh_type == SHT_REL)
				memcpy(&value, place, size);
			value += sym.st_value + (uint64_t)rela.r_addend;
			if (sym.st_shndx < r.count && r.addresses[sym.st_shndx] != UNKNOWN)
				value += r.addresses[sym.st_shndx];
			memcpy(place, &value, size);
		}
	}
	free(r.addresses);
}
