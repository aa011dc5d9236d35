/* What a tool must take care of when it picks rows, or holds them back past their section. */
#ifndef STREAM_REORDER_H
#define STREAM_REORDER_H
#include "base/hash.h"
#include "table/table.h"

/* False if a value of the field nests too deeply to stand in any kind of column. */
bool reorder_fits_column(const struct field *f);

/*
 * For a type whose columns show in the record's order: gives every field a value for each row,
 * since a frame puts the constant ones first and leaves out the absent.
 */
void reorder_keep_columns(struct table *t);

/* Watches the files that came with the captures of joined sections. All zeros is empty. */
struct reorder_files {
	struct keyset pieces; /* an offset and a name */
	VEC(uint64_t) hashes;
	bool told;
};

/*
 * The name in a `memory` table that an earlier one gave to other bytes, so that later stages could
 * read the wrong code; or NULL. Only the first such name is told. It lasts as long as the table.
 */
const char *reorder_file_clash(struct reorder_files *files, struct table *t);
void reorder_files_free(struct reorder_files *files);

#define REORDER_CLASH_WARNING \
	"two captures hold different files named %s, which later stages cannot tell apart now: " \
	"put trace-sym and cs-insn before this stage"
#endif
