/* What the ini files of a snapshot say. */
#ifndef CAPTURE_SNAPSHOT_INTERNAL_H
#define CAPTURE_SNAPSHOT_INTERNAL_H
#include "capture/internal.h"

/*
 * ini.c: parses ini files, as debuggers and people save them. Letter case, blanks, comments,
 * the line ending and a byte-order mark make no difference. Keys and sections may repeat.
 */

enum { INI_BYTES_MAX = 1 << 20, INI_ENTRIES_MAX = 8192 };

struct ini_entry {
	const char *section, *key, *value;
	unsigned line;
	unsigned section_line; /* tells sections of one name apart */
};

/* The strings are in the arena given to ini_parse. */
struct ini {
	const char *name; /* for messages */
	VEC(struct ini_entry) entries;
};

int ini_parse(struct ini *ini, const char *name, const void *bytes, size_t len, struct arena *arena,
	      struct error *err);
void ini_free(struct ini *ini);

bool ini_same(const char *a, const char *b);

/* Gives NULL for a key that is absent or empty. Fails if the key has two different values. */
int ini_get(const struct ini *ini, const char *section, const char *key, const char **value,
	    struct error *err);
int ini_number(const struct ini *ini, const struct ini_entry *entry, uint64_t *number,
	       struct error *err);
/* Takes the next item from a list with commas, or gives NULL at its end. */
const char *ini_next_item(const char **list, struct arena *arena);

struct snapshot_dump {
	const char *file;
	uint64_t address, offset;
	uint64_t length; /* or UNKNOWN */
	uint8_t spaces;	 /* as in a sideband_map */
};

struct snapshot_device {
	const char *name, *type;
	int32_t cpu;	      /* a core's place among the cores, else -1 */
	const char *protocol; /* of a trace source that can be decoded, else NULL */
	bool is_source, connected;
	int32_t id;
	VEC(struct capture_register) registers;
	VEC(struct snapshot_dump) dumps; /* all cores see those of a device that is no core */
};

struct snapshot_buffer {
	const char *name, *files, *framing;
};

struct snapshot {
	struct capture_reader *reader;
	const char *folder; /* in the tree */
	size_t ini_bytes, dump_count;
	struct ini top, trace;
	VEC(struct snapshot_device) devices;
	VEC(struct snapshot_buffer) buffers;
	VEC(struct sideband_map) maps;
	struct keyset dump_files;
	unsigned case_searches; /* for files that are not there as they are spelled */
};

/* Reads all ini files, and gives the reader its units. `top` is the name of snapshot.ini. */
int snapshot_parse(struct snapshot *s, const char *top, struct error *err);
/* The path in the tree of a file that an ini file names, or NULL. */
const char *snapshot_path(struct snapshot *s, const char *name, struct error *err);

/* Leaves `cpu` at 0 for a core. Strings go to the arena. */
int snapshot_device_parse(struct snapshot_device *d, const struct ini *ini, struct arena *arena,
			  struct error *err);
#endif
