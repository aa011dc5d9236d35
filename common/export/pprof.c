#include "export/pprof.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "export/protobuf.h"
#include "export/words.h"
#include "files/gzip_writer.h"

/* The numbers of the fields in profile.proto, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING_TABLE,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { ANY_ID = 1 }; /* of a mapping, a location or a function */
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR, LABEL_NUM };
enum {
	MAPPING_MEMORY_START = 2,
	MAPPING_MEMORY_LIMIT,
	MAPPING_FILE_OFFSET,
	MAPPING_FILENAME,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILENAMES,
	MAPPING_HAS_LINE_NUMBERS,
	MAPPING_HAS_INLINE_FRAMES,
};
enum { LOCATION_MAPPING_ID = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME, FUNCTION_FILENAME };

enum { PENDING_BYTES = 64 << 10 };

struct pprof {
	struct gzip_writer *gzip;
	enum pprof_detail detail;
	bool has_value[PPROF_VALUES];

	/* The keys of the last four are encoded messages without their IDs. */
	struct keyset places, strings, mappings, functions, locations, labels;
	VEC(uint32_t) location_of_place;
	uint32_t main_mapping; /* the ID of the first that is no library's, or 0 */

	/* Fields of the profile, not yet compressed. They may come in any order. */
	struct buf pending;
	struct buf callers; /* packed */
	struct buf sample, list;
};

static uint32_t string_number(struct pprof *p, const char *string)
{
	bool added;
	uint32_t number = string ? keyset_add(&p->strings, string, strlen(string), &added) : 0;

	if (string && added) {
		struct buf utf8 = { 0 };

		text_add_printable(&utf8, string, strlen(string));
		protobuf_move_bytes(&p->pending, PROFILE_STRING_TABLE, &utf8);
		buf_free(&utf8);
	}
	return number;
}

/* The ID of a mapping or a function. Frees `message`. */
static uint32_t message_id(struct keyset *known, struct buf *message)
{
	uint32_t id = keyset_add(known, message->at, message->len, NULL) + 1;

	buf_free(message);
	return id;
}

static void write_message(struct pprof *p, unsigned field, const struct keyset *known, uint32_t id)
{
	protobuf_add_uint(&p->list, ANY_ID, id);
	buf_add(&p->list, known->keys.at[id - 1].bytes, known->keys.at[id - 1].len);
	protobuf_move_bytes(&p->pending, field, &p->list);
}

/* Without its file, a binary is one segment whose addresses are its offsets. */
static struct segment segment_at(const struct program_info *info, uint64_t off)
{
	for (size_t i = 0; i < info->segment_count; i++)
		if (off - info->segments[i].off < info->segments[i].file_size)
			return info->segments[i];
	return (struct segment){ .file_size = INT64_MAX };
}

/* It has the addresses of the ELF file, so that all processes and captures share it. */
static uint32_t mapping_id(struct pprof *p, struct program *program, const struct segment *segment)
{
	const char *base = path_base(program_info(program)->dso);
	bool has_lines = p->detail != PPROF_FUNCTIONS && program_has_line_table(program);
	struct buf m = { 0 };

	protobuf_add_uint(&m, MAPPING_MEMORY_START, segment->address);
	protobuf_add_uint(&m, MAPPING_MEMORY_LIMIT, segment->address + segment->file_size);
	protobuf_add_uint(&m, MAPPING_FILE_OFFSET, segment->file_off);
	protobuf_add_uint(&m, MAPPING_FILENAME, string_number(p, program_info(program)->dso));
	protobuf_add_uint(&m, MAPPING_BUILD_ID, string_number(p, program_info(program)->build_id));
	/* Always, or pprof would take names from whatever file has that path on its host. */
	protobuf_add_uint(&m, MAPPING_HAS_FUNCTIONS, true);
	protobuf_add_uint(&m, MAPPING_HAS_FILENAMES, has_lines);
	protobuf_add_uint(&m, MAPPING_HAS_LINE_NUMBERS, has_lines);
	protobuf_add_uint(&m, MAPPING_HAS_INLINE_FRAMES, has_lines);
	uint32_t id = message_id(&p->mappings, &m);

	if (!p->main_mapping && *base != '[' && !strstr(base, ".so"))
		p->main_mapping = id;
	return id;
}

/* A line takes its file from its function, so a function has an entry for each of its files. */
static void add_line(struct pprof *p, struct buf *location, const struct program_frame *frame,
		     const char *raw_name)
{
	struct buf function = { 0 }, line = { 0 };

	protobuf_add_uint(&function, FUNCTION_NAME, string_number(p, frame->function));
	/* If the two names are equal, pprof cuts out what is in brackets. */
	if (raw_name && !streq(raw_name, frame->function))
		protobuf_add_uint(&function, FUNCTION_SYSTEM_NAME, string_number(p, raw_name));
	protobuf_add_uint(&function, FUNCTION_FILENAME, string_number(p, frame->file));
	protobuf_add_uint(&line, LINE_FUNCTION_ID, message_id(&p->functions, &function));
	protobuf_add_uint(&line, LINE_LINE, frame->line);
	protobuf_move_bytes(location, LOCATION_LINE, &line);
	buf_free(&line);
}

/* The outermost frame is named by its symbol and not by DWARF, as in every table. */
static void add_lines(struct pprof *p, struct buf *location, struct program *program, uint64_t off)
{
	struct program_frame frames[PROGRAM_FRAMES_MAX];
	bool is_known = program && off != UNKNOWN;
	const struct program_symbol *symbol =
		is_known ? symbol_owner(program_function(program, off)) : NULL;
	size_t count =
		is_known && p->detail != PPROF_FUNCTIONS ? program_frames(program, off, frames) : 0;
	struct program_frame outer = count ? frames[count - 1] : (struct program_frame){ 0 };
	char *stand_in = symbol ? NULL : program_stand_in_name(program);

	for (size_t i = 0; i + 1 < count; i++) {
		frames[i].function = frames[i].function ? frames[i].function : "[inlined]";
		add_line(p, location, &frames[i], NULL);
	}
	outer.function = symbol ? symbol->name : stand_in;
	add_line(p, location, &outer, symbol ? symbol->raw : NULL);
	free(stand_in);
}

/* A location that several instructions share has the address of the first that was asked for. */
static uint32_t location_id(struct pprof *p, struct program *program, uint64_t off)
{
	struct buf m = { 0 };
	uint64_t address = 0;
	bool added;

	if (program && off != UNKNOWN) {
		struct segment segment = segment_at(program_info(program), off);

		address = segment.address + (off - segment.off);
		protobuf_add_uint(&m, LOCATION_MAPPING_ID, mapping_id(p, program, &segment));
	}
	add_lines(p, &m, program, off);
	size_t without_address = m.len;

	protobuf_add_uint(&m, LOCATION_ADDRESS, address);
	uint32_t id =
		keyset_add(&p->locations, m.at,
			   p->detail == PPROF_INSTRUCTIONS ? m.len : without_address, &added) +
		1;

	protobuf_add_uint(&m, ANY_ID, id);
	if (added)
		protobuf_move_bytes(&p->pending, PROFILE_LOCATION, &m);
	buf_free(&m);
	return id;
}

uint32_t pprof_location(struct pprof *p, struct program *program, uint64_t off)
{
	const uint64_t key[] = { (uintptr_t)program, off };
	uint32_t place = keyset_add(&p->places, key, sizeof(key), NULL);

	if (place == p->location_of_place.len)
		VEC_PUSH(&p->location_of_place, location_id(p, program, off));
	return p->location_of_place.at[place];
}

static void add_label(struct pprof *p, struct buf *labels, const char *key, unsigned field,
		      int64_t value)
{
	struct buf label = { 0 };

	if (value <= 0)
		return;
	protobuf_add_uint(&label, LABEL_KEY, string_number(p, key));
	protobuf_add_uint(&label, field, (uint64_t)value);
	protobuf_move_bytes(labels, SAMPLE_LABEL, &label);
	buf_free(&label);
}

uint32_t pprof_labels(struct pprof *p, const struct pprof_thread *t)
{
	struct buf labels = { 0 }, name = { 0 };

	words_add_thread(&name,
			 &(struct call_thread){ .cpu = t->cpu, .tid = t->tid, .comm = t->comm });
	add_label(p, &labels, "thread", LABEL_STR, string_number(p, buf_string(&name)));
	add_label(p, &labels, "comm", LABEL_STR, string_number(p, t->comm));
	add_label(p, &labels, "capture", LABEL_STR, string_number(p, t->capture));
	/* pprof takes the 12 of -tagfocus=tid=12 for a number, and tries it on no string. */
	add_label(p, &labels, "pid", LABEL_NUM, t->pid);
	add_label(p, &labels, "tid", LABEL_NUM, t->tid);
	uint32_t number = keyset_add(&p->labels, buf_string(&labels), labels.len, NULL);

	buf_free(&labels);
	buf_free(&name);
	return number;
}

void pprof_set_types(struct pprof *p, const struct pprof_value_type types[PPROF_VALUES],
		     unsigned shown)
{
	struct buf type = { 0 };

	for (size_t i = 0; i < PPROF_VALUES; i++) {
		if (!(p->has_value[i] = types[i].name))
			continue;
		protobuf_add_uint(&type, VALUE_TYPE_TYPE, string_number(p, types[i].name));
		protobuf_add_uint(&type, VALUE_TYPE_UNIT, string_number(p, types[i].unit));
		protobuf_move_bytes(&p->pending, PROFILE_SAMPLE_TYPE, &type);
	}
	protobuf_add_uint(&p->pending, PROFILE_DEFAULT_SAMPLE_TYPE,
			  string_number(p, types[shown].name));
	buf_free(&type);
}

void pprof_set_callers(struct pprof *p, const uint32_t *locations, size_t count)
{
	p->callers.len = 0;
	for (size_t i = 0; i < count; i++)
		protobuf_add_varint(&p->callers, locations[i]);
}

void pprof_add_sample(struct pprof *p, uint32_t location, uint32_t labels,
		      const uint64_t values[PPROF_VALUES])
{
	const struct keyset_key *encoded = &p->labels.keys.at[labels];

	protobuf_add_varint(&p->list, location);
	buf_add(&p->list, p->callers.at, p->callers.len);
	protobuf_move_bytes(&p->sample, SAMPLE_LOCATION_ID, &p->list);
	buf_add(&p->sample, encoded->bytes, encoded->len);
	for (size_t i = 0; i < PPROF_VALUES; i++)
		if (p->has_value[i])
			protobuf_add_varint(&p->list, MIN(values[i], INT64_MAX));
	protobuf_move_bytes(&p->sample, SAMPLE_VALUE, &p->list);
	protobuf_move_bytes(&p->pending, PROFILE_SAMPLE, &p->sample);
	if (p->pending.len >= PENDING_BYTES)
		gzip_writer_move(p->gzip, &p->pending);
}

struct pprof *pprof_new(struct buf *out, enum pprof_detail detail)
{
	struct pprof *p = xcalloc(1, sizeof(*p));

	p->gzip = gzip_writer_new(out);
	p->detail = detail;
	string_number(p, ""); /* it must be number 0 */
	return p;
}

void pprof_close(struct pprof *p)
{
	struct keyset *sets[] = { &p->places,	 &p->strings,	&p->mappings,
				  &p->functions, &p->locations, &p->labels };
	struct buf *bufs[] = { &p->pending, &p->callers, &p->sample, &p->list };

	/* pprof takes the first mapping for the program. */
	if (p->main_mapping)
		write_message(p, PROFILE_MAPPING, &p->mappings, p->main_mapping);
	for (uint32_t id = 1; id <= keyset_count(&p->mappings); id++)
		if (id != p->main_mapping)
			write_message(p, PROFILE_MAPPING, &p->mappings, id);
	for (uint32_t id = 1; id <= keyset_count(&p->functions); id++)
		write_message(p, PROFILE_FUNCTION, &p->functions, id);
	gzip_writer_move(p->gzip, &p->pending);
	gzip_writer_close(p->gzip);
	for (size_t i = 0; i < COUNT_OF(sets); i++)
		keyset_free(sets[i]);
	for (size_t i = 0; i < COUNT_OF(bufs); i++)
		buf_free(bufs[i]);
	VEC_FREE(&p->location_of_place);
	free(p);
}
