/* Chooses the functions of a listing, and gives each instruction the sums of the places over it. */
#include "analysis/disasm.h"
#include "analysis/listing_internal.h"
#include "base/bisect.h"
#include "expr/function_name.h"

/* No compiler makes a longer function. It bounds the work for a symbol whose size is nonsense. */
enum { FUNCTION_BYTES_MAX = 16 << 20 };

struct listing *listing_new(struct programs *programs, struct name_search *name, bool by_pc_samples,
			    struct error *err)
{
	struct disasm *disasm = disasm_new(err);

	if (!disasm)
		return NULL;
	struct listing *l = xmalloc(sizeof(*l));

	*l = (struct listing){ programs, name, .disasm = disasm,
			       .result.has_samples = by_pc_samples,
			       .by_pc_samples = by_pc_samples };
	return l;
}

void listing_empty(struct listed_function *f)
{
	VEC_FREE(&f->insns);
	arena_free(&f->texts);
}

static void free_function(struct listed_function *f)
{
	listing_empty(f);
	free(f);
}

void listing_free(struct listing *l)
{
	if (!l)
		return;
	VEC_EACH(f, &l->result.functions)
		free_function(*f);
	VEC_FREE(&l->result.functions);
	VEC_FREE(&l->binaries);
	VEC_FREE(&l->places);
	HASH_MAP_FREE(&l->counted);
	arena_free(&l->sums);
	keyset_free(&l->strings);
	keyset_free(&l->binary_keys);
	disasm_free(l->disasm);
	free(l);
}

/* ISA_NONE for data, which 32-bit files keep among the code. */
static enum isa isa_at(struct program *p, const struct program_symbol *part, uint64_t off)
{
	if (program_info(p)->is_64bit)
		return ISA_A64;
	if (program_content(p, part->off) == PROGRAM_CONTENT_OTHER)
		return part->is_thumb ? ISA_T32 : ISA_A32;
	enum program_content content = program_content(p, off);

	return content == PROGRAM_CONTENT_OTHER ? ISA_NONE
	       : content == PROGRAM_CONTENT_T32 ? ISA_T32
						: ISA_A32;
}

static void add_part(struct listed_function *f, const struct program_symbol *part)
{
	for (uint64_t skip = 0, size; skip < MIN(part->size, FUNCTION_BYTES_MAX); skip += size) {
		struct listed_insn insn = { part->off + skip, part->address + skip,
					    .isa = isa_at(f->program, part, part->off + skip) };
		uint32_t opcode = 0;

		size = 2;
		if (insn.isa == ISA_NONE)
			continue;
		program_read(f->program, insn.off, &opcode, sizeof(opcode));
		struct insn decoded = insn_decode(insn.isa, insn.address, opcode);

		size = decoded.size;
		insn.is_branch = decoded.branch;
		VEC_PUSH(&f->insns, insn);
	}
}

void listing_disassemble(struct listing *l, struct listed_function *f)
{
	VEC_EACH(insn, &f->insns) {
		const char *text =
			disasm_text(l->disasm, &(struct disasm_range){ f->program, insn->address,
								       insn->off, 1, insn->isa });

		insn->text = text ? arena_copy(&f->texts, text, strlen(text)) : NULL;
		disasm_trim(l->disasm);
	}
}

/* Adds the place's sums to those instructions, from `first` on, that it covers. */
static void credit(struct listed_function *f, size_t first, const struct listed_place *place)
{
	const struct {
		struct listed_insn *at;
		size_t len;
	} part = { f->insns.at + first, f->insns.len - first };
	const struct listed_insn *end = part.at + part.len;
	uint64_t until = place->key.off + place->key.size, sums[LISTING_SUMS];

	listing_place_sums(place, sums);
	for (struct listed_insn *insn = part.at + VEC_BISECT(i, &part, i->off < place->key.off);
	     insn < end && insn->off < until; insn++) {
		bool is_last = until - insn->off <= 4 && (insn + 1 == end || insn[1].off >= until);

		for (int sum = 0; sum < (is_last ? LISTING_SUMS : LISTING_TAKEN); sum++) {
			insn->sums[sum] += sums[sum];
			f->sums[sum] += sums[sum];
		}
		/* cs-decode --for-stacks lets a range run on over branches that are not taken. */
		if (insn->is_branch && !is_last) {
			insn->sums[LISTING_NOT_TAKEN] += place->count;
			f->sums[LISTING_NOT_TAKEN] += place->count;
		}
	}
}

static bool lies_before(const struct listed_place *place, uint32_t binary, uint64_t off)
{
	return place->key.binary != binary ? place->key.binary < binary : place->key.off < off;
}

static void credit_part(const struct listing *l, struct listed_function *f, size_t first)
{
	uint64_t from = f->insns.at[first].off, last = f->insns.at[f->insns.len - 1].off;
	uint64_t earliest = from - MIN(from, l->binaries.at[f->binary].longest);

	for (size_t i = VEC_BISECT(p, &l->places, lies_before(p, f->binary, earliest));
	     i < l->places.len && lies_before(&l->places.at[i], f->binary, last + 1); i++)
		if (l->places.at[i].key.off + l->places.at[i].key.size > from)
			credit(f, first, &l->places.at[i]);
}

static int by_off(const void *a, const void *b)
{
	return COMPARE(((const struct listed_insn *)a)->off, ((const struct listed_insn *)b)->off);
}

void listing_fill(struct listing *l, struct listed_function *f)
{
	bool has_several_parts = f->symbol->next_part;

	memset(f->sums, 0, sizeof(f->sums));
	for (const struct program_symbol *part = f->symbol; part; part = part->next_part) {
		size_t first = f->insns.len;

		add_part(f, part);
		if (f->insns.len > first)
			credit_part(l, f, first);
	}
	if (has_several_parts)
		VEC_SORT(&f->insns, by_off);
}

static void add_function(struct listing *l, uint32_t binary, const struct program_symbol *symbol)
{
	struct listed_function *f = xmalloc(sizeof(*f));

	*f = (struct listed_function){ l->binaries.at[binary].program, symbol, .binary = binary };
	VEC_PUSH(&l->result.functions, f);
}

/* Captures that ran one build of a binary share its listing. */
uint32_t listing_binary(struct listing *l, struct program *p)
{
	const char *build_id = keyset_intern(&l->strings, program_info(p)->build_id);
	const void *key = build_id && !program_info(p)->problem ? (const void *)build_id : p;
	uint32_t number = keyset_add(&l->binary_keys, (const void *)&key, sizeof(key), NULL);
	const struct program_symbol *symbol;

	if (number < l->binaries.len)
		return number;
	VEC_PUSH(&l->binaries, ((struct listed_binary){ p, .first = l->result.functions.len }));
	for (size_t i = 0; l->name && (symbol = program_function_number(p, i)); i++)
		if (!symbol->parent &&
		    name_search_function(l->name, symbol->name, strlen(symbol->name)))
			add_function(l, number, symbol);
	l->binaries.at[number].end = l->result.functions.len;
	return number;
}

/* Adds the functions in which a place starts or ends, each with an estimate of its weight. */
static void add_those_that_ran(struct listing *l)
{
	struct keyset symbols = { 0 };

	VEC_EACH(place, &l->places) {
		struct program *p = l->binaries.at[place->key.binary].program;
		const struct program_symbol *ends[] = {
			symbol_owner(program_function(p, place->key.off)),
			symbol_owner(program_function(p, place->key.off + place->key.size - 1)),
		};

		for (size_t i = 0; i < (ends[0] == ends[1] ? 1 : 2); i++) {
			if (!ends[i])
				continue;
			uint32_t number =
				keyset_add(&symbols, (const void *)&ends[i], sizeof(void *), NULL);

			if (number == l->result.functions.len)
				add_function(l, place->key.binary, ends[i]);
			l->result.functions.at[number]->sums[LISTING_WEIGHT] +=
				place->count * place->key.size;
		}
	}
	keyset_free(&symbols);
}

static int busiest_first(const void *left, const void *right)
{
	const struct listed_function *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->sums[LISTING_WEIGHT] != b->sums[LISTING_WEIGHT])
		return COMPARE(b->sums[LISTING_WEIGHT], a->sums[LISTING_WEIGHT]);
	int order = strcmp(program_info(a->program)->dso, program_info(b->program)->dso);

	return order ? order : COMPARE(a->symbol->off, b->symbol->off);
}

const struct listing_result *listing_finish(struct listing *l)
{
	struct listing_result *r = &l->result;

	listing_order_places(l);
	VEC_EACH(f, &r->functions) {
		listing_fill(l, *f);
		listing_disassemble(l, *f);
	}
	if (!l->name)
		add_those_that_ran(l);
	VEC_SORT(&r->functions, busiest_first);
	while (r->functions.len && r->functions.at[0]->sums[LISTING_COUNT] &&
	       !r->functions.at[r->functions.len - 1]->sums[LISTING_COUNT])
		free_function(r->functions.at[--r->functions.len]);
	return r;
}
