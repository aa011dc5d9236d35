#include "spool.h"

#include "base/file.h"
#include "stream/frame.h"
#include "stream/reader.h"
#include "table/row_groups.h"
#include "table/schema.h"

#include <unistd.h>

enum { HELD_BYTES = 4 << 20, COLUMNS_MAX = 4096 };

struct spool {
	struct buf held; /* the frames that follow those in the file */
	int fd;
	uint64_t written;

	char *first_type;
	bool mixed;
	struct keyset names;
	VEC(const char *) columns; /* after `type`, which is shown for mixed rows only */
};

struct spool *spool_new(void)
{
	struct spool *s = xcalloc(1, sizeof(*s));

	s->fd = -1;
	VEC_PUSH(&s->columns, keyset_intern(&s->names, "type"));
	return s;
}

void spool_free(struct spool *s)
{
	if (!s)
		return;
	if (s->fd >= 0)
		close(s->fd);
	buf_free(&s->held);
	free(s->first_type);
	keyset_free(&s->names);
	VEC_FREE(&s->columns);
	free(s);
}

static bool has_value(struct table *t, struct field *f)
{
	struct row_groups groups = table_row_groups(t, &f, 1);

	for (uint32_t k = 0; k < groups.count; k++)
		if (group_get(t, &groups, f, k).kind != VALUE_ABSENT)
			return true;
	return false;
}

static void insert_column(struct spool *s, size_t place, const char *name)
{
	VEC_PUSH(&s->columns, NULL);
	memmove(s->columns.at + place + 1, s->columns.at + place,
		(s->columns.len - 1 - place) * sizeof(*s->columns.at));
	s->columns.at[place] = keyset_intern(&s->names, name);
}

/* Where the field goes among the columns: after the one before it, if the order is the writer's. */
static size_t place_for(const struct spool *s, struct table *t, unsigned field)
{
	bool keep = schema_keeps_order(t->type);
	size_t place = s->columns.len;

	while (keep ? !streq(s->columns.at[place - 1], t->fields[field - 1].name)
		    : schema_compare(s->first_type, s->columns.at[place - 1],
				     t->fields[field].name) > 0)
		place--;
	return place;
}

static int learn_columns(struct spool *s, struct table *t, struct error *err)
{
	if (!s->first_type)
		s->first_type = xstrdup(t->type);
	s->mixed |= !streq(s->first_type, t->type);
	for (unsigned i = 1; i < t->field_count; i++) {
		struct field *f = &t->fields[i];

		if (keyset_find(&s->names, f->name, strlen(f->name)) != KEYSET_NONE ||
		    (!schema_keeps_order(t->type) && !has_value(t, f)))
			continue;
		if (s->columns.len > COLUMNS_MAX)
			return error_set(err,
					 "the rows have more than %d fields: choose some with -F",
					 COLUMNS_MAX);
		insert_column(s, place_for(s, t, i), f->name);
	}
	return 0;
}

int spool_add(struct spool *s, struct table *t, struct error *err)
{
	if (learn_columns(s, t, err) || frame_encode(&s->held, t, err))
		return -1;
	if (s->held.len < HELD_BYTES)
		return 0;
	if (s->fd < 0)
		s->fd = file_temporary(err);
	if (s->fd < 0 || file_temporary_write(s->fd, s->held.at, s->held.len, s->written, err))
		return error_prefix(err, "without -F, CSV waits in a temporary file");
	s->written += s->held.len;
	s->held.len = 0;
	return 0;
}

/* Closes the input. */
static int replay(struct input *in, uint64_t len, struct render *render, struct buf *out,
		  struct error *err)
{
	struct reader reader = { .in = in };
	struct table *t = table_new();
	int status = 0;

	while (!status && input_offset(in) < len) {
		if (reader_next(&reader, t, err) == READ_TABLE)
			render_table(render, t, out);
		else
			status = -1;
	}
	table_free(t);
	input_close(in);
	return status;
}

int spool_render(struct spool *s, struct render_options options, struct buf *out, struct error *err)
{
	size_t skipped = !s->mixed && s->columns.len > 1;
	int status = 0;

	if (!s->first_type)
		return 0;
	options.fields = s->columns.at + skipped;
	options.field_count = s->columns.len - skipped;
	struct render *render = render_new(&options);

	if (s->fd >= 0)
		status = replay(input_from_fd(s->fd, "the temporary file"), s->written, render, out,
				err);
	s->fd = -1;
	if (!status && s->held.len)
		status = replay(input_from_memory(s->held.at, s->held.len, "the rows held"),
				s->held.len, render, out, err);
	render_free(render);
	return status;
}
