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

struct reading {
	const struct capture_options *options;
	const struct capture_handler *handler;
	void *arg;

	struct capture_info info;
	VEC(struct capture_unit) units;
	struct tree *tree;
	VEC(struct companion) companions;
	struct findings findings;
	struct arena arena;
	struct capture_store file;  /* the capture, unless it is live or a snapshot */
	struct capture_store spool; /* trace that lies in no file in one plain piece */

	bool begun;
	bool cut; /* the `unfinished` finding is a failure, once the rest is out */
	uint64_t fragments, bytes;
	uint64_t expected_bytes; /* for showing progress; 0 if unknown */
};

/* With kind_only, how much of a stream is looked at. */
enum { READING_KIND_BYTES = 16 << 20 };

/* Refuses the wrong kind of trace, hands over the info, and then the companions. */
int reading_begin(struct reading *r, struct error *err);
int reading_sideband(struct reading *r, const struct sideband *s, struct error *err);
/* Numbers the fragment. */
int reading_fragment(struct reading *r, struct fragment *f, struct error *err);

/* Makes a finding that was just raised the error. Returns -1. */
int reading_stop(const struct finding *f, struct error *err);
/* Raises `unfinished` for input that is shorter than it should be. */
void reading_cut(struct reading *r, uint64_t offset, const char *what);

const char *reading_string(struct reading *r, const char *s);

extern const struct finding_kind NOT_A_CAPTURE, NEWER_FORMAT, EMPTY_TRACE, PAYLOAD_ABSENT,
	UNFINISHED;

/* Calls the handler's `end`, and frees all. Returns the capture's result, given its reader's. */
int reading_end(struct reading *r, int status, struct error *err);
#endif
