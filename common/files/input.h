/* The bytes of a file or of standard input, in order, with zstd undone unasked. */
#ifndef FILES_INPUT_H
#define FILES_INPUT_H
#include "files/expansion.h"

#include <sys/types.h>

/* The largest zstd window, as a power of two: the most that `zstd --long` can ask for. */
enum { INPUT_WINDOW_LOG_MAX = 31 };

struct input;

/* NULL and "-" mean standard input. Nothing is read yet. */
struct input *input_open(const char *path, struct error *err);
/* Takes over the descriptor, and reads from where it stands. */
struct input *input_from_fd(int fd, const char *name);
/* The bytes must outlive the input. */
struct input *input_from_memory(const void *bytes, size_t len, const char *name);
void input_close(struct input *in);

/* The path, or "standard input". */
const char *input_name(const struct input *in);

/*
 * Waits until `want` bytes lie side by side at `*bytes`, and returns how many do: maybe more, and
 * fewer only at the end. They stay valid until the next peek or read. Returns -1 on a read error.
 */
ssize_t input_peek(struct input *in, size_t want, const uint8_t **bytes, struct error *err);
/* Steps over bytes that a peek has shown. */
void input_skip(struct input *in, size_t n);
/* Copies `len` bytes, or fewer at the end. Returns how many, or -1. */
ssize_t input_read(struct input *in, void *to, size_t len, struct error *err);
/* How many bytes were skipped or read, counted after decompression. */
uint64_t input_offset(const struct input *in);

/*
 * Compressed data that is cut or damaged just ends early, so that all before it can be used.
 * At the end this says what was wrong and where, or is NULL.
 */
const char *input_damage(const struct input *in);

/*
 * After the first peek: a descriptor whose file offsets are this input's offsets, or -1 if the
 * input is a pipe or compressed. It closes with the input.
 */
int input_seekable(const struct input *in, uint64_t *size);

/*
 * Before the first peek: bounds what zstd may give, which is otherwise free. An input that lies
 * inside another goes on that one's account; with NULL it opens its own.
 */
void input_limit_expansion(struct input *in, struct expansion *outer);
/* That account, or NULL. */
struct expansion *input_expansion(const struct input *in);

/* Calls `stalled` before a wait for more bytes, at most ten times a second: the time to flush. */
void input_on_stall(struct input *in, void (*stalled)(void *arg), void *arg);
/* Shows progress through a regular file as it is read. */
void input_show_progress(struct input *in);
#endif
