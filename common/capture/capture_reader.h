/* One capture on its way to the handler: what the readers of all formats share. */
#ifndef CAPTURE_CAPTURE_READER_H
#define CAPTURE_CAPTURE_READER_H
#include "capture/capture.h"
#include "files/tree.h"

/* A file that came with the capture. */
struct companion {
	const char *path; /* in the tree */
	const char *name; /* relative to the capture */
};

struct capture_reader {
	const struct capture_options *options;
	const struct capture_handler *handler;
	void *arg;

	struct capture_info info;
	VEC(struct capture_unit) units;
	struct tree *tree;
	VEC(struct companion) companions;
	struct findings findings;
	struct arena arena;
	struct store file;  /* the capture, unless it is live or a snapshot */
	struct store spool; /* trace that lies in no file in one plain piece */

	bool begun;
	bool cut; /* the `unfinished` finding is a failure, once the rest is out */
	uint64_t fragments, bytes;
	uint64_t expected_bytes; /* for showing progress; 0 if unknown */
};

/* With kind_only, how much of a stream is looked at. */
enum { CAPTURE_KIND_BYTES = 16 << 20 };

/* Refuses the wrong kind of trace, hands over the info, and then the companions. */
int capture_reader_begin(struct capture_reader *r, struct error *err);
int capture_reader_sideband(struct capture_reader *r, const struct sideband *s, struct error *err);
/* Numbers the fragment. */
int capture_reader_fragment(struct capture_reader *r, struct fragment *f, struct error *err);

/* Makes a finding that was just raised the error. Returns -1. */
int capture_reader_stop(const struct finding *f, struct error *err);
/* Raises `unfinished` for input that is shorter than it should be. */
void capture_reader_cut(struct capture_reader *r, uint64_t offset, const char *what);

const char *capture_reader_string(struct capture_reader *r, const char *s);

/* Calls the handler's `end`, and frees all. Returns the capture's result, given its reader's. */
int capture_reader_end(struct capture_reader *r, int status, struct error *err);
#endif
