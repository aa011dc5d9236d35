#include "export/text_output.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

enum { WRITE_BYTES = 64 << 10 };

static void flush(struct output *o)
{
	if (!o->failure && file_write(STDOUT_FILENO, o->text.at, o->text.len))
		o->failure = errno;
	o->text.len = 0;
}

void output_drain(struct output *o)
{
	if (o->text.len >= WRITE_BYTES)
		flush(o);
}

int output_close(struct output *o, struct error *err)
{
	flush(o);
	buf_free(&o->text);
	errno = o->failure;
	return o->failure ? error_errno(err, "standard output") : 0;
}
