/*
 * The text of an instruction's encoding, from LLVM. Each distinct encoding is looked up once.
 * A tool that uses this links libLLVM, which takes 20 ms to load.
 */
#ifndef ANALYSIS_MNEMONICS_H
#define ANALYSIS_MNEMONICS_H
#include "base/error.h"
#include "base/insn.h"

/* It is hashed as bytes, so it has no padding. */
struct encoding {
	uint32_t word;	 /* a wide T32 instruction has its first halfword in the high half */
	uint32_t opener; /* the IT, VPT or VPST instruction whose block it is in, or 0 */
	uint16_t place;	 /* in that block, from 0 */
	uint16_t isa;	 /* enum isa, but not ISA_NONE */
};

struct mnemonic {
	uint32_t number;      /* of its encoding, from 0 */
	const char *opcode;   /* the word in hex */
	const char *text;     /* an address in it is a distance, such as #-0x10 */
	uint8_t block_length; /* for an opener: how many instructions it makes conditional */
};

enum { MNEMONIC_BLOCK_MAX = 4 };

/* Fails if LLVM was built without the Arm targets. */
struct mnemonics *mnemonics_new(struct error *err);
void mnemonics_free(struct mnemonics *m);

/* The strings last until mnemonics_clear. */
struct mnemonic mnemonics_get(struct mnemonics *m, struct encoding e);
/* About how much memory mnemonics_clear would give back. */
size_t mnemonics_bytes(const struct mnemonics *m);
void mnemonics_clear(struct mnemonics *m);
#endif
