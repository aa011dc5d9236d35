/* Writes values as JSON, by the rules of armtrace-stream(5). */
#ifndef FORMAT_JSON_H
#define FORMAT_JSON_H
#include "table/table.h"

/* Readers that keep numbers as doubles round integers beyond this. */
#define JSON_EXACT_MAX (INT64_C(1) << 53)

/* An absent value is null. */
void json_add_value(struct buf *out, struct value v, enum json_spelling spelling);
/* A string in quotes. Whatever could steer a terminal is escaped; invalid UTF-8 reads \xNN. */
void json_add_string(struct buf *out, const char *bytes, size_t len);
#endif
