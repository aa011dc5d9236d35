/* Why a call failed: a code to act on, and a sentence on what, where and what to do. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H
#include "base/util.h"

enum error_code {
	ERROR_OTHER,
	ERROR_UNKNOWN_FORMAT, /* the bytes are not of the kind that was tried; another may fit */
	ERROR_UPSTREAM,	      /* an earlier stage wrote the text, so it travels on unchanged */
	ERROR_KNOCK_ON,	      /* it follows from an earlier stage's failure or death */
};

struct error {
	enum error_code code;
	char finding[32]; /* the code of the finding that the text spells out, or empty */
	char text[2048];
};

/* All return -1. The first two give the code ERROR_OTHER. */
int error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Appends ": " and errno's text. */
int error_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Puts a place and ": " before the text that is there, and keeps the code. */
int error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
#endif
