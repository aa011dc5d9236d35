/* Keeps a result from replacing a capture, which may be impossible to record again. */
#ifndef CAPTURE_OUTPUT_GUARD_H
#define CAPTURE_OUTPUT_GUARD_H
#include "base/error.h"

/*
 * Fails if `path` is one of `inputs`, by whatever name or link, or a file that may be a capture or
 * a part of one. A bare buffer has no signature, so every file counts that is neither text nor from
 * gzip_writer; that covers compressed captures, archives and binaries too.
 *
 * `inputs` ends in NULL. An empty list, or "-" in it, means standard input. `path` may be NULL or
 * "-", and a folder always passes: ask about each file that is to go into it.
 */
int output_guard(const char *path, char *const *inputs, struct error *err);

/* Fails if `path` is one further input: a file's name, or the FILE[@ADDR] of --image. */
int output_guard_input(const char *path, const char *input, struct error *err);
#endif
