/*
 * The bytes of files: those of this host, and copies in a spill of those that came with a capture
 * or from an archive. Any number of them share a few descriptors. Host files are never mapped, so
 * one that shrinks cannot fault.
 */
#ifndef FILES_BLOB_H
#define FILES_BLOB_H
#include "base/buf.h"
#include "base/finding.h"
#include "base/hash.h"
#include "files/store.h"

#include <time.h>

enum { BLOBS_OPEN_MAX = 16, BLOBS_SPILLED_MAX = 1 << 20 };

struct blob {
	const char *name;  /* for messages */
	const char *image; /* the host file that it is or came from; NULL if a capture carried it */
	uint64_t size;
	uint64_t spill_offset; /* UNKNOWN for a host file */
	int spill_fd;
	uint64_t inode;
	struct timespec modified;
	struct elf_facts *facts; /* see elf_facts */
	uint64_t digest;	 /* see blob_digest; 0 until then */
};

/* All zeros is empty. */
struct blobs {
	struct arena arena; /* for whatever lasts as long as the blobs */
	struct keyset paths;
	VEC(struct blob *) of_path;
	struct {
		const struct blob *blob;
		int fd;
	} open[BLOBS_OPEN_MAX];
	unsigned next_to_close;
	struct blob_page *pages;

	struct spill spill;
	size_t spilled;		/* files */
	struct blob *growing;	/* the last of them, until it is finished */
	struct keyset contents; /* of the finished ones */
	VEC(struct blob *) of_contents;
	struct expansion expansion; /* of all that blob_decompress unpacked */

	struct findings unreadable; /* since the last blobs_report */
	bool has_unreadable;
	bool failed; /* the first failure sticks */
	struct error failure;
};

static inline bool blob_is_on_host(const struct blob *b)
{
	return b->spill_offset == UNKNOWN;
}

void blobs_free(struct blobs *set);
/* Notes a failure, which blobs_status then reports. */
void blobs_fail(struct blobs *set, const struct error *why);
int blobs_status(struct blobs *set, struct error *err);
/*
 * Call it when a file or folder could not be opened or read. It goes by errno, which it keeps:
 * absence is no fault, a lack of permission is for blobs_report, and all else is a failure.
 */
void blobs_note_error(struct blobs *set, const char *path);
/* Raises a finding for each place that could not be looked in. */
void blobs_report(struct blobs *set, struct findings *findings);

/* A regular file of this host, the same blob each time. Or NULL with errno set. */
struct blob *blob_on_host(struct blobs *set, const char *path);

/* A file that lies in a spill that outlives the set, as the members of an archive do. */
struct blob *blob_of_store(struct blobs *set, const char *name, const char *image,
			   struct store bytes);
/* Undoes compression on these bytes of a blob. NULL if they have none, or are damaged. */
struct blob *blob_decompress(struct blobs *set, const struct blob *from, uint64_t off,
			     uint64_t len);

/* Starts an empty file. It can grow until the next one starts. */
struct blob *blob_start(struct blobs *set, const char *name, const char *image, struct error *err);
int blob_append(struct blobs *set, const void *bytes, size_t len, struct error *err);
/* It is whole. If an earlier file has the same bytes, the two now share their disk space. */
void blob_finish(struct blobs *set);

/* Returns fewer bytes at the end, and none once the file has changed, which is a failure. */
size_t blob_read(struct blobs *set, const struct blob *b, uint64_t off, void *to, size_t len);
/* The whole of a text file, to be freed. NULL if it is larger than `limit`. */
char *blob_text(struct blobs *set, const struct blob *b, uint64_t limit);

/* A hash of all its bytes, which is odd, and holds for this run only. */
uint64_t blob_digest(struct blobs *set, struct blob *b);

/* A descriptor that is valid until the next call, or -1 if the file has changed. */
int blob_descriptor(struct blobs *set, const struct blob *b);
#endif
