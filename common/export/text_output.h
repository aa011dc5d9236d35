/* Text on its way to a descriptor. After a failed write the rest is dropped. */
#ifndef EXPORT_TEXT_OUTPUT_H
#define EXPORT_TEXT_OUTPUT_H
#include "base/buf.h"
#include "base/file.h"

#include <errno.h>

struct text_output {
	struct buf text; /* add to this */
	int fd;
	const char *name; /* for messages */
	int failure;	  /* an errno */
};

static inline struct text_output text_output_to(int fd, const char *name)
{
	return (struct text_output){ .fd = fd, .name = name };
}

static inline void text_output_flush(struct text_output *o)
{
	if (!o->failure && file_write(o->fd, o->text.at, o->text.len))
		o->failure = errno;
	o->text.len = 0;
}

/* Call it after each line: it writes once enough has gathered. */
static inline void text_output_drain(struct text_output *o)
{
	if (UNLIKELY(o->text.len >= 64 << 10))
		text_output_flush(o);
}

/* Writes the rest, and tells of any failure. The descriptor stays open. */
static inline int text_output_finish(struct text_output *o, struct error *err)
{
	text_output_flush(o);
	buf_free(&o->text);
	errno = o->failure;
	return o->failure ? error_errno(err, "%s", o->name) : 0;
}
#endif
