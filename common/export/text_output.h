/* Text on its way to standard output. All zeros is empty. After a failed write it is dropped. */
#ifndef EXPORT_TEXT_OUTPUT_H
#define EXPORT_TEXT_OUTPUT_H
#include "base/buf.h"
#include "base/error.h"

struct output {
	struct buf text;
	int failure; /* an errno */
};

/* Call it after each line: it writes once enough has gathered. */
void output_drain(struct output *o);
int output_close(struct output *o, struct error *err);
#endif
