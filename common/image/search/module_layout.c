/*
 * Where the kernel's loader puts a module's code: section after section in the file's order, each
 * at its alignment. Two of them, .plt and .text.ftrace_trampoline, are empty in the file. The
 * loader sizes them for the stubs that it may need, and that moves all the code after them.
 */
#include "base/cursor.h"
#include "image/search/kallsyms.h"
#include "image/search/module.h"

#include <limits.h>

enum { PLT_ALIGN = 64, PAGE = 4096, STUBS_PER_PAGE = 341 };

#define RELEASE(major, minor) ((major)*1000UL + (minor))

struct section_plan {
	uint64_t align;
	uint64_t listed; /* its place by kallsyms, or UNKNOWN */
};

struct loader {
	Elf *elf;
	const struct module_loading *loading;
	unsigned long release;
	bool keeps_exit_code;
	size_t count;
	struct section_plan *sections;
	uint64_t stubs;
};

static bool is_plt(const struct elf_section *s)
{
	return streq(s->name, ".plt");
}

static bool is_for_stubs(const struct elf_section *s)
{
	return is_plt(s) || streq(s->name, ".text.ftrace_trampoline");
}

static bool is_code(const struct elf_section *s)
{
	return (s->header.sh_flags & SHF_ALLOC) && (s->header.sh_flags & SHF_EXECINSTR) &&
	       !starts_with(s->name, ".init") && s->header.sh_size < MODULE_CODE_MAX &&
	       s->header.sh_addralign < MODULE_CODE_MAX;
}

static bool has_segment(const struct elf_section *s)
{
	return is_code(s) && !is_for_stubs(s) && s->header.sh_size;
}

static bool is_resident(const struct loader *l, const struct elf_section *s)
{
	return is_code(s) && (l->keeps_exit_code || !starts_with(s->name, ".exit"));
}

static uint64_t align_up(uint64_t at, uint64_t align)
{
	return align > 1 ? (at + align - 1) / align * align : at;
}

/* It reads like this: vermagic=6.12.9 SMP mod_unload aarch64 */
static void read_vermagic(struct loader *l)
{
	struct elf_section s;
	Elf_Data *data = elf_section_named(l->elf, ".modinfo", &s) ? elf_section_data(&s) : NULL;

	for (struct cursor c = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);
	     c.left && !c.overrun;) {
		const char *text = cursor_string(&c);
		char *rest;

		if (!starts_with(text, "vermagic="))
			continue;
		unsigned long major = strtoul(strchr(text, '=') + 1, &rest, 10);

		if (*rest == '.')
			l->release = RELEASE(major, strtoul(rest + 1, NULL, 10));
		l->keeps_exit_code = strstr(text, " mod_unload");
	}
}

/*
 * On a Cortex-A53 no ADRP may lie in the last 8 bytes of a page. The section is aligned so that a
 * clear bit of the offset stays clear; if there is none, the instruction needs a stub.
 */
static bool adrp_needs_stub(uint64_t offset, struct section_plan *target)
{
	if ((offset | 7) % PAGE == PAGE - 1)
		return true;
	target->align = MAX(target->align, UINT64_C(2) << __builtin_ctzll(~(offset | 7)));
	return false;
}

/* Each branch out of a section may need a stub, which those to the same symbol share. */
static void count_stubs(struct loader *l, const struct elf_section *table)
{
	size_t index = table->header.sh_info;
	struct elf_section target, symtab;
	struct keyset called = { 0 };
	uint64_t stubs = 0;
	GElf_Rela rela;
	GElf_Sym sym;

	if (index >= l->count || !elf_section_at(l->elf, index, &target) ||
	    !is_resident(l, &target) || !elf_section_at(l->elf, table->header.sh_link, &symtab))
		return;
	Elf_Data *entries = elf_section_data(table), *symbols = elf_section_data(&symtab);

	for (int i = 0; entries && symbols && elf_relocation(table, entries, i, &rela); i++) {
		uint64_t type = GELF_R_TYPE(rela.r_info);

		if (type == R_AARCH64_ADR_PREL_PG_HI21 || type == R_AARCH64_ADR_PREL_PG_HI21_NC)
			stubs += l->loading->erratum_843419 &&
				 adrp_needs_stub(rela.r_offset, &l->sections[index]);
		if ((type != R_AARCH64_CALL26 && type != R_AARCH64_JUMP26) ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(rela.r_info), &sym) ||
		    sym.st_shndx == index)
			continue;
		if (rela.r_addend)
			stubs++;
		else
			keyset_add(&called, &rela.r_info, sizeof(rela.r_info), NULL);
	}
	stubs += keyset_count(&called);
	/* Stubs start with an ADRP themselves, so one in each page may be skipped. */
	if (l->loading->erratum_843419)
		stubs += (stubs + STUBS_PER_PAGE - 1) / STUBS_PER_PAGE;
	l->stubs += stubs;
	keyset_free(&called);
}

static uint64_t size_for_stubs(const struct loader *l, const struct elf_section *s)
{
	bool has_two_trampolines = l->release >= RELEASE(5, 5) && l->release < RELEASE(6, 2);

	return (l->release < RELEASE(5, 0) ? 16 : 12) *
	       (is_plt(s) ? l->stubs + 1 : 1U + has_two_trampolines);
}

/* Each function gives its section's place. Returns false if they disagree, as for another build. */
static bool place_by_kallsyms(struct loader *l)
{
	const char *text = l->loading->kallsyms;
	VEC(uint64_t) offs = { 0 };
	struct keyset names = { 0 };
	struct elf_section s;
	bool agree = true;
	GElf_Sym sym;

	for (struct text_symbol line; kallsyms_next(&text, &line);) {
		if (!text_symbol_in(&line, l->loading->name))
			continue;
		uint32_t number = keyset_add(&names, line.name, line.name_len, NULL);

		if (number >= offs.len)
			VEC_PUSH(&offs, line.address - l->loading->base);
		else
			offs.at[number] = UNKNOWN;
	}
	Elf_Data *data = elf_section_named(l->elf, ".symtab", &s) ? elf_section_data(&s) : NULL;

	for (int i = 0; data && agree && gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(l->elf, s.header.sh_link, sym.st_name);
		uint32_t number = name ? keyset_find(&names, name, strlen(name)) : KEYSET_NONE;

		if (number >= offs.len || offs.at[number] >= MODULE_CODE_MAX ||
		    GELF_ST_TYPE(sym.st_info) != STT_FUNC || !sym.st_shndx ||
		    sym.st_shndx >= l->count)
			continue;
		uint64_t at = (offs.at[number] | 1) - (sym.st_value | 1),
			 *listed = &l->sections[sym.st_shndx].listed;

		agree = at < MODULE_CODE_MAX && (*listed == UNKNOWN || *listed == at);
		*listed = at;
	}
	keyset_free(&names);
	VEC_FREE(&offs);
	return agree;
}

/* A section whose place cannot be told gets a segment that is empty. */
static void place_sections(const struct loader *l, bool knows_stubs, bool is_listed,
			   segment_list *to)
{
	uint64_t next = 0;

	for (struct elf_section s = { 0 }; elf_section_next(l->elf, &s);) {
		const struct section_plan *plan = &l->sections[MIN(elf_ndxscn(s.scn), l->count)];
		uint64_t at = UNKNOWN, size = s.header.sh_size;

		if (is_for_stubs(&s)) {
			next = knows_stubs && next < MODULE_CODE_MAX
				       ? align_up(next, is_plt(&s) ? PLT_ALIGN : 4) +
						 size_for_stubs(l, &s)
				       : UNKNOWN;
		} else if (is_resident(l, &s)) {
			if (is_listed && plan->listed != UNKNOWN)
				at = plan->listed;
			else if (next < MODULE_CODE_MAX)
				at = align_up(next, MAX(plan->align, s.header.sh_addralign));
			next = at == UNKNOWN ? UNKNOWN : at + size;
		}
		if (has_segment(&s) && at >= MODULE_CODE_MAX)
			VEC_PUSH(to, (struct segment){ 0 });
		else if (has_segment(&s))
			VEC_PUSH(to, (struct segment){ .off = at,
						       .address = at,
						       .file_off = s.header.sh_offset,
						       .file_size = size,
						       .memory_size = size,
						       .zeros_off = at + size,
						       .align = s.header.sh_addralign,
						       .exec = true });
	}
}

void module_segments(struct blobs *blobs, struct blob *ko, const struct module_loading *loading,
		     segment_list *to)
{
	const struct elf_facts *facts = elf_facts(blobs, ko);
	struct elf_file f = elf_file_open(blobs, ko);
	struct loader l = { f.elf, loading, .release = ULONG_MAX, .keeps_exit_code = true };

	if (!f.elf)
		return;
	if (elf_getshdrnum(f.elf, &l.count))
		l.count = 0;
	l.sections = xreallocarray(NULL, l.count + 1, sizeof(*l.sections));
	for (size_t i = 0; i <= l.count; i++)
		l.sections[i] = (struct section_plan){ 1, UNKNOWN };
	read_vermagic(&l);
	for (struct elf_section s = { 0 }; elf_section_next(f.elf, &s);)
		if (s.header.sh_type == SHT_RELA)
			count_stubs(&l, &s);
	/* A debug file may have lost the relocations by which the stubs are counted. */
	place_sections(&l, facts->machine == EM_AARCH64 && (!facts->debug_only || l.stubs),
		       loading->kallsyms && place_by_kallsyms(&l), to);
	free(l.sections);
	elf_file_close(&f);
}

uint64_t *module_addresses(Elf *elf, const segment_list *code, size_t *count)
{
	uint64_t next_other = MODULE_CODE_MAX;
	size_t number = 0;

	if (elf_getshdrnum(elf, count))
		*count = 0;
	uint64_t *addresses = xreallocarray(NULL, *count + 1, sizeof(*addresses));

	for (size_t i = 0; i <= *count; i++)
		addresses[i] = UNKNOWN;
	for (struct elf_section s = { 0 }; elf_section_next(elf, &s);) {
		const struct segment *placed =
			has_segment(&s) && number < code->len ? &code->at[number++] : NULL;
		size_t index = elf_ndxscn(s.scn);

		if (!(s.header.sh_flags & SHF_ALLOC) || index >= *count ||
		    s.header.sh_size >= MODULE_CODE_MAX)
			continue;
		if (placed && placed->memory_size == s.header.sh_size) {
			addresses[index] = placed->address;
		} else {
			addresses[index] = next_other;
			next_other = align_up(next_other + s.header.sh_size, PLT_ALIGN);
		}
	}
	return addresses;
}
