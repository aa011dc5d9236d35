#include "analysis/mnemonics.h"

#include "base/buf.h"
#include "base/hash.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <stdio.h>

/* ENCODING_BYTES is about what one of `encodings` takes, besides its texts. */
enum { TEXT_MAX = 256, ENCODING_BYTES = 96, T32_NOP = 0xbf00 };

#define ARMV8_FEATURES "+crypto,+fullfp16,+fp16fml"

/* No one 32-bit architecture has all the encodings, and a trace does not say which one ran. */
static const struct {
	enum isa isa;
	const char *triple, *features;
} dialects[] = {
	{ ISA_A64, "aarch64", "+all" },
	{ ISA_A32, "armv8.6a", ARMV8_FEATURES },
	{ ISA_A32, "armv7a", "" },
	{ ISA_T32, "thumbv8.6a", ARMV8_FEATURES },
	{ ISA_T32, "thumbv8.1m.main", "+mve.fp,+fp-armv8d16,+8msecext,+pacbti" },
};

struct mnemonics {
	LLVMDisasmContextRef contexts[COUNT_OF(dialects)];
	struct keyset encodings;
	VEC(struct mnemonic) of_encoding;
	struct arena texts;
};

struct mnemonics *mnemonics_new(struct error *err)
{
	struct mnemonics *m = xcalloc(1, sizeof(*m));

	LLVMInitializeAArch64TargetInfo();
	LLVMInitializeAArch64TargetMC();
	LLVMInitializeAArch64Disassembler();
	LLVMInitializeARMTargetInfo();
	LLVMInitializeARMTargetMC();
	LLVMInitializeARMDisassembler();
	for (size_t i = 0; i < COUNT_OF(dialects); i++) {
		m->contexts[i] = LLVMCreateDisasmCPUFeatures(
			dialects[i].triple, "", dialects[i].features, NULL, 0, NULL, NULL);
		if (!m->contexts[i]) {
			error_set(err, "LLVM cannot disassemble %s code", dialects[i].triple);
			mnemonics_free(m);
			return NULL;
		}
		LLVMSetDisasmOptions(m->contexts[i], LLVMDisassembler_Option_PrintImmHex);
	}
	return m;
}

void mnemonics_free(struct mnemonics *m)
{
	for (size_t i = 0; i < COUNT_OF(dialects) && m->contexts[i]; i++)
		LLVMDisasmDispose(m->contexts[i]);
	keyset_free(&m->encodings);
	VEC_FREE(&m->of_encoding);
	arena_free(&m->texts);
	free(m);
}

size_t mnemonics_bytes(const struct mnemonics *m)
{
	return m->texts.total + m->of_encoding.len * ENCODING_BYTES;
}

void mnemonics_clear(struct mnemonics *m)
{
	keyset_clear(&m->encodings);
	m->of_encoding.len = 0;
	arena_reset(&m->texts);
}

static unsigned size_of(enum isa isa, uint32_t word)
{
	return isa == ISA_T32 && word <= UINT16_MAX ? 2 : 4;
}

/* LLVM starts with a tab, puts one after the name, and may end with one. */
static void tidy(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++)
		if (*from != '\t' && *from != ' ')
			*to++ = *from;
		else if (to > text && to[-1] != ' ')
			*to++ = ' ';
	to[to > text && to[-1] == ' ' ? -1 : 0] = '\0';
}

static bool feed(LLVMDisasmContextRef context, enum isa isa, uint32_t word, char text[TEXT_MAX])
{
	unsigned size = size_of(isa, word);
	uint8_t code[4];

	if (isa == ISA_T32 && size == 4)
		word = word << 16 | word >> 16;
	for (unsigned i = 0; i < sizeof(code); i++)
		code[i] = (uint8_t)(word >> 8 * i);
	if (LLVMDisasmInstruction(context, code, size, 0, text, TEXT_MAX) != size)
		return false;
	tidy(text);
	return true;
}

static void feed_nops(LLVMDisasmContextRef context, unsigned count)
{
	char text[TEXT_MAX];

	while (count--)
		feed(context, ISA_T32, T32_NOP, text);
}

/* The name of an opener has a `t` or an `e` for each instruction of its block. */
static uint8_t block_length(const char *text)
{
	static const char *const stems[] = { "i", "vp", "vps" };

	for (size_t i = 0; i < COUNT_OF(stems); i++) {
		if (!starts_with(text, stems[i]))
			continue;
		const char *letters = text + strlen(stems[i]);
		size_t count = strspn(letters, "te");

		if (*letters == 't' && count == strcspn(letters, " ."))
			return (uint8_t)count;
	}
	return 0;
}

/*
 * LLVM remembers an open block from one call to the next, and has no call to set or clear that.
 * So lead it up to the instruction's place, and then past the end of any block. Even an opener that
 * it rejects starts one.
 */
static bool read_in_dialect(LLVMDisasmContextRef context, struct encoding e, char text[TEXT_MAX])
{
	if (e.opener && !feed(context, e.isa, e.opener, text))
		return false;
	feed_nops(context, e.place);
	bool is_known = feed(context, e.isa, e.word, text);

	if (e.isa == ISA_T32 && (e.opener || !is_known || block_length(text)))
		feed_nops(context, 2 * MNEMONIC_BLOCK_MAX);
	return is_known;
}

/* MVE took over encodings of coprocessor loads and stores, and CLRM that of LDM from the PC. */
static bool may_be_reassigned(const char *text)
{
	return starts_with(text, "ldc") || starts_with(text, "stc") ||
	       (starts_with(text, "ldm") && strstr(text, " pc, {"));
}

static bool read_text(struct mnemonics *m, struct encoding e, char text[TEXT_MAX])
{
	bool is_known = false;
	char reading[TEXT_MAX];

	for (size_t i = 0; i < COUNT_OF(dialects) && (!is_known || may_be_reassigned(text)); i++)
		if (dialects[i].isa == e.isa && read_in_dialect(m->contexts[i], e, reading)) {
			memcpy(text, reading, strlen(reading) + 1);
			is_known = true;
		}
	return is_known;
}

struct mnemonic mnemonics_get(struct mnemonics *m, struct encoding e)
{
	bool added;
	uint32_t number = keyset_add(&m->encodings, &e, sizeof(e), &added);

	if (!added)
		return m->of_encoding.at[number];
	char text[TEXT_MAX], opcode[sizeof("12345678")];
	struct mnemonic found = { .number = number };

	snprintf(opcode, sizeof(opcode), size_of(e.isa, e.word) == 2 ? "%04x" : "%08x", e.word);
	if (!read_text(m, e, text))
		snprintf(text, sizeof(text), ".inst 0x%s", opcode);
	found.opcode = arena_copy(&m->texts, opcode, strlen(opcode));
	found.text = arena_copy(&m->texts, text, strlen(text));
	found.block_length = e.isa == ISA_T32 ? block_length(text) : 0;
	VEC_PUSH(&m->of_encoding, found);
	return found;
}
