#include "tool/expr_options.h"

#include "base/text.h"
#include "tool/input_advice.h"
#include "tool/messages.h"

enum { SHOWN_BEFORE = 60, SHOWN_AFTER = 30 };

static bool continues_character(char c)
{
	return (c & 0xc0) == 0x80;
}

void expr_refuse(const struct expr_complaint *c)
{
	size_t len = strlen(c->source), at = MIN(c->error.at, len);
	size_t from = at - MIN(at, SHOWN_BEFORE), to = MIN(len, at + SHOWN_AFTER);
	struct buf line = { 0 };
	int columns = 0;

	while (from < at && continues_character(c->source[from]))
		from++;
	while (continues_character(c->source[to]))
		to++;
	buf_puts(&line, from ? "..." : "");
	text_add_printable(&line, c->source + from, at - from);
	for (size_t i = 0; i < line.len; i++)
		columns += !continues_character(line.at[i]);
	text_add_printable(&line, c->source + at, to - at);
	buf_puts(&line, to < len ? "..." : "");

	if (c->option)
		tool_warn("--%s: %s", c->option, c->error.text);
	else
		tool_warn("%s", c->error.text);
	tool_note("    %s", buf_string(&line));
	tool_note("    %*s^", columns, "");
	buf_free(&line);
	exit(EXIT_USAGE);
}

void expr_parse_or_exit(struct expr_list *list, const char *option, const char *source,
			enum expr_syntax syntax)
{
	struct expr_complaint c = { .option = option, .source = source };

	if (expr_parse(list, source, syntax, &c.error))
		expr_refuse(&c);
}

static bool lists(const char *type, const char *name)
{
	char *spaced = xasprintf(" %s ", name);
	bool found = strstr(schema_fields(type), spaced);

	free(spaced);
	return found;
}

/* Whether the tool asks for what only a decoder could make of this chunk. */
static bool wants_decoded(const struct expr_watch *w, struct table *chunk)
{
	if (w->type)
		return schema_knows_type(w->type) && !type_is_context(w->type) &&
		       !streq(w->type, "chunk");
	VEC_EACH(e, w->exprs) {
		VEC_EACH(input, &(*e)->inputs)
			if (!table_field(chunk, input->name) && lists("flow", input->name) &&
			    !lists("chunk", input->name))
				return true;
	}
	return false;
}

int expr_watch_table(struct expr_watch *w, struct table *t, struct error *err)
{
	bool is_data = !type_is_context(t->type);

	if (streq(t->type, "chunk") && wants_decoded(w, t))
		return input_refuse(t, 0, "the input", err);
	w->met_data |= is_data;
	if (w->type ? !streq(w->type, t->type) : !is_data)
		return 0;
	w->met_type = true;
	schema_see(&w->seen, t);
	return 1;
}

void expr_watch_end(struct expr_watch *w)
{
	struct keyset told = { 0 };

	if (w->type && w->met_data && !w->met_type && !schema_knows_type(w->type))
		tool_warn("no row has the type '%s'; armtrace-stream(5) lists the types", w->type);
	VEC_EACH(e, w->exprs) {
		if (keyset_find(&w->seen.names, (*e)->text, strlen((*e)->text)) != KEYSET_NONE)
			continue;
		VEC_EACH(input, &(*e)->inputs) {
			bool is_new;

			keyset_add(&told, input->name, strlen(input->name), &is_new);
			char *warning = is_new ? schema_warning(&w->seen, input->name) : NULL;

			if (warning)
				tool_warn("%s", warning);
			free(warning);
		}
	}
	keyset_free(&told);
	schema_seen_free(&w->seen);
}
