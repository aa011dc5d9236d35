/* The bytes of a file or of standard input, in order, with any zstd compression undone. */
#ifndef FILES_INPUT_H
#define FILES_INPUT_H
#include "files/store.h"

#include <sys/types.h>

struct input;

/* NULL and "-" mean standard input. Nothing is read yet. */
struct input *input_open(const char *path, struct error *err);
/* Takes over the descriptor, and reads from where it stands. */
struct input *input_from_fd(int fd, const char *name);
/* The bytes must outlive the input. */
struct input *input_from_memory(const void *bytes, size_t len, const char *name);
/* The store must stay open, and its limit on expansion applies. Errors omit the name. */
struct input *input_from_store(struct store file, const char *name);
void input_close(struct input *in);

/* The path, or "standard input". */
const char *input_name(const struct input *in);
/* Leaves the name out of errors, for a caller that adds its own. */
void input_omit_name(struct input *in);

/*
 * Waits until `want` bytes lie side by side at `*bytes`, and returns how many do: maybe more, and
 * fewer only at the end. They stay valid until the next peek. Returns -1 on a read error.
 */
ssize_t input_peek(struct input *in, size_t want, const uint8_t **bytes, struct error *err);
/* Steps over bytes that a peek has shown. */
void input_skip(struct input *in, size_t n);
/* How many bytes were skipped, counted after decompression. */
uint64_t input_offset(const struct input *in);

/*
 * Compressed data that is cut or damaged just ends early, so that all before it can be used.
 * At the end this says what was wrong and where, or is NULL.
 */
const char *input_damage(const struct input *in);

/* Another decompression, which makes an input's bytes from those that it gave before. */
struct input_layer {
	/* Returns how many bytes it gave, 0 at the end, or -1. */
	ssize_t (*read)(struct input_layer *layer, void *to, size_t room, struct error *err);
	void (*close)(struct input_layer *layer);
	struct input *packed; /* set by input_add_layer */
	char *damage;	      /* set by the layer, as for input_damage; the input frees it */
};

/* For input that was only peeked at. */
void input_add_layer(struct input *in, struct input_layer *layer);

/* After the first peek. */
bool input_is_compressed(const struct input *in);
bool input_is_pipe(const struct input *in);
/* False for a pipe and for compressed input. Else `file` borrows the input's bytes. */
bool input_seekable(const struct input *in, struct store *file);
/* Only for input that is seekable. Returns -1 if the offset is absurd. */
int input_seek(struct input *in, uint64_t offset);

/* Appends `most` bytes to a spill, or fewer if the input ends. */
int input_spill(struct input *in, uint64_t most, struct spill *to, struct error *err);
/* For input that was only peeked at: its own file if that can seek, else a copy. */
int input_to_store(struct input *in, uint64_t most, struct store *to, struct error *err);

/* Before the first peek: counts the input as packed bytes, and what zstd gives as unpacked. */
void input_limit_expansion(struct input *in, struct expansion *expansion);
/* NULL if there is no limit. */
struct expansion *input_expansion(const struct input *in);

/* Calls `stalled` before a wait for more bytes, at most ten times a second: the time to flush. */
void input_on_stall(struct input *in, void (*stalled)(void *arg), void *arg);
/* Shows progress through a regular file as it is read. */
void input_show_progress(struct input *in);

static inline bool input_has_magic(const uint8_t *bytes, size_t len, const char *magic)
{
	return len >= strlen(magic) && !memcmp(bytes, magic, strlen(magic));
}
#endif
