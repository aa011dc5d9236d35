/* A table of symbols, which may lie inside each other. */
#include "image/symbols/internal.h"

#include "base/bisect.h"
#include "image/symbols/demangle_internal.h"

/* glibc calls its own functions by these names. */
#define GLIBC_ALIAS "__GI_"

void symtab_free(struct symtab *t)
{
	VEC_FREE(&t->entries);
	arena_free(&t->names);
}

void symtab_add(struct symtab *t, struct symtab_entry entry, const char *name, size_t len)
{
	entry.symbol.raw = arena_copy(&t->names, name, len);
	VEC_PUSH(&t->entries, entry);
}

/* The more, the less likely a programmer is to know the name. */
static size_t marks_of(const char *name)
{
	return starts_with(name, GLIBC_ALIAS) ? SIZE_MAX : strspn(name, "_");
}

int symtab_best_first(const void *pa, const void *pb)
{
	const struct symtab_entry *ea = pa, *eb = pb;
	const struct program_symbol *a = &ea->symbol, *b = &eb->symbol;

	if (a->off != b->off)
		return COMPARE(a->off, b->off);
	if (!a->size != !b->size)
		return a->size ? -1 : 1;
	size_t a_marks = marks_of(a->raw), b_marks = marks_of(b->raw);

	if (a_marks != b_marks)
		return COMPARE(a_marks, b_marks);
	if (ea->rank != eb->rank)
		return COMPARE(eb->rank, ea->rank);
	size_t a_len = strlen(a->raw), b_len = strlen(b->raw);

	return a_len != b_len ? COMPARE(a_len, b_len) : strcmp(a->raw, b->raw);
}

static bool covers(const struct symtab_entry *e, uint64_t off)
{
	return off - e->symbol.off < e->symbol.size;
}

/* Walks outwards from an entry to the first that covers `off`. Entries count from 1; 0 is none. */
static uint32_t enclosing(const struct symtab *t, size_t from, uint64_t off)
{
	while (from && !covers(&t->entries.at[from - 1], off))
		from = t->entries.at[from - 1].around;
	return (uint32_t)from;
}

void symtab_sort(struct symtab *t)
{
	struct symtab_entry *entries = t->entries.at;
	size_t kept = 0, count = t->entries.len;

	VEC_SORT(&t->entries, symtab_best_first);
	for (size_t i = 0, next; i < count; i = next) {
		struct symtab_entry e = entries[i];

		for (next = i + 1; next < count && entries[next].symbol.off == e.symbol.off;)
			next++;
		e.around = enclosing(t, kept, e.symbol.off);
		/* A label inside a function does not start another. */
		if (!e.symbol.size && !e.around) {
			uint64_t end =
				next < count ? MIN(e.limit, entries[next].symbol.off) : e.limit;

			e.symbol.size = end > e.symbol.off ? end - e.symbol.off : 0;
			e.is_unsized = true;
		}
		if (!e.symbol.size)
			continue;
		if (e.around)
			entries[e.around - 1].symbol.encloses = true;
		entries[kept++] = e;
	}
	t->entries.len = kept;
}

static void set_name(struct symtab *t, struct program_symbol *s)
{
	char name[DEMANGLED_MAX];

	if (symbol_demangle(s->raw, name))
		s->name = arena_copy(&t->names, name, strlen(name));
	else
		s->name = s->raw + (starts_with(s->raw, GLIBC_ALIAS) ? strlen(GLIBC_ALIAS) : 0);
}

const struct program_symbol *symtab_number(struct symtab *t, size_t number)
{
	if (number >= t->entries.len)
		return NULL;
	struct program_symbol *s = &t->entries.at[number].symbol;

	/* A caller can reach the function and all its parts from any of them. */
	if (!s->name)
		for (const struct program_symbol *part = symbol_owner(s); part;
		     part = part->next_part)
			set_name(t, (struct program_symbol *)part);
	return s;
}

struct symtab_entry *symtab_entry_at(struct symtab *t, size_t count, uint64_t off)
{
	__typeof__(t->entries) sorted = { t->entries.at, count, count };
	size_t number = enclosing(t, VEC_BISECT(entry, &sorted, entry->symbol.off <= off), off);

	return number ? &t->entries.at[number - 1] : NULL;
}

const struct program_symbol *symtab_find(struct symtab *t, uint64_t off)
{
	const struct symtab_entry *e = symtab_entry_at(t, t->entries.len, off);

	return e ? symtab_number(t, (size_t)(e - t->entries.at)) : NULL;
}
