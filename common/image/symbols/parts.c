/*
 * Compilers and BOLT move the blocks of a function that seldom run to a part of their own, such as
 * NAME.cold. This finds the function that each part belongs to: by its name if it has one, and else
 * by the jumps between the two.
 */
#include "image/symbols/internal.h"

#include "base/insn.h"
#include "image/symbols/go_internal.h"

enum { PARTS_DEPTH_MAX = 8, SCAN_BYTES = 16 << 10 };

/* The length of NAME in NAME.cold and the like, or 0 if the name has no such ending. */
static size_t parent_length(const char *name)
{
	/* BOLT has .warm and .org too, and clang's basic block sections .__part and .eh. */
	static const char *const endings[] = { ".cold", ".warm", ".org", ".__part", ".eh" };
	const char *end = name + strlen(name);

	while (end > name && strchr(".0123456789", end[-1]))
		end--;
	if (*end && *end != '.')
		return 0;
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		size_t len = strlen(endings[i]);

		if ((size_t)(end - name) > len && memcmp(end - len, endings[i], len) == 0)
			return (size_t)(end - name) - len;
	}
	return 0;
}

/* A name as seen from one object file. With 0 for that, as seen from any. */
static const struct buf *scoped_name(struct buf *key, uint32_t object, const char *name, size_t len)
{
	key->len = 0;
	buf_add(key, &object, sizeof(object));
	buf_add(key, name, len);
	return key;
}

/* The names that parts ask for, and the best function for each. */
struct wanted {
	struct keyset names;
	VEC(const struct symtab_entry *) found;
	struct buf key;
};

static const struct symtab_entry **want(struct wanted *w, uint32_t object, const char *name,
					size_t len)
{
	const struct buf *key = scoped_name(&w->key, object, name, len);
	uint32_t number = keyset_add(&w->names, key->at, key->len, NULL);

	if (number == w->found.len)
		VEC_PUSH(&w->found, NULL);
	return &w->found.at[number];
}

static bool offer(struct wanted *w, uint32_t object, const struct symtab_entry *e)
{
	const struct buf *key = scoped_name(&w->key, object, e->symbol.raw, strlen(e->symbol.raw));
	uint32_t number = keyset_find(&w->names, key->at, key->len);

	if (number != KEYSET_NONE && (!w->found.at[number] || e->rank > w->found.at[number]->rank))
		w->found.at[number] = e;
	return number != KEYSET_NONE;
}

/* Static functions may share a name, so one of the part's own object file comes first. */
void parts_match_names(struct program *p, part_links *links)
{
	VEC(const struct symtab_entry *) parts = { 0 };
	struct wanted w = { 0 };

	VEC_EACH(e, &p->functions.entries) {
		size_t len = strchr(e->symbol.raw, '.') ? parent_length(e->symbol.raw) : 0;

		if (!len)
			continue;
		VEC_PUSH(&parts, e);
		want(&w, 0, e->symbol.raw, len);
		want(&w, e->object, e->symbol.raw, len);
	}
	for (size_t i = 0; parts.len && i < p->functions.entries.len; i++) {
		const struct symtab_entry *e = &p->functions.entries.at[i];

		if (offer(&w, 0, e) && e->object)
			offer(&w, e->object, e);
	}
	VEC_EACH(each, &parts) {
		const struct program_symbol *part = &(*each)->symbol;
		size_t len = parent_length(part->raw);
		const struct symtab_entry *parent = *want(&w, (*each)->object, part->raw, len);

		if (!parent)
			parent = *want(&w, 0, part->raw, len);
		/* In Go, main.cold is the function cold of the package main. */
		if (parent && !go_has_function(program_go_table(p), part->address))
			VEC_PUSH(links, (struct part_link){ part->off, parent->symbol.off });
	}
	VEC_FREE(&parts);
	VEC_FREE(&w.found);
	keyset_free(&w.names);
	buf_free(&w.key);
}

/* Which other functions branch to one, and it to them. Entries count from 1; 0 is none. */
struct neighbours {
	uint32_t from;	    /* jumps to it */
	uint32_t from_part; /* likewise, but starts in a frame itself */
	uint32_t back_to;   /* it jumps into the middle of this one */
	bool is_called;
};

#define SEVERAL UINT32_MAX

static void note_neighbour(uint32_t *known, size_t index)
{
	*known = !*known || *known == index + 1 ? (uint32_t)index + 1 : SEVERAL;
}

static void note_branch(struct program *p, struct neighbours *all, size_t from,
			const struct insn *insn)
{
	struct symtab *t = &p->functions;
	uint64_t off = program_offset(p, insn->target);
	const struct symtab_entry *e = symtab_entry_at(t, t->entries.len, off);

	if (!e)
		return;
	size_t to = (size_t)(e - t->entries.at);
	bool is_from_part = t->entries.at[from].symbol.starts_in_frame;

	if (insn->branch == BRANCH_CALL) {
		all[to].is_called |= off == e->symbol.off;
		return;
	}
	note_neighbour(is_from_part ? &all[to].from_part : &all[to].from, from);
	if (off != e->symbol.off && !e->symbol.starts_in_frame)
		note_neighbour(&all[from].back_to, to);
}

static void scan_function(struct program *p, struct neighbours *all, size_t index, uint64_t size)
{
	const struct program_symbol *s = &p->functions.entries.at[index].symbol;
	uint8_t code[SCAN_BYTES];

	for (uint64_t done = 0, got;
	     (got = image_read(&p->set->finder, &p->image, s->off + done, code,
			       (size_t)MIN(sizeof(code), size - done)));
	     done += got)
		for (size_t at = 0; at + 4 <= got; at += 4) {
			uint32_t word = load32(code + at);

			if (!insn_a64_may_matter(word))
				continue;
			struct insn insn = insn_decode(ISA_A64, s->address + done + at, word);

			if ((insn.branch == BRANCH_CALL || insn.branch == BRANCH_JUMP ||
			     insn.branch == BRANCH_CONDITIONAL) &&
			    insn.target - s->address >= s->size)
				note_branch(p, all, index, &insn);
		}
}

/* Without a frame, a jump may be a tail call, unless another leads back into the middle. */
static uint32_t parent_by_jumps(const struct program_symbol *s, const struct neighbours *n)
{
	if (!s->is_unnamed || n->is_called)
		return 0;
	if (!s->starts_in_frame)
		return n->from == n->back_to ? n->from : 0;
	return n->from ? n->from : n->back_to ? n->back_to : n->from_part;
}

/* A file whose functions were split has parts that start in a frame. Others are not scanned. */
void parts_match_jumps(struct program *p, part_links *links)
{
	const struct symtab_entry *entries = p->functions.entries.at;
	size_t count = p->functions.entries.len;
	bool has_parts = false;

	for (size_t i = 0; i < count; i++)
		has_parts |= entries[i].symbol.starts_in_frame;
	if (!has_parts || !p->info.is_64bit)
		return;
	struct neighbours *all = xcalloc(count, sizeof(*all));

	for (size_t i = 0; i < count; i++) {
		const struct program_symbol *s = &entries[i].symbol;

		scan_function(p, all, i,
			      i + 1 < count ? MIN(s->size, entries[i + 1].symbol.off - s->off)
					    : s->size);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t parent = parent_by_jumps(&entries[i].symbol, &all[i]);

		if (parent && parent != SEVERAL)
			VEC_PUSH(links, (struct part_link){ entries[i].symbol.off,
							    entries[parent - 1].symbol.off });
	}
	free(all);
}

static struct program_symbol *starting_at(struct symtab *t, uint64_t off)
{
	struct symtab_entry *e = symtab_entry_at(t, t->entries.len, off);

	return e && e->symbol.off == off ? &e->symbol : NULL;
}

void parts_link(struct symtab *t, const part_links *links)
{
	VEC_EACH(link, links) {
		struct program_symbol *part = starting_at(t, link->part);

		if (part)
			part->parent = starting_at(t, link->parent);
	}
	/* Backwards, so that each list rises. A part of a part goes to the function; a circle to
	 * none. */
	for (size_t i = links->len ? t->entries.len : 0; i--;) {
		struct program_symbol *part = &t->entries.at[i].symbol;
		struct program_symbol *whole = (struct program_symbol *)part->parent;

		for (unsigned depth = 0; whole && whole->parent && depth < PARTS_DEPTH_MAX; depth++)
			whole = (struct program_symbol *)whole->parent;
		part->parent = whole && !whole->parent ? whole : NULL;
		if (part->parent) {
			part->next_part = whole->next_part;
			whole->next_part = part;
		}
	}
}
