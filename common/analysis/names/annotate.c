/* Adds the columns of names to a table, with one lookup for each row group. */
#include "analysis/names/internal.h"
#include "stream/writer.h"

/* The fields that name a binary and a place in it. */
enum { DSO, BUILD_ID, IMAGE, PID, OFF, KEY_FIELDS };

enum { RECENT_PROGRAMS = 32, PREFETCH_AHEAD = 12 };

static const char *const text_names[SITE_TEXTS] = { "sym",     "file",	     "line",
						    "inlined", "inlined_at", "source_text" };

/* The work of naming the code, or the data, of one table. */
struct job {
	struct names *names;
	struct table *table;
	struct field *key[KEY_FIELDS];
	struct row_groups groups;
	struct field *insns; /* NULL unless ranges are to be split */

	struct recent {
		uint64_t names, pid; /* codes */
		struct program *program;
	} recent[RECENT_PROGRAMS];

	/* Where the new fields go. */
	enum field_place place;
	uint32_t slots;
};

static inline uint64_t code_in_group(struct job *job, struct field *f, uint32_t k)
{
	const struct row_groups *c = &job->groups;

	if (!f || f->place == PLACE_RECORD)
		return 0;
	if (f->place == PLACE_ENTRY && c->entry)
		return column_code(&f->column, c->entry[k]);
	uint32_t row = c->row ? c->row[k] : k;

	return column_code(&f->column,
			   f->place == PLACE_ROW ? row : field_slots(job->table, f)[row]);
}

static struct program *open_program(struct job *job, uint32_t k)
{
	const char *names[PID];

	for (unsigned i = 0; i < PID; i++)
		names[i] = value_to_string(row_group_get(job->table, &job->groups, job->key[i], k),
					   &job->table->arena);
	if (!names[DSO])
		return NULL;
	return programs_open(
		job->names->programs, names[DSO], names[BUILD_ID], names[IMAGE],
		value_to_id(row_group_get(job->table, &job->groups, job->key[PID], k)));
}

/* programs_open hashes three strings, so recent programs are remembered by their columns' codes. */
static struct program *program_of(struct job *job, uint32_t k)
{
	uint64_t names = 0, pid = code_in_group(job, job->key[PID], k);

	for (int i = IMAGE; i >= DSO; i--)
		names = names << 16 | (uint16_t)code_in_group(job, job->key[i], k);
	struct recent *recent = &job->recent[(names + 7 * pid) % RECENT_PROGRAMS];

	if (!recent->program || recent->names != names || recent->pid != pid)
		*recent = (struct recent){ names, pid, open_program(job, k) };
	return recent->program;
}

static bool has_one_program(const struct job *job)
{
	for (unsigned i = 0; i < OFF; i++)
		if (job->key[i] && job->key[i]->place != PLACE_RECORD)
			return false;
	return true;
}

/* The pid splits rows into many more row groups, so it is a key only for generated code. */
static bool has_generated_code(struct table *t, const struct field *dso)
{
	struct value last = value_absent();

	for (uint32_t i = 0; dso->column.dict && i < dso->column.dict_len; i++) {
		struct value v = dso->column.dict[i];

		if (value_is_text(v) && !value_same(v, last) &&
		    program_is_generated(value_to_string(v, &t->arena)))
			return true;
		last = v;
	}
	return false;
}

/* A dictionary of the values with these numbers, one for each slot. */
static struct column column_of_names(struct job *job, const uint32_t *numbers)
{
	struct names *n = job->names;

	return column_of_numbers(&job->table->arena, numbers, job->slots, n->values.at,
				 n->values.len, &n->code_of_value);
}

/* Where the table has the field already, this fills only the rows that lack a value. */
static void add_field(struct job *job, const char *name, struct column column, enum hint hint)
{
	struct table *t = job->table;
	struct field *old = table_field(t, name);

	if (column_is_constant(&column) && column_get(&column, 0).kind == VALUE_ABSENT)
		return;
	if (!old) {
		table_add(t, name, job->place, column)->hint = hint;
		return;
	}
	struct field fresh = { .place = job->place, .column = column };
	struct value *values = ARENA_ARRAY(&t->arena, struct value, t->rows);

	for (uint32_t row = 0; row < t->rows; row++) {
		values[row] = field_get(t, old, row);
		if (values[row].kind == VALUE_ABSENT)
			values[row] = field_get(t, &fresh, row);
	}
	table_add_values(t, name, PLACE_ROW, values)->hint = hint;
}

static void add_offsets(struct job *job, const char *name, const uint64_t *offsets)
{
	uint32_t slots = job->slots;
	struct arena *arena = &job->table->arena;
	uint8_t *present = arena_alloc(arena, slots);
	bool any_negative = false;

	for (uint32_t slot = 0; slot < slots; slot++) {
		present[slot] = offsets[slot] != UNKNOWN;
		any_negative |= (int64_t)offsets[slot] < -1;
	}
	if (!any_negative) {
		add_field(job, name, column_of_uints(arena, offsets, present, slots), HINT_HEX);
		return;
	}
	struct value *values = ARENA_ARRAY(arena, struct value, slots);

	for (uint32_t slot = 0; slot < slots; slot++)
		values[slot] = present[slot] ? value_int((int64_t)offsets[slot]) : value_absent();
	add_field(job, name, column_of_values(arena, values, slots), HINT_HEX);
}

static const struct code_place *places_by_group(struct job *job)
{
	struct table *t = job->table;
	struct code_place *places = ARENA_ARRAY(&t->arena, struct code_place, job->groups.count);
	bool is_one = has_one_program(job);
	struct program *p = NULL;

	for (uint32_t k = 0, count = job->groups.count; k < count; k++) {
		struct value off = row_group_get(t, &job->groups, job->key[OFF], k);

		if (off.kind == VALUE_UINT && (!p || !is_one))
			p = program_of(job, k);
		places[k] = (struct code_place){ off.kind == VALUE_UINT ? p : NULL, off.u };
	}
	return places;
}

/* Chooses the slots of the new fields, and gives each the place of its row group. */
static const struct code_place *places_by_slot(struct job *job)
{
	const struct code_place *by_group = places_by_group(job);
	struct table *t = job->table;
	struct row_groups *c = &job->groups;

	job->place = c->place == PLACE_RUN ? PLACE_ROW : c->place;
	job->slots = job->place == PLACE_ENTRY ? t->entries : job->place == PLACE_ROW ? t->rows : 1;
	if (c->place != PLACE_RUN && job->slots == c->count)
		return by_group;
	struct code_place *by_slot = ARENA_ARRAY(&t->arena, struct code_place, job->slots);
	const uint16_t *group_of = c->place == PLACE_RUN ? row_groups_of_rows(t, c) : NULL;

	/* An entry that no row uses gets the place of the first row group. */
	for (uint32_t slot = 0; slot < job->slots; slot++)
		by_slot[slot] = by_group[group_of ? group_of[slot] : 0];
	for (uint32_t k = 0; !group_of && k < c->count; k++)
		by_slot[c->entry[k]] = by_group[k];
	return by_slot;
}

/*
 * A large program's sites do not fit the cache, so each is asked for before it is needed.
 * Unless this is inlined early, gcc sees no effect in it and drops the call.
 */
__attribute__((always_inline)) static inline void prefetch_site(const struct names *n,
								const struct code_place *place)
{
	const struct site *home = HASH_MAP_HOME(&n->sites, site_hash(place->program, place->off));

	__builtin_prefetch(home);
	__builtin_prefetch(&home->texts[SITE_TEXTS - 1]);
}

/* At least the bytes of each slot's range, made quickly. No instruction has more than 4. */
WIDE_LOOPS static const uint32_t *bounds_of_ranges(struct job *job)
{
	uint32_t *restrict bytes = ARENA_ARRAY(&job->table->arena, uint32_t, job->slots);
	size_t slots = job->slots;

	if (!job->insns)
		return memset(bytes, 0, slots * sizeof(*bytes));
	const struct column c = job->insns->column;

	if (c.dict || c.width > 2 || c.base > SPLIT_INSNS_MAX)
		return memset(bytes, 0xff, slots * sizeof(*bytes));
	for (size_t slot = 0; c.width == 1 && slot < slots; slot++)
		bytes[slot] = 4 * ((uint32_t)c.base + c.data[slot]);
	for (size_t slot = 0; c.width == 2 && slot < slots; slot++)
		bytes[slot] = 4 * ((uint32_t)c.base + load16(c.data + 2 * slot));
	return bytes;
}

/* Whether the range of this slot, which starts at the site, may need a cut. */
static bool may_cross(struct job *job, const struct site *site, size_t slot)
{
	struct names *n = job->names;
	struct value insns = job->insns ? column_get(&job->insns->column, slot) : value_absent();

	if (insns.kind != VALUE_UINT || insns.u > SPLIT_INSNS_MAX || !site->program)
		return false;
	return sites_same_for(n, site->program, site->off, 4 * (uint32_t)insns.u) < 4 * insns.u;
}

/* `stripped` has the number that each slot's site gives. */
static void count_nameless(struct job *job, const uint16_t *stripped, bool has_any)
{
	struct table *t = job->table;
	struct field *times = table_field(t, "times");
	struct names *n = job->names;

	if (times) {
		const uint16_t *slots = job->place == PLACE_ENTRY ? table_index(t) : NULL;

		for (uint32_t row = 0; row < t->rows; row++) {
			uint64_t count = value_uint_or(field_get(t, times, row), 1);
			uint16_t file = stripped[slots ? slots[row] : MIN(row, job->slots - 1)];

			n->rows += count;
			if (file)
				n->nameless.at[file - 1] += count;
		}
		return;
	}
	const uint32_t *weights =
		has_any && job->place == PLACE_ENTRY ? table_entry_weights(t) : NULL;

	n->rows += t->rows;
	for (uint32_t slot = 0; has_any && slot < job->slots; slot++)
		if (stripped[slot])
			n->nameless.at[stripped[slot] - 1] +=
				weights ? weights[slot] : t->rows / job->slots;
}

/* Returns false, and adds nothing, if the ranges must be split first. */
static bool name_code(struct job *job)
{
	static const struct site nothing = { .sym_off = UNKNOWN };
	struct table *t = job->table;
	struct names *n = job->names;
	uint32_t any[SITE_TEXTS] = { 0 };

	job->groups = table_row_groups(t, job->key, KEY_FIELDS);
	const struct code_place *places = places_by_slot(job);
	size_t slots = job->slots;

	if (job->insns && job->insns->place != job->place)
		return false;
	const uint32_t *bytes = bounds_of_ranges(job);
	uint32_t *numbers = ARENA_ARRAY(&t->arena, uint32_t, slots * SITE_TEXTS);
	uint64_t *offsets = ARENA_ARRAY(&t->arena, uint64_t, slots);
	uint16_t *stripped = ARENA_ARRAY(&t->arena, uint16_t, slots), any_stripped = 0;

	for (size_t slot = 0; slot < slots; slot++) {
		if (slot + PREFETCH_AHEAD < slots)
			prefetch_site(n, &places[slot + PREFETCH_AHEAD]);
		const struct site *site =
			places[slot].program ? sites_find(n, places[slot].program, places[slot].off)
					     : &nothing;

		if (UNLIKELY(bytes[slot] > site->same_for) && may_cross(job, site, slot))
			return false;
		offsets[slot] = site->sym_off;
		any_stripped |= stripped[slot] = site->stripped;
		for (unsigned text = 0; text < SITE_TEXTS; text++)
			any[text] |= numbers[text * slots + slot] = site->texts[text];
	}
	count_nameless(job, stripped, any_stripped);
	for (unsigned text = 0; text < SITE_TEXTS; text++) {
		if (any[text])
			add_field(job, text_names[text],
				  column_of_names(job, numbers + text * slots), HINT_NONE);
		if (any[text] && text == SITE_SYM)
			add_offsets(job, "sym_off", offsets);
	}
	return true;
}

struct piece_sink {
	struct names *names;
	struct writer *out;
};

static void write_pieces(void *arg, struct table *t)
{
	const struct piece_sink *sink = arg;

	names_annotate(sink->names, t, NULL);
	writer_table(sink->out, t);
}

static void split_and_name(struct job *job, struct writer *out)
{
	job->groups = split_row_groups(job->table, job->key, KEY_FIELDS);
	split_ranges(job->names, job->table, &job->groups, places_by_group(job), write_pieces,
		     &(struct piece_sink){ job->names, out });
}

/* The variable that a row group touched last: most touch the same one again. */
struct last_variable {
	struct program *program;
	uint64_t off, size;
	uint32_t name;
};

static void name_data(struct job *job)
{
	struct table *t = job->table;
	struct row_groups *c = &job->groups;
	/* A copy, which the loop's stores cannot alias. */
	const struct column offs = job->key[OFF]->column;
	bool is_by_row = job->key[OFF]->place == PLACE_ROW;
	const struct program_symbol *named = NULL;
	uint32_t name = 0;

	*c = table_row_groups(t, job->key, OFF);
	const uint16_t *group_of = row_groups_of_rows(t, c);
	struct last_variable *lasts = arena_zero(&t->arena, c->count * sizeof(*lasts));
	uint32_t *numbers = arena_zero(&t->arena, t->rows * sizeof(*numbers)), any = 0;
	uint64_t *offsets =
		memset(ARENA_ARRAY(&t->arena, uint64_t, t->rows), 0xff, t->rows * sizeof(*offsets));

	for (uint32_t row = 0, rows = t->rows; row < rows; row++) {
		struct value off =
			is_by_row ? column_get(&offs, row) : field_get(t, job->key[OFF], row);
		struct last_variable *last = &lasts[group_of[row]];

		if (off.kind != VALUE_UINT)
			continue;
		if (off.u - last->off >= last->size) {
			struct program *p =
				last->program ? last->program : program_of(job, group_of[row]);
			const struct program_symbol *variable = p ? program_data(p, off.u) : NULL;

			last->program = p;
			if (!variable)
				continue;
			if (variable != named)
				name = sites_name(job->names, named = variable);
			*last = (struct last_variable){ p, variable->off,
							variable->encloses ? 0 : variable->size,
							name };
		}
		any |= numbers[row] = last->name;
		offsets[row] = off.u - last->off;
	}
	job->place = PLACE_ROW;
	job->slots = t->rows;
	if (any) {
		add_field(job, "data_sym", column_of_names(job, numbers), HINT_NONE);
		add_offsets(job, "data_sym_off", offsets);
	}
	if (!any || !job->names->options.members)
		return;
	uint32_t *members = arena_zero(&t->arena, t->rows * sizeof(*members));

	for (uint32_t row = 0; row < t->rows; row++)
		if (numbers[row])
			members[row] = sites_member(job->names, lasts[group_of[row]].program,
						    field_get(t, job->key[OFF], row).u);
	add_field(job, "data_name", column_of_names(job, members), HINT_NONE);
}

enum names_outcome names_annotate(struct names *n, struct table *t, struct writer *out)
{
	struct job code = { n, t,
			    .key = { table_field(t, "dso"), table_field(t, "build_id"),
				     table_field(t, "image"), NULL, table_field(t, "off") } };
	struct job data = { n, t,
			    .key = { table_field(t, "data_dso"), table_field(t, "data_build_id"),
				     table_field(t, "data_image"), NULL,
				     table_field(t, "data_off") } };
	bool has_code = code.key[DSO] && code.key[OFF], has_data = data.key[DSO] && data.key[OFF];

	sites_make_room(n);
	n->rows_are_distinct = n->options.no_lines && table_field(t, "times");
	if (has_code && has_generated_code(t, code.key[DSO]))
		code.key[PID] = table_field(t, "pid");
	if (out && n->options.split != NAMES_SPLIT_NONE && streq(t->type, "flow"))
		code.insns = table_field(t, "insns");
	if (has_code && !name_code(&code)) {
		split_and_name(&code, out);
		return NAMES_WRITTEN;
	}
	if (has_data)
		name_data(&data);
	return has_code || has_data ? NAMES_ADDED : NAMES_NO_PLACES;
}
