/* The readable line of each record type. Private to stream/render. */
#ifndef FORMAT_TEXT_H
#define FORMAT_TEXT_H
#include "format/line.h"

/* Gives a line that was just started its parts. */
void render_text_parts(struct line *l);
#endif
