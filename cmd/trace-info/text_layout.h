/* Pieces of the text report. Whatever came from a capture goes through these, to be printable. */
#ifndef TRACE_INFO_TEXT_LAYOUT_H
#define TRACE_INFO_TEXT_LAYOUT_H
#include "capture_summary.h"

#include "format/terminal.h"

/* The characters that fit beside the margin, which is SIZE_MAX but on a terminal. */
size_t layout_room(void);

/* A line with its label in the margin. Empty text gives no line. Empties `text`. */
void layout_line(struct buf *out, const char *label, struct buf *text);
void layout_coloured(struct buf *out, const char *label, struct buf *text, enum colour colour);
/* "name: remark", either of which may be shortened. The colour is the remark's. Empties both. */
void layout_file(struct buf *out, struct buf *name, struct buf *remark, enum colour colour);
/* Starts a further item of a list. */
void layout_comma(struct buf *text);
/* Appends a value: hex by its hint, and a dash if absent. */
void layout_value(struct buf *text, struct value v, enum hint hint);
/* The words as a shell would need them, even if they are folded. `comment` may be NULL. */
void layout_command(struct buf *out, const char *label, const struct string_list *words,
		    const char *comment);

/* The lines on how the capture was made: its format, command, units, options and filters. */
void show_setup(struct buf *out, struct capture_summary *d, bool all);
#endif
