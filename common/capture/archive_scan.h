/* What an unpacked archive holds: captures, and the files that their code may be in. */
#ifndef CAPTURE_ARCHIVE_SCAN_H
#define CAPTURE_ARCHIVE_SCAN_H
#include "capture/capture_reader.h"

struct archive_scan_capture {
	const char *path; /* of the perf.data, or of snapshot.ini */
	const char *name; /* the same, or the folder that is the capture */
	bool snapshot, packed;
};

/* All zeros is empty. The strings last as long as both it and the tree. */
struct archive_scan {
	VEC(struct archive_scan_capture) captures;
	VEC(const char *) code;
	struct arena arena;
};

/* Also unpacks archives within the archive, one level deep, as `perf archive --all` has one. */
int archive_scan_list(struct archive_scan *c, struct tree *tree, struct error *err);
void archive_scan_free(struct archive_scan *c);

/* Gives the reading its companions, named as seen from the capture. */
void archive_scan_accompany(const struct archive_scan *c,
			    const struct archive_scan_capture *capture, struct capture_reader *r);
#endif
