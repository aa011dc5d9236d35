/* Findings as messages: in full for a log, and in two lines for each cause on a terminal. */
#ifndef TOOL_FINDING_MESSAGES_H
#define TOOL_FINDING_MESSAGES_H
#include "base/finding.h"
#include "format/terminal.h"

static inline enum colour severity_colour(enum severity severity)
{
	return severity >= SEVERITY_LOSS   ? COLOUR_BAD
	       : severity == SEVERITY_SKEW ? COLOUR_NOTABLE
					   : COLOUR_HEADING;
}

/*
 * Prints the findings of a sorted set, but for those with FINDING_PRINT_NEVER. `are_in_info` says
 * that trace-info would list them too.
 */
void findings_print(const struct findings *set, bool are_in_info);
/*
 * Reads back a line that was printed for a log, so that its finding can be printed anew. The first
 * path in it becomes the source. False if the line is some other message.
 */
bool findings_take_message(struct findings *set, const char *line);
#endif
