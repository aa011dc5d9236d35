#include "analysis/listing.h"

#include "analysis/disasm.h"
#include "analysis/flow_reader.h"
#include "base/bisect.h"
#include "expr/function_name.h"

/* No compiler makes a longer function. It bounds the work for a symbol whose size is nonsense. */
enum { FUNCTION_BYTES_MAX = 16 << 20 };

/* Bits of an SPE Events packet. */
enum { EVENT_L1D_REFILL = 3, EVENT_TLB_REFILL = 5, EVENT_MISPREDICTED = 7, EVENT_LLC_REFILL = 9 };

/* A binary's functions are a part of the list of all. */
struct binary {
	size_t first, end;
};

struct listing {
	struct programs *programs;
	struct name_search *name;
	struct disasm *disasm;
	bool by_pc_samples;
	struct keyset strings, binary_keys;
	VEC(struct binary) binaries;
	struct listing_result result;
};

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

static void free_function(struct listed_function *f)
{
	VEC_FREE(&f->insns);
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

static void add_part(struct listing *l, struct listed_function *f,
		     const struct program_symbol *part)
{
	for (uint64_t skip = 0, size; skip < MIN(part->size, FUNCTION_BYTES_MAX); skip += size) {
		const struct disasm_range range = { f->program, part->address + skip,
						    part->off + skip, 1,
						    isa_at(f->program, part, part->off + skip) };

		size = 2;
		if (range.isa == ISA_NONE)
			continue;
		const struct disasm_insn *insn = disasm_list(l->disasm, &range);

		size = insn->size ? insn->size : size;
		VEC_PUSH(&f->insns,
			 ((struct listed_insn){
				 range.off, range.start,
				 .text = keyset_intern(
					 &l->strings, insn->text
							      ? disasm_word(l->disasm, insn->text).s
							      : NULL) }));
		disasm_trim(l->disasm);
	}
}

static int by_off(const void *a, const void *b)
{
	return COMPARE(((const struct listed_insn *)a)->off, ((const struct listed_insn *)b)->off);
}

/* Captures that ran one build of a binary share its listing. */
static struct binary binary_of(struct listing *l, struct program *p)
{
	const char *build_id = keyset_intern(&l->strings, program_info(p)->build_id);
	const void *key = build_id && !program_info(p)->problem ? (const void *)build_id : p;
	uint32_t number = keyset_add(&l->binary_keys, (const void *)&key, sizeof(key), NULL);
	size_t first = l->result.functions.len;
	const struct program_symbol *symbol;

	if (number < l->binaries.len)
		return l->binaries.at[number];
	for (size_t i = 0; (symbol = program_function_number(p, i)); i++) {
		if (symbol->parent ||
		    !name_search_function(l->name, symbol->name, strlen(symbol->name)))
			continue;
		struct listed_function *f = xmalloc(sizeof(*f));

		*f = (struct listed_function){ p, .symbol = symbol };
		for (const struct program_symbol *part = symbol; part; part = part->next_part)
			add_part(l, f, part);
		VEC_SORT(&f->insns, by_off);
		VEC_PUSH(&l->result.functions, f);
	}
	VEC_PUSH(&l->binaries, ((struct binary){ first, l->result.functions.len }));
	return l->binaries.at[number];
}

/* The rows of a table that are at one place. */
struct group {
	struct binary binary; /* empty if none of its functions lies there */
	uint64_t off, end;    /* `end` is an `off` too */
	uint64_t insns;
	bool is_conditional, is_taken;
	uint64_t sums[LISTING_SUMS];
};

static bool touches(const struct listing *l, const struct group *g)
{
	for (size_t i = g->binary.first; i < g->binary.end; i++) {
		const struct listed_function *f = l->result.functions.at[i];

		if (f->insns.len && g->end > f->insns.at->off &&
		    g->off <= f->insns.at[f->insns.len - 1].off)
			return true;
	}
	return false;
}

#define PLACE_FIELDS \
	(FLOW_WANT(KIND) | FLOW_WANT(BRANCH) | FLOW_WANT(START) | FLOW_WANT(END) | \
	 FLOW_WANT(OFF) | FLOW_WANT(INSNS) | FLOW_WANT(TAKEN) | FLOW_WANT_BINARY)

static void read_group(struct listing *l, struct flow_reader *r, uint32_t k, bool is_sample,
		       struct group *g)
{
	const char *dso = FLOW_STRING(r, DSO, k);

	if (l->by_pc_samples && !is_sample && FLOW_AT(r, KIND, k) != FLOW_KIND_PC_SAMPLE) {
		*g = (struct group){ 0 };
		return;
	}
	is_sample |= l->by_pc_samples;
	*g = (struct group){ .off = FLOW_AT(r, OFF, k),
			     .insns = is_sample,
			     .is_taken = FLOW_AT(r, TAKEN, k) == 1 };
	if (!is_sample && FLOW_AT(r, INSNS, k) != UNKNOWN)
		g->insns = FLOW_AT(r, INSNS, k);
	if (!dso || g->off == UNKNOWN || (!is_sample && FLOW_AT(r, KIND, k) != FLOW_KIND_RANGE))
		return;
	g->end = g->off + (is_sample ? 1 : FLOW_AT(r, END, k) - FLOW_AT(r, START, k));
	g->is_conditional =
		FLOW_AT(r, TAKEN, k) == 0 ||
		(g->is_taken && (is_sample || FLOW_AT(r, BRANCH, k) == BRANCH_CONDITIONAL));
	g->binary = binary_of(l, programs_open(l->programs, dso, FLOW_STRING(r, BUILD_ID, k),
					       FLOW_STRING(r, IMAGE, k), -1));
	if (!touches(l, g))
		g->binary.end = g->binary.first;
}

static void sum_rows(struct listing *l, struct table *t, struct group *groups,
		     const uint16_t *group_of)
{
	struct field *times = table_field(t, "times"), *period = table_field(t, "period"),
		     *cycles = table_field(t, "cycles");
	struct field *latency = table_field(t, "lat_total"), *events = table_field(t, "event_bits");

	l->result.has_cycles |= cycles != NULL;
	for (uint32_t row = 0; row < t->rows; row++) {
		struct group *g = &groups[group_of[row]];
		uint64_t count = value_uint_or(field_get(t, times, row), 1);
		uint64_t weight = count * MAX(value_uint_or(field_get(t, period, row), 1), 1);

		l->result.weight += weight * g->insns;
		if (g->binary.first == g->binary.end)
			continue;
		uint64_t event_bits = value_uint_or(field_get(t, events, row), 0);

		g->sums[LISTING_COUNT] += count;
		g->sums[LISTING_WEIGHT] += weight;
		g->sums[g->is_taken ? LISTING_TAKEN : LISTING_NOT_TAKEN] +=
			g->is_conditional ? count : 0;
		g->sums[LISTING_CYCLES] += value_uint_or(field_get(t, cycles, row), 0);
		g->sums[LISTING_LATENCY] += value_uint_or(field_get(t, latency, row), 0);
		g->sums[LISTING_L1_MISSES] += event_bits >> EVENT_L1D_REFILL & 1;
		g->sums[LISTING_LLC_MISSES] += event_bits >> EVENT_LLC_REFILL & 1;
		g->sums[LISTING_TLB_MISSES] += event_bits >> EVENT_TLB_REFILL & 1;
		g->sums[LISTING_MISPREDICTED] += event_bits >> EVENT_MISPREDICTED & 1;
	}
}

static void credit(struct listed_function *f, const struct group *g)
{
	const struct listed_insn *end = f->insns.at + f->insns.len;

	for (struct listed_insn *insn = f->insns.at + VEC_BISECT(i, &f->insns, i->off < g->off);
	     insn < end && insn->off < g->end; insn++) {
		bool is_last =
			g->end - insn->off <= 4 && (insn + 1 == end || insn[1].off >= g->end);

		for (int sum = 0; sum < (is_last ? LISTING_SUMS : LISTING_TAKEN); sum++) {
			insn->sums[sum] += g->sums[sum];
			f->sums[sum] += g->sums[sum];
		}
	}
}

void listing_add(struct listing *l, struct table *t)
{
	bool is_sample = streq(t->type, "spe");
	struct flow_reader r;

	if (!is_sample && !streq(t->type, "flow"))
		return;
	l->result.has_samples |= is_sample;
	l->result.has_spe |= is_sample;
	flow_reader_open(&r, t, PLACE_FIELDS, &l->strings);
	struct group *groups = ARENA_ARRAY(&t->arena, struct group, r.groups.count);

	for (uint32_t first = 0; first < r.groups.count; first += FLOW_BATCH) {
		uint32_t count = MIN(r.groups.count - first, FLOW_BATCH);

		flow_reader_read(&r, PLACE_FIELDS, first, count);
		for (uint32_t k = 0; k < count; k++)
			read_group(l, &r, k, is_sample, &groups[first + k]);
	}
	sum_rows(l, t, groups, flow_reader_groups_of_rows(&r));
	for (const struct group *g = groups; g < groups + r.groups.count; g++)
		for (size_t i = g->binary.first; i < g->binary.end; i++)
			credit(l->result.functions.at[i], g);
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

	VEC_SORT(&r->functions, busiest_first);
	while (r->functions.len && r->functions.at[0]->sums[LISTING_COUNT] &&
	       !r->functions.at[r->functions.len - 1]->sums[LISTING_COUNT])
		free_function(r->functions.at[--r->functions.len]);
	return r;
}
