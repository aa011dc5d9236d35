/* For the targets that read captures: a handler that checks what the input layer promises. */
#ifndef FUZZ_CAPTURED_H
#define FUZZ_CAPTURED_H
#include "base/file.h"
#include "capture/capture.h"
#include "stream/account.h"
#include "stream/context.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct captured {
	struct buf frames;
	struct writer *out;
	bool begun;
	uint64_t fragments;
};

static inline void require(bool holds)
{
	if (!holds)
		abort();
}

static inline int captured_begin(void *arg, const struct capture_info *info, struct error *err)
{
	struct captured *c = arg;

	require(!c->begun && info->format && info->trace != CAPTURE_ANY);
	c->begun = true;
	account_write_capture(c->out, info);
	return writer_status(c->out, err);
}

static inline int captured_sideband(void *arg, const struct sideband *s, struct error *err)
{
	struct captured *c = arg;

	require(c->begun);
	context_write(c->out, s);
	c->frames.len = 0;
	return writer_status(c->out, err);
}

static inline int captured_fragment(void *arg, const struct fragment *f, struct error *err)
{
	struct captured *c = arg;
	uint8_t byte;

	require(c->begun && f->number == c->fragments++ && f->buffer < CAPTURE_CPUS_MAX);
	require(!f->size || (!fragment_read(f, 0, &byte, 1, err) &&
			     !fragment_read(f, f->size - 1, &byte, 1, err)));
	return 0;
}

static inline int captured_end(void *arg, struct findings *findings, const struct error *failure,
			       struct error *err)
{
	struct captured *c = arg;
	const struct finding *worst = findings_worst(findings);

	(void)err;
	/* No capture gives nothing without a reason, and a stop is a failure. */
	require(failure ? *failure->text : c->begun && (!worst || worst->severity < SEVERITY_STOP));
	writer_free(c->out);
	buf_free(&c->frames);
	*c = (struct captured){ 0 };
	c->out = writer_to_memory(&c->frames);
	return 0;
}

static const struct capture_handler captured_handler = {
	.begin = captured_begin,
	.sideband = captured_sideband,
	.fragment = captured_fragment,
	.end = captured_end,
};

/* Reads the capture behind a descriptor, and closes that. */
static inline void read_captured(int fd, const struct capture_options *options)
{
	char path[32];
	struct captured c = { 0 };
	struct error err;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	c.out = writer_to_memory(&c.frames);
	capture_read((char *[]){ path, NULL }, options, &captured_handler, &c, &err);
	writer_free(c.out);
	close(fd);
}

static inline int file_holding(const uint8_t *data, size_t size)
{
	int fd = memfd_create("capture", 0);

	require(fd >= 0 && !file_write(fd, data, size));
	return fd;
}
#endif
