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
	uint32_t opcode, text; /* numbers for disasm_word; 0 if the code cannot be read */
};

struct disasm *disasm_new(struct error *err);
void disasm_free(struct disasm *d);

/* The range's instructions, which stay valid until the next disasm_trim. */
const struct disasm_insn *disasm_list(struct disasm *d, const struct disasm_range *r);
/* Equal words have equal numbers, which are below the count. Word 0 is absent. */
struct value disasm_word(const struct disasm *d, uint32_t number);
size_t disasm_word_count(const struct disasm *d);
/* Forgets all ranges if they take much memory. */
void disasm_trim(struct disasm *d);
#endif
