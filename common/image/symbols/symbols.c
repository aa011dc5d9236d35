/* Loads a program's symbols: from ELF symbol tables, kallsyms, or a perf map file. */
#include "base/bisect.h"
#include "image/search/kallsyms.h"
#include "image/search/kernel.h"
#include "image/search/package.h"
#include "image/symbols/go_internal.h"

enum { RANK_LOCAL = 0, RANK_WEAK = 1, RANK_GLOBAL = 2, RANK_TYPED = 4, KERNEL_PAGE = 4096 };

struct elf_symbols {
	struct program *program;
	Elf *elf;
	bool is_arm32;
	uint64_t *module_addresses; /* NULL unless it is a module */
	size_t section_count;
	uint32_t
		object; /* counts the FILE symbols: each comes before the local ones of an object */
};

/* $x and $d mark code and data for disassemblers, and .L is the assembler's own. */
static bool is_marker(const char *name)
{
	return !*name || *name == '$' || starts_with(name, ".L");
}

static void add_elf_symbol(const struct elf_symbols *from, const GElf_Sym *sym, size_t index,
			   const char *name)
{
	unsigned type = GELF_ST_TYPE(sym->st_info), binding = GELF_ST_BIND(sym->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	struct program *p = from->program;
	struct elf_section section;

	if (!elf_section_at(from->elf, index, &section) || !(section.header.sh_flags & SHF_ALLOC))
		return;
	bool is_label = type == STT_NOTYPE && (section.header.sh_flags & SHF_EXECINSTR);

	if (!is_function && !is_label && (type != STT_OBJECT || !sym->st_size))
		return;
	bool is_thumb = from->is_arm32 && is_function && sym->st_value % 2;
	uint64_t start = section.header.sh_addr, address = sym->st_value - is_thumb;

	if (from->module_addresses) {
		start = from->module_addresses[MIN(index, from->section_count)];
		address += start;
	}
	uint64_t off = start == UNKNOWN ? UNKNOWN : segments_offset(&p->layout->segments, address);

	if (off == UNKNOWN || address < start || address - start >= section.header.sh_size)
		return;
	struct symtab_entry entry = {
		.symbol = { .off = off,
			    .address = address,
			    .size = sym->st_size,
			    .is_thumb = is_thumb },
		.limit = off + (start + section.header.sh_size - address),
		.object = binding == STB_LOCAL ? from->object : 0,
		.rank = (is_label ? 0 : RANK_TYPED) | (binding == STB_LOCAL  ? RANK_LOCAL
						       : binding == STB_WEAK ? RANK_WEAK
									     : RANK_GLOBAL),
	};

	struct symtab *table = type == STT_OBJECT ? &p->data : &p->functions;

	/* What follows an @ is a version. */
	symtab_add(is_marker(name) ? &p->markers : table, entry, name, 1 + strcspn(name + 1, "@"));
}

/* With more than 65279 sections, their numbers stand in a table beside the symbols. */
static Elf_Data *long_section_numbers(Elf *elf)
{
	for (struct elf_section s = { 0 }; elf_section_next(elf, &s);)
		if (s.header.sh_type == SHT_SYMTAB_SHNDX)
			return elf_section_data(&s);
	return NULL;
}

static void add_elf_table(struct elf_symbols *from, const struct elf_section *table)
{
	Elf_Data *data = elf_section_data(table);
	Elf_Data *numbers =
		table->header.sh_type == SHT_SYMTAB ? long_section_numbers(from->elf) : NULL;
	Elf32_Word long_index = 0;
	GElf_Sym sym;

	for (int i = 0; data && gelf_getsymshndx(data, numbers, i, &sym, &long_index); i++) {
		const char *name = elf_strptr(from->elf, table->header.sh_link, sym.st_name);

		from->object += GELF_ST_TYPE(sym.st_info) == STT_FILE;
		if (name && (!is_marker(name) || (from->is_arm32 && *name == '$')) &&
		    (sym.st_shndx < SHN_LORESERVE || sym.st_shndx == SHN_XINDEX))
			add_elf_symbol(from, &sym,
				       sym.st_shndx == SHN_XINDEX ? long_index : sym.st_shndx,
				       name);
	}
}

static void add_elf_file(struct program *p, struct blob *b)
{
	struct blobs *blobs = &p->set->finder.blobs;
	const struct elf_facts *facts = elf_facts(blobs, b);
	struct elf_file file = elf_file_open(blobs, b);
	struct elf_symbols from = { .program = p,
				    .elf = file.elf,
				    .is_arm32 = facts->machine == EM_ARM };

	if (!file.elf)
		return;
	if (facts->type == ET_REL)
		from.module_addresses =
			module_addresses(file.elf, &p->layout->segments, &from.section_count);
	for (struct elf_section s = { 0 }; elf_section_next(file.elf, &s);)
		if (s.header.sh_type == SHT_SYMTAB || s.header.sh_type == SHT_DYNSYM)
			add_elf_table(&from, &s);
	if (b == p->layout->blob && !dso_in_kernel(p->image.kind))
		plt_add_symbols(file.elf, &p->layout->segments, &p->functions);
	free(from.module_addresses);
	elf_file_close(&file);
	/* libelf only sees damage in a file that shrank. This notices, and fails the run. */
	blob_descriptor(blobs, b);
}

static void add_elf_files(struct program *p)
{
	program_find_debug_files(p);
	if (p->symbol_file && p->symbol_file != p->layout->blob)
		add_elf_file(p, p->symbol_file);
	if (p->layout->blob)
		add_elf_file(p, p->layout->blob);
	if (!p->symbol_file)
		go_add_functions(p);
}

static bool is_end_marker(const struct text_symbol *sym)
{
	static const char *const names[] = { "_etext", "_einittext", "_edata", "_end",
					     "__init_end" };

	for (unsigned i = 0; i < COUNT_OF(names); i++)
		if (sym->name_len == strlen(names[i]) &&
		    memcmp(sym->name, names[i], sym->name_len) == 0)
			return true;
	return false;
}

typedef VEC(uint64_t) offset_list;

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* kallsyms gives no sizes: a symbol ends where the next of any kind starts. */
static void limit_by_starts(struct symtab *t, const offset_list *starts)
{
	VEC_EACH(e, &t->entries) {
		size_t next = VEC_BISECT(start, starts, *start <= e->symbol.off);

		e->limit = next < starts->len ? starts->at[next]
					      : (e->symbol.off | (KERNEL_PAGE - 1)) + 1;
	}
}

static void add_kallsyms(struct program *p)
{
	uint64_t base;
	char *text = kernel_kallsyms(&p->set->finder, &p->image, &base);
	char *module = p->image.kind == DSO_MODULE ? dso_module_name(p->image.dso) : xstrdup("");
	const char *at = text ? text : "";
	offset_list starts = { 0 };

	for (struct text_symbol sym; kallsyms_next(&at, &sym);) {
		if (!sym.address || sym.address < base || strchr("aAU", sym.type) ||
		    is_marker(sym.name) ||
		    (p->image.kind != DSO_KCORE && !text_symbol_in(&sym, module)))
			continue;
		uint64_t off = sym.address - base,
			 address = segments_address(&p->layout->segments, off);
		struct symtab_entry entry = {
			.symbol = { .off = off,
				    .address = address == UNKNOWN ? sym.address : address },
			.rank = sym.type == 'W'	 ? RANK_WEAK
				: sym.type < 'a' ? RANK_GLOBAL
						 : RANK_LOCAL,
		};

		VEC_PUSH(&starts, off);
		if (!is_end_marker(&sym))
			symtab_add(text_symbol_is_code(&sym) ? &p->functions : &p->data, entry,
				   sym.name, sym.name_len);
	}
	VEC_SORT(&starts, by_value);
	limit_by_starts(&p->functions, &starts);
	limit_by_starts(&p->data, &starts);
	VEC_FREE(&starts);
	free(module);
	free(text);
}

static bool offer_perf_map(void *arg, struct blob *b, enum search_clue clue)
{
	(void)clue;
	*(struct blob **)arg = b;
	return true;
}

struct blob *program_find_perf_map(struct program *p)
{
	char *path = xasprintf(DSO_PERF_MAP, p->pid);
	struct blob *b = NULL;

	search_run(&p->set->finder, &(struct search){ .paths = (const char *const[]){ path, NULL },
						      .root = p->set->root,
						      .offer = offer_perf_map,
						      .arg = (void *)&b });
	free(path);
	return b;
}

/* A JIT uses an address again for new code, and then the later line is the one to keep. */
static void add_perf_map(struct program *p, const struct blob *b)
{
	struct finder *f = &p->set->finder;
	struct keyset starts = { 0 };
	char *text = b ? blob_text(&f->blobs, b, SYMBOL_TEXT_MAX) : NULL;
	const char *at = text ? text : "";

	for (struct text_symbol sym; perf_map_next(&at, &sym);) {
		struct symtab_entry entry = { .symbol = { .off = sym.address,
							  .address =
								  program_address(p, sym.address),
							  .size = sym.size } };
		size_t first = p->functions.entries.len - keyset_count(&starts);
		bool is_new;
		size_t place =
			first + keyset_add(&starts, &sym.address, sizeof(sym.address), &is_new);

		if (entry.symbol.address == UNKNOWN)
			entry.symbol.address = sym.address;
		symtab_add(&p->functions, entry, sym.name, sym.name_len);
		if (!is_new)
			p->functions.entries.at[place] =
				p->functions.entries.at[--p->functions.entries.len];
	}
	keyset_free(&starts);
	free(text);
}

static void add_ksymbol(struct program *p)
{
	const char *name = p->image.dso + strlen(SIDEBAND_KSYMBOL);

	symtab_add(&p->functions, (struct symtab_entry){ .limit = UINT32_MAX }, name, strlen(name));
}

static void add_shifted(struct symtab *to, const struct symtab *from, uint64_t shift,
			part_links *links)
{
	VEC_EACH(e, &from->entries) {
		struct symtab_entry entry = *e;

		entry.symbol.off += shift;
		entry.symbol.name = NULL;
		entry.symbol.parent = entry.symbol.next_part = NULL;
		if (e->symbol.parent)
			VEC_PUSH(links, (struct part_link){ entry.symbol.off,
							    e->symbol.parent->off + shift });
		symtab_add(to, entry, e->symbol.raw, strlen(e->symbol.raw));
	}
}

/* Offsets count in the package, so the functions of each library move by its place there. */
static void add_package(struct program *p, part_links *links)
{
	const struct blob *package = p->image.code.blob;
	package_library_list libraries = { 0 };

	package_list(&p->set->finder.blobs, package, &libraries);
	VEC_EACH(library, &libraries) {
		char *dso = xasprintf("%s!/%s", p->image.dso, library->entry);
		struct program *inner = programs_open(p->set, dso, NULL, package->image, -1);

		program_load_symbols(inner);
		add_shifted(&p->functions, &inner->functions, library->off, links);
		add_shifted(&p->markers, &inner->markers, library->off, links);
		free(dso);
	}
	VEC_FREE(&libraries);
}

void program_load_symbols(struct program *p)
{
	enum dso_kind kind = p->image.kind;
	part_links links = { 0 };

	if (p->has_symbols)
		return;
	p->has_symbols = true;
	if (kind == DSO_ANONYMOUS && p->pid >= 0)
		add_perf_map(p, program_find_perf_map(p));
	if (kind == DSO_KSYMBOL)
		add_ksymbol(p);
	bool is_package = kind == DSO_FILE && p->image.code.blob && dso_is_package(p->image.dso) &&
			  !dso_package_entry(p->image.dso);

	if (is_package)
		add_package(p, &links);
	/* The running kernel knows best where it put a module's functions. */
	if (kind == DSO_MODULE && p->image.from_kcore)
		add_kallsyms(p);
	if (!p->functions.entries.len)
		add_elf_files(p);
	if (kind == DSO_FILE && !p->symbol_file)
		add_perf_map(p, search_stored_symbols(&p->set->finder, p->image.dso));
	if (!p->functions.entries.len && dso_in_kernel(kind))
		add_kallsyms(p);
	if (kind != DSO_ANONYMOUS && !is_package)
		parts_match_names(p, &links);
	symtab_sort(&p->functions);
	if (p->layout->segments.len && !dso_in_kernel(kind) && !is_package) {
		unnamed_add_functions(p);
		parts_match_jumps(p, &links);
	}
	parts_link(&p->functions, &links);
	VEC_FREE(&links);
	symtab_sort(&p->data);
	symtab_sort(&p->markers);
}

const struct program_symbol *program_function(struct program *p, uint64_t off)
{
	p->asked_function = true;
	program_load_symbols(p);
	return symtab_find(&p->functions, off);
}

const struct program_symbol *program_function_number(struct program *p, size_t number)
{
	p->asked_function = true;
	program_load_symbols(p);
	return symtab_number(&p->functions, number);
}

const struct program_symbol *program_data(struct program *p, uint64_t off)
{
	p->asked_data = true;
	program_load_symbols(p);
	return symtab_find(&p->data, off);
}

enum program_content program_content(struct program *p, uint64_t off)
{
	program_load_symbols(p);
	const struct program_symbol *marker = symtab_find(&p->markers, off);

	if (marker && starts_with(marker->raw, "$a"))
		return PROGRAM_CONTENT_A32;
	return marker && starts_with(marker->raw, "$t") ? PROGRAM_CONTENT_T32
							: PROGRAM_CONTENT_OTHER;
}

bool program_is_stripped(struct program *p)
{
	const struct blobs *blobs = &p->set->finder.blobs;

	program_find_debug_files(p);
	/* Its debug file may be one that could not be read. */
	if (blobs->failed || blobs->has_unreadable)
		return false;
	return p->layout->segments.len && !p->symbol_file && !p->image.from_kcore &&
	       p->image.kind != DSO_VDSO && p->image.kind != DSO_ANONYMOUS;
}
