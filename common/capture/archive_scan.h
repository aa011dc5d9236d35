/* What an unpacked archive holds: captures, and the files that their code may be in. */
#ifndef CAPTURE_ARCHIVE_SCAN_H
#define CAPTURE_ARCHIVE_SCAN_H
#include "capture/capture_reader.h"

struct contents_capture {
	const char *path; /* of the perf.data, or of snapshot.ini */
	const char *name; /* the same, or the folder that is the capture */
	bool snapshot, packed;
};

/* All zeros is empty. The strings last as long as both it and the tree. */
struct contents {
	VEC(struct contents_capture) captures;
	VEC(const char *) code;
	struct arena arena;
};

/* Also unpacks archives within the archive, one level deep, as `perf archive --all` has one. */
int contents_list(struct contents *c, struct tree *tree, struct error *err);
void contents_free(struct contents *c);

/* Gives the reading its companions, named as seen from the capture. */
void contents_accompany(const struct contents *c, const struct contents_capture *capture,
			struct reading *r);
#endif
