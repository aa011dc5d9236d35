/*
 * The binaries and symbol lists in an archive, indexed so that each of its captures takes along
 * only those that it can have a use for. To send them all would cost captures times files.
 */
#ifndef CAPTURE_CODE_INDEX_H
#define CAPTURE_CODE_INDEX_H
#include "base/sideband.h"
#include "files/tree.h"

struct code_index;

struct code_index *code_index_new(const struct tree *tree);
void code_index_free(struct code_index *index);

/* Notes that a capture lies in the folder that is `len` bytes of `path`. These calls come first. */
void code_index_add_home(struct code_index *index, const char *path, size_t len);
/* The path must outlive the index. */
void code_index_add_file(struct code_index *index, const char *path);

/*
 * The next two append the paths of files that the current capture needs, each only once. This one
 * makes the capture at `place` current, and gives the files that no record asks for by name.
 */
void code_index_begin(struct code_index *index, const char *place, struct string_list *needed);
void code_index_follow(struct code_index *index, const struct sideband *s,
		       struct string_list *needed);
#endif
