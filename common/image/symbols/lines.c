/* Source files, lines and inlined frames. */
#include "image/symbols/demangle_internal.h"
#include "image/symbols/dwarf_units_internal.h"

#include <dwarf.h>

enum { SCOPES_MAX = 1024 };

/* An address, and the DWARF that describes it. */
struct dwarf_place {
	struct program *program;
	struct dwarf_units *units;
	struct compile_unit *unit;
	uint64_t address;
};

static bool find_place(struct program *p, uint64_t off, struct dwarf_place *at)
{
	*at = (struct dwarf_place){ .program = p, .address = program_address(p, off) };
	if (at->address != UNKNOWN && (at->units = dwarf_units_of(p)))
		at->unit = dwarf_units_find(at->units, at->address);
	return at->unit;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Adds the unit's folder, and drops "./" and "//", so that a file has one name in all units. */
static const char *whole_path(struct program *p, Dwarf_Die *unit, const char *file)
{
	if (!file)
		return NULL;
	/* Not string_of: for a unit, libdw would go and open the .dwo file that it names. */
	Dwarf_Attribute attribute;
	const char *folder =
		*file == '/' ? NULL
			     : dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	bool has_folder =
		!folder || !*folder || (starts_with(file, folder) && file[strlen(folder)] == '/');
	char *path = has_folder ? xstrdup(file) : xasprintf("%s/%s", folder, file), *to = path;

	for (const char *from = path; *from;) {
		bool starts_part = to == path || to[-1] == '/';

		if (starts_part && starts_with(from, "./"))
			from += 1 + strspn(from + 1, "/");
		else if (starts_part && to != path && *from == '/')
			from++;
		else
			*to++ = *from++;
	}
	*to = '\0';
	const char *kept = finder_keep(&p->set->finder, path);

	free(path);
	return kept;
}

static struct source_frame line_at(const struct dwarf_place *at)
{
	Dwarf_Line *row = dwarf_getsrc_die(&at->unit->die, at->address);
	int line;

	if (!row || dwarf_lineno(row, &line))
		return (struct source_frame){ 0 };
	return (struct source_frame){
		.file = whole_path(at->program, &at->unit->die, dwarf_linesrc(row, NULL, NULL)),
		.line = (uint32_t)MAX(line, 0),
	};
}

struct source_frame program_line(struct program *p, uint64_t off)
{
	struct dwarf_place at;

	return find_place(p, off, &at) ? line_at(&at) : (struct source_frame){ 0 };
}

static const char *function_name(struct program *p, Dwarf_Die *die)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	char name[DEMANGLED_MAX];
	const char *raw = NULL;

	for (unsigned i = 0; i < COUNT_OF(names) && !raw; i++)
		raw = string_of(die, names[i]);
	return finder_keep(&p->set->finder, raw && symbol_demangle(raw, name) ? name : raw);
}

/* The file and line that two attributes give. The file is an index into its own unit's list. */
static struct source_frame source_of(struct program *p, Dwarf_Die *die, unsigned file_name,
				     unsigned line_name)
{
	struct source_frame frame = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (!dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &number) &&
	    number <= UINT32_MAX)
		frame.line = (uint32_t)number;
	if (!dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &number) &&
	    dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) &&
	    (number || version >= 5) && !dwarf_getsrcfiles(&unit, &files, NULL))
		frame.file = whole_path(p, &unit, dwarf_filesrc(files, (size_t)number, NULL, NULL));
	return frame;
}

/* Steps into the block or inlined call that holds the address. */
static bool step_in(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_scope = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
				tag == DW_TAG_try_block || tag == DW_TAG_catch_block;

		if (is_scope && dwarf_haspc(&die, address) > 0) {
			*scope = die;
			return true;
		}
	}
	return false;
}

size_t program_frames(struct program *p, uint64_t off, struct source_frame *frames)
{
	Dwarf_Die calls[PROGRAM_FRAMES_MAX], *function;
	size_t count = 1;
	struct dwarf_place at;

	if (!find_place(p, off, &at))
		return 0;
	frames[0] = line_at(&at);
	if (!(function = dwarf_units_function(at.units, at.unit, at.address)))
		return frames[0].file ? 1 : 0;
	Dwarf_Die scope = calls[0] = *function;

	/* When `calls` is full, each deeper call replaces the last, so the innermost is kept. */
	for (unsigned depth = 0; depth < SCOPES_MAX && step_in(&scope, at.address); depth++)
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
			count += count < PROGRAM_FRAMES_MAX;
			calls[count - 1] = scope;
		}
	for (size_t i = 0; i < count; i++) {
		if (i)
			frames[i] =
				source_of(p, &calls[count - i], DW_AT_call_file, DW_AT_call_line);
		frames[i].function = function_name(p, &calls[count - 1 - i]);
	}
	return count;
}

struct source_frame program_declaration(struct program *p, uint64_t off)
{
	struct dwarf_place at;
	Dwarf_Die *function = find_place(p, off, &at)
				      ? dwarf_units_function(at.units, at.unit, at.address)
				      : NULL;

	if (!function)
		return (struct source_frame){ 0 };
	struct source_frame frame = source_of(p, function, DW_AT_decl_file, DW_AT_decl_line);

	frame.function = function_name(p, function);
	return frame;
}

bool program_has_lines(struct program *p)
{
	return dwarf_units_of(p);
}

static void visit_unit(struct program *p, struct dwarf_units *units, struct compile_unit *unit,
		       void (*visit)(void *arg, const struct line_row *row), void *arg)
{
	const char *spelled = NULL, *file = NULL;
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(&unit->die, &lines, &count))
		return;
	for (size_t i = 0; i + 1 < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct line_row row;
		Dwarf_Addr address, next;
		bool is_end;
		int number;

		if (dwarf_lineendsequence(line, &is_end) || is_end || dwarf_lineno(line, &number) ||
		    number <= 0 || dwarf_lineaddr(line, &address) ||
		    dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &next) ||
		    dwarf_linebeginstatement(line, &row.is_statement) ||
		    dwarf_units_find(units, address) != unit)
			continue;
		const char *name = dwarf_linesrc(line, NULL, NULL);

		if (name != spelled)
			file = whole_path(p, &unit->die, name);
		spelled = name;
		row.off = program_offset(p, address);
		row.size = next - address;
		row.file = file;
		row.line = (uint32_t)number;
		if (file && row.off != UNKNOWN)
			visit(arg, &row);
	}
}

void program_each_line(struct program *p, void (*visit)(void *arg, const struct line_row *row),
		       void *arg)
{
	struct dwarf_units *units = dwarf_units_of(p);

	if (units)
		VEC_EACH(unit, &units->list)
			visit_unit(p, units, unit, visit, arg);
}
