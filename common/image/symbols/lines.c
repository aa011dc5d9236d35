/* Source files, lines and inlined frames. */
#include "base/path.h"
#include "image/symbols/demangle_internal.h"
#include "image/symbols/dwarf_units_internal.h"
#include "image/symbols/go_internal.h"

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

/* Not string_of: for a unit, libdw would go and open the .dwo file that it names. */
static const char *string_of_unit(Dwarf_Die *unit, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, name, &attribute));
}

/* GCC's name for the code that it makes at link time, from the sources of other units. */
static bool is_link_time(Dwarf_Die *unit)
{
	const char *name = string_of_unit(unit, DW_AT_name);

	return name && streq(path_base(name), "<artificial>");
}

/* Drops "//", "./" and "FOLDER/../". A relative path keeps any "../" at its start. */
static void simplify(char *path)
{
	char *to = path + (*path == '/'), *floor = to;

	for (const char *part = to; *part; part += strspn(part, "/")) {
		size_t len = strcspn(part, "/");
		bool is_up = len == 2 && starts_with(part, ".."), is_last = !part[len];

		if (is_up && to > floor) {
			to = (char *)path_base_of(floor, (size_t)(to - floor) - 1);
		} else if (is_up ? *path != '/' : len > 1 || (len && *part != '.')) {
			to = (char *)memmove(to, part, len + !is_last) + len + !is_last;
			floor = is_up ? to : floor;
		}
		part += len;
	}
	*to = '\0';
}

/* Adds the unit's folder, and gives a file one name however each unit reached it. */
static const char *whole_path(struct program *p, Dwarf_Die *unit, const char *file)
{
	if (!file)
		return NULL;
	const void *const key[] = { file, unit->addr };
	uint32_t number = keyset_add(&p->units->files, (const void *)key, sizeof(key), NULL);

	if (number < p->units->paths.len)
		return p->units->paths.at[number];
	const char *folder = *file == '/' ? NULL : string_of_unit(unit, DW_AT_comp_dir);
	bool has_folder =
		!folder || !*folder || (starts_with(file, folder) && file[strlen(folder)] == '/');
	char *path = has_folder ? xstrdup(file) : xasprintf("%s/%s", folder, file);

	simplify(path);
	const char *kept = finder_keep(&p->set->finder, path);

	free(path);
	VEC_PUSH(&p->units->paths, kept);
	return kept;
}

static struct program_frame line_at(const struct dwarf_place *at)
{
	Dwarf_Line *row = dwarf_getsrc_die(&at->unit->die, at->address);
	int line;

	if (!row || dwarf_lineno(row, &line))
		return (struct program_frame){ 0 };
	return (struct program_frame){
		.file = whole_path(at->program, &at->unit->die, dwarf_linesrc(row, NULL, NULL)),
		.line = (uint32_t)MAX(line, 0),
	};
}

struct program_frame program_line(struct program *p, uint64_t off)
{
	LIBDW_CALLS;
	struct program_frame frame = { 0 };
	struct dwarf_place at;

	if (find_place(p, off, &at))
		return line_at(&at);
	go_frames(p, off, &frame, 1);
	return (struct program_frame){ .file = frame.file, .line = frame.line };
}

const uint8_t *program_source_checksum(struct program *p, uint64_t off)
{
	LIBDW_CALLS;
	struct dwarf_place at;
	Dwarf_Line *row =
		find_place(p, off, &at) ? dwarf_getsrc_die(&at.unit->die, at.address) : NULL;
	Dwarf_Files *files;
	size_t number;

	return row && !dwarf_line_file(row, &files, &number)
		       ? dwarf_units_checksum(at.units, at.unit, number)
		       : NULL;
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

/* The unit that has the file list for an attribute: for a split one, its skeleton. */
static bool unit_of(const struct dwarf_place *at, const Dwarf_Attribute *attribute, Dwarf_Die *unit,
		    Dwarf_Half *version)
{
	uint8_t type;

	if (dwarf_cu_info(attribute->cu, version, &type, unit, NULL, NULL, NULL, NULL))
		return false;
	if (type == DW_UT_split_compile)
		*unit = at->unit->die;
	return true;
}

/* The file and line that two attributes give. The file is an index into its own unit's list. */
static struct program_frame source_of(const struct dwarf_place *at, Dwarf_Die *die,
				      unsigned file_name, unsigned line_name)
{
	struct program_frame frame = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (!dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &number) &&
	    number <= UINT32_MAX)
		frame.line = (uint32_t)number;
	if (!dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &number) &&
	    unit_of(at, &attribute, &unit, &version) && (number || version >= 5) &&
	    !dwarf_getsrcfiles(&unit, &files, NULL))
		frame.file = whole_path(at->program, &unit,
					dwarf_filesrc(files, (size_t)number, NULL, NULL));
	return frame;
}

static size_t scope_of_function(struct dwarf_units *units, const Dwarf_Die *function)
{
	uint32_t number = keyset_add(&units->functions, (const void *)&function->addr,
				     sizeof(function->addr), NULL);

	if (number == units->function_scopes.len) {
		VEC_PUSH(&units->function_scopes, units->scopes.len);
		VEC_PUSH(&units->scopes, ((struct dwarf_scope){ .die = *function }));
	}
	return units->function_scopes.at[number];
}

/* Walking DIEs is slow, so each scope is read once. */
static const struct dwarf_scope *read_scope(const struct dwarf_place *at, size_t number,
					    bool is_function)
{
	struct dwarf_scope *scope = &at->units->scopes.at[number];

	if (scope->is_indexed)
		return scope;
	if (scope->is_inlined)
		scope->call = source_of(at, &scope->die, DW_AT_call_file, DW_AT_call_line);
	if (scope->is_inlined || is_function)
		scope->call.function = function_name(at->program, &scope->die);
	dwarf_units_index_scope(at->units, number);
	return &at->units->scopes.at[number];
}

size_t program_frames(struct program *p, uint64_t off, struct program_frame *frames)
{
	LIBDW_CALLS;
	struct program_frame calls[PROGRAM_FRAMES_MAX];
	Dwarf_Die *function;
	size_t count = 1;
	struct dwarf_place at;

	if (!find_place(p, off, &at))
		return go_frames(p, off, frames, PROGRAM_FRAMES_MAX);
	frames[0] = line_at(&at);
	if (!(function = dwarf_units_function(p, at.unit, at.address)))
		return frames[0].file ? 1 : 0;
	size_t number = scope_of_function(at.units, function);

	calls[0] = read_scope(&at, number, true)->call;
	/* When `calls` is full, each deeper call replaces the last, so the innermost is kept. */
	for (unsigned depth = 0;
	     depth < SCOPES_MAX &&
	     (number = dwarf_units_inner_scope(at.units, number, at.address)) != SIZE_MAX;
	     depth++) {
		const struct dwarf_scope *scope = read_scope(&at, number, false);

		if (scope->is_inlined) {
			count += count < PROGRAM_FRAMES_MAX;
			calls[count - 1] = scope->call;
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (i)
			frames[i] = calls[count - i];
		frames[i].function = calls[count - 1 - i].function;
	}
	return count;
}

static size_t common_ending(const char *a, const char *b)
{
	size_t a_len = strlen(a), b_len = strlen(b), len = 0;

	while (len < MIN(a_len, b_len) && a[a_len - len - 1] == b[b_len - len - 1])
		len++;
	return len;
}

/*
 * The compiler declares a function, and the link places its lines. If only one of them had
 * -ffile-prefix-map, their paths differ. Returns the link's, which ends most like the compiler's.
 */
static const char *as_linked(const struct dwarf_place *at, const char *declared)
{
	const char *best = declared, *base = path_base(declared);
	size_t count, most = 0;
	Dwarf_Files *files;

	if (dwarf_getsrcfiles(&at->unit->die, &files, &count))
		return declared;
	for (size_t i = 0; i < count; i++) {
		const char *file = dwarf_filesrc(files, i, NULL, NULL);

		if (!file || !streq(path_base(file), base))
			continue;
		file = whole_path(at->program, &at->unit->die, file);
		if (file == declared)
			return file;
		size_t len = common_ending(file, declared);

		if (len > most || (len == most && strlen(file) < strlen(best))) {
			most = len;
			best = file;
		}
	}
	return best;
}

struct program_frame program_declaration(struct program *p, uint64_t off)
{
	LIBDW_CALLS;
	struct dwarf_place at;
	Dwarf_Die *function =
		find_place(p, off, &at) ? dwarf_units_function(p, at.unit, at.address) : NULL;

	if (!function)
		return go_declaration(p, off);
	struct program_frame frame = source_of(&at, function, DW_AT_decl_file, DW_AT_decl_line);

	frame.function = function_name(p, function);
	if (frame.file && is_link_time(&at.unit->die))
		frame.file = as_linked(&at, frame.file);
	return frame;
}

bool program_has_lines(struct program *p)
{
	return dwarf_units_of(p) || program_go_table(p);
}

bool program_has_line_table(struct program *p)
{
	program_find_debug_files(p);
	if (!p->dwarf_file)
		program_fetch_debug_file(p);
	return p->dwarf_file || program_go_table(p);
}

static bool load_lines(struct compile_unit *unit, Dwarf_Lines **lines, size_t *count)
{
	LIBDW_CALLS;
	return !dwarf_getsrclines(&unit->die, lines, count);
}

static void visit_unit(struct program *p, struct dwarf_units *units, struct compile_unit *unit,
		       void (*visit)(void *arg, const struct program_line_row *row), void *arg)
{
	const char *spelled = NULL, *file = NULL;
	const char *link_folder = is_link_time(&unit->die) ? whole_path(p, &unit->die, "./") : NULL;
	Dwarf_Lines *lines;
	size_t count;

	if (!load_lines(unit, &lines, &count))
		return;
	for (size_t i = 0; i + 1 < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct program_line_row row;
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
		row.link_folder = link_folder;
		row.line = (uint32_t)number;
		if (file && row.off != UNKNOWN)
			visit(arg, &row);
	}
}

void program_each_line(struct program *p,
		       void (*visit)(void *arg, const struct program_line_row *row), void *arg)
{
	struct dwarf_units *units = dwarf_units_of(p);

	if (!units) {
		go_each_line(p, visit, arg);
		return;
	}
	VEC_EACH(unit, &units->list)
		visit_unit(p, units, unit, visit, arg);
}
