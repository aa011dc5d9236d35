#include "capture_summary.h"

#include "stream/account.h"

static struct record copy_row(struct table *t, uint32_t row, struct arena *arena)
{
	struct member *members = ARENA_ARRAY(arena, struct member, t->field_count);
	size_t count = 0;

	for (struct field *f = t->fields; f < t->fields + t->field_count; f++) {
		struct value v = field_get(t, f, row);

		if (v.kind != VALUE_ABSENT && !streq(f->name, "type"))
			members[count++] =
				(struct member){ arena_copy(arena, f->name, strlen(f->name)),
						 value_copy(v, arena), field_hint(f) };
	}
	return (struct record){ members, count };
}

static void copy_rows(record_list *list, struct table *t, struct arena *arena)
{
	for (uint32_t row = 0; row < t->rows; row++)
		VEC_PUSH(list, copy_row(t, row, arena));
}

static void add_sources(struct capture_summary *d, struct table *t)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		struct record source = copy_row(t, row, &d->arena);

		VEC_PUSH(&d->sources, source);
		if (d->has_framing) {
			struct record *last = &d->sources.at[d->sources.len - 1];

			last[0] = last[-1];
			last[-1] = source;
		}
		d->has_framing |= value_is(record_get(&source, "protocol"), "framing");
	}
}

void capture_summary_add(struct capture_summary *d, struct table *t)
{
	if (streq(t->type, "unit"))
		copy_rows(&d->units, t, &d->arena);
	else if (streq(t->type, "source"))
		add_sources(d, t);
	else if (streq(t->type, "binary"))
		copy_rows(&d->binaries, t, &d->arena);
	else if (streq(t->type, "finding"))
		findings_read(&d->findings, t);
	else if (streq(t->type, "capture") && t->rows)
		d->capture = copy_row(t, 0, &d->arena);
}

void capture_summary_free(struct capture_summary *d)
{
	VEC_FREE(&d->units);
	VEC_FREE(&d->sources);
	VEC_FREE(&d->binaries);
	VEC_FREE(&d->advised);
	findings_free(&d->findings);
	arena_free(&d->arena);
	*d = (struct capture_summary){ 0 };
}

struct value record_get(const struct record *r, const char *name)
{
	for (size_t i = 0; i < r->count; i++)
		if (streq(r->members[i].name, name))
			return r->members[i].value;
	return value_absent();
}

const char *record_string(const struct record *r, const char *name)
{
	struct value v = record_get(r, name);

	return value_is_text(v) ? v.s : NULL;
}

bool capture_summary_span(const struct capture_summary *d, uint64_t *first, uint64_t *last)
{
	*first = UNKNOWN;
	*last = 0;
	VEC_EACH(source, &d->sources) {
		*first = MIN(*first, value_uint_or(record_get(source, "first_time"), UNKNOWN));
		*last = MAX(*last, value_uint_or(record_get(source, "last_time"), 0));
	}
	return *first <= *last;
}

uint64_t capture_summary_total(const struct capture_summary *d, const char *name)
{
	uint64_t total = 0;

	VEC_EACH(source, &d->sources)
		total += value_uint_or(record_get(source, name), 0);
	return total;
}
