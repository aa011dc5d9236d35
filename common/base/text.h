/* Text that comes from outside: numbers that users type, and names that cannot be trusted. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H
#include "base/buf.h"

/* A whole string as a decimal or 0x number. A leading zero does not mean octal. */
bool text_to_u64(const char *text, uint64_t *number);

bool text_is_utf8(const void *bytes, size_t len);

/*
 * Appends bytes so that they stay on one line and cannot steer a terminal: control characters,
 * bidirectional overrides and invalid UTF-8 become \xNN.
 */
void text_add_printable(struct buf *out, const void *bytes, size_t len);

/* The same for a line of source, whose tabs become spaces. */
void text_add_source(struct buf *out, const char *line, size_t len);

/* Appends a word so that a shell reads it back as it is. */
void text_add_shell_word(struct buf *out, const char *word);

/* Appends two lower-case hex digits for each byte. */
void text_add_hex(struct buf *out, const void *bytes, size_t len);
#endif
