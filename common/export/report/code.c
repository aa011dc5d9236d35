/*
 * Functions are written busiest first, until there is no room. A listing has a column for each of
 * its fields, and all but `text` are in runs: a value, and how many instructions in a row have it.
 *
 * Most of a large program never runs. If not all functions would fit, only the busiest are whole,
 * and the rest are abridged: they lack their long stretches of instructions that count nothing.
 */
#include "export/report/parts_internal.h"

enum {
	LINES_BEFORE = 3,   /* of source, above a line that has code */
	LINES_BETWEEN = 12, /* a gap between two such lines is shown, up to this length */
	INSN_BYTES = 28,    /* of the page, that an instruction usually takes */
	WHOLE_SHARE = 8,    /* so many parts the room has, of which the whole functions get one */
	IDLE_RUN_MAX = 4,   /* instructions in a row that count nothing, in an abridged function */
	MISFITS_MAX = 20,   /* functions that do not fit, after which no smaller one is tried */
};

static const char *const sum_names[LISTING_SUMS] = {
	[LISTING_COUNT] = "count",
	[LISTING_TAKEN] = "taken",
	[LISTING_NOT_TAKEN] = "not_taken",
	[LISTING_CYCLES] = "cycles",
	[LISTING_LATENCY] = "latency",
	[LISTING_L1_MISSES] = "l1_misses",
	[LISTING_LLC_MISSES] = "llc_misses",
	[LISTING_TLB_MISSES] = "tlb_misses",
	[LISTING_MISPREDICTED] = "mispredicted",
};

/* A line of source that has code. */
struct code_line {
	uint32_t file, line;
	uint64_t off;
};

/* Instructions and the names of files repeat, so a listing has only their numbers in such a list.
 */
struct shared_texts {
	struct keyset set;
	struct page_data list;
	size_t used; /* its bytes, up to the last function that fitted */
};

struct code {
	struct page_data *data;
	const struct report_options *options;
	struct shared_texts texts, files;
	size_t whole_end, end; /* in bytes_used, for whole functions and for all */
	bool has_source_text;

	/* Of the current function. */
	const struct listed_function *function;
	VEC(struct code_line) lines;
	VEC(uint64_t) column;
};

static uint32_t shared_number(struct shared_texts *shared, const char *text)
{
	bool added = false;
	uint32_t number = keyset_add(&shared->set, text, strlen(text), &added);

	if (added)
		data_text(&shared->list, NULL, text);
	return number;
}

static void write_runs(struct code *c, const char *key)
{
	data_open(c->data, key, '[');
	for (size_t first = 0, end = 0; first < c->column.len; first = end) {
		while (end < c->column.len && c->column.at[end] == c->column.at[first])
			end++;
		data_number(c->data, NULL, c->column.at[first]);
		data_number(c->data, NULL, end - first);
	}
	data_close(c->data, ']');
	c->column.len = 0;
}

static void write_addresses(struct code *c)
{
	uint64_t last = c->function->insns.at->address;
	char *first = xasprintf("0x%" PRIx64, last);

	data_text(c->data, "address", first);
	VEC_EACH(insn, &c->function->insns) {
		VEC_PUSH(&c->column, insn->address - last);
		last = insn->address;
	}
	write_runs(c, "steps");
	free(first);
}

static void write_instructions(struct code *c)
{
	data_open(c->data, "text", '[');
	VEC_EACH(insn, &c->function->insns)
		data_number(c->data, NULL,
			    shared_number(&c->texts, insn->text ? insn->text : "(cannot be read)"));
	data_close(c->data, ']');
}

static void write_sums(struct code *c)
{
	data_open(c->data, "sums", '{');
	for (size_t sum = 0; sum < LISTING_SUMS; sum++) {
		if (!sum_names[sum] || (sum != LISTING_COUNT && !c->function->sums[sum]))
			continue;
		VEC_EACH(insn, &c->function->insns)
			VEC_PUSH(&c->column, insn->sums[sum]);
		write_runs(c, sum_names[sum]);
	}
	data_close(c->data, '}');
}

/* A line of 0 is not known. */
static void write_lines(struct code *c)
{
	const char *file = NULL;
	uint32_t number = 0;

	c->lines.len = 0;
	VEC_EACH(insn, &c->function->insns) {
		struct program_frame at = program_line(c->function->program, insn->off);

		if (at.file && at.file != file)
			number = shared_number(&c->files, file = at.file);
		VEC_PUSH(&c->lines,
			 ((struct code_line){ number, at.file ? at.line : 0, insn->off }));
	}
	VEC_EACH(line, &c->lines)
		VEC_PUSH(&c->column, line->file);
	write_runs(c, "file");
	VEC_EACH(line, &c->lines)
		VEC_PUSH(&c->column, line->line);
	write_runs(c, "line");
}

static int by_file_and_line(const void *left, const void *right)
{
	const struct code_line *a = left, *b = right;

	if (a->file != b->file)
		return COMPARE(a->file, b->file);
	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->off, b->off);
}

/* Each line is its file, its number and its text. */
static void write_source(struct code *c)
{
	struct program *p = c->function->program;
	const char *folder = c->options->source_folder;
	struct code_line last = { 0 };
	bool lacks_file = false;

	VEC_SORT(&c->lines, by_file_and_line);
	data_open(c->data, "source", '[');
	VEC_EACH(at, &c->lines) {
		bool is_same_file = last.line && at->file == last.file;

		if (!at->line || (is_same_file && (lacks_file || at->line == last.line)))
			continue;
		uint64_t line = is_same_file && at->line - last.line <= LINES_BETWEEN
					? last.line + 1
					: at->line - MIN(at->line - 1, LINES_BEFORE);

		lacks_file = !program_source_text(p, folder, at->off);
		for (; !lacks_file && line <= at->line; line++) {
			const char *text = program_source_line(p, folder, at->off, (uint32_t)line);

			data_number(c->data, NULL, at->file);
			data_number(c->data, NULL, line);
			data_line(c->data, NULL, text, strlen(text));
			c->has_source_text = true;
		}
		last = *at;
	}
	data_close(c->data, ']');
}

static void write_function(struct code *c, const struct listed_function *f, bool is_abridged)
{
	c->function = f;
	data_open(c->data, NULL, '{');
	data_name(c->data, "function",
		  data_function(c->data, f->symbol->name, program_info(f->program)->dso));
	if (is_abridged)
		data_flag(c->data, "isAbridged", true);
	write_addresses(c);
	write_sums(c);
	write_lines(c);
	if (!c->options->without_source) {
		write_instructions(c);
		write_source(c);
	}
	data_close(c->data, '}');
}

/* Writes those texts that the listings in the page use, and frees all. */
static void write_shared(struct page_data *d, const char *key, struct shared_texts *shared)
{
	shared->list.json.len = shared->used;
	data_open(d, key, '[');
	data_json(d, NULL, &shared->list.json);
	data_close(d, ']');
	keyset_free(&shared->set);
	data_free(&shared->list);
}

static size_t bytes_used(const struct code *c)
{
	return c->data->json.len + c->texts.list.json.len + c->files.list.json.len;
}

/* Returns whether it removed any. */
static bool abridge(struct listed_function *f)
{
	size_t kept = 0, idle = 0, count = f->insns.len;

	VEC_EACH(insn, &f->insns) {
		idle = insn->sums[LISTING_COUNT] ? 0 : idle + 1;
		if (idle <= IDLE_RUN_MAX)
			f->insns.at[kept++] = *insn;
		else if (idle == IDLE_RUN_MAX + 1)
			kept -= IDLE_RUN_MAX;
	}
	f->insns.len = kept;
	return kept < count;
}

static uint64_t usual_bytes(const struct listed_function *f)
{
	uint64_t bytes = 0;

	for (const struct program_symbol *part = f->symbol; part; part = part->next_part)
		bytes += MIN(part->size, UINT32_MAX) / 4 * INSN_BYTES;
	return bytes;
}

/* Returns false if there is no room for it. Its shared texts may then have used some up. */
static bool try_function(struct code *c, struct listing *l, struct listed_function *f)
{
	struct buf *json = &c->data->json;
	size_t before = json->len;

	listing_fill(l, f);
	bool is_abridged = bytes_used(c) + usual_bytes(f) > c->whole_end && abridge(f);
	bool may_fit = bytes_used(c) + f->insns.len * INSN_BYTES / 2 <= c->end;

	if (may_fit && !c->options->without_source)
		listing_disassemble(l, f);
	if (may_fit && f->insns.len)
		write_function(c, f, is_abridged);
	listing_empty(f);
	if (!may_fit || bytes_used(c) > c->end) {
		json->len = before;
		return false;
	}
	c->texts.used = c->texts.list.json.len;
	c->files.used = c->files.list.json.len;
	return true;
}

void code_write(struct page_data *d, const char *key, struct listing *l,
		const struct report_options *options, size_t room)
{
	const struct listing_result *result = listing_finish(l);
	struct code c = { d, .options = options, .end = d->json.len + room };
	uint64_t wanted = 0;
	size_t misfits = 0;

	if (!result->functions.len)
		return;
	VEC_EACH(f, &result->functions)
		wanted += usual_bytes(*f);
	c.whole_end = d->json.len + (wanted <= room ? room : room / WHOLE_SHARE);
	data_open(d, key, '{');
	data_number(d, "count", result->functions.len);
	data_open(d, "listings", '[');
	for (size_t i = 0; i < result->functions.len && misfits < MISFITS_MAX; i++)
		misfits += !try_function(&c, l, result->functions.at[i]);
	data_close(d, ']');
	write_shared(d, "texts", &c.texts);
	write_shared(d, "files", &c.files);
	data_flag(d, "hasSourceText", c.has_source_text);
	data_close(d, '}');
	VEC_FREE(&c.lines);
	VEC_FREE(&c.column);
}
