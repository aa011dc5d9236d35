#include "analysis/names/sites.h"

#include "table/table.h"

enum {
	SITES_MAX = 1 << 18,
	TEXT_BYTES_MAX = 16 << 20,
	SLOTS_MIN = 1 << 10,
	SOURCE_LINE_MAX = 1024
};

void sites_free(struct sites *sites)
{
	VEC_FREE(&sites->values);
	free(sites->slots);
	keyset_free(&sites->texts);
	keyset_free(&sites->stripped);
	arena_free(&sites->scratch);
}

static struct site *slot_of(const struct sites *sites, const struct program *p, uint64_t off)
{
	for (size_t at = sites_home(sites, p, off);; at = (at + 1) & (sites->slot_count - 1)) {
		struct site *site = &sites->slots[at];

		if ((site->off == off && site->program == p) || !site->program)
			return site;
	}
}

static void grow(struct sites *sites)
{
	struct site *old = sites->slots;
	size_t old_count = sites->slot_count;

	sites->slot_count = MAX(old_count * 2, SLOTS_MIN);
	sites->slots = xcalloc(sites->slot_count, sizeof(*old));
	for (size_t i = 0; i < old_count; i++)
		if (old[i].program)
			*slot_of(sites, old[i].program, old[i].off) = old[i];
	free(old);
}

void sites_make_room(struct sites *sites)
{
	if (sites->slots && sites->count + TABLE_ROWS_MAX <= SITES_MAX &&
	    sites->texts.copies.total < TEXT_BYTES_MAX)
		return;
	sites->slot_count = sites->count = sites->values.len = 0;
	grow(sites);
	keyset_clear(&sites->texts);
	VEC_PUSH(&sites->values, value_absent());
}

static uint32_t number_of(struct sites *sites, struct value v)
{
	if (v.kind == VALUE_ABSENT)
		return 0;
	/* The kind is part of the key, as a name could have the same bytes as an array. */
	char *key = arena_alloc(&sites->scratch, (size_t)v.len + 1);

	key[0] = (char)v.kind;
	memcpy(key + 1, v.s, v.len);
	uint32_t number = keyset_add(&sites->texts, key, (size_t)v.len + 1, NULL);

	v.s = (const char *)keyset_key(&sites->texts, number) + 1;
	if (number + 1 == sites->values.len)
		VEC_PUSH(&sites->values, v);
	return number + 1;
}

uint32_t sites_name(struct sites *sites, const struct symbol *symbol)
{
	arena_reset(&sites->scratch);
	return number_of(sites, value_string(!symbol	      ? NULL
					     : sites->mangled ? symbol->raw
							      : symbol->name));
}

/* FILE:N, without the folder. */
static struct value line_of(struct sites *sites, const struct source_frame *frame)
{
	if (!frame->file || !frame->line)
		return value_absent();
	const char *slash = strrchr(frame->file, '/');
	char *text = xasprintf("%s:%" PRIu32, slash ? slash + 1 : frame->file, frame->line);
	struct value line = value_copy(value_string(text), &sites->scratch);

	free(text);
	return line;
}

static struct value source_text_of(const struct sites *sites, struct program *p,
				   const struct source_frame *frame)
{
	if (!sites->source_folder || !frame->file)
		return value_absent();
	const char *text = program_source_text(
		p, *sites->source_folder ? sites->source_folder : NULL, frame->file, frame->line);
	size_t len = text ? strnlen(text, SOURCE_LINE_MAX) : 0;

	/* Do not cut a character in two. */
	while (len && (text[len] & 0xc0) == 0x80)
		len--;
	return text ? value_text(text, len) : value_absent();
}

static void add_lines(struct sites *sites, struct site *site)
{
	struct source_frame frames[PROGRAM_FRAMES_MAX];
	struct value names[PROGRAM_FRAMES_MAX], calls[PROGRAM_FRAMES_MAX];
	size_t count = program_frames(site->program, site->off, frames);

	if (!count)
		return;
	/* A file that has lost its symbol table may still have its DWARF. */
	if (!site->texts[SITE_SYM])
		site->texts[SITE_SYM] = number_of(sites, value_string(frames[count - 1].function));
	site->texts[SITE_FILE] = number_of(sites, value_string(frames[0].file));
	site->texts[SITE_LINE] = number_of(sites, line_of(sites, &frames[0]));
	site->texts[SITE_SOURCE_TEXT] =
		number_of(sites, source_text_of(sites, site->program, &frames[0]));
	if (count == 1)
		return;
	for (size_t i = 0; i + 1 < count; i++) {
		names[i] = value_string(frames[i].function);
		calls[i] = line_of(sites, &frames[i + 1]);
	}
	site->texts[SITE_INLINED] =
		number_of(sites, value_array(names, count - 1, &sites->scratch));
	site->texts[SITE_INLINED_AT] =
		number_of(sites, value_array(calls, count - 1, &sites->scratch));
}

static const struct site *add_site(struct sites *sites, struct program *p, uint64_t off)
{
	const struct symbol *function = program_function(p, off);
	struct site site = { .program = p,
			     .off = off,
			     .sym_off = function ? off - function->off : UNKNOWN };

	site.texts[SITE_SYM] = sites_name(sites, function);
	if (!sites->no_lines)
		add_lines(sites, &site);
	if (!site.texts[SITE_SYM] && program_is_stripped(p))
		keyset_intern(&sites->stripped, program_info(p)->path);
	if (++sites->count * 2 > sites->slot_count)
		grow(sites);
	struct site *slot = slot_of(sites, p, off);

	*slot = site;
	return slot;
}

const struct site *sites_find(struct sites *sites, struct program *p, uint64_t off)
{
	const struct site *known = slot_of(sites, p, off);

	return LIKELY(known->program) ? known : add_site(sites, p, off);
}
