#include "analysis/disasm.h"

#include "analysis/mnemonics.h"
#include "base/number.h"

/* LOOK_BACK is in halfwords: a whole block, and many more to find where instructions start. */
enum { CACHE_BYTES = 48 << 20, LOOK_BACK = 64 };

struct known_range {
	struct disasm_range range;
	const struct disasm_insn *list; /* NULL in a free slot */
};

/* The numbers of a mnemonic's words, or 0 until they are needed. */
struct mnemonic_words {
	uint32_t opcode, text;
};

struct disasm {
	struct mnemonics *mnemonics;
	struct keyset words, insns;
	VEC(struct value) values; /* of those words, after the absent one */
	HASH_MAP(struct known_range) ranges;
	VEC(struct mnemonic_words) of_mnemonic;
	struct arena arena;
	struct buf text;
};

/* Where T32 code is in the block of an IT, VPT or VPST. All zeros is outside any. */
struct block {
	uint32_t opener;
	uint16_t place, length;
};

struct disasm *disasm_new(struct error *err)
{
	struct mnemonics *mnemonics = mnemonics_new(err);

	if (!mnemonics)
		return NULL;
	struct disasm *d = xcalloc(1, sizeof(*d));

	d->mnemonics = mnemonics;
	VEC_PUSH(&d->values, value_absent());
	return d;
}

void disasm_free(struct disasm *d)
{
	mnemonics_free(d->mnemonics);
	HASH_MAP_FREE(&d->ranges);
	keyset_free(&d->words);
	keyset_free(&d->insns);
	VEC_FREE(&d->values);
	VEC_FREE(&d->of_mnemonic);
	arena_free(&d->arena);
	buf_free(&d->text);
	free(d);
}

bool disasm_trim(struct disasm *d)
{
	if (d->arena.total + d->ranges.used * sizeof(*d->ranges.slots) + d->words.copies.total +
		    d->insns.copies.total + mnemonics_bytes(d->mnemonics) <
	    CACHE_BYTES)
		return false;
	mnemonics_clear(d->mnemonics);
	HASH_MAP_FREE(&d->ranges);
	keyset_clear(&d->words);
	keyset_clear(&d->insns);
	d->of_mnemonic.len = 0;
	d->values.len = 1;
	arena_reset(&d->arena);
	return true;
}

static bool starts_wide_t32(const uint8_t *code)
{
	return code[1] >= 0xe8;
}

static uint32_t word_at(enum isa isa, const uint8_t *code)
{
	if (isa != ISA_T32)
		return load32(code);
	return starts_wide_t32(code) ? (uint32_t)load16(code) << 16 | load16(code + 2)
				     : load16(code);
}

/* Reads the next instruction, and moves on in the block. */
static struct mnemonic step(struct disasm *d, enum isa isa, const uint8_t *code, struct block *b)
{
	struct encoding e = { word_at(isa, code), b->opener, b->place, (uint16_t)isa };
	struct mnemonic m = mnemonics_get(d->mnemonics, e);

	if (m.block_length)
		*b = (struct block){ e.word, 0, m.block_length };
	else if (b->opener && ++b->place == b->length)
		*b = (struct block){ 0 };
	return m;
}

/* How many of the bytes before `off` may be code that runs on into it. */
static size_t bytes_before(struct program *p, uint64_t off)
{
	const struct program_symbol *function = program_function(p, off);
	size_t most = MIN(function ? off - function->off : off, 2 * LOOK_BACK) & ~(size_t)1;
	size_t count = 0;

	if (program_content(p, off) != PROGRAM_CONTENT_T32)
		return most;
	while (count < most && program_content(p, off - count - 2) == PROGRAM_CONTENT_T32)
		count += 2;
	return count;
}

/*
 * The block that T32 code at `off` is in. The second half of a wide instruction can look like an
 * IT, so this steps back by whole instructions. A halfword that cannot start a wide instruction
 * ends one of either size. After it, those that can are first and second halves in turn.
 */
static struct block block_at(struct disasm *d, struct program *p, uint64_t off)
{
	uint8_t code[2 * LOOK_BACK];
	size_t len = bytes_before(p, off), at = len;
	struct block block = { 0 };

	if (program_read(p, off - len, code, len) < len)
		return block;
	for (int i = 0; i < MNEMONIC_BLOCK_MAX && at; i++) {
		size_t wide = 0;

		while (2 * wide + 4 <= at && starts_wide_t32(code + at - 4 - 2 * wide))
			wide++;
		if (wide % 2 == 0 && starts_wide_t32(code + at - 2))
			break; /* half an instruction, so this is data */
		at -= wide % 2 ? 4 : 2;
	}
	for (; at < len; at += starts_wide_t32(code + at) ? 4 : 2)
		step(d, ISA_T32, code + at, &block);
	return block;
}

/* The address that an A64 instruction's last operand counts from, or UNKNOWN. */
static uint64_t a64_base(uint32_t word, uint64_t pc)
{
	if ((word & 0x9f000000) == 0x90000000) /* ADRP */
		return pc & ~UINT64_C(0xfff);
	if ((word & 0x9f000000) == 0x10000000 || /* ADR */
	    (word & 0x3b000000) == 0x18000000 || /* loads of a literal */
	    (word & 0xffc0001f) == 0x5500001f || /* RETAASPPC, RETABSPPC */
	    (word & 0xffc0001f) == 0xf380001f)	 /* AUTIASPPC, AUTIBSPPC */
		return pc;
	return UNKNOWN;
}

static void add_name(struct buf *text, struct program *p, uint64_t off)
{
	const struct program_symbol *symbol = program_function(p, off);

	if (!symbol)
		return;
	buf_puts(text, " <");
	buf_puts(text, symbol->name);
	if (off != symbol->off) {
		buf_putc(text, '+');
		number_add_address(text, off - symbol->off);
	}
	buf_putc(text, '>');
}

/* The text with an address in place of its distance, if it has one, and a branch's target named. */
static const char *place_text(struct disasm *d, const struct disasm_range *r, uint64_t skip,
			      const uint8_t *code, const char *text)
{
	uint64_t pc = r->start + skip;
	uint64_t base = r->isa == ISA_A64 ? a64_base(load32(code), pc) : UNKNOWN;
	struct insn insn = insn_decode(r->isa, pc, load32(code));
	bool is_direct = insn.branch && !insn.indirect;
	const char *operand = is_direct || base != UNKNOWN ? strrchr(text, '#') : NULL;

	if (!operand)
		return text;
	d->text.len = 0;
	buf_add(&d->text, text, (size_t)(operand - text));
	if (is_direct) {
		uint64_t distance = insn.target - r->start;

		number_add_address(&d->text, insn.target);
		add_name(&d->text, r->program,
			 r->off + (r->isa == ISA_A64 ? distance : (uint64_t)(int32_t)distance));
	} else {
		number_add_address(&d->text, base + (uint64_t)strtoll(operand + 1, NULL, 0));
	}
	return buf_string(&d->text);
}

static uint32_t word_number(struct disasm *d, const char *word)
{
	uint32_t number = keyset_add(&d->words, word, strlen(word), NULL);

	if (number + 1 == d->values.len)
		VEC_PUSH(&d->values, value_string(keyset_key(&d->words, number)));
	return number + 1;
}

const struct value *disasm_words(const struct disasm *d, size_t *count)
{
	*count = d->values.len;
	return d->values.at;
}

/* Reads an instruction, and sets `size` as in disasm_insn. Returns false if it cannot be read. */
static bool read_code(const struct disasm_range *r, uint64_t skip, uint8_t code[4], unsigned *size)
{
	size_t got = 0;

	if (r->program && r->off != UNKNOWN && skip != UNKNOWN)
		got = program_read(r->program, r->off + skip, code, 4);
	*size = r->isa != ISA_T32 ? 4 : got < 2 ? 0 : starts_wide_t32(code) ? 4 : 2;
	return *size && got >= *size;
}

static struct block block_at_start(struct disasm *d, const struct disasm_range *r)
{
	return r->isa == ISA_T32 && r->program && r->off != UNKNOWN
		       ? block_at(d, r->program, r->off)
		       : (struct block){ 0 };
}

const char *disasm_text(struct disasm *d, const struct disasm_range *r)
{
	struct block block = block_at_start(d, r);
	uint8_t code[4] = { 0 };
	unsigned size;

	if (!read_code(r, 0, code, &size))
		return NULL;
	return place_text(d, r, 0, code, step(d, r->isa, code, &block).text);
}

static struct disasm_insn read_one(struct disasm *d, const struct disasm_range *r, uint64_t skip,
				   struct block *block)
{
	struct disasm_insn insn = { .skip = skip };
	uint8_t code[4] = { 0 };

	if (!read_code(r, skip, code, &insn.size))
		return insn;
	struct mnemonic m = step(d, r->isa, code, block);

	while (d->of_mnemonic.len <= m.number)
		VEC_PUSH(&d->of_mnemonic, (struct mnemonic_words){ 0 });
	struct mnemonic_words *words = &d->of_mnemonic.at[m.number];
	const char *text = place_text(d, r, skip, code, m.text);

	if (!words->opcode)
		words->opcode = word_number(d, m.opcode);
	if (!words->text && text == m.text)
		words->text = word_number(d, text);
	insn.opcode = words->opcode;
	insn.text = text == m.text ? words->text : word_number(d, text);
	return insn;
}

static uint32_t insn_number(struct disasm *d, const struct disasm_range *r,
			    const struct disasm_insn *insn)
{
	bool placed = insn->skip != UNKNOWN;
	const uint64_t key[] = { placed ? r->start + insn->skip : UNKNOWN,
				 placed && r->off != UNKNOWN ? r->off + insn->skip : UNKNOWN,
				 (uint64_t)insn->opcode << 32 | insn->text, insn->size };

	return keyset_add(&d->insns, key, sizeof(key), NULL);
}

static uint64_t hash_range(const struct disasm_range *r)
{
	return hash_u64(hash_u64(r->start + (uintptr_t)r->program) + (r->off << 24) + r->insns);
}

void disasm_prefetch(const struct disasm *d, const struct disasm_range *r)
{
	if (d->ranges.size)
		prefetch_all(HASH_MAP_HOME(&d->ranges, hash_range(r)),
			     2 * sizeof(struct known_range));
}

const struct disasm_insn *disasm_list(struct disasm *d, const struct disasm_range *r)
{
	HASH_MAP_RESERVE(slot, &d->ranges, 1024, 50, slot->list, hash_range(&slot->range));
	struct known_range *known =
		HASH_MAP_FIND(slot, &d->ranges, hash_range(r),
			      !slot->list || !memcmp(&slot->range, r, sizeof(*r)));

	if (known->list)
		return known->list;
	struct disasm_insn *list = ARENA_ARRAY(&d->arena, struct disasm_insn, r->insns);
	struct block block = block_at_start(d, r);
	uint64_t skip = 0;

	for (uint32_t i = 0; i < r->insns; i++) {
		list[i] = read_one(d, r, skip, &block);
		list[i].number = insn_number(d, r, &list[i]);
		skip = list[i].size ? skip + list[i].size : UNKNOWN;
	}
	*known = (struct known_range){ *r, list };
	d->ranges.used++;
	return list;
}
