/* Writes values as JSON, by the rules of armtrace-stream(5). stream/jsonl.h reads them back. */
#ifndef FORMAT_JSON_H
#define FORMAT_JSON_H
#include "table/table.h"

/* Readers that keep numbers as doubles round integers beyond this. */
#define JSON_EXACT_MAX (INT64_C(1) << 53)

/* How a field's unsigned integers are spelled. */
enum json_spelling {
	JSON_NUMBER, /* or {"$int": ...} where a double would round it */
	JSON_HEX_STRING,
	JSON_DECIMAL_STRING,
};

enum json_spelling json_spelling_of(const char *name, enum hint hint);

/* An absent value is null. */
void json_add_value(struct buf *out, struct value v, enum json_spelling spelling);
/* A string in quotes. Whatever could steer a terminal is escaped; invalid UTF-8 reads \xNN. */
void json_add_string(struct buf *out, const char *bytes, size_t len);
#endif
