/* Pieces of the text report. Whatever came from a capture goes through these, to be printable. */
#ifndef TRACE_INFO_TEXT_LAYOUT_H
#define TRACE_INFO_TEXT_LAYOUT_H
#include "capture_summary.h"

/* A line with its label in the margin. Empty text gives no line. Empties `text`. */
void layout_line(struct buf *out, const char *label, struct buf *text);
/* Starts a further item of a list. */
void layout_comma(struct buf *text);
/* Appends a value: hex by its hint, and a dash if absent. */
void layout_value(struct buf *text, struct value v, enum hint hint);
/* Appends the words as a shell would need them. */
void layout_command(struct buf *text, const struct string_list *words);

/* The lines on how the capture was made: its format, command, units, options and filters. */
void show_setup(struct buf *out, struct capture_summary *d, bool all);
#endif
