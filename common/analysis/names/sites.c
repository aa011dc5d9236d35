/* Looks up the names of each place in the code, once. */
#include "analysis/names/internal.h"
#include "base/path.h"

enum {
	SITES_MAX = 1 << 18,
	TEXT_BYTES_MAX = 16 << 20,
	SLOTS_MIN = 1 << 10,
	SOURCE_LINE_MAX = 1024
};

static struct site *slot_of(const struct names *n, const struct program *p, uint64_t off)
{
	return HASH_MAP_FIND(site, &n->sites, site_hash(p, off),
			     (site->off == off && site->program == p) || !site->program);
}

static void reserve(struct names *n)
{
	HASH_MAP_RESERVE(site, &n->sites, SLOTS_MIN, 50, site->program,
			 site_hash(site->program, site->off));
}

void sites_make_room(struct names *n)
{
	if (n->sites.slots && n->sites.used + n->members.len + TABLE_ROWS_MAX <= SITES_MAX &&
	    n->texts.copies.total < TEXT_BYTES_MAX)
		return;
	HASH_MAP_FREE(&n->sites);
	reserve(n);
	keyset_clear(&n->texts);
	keyset_clear(&n->member_places);
	n->members.len = 0;
	n->values.len = n->name = 0;
	n->named = NULL;
	VEC_PUSH(&n->values, value_absent());
}

static uint32_t number_of(struct names *n, struct value v)
{
	if (v.kind == VALUE_ABSENT)
		return 0;
	/* The kind is part of the key, as a name could have the same bytes as an array. */
	char *key = arena_alloc(&n->scratch, (size_t)v.len + 1);

	key[0] = (char)v.kind;
	memcpy(key + 1, v.s, v.len);
	uint32_t number = keyset_add(&n->texts, key, (size_t)v.len + 1, NULL);

	v.s = (const char *)keyset_key(&n->texts, number) + 1;
	if (number + 1 == n->values.len)
		VEC_PUSH(&n->values, v);
	return number + 1;
}

uint32_t sites_name(struct names *n, const struct program_symbol *symbol)
{
	arena_reset(&n->scratch);
	if (symbol == n->named)
		return n->name;
	n->named = symbol;
	return n->name = number_of(n, value_string(!symbol		? NULL
						   : n->options.mangled ? symbol->raw
									: symbol->name));
}

/* FILE:N, without the folder. */
static struct value line_of(struct names *n, const struct program_frame *frame)
{
	if (!frame->file || !frame->line)
		return value_absent();
	char *text = xasprintf("%s:%" PRIu32, path_base(frame->file), frame->line);
	struct value line = value_copy(value_string(text), &n->scratch);

	free(text);
	return line;
}

static struct value source_text_of(const struct names *n, const struct site *site)
{
	const char *folder = n->options.source_folder;
	const char *text =
		folder ? program_source_text(site->program, *folder ? folder : NULL, site->off)
		       : NULL;
	size_t len = text ? strnlen(text, SOURCE_LINE_MAX) : 0;

	/* Do not cut a character in two. */
	while (len && (text[len] & 0xc0) == 0x80)
		len--;
	return text ? value_text(text, len) : value_absent();
}

static void add_lines(struct names *n, struct site *site, const struct program_symbol *function)
{
	struct program_frame frames[PROGRAM_FRAMES_MAX];
	struct value names[PROGRAM_FRAMES_MAX], calls[PROGRAM_FRAMES_MAX];
	size_t count = program_frames(site->program, site->off, frames);

	if (!count)
		return;
	/* A file that has lost its symbol table may still have its DWARF. */
	if ((!function || function->is_unnamed) && frames[count - 1].function)
		site->texts[SITE_SYM] = number_of(n, value_string(frames[count - 1].function));
	site->texts[SITE_FILE] = number_of(n, value_string(frames[0].file));
	site->texts[SITE_LINE] = number_of(n, line_of(n, &frames[0]));
	site->texts[SITE_SOURCE_TEXT] = number_of(n, source_text_of(n, site));
	if (count == 1)
		return;
	for (size_t i = 0; i + 1 < count; i++) {
		names[i] = value_string(frames[i].function);
		calls[i] = line_of(n, &frames[i + 1]);
	}
	site->texts[SITE_INLINED] = number_of(n, value_array(names, count - 1, &n->scratch));
	site->texts[SITE_INLINED_AT] = number_of(n, value_array(calls, count - 1, &n->scratch));
}

static void note_stripped(struct names *n, struct site *site)
{
	struct program *p = site->program;

	if (program_is_stripped(p)) {
		const char *path = program_info(p)->path;

		site->stripped = (uint16_t)MIN(
			keyset_add(&n->stripped, path, strlen(path), NULL) + 1, UINT16_MAX);
		if (site->stripped > n->nameless.len)
			VEC_PUSH(&n->nameless, 0);
	}
}

static struct site sites_describe(struct names *n, struct program *p, uint64_t off)
{
	const struct program_symbol *part = program_function(p, off),
				    *function = symbol_owner(part);
	struct site site = { .program = p,
			     .off = off,
			     .sym_off = function ? off - function->off : UNKNOWN };

	site.texts[SITE_SYM] = sites_name(n, function);
	if (!n->options.no_lines)
		add_lines(n, &site, function);
	if (part && !part->encloses && n->options.split == NAMES_SPLIT_SYM)
		site.same_for = (uint32_t)MIN(part->size - (off - part->off), INT32_MAX);
	if (!function || function->is_unnamed)
		note_stripped(n, &site);
	return site;
}

static struct site *add_site(struct names *n, struct program *p, uint64_t off)
{
	struct site site = sites_describe(n, p, off);

	reserve(n);
	n->sites.used++;
	struct site *slot = slot_of(n, p, off);

	*slot = site;
	return slot;
}

const struct site *sites_find(struct names *n, struct program *p, uint64_t off)
{
	if (n->rows_are_distinct) {
		n->latest = sites_describe(n, p, off);
		return &n->latest;
	}
	const struct site *known = slot_of(n, p, off);

	return LIKELY(known->program) ? known : add_site(n, p, off);
}

static bool needs_cut(const struct names *n, const struct site *a, const struct site *b)
{
	return n->options.split == NAMES_SPLIT_SYM
		       ? a->texts[SITE_SYM] != b->texts[SITE_SYM]
		       : memcmp(a->texts, b->texts, sizeof(a->texts)) != 0;
}

uint32_t sites_same_for(struct names *n, struct program *p, uint64_t off, uint32_t wanted)
{
	struct site *site = slot_of(n, p, off), fresh;

	if (!site->program && n->rows_are_distinct)
		*(site = &fresh) = sites_describe(n, p, off);
	else if (!site->program)
		site = add_site(n, p, off);
	if (site->same_for >= MAX(wanted, 1))
		return site->same_for;
	uint32_t step = program_info(p)->is_64bit ? 4 : 2;
	uint8_t byte;

	site->same_for = MAX(site->same_for, step);
	while (site->same_for < wanted && !site->changes_there) {
		struct site next = sites_describe(n, p, off + site->same_for);

		if (needs_cut(n, site, &next))
			site->changes_there = true;
		else if (!next.texts[SITE_SYM] && !program_read(p, next.off, &byte, 1))
			site->same_for = INT32_MAX; /* there is nothing here to go by */
		else
			site->same_for += MIN(MAX(next.same_for, step), INT32_MAX - site->same_for);
	}
	return site->same_for;
}

uint32_t sites_member(struct names *n, struct program *p, uint64_t off)
{
	const uint64_t place[] = { (uintptr_t)p, off };
	uint32_t number = keyset_add(&n->member_places, place, sizeof(place), NULL);

	if (number == n->members.len) {
		const struct program_symbol *variable = program_data(p, off);
		struct buf name = { 0 };

		program_add_member(p, variable, off - variable->off, &name);
		VEC_PUSH(&n->members, number_of(n, value_text(name.at, name.len)));
		buf_free(&name);
	}
	return n->members.at[number];
}
