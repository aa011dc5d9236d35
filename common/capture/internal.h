/* What the readers of all formats share. */
#ifndef CAPTURE_INTERNAL_H
#define CAPTURE_INTERNAL_H
#include "base/path.h"
#include "capture/capture.h"
#include "capture/code_index.h"
#include "files/decompress.h"
#include "files/unpack.h"

enum {
	CAPTURE_PROBE_BYTES = 512,	 /* enough to tell any format */
	CAPTURE_PIECE_BYTES = 256 << 10, /* of a file in one `memory` record */
	CAPTURE_KIND_BYTES = 16 << 20,	 /* with kind_only, how much of a stream is looked at */
};

/* One call of capture_read. */
struct capture_run {
	const struct capture_options *options;
	const struct capture_handler *handler;
	void *arg;
	bool several;	   /* operands, or files in a folder */
	uint64_t captures; /* that have ended, well or not */
	bool failed;
	struct error first;
};

/* A file that came with the capture. */
struct capture_companion {
	const char *path; /* in the tree */
	const char *name; /* relative to the capture */
};

/* One capture on its way to the handler. */
struct capture_reader {
	struct capture_run *run;
	const struct capture_options *options;
	const struct tree *tree; /* the folder or archive that it lies in, or NULL */
	const char *main_file;	 /* its path in the tree */
	struct code_index *code; /* of an archive, or NULL */
	size_t own_len,
		around_len; /* the two folders of `main_file` from which its files are named */

	struct capture_info info;
	VEC(struct capture_unit) units;
	VEC(struct capture_companion) companions; /* those that its format names */
	struct keyset sent;			  /* the names of all that have gone out */
	struct findings findings;
	struct arena arena;
	struct store file;  /* set by capture_reader_load */
	struct spill spill; /* trace that lies in no file in one plain piece */

	bool begun;
	bool cut;	       /* the `unfinished` finding is a failure, once the rest is out */
	bool error_names_path; /* so capture_reader_end must not add it */
	uint64_t fragments, bytes;
	uint64_t expected_bytes; /* for showing progress; 0 if unknown */
};

/* A format is a file that defines one of these, and a row in the table in formats.c. */
struct capture_format {
	const char *name; /* for messages */
	/* Whether a file is of this format. `base` is its name if it lies in a tree, else "". */
	bool (*probe)(const char *base, const uint8_t *bytes, size_t len);
	/* `in` is that file, which has only been peeked at. */
	int (*read)(struct capture_reader *r, struct input *in, struct error *err);

	/* If a capture can be a folder: the names that its main file may have. */
	const char *main_files[3];
	/* What lies beside a main file, where its name alone does not tell that it is one. */
	const char *sibling;
};

/* formats.c */

extern const struct capture_format perfdata_format, snapshot_format;

/* The format that takes this file, or NULL. */
const struct capture_format *capture_format_of(const char *base, const uint8_t *bytes, size_t len);
/*
 * Undoes any compression, and shows as many bytes as tell the format. It does not wait for more of
 * a bare buffer that is live.
 */
ssize_t capture_format_glance(const struct capture_options *options, struct input *in,
			      const uint8_t **bytes, struct error *err);
/* Reads the input by its format, or explains why it has none. */
int capture_format_read(struct capture_reader *r, struct input *in, struct error *err);
/* The name of the main file that a folder holds, or NULL. */
const char *capture_format_find_main(const struct tree *folder);
/* The format whose captures are folders with a main file of this name, or NULL. */
const struct capture_format *capture_format_of_main(const char *base);

enum capture_content {
	CAPTURE_CONTENT_UNREADABLE,
	CAPTURE_CONTENT_CAPTURE,
	CAPTURE_CONTENT_ARCHIVE,
	CAPTURE_CONTENT_CODE, /* a binary, or a list of symbols */
	CAPTURE_CONTENT_OTHER,
};

/* What a file in a folder or archive is. If it may hold a capture but cannot be read, says why. */
enum capture_content capture_content_of(const char *base, struct input *in, struct error *why);

/* capture.c: reads an operand, or a file that was found in a folder. */
void capture_path_read(struct capture_run *run, const char *path, bool in_folder);

/* folder.c: returns false if the path is neither a folder nor the main file of one. */
bool capture_folder_read(struct capture_run *run, const char *path);

/*
 * archive.c: reads each capture in an archive. If it is no archive, `otherwise` says why. With
 * NULL, one that holds no capture is passed over.
 */
void capture_archive_read(struct capture_run *run, struct input *in, const char *otherwise);

/* explain.c: for a file that is no capture, sentences on what it seems to be and what to do. */
const char *capture_explain(const uint8_t *bytes, size_t len);

/* Whether the bytes are of a kind that can hold a capture, but that is not read. */
bool capture_is_foreign(const uint8_t *bytes, size_t len);

/* reader.c */

struct capture_reader capture_reader_new(struct capture_run *run, const char *path);
/* Makes the input the reader's `file`, with a copy if it cannot seek. */
int capture_reader_load(struct capture_reader *r, struct input *in, struct error *err);
/* Refuses the wrong kind of trace, hands over the info, and then the companions. */
int capture_reader_begin(struct capture_reader *r, struct error *err);
int capture_reader_sideband(struct capture_reader *r, const struct sideband *s, struct error *err);
/* Numbers the fragment, and hands it over. */
int capture_reader_fragment(struct capture_reader *r, struct fragment *f, struct error *err);
/* Raises `unfinished` for input that is shorter than it should be. */
void capture_reader_cut(struct capture_reader *r, uint64_t offset, const char *what);
/* Calls the handler's `end`, notes a failure in the run, and frees all. */
void capture_reader_end(struct capture_reader *r, int status, struct error *err);

/* Raises a finding, and makes it the error. Gives -1. */
#define CAPTURE_REFUSE(r, kind, offset, err, ...) \
	finding_to_error(findings_raise(&(r)->findings, &(kind), NULL, 1, offset, __VA_ARGS__), err)

/* A copy that lasts as long as the reader. */
static inline const char *capture_reader_string(struct capture_reader *r, const char *s)
{
	return arena_copy(&r->arena, s, strlen(s));
}

/* All of a store as a fragment, with no CPU, thread or time. */
static inline struct fragment capture_fragment_of(struct store s)
{
	return (struct fragment){
		.cpu = -1, .tid = -1, .last_cpu = -1, .time = UNKNOWN, .size = s.size, .store = s
	};
}

/* bare.c */

bool capture_bare_is_live(const struct capture_options *options, struct input *in);
int capture_bare_read(struct capture_reader *r, struct input *in, struct error *err);
#endif
