#include "table/schema.h"

#include <ctype.h>

enum { NAMES_MAX = 4096, NAMES_LISTED = 60, NAME_COMPARED = 64, SLIPS_MAX = 2 };

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

#define THREAD "capture cpu id pid tid comm time ts "
#define CODE "dso build_id off image "
#define SYMBOL "sym sym_off file line inlined inlined_at source_text "
#define BRANCH "branch indirect taken target target_off "

static const struct {
	const char *name, *fields;
} types[] = {
	{ "capture",
	  " name path format recorder arch kernel command trace per_thread snapshot_mode live shard "
	  "config config1 config2 config3 config4 period exclude_user exclude_kernel data_maps "
	  "time_shift time_mult time_zero time_cycles time_mask " },
	{ "unit", " cpu id protocol name core buffer ts_source " },
	{ "hwid", " cpu value offset " },
	{ "task", " time event pid tid ppid ptid comm " },
	{ "map", " time pid cpu start end off dso build_id exec dump " },
	{ "switch", " time cpu pid tid " },
	{ "memory", " name size off data " },
	{ "finding", " code severity source count offset text advice " },
	{ "chunk",
	  " capture buffer fragment id offset flags more lost wrapped buffer_cpu last_cpu tid "
	  "time cpu sink protocol core profile ts_source layout data " },
	{ "packet", " capture cpu id offset bytes name text error " },
	{ "flow",
	  " kind " THREAD "fragment el isa cycles start end insns last " BRANCH
	  "number name return_address reason address offset value master channel size marker " CODE
		  SYMBOL },
	{ "spe", " capture cpu pid tid comm time ts pc el ns nse op subclass subclass_bits evl ets "
		 "lat_total lat_issue lat_xlat va va_tag pa pa_ns pa_nse ch pat source data_source "
		 "taken target target_off prev_target prev_target_off events event_bits " CODE
		 "data_dso data_build_id data_off data_image " SYMBOL "data_sym data_sym_off " },
	{ "insn", " " THREAD "fragment el isa cycles pc size opcode text " BRANCH CODE SYMBOL },
	{ "call",
	  " capture cpu pid tid comm time sym caller depth begin duration clock interpolated "
	  "self_insns total_insns via until start " CODE },
	{ "stack", " stack insns " },
	{ "stat", " " },
	{ "partial", " query group " },
	{ "profile", " kind dso build_id image from to count " },
	{ "source", " capture cpu id tid sink protocol core bytes decoded unsynced skipped padding "
		    "unclaimed rows insns first_time last_time " },
	{ "binary", " capture dso build_id image state rows " },
};

const char *schema_type(size_t number)
{
	return number < COUNT_OF(types) ? types[number].name : NULL;
}

const char *schema_fields(const char *type)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (streq(types[i].name, type))
			return types[i].fields;
	return "";
}

bool schema_knows_type(const char *type)
{
	return *schema_fields(type);
}

/* Grows with the name's place in the list. SIZE_MAX if it is not there. */
static size_t rank_in(const char *list, const char *name)
{
	size_t len = strlen(name);

	if (streq(name, "type"))
		return 0;
	if (!len || strchr(name, ' '))
		return SIZE_MAX;
	for (const char *at = list; (at = strstr(at, name)); at += len)
		if (at[-1] == ' ' && at[len] == ' ')
			return (size_t)(at - list);
	return SIZE_MAX;
}

/* The registers of trace units, and SPE's packets that have only an index. */
static bool is_in_family(const char *name)
{
	static const struct {
		const char *start, *rest;
	} families[] = { { "TRC", CAPITALS DIGITS },
			 { "ETM", CAPITALS DIGITS },
			 { "ITM", CAPITALS DIGITS },
			 { "STM", CAPITALS DIGITS },
			 { "MIDR", "" },
			 { "counter", DIGITS },
			 { "address", DIGITS } };

	for (size_t i = 0; i < COUNT_OF(families); i++) {
		if (!starts_with(name, families[i].start))
			continue;
		const char *rest = name + strlen(families[i].start);

		return !rest[strspn(rest, families[i].rest)] && (*rest || !*families[i].rest);
	}
	return false;
}

static bool is_documented(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (rank_in(types[i].fields, name) != SIZE_MAX)
			return true;
	return is_in_family(name);
}

bool schema_keeps_order(const char *type)
{
	return streq(type, "stat");
}

struct ranked {
	size_t rank;
	const char *name;
	struct field *field;
};

static int by_rank(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->name, b->name);
}

int schema_compare(const char *type, const char *a, const char *b)
{
	const char *list = schema_fields(type);

	return by_rank(&(struct ranked){ rank_in(list, a), a, NULL },
		       &(struct ranked){ rank_in(list, b), b, NULL });
}

void schema_arrange(struct table *t, struct field **fields)
{
	struct ranked ranked[COUNT_OF(t->fields)];
	const char *list = schema_fields(t->type);
	bool keep = schema_keeps_order(t->type);

	for (unsigned i = 0; i < t->field_count; i++) {
		struct field *f = &t->fields[i];

		ranked[i] = (struct ranked){ keep ? i : rank_in(list, f->name), f->name, f };
	}
	qsort(ranked, t->field_count, sizeof(*ranked), by_rank);
	for (unsigned i = 0; i < t->field_count; i++)
		fields[i] = ranked[i].field;
}

void schema_see(struct schema_seen *seen, struct table *t)
{
	for (unsigned i = 0; i < t->field_count && keyset_count(&seen->names) < NAMES_MAX; i++)
		keyset_add(&seen->names, t->fields[i].name, strlen(t->fields[i].name), NULL);
}

/* The edit distance, not counting letter case. */
static size_t slips_between(const char *a, const char *b)
{
	size_t row[NAME_COMPARED + 1], len = strlen(b);

	if (len > NAME_COMPARED)
		return SIZE_MAX;
	for (size_t j = 0; j <= len; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= len; j++) {
			size_t changed =
				diagonal + (tolower((uint8_t)*a) != tolower((uint8_t)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[len];
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *schema_warning(const struct schema_seen *seen, const char *name)
{
	size_t count = keyset_count(&seen->names), fewest = MIN(SLIPS_MAX + 1, strlen(name));

	if (!count || count == NAMES_MAX || is_documented(name) ||
	    keyset_find(&seen->names, name, strlen(name)) != KEYSET_NONE)
		return NULL;
	const char **names = xcalloc(count, sizeof(*names)), *nearest = NULL;
	struct buf text = { 0 };

	for (uint32_t i = 0; i < count; i++)
		names[i] = keyset_key(&seen->names, i);
	qsort(names, count, sizeof(*names), by_name);
	for (size_t i = 0; i < count; i++) {
		size_t slips = slips_between(name, names[i]);

		if (slips < fewest) {
			fewest = slips;
			nearest = names[i];
		}
	}
	buf_printf(&text, "no row has a field '%s'", name);
	if (nearest)
		buf_printf(&text, " (did you mean '%s'?)", nearest);
	buf_puts(&text, "; the fields seen:");
	for (size_t i = 0; i < MIN(count, NAMES_LISTED); i++)
		buf_printf(&text, " %.80s", names[i]);
	if (count > NAMES_LISTED)
		buf_printf(&text, " and %zu more", count - NAMES_LISTED);
	free(names);
	buf_putc(&text, '\0');
	return text.at;
}

void schema_seen_free(struct schema_seen *seen)
{
	keyset_free(&seen->names);
}
