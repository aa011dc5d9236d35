#include "analysis/profile/internal.h"

#include "base/path.h"
#include "capture/record_command.h"

#include <strings.h>

enum { BUILD_ID_PREFIX_MIN = 8 };

struct profile *profile_new(struct programs *programs, const struct string_list *chosen)
{
	struct profile *p = xmalloc(sizeof(*p));

	*p = (struct profile){ .programs = programs, .chosen = chosen };
	return p;
}

void profile_free(struct profile *p)
{
	if (!p)
		return;
	profile_end_flow(p);
	VEC_EACH(b, &p->totals.binaries)
		for (size_t kind = 0; kind < PROFILE_KINDS; kind++)
			VEC_FREE(&b->counts[kind]);
	VEC_FREE(&p->totals.binaries);
	VEC_FREE(&p->in_section);
	HASH_MAP_FREE(&p->counts);
	keyset_free(&p->binary_keys);
	keyset_free(&p->strings);
	free(p);
}

static const char *intern(struct profile *p, struct value v)
{
	return value_is_text(v) ? keyset_key(&p->strings, keyset_add(&p->strings, v.s, v.len, NULL))
				: NULL;
}

static bool is_chosen(const struct profile *p, const struct profile_binary *b)
{
	VEC_EACH(name, p->chosen)
		if (profile_binary_is_named(b, *name))
			return true;
	return !p->chosen->len;
}

/* What tells builds of one path apart if they have no build ID. 0 stands for any build. */
static uint64_t build_of(struct profile *p, const struct profile_binary *b)
{
	if (b->build_id)
		return 0;
	if (!p->programs || !is_chosen(p, b))
		return (uintptr_t)b->image;
	return program_digest(programs_open(p->programs, b->dso, NULL, b->image, -1));
}

uint32_t profile_binary_number(struct profile *p, struct value dso, struct value build_id,
			       struct value image)
{
	struct profile_binary row = { .dso = intern(p, dso),
				      .build_id = intern(p, build_id),
				      .image = intern(p, image) };
	uintptr_t key[] = { (uintptr_t)row.dso, (uintptr_t)row.build_id, 0 };

	for (row.build = build_of(p, &row);; key[2]++) {
		uint32_t number = keyset_add(&p->binary_keys, key, sizeof(key), NULL);

		if (number == p->totals.binaries.len) {
			row.arrival = number;
			VEC_PUSH(&p->totals.binaries, row);
			VEC_PUSH(&p->in_section, true);
		}
		struct profile_binary *b = &p->totals.binaries.at[number];

		if (b->build && row.build && b->build != row.build)
			continue;
		b->build = b->build ? b->build : row.build;
		b->image = row.image ? row.image : b->image;
		p->in_section.at[number] = true;
		return number;
	}
}

/*
 * Whether a capture row says that only part of the run was recorded. Strobing is a named
 * configuration, `autofdo`, and the top of config2 shows one even if the command was not stored.
 */
static bool is_filtered(struct table *t, uint32_t row)
{
	struct record_command c = record_command_of_field(table_get(t, "command", row), &t->arena);

	return value_is_set(table_get(t, "snapshot_mode", row)) || record_command_filter(&c) ||
	       record_command_has_term(&c, "autofdo") ||
	       value_uint_or(table_get(t, "config2", row), 0) >> 32;
}

static void learn_capture(struct profile *p, struct table *t, uint32_t row)
{
	bool is_spe = value_is(table_get(t, "trace", row), "spe");

	p->totals.is_filtered |= is_filtered(t, row);
	p->capture_period = is_spe ? value_uint_or(table_get(t, "period", row), 0) : 0;
}

int profile_add(struct profile *p, struct table *t, struct error *err)
{
	if (streq(t->type, "flow"))
		profile_add_flow(p, t);
	else if (streq(t->type, "spe"))
		profile_add_samples(p, t);
	else if (streq(t->type, "profile"))
		return profile_add_partial(p, t, err);
	else if (streq(t->type, "capture"))
		for (uint32_t row = 0; row < t->rows; row++)
			learn_capture(p, t, row);
	else if (streq(t->type, "finding"))
		for (uint32_t row = 0; row < t->rows; row++)
			p->totals.has_losses |= value_is(table_get(t, "severity", row), "loss");
	return 0;
}

bool profile_binary_is_named(const struct profile_binary *b, const char *name)
{
	return streq(b->dso, name) || streq(path_base(b->dso), name) ||
	       (b->image && streq(b->image, name)) ||
	       (b->build_id && strlen(name) >= BUILD_ID_PREFIX_MIN &&
		strncasecmp(b->build_id, name, strlen(name)) == 0);
}

void profile_end_section(struct profile *p)
{
	profile_end_flow(p);
	for (size_t i = 0; p->programs && i < p->in_section.len; i++) {
		struct profile_binary *b = &p->totals.binaries.at[i];

		/* A later capture may carry a file that an earlier one lacked. */
		if (p->in_section.at[i] &&
		    (b->program ? program_info(b->program)->problem != NULL : is_chosen(p, b)))
			b->program = programs_open(p->programs, b->dso, b->build_id, b->image, -1);
		p->in_section.at[i] = false;
	}
}

static int by_name(const void *left, const void *right)
{
	const struct profile_binary *a = left, *b = right;
	int order = strcmp(a->dso, b->dso);

	if (!order)
		order = strcmp(a->build_id ? a->build_id : "", b->build_id ? b->build_id : "");
	return order ? order : COMPARE(a->arrival, b->arrival);
}

const struct profile_totals *profile_finish(struct profile *p)
{
	profile_end_section(p);
	profile_gather_counts(p);
	VEC_SORT(&p->totals.binaries, by_name);
	return &p->totals;
}
