/* Finds Go's table of functions in an ELF file, and the addresses that it counts from. */
#include "image/symbols/go_internal.h"

/* Words of the runtime's `moduledata`, which starts with the address of the table. */
enum {
	MODULE_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,
	MODULE_WORDS = 56,
};

enum { FUNCTION_STEPS_MAX = 1 << 24 };

/* In a position-independent file, a pointer may be only in the addend of its relocation. */
static uint8_t *relocated_copy(Elf *elf, const struct elf_section *s, size_t *size)
{
	const Elf_Data *data = elf_section_data(s);
	uint8_t *bytes = data ? (uint8_t *)xmemdup(data->d_buf, data->d_size) : NULL;
	GElf_Rela rela;

	*size = data ? data->d_size : 0;
	for (struct elf_section r = { 0 }; *size >= 8 && elf_section_next(elf, &r);) {
		bool is_dynamic = r.header.sh_type == SHT_RELA && (r.header.sh_flags & SHF_ALLOC);
		Elf_Data *list = is_dynamic ? elf_section_data(&r) : NULL;

		for (int i = 0; list && elf_relocation(&r, list, i, &rela); i++)
			if (GELF_R_TYPE(rela.r_info) == R_AARCH64_RELATIVE &&
			    rela.r_offset - s->header.sh_addr <= *size - 8)
				memcpy(bytes + (rela.r_offset - s->header.sh_addr), &rela.r_addend,
				       8);
		if (list)
			break;
	}
	return bytes;
}

static bool is_plausible(const struct go_table *t)
{
	struct go_function first, last;

	return go_function_number(t, 0, &first) &&
	       go_function_number(t, t->function_count - 1, &last);
}

/* An external linker merges the table into another section, so it may start anywhere. */
static bool find_table(Elf *elf, const char *section, struct go_table *t)
{
	struct elf_section s;
	size_t size = 0;
	uint8_t *bytes =
		elf_section_named(elf, section, &s) ? relocated_copy(elf, &s, &size) : NULL;

	for (size_t at = 0; at + 4 <= size; at += 4)
		if (load32(bytes + at) >= 0xfffffff0 && go_table_parse(t, bytes + at, size - at) &&
		    is_plausible(t)) {
			t->address = s.header.sh_addr + at;
			t->bytes = bytes;
			return true;
		}
	free(bytes);
	return false;
}

static bool find_module(Elf *elf, const char *section, const struct go_table *t, uint64_t *words)
{
	uint64_t names = t->address + (t->size - t->names.left);
	struct elf_section s;
	size_t size = 0;
	uint8_t *bytes =
		elf_section_named(elf, section, &s) ? relocated_copy(elf, &s, &size) : NULL;
	bool found = false;

	for (struct cursor c = cursor_over(bytes, size); c.left && !found;) {
		if (cursor_uint(&c, t->pointer_size) != t->address)
			continue;
		struct cursor rest = c;

		for (unsigned i = 1; i < MODULE_WORDS; i++)
			words[i] = cursor_uint(&rest, t->pointer_size);
		found = words[MODULE_NAMES] == names;
	}
	free(bytes);
	return found;
}

static void find_bases(Elf *elf, struct go_table *t)
{
	uint64_t words[MODULE_WORDS] = { 0 };

	if (find_module(elf, ".go.module", t, words)) {
		/* Since Go 1.26. Later releases move the field, but it stays before the table's
		 * end. */
		for (unsigned i = MODULE_FUNCTION_DATA_1_20; i + 1 < MODULE_WORDS; i++)
			if (words[i] - t->address < t->size && words[i + 1] == t->address + t->size)
				t->function_data = words[i];
		t->text = words[MODULE_TEXT];
	} else if (find_module(elf, ".noptrdata", t, words)) {
		t->function_data = words[t->version == GO_1_18 ? MODULE_FUNCTION_DATA_1_18
							       : MODULE_FUNCTION_DATA_1_20];
		t->text = words[MODULE_TEXT];
	}
}

const struct go_table *program_go_table(struct program *p)
{
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						".data.rel.ro" };
	struct blobs *blobs = &p->set->finder.blobs;
	struct go_table t = { 0 };
	bool found = false;

	if (p->has_go_table)
		return p->go;
	p->has_go_table = true;
	if (!p->layout->blob || !elf_facts(blobs, p->layout->blob)->is_go)
		return NULL;
	struct elf_file file = elf_file_open(blobs, p->layout->blob);

	for (size_t i = 0; file.elf && !found && i < COUNT_OF(sections); i++)
		found = find_table(file.elf, sections[i], &t);
	if (found && t.version >= GO_1_18)
		find_bases(file.elf, &t);
	elf_file_close(&file);
	if (found)
		p->go = (struct go_table *)xmemdup(&t, sizeof(t));
	return p->go;
}

/* The index has a function run up to the next. Its files end with its last instruction. */
static uint64_t size_without_padding(const struct go_table *t, const struct go_function *f)
{
	struct go_steps files = go_steps_start(t, f->file_steps);

	return go_steps_reach(&files, MIN(f->size, FUNCTION_STEPS_MAX)) || !files.end ? f->size
										      : files.end;
}

void go_add_functions(struct program *p)
{
	const struct go_table *t = program_go_table(p);
	struct go_function f;

	for (size_t i = 0; t && i < t->function_count; i++) {
		uint64_t off =
			go_function_number(t, i, &f) ? program_offset(p, f.address) : UNKNOWN;

		if (off != UNKNOWN)
			VEC_PUSH(&p->functions.entries,
				 (struct symtab_entry){
					 .symbol = { .raw = f.name,
						     .off = off,
						     .address = f.address,
						     .size = size_without_padding(t, &f) } });
	}
}
