/* The `$table` of a flow table: turns its entries into columns. */
#include "cs/flow/internal.h"

enum {
	PREFETCH_AHEAD = 32,
	/* The odd size keeps columns, which are written in step, out of each other's cache sets. */
	ROOM = TABLE_ROWS_MAX + 352,
};

struct entry_columns {
	uint8_t start[8 * ROOM], end[8 * ROOM], last[8 * ROOM], target[8 * ROOM];
	uint8_t off[8 * ROOM], target_off[8 * ROOM];
	uint32_t insns[ROOM];
	uint32_t word[ROOM]; /* an entry's kind, branch and flags */
	uint16_t binary[ROOM];
	uint8_t kind[ROOM], branch[ROOM];
	uint8_t isa[ROOM], taken[ROOM], indirect[ROOM], short_insns[ROOM];
};

static const char *const kind_names[CS_ROW_KINDS] = {
	"range",
	"q",
	"stimulus",
	"exception",
	"gap",
	"trace-on",
	"event",
	"instrumentation",
	"transaction-start",
	"transaction-commit",
	"transaction-fail",
	"pc-sample",
	"exception-exit",
	"exception-resume",
	"watch",
	"counter",
};

/* How numbers become codes. The highest code means absent. */
struct packing {
	uint64_t base;
	unsigned width;
};

/* What the entries of one region share. It is all zeros until the region is first met. */
struct site {
	uint64_t address_to_code; /* add this to an address for the code of its `off` */
	int8_t no_off;		  /* -1 or 0, as a mask */
	bool met;
	uint16_t binary; /* its code in this table */
};

struct filling {
	struct entry_columns *e;
	const struct block_cache *blocks;
	struct packing address, off;
	struct site *sites; /* by region */
	VEC(const struct machine_binary *) binaries;
};

struct entry_columns *entry_columns_new(void)
{
	return xmalloc(sizeof(struct entry_columns));
}

static struct packing packing_for(struct block_bounds x)
{
	if (x.least > x.most || x.most - x.least < UINT32_MAX)
		return (struct packing){ MIN(x.least, x.most), 4 };
	return (struct packing){ x.most == UINT64_MAX, 8 };
}

static struct site site_of(struct filling *f, uint16_t region)
{
	if (LIKELY(f->sites[region].met))
		return f->sites[region];
	const struct code_region *r = code_view_region(&f->blocks->view, region);
	size_t code = 0;

	while (code < f->binaries.len && f->binaries.at[code] != r->binary)
		code++;
	if (code == f->binaries.len)
		VEC_PUSH(&f->binaries, r->binary);
	return f->sites[region] = (struct site){ r->off - r->first - f->off.base,
						 r->binary && r->off != UNKNOWN ? 0 : -1, true,
						 (uint16_t)code };
}

static inline void put(uint8_t *column, size_t i, unsigned width, uint64_t code)
{
	memcpy(column + i * width, &code, width);
}

/* `gather` takes each entry for a range with its target in the same region. This fixes the rest. */
static void fix_entry(struct filling *f, size_t i, const struct flow_entry *s, uint64_t target,
		      uint16_t target_region)
{
	struct site home = site_of(f, s->region), there = site_of(f, target_region);
	bool has_off = !there.no_off && there.binary == home.binary;

	put(f->e->target_off, i, f->off.width,
	    has_off ? target + there.address_to_code : UINT64_MAX);
	if (s->kind == CS_ROW_RANGE)
		return;
	if (s->kind != CS_ROW_Q || !s->region)
		put(f->e->start, i, f->address.width, UINT64_MAX);
	put(f->e->end, i, f->address.width, UINT64_MAX);
	put(f->e->last, i, f->address.width, UINT64_MAX);
}

/* Branches come in no order that a CPU could predict, so their fields are chosen by masks. */
__attribute__((always_inline)) static inline void gather(struct filling *f,
							 const struct row_buffer *r,
							 unsigned address_width, unsigned off_width,
							 bool for_stacks)
{
	const struct flow_entry *entries = f->blocks->entries;
	const uint64_t base = f->address.base, *edges = r->entry_edges;
	struct entry_columns *e = f->e;

	for (size_t i = 0, count = r->entry_count; i < count;) {
		const uint16_t region = entries[(uint32_t)edges[i]].region;
		const struct site home = site_of(f, region);

		for (; i < count; i++) {
			const struct flow_entry *s = &entries[(uint32_t)edges[i]],
						*jump = &entries[edges[i] >> 32];

			if (UNLIKELY(s->region != region))
				break;
			__builtin_prefetch(&entries[(uint32_t)edges[i + PREFETCH_AHEAD]], 0, 2);
			/* At most one of `s` and `jump` gives a target; the other has zeros. */
			uint16_t there = s->target_region | jump->region;
			uint64_t start = s->start, target = s->target | jump->start,
				 end = start + s->size - base;
			uint64_t no_target = -(uint64_t)!there, to_off = home.address_to_code,
				 no_off = (uint64_t)home.no_off;
			uint32_t word = load32((const char *)s + offsetof(struct flow_entry, kind));

			put(e->start, i, address_width, start - base);
			put(e->end, i, address_width, end);
			put(e->target, i, address_width, (target - base) | no_target);
			put(e->off, i, off_width, (start + to_off) | no_off);
			if (!for_stacks) {
				put(e->last, i, address_width,
				    end - 4 +
					    (s->flags & ENTRY_SHORT_LAST) / (ENTRY_SHORT_LAST / 2));
				put(e->target_off, i, off_width,
				    (target + to_off) | no_target | no_off);
			}
			e->insns[i] = s->insns;
			e->binary[i] = home.binary;
			e->word[i] = word;
			if (UNLIKELY(((uint8_t)word != CS_ROW_RANGE) |
				     ((there != 0) & (there != region))))
				fix_entry(f, i, s, target, there);
		}
	}
}

/* Returns the flags that any entry has. */
WIDE_LOOPS static uint16_t spread_flags(struct entry_columns *e, size_t count)
{
	uint16_t any = 0;

	for (size_t i = 0; i < count; i++) {
		uint16_t flags = (uint16_t)(e->word[i] >> 16);
		uint8_t branch = (uint8_t)(e->word[i] >> 8);

		e->kind[i] = (uint8_t)e->word[i];
		e->branch[i] = branch;
		e->isa[i] = flags & ENTRY_ISA;
		e->taken[i] = (branch != 0) + ((flags & ENTRY_TAKEN) != 0);
		e->indirect[i] = (branch != 0) + ((flags & ENTRY_INDIRECT) != 0);
		e->short_insns[i] = (uint8_t)e->insns[i];
		any |= flags;
	}
	return any;
}

/* The one binary that the table names, or NULL. */
static const struct machine_binary *only_binary(const struct filling *f)
{
	const struct machine_binary *only = NULL;

	VEC_EACH(binary, &f->binaries) {
		if (only && *binary)
			return NULL;
		only = only ? only : *binary;
	}
	return only;
}

static void add_column(struct table *t, const char *name, struct column c)
{
	c.count = t->entries;
	if (!memcmp(c.data, c.data + c.width, (size_t)(c.count - 1) * c.width))
		table_set(t, name, column_get(&c, 0));
	else
		table_add(t, name, PLACE_ENTRY, c);
}

static void add_numbers(struct table *t, const char *name, const uint8_t *data, struct packing p)
{
	add_column(t, name,
		   (struct column){ .width = p.width,
				    .data = data,
				    .has_nil = true,
				    .nil = UINT64_MAX >> (64 - 8 * p.width),
				    .base = p.base });
}

static const struct value *dictionary(struct table *t, const char *const *names, size_t count)
{
	struct value *dict = ARENA_ARRAY(&t->arena, struct value, count);

	for (size_t i = 0; i < count; i++)
		dict[i] = value_string(names[i]);
	return dict;
}

static void add_coded(struct table *t, const char *name, const uint8_t *codes,
		      const struct value *dict, size_t count)
{
	add_column(t, name,
		   (struct column){
			   .width = 1, .data = codes, .dict = dict, .dict_len = (uint32_t)count });
}

#define ADD_NAMES(t, name, codes, names) \
	add_coded(t, name, codes, dictionary(t, names, COUNT_OF(names)), COUNT_OF(names))

static void add_words(struct table *t, const struct entry_columns *e, bool for_stacks)
{
	static const struct value taken[] = { { 0 },
					      { VALUE_UINT, .u = 0 },
					      { VALUE_UINT, .u = 1 } };
	static const struct value indirect[] = { { 0 },
						 { VALUE_BOOL, .u = 0 },
						 { VALUE_BOOL, .u = 1 } };

	ADD_NAMES(t, "kind", e->kind, kind_names);
	ADD_NAMES(t, "isa", e->isa, insn_isa_names);
	ADD_NAMES(t, "branch", e->branch, insn_branch_names);
	add_coded(t, "taken", e->taken, taken, COUNT_OF(taken));
	if (!for_stacks)
		add_coded(t, "indirect", e->indirect, indirect, COUNT_OF(indirect));
}

static void add_binaries(struct table *t, const struct filling *f)
{
	static const char *const fields[] = { "dso", "build_id", "image" };
	uint32_t count = (uint32_t)f->binaries.len;
	const char **names = arena_zero(&t->arena, COUNT_OF(fields) * count * sizeof(*names));

	for (size_t i = 0; i < count; i++) {
		const struct machine_binary *binary = f->binaries.at[i];

		if (!binary)
			continue;
		names[i] = binary->dso;
		names[count + i] = binary->build_id;
		names[2 * count + i] = binary->image;
	}
	for (size_t field = 0; field < COUNT_OF(fields); field++)
		table_add(t, fields[field], PLACE_ENTRY,
			  column_of_codes(&t->arena, f->e->binary, t->entries,
					  dictionary(t, names + field * count, count), count));
}

const struct machine_binary *entry_columns_fill(struct entry_columns *e, struct table *t,
						const struct row_buffer *r,
						const struct block_cache *b)
{
	struct filling f = {
		.e = e,
		.blocks = b,
		.address = packing_for(b->addresses),
		.off = packing_for(b->offs),
		.sites =
			arena_zero(&t->arena, keyset_count(&b->view.regions) * sizeof(struct site)),
	};
	bool short_ranges = b->insns.most <= UINT8_MAX;

	if (f.off.width == 8) {
		f.address = (struct packing){ b->addresses.most == UINT64_MAX, 8 };
		gather(&f, r, 8, 8, r->for_stacks);
	} else if (f.address.width == 8) {
		gather(&f, r, 8, 4, r->for_stacks);
	} else {
		gather(&f, r, 4, 4, r->for_stacks);
	}
	bool implausible = spread_flags(e, t->entries) & ENTRY_IMPLAUSIBLE;
	const struct machine_binary *only = implausible ? NULL : only_binary(&f);

	add_words(t, e, r->for_stacks);
	add_numbers(t, "start", e->start, f.address);
	add_numbers(t, "end", e->end, f.address);
	if (!r->for_stacks)
		add_numbers(t, "last", e->last, f.address);
	add_column(t, "insns",
		   (struct column){ .width = short_ranges ? 1 : 4,
				    .data = short_ranges ? e->short_insns : (uint8_t *)e->insns,
				    .has_nil = true,
				    .nil = 0 });
	add_numbers(t, "target", e->target, f.address);
	if (!r->for_stacks)
		add_numbers(t, "target_off", e->target_off, f.off);
	add_numbers(t, "off", e->off, f.off);
	add_binaries(t, &f);
	VEC_FREE(&f.binaries);
	return only;
}
