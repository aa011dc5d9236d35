/*
 * Names the stubs of a procedure linkage table, which no symbol table lists. Linkers differ in the
 * size and order of stubs, so each is decoded: it jumps through a slot of the GOT, and the slot's
 * relocation has the name.
 */
#include "image/symbols/internal.h"

#define A64_BTI_C 0xd503245f
#define T32_BX_PC 0x4778

struct slot {
	uint64_t address;
	const char *name; /* NULL for an ifunc of this file */
	uint64_t resolver;
};

struct plt {
	VEC(struct slot) slots;
	const segment_list *segments;
	struct symtab *functions;
	size_t function_count; /* before any stub */
};

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct slot *)a)->address, ((const struct slot *)b)->address);
}

static void read_slots(struct plt *plt, Elf *elf, const struct elf_section *s)
{
	struct elf_section symtab;
	Elf_Data *data = elf_section_data(s);
	Elf_Data *symbols =
		elf_section_at(elf, s->header.sh_link, &symtab) ? elf_section_data(&symtab) : NULL;
	GElf_Rela rela;
	GElf_Sym sym;

	for (int i = 0; data && elf_relocation(s, data, i, &rela); i++) {
		uint64_t type = GELF_R_TYPE(rela.r_info);
		struct slot slot = { .address = rela.r_offset,
				     .resolver = (uint64_t)rela.r_addend };

		if ((type == R_AARCH64_JUMP_SLOT || type == R_ARM_JUMP_SLOT) && symbols &&
		    gelf_getsym(symbols, (int)GELF_R_SYM(rela.r_info), &sym))
			slot.name = elf_strptr(elf, symtab.header.sh_link, sym.st_name);
		if (slot.name || type == R_AARCH64_IRELATIVE || type == R_ARM_IRELATIVE)
			VEC_PUSH(&plt->slots, slot);
	}
}

/* adrp x16, page; ldr x17, [x16, #offset] */
static uint64_t a64_slot(const uint8_t *code, size_t len, uint64_t address)
{
	uint32_t adrp = load32(code), ldr = len >= 8 ? load32(code + 4) : 0;

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return UNKNOWN;
	uint64_t pages = bits(adrp, 23, 5) << 2 | bits(adrp, 30, 29), sign = UINT64_C(1) << 20;

	return (address & ~UINT64_C(0xfff)) + (((pages ^ sign) - sign) << 12) +
	       bits(ldr, 21, 10) * 8;
}

static uint32_t a32_immediate(uint32_t word)
{
	uint32_t value = word & 0xff, rotation = (uint32_t)bits(word, 11, 8) * 2;

	return rotation ? value >> rotation | value << (32 - rotation) : value;
}

/* add ip, pc, #a; then add ip, ip, #b as often as needed; ldr pc, [ip, #c]! */
static uint64_t a32_slot(const uint8_t *code, size_t len, uint64_t address)
{
	if ((load32(code) & 0xfffff000) != 0xe28fc000)
		return UNKNOWN;
	uint32_t slot = (uint32_t)address + 8 + a32_immediate(load32(code));

	for (size_t at = 4; at + 4 <= len && at <= 12; at += 4) {
		uint32_t word = load32(code + at);

		if ((word & 0xfffff000) == 0xe5bcf000)
			return slot + (word & 0xfff);
		if ((word & 0xfffff000) != 0xe28cc000)
			break;
		slot += a32_immediate(word);
	}
	return UNKNOWN;
}

/* An ifunc takes the best name of its resolver. */
static const char *resolver_name(const struct plt *plt, uint64_t address)
{
	const struct symtab_entry *best = NULL;

	for (size_t i = 0; address && i < plt->function_count; i++) {
		const struct symtab_entry *e = &plt->functions->entries.at[i];

		if (e->symbol.address == address && (!best || symtab_best_first(e, best) < 0))
			best = e;
	}
	return best ? best->symbol.raw : "ifunc";
}

static void add_stub(struct plt *plt, const char *name, const char *suffix, uint64_t address,
		     uint64_t end)
{
	uint64_t off = segments_offset(plt->segments, address);
	char *whole = xasprintf("%s%s", name, suffix);

	if (off != UNKNOWN)
		symtab_add(plt->functions,
			   (struct symtab_entry){
				   .symbol = { .off = off, .address = address, .is_plt = true },
				   .limit = off + (end - address) },
			   whole, strlen(whole));
	free(whole);
}

static void read_stubs(struct plt *plt, const struct elf_section *s, bool is_a64)
{
	const Elf_Data *data = elf_section_data(s);
	uint64_t base = s->header.sh_addr, end = base + s->header.sh_size;
	bool has_header = true;

	for (size_t at = 0; data && plt->slots.len && at + 4 <= data->d_size; at += 4) {
		const uint8_t *code = (const uint8_t *)data->d_buf + at;
		struct slot key = { .address = (is_a64 ? a64_slot : a32_slot)(
					    code, data->d_size - at, base + at) };
		const struct slot *slot = key.address == UNKNOWN
						  ? NULL
						  : bsearch(&key, plt->slots.at, plt->slots.len,
							    sizeof(key), by_address);

		if (!slot)
			continue;
		/* A stub may begin with a landing pad, or with Thumb code that switches to A32. */
		bool has_prefix = at && (is_a64 ? load32(code - 4) == A64_BTI_C
						: load16(code - 4) == T32_BX_PC);
		size_t start = has_prefix ? at - 4 : at;

		has_header &= start > 0;
		add_stub(plt, slot->name ? slot->name : resolver_name(plt, slot->resolver), "@plt",
			 base + start, end);
	}
	if (has_header)
		add_stub(plt, s->name, "", base, end);
}

void plt_add_symbols(Elf *elf, const segment_list *segments, struct symtab *functions)
{
	struct plt plt = { .segments = segments,
			   .functions = functions,
			   .function_count = functions->entries.len };

	for (struct elf_section s = { 0 }; elf_section_next(elf, &s);)
		if ((s.header.sh_type == SHT_RELA || s.header.sh_type == SHT_REL) &&
		    (s.header.sh_flags & SHF_ALLOC))
			read_slots(&plt, elf, &s);
	VEC_SORT(&plt.slots, by_address);
	for (struct elf_section s = { 0 }; elf_section_next(elf, &s);)
		if (streq(s.name, ".plt") || streq(s.name, ".iplt"))
			read_stubs(&plt, &s, gelf_getclass(elf) == ELFCLASS64);
	VEC_FREE(&plt.slots);
}
