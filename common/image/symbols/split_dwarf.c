/*
 * Split DWARF (DWARF 5, section 7.3.2). The binary keeps a skeleton of each unit, with its lines.
 * The functions are in a .dwo file for each unit, or in one .dwp file for all.
 *
 * libdw joins the two halves, but knows no .dwp, and opens whatever path the skeleton names. So we
 * find the unit, copy it to a file in memory, and change the skeleton's path to that file's.
 */
#include "base/cursor.h"
#include "base/file.h"
#include "image/symbols/dwarf_units_internal.h"

#include <dwarf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATH_ROOM = 32 };

/* The sections that a unit needs, of which only the first four have a part for each. */
enum { INFO, ABBREV, STR_OFFSETS, RNGLISTS, STR, CU_INDEX, SECTIONS };

static const char *const section_names[SECTIONS] = {
	".debug_info.dwo",     ".debug_abbrev.dwo", ".debug_str_offsets.dwo",
	".debug_rnglists.dwo", ".debug_str.dwo",    ".debug_cu_index",
};

/* A .dwo or .dwp file. */
struct split_file {
	struct elf_file file;
	struct cursor sections[SECTIONS];
};

struct split_dwarf {
	struct split_file package;
	char *strings; /* the binary's .debug_str, and then room for a path */
	uint32_t path_at;
	Elf_Data *offsets; /* its .debug_str_offsets, or NULL */
};

static struct cursor bytes_of(const struct elf_section *s)
{
	const Elf_Data *data = elf_section_data(s);

	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

/* Type units have sections of the same names, which are in groups. */
static struct split_file open_split_file(struct blobs *blobs, const struct blob *b)
{
	struct split_file f = { .file = elf_file_open(blobs, b) };

	for (struct elf_section s = { 0 }; f.file.elf && elf_section_next(f.file.elf, &s);)
		for (unsigned i = 0; i < SECTIONS; i++)
			if (streq(s.name, section_names[i]) && !(s.header.sh_flags & SHF_GROUP)) {
				elf_section_inflate(&s);
				f.sections[i] = bytes_of(&s);
			}
	if (f.file.elf)
		elf_file_detach(&f.file);
	return f;
}

/* Finding a unit's parts */

static struct cursor part_of(struct cursor whole, uint64_t offset, uint64_t size)
{
	cursor_take(&whole, offset);
	return cursor_slice(&whole, size);
}

static uint32_t word_at(struct cursor words, uint64_t number)
{
	cursor_take(&words, 4 * number);
	return cursor_u32(&words);
}

/* The row of a unit in the hash table of a package, from 1. Or 0. */
static uint32_t row_of(struct cursor ids, struct cursor rows, uint32_t slots, uint64_t id)
{
	uint64_t mask = slots - 1, slot = id & mask;

	for (uint32_t tries = 0; tries < slots && word_at(rows, slot); tries++) {
		struct cursor found = part_of(ids, 8 * slot, 8);

		if (cursor_u64(&found) == id)
			return word_at(rows, slot);
		slot = (slot + ((id >> 32 & mask) | 1)) & mask;
	}
	return 0;
}

/* Section 7.3.5. GNU's index for DWARF 4 has version 2, and no range lists. */
static bool find_in_package(const struct split_file *package, uint64_t id, struct cursor *parts)
{
	static const uint32_t column_ids[STR] = { DW_SECT_INFO, DW_SECT_ABBREV, DW_SECT_STR_OFFSETS,
						  DW_SECT_RNGLISTS };
	struct cursor c = package->sections[CU_INDEX];
	uint32_t version = cursor_u32(&c);
	uint64_t columns = cursor_u32(&c) & UINT16_MAX;
	uint64_t units = cursor_u32(&c), slots = cursor_u32(&c);
	struct cursor ids = cursor_slice(&c, 8 * slots), rows = cursor_slice(&c, 4 * slots);
	struct cursor offsets = cursor_slice(&c, 4 * columns * (units + 1));
	struct cursor sizes = cursor_slice(&c, 4 * columns * units);
	uint64_t row = c.overrun ? 0 : row_of(ids, rows, (uint32_t)slots, id);

	for (uint64_t column = 0; row && column < columns; column++)
		for (unsigned i = 0; i < (version >= 5 ? STR : RNGLISTS); i++)
			if (word_at(offsets, column) == column_ids[i])
				parts[i] = part_of(package->sections[i],
						   word_at(offsets, row * columns + column),
						   word_at(sizes, (row - 1) * columns + column));
	parts[STR] = package->sections[STR];
	return row;
}

/* Making a file of them */

/* A package has one table of strings for all its units. This keeps those of one. */
static void pick_strings(const struct cursor *parts, unsigned version, struct buf *sections)
{
	struct cursor c = parts[STR_OFFSETS];
	size_t header = version >= 5 ? MIN(c.left, 8) : 0;

	buf_add(&sections[STR_OFFSETS], cursor_take(&c, header), header);
	while (c.left >= 4) {
		struct cursor text = parts[STR];
		uint32_t at = (uint32_t)sections[STR].len;

		cursor_take(&text, cursor_u32(&c));
		buf_add(&sections[STR_OFFSETS], &at, sizeof(at));
		/* Offsets that repeat must not make the copy larger than the whole. */
		if (at <= parts[STR].left)
			buf_puts(&sections[STR], cursor_string(&text));
		buf_putc(&sections[STR], '\0');
	}
}

static void write_elf(struct buf *out, const struct buf *sections)
{
	enum { NAMES = CU_INDEX + 1, COUNT };
	Elf64_Ehdr header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				EV_CURRENT },
			      ET_REL,
			      EM_AARCH64,
			      EV_CURRENT,
			      .e_shoff = sizeof(header),
			      .e_ehsize = sizeof(header),
			      .e_shentsize = sizeof(Elf64_Shdr),
			      .e_shnum = COUNT,
			      .e_shstrndx = NAMES };
	Elf64_Shdr table[COUNT] = { 0 };
	struct buf names = { 0 };
	uint64_t at = sizeof(header) + sizeof(table);

	buf_putc(&names, '\0');
	for (unsigned i = 0; i < CU_INDEX; at += sections[i++].len) {
		table[i + 1] = (Elf64_Shdr){ (uint32_t)names.len, SHT_PROGBITS, .sh_offset = at,
					     .sh_size = sections[i].len };
		buf_add(&names, section_names[i], strlen(section_names[i]) + 1);
	}
	table[NAMES] = (Elf64_Shdr){ 0, SHT_STRTAB, .sh_offset = at, .sh_size = names.len };
	buf_add(out, &header, sizeof(header));
	buf_add(out, table, sizeof(table));
	for (unsigned i = 0; i < CU_INDEX; i++)
		buf_add(out, sections[i].at, sections[i].len);
	buf_add(out, names.at, names.len);
	buf_free(&names);
}

static int file_of_parts(const struct cursor *parts, unsigned version)
{
	struct buf sections[CU_INDEX] = { 0 }, whole = { 0 };
	int fd = memfd_create("dwo", MFD_CLOEXEC);

	pick_strings(parts, version, sections);
	for (unsigned i = 0; i < STR; i++)
		if (i != STR_OFFSETS)
			buf_add(&sections[i], parts[i].at, parts[i].left);
	write_elf(&whole, sections);
	if (fd < 0)
		stop_if_exhausted("a copy of a .dwo file");
	if (fd < 0 || file_write(fd, whole.at, whole.len))
		out_of_memory();
	for (unsigned i = 0; i < CU_INDEX; i++)
		buf_free(&sections[i]);
	buf_free(&whole);
	return fd;
}

/* Joining it to the skeleton */

static bool dwo_name_of(Dwarf_Die *skeleton, Dwarf_Attribute *name)
{
	return dwarf_attr(skeleton, DW_AT_dwo_name, name) ||
	       dwarf_attr(skeleton, DW_AT_GNU_dwo_name, name);
}

/* Where the offset of an attribute's string is stored, or NULL. */
static uint8_t *string_offset_of(const struct split_dwarf *split, Dwarf_Die *skeleton,
				 Dwarf_Attribute *name)
{
	uint32_t offset = (uint32_t)(dwarf_formstring(name) - split->strings);
	Dwarf_Attribute attribute;
	Dwarf_Word at;

	if (name->form == DW_FORM_strp)
		return name->valp;
	if (!split->offsets || name->form == DW_FORM_string ||
	    dwarf_formudata(dwarf_attr(skeleton, DW_AT_str_offsets_base, &attribute), &at))
		return NULL;
	for (uint8_t *table = split->offsets->d_buf; at < split->offsets->d_size; at += 4)
		if (split->offsets->d_size - at >= 4 && load32(table + at) == offset)
			return table + at;
	return NULL;
}

static void join(struct split_dwarf *split, struct compile_unit *unit, Dwarf_Attribute *name,
		 int fd)
{
	uint8_t *offset = string_offset_of(split, &unit->die, name);
	Dwarf_Die half = { 0 };

	if (!offset)
		return;
	snprintf(split->strings + split->path_at, PATH_ROOM, "/proc/self/fd/%d", fd);
	memcpy(offset, &split->path_at, sizeof(split->path_at));
	if (dwarf_formstring(name) == split->strings + split->path_at &&
	    !dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &half, NULL, NULL, NULL) && half.addr)
		unit->functions_die = half;
}

static struct blob *find_dwo(struct program *p, Dwarf_Die *skeleton)
{
	Dwarf_Attribute name, attribute;
	const char *file = dwo_name_of(skeleton, &name) ? dwarf_formstring(&name) : NULL;
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));

	if (!file)
		return NULL;
	char *path = *file == '/' || !folder ? xstrdup(file) : xasprintf("%s/%s", folder, file);
	struct blob *b = program_find_split_dwarf(p, path);

	free(path);
	return b;
}

void split_dwarf_join(struct program *p, struct dwarf_units *units, struct compile_unit *unit)
{
	struct split_file own = { 0 };
	struct cursor parts[SECTIONS] = { 0 };
	Dwarf_Attribute name;
	Dwarf_Half version = 0;
	uint64_t id = 0;
	struct blob *b;

	if (!units->split || !dwo_name_of(&unit->die, &name) || !dwarf_formstring(&name))
		return;
	dwarf_cu_info(unit->die.cu, &version, NULL, NULL, NULL, &id, NULL, NULL);
	if (!find_in_package(&units->split->package, id, parts) && (b = find_dwo(p, &unit->die))) {
		own = open_split_file(&p->set->finder.blobs, b);
		memcpy(parts, own.sections, sizeof(parts));
	}
	if (parts[INFO].left) {
		int fd = file_of_parts(parts, version);

		/* libdw compares the IDs, so a file of another build is not joined. */
		join(units->split, unit, &name, fd);
		close(fd);
	}
	elf_file_close(&own.file);
}

bool split_dwarf_is_skeleton(Dwarf_Die *unit)
{
	Dwarf_Attribute name;

	return dwo_name_of(unit, &name);
}

struct split_dwarf *split_dwarf_new(struct program *p, Elf *elf)
{
	struct elf_section s;
	Elf_Data *data = elf_section_named(elf, ".debug_str", &s) ? elf_getdata(s.scn, NULL) : NULL;

	if (!data || !data->d_buf || data->d_size > UINT32_MAX)
		return NULL;
	struct split_dwarf *split = xcalloc(1, sizeof(*split));
	struct blob *package = program_find_split_dwarf(p, NULL);

	split->path_at = (uint32_t)data->d_size;
	split->strings = memcpy(xcalloc(1, data->d_size + PATH_ROOM), data->d_buf, data->d_size);
	data->d_buf = split->strings;
	data->d_size += PATH_ROOM;
	if (elf_section_named(elf, ".debug_str_offsets", &s))
		split->offsets = elf_getdata(s.scn, NULL);
	if (split->offsets && !split->offsets->d_buf)
		split->offsets = NULL;
	if (package)
		split->package = open_split_file(&p->set->finder.blobs, package);
	return split;
}

void split_dwarf_free(struct split_dwarf *split)
{
	if (!split)
		return;
	elf_file_close(&split->package.file);
	free(split->strings);
	free(split);
}
