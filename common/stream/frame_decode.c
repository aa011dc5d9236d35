/* A record's bytes to a table. Every rule is checked here, once, so that no user has to. */
#include "stream/frame.h"

#include "table/mpack.h"

/* Up to this many keys, comparing each pair is quicker than hashing. */
enum { FEW_KEYS = 32 };

static bool key_is(const msgpack_object_kv *pair, const char *name)
{
	return pair->key.via.str.size == strlen(name) &&
	       !memcmp(pair->key.via.str.ptr, name, strlen(name));
}

/* Nil counts as missing. */
static const msgpack_object *member(const msgpack_object *map, const char *name)
{
	for (uint32_t i = 0; i < map->via.map.size; i++) {
		const msgpack_object_kv *pair = &map->via.map.ptr[i];

		if (key_is(pair, name))
			return pair->val.type == MSGPACK_OBJECT_NIL ? NULL : &pair->val;
	}
	return NULL;
}

static bool repeats_key(const msgpack_object_map *map, uint32_t i, struct keyset *seen)
{
	msgpack_object_str key = map->ptr[i].key.via.str;

	if (map->size > FEW_KEYS)
		return keyset_add(seen, key.ptr, key.size, NULL) != i;
	while (i--) {
		msgpack_object_str earlier = map->ptr[i].key.via.str;

		if (earlier.size == key.size && !memcmp(earlier.ptr, key.ptr, key.size))
			return true;
	}
	return false;
}

static int check_map(const msgpack_object *o, const char *what, struct error *err)
{
	struct keyset seen = { 0 };
	int status = 0;

	if (o->type != MSGPACK_OBJECT_MAP)
		return error_set(err, "%s is not a map", what);
	for (uint32_t i = 0; i < o->via.map.size && !status; i++) {
		const msgpack_object *key = &o->via.map.ptr[i].key;

		if (key->type != MSGPACK_OBJECT_STR)
			status = error_set(err, "a key is not a string");
		else if (repeats_key(&o->via.map, i, &seen))
			status = error_set(err, "the key '%.*s' comes twice",
					   (int)MIN(key->via.str.size, 100), key->via.str.ptr);
	}
	keyset_free(&seen);
	return status;
}

/* Checks the keys of every map in a value. */
static inline int check_value(const msgpack_object *o, struct error *err)
{
	bool is_map = o->type == MSGPACK_OBJECT_MAP;

	if (!is_map && o->type != MSGPACK_OBJECT_ARRAY)
		return 0;
	int status = is_map ? check_map(o, "a value", err) : 0;

	for (uint32_t i = 0; i < (is_map ? o->via.map.size : o->via.array.size) && !status; i++)
		status = check_value(is_map ? &o->via.map.ptr[i].val : &o->via.array.ptr[i], err);
	return status;
}

static int unknown_key(const msgpack_object_kv *pair, struct error *err)
{
	return error_set(err, "the key '%.*s' is not part of stream version %d",
			 (int)MIN(pair->key.via.str.size, 100), pair->key.via.str.ptr,
			 STREAM_VERSION);
}

static int read_uint(const msgpack_object *o, const char *what, uint64_t *to, struct error *err)
{
	if (o && o->type != MSGPACK_OBJECT_POSITIVE_INTEGER)
		return error_set(err, "%s is not an unsigned integer", what);
	*to = o ? o->via.u64 : 0;
	return 0;
}

static int read_dictionary(struct table *t, const msgpack_object *o, struct column *c,
			   struct error *err)
{
	if (o->type != MSGPACK_OBJECT_ARRAY)
		return error_set(err, "dict is not an array");
	if (o->via.array.size > TABLE_ROWS_MAX)
		return error_set(err, "it has more than %d values", TABLE_ROWS_MAX);
	if (check_value(o, err))
		return -1;
	struct value *values = ARENA_ARRAY(&t->arena, struct value, o->via.array.size);

	for (uint32_t i = 0; i < o->via.array.size; i++)
		values[i] = mpack_value(&o->via.array.ptr[i], &t->arena);
	c->dict = values;
	c->dict_len = o->via.array.size;
	return 0;
}

WIDE_LOOPS static bool any_code_above(const struct column *c, uint64_t limit)
{
	size_t count = c->count;
	const uint8_t *data = c->data;

	if (limit >= (c->width < 8 ? (UINT64_C(1) << 8 * c->width) - 1 : UINT64_MAX))
		return false;
	if (!c->has_nil && c->width == 1) {
		uint8_t most = 0;

		for (size_t i = 0; i < count; i++)
			most = MAX(most, data[i]);
		return most > limit;
	}
	if (!c->has_nil && c->width == 2) {
		uint16_t most = 0;

		for (size_t i = 0; i < count; i++)
			most = MAX(most, load16(data + 2 * i));
		return most > limit;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t code = column_code(c, i);

		if (code > limit && !(c->has_nil && code == c->nil))
			return true;
	}
	return false;
}

static int check_codes(const struct column *c, struct error *err)
{
	if (!c->dict)
		return any_code_above(c, UINT64_MAX - c->base)
			       ? error_set(err, "base + code passes 2^64-1")
			       : 0;
	bool stray = c->dict_len && any_code_above(c, c->dict_len - 1);

	for (size_t i = 0; !c->dict_len && i < c->count; i++)
		stray |= !c->has_nil || column_code(c, i) != c->nil;
	return stray ? error_set(err, "a code is not in its dict") : 0;
}

/* `runs` gets the column of that name. If it is NULL, the column may not have one. */
static int read_column(struct table *t, const msgpack_object *o, struct column *c,
		       const msgpack_object **runs, struct error *err)
{
	static const char *const keys[] = { "width", "data", "nil", "dict", "base", "runs" };
	uint64_t width = 0;

	*c = (struct column){ 0 };
	if (o->type == MSGPACK_OBJECT_ARRAY) {
		c->count = o->via.array.size;
		return read_dictionary(t, o, c, err);
	}
	if (check_map(o, "a column that is not an array", err))
		return -1;
	for (uint32_t i = 0; i < o->via.map.size; i++) {
		size_t k = 0;

		while (k < COUNT_OF(keys) && !key_is(&o->via.map.ptr[i], keys[k]))
			k++;
		if (k == COUNT_OF(keys))
			return unknown_key(&o->via.map.ptr[i], err);
	}
	const msgpack_object *data = member(o, "data"), *dict = member(o, "dict");

	if (read_uint(member(o, "width"), "width", &width, err) ||
	    read_uint(member(o, "nil"), "nil", &c->nil, err) ||
	    read_uint(member(o, "base"), "base", &c->base, err))
		return -1;
	if (width != 1 && width != 2 && width != 4 && width != 8)
		return error_set(err, "width is not 1, 2, 4 or 8");
	if (!data || data->type != MSGPACK_OBJECT_BIN || data->via.bin.size % width)
		return error_set(err, "data is not a bin of whole codes");
	if (data->via.bin.size / width > TABLE_ROWS_MAX)
		return error_set(err, "it has more than %d codes", TABLE_ROWS_MAX);
	if (dict && member(o, "base"))
		return error_set(err, "it has both dict and base");
	if (runs)
		*runs = member(o, "runs");
	else if (member(o, "runs"))
		return error_set(err, "its runs have runs");
	c->width = (unsigned)width;
	c->data = (const uint8_t *)data->via.bin.ptr;
	c->count = data->via.bin.size / c->width;
	c->has_nil = member(o, "nil");
	return dict && read_dictionary(t, dict, c, err) ? -1 : check_codes(c, err);
}

/* Reads a column into `f`, as PLACE_ROW or PLACE_RUN. `length` gets its values, runs counted. */
static int read_values(struct table *t, const msgpack_object *o, struct field *f, uint32_t *length,
		       struct error *err)
{
	const msgpack_object *runs = NULL;
	struct column counts;

	if (read_column(t, o, &f->column, &runs, err))
		return -1;
	f->place = runs ? PLACE_RUN : PLACE_ROW;
	*length = f->column.count;
	if (!runs)
		return 0;
	if (read_column(t, runs, &counts, NULL, err))
		return -1;
	if (counts.count != f->column.count)
		return error_set(err, "it has %u codes but %u runs", f->column.count, counts.count);
	uint32_t *run = ARENA_ARRAY(&t->arena, uint32_t, counts.count), total = 0;

	for (uint32_t i = 0; i < counts.count; i++) {
		uint64_t n = value_uint_or(column_get(&counts, i), UINT64_MAX);

		if (n > TABLE_ROWS_MAX - total)
			return error_set(err, "its runs are not counts that add up to %d or less",
					 TABLE_ROWS_MAX);
		total += run[i] = (uint32_t)n;
	}
	f->runs = run;
	*length = total;
	return 0;
}

/* In memory only rows have runs, so those of entries and of the index are written out. */
static void expand_runs(struct table *t, struct field *f, uint32_t length)
{
	if (f->place != PLACE_RUN)
		return;
	struct column *c = &f->column;
	uint8_t *data = arena_alloc(&t->arena, (size_t)length * c->width), *to = data;

	for (size_t slot = 0; slot < c->count; to += (size_t)f->runs[slot++] * c->width) {
		if (c->width == 1)
			memset(to, c->data[slot], f->runs[slot]);
		for (size_t i = 0; c->width > 1 && i < f->runs[slot]; i++)
			memcpy(to + i * c->width, c->data + slot * c->width, c->width);
	}
	c->data = data;
	c->count = length;
	f->runs = NULL;
}

/* Adds the field that a key names, for the caller to fill. */
static struct field *new_field(struct table *t, const msgpack_object_kv *pair, struct error *err)
{
	msgpack_object_str key = pair->key.via.str;
	const char *name = arena_copy(&t->arena, key.ptr, key.size);

	if (name[0] == '$')
		unknown_key(pair, err);
	else if (strlen(name) != key.size)
		error_set(err, "the name of the field '%.100s' holds a NUL", name);
	else if (table_field(t, name))
		error_set(err, "the field '%.100s' is in two places", name);
	else if (t->field_count == TABLE_FIELDS_MAX)
		error_set(err, "it has more than %d fields", TABLE_FIELDS_MAX);
	else {
		t->fields[t->field_count] = (struct field){ .name = name };
		return &t->fields[t->field_count++];
	}
	return NULL;
}

static int read_columns(struct table *t, const msgpack_object *map, bool by_entry,
			struct error *err)
{
	if (check_map(map, by_entry ? "$table" : "$cols", err))
		return -1;
	if (by_entry && !map->via.map.size)
		return error_set(err, "$table has no columns");
	for (uint32_t i = 0; i < map->via.map.size; i++) {
		struct field *f = new_field(t, &map->via.map.ptr[i], err);
		uint32_t length = 0;

		if (!f)
			return -1;
		if (read_values(t, &map->via.map.ptr[i].val, f, &length, err))
			return error_prefix(err, "the column '%.100s'", f->name);
		if (by_entry && i == 0)
			t->entries = length;
		if (length != (by_entry ? t->entries : t->rows))
			return error_set(err, "the column '%.100s' has %u values, not %u", f->name,
					 length, by_entry ? t->entries : t->rows);
		if (by_entry) {
			expand_runs(t, f, length);
			f->place = PLACE_ENTRY;
		}
	}
	return 0;
}

static int read_index(struct table *t, const msgpack_object *o, struct error *err)
{
	struct field f = { 0 };
	uint32_t length = 0;

	if (read_values(t, o, &f, &length, err))
		return error_prefix(err, "$index");
	if (length != t->rows)
		return error_set(err, "$index has %u values, not %u", length, t->rows);
	expand_runs(t, &f, length);
	const struct column *c = &f.column;

	if (!c->dict && !c->has_nil && !c->base && c->width <= 2 && t->entries &&
	    !any_code_above(c, t->entries - 1)) {
		t->index = *c;
		return 0;
	}
	uint16_t *index = ARENA_ARRAY(&t->arena, uint16_t, length);

	for (uint32_t row = 0; row < length; row++) {
		uint64_t entry = value_uint_or(column_get(c, row), UINT64_MAX);

		if (entry >= t->entries)
			return error_set(err, "$index names no entry of $table in row %u", row);
		index[row] = (uint16_t)entry;
	}
	table_set_index(t, index, t->entries);
	return 0;
}

static int read_hints(struct table *t, const msgpack_object *hints, struct error *err)
{
	if (check_map(hints, "$hints", err))
		return -1;
	for (uint32_t i = 0; i < hints->via.map.size; i++) {
		const msgpack_object_kv *pair = &hints->via.map.ptr[i];
		struct field *f = table_field(
			t, arena_copy(&t->arena, pair->key.via.str.ptr, pair->key.via.str.size));

		if (f)
			f->hint = hint_from_word(mpack_value(&pair->val, &t->arena));
	}
	return 0;
}

static int read_fields(struct table *t, const msgpack_object *record, struct error *err)
{
	for (uint32_t i = 0; i < record->via.map.size; i++) {
		const msgpack_object_kv *pair = &record->via.map.ptr[i];

		if (key_is(pair, "type") || key_is(pair, "$rows") || key_is(pair, "$cols") ||
		    key_is(pair, "$table") || key_is(pair, "$index") || key_is(pair, "$hints"))
			continue;
		/* A later version must get as far as saying which one it is. */
		if (t->type[0] == '$' && pair->key.via.str.size && pair->key.via.str.ptr[0] == '$')
			continue;
		struct field *f = new_field(t, pair, err);

		if (!f || check_value(&pair->val, err))
			return -1;
		struct value v = mpack_value(&pair->val, &t->arena);

		f->column = column_of_values(&t->arena, &v, 1);
	}
	return 0;
}

static int read_record(struct table *t, const msgpack_object *record, struct error *err)
{
	uint64_t count = 1;

	if (check_map(record, "the record", err))
		return -1;
	const msgpack_object *type = member(record, "type"), *rows = member(record, "$rows");
	const msgpack_object *cols = member(record, "$cols"), *entries = member(record, "$table");
	const msgpack_object *index = member(record, "$index"), *hints = member(record, "$hints");

	if (!type || type->type != MSGPACK_OBJECT_STR ||
	    memchr(type->via.str.ptr, 0, type->via.str.size))
		return error_set(err, "the record has no string 'type'");
	if (rows && read_uint(rows, "$rows", &count, err))
		return -1;
	if (count > TABLE_ROWS_MAX)
		return error_set(err, "it has more than %d rows", TABLE_ROWS_MAX);
	if (!rows && (cols || entries))
		return error_set(err, "it has columns but no $rows");
	if (!entries != !index)
		return error_set(err, "it has only one of $table and $index");

	table_reset(t, "", (uint32_t)count);
	table_set_type(t, arena_copy(&t->arena, type->via.str.ptr, type->via.str.size));
	if (read_fields(t, record, err) || (cols && read_columns(t, cols, false, err)) ||
	    (entries && (read_columns(t, entries, true, err) || read_index(t, index, err))))
		return -1;
	return hints ? read_hints(t, hints, err) : 0;
}

int frame_decode(struct table *t, const uint8_t *record, size_t len, struct error *err)
{
	msgpack_zone zone;
	unsigned depth;

	if (mpack_check(record, len, &depth, err))
		return -1;
	msgpack_object o = mpack_unpack(record, len, &zone);
	int status = read_record(t, &o, err);

	msgpack_zone_destroy(&zone);
	t->frame = status ? NULL : record;
	t->frame_len = len;
	return status;
}
