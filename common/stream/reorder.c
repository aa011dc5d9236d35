#include "stream/reorder.h"

#include "stream/context.h"
#include "table/schema.h"

bool reorder_fits_column(const struct field *f)
{
	const struct column *c = &f->column;

	for (uint32_t i = 0; !c->width && i < c->count; i++)
		if (!column_can_hold(c->dict[i]))
			return false;
	return true;
}

void reorder_keep_columns(struct table *t)
{
	if (!schema_keeps_order(t->type))
		return;
	for (struct field *f = t->fields + 1; f < t->fields + t->field_count; f++) {
		if (f->place == PLACE_ROW || !reorder_fits_column(f))
			continue;
		struct value *values = ARENA_ARRAY(&t->arena, struct value, t->rows);

		for (uint32_t row = 0; row < t->rows; row++)
			values[row] = field_get(t, f, row);
		*f = (struct field){ .name = f->name,
				     .place = PLACE_ROW,
				     .hint = f->hint,
				     .column = column_of_values(&t->arena, values, t->rows) };
		t->frame = NULL;
	}
}

const char *reorder_file_clash(struct reorder_files *files, struct table *t)
{
	struct sideband s;
	struct error ignored;
	bool is_new;

	if (files->told || !streq(t->type, "memory"))
		return NULL;
	for (uint32_t row = 0; row < t->rows; row++) {
		if (context_read(t, row, &s, &ignored))
			continue;
		char *key = xasprintf("%" PRIu64 " %s", s.memory.off, s.memory.name);
		uint32_t piece = keyset_add(&files->pieces, key, strlen(key), &is_new);
		uint64_t hash = hash_bytes(s.memory.data, s.memory.len) ^ s.memory.size;

		free(key);
		if (is_new)
			VEC_PUSH(&files->hashes, hash);
		files->told = files->hashes.at[piece] != hash;
		if (files->told)
			return s.memory.name;
	}
	return NULL;
}

void reorder_files_free(struct reorder_files *files)
{
	keyset_free(&files->pieces);
	VEC_FREE(&files->hashes);
}
