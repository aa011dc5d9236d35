#include "held_rows.h"

#include "stream/spool.h"
#include "table/row_groups.h"

enum { HELD_BYTES = 4 << 20, COLUMNS_MAX = 4096 };

struct held_rows {
	struct spool tables;

	char *first_type;
	bool mixed;
	struct keyset names;
	VEC(const char *) columns; /* the first is `type`, which is shown only if that is `mixed` */

	/* From the latest table of no rows. */
	const struct schema_type *expected_type;
	VEC(const char *) expected_columns;
	struct keyset expected_names;
};

struct held_rows *held_rows_new(void)
{
	struct held_rows *h = xcalloc(1, sizeof(*h));

	h->tables.memory = HELD_BYTES;
	VEC_PUSH(&h->columns, keyset_intern(&h->names, "type"));
	return h;
}

static bool has_value(struct table *t, struct field *f)
{
	struct row_groups groups = table_row_groups(t, &f, 1);

	for (uint32_t k = 0; k < groups.count; k++)
		if (row_group_get(t, &groups, f, k).kind != VALUE_ABSENT)
			return true;
	return false;
}

/* Whether a new field goes right after this column, given that it goes before all later ones. */
static bool follows(const struct held_rows *h, const struct table *t, const struct field *f,
		    const char *column)
{
	if (t->schema->kind == SCHEMA_ORDERED)
		return streq(column, f[-1].name);
	const struct schema_type *type = schema_type(h->first_type);
	size_t rank = schema_rank(type, f->name), other = schema_rank(type, column);

	return rank != other ? rank > other : strcmp(f->name, column) > 0;
}

static void insert_column(struct held_rows *h, const struct table *t, const struct field *f)
{
	size_t place = h->columns.len;

	VEC_PUSH(&h->columns, NULL);
	for (; !follows(h, t, f, h->columns.at[place - 1]); place--)
		h->columns.at[place] = h->columns.at[place - 1];
	h->columns.at[place] = keyset_intern(&h->names, f->name);
}

static int learn_columns(struct held_rows *h, struct table *t, struct error *err)
{
	if (!h->first_type)
		h->first_type = xstrdup(t->type);
	h->mixed |= !streq(h->first_type, t->type);
	for (unsigned i = 1; i < t->field_count; i++) {
		struct field *f = &t->fields[i];

		if (keyset_find(&h->names, f->name, strlen(f->name)) != KEYSET_NONE ||
		    (t->schema->kind != SCHEMA_ORDERED && !has_value(t, f)))
			continue;
		if (h->columns.len > COLUMNS_MAX)
			return error_set(err,
					 "the rows have more than %d fields: choose some with -F",
					 COLUMNS_MAX);
		insert_column(h, t, f);
	}
	return 0;
}

int held_rows_add(struct held_rows *h, struct table *t, struct error *err)
{
	if (learn_columns(h, t, err))
		return -1;
	if (spool_add(&h->tables, t, err))
		return error_prefix(err, "without -F, the rows wait in a temporary file");
	return 0;
}

void held_rows_expect(struct held_rows *h, const struct table *t)
{
	h->expected_type = t->schema;
	h->expected_columns.len = 0;
	keyset_clear(&h->expected_names);
	for (unsigned i = 1; i < t->field_count; i++)
		VEC_PUSH(&h->expected_columns,
			 keyset_intern(&h->expected_names, t->fields[i].name));
}

void held_rows_ensure_header(struct held_rows *h, const char *type)
{
	const struct schema_type *schema =
		h->expected_type ? h->expected_type : schema_type(type ? type : "");

	if (h->first_type)
		return;
	h->first_type = xstrdup("");
	for (const struct schema_field *f = schema->fields; *f->name; f++)
		VEC_PUSH(&h->columns, f->name);
	VEC_EACH(name, &h->expected_columns)
		if (!schema_field(schema, *name))
			VEC_PUSH(&h->columns, *name);
}

struct rendering {
	struct render *render;
	struct buf *out;
};

static int render_held(void *rendering, struct table *t, struct error *err)
{
	const struct rendering *to = rendering;

	(void)err;
	render_table(to->render, t, to->out);
	return 0;
}

int held_rows_render(struct held_rows *h, struct render_options options, struct buf *out,
		     struct error *err)
{
	size_t skipped = !h->mixed && h->columns.len > 1;

	if (!h->first_type)
		return 0;
	options.fields = h->columns.at + skipped;
	options.field_count = h->columns.len - skipped;
	struct render *render = render_new(&options);
	int status = spool_each(&h->tables, render_held, &(struct rendering){ render, out }, err);

	spool_clear(&h->tables);
	render_flush(render, out);
	render_free(render);
	return status;
}
