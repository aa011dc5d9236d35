/*
 * The instructions of a range, as llvm-objdump writes them. Each distinct range is disassembled
 * once.
 */
#ifndef ANALYSIS_DISASM_H
#define ANALYSIS_DISASM_H
#include "base/insn.h"
#include "image/symbols/program.h"
#include "table/value.h"

/* It is hashed as bytes, so it has no padding. */
struct disasm_range {
	struct program *program; /* NULL if the row names none */
	uint64_t start;		 /* the address that the text counts from */
	uint64_t off;
	uint32_t insns;
	uint32_t isa; /* enum isa, but not ISA_NONE */
};

struct disasm_insn {
	uint64_t skip; /* bytes from the start of the range; UNKNOWN in T32 that cannot be read */
	unsigned size; /* 0 likewise */
	uint32_t opcode, text; /* numbers for disasm_words; 0 if the code cannot be read */
	uint32_t number; /* from 0; the same in each range that has it at this address and offset */
};

struct disasm *disasm_new(struct error *err);
void disasm_free(struct disasm *d);

/* The range's instructions, which stay valid until the next disasm_trim. */
const struct disasm_insn *disasm_list(struct disasm *d, const struct disasm_range *r);
/* Makes a disasm_list of this range soon after quicker. */
void disasm_prefetch(const struct disasm *d, const struct disasm_range *r);
/*
 * For code that is read only once: the text of the range's first instruction, or NULL. It is valid
 * until the next call.
 */
const char *disasm_text(struct disasm *d, const struct disasm_range *r);
/* The words by their numbers, and their count. Equal words have equal numbers. Word 0 is absent. */
const struct value *disasm_words(const struct disasm *d, size_t *count);
/* Forgets all ranges if they take much memory, and returns whether it did. */
bool disasm_trim(struct disasm *d);
#endif
