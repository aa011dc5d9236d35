#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static void append_cause(struct error *err, const char *cause)
{
	size_t used = strlen(err->text);

	snprintf(err->text + used, sizeof(err->text) - used, ": %.*s", (int)sizeof(err->text) - 3,
		 cause);
}

int error_set(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->code = ERROR_OTHER;
	*err->finding = 0;
	return -1;
}

int error_errno(struct error *err, const char *format, ...)
{
	const char *cause = strerror(errno);
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->code = ERROR_OTHER;
	*err->finding = 0;
	append_cause(err, cause);
	return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	va_list args;

	if (err->code == ERROR_UPSTREAM)
		return -1;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	append_cause(err, cause.text);
	return -1;
}
