#include "stream/jsonl.h"

#include "base/text.h"

#include <errno.h>
#include <json-c/json.h>
#include <math.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define JSON_SPACE " \t\r\n"

/* json-c takes up to a kilobyte for each value that it parses. */
enum { VALUES_MAX = 100000, INT64_DIGITS = 19 };

struct jsonl {
	struct json_tokener *tokener;
	struct json_object *object; /* the table borrows its names and strings */
	struct buf line;
	uint64_t line_number;
};

struct jsonl *jsonl_new(void)
{
	struct jsonl *j = xcalloc(1, sizeof(*j));

	/* json-c counts two more levels: the innermost value, and an $int or $bin around it. */
	j->tokener = json_tokener_new_ex(STREAM_DEPTH_MAX + 2);
	if (!j->tokener)
		out_of_memory();
	return j;
}

void jsonl_free(struct jsonl *j)
{
	json_object_put(j->object);
	json_tokener_free(j->tokener);
	buf_free(&j->line);
	free(j);
}

bool jsonl_may_start(uint8_t first)
{
	/* The last two start UTF-16, which is then refused by name. */
	return first && strchr(JSON_SPACE "{[\xef\xfe\xff", first);
}

static struct value text_of(struct json_object *o)
{
	return value_text(json_object_get_string(o), (size_t)json_object_get_string_len(o));
}

static int unbox_integer(const char *text, struct value *v, struct error *err)
{
	bool negative = *text == '-';
	uint64_t n;

	if (!text_to_u64(text + negative, &n) || (negative && n > (uint64_t)INT64_MAX + 1))
		return error_set(err, "'%.40s' is not an integer of 64 bits", text);
	*v = negative ? value_int((int64_t)-n) : value_uint(n);
	return 0;
}

static int unbox_bin(struct value hex, struct value *v, struct arena *arena, struct error *err)
{
	uint8_t *bytes = arena_zero(arena, hex.len / 2 + 1);

	if (hex.len % 2 || strspn(hex.s, "0123456789abcdefABCDEF") != hex.len)
		return error_set(err, "a $bin must be pairs of hex digits");
	for (size_t i = 0; i < hex.len; i++)
		bytes[i / 2] =
			(uint8_t)(bytes[i / 2] << 4 | ((hex.s[i] & 15) + (hex.s[i] > '9' ? 9 : 0)));
	*v = value_bin(bytes, hex.len / 2);
	return 0;
}

/* The string in {key: string}, or NULL if the object is anything else. */
static struct json_object *boxed(struct json_object *o, const char *key)
{
	struct json_object *inner = json_object_object_get(o, key);

	return json_object_object_length(o) == 1 && json_object_is_type(inner, json_type_string)
		       ? inner
		       : NULL;
}

static int convert(struct json_object *o, unsigned depth, struct value *v, struct arena *arena,
		   struct error *err);

static int convert_nested(struct json_object *o, unsigned depth, struct value *v,
			  struct arena *arena, struct error *err)
{
	bool is_map = json_object_is_type(o, json_type_object);
	size_t count = is_map ? (size_t)json_object_object_length(o) : json_object_array_length(o);
	struct value *items = ARENA_ARRAY(arena, struct value, count << is_map), *item = items;
	struct json_object_iter member;

	if (depth > STREAM_DEPTH_MAX)
		return error_set(err, "it nests more than %d deep", STREAM_DEPTH_MAX);
	if (!is_map) {
		for (size_t i = 0; i < count; i++)
			if (convert(json_object_array_get_idx(o, i), depth + 1, item++, arena, err))
				return -1;
		*v = value_array(items, count, arena);
		return 0;
	}
	json_object_object_foreachC(o, member)
	{
		*item = value_string(member.key);
		if (item->kind != VALUE_STR)
			return error_set(err, "a key is not UTF-8");
		if (convert(member.val, depth + 1, item + 1, arena, err))
			return -1;
		item += 2;
	}
	*v = value_map(items, count, arena);
	return 0;
}

static int refuse_large_number(struct error *err)
{
	return error_set(err, "the number is too large to be read exactly: "
			      "write {\"$int\": \"decimal\"}, or a float");
}

/* `depth` is the level that the value has if it is an array or a map. */
static int convert(struct json_object *o, unsigned depth, struct value *v, struct arena *arena,
		   struct error *err)
{
	switch (json_object_get_type(o)) {
	case json_type_null:
		*v = value_absent();
		return 0;
	case json_type_boolean:
		*v = value_bool(json_object_get_boolean(o));
		return 0;
	case json_type_double:
		*v = value_float(json_object_get_double(o));
		return isfinite(v->f) ? 0 : error_set(err, "the number is not finite");
	case json_type_int:
		*v = json_object_get_int64(o) < 0 ? value_int(json_object_get_int64(o))
						  : value_uint(json_object_get_uint64(o));
		/* Before 0.19, json-c gives these two for every number beyond them too. */
		if (v->kind == VALUE_INT ? v->i == INT64_MIN : v->u == UINT64_MAX)
			return refuse_large_number(err);
		return 0;
	case json_type_string:
		*v = text_of(o);
		return 0;
	case json_type_object:
		if (boxed(o, "$int"))
			return unbox_integer(json_object_get_string(boxed(o, "$int")), v, err);
		if (boxed(o, "$bin"))
			return unbox_bin(text_of(boxed(o, "$bin")), v, arena, err);
		break;
	case json_type_array:
		break;
	}
	return convert_nested(o, depth, v, arena, err);
}

/* Undoes a field's spelling of numbers, such as "0x1f". Any other value stays as it is. */
static struct value number_from_string(struct value v, enum json_spelling spelling)
{
	uint64_t n;

	if (v.kind != VALUE_STR || spelling == JSON_NUMBER || strlen(v.s) != v.len)
		return v;
	bool hex = v.s[0] == '0' && (v.s[1] == 'x' || v.s[1] == 'X');

	return hex == (spelling == JSON_HEX_STRING) && text_to_u64(v.s, &n) ? value_uint(n) : v;
}

static int add_field(struct table *t, const char *name, struct json_object *o,
		     struct json_object *hints, struct error *err)
{
	struct json_object *word = json_object_object_get(hints, name);
	enum hint hint =
		json_object_is_type(word, json_type_string) ? hint_from_word(text_of(word)) : 0;
	struct value v = value_absent();

	if (name[0] == '$')
		return error_set(err, "the key '%.100s' is not part of JSON Lines", name);
	if (!text_is_utf8(name, strlen(name)))
		return error_set(err, "a key is not UTF-8");
	if (t->field_count == TABLE_FIELDS_MAX)
		return error_set(err, "it has more than %d fields", TABLE_FIELDS_MAX);
	if (convert(o, 2, &v, &t->arena, err))
		return error_prefix(err, "field '%.100s'", name);
	hint = hint ? hint : hint_of_name(name);
	table_set(t, name, number_from_string(v, json_spelling_of(name, hint)))->hint = hint;
	return 0;
}

static int fill_table(struct table *t, struct json_object *o, struct error *err)
{
	struct json_object *type = json_object_object_get(o, "type");
	struct json_object *hints = json_object_object_get(o, "$hints");
	struct json_object_iter member;

	if (!json_object_is_type(type, json_type_string) || text_of(type).kind != VALUE_STR ||
	    text_of(type).len != strlen(text_of(type).s))
		return error_set(err, "the object needs a \"type\" that is a string");
	if (hints && !json_object_is_type(hints, json_type_object))
		return error_set(err, "$hints must be an object");
	table_reset(t, json_object_get_string(type), 1);
	json_object_object_foreachC(o, member)
	{
		if (!streq(member.key, "type") && !streq(member.key, "$hints") &&
		    add_field(t, member.key, member.val, hints, err))
			return -1;
	}
	return 0;
}

/* An upper bound: commas and brackets in strings count too. */
static size_t values_in(const char *text)
{
	size_t count = 0;

	for (; (text = strpbrk(text, ",[{")); text++)
		count++;
	return count;
}

/* json-c would cut such a key short, and so give its value to another field. */
static bool has_nul_in_key(const char *text)
{
	bool nul = false;

	if (!strstr(text, "\\u0000"))
		return false;
	for (; *text; text++) {
		if (*text == '\\' && text[1]) {
			nul |= starts_with(++text, "u0000");
		} else if (*text == '"') {
			if (nul && text[1 + strspn(text + 1, JSON_SPACE)] == ':')
				return true;
			nul = false;
		}
	}
	return false;
}

static enum json_tokener_error parse(struct jsonl *j, const char *text, size_t len, int flags)
{
	json_object_put(j->object);
	json_tokener_reset(j->tokener);
	json_tokener_set_flags(j->tokener, flags);
	errno = 0;
	j->object = json_tokener_parse_ex(j->tokener, text, (int)len);
	/* json-c has no code for this, and may just leave a value out. */
	if (errno == ENOMEM)
		out_of_memory();
	return json_tokener_get_error(j->tokener);
}

/*
 * Where char is signed, json-c 0.18 in strict mode takes every byte beyond ASCII for a control
 * character. Then a copy without those bytes is checked strictly, and the line is read leniently.
 */
static enum json_tokener_error parse_strictly(struct jsonl *j, const char *text, size_t len)
{
	enum json_tokener_error status = parse(j, text, len, JSON_TOKENER_STRICT);

	if (status != json_tokener_error_parse_string ||
	    (uint8_t)text[json_tokener_get_parse_end(j->tokener)] < 0x80)
		return status;
	char *ascii = xstrdup(text);

	for (char *c = ascii; *c; c++)
		if ((uint8_t)*c >= 0x80)
			*c = '?';
	status = parse(j, ascii, len, JSON_TOKENER_STRICT);
	free(ascii);
	return status == json_tokener_success ? parse(j, text, len, 0) : status;
}

static int parse_line(struct jsonl *j, const char *text, size_t len, struct table *t,
		      struct error *err)
{
	if (strlen(text) != len)
		return error_set(err, "it holds a NUL byte; JSON Lines must be UTF-8");
	if (has_nul_in_key(text))
		return error_set(err, "a key holds a NUL character");
	if (text[strspn(text, JSON_SPACE)] != '{')
		return error_set(err, "each line must be one JSON object; "
				      "jq -c '.[]' makes such lines of an array");
	if (len > VALUES_MAX && values_in(text) > VALUES_MAX)
		return error_set(err, "it has more than %d commas and brackets", VALUES_MAX);
	enum json_tokener_error status = parse_strictly(j, text, len);
	size_t end = json_tokener_get_parse_end(j->tokener);

	if (status == json_tokener_continue)
		return error_set(err, "the object does not end on this line: it is cut short, "
				      "or needs jq -c");
	if (status == json_tokener_error_parse_number && end >= INT64_DIGITS &&
	    strspn(text + end - INT64_DIGITS, "0123456789") == INT64_DIGITS)
		return refuse_large_number(err);
	if (status != json_tokener_success)
		return error_set(err, "column %zu: bad JSON: %s", end + 1,
				 json_tokener_error_desc(status));
	return fill_table(t, j->object, err);
}

/* Leaves the line empty at the end of the input. */
static int read_line(struct jsonl *j, struct input *in, struct error *err)
{
	const uint8_t *bytes, *end = NULL;
	ssize_t have = 0;

	j->line.len = 0;
	while (!end && (have = input_peek(in, 1, &bytes, err)) > 0) {
		end = memchr(bytes, '\n', (size_t)have);
		size_t len = end ? (size_t)(end + 1 - bytes) : (size_t)have;

		if (j->line.len + len > JSONL_LINE_MAX)
			return error_set(err, "it is longer than %d MiB", JSONL_LINE_MAX >> 20);
		buf_add(&j->line, bytes, len);
		input_skip(in, len);
	}
	return have < 0 ? -1 : 0;
}

enum read_event jsonl_next(struct jsonl *j, struct reader *r, struct table *t, struct error *err)
{
	if (!input_offset(r->in))
		j->line_number = 0;
	for (;;) {
		j->line_number++;
		if (read_line(j, r->in, err))
			break;
		if (!j->line.len)
			return reader_finish(r, err);
		const char *text = buf_string(&j->line);
		size_t mark = starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

		if (mark + strspn(text + mark, JSON_SPACE) == j->line.len)
			continue;
		if (parse_line(j, text + mark, j->line.len - mark, t, err))
			break;
		return reader_classify(r, t, err);
	}
	error_prefix(err, "%s: line %" PRIu64, input_name(r->in), j->line_number);
	return READ_FAILED;
}
