#include "analysis/disasm.h"

#include <capstone/capstone.h>

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

/* WORD_BYTES is about what one of `words` takes, besides its texts. */
enum { CACHE_BYTES = 48 << 20, WORD_BYTES = 96, ISA_COUNT = ISA_T32 + 1 };

struct disasm {
	csh engines[ISA_COUNT];
	cs_insn *decoded[ISA_COUNT];
	struct keyset ranges;
	VEC(const struct disasm_insn *) lists;
	struct keyset words; /* of A64, which read the same wherever they lie */
	VEC(struct disasm_insn) word_texts;
	struct arena arena;
	struct buf text;
};

/* Capstone 4 predates these, which are in most prologues today, or in the kernel's barriers. */
static const struct {
	uint32_t word;
	const char *text;
} newer_a64[] = {
	{ 0xd50320ff, "xpaclri" }, { 0xd503233f, "paciasp" }, { 0xd503237f, "pacibsp" },
	{ 0xd50323bf, "autiasp" }, { 0xd50323ff, "autibsp" }, { 0xd503241f, "bti" },
	{ 0xd503245f, "bti c" },   { 0xd503249f, "bti j" },   { 0xd50324df, "bti jc" },
	{ 0xd65f0bff, "retaa" },   { 0xd65f0fff, "retab" },   { 0xd69f0bff, "eretaa" },
	{ 0xd69f0fff, "eretab" },  { 0xd503229f, "csdb" },    { 0xd50330ff, "sb" },
};

struct disasm *disasm_new(struct error *err)
{
	struct disasm *d = xcalloc(1, sizeof(*d));

	for (int isa = ISA_A64; isa < ISA_COUNT; isa++) {
		cs_err failure =
			cs_open(isa == ISA_A64 ? CS_ARCH_ARM64 : CS_ARCH_ARM,
				isa == ISA_T32 ? CS_MODE_THUMB : CS_MODE_ARM, &d->engines[isa]);

		if (failure) {
			error_set(err, "capstone cannot disassemble Arm code: %s",
				  cs_strerror(failure));
			disasm_free(d);
			return NULL;
		}
		if (!(d->decoded[isa] = cs_malloc(d->engines[isa])))
			out_of_memory();
	}
	return d;
}

void disasm_free(struct disasm *d)
{
	for (int isa = ISA_A64; isa < ISA_COUNT && d->decoded[isa]; isa++) {
		cs_free(d->decoded[isa], 1);
		cs_close(&d->engines[isa]);
	}
	keyset_free(&d->ranges);
	VEC_FREE(&d->lists);
	keyset_free(&d->words);
	VEC_FREE(&d->word_texts);
	arena_free(&d->arena);
	buf_free(&d->text);
	free(d);
}

void disasm_trim(struct disasm *d)
{
	if (d->arena.total + d->ranges.copies.total + d->word_texts.len * WORD_BYTES < CACHE_BYTES)
		return;
	keyset_clear(&d->ranges);
	keyset_clear(&d->words);
	d->lists.len = d->word_texts.len = 0;
	arena_reset(&d->arena);
}

/* Only cs_disasm forgets an IT block that the last range left unfinished. */
static void forget_it_block(csh engine)
{
	static const uint8_t nop[] = { 0x00, 0xbf };
	cs_insn *decoded = NULL;
	size_t count = cs_disasm(engine, nop, sizeof(nop), 0, 1, &decoded);

	if (count)
		cs_free(decoded, count);
}

/* No one mode of capstone has all of the older, the Armv8 and the M-profile encodings. */
static bool decode(struct disasm *d, enum isa isa, const uint8_t *code, size_t size, uint64_t pc)
{
	static const cs_mode extras[] = { CS_MODE_V8, CS_MODE_MCLASS };
	size_t base = isa == ISA_T32 ? CS_MODE_THUMB : CS_MODE_ARM;
	csh engine = d->engines[isa];
	bool known = cs_disasm_iter(engine, &code, &size, &pc, d->decoded[isa]);

	for (size_t i = 0; !known && isa != ISA_A64 && i < COUNT_OF(extras); i++) {
		cs_option(engine, CS_OPT_MODE, base | extras[i]);
		known = cs_disasm_iter(engine, &code, &size, &pc, d->decoded[isa]);
		cs_option(engine, CS_OPT_MODE, base);
	}
	return known;
}

static void add_mnemonic(struct disasm *d, enum isa isa, const uint8_t *code, unsigned size,
			 uint32_t word, uint64_t pc)
{
	const cs_insn *decoded = d->decoded[isa];

	for (size_t i = 0; isa == ISA_A64 && i < COUNT_OF(newer_a64); i++)
		if (newer_a64[i].word == word) {
			buf_puts(&d->text, newer_a64[i].text);
			return;
		}
	if (decode(d, isa, code, size, pc))
		buf_printf(&d->text, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
			   decoded->op_str);
	else
		buf_printf(&d->text, ".inst 0x%0*" PRIx32, 2 * (int)size, word);
}

/* Names the address that ends the text, as objdump does. Before Capstone 6 it starts with #. */
static void add_target(struct buf *text, const struct disasm_range *r)
{
	const char *number = strrchr(buf_string(text), ' ');

	if (!number || starts_with(buf_string(text), ".inst"))
		return;
	uint64_t distance = strtoull(number + 1 + (number[1] == '#'), NULL, 0) - r->start;
	uint64_t off = r->off + (r->isa == ISA_A64 ? distance : (uint64_t)(int32_t)distance);
	const struct program_symbol *symbol = program_function(r->program, off);

	if (symbol && off == symbol->off)
		buf_printf(text, " <%s>", symbol->name);
	else if (symbol)
		buf_printf(text, " <%s+0x%" PRIx64 ">", symbol->name, off - symbol->off);
}

static const char *keep_text(struct disasm *d)
{
	const char *text = arena_copy(&d->arena, d->text.at, d->text.len);

	d->text.len = 0;
	return text;
}

/* The A64 encodings whose text may hold an address. */
static bool is_relative(uint32_t word)
{
	if ((word & 0xfc000000) == 0xd4000000) /* system instructions, and branches to a register */
		return false;
	return (word & 0x1c000000) == 0x14000000 || /* all other branches */
	       (word & 0x1f000000) == 0x10000000 || /* ADR, ADRP */
	       (word & 0x3b000000) == 0x18000000 || /* loads of a literal */
	       (word & 0xffc00000) == 0xf3800000;   /* AUTIASPPC, AUTIBSPPC */
}

static struct disasm_insn read_one(struct disasm *d, const struct disasm_range *r, uint64_t skip,
				   bool is_last)
{
	struct disasm_insn insn = { skip, r->isa == ISA_T32 ? 0 : 4, NULL, NULL };
	uint8_t code[4] = { 0 };
	size_t got = 0;

	if (r->program && r->off != UNKNOWN && skip != UNKNOWN)
		got = program_read(r->program, r->off + skip, code, sizeof(code));
	if (r->isa == ISA_T32 && got >= 2)
		insn.size = code[1] >= 0xe8 ? 4 : 2;
	if (!got || !insn.size || got < insn.size)
		return insn;
	uint32_t word = insn.size == 2 ? load16(code) : load32(code);

	if (r->isa == ISA_T32 && insn.size == 4)
		word = word << 16 | word >> 16;
	bool names_target = is_last && r->ends_in_direct_branch, is_new = false;

	/* Capstone is slow, and programs use the same few words over and over. */
	if (r->isa == ISA_A64 && !names_target && !is_relative(word)) {
		uint32_t number = keyset_add(&d->words, &word, sizeof(word), &is_new);

		if (!is_new)
			return (struct disasm_insn){ skip, insn.size,
						     d->word_texts.at[number].opcode,
						     d->word_texts.at[number].text };
	}
	buf_printf(&d->text, "%0*" PRIx32, 2 * (int)insn.size, word);
	insn.opcode = keep_text(d);
	add_mnemonic(d, r->isa, code, insn.size, word, r->start + skip);
	if (names_target)
		add_target(&d->text, r);
	insn.text = keep_text(d);
	if (is_new)
		VEC_PUSH(&d->word_texts, insn);
	return insn;
}

const struct disasm_insn *disasm_list(struct disasm *d, const struct disasm_range *r)
{
	bool added;
	uint32_t number = keyset_add(&d->ranges, r, sizeof(*r), &added);

	if (!added)
		return d->lists.at[number];
	struct disasm_insn *list = ARENA_ARRAY(&d->arena, struct disasm_insn, r->insns);
	uint64_t skip = 0;

	if (r->isa == ISA_T32)
		forget_it_block(d->engines[ISA_T32]);
	for (uint32_t i = 0; i < r->insns; i++) {
		list[i] = read_one(d, r, skip, i + 1 == r->insns);
		skip = list[i].size ? skip + list[i].size : UNKNOWN;
	}
	VEC_PUSH(&d->lists, list);
	return list;
}
