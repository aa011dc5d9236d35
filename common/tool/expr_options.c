#include "tool/expr_options.h"

#include "base/text.h"
#include "expr/doubts.h"
#include "tool/messages.h"

enum { SHOWN_BEFORE = 60, SHOWN_AFTER = 30 };

static bool continues_character(char c)
{
	return (c & 0xc0) == 0x80;
}

void expr_refuse(const struct expr_error *c)
{
	size_t len = strlen(c->source), at = MIN(c->at, len);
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
		tool_warn("--%s: %s", c->option, c->text);
	else
		tool_warn("%s", c->text);
	tool_note("    %s", buf_string(&line));
	tool_note("    %*s^", columns, "");
	buf_free(&line);
	exit(EXIT_USAGE);
}

void expr_settle_or_exit(const struct expr_list *list)
{
	struct expr_error c;

	VEC_EACH(e, list)
		if (expr_doubts_settle(*e, &c))
			expr_refuse(&c);
}

void expr_parse_or_exit(struct expr_list *list, const char *option, const char *source,
			enum expr_syntax syntax)
{
	struct expr_error c = { .option = option };

	if (expr_parse(list, source, syntax, &c))
		expr_refuse(&c);
}
