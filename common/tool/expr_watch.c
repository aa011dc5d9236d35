/* Watches the input of a tool that takes expressions. */
#include "expr/doubts.h"
#include "stream/context.h"
#include "tool/expr_options.h"
#include "tool/input_advice.h"
#include "tool/messages.h"

struct expr_watch {
	const char *type;
	const struct expr_list *exprs;
	bool met_type, met_data;
	const char *type_in_other_case; /* a documented one that rows had */
	struct keyset fields_seen;

	bool checks_files;	   /* until it has warned once */
	struct keyset file_parts;  /* the offset and name of each `memory` row */
	VEC(uint64_t) part_hashes; /* of its bytes */
};

struct expr_watch *expr_watch_new(const char *type, const struct expr_list *exprs, bool reorders)
{
	struct expr_watch *w = xmalloc(sizeof(*w));

	*w = (struct expr_watch){ .type = type, .exprs = exprs, .checks_files = reorders };
	return w;
}

/* Once sections are joined, later stages know the files that came with a capture by name alone. */
static void check_files(struct expr_watch *w, struct table *t)
{
	struct sideband s;
	struct error ignored;
	bool is_new;

	for (uint32_t row = 0; row < t->rows && w->checks_files; row++) {
		if (context_read(t, row, &s, &ignored))
			continue;
		char *key = xasprintf("%" PRIu64 " %s", s.memory.off, s.memory.name);
		uint32_t part = keyset_add(&w->file_parts, key, strlen(key), &is_new);
		uint64_t hash = hash_bytes(s.memory.data, s.memory.len) ^ s.memory.size;

		free(key);
		if (is_new)
			VEC_PUSH(&w->part_hashes, hash);
		w->checks_files = w->part_hashes.at[part] == hash;
		if (!w->checks_files)
			tool_warn(
				"two captures hold different files named %s, which later stages "
				"cannot tell apart now: put trace-sym and cs-insn before this stage",
				s.memory.name);
	}
}

/* Whether the tool asks for what only a decoder could make of this chunk. */
static bool wants_decoded(const struct expr_watch *w, struct table *chunk)
{
	if (w->type)
		return schema_type(w->type)->name && !type_is_context(w->type) &&
		       !streq(w->type, "chunk");
	VEC_EACH(e, w->exprs) {
		VEC_EACH(input, &(*e)->inputs)
			if (!table_field(chunk, input->name) &&
			    schema_field(schema_type("flow"), input->name) &&
			    !schema_field(chunk->schema, input->name))
				return true;
	}
	return false;
}

int expr_watch_table(struct expr_watch *w, struct table *t, struct error *err)
{
	bool is_data = t->schema->kind != SCHEMA_CONTEXT;

	if (!is_data && streq(t->type, "memory"))
		check_files(w, t);
	if (streq(t->type, "chunk") && wants_decoded(w, t))
		return input_refuse(t, 0, "the input", err);
	w->met_data |= is_data;
	if (w->type && !w->met_type && !strcasecmp(w->type, t->type))
		w->type_in_other_case = t->schema->name;
	if (w->type ? !streq(w->type, t->type) : !is_data)
		return 0;
	w->met_type = true;
	misspelling_see(&w->fields_seen, t);
	VEC_EACH(e, w->exprs)
		expr_doubts_see_table(*e, t);
	return 1;
}

/* A name that no row had may be a user's own, but not if rows had it in another case. */
static void check_case(const struct keyset *seen, const char *name)
{
	if (keyset_find(seen, name, strlen(name)) != KEYSET_NONE)
		return;
	for (uint32_t i = 0; i < keyset_count(seen); i++)
		if (!strcasecmp(name, keyset_key(seen, i)))
			tool_usage_error("no row has the field '%s'; write %s", name,
					 (const char *)keyset_key(seen, i));
}

void expr_watch_settle(const struct expr_watch *w)
{
	if (w->type && !w->met_type && w->type_in_other_case)
		tool_usage_error("no row has the type '%s'; write %s", w->type,
				 w->type_in_other_case);
	VEC_EACH(e, w->exprs) {
		VEC_EACH(input, &(*e)->inputs)
			check_case(&w->fields_seen, input->name);
	}
	expr_settle_or_exit(w->exprs);
}

void expr_watch_end(struct expr_watch *w)
{
	/* A recipe has the stages that it needs, and they have told of what they lack. */
	bool in_recipe = !tool_tells_of(&(struct error){ .code = ERROR_KNOCK_ON });
	struct keyset told = { 0 };

	if (w->type && w->met_data && !w->met_type && !schema_type(w->type)->name)
		tool_warn("no row has the type '%s'; armtrace-stream(5) lists the types", w->type);
	VEC_EACH(e, w->exprs) {
		if (keyset_find(&w->fields_seen, (*e)->text, strlen((*e)->text)) != KEYSET_NONE)
			continue;
		VEC_EACH(input, &(*e)->inputs) {
			bool is_new;

			keyset_add(&told, input->name, strlen(input->name), &is_new);
			char *warning =
				is_new ? misspelling_warning(&w->fields_seen, input->name) : NULL;

			if (warning && !(in_recipe && schema_knows_field(input->name)))
				tool_warn("%s", warning);
			free(warning);
		}
	}
	keyset_free(&told);
	keyset_free(&w->fields_seen);
	keyset_free(&w->file_parts);
	VEC_FREE(&w->part_hashes);
	free(w);
}
