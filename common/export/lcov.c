/*
 * Line, function and branch coverage, as an lcov tracefile. The binary's line table and symbols
 * give a mark for each line, function and branch. The marks are sorted and merged, and then written
 * as a record for each source file.
 */
#include "export/profiles_internal.h"

#include "base/bisect.h"
#include "base/insn.h"
#include "base/text.h"

enum { A64_SIZE = 4, T16_SIZE = 2 };

/* From `off` up to the next level, each instruction ran `count` times. */
struct level {
	uint64_t off, count;
};

/* A function, branch or line in the source. The kinds are in the order in which lcov wants them. */
struct mark {
	const char *file;
	enum { MARK_FUNCTION, MARK_BRANCH, MARK_LINE } kind;
	uint32_t line;
	uint64_t off;	  /* of a branch or function; for a line, of its function */
	const char *name; /* of a function */
	uint64_t count, not_taken;
};

struct cover {
	const struct profile_binary *binary;
	struct program *program;
	VEC(struct level) levels;
	VEC(struct mark) marks;
	/* Files of link-time code, by their path from the link's folder. */
	struct keyset linked_names;
	VEC(const char *) linked_files; /* NULL if several have the name */
	const char *last_file;
	/* An IT block may go on in the next row of the line table. */
	uint64_t it_next;
	unsigned it_left;
};

static int by_off(const void *a, const void *b)
{
	return COMPARE(((const struct level *)a)->off, ((const struct level *)b)->off);
}

/* Blocks overlap, so each adds its count where it starts and takes it away after its last. */
static void find_levels(struct cover *c)
{
	size_t kept = 0;
	uint64_t count = 0;

	VEC_PUSH(&c->levels, (struct level){ 0, 0 });
	VEC_EACH(block, &c->binary->counts[PROFILE_BLOCK]) {
		VEC_PUSH(&c->levels, (struct level){ block->from, block->count });
		VEC_PUSH(&c->levels, (struct level){ block->to + 1, -block->count });
	}
	VEC_SORT(&c->levels, by_off);
	VEC_EACH(change, &c->levels) {
		count += change->count;
		if (kept && c->levels.at[kept - 1].off == change->off)
			kept--;
		c->levels.at[kept++] = (struct level){ change->off, count };
	}
	c->levels.len = kept;
}

/* The most that any instruction in these bytes ran. With no bytes, the one at `off`. */
static uint64_t most_runs(const struct cover *c, uint64_t off, uint64_t size)
{
	size_t i = VEC_BISECT(level, &c->levels, level->off <= off) - 1;
	uint64_t most = c->levels.at[i].count;

	while (++i < c->levels.len && c->levels.at[i].off - off < size)
		most = MAX(most, c->levels.at[i].count);
	return most;
}

static void mark_branch(struct cover *c, const struct program_line_row *row, uint64_t off)
{
	VEC_PUSH(
		&c->marks,
		(struct mark){ row->file, MARK_BRANCH, row->line, off, NULL, most_runs(c, off, 0),
			       profile_counts_get(&c->binary->counts[PROFILE_NOT_TAKEN], off, 0) });
}

/* Whether an IT instruction makes this one conditional. It must see each instruction in turn. */
static bool is_in_it_block(struct cover *c, uint64_t off, uint32_t opcode, unsigned size)
{
	enum { IT = 0xbf, ALWAYS = 0xe };
	bool inside = c->it_left && off == c->it_next;

	c->it_left = inside ? c->it_left - 1 : 0;
	c->it_next = off + size;
	if (bits(opcode, 15, 8) == IT && bits(opcode, 3, 0) && bits(opcode, 7, 4) != ALWAYS)
		c->it_left = 4 - (unsigned)__builtin_ctz(opcode);
	return inside;
}

static enum isa isa_at(struct program *program, uint64_t off)
{
	if (program_info(program)->is_64bit)
		return ISA_A64;
	enum program_content content = program_content(program, off);

	return content == PROGRAM_CONTENT_A32	? ISA_A32
	       : content == PROGRAM_CONTENT_T32 ? ISA_T32
						: ISA_NONE;
}

static void mark_branches(struct cover *c, const struct program_line_row *row)
{
	const profile_counts *met = &c->binary->counts[PROFILE_NOT_TAKEN];

	/* In a 32-bit file without mapping symbols, only the branches that ran can be found. */
	for (size_t i = profile_counts_search(met, row->off, 0);
	     i < met->len && met->at[i].from - row->off < row->size; i++)
		mark_branch(c, row, met->at[i].from);
	for (uint64_t off = row->off, size; off - row->off < row->size; off += size) {
		enum isa isa = isa_at(c->program, off);
		uint32_t opcode = 0;

		size = T16_SIZE;
		if (program_read(c->program, off, &opcode, A64_SIZE) < T16_SIZE)
			return;
		if (isa == ISA_NONE)
			continue;
		struct insn insn = insn_decode(isa, off, opcode);
		bool may_fail = isa == ISA_T32 ? is_in_it_block(c, off, opcode, insn.size)
					       : !insn.always_taken;

		if (insn.branch == BRANCH_CONDITIONAL || (insn.branch && may_fail))
			mark_branch(c, row, off);
		size = insn.size;
	}
}

static void note_linked_file(struct cover *c, const struct program_line_row *row)
{
	if (!row->link_folder || row->file == c->last_file ||
	    !starts_with(row->file, row->link_folder))
		return;
	const char *name = row->file + strlen(row->link_folder);
	uint32_t number = keyset_add(&c->linked_names, name, strlen(name), NULL);

	if (number == c->linked_files.len)
		VEC_PUSH(&c->linked_files, row->file);
	else if (c->linked_files.at[number] != row->file)
		c->linked_files.at[number] = NULL;
	c->last_file = row->file;
}

/* A relative path from -ffile-prefix-map gets the link's folder, but only in link-time code. */
static void join_linked_files(struct cover *c)
{
	VEC_EACH(mark, &c->marks) {
		uint32_t number = keyset_find(&c->linked_names, mark->file, strlen(mark->file));

		if (number != KEYSET_NONE && c->linked_files.at[number])
			mark->file = c->linked_files.at[number];
	}
}

static void mark_line(void *arg, const struct program_line_row *row)
{
	struct cover *c = arg;

	if (!row->file || (!row->size && !row->is_statement))
		return;
	const struct program_symbol *function = program_function(c->program, row->off);

	note_linked_file(c, row);
	VEC_PUSH(&c->marks, (struct mark){ row->file, MARK_LINE, row->line,
					   function ? symbol_owner(function)->off : 0,
					   .count = most_runs(c, row->off, row->size) });
	mark_branches(c, row);
}

/* Whether the instruction at `off` is a direct branch that is no call. */
static bool is_jump(struct program *program, uint64_t off)
{
	enum isa isa = isa_at(program, off);
	uint32_t opcode = 0;

	if (isa == ISA_NONE || program_read(program, off, &opcode, A64_SIZE) < T16_SIZE)
		return false;
	enum branch branch = insn_decode(isa, off, opcode).branch;

	return branch == BRANCH_JUMP || branch == BRANCH_CONDITIONAL;
}

/* A loop that goes back to the first instruction does not enter the function again. */
static void discount_loops(const struct cover *c, const struct program_symbol *from,
			   struct mark *function)
{
	bool is_part = from->off != function->off;
	const profile_counts *edges = &c->binary->counts[is_part ? PROFILE_EDGE : PROFILE_LOOP];

	for (size_t i = profile_counts_search(edges, from->off, 0);
	     i < edges->len && edges->at[i].from - from->off < from->size; i++) {
		const struct profile_count *e = &edges->at[i];

		/* The trace may have begun inside the loop, and then it was entered once. */
		if (e->to == function->off && function->count &&
		    (!is_part || is_jump(c->program, e->from)))
			function->count -= MIN(e->count, function->count - 1);
	}
}

static void mark_functions(struct cover *c)
{
	const struct program_symbol *function;

	for (size_t i = 0; (function = program_function_number(c->program, i)); i++) {
		struct program_frame place = program_declaration(c->program, function->off);

		if (!place.file || !place.line)
			place = program_line(c->program, function->off);
		if (!place.file || !place.line || function->is_plt || function->parent)
			continue;
		VEC_PUSH(&c->marks,
			 (struct mark){ place.file, MARK_FUNCTION, place.line, function->off,
					function->raw, .count = most_runs(c, function->off, 0) });
		for (const struct program_symbol *part = function; part; part = part->next_part)
			discount_loops(c, part, &c->marks.at[c->marks.len - 1]);
	}
}

static int by_source(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	if (a->file != b->file)
		return strcmp(a->file, b->file);
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	if (a->name && !streq(a->name, b->name))
		return strcmp(a->name, b->name);
	return COMPARE(a->off, b->off);
}

static bool same_item(const struct mark *a, const struct mark *b)
{
	return a->file == b->file && a->kind == b->kind && a->line == b->line &&
	       (a->kind != MARK_BRANCH || a->off == b->off) &&
	       (!a->name || streq(a->name, b->name));
}

/* A line counts as its most-run instruction in each function, summed over the functions. */
static void merge_marks(struct cover *c)
{
	size_t kept = 0;
	uint64_t most = 0;

	VEC_SORT(&c->marks, by_source);
	VEC_EACH(mark, &c->marks) {
		struct mark *item = kept ? &c->marks.at[kept - 1] : NULL;

		if (!item || !same_item(item, mark)) {
			most = mark->count;
			c->marks.at[kept++] = *mark;
			continue;
		}
		if (item->off != mark->off)
			most = 0;
		if (mark->count > most)
			item->count = profile_sum(item->count, mark->count - most);
		most = MAX(most, mark->count);
		item->off = mark->off;
	}
	c->marks.len = kept;
}

static void put_path(struct buf *out, const char *path, const struct string_list *prefixes)
{
	buf_puts(out, "TN:\nSF:");
	VEC_EACH(prefix, prefixes) {
		size_t len = strcspn(*prefix, "=");

		if (strncmp(path, *prefix, len) == 0) {
			text_add_printable(out, *prefix + len + 1, strlen(*prefix + len + 1));
			path += len;
			break;
		}
	}
	text_add_printable(out, path, strlen(path));
	buf_putc(out, '\n');
}

/* lcov ends a name at a comma. */
static void put_name(struct buf *out, const char *name)
{
	size_t start = out->len;

	text_add_printable(out, name, strlen(name));
	for (size_t i = start; i < out->len; i++)
		if (out->at[i] == ',')
			out->at[i] = '_';
	buf_putc(out, '\n');
}

/* This and put_branches write the marks of their kind from `first` on, and return the next. */
static const struct mark *put_functions(struct buf *out, const struct mark *first,
					const struct mark *end)
{
	const struct mark *m;
	size_t hit = 0;

	for (m = first; m < end && m->kind == MARK_FUNCTION; m++) {
		buf_printf(out, "FN:%" PRIu32 ",", m->line);
		put_name(out, m->name);
	}
	for (m = first; m < end && m->kind == MARK_FUNCTION; m++) {
		buf_printf(out, "FNDA:%" PRIu64 ",", m->count);
		put_name(out, m->name);
		hit += m->count > 0;
	}
	buf_printf(out, "FNF:%td\nFNH:%zu\n", m - first, hit);
	return m;
}

static const struct mark *put_branches(struct buf *out, const struct mark *first,
				       const struct mark *end)
{
	const struct mark *m;
	size_t hit = 0, way = 0;

	for (m = first; m < end && m->kind == MARK_BRANCH; m++) {
		uint64_t ways[] = { m->count - MIN(m->not_taken, m->count), m->not_taken };

		if (m > first && m->line != m[-1].line)
			way = 0;
		for (size_t i = 0; i < COUNT_OF(ways); i++) {
			buf_printf(out, "BRDA:%" PRIu32 ",0,%zu,", m->line, way++);
			if (m->count)
				buf_printf(out, "%" PRIu64 "\n", ways[i]);
			else
				buf_puts(out, "-\n");
			hit += ways[i] > 0;
		}
	}
	buf_printf(out, "BRF:%td\nBRH:%zu\n", 2 * (m - first), hit);
	return m;
}

static size_t put_lines(struct buf *out, const struct mark *first, const struct mark *end)
{
	size_t hit = 0;

	for (const struct mark *m = first; m < end; m++) {
		buf_printf(out, "DA:%" PRIu32 ",%" PRIu64 "\n", m->line, m->count);
		hit += m->count > 0;
	}
	buf_printf(out, "LF:%td\nLH:%zu\nend_of_record\n", end - first, hit);
	return (size_t)(end - first);
}

static size_t write_lcov(const struct profile_export *e, struct buf *out)
{
	struct cover c = { .binary = e->binary, .program = e->binary->program };
	size_t lines = 0;

	find_levels(&c);
	mark_functions(&c);
	program_each_line(c.program, mark_line, &c);
	if (c.linked_files.len)
		join_linked_files(&c);
	merge_marks(&c);
	for (size_t from = 0, to = 0; from < c.marks.len; from = to) {
		while (to < c.marks.len && c.marks.at[to].file == c.marks.at[from].file)
			to++;
		const struct mark *first = c.marks.at + from, *end = c.marks.at + to;

		put_path(out, first->file, &e->request->prefixes);
		first = put_functions(out, first, end);
		first = put_branches(out, first, end);
		lines += put_lines(out, first, end);
	}
	VEC_FREE(&c.levels);
	VEC_FREE(&c.marks);
	VEC_FREE(&c.linked_files);
	keyset_free(&c.linked_names);
	return lines;
}

static const char *check_lcov(const struct profile_binary *b, struct findings *findings)
{
	bool lacks_lines =
		program_info(b->program)->segment_count && !program_has_lines(b->program);

	if (lacks_lines)
		findings_raise(findings, &FINDING_PROF_NO_LINES, b->dso, 1, UNKNOWN,
			       "%s has no line table, so it is left out", b->dso);
	if (!b->counts[PROFILE_BLOCK].len)
		return "coverage needs instruction trace, and SPE has only samples";
	return lacks_lines ? "coverage needs a line table" : NULL;
}

const struct profile_format profile_format_lcov = {
	.name = "lcov",
	.suffix = "info",
	.base = PROFILE_BASE_VADDR,
	.takes_prefixes = true,
	.holds_many = true,
	.effect_of_gaps = "a count of 0 means not seen, rather than not run",
	.check = check_lcov,
	.write = write_lcov,
};
