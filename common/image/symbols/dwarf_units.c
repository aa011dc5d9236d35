/* Opens a program's DWARF, and indexes its units and functions by address. */
#include "image/symbols/dwarf_units_internal.h"

#include "base/bisect.h"
#include "base/cursor.h"
#include "base/text.h"

#include <dwarf.h>

enum { NESTING_MAX = 256, DROPPED_BYTES_MAX = 1 << 20 };

/* A linker that drops a function leaves its DWARF behind, at address 0 or 1. */
static bool add_ranges(const struct dwarf_units *units, Dwarf_Die *die, size_t number,
		       pc_ranges *to)
{
	size_t before = to->len;
	Dwarf_Addr base, low, high;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
		if (low < high && (low > 1 || units->zero_is_code))
			VEC_PUSH(to,
				 (struct pc_range){ .low = low, .high = high, .number = number });
	return to->len > before;
}

static int by_low(const void *pa, const void *pb)
{
	const struct pc_range *a = pa, *b = pb;

	/* Where a linker kept one of several copies, the first is found. */
	return a->low != b->low ? COMPARE(a->low, b->low) : COMPARE(b->number, a->number);
}

static void sort_ranges(pc_ranges *ranges)
{
	uint64_t reach = 0;

	VEC_SORT(ranges, by_low);
	VEC_EACH(r, ranges)
		r->reach = reach = MAX(reach, r->high);
}

static const struct pc_range *find_range(const pc_ranges *ranges, uint64_t address)
{
	size_t low = VEC_BISECT(range, ranges, range->low <= address);

	while (low-- && ranges->at[low].reach > address)
		if (ranges->at[low].high > address)
			return &ranges->at[low];
	return NULL;
}

/*
 * Reads the link to the DWARF that dwz moved out, and hides it from libdw, which would open that
 * path unchecked. Returns the path, to be freed, or NULL.
 */
static char *take_shared_link(Elf *elf, struct buf *build_id)
{
	char *path = NULL;

	for (struct elf_section s = { 0 }; elf_section_next(elf, &s);) {
		if (!strstr(s.name, "gnu_debugaltlink"))
			continue;
		const Elf_Data *data = elf_section_data(&s);

		if (data && !path) {
			struct cursor c = cursor_over(data->d_buf, data->d_size);

			path = xstrdup(cursor_string(&c));
			text_add_hex(build_id, c.at, MIN(c.left, BUILD_ID_BYTES_MAX));
		}
		s.header.sh_type = SHT_NOBITS;
		gelf_update_shdr(s.scn, &s.header);
	}
	return path;
}

/* libdw would do this itself, but it takes a section that it cannot load for one that is absent. */
static void load_sections(Elf *elf)
{
	for (struct elf_section s = { 0 }; elf_section_next(elf, &s);)
		if ((starts_with(s.name, ".debug_") || starts_with(s.name, ".zdebug_")) &&
		    !strstr(s.name, "names") && !strstr(s.name, "pubtypes")) {
			elf_section_inflate(&s);
			elf_section_data(&s);
		}
}

static Dwarf *begin_dwarf(Elf *elf)
{
	LIBDW_CALLS;
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (dwarf)
		dwarf_new_oom_handler(dwarf, out_of_memory);
	return dwarf;
}

/* Steps through the units. Start with `*at` 0. */
static bool next_unit(Dwarf *dwarf, Dwarf_Off *at, Dwarf_Die *die)
{
	Dwarf_Off start, next;
	size_t header;

	while (dwarf && !dwarf_nextcu(dwarf, start = *at, &next, &header, NULL, NULL, NULL) &&
	       (*at = next) > start)
		if (dwarf_offdie(dwarf, start + header, die))
			return true;
	return false;
}

static bool has_skeletons(Dwarf *dwarf)
{
	Dwarf_Die die;

	for (Dwarf_Off at = 0; next_unit(dwarf, &at, &die);)
		if (split_dwarf_is_skeleton(&die))
			return true;
	return false;
}

/* The file is not needed afterwards. */
static Dwarf *open_dwarf(struct program *p, struct blob *b, struct elf_file *file, char **link,
			 struct buf *link_id)
{
	struct blobs *blobs = &p->set->finder.blobs;
	bool is_module = elf_facts(blobs, b)->type == ET_REL;

	*file = elf_file_open(blobs, b);
	if (!file->elf)
		return NULL;
	load_sections(file->elf);
	if (is_module)
		module_relocate_dwarf(file->elf, &p->layout->segments);
	*link = take_shared_link(file->elf, link_id);
	elf_file_detach(file);
	blob_descriptor(blobs, b);
	return begin_dwarf(file->elf);
}

static void close_units(struct program *p)
{
	struct dwarf_units *units = p->units;

	VEC_EACH(unit, &units->list) {
		VEC_FREE(&unit->functions);
		VEC_FREE(&unit->function_ranges);
		VEC_FREE(&unit->checksums);
	}
	VEC_EACH(scope, &units->scopes)
		VEC_FREE(&scope->inner);
	VEC_FREE(&units->scopes);
	keyset_free(&units->functions);
	VEC_FREE(&units->function_scopes);
	keyset_free(&units->files);
	VEC_FREE(&units->paths);
	VEC_FREE(&units->list);
	VEC_FREE(&units->variables);
	VEC_FREE(&units->ranges);
	dwarf_end(units->dwarf);
	dwarf_end(units->shared);
	elf_file_close(&units->file);
	elf_file_close(&units->shared_file);
	split_dwarf_free(units->split);
	free(units);
	p->units = NULL;
}

static bool starts_with_function(struct program *p)
{
	uint64_t off = program_offset(p, 0);

	if (off == UNKNOWN)
		return false;
	program_load_symbols(p);
	return symtab_find(&p->functions, off);
}

static void open_units(struct program *p)
{
	struct dwarf_units *units = p->units = xcalloc(1, sizeof(*units));
	char *link = NULL, *link_of_shared = NULL;
	struct buf id = { 0 };
	struct blob *shared;
	Dwarf_Die die;

	units->zero_is_code = starts_with_function(p);
	units->dwarf = open_dwarf(p, p->dwarf_file, &units->file, &link, &id);
	if (has_skeletons(units->dwarf)) {
		dwarf_end(units->dwarf);
		units->split = split_dwarf_new(p, units->file.elf);
		units->dwarf = begin_dwarf(units->file.elf);
	}
	if (units->dwarf && link && id.len &&
	    (shared = program_find_shared_dwarf(p, link, buf_string(&id))))
		units->shared = open_dwarf(p, shared, &units->shared_file, &link_of_shared, &id);
	if (units->shared)
		dwarf_setalt(units->dwarf, units->shared);
	free(link);
	free(link_of_shared);
	buf_free(&id);
	LIBDW_CALLS;
	/* Not every compiler writes .debug_aranges, so take the ranges from each unit. */
	for (Dwarf_Off at = 0; next_unit(units->dwarf, &at, &die);)
		if (add_ranges(units, &die, units->list.len, &units->ranges))
			VEC_PUSH(&units->list,
				 (struct compile_unit){ .die = die, .functions_die = die });
	/* A unit's ranges are still together. Only low ones can meet the lines of dropped code. */
	size_t moved = SIZE_MAX;

	VEC_EACH(range, &units->ranges)
		if (range->low < DROPPED_BYTES_MAX && range->number != moved &&
		    !units->zero_is_code) {
			moved = range->number;
			dwarf_units_move_dropped_lines(units, &units->list.at[moved]);
		}
	sort_ranges(&units->ranges);
	p->lacks_units = !units->list.len;
	if (p->lacks_units)
		close_units(p);
}

/* Closes the DWARF that was used longest ago, until that of `p` fits the limits. */
static void make_room_for(struct program *p)
{
	for (;;) {
		struct program *oldest = NULL;
		uint64_t count = 0, bytes = p->dwarf_file->size;

		VEC_EACH(open, &p->set->with_units)
			if ((*open)->units) {
				p->set->with_units.at[count++] = *open;
				bytes += (*open)->dwarf_file->size;
				oldest = !oldest || (*open)->last_use < oldest->last_use ? *open
											 : oldest;
			}
		p->set->with_units.len = count;
		if (count < DWARF_OPEN_LEAST ||
		    (count < DWARF_OPEN_MAX && bytes <= DWARF_OPEN_BYTES))
			return;
		close_units(oldest);
	}
}

struct dwarf_units *dwarf_units_of(struct program *p)
{
	program_find_debug_files(p);
	if (!p->dwarf_file)
		program_fetch_debug_file(p);
	if (!p->dwarf_file || p->lacks_units)
		return NULL;
	if (!p->units) {
		make_room_for(p);
		open_units(p);
		VEC_PUSH(&p->set->with_units, p);
	}
	p->last_use = ++p->set->dwarf_uses;
	p->set->close_units = close_units;
	return p->units;
}

struct compile_unit *dwarf_units_find(struct dwarf_units *units, uint64_t address)
{
	const struct pc_range *range = find_range(&units->ranges, address);

	return range ? &units->list.at[range->number] : NULL;
}

static void index_functions(const struct dwarf_units *units, struct compile_unit *unit,
			    Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram &&
		    add_ranges(units, &die, unit->functions.len, &unit->function_ranges))
			VEC_PUSH(&unit->functions, die);
		if (depth < NESTING_MAX && tag != DW_TAG_inlined_subroutine &&
		    tag != DW_TAG_enumeration_type)
			index_functions(units, unit, &die, depth + 1);
	}
}

Dwarf_Die *dwarf_units_function(struct program *p, struct compile_unit *unit, uint64_t address)
{
	if (!unit->is_indexed) {
		split_dwarf_join(p, p->units, unit);
		index_functions(p->units, unit, &unit->functions_die, 0);
		sort_ranges(&unit->function_ranges);
		unit->is_indexed = true;
	}
	const struct pc_range *range = find_range(&unit->function_ranges, address);

	return range ? &unit->functions.at[range->number] : NULL;
}

void dwarf_units_index_scope(struct dwarf_units *units, size_t scope)
{
	pc_ranges inner = { 0 };
	Dwarf_Die die;

	for (int end = dwarf_child(&units->scopes.at[scope].die, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_inlined = tag == DW_TAG_inlined_subroutine;
		bool is_block = tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
				tag == DW_TAG_catch_block;

		if ((is_inlined || is_block) && add_ranges(units, &die, units->scopes.len, &inner))
			VEC_PUSH(&units->scopes,
				 ((struct dwarf_scope){ die, .is_inlined = is_inlined }));
	}
	sort_ranges(&inner);
	units->scopes.at[scope].inner = inner;
	units->scopes.at[scope].is_indexed = true;
}

/* Where several overlap, the first in the file counts, as it does for addr2line. */
size_t dwarf_units_inner_scope(const struct dwarf_units *units, size_t scope, uint64_t address)
{
	const pc_ranges *inner = &units->scopes.at[scope].inner;
	size_t first = SIZE_MAX;

	for (size_t i = VEC_BISECT(range, inner, range->low <= address);
	     i-- && inner->at[i].reach > address;)
		if (inner->at[i].high > address)
			first = MIN(first, inner->at[i].number);
	return first;
}
