#include "expr/function_name.h"

#include "table/table.h"

enum { OTHERS_BYTES_MAX = 16 << 20, NEAREST = 3, NAME_COMPARED_MAX = 256 };

/* The length without the last bracketed part, if the text ends in one. */
static size_t without_brackets(const char *s, size_t len, char open, char close)
{
	size_t depth = 0;

	if (!len || s[len - 1] != close)
		return len;
	for (size_t at = len; at--;) {
		depth += s[at] == close;
		if (s[at] == open && !--depth)
			return at;
	}
	return len;
}

/* Only qualifiers and notes follow a parameter list, after a space. Go has main.(*T).Method. */
static size_t without_parameters(const char *sym, size_t len)
{
	const char *close = memrchr(sym, ')', len);
	size_t end = close ? (size_t)(close - sym) + 1 : 0;

	if (!close || (end < len && sym[end] != ' '))
		return len;
	size_t bare = without_brackets(sym, end, '(', ')');

	return bare < end ? bare : len;
}

/* Whether the name is `function`, after nothing that a user would have to spell. */
static bool ends_in(const char *name, size_t len, const char *function, bool is_template)
{
	static const char anonymous[] = "(anonymous namespace)::";
	size_t want = strlen(function), skip = sizeof(anonymous) - 1;

	if (want > len || memcmp(name + len - want, function, want) != 0)
		return false;
	len -= want;
	if (len >= skip && !memcmp(name + len - skip, anonymous, skip))
		len -= skip;
	return !len || (is_template && name[len - 1] == ' ');
}

bool function_name_matches(const char *sym, size_t len, const char *function)
{
	if (len == strlen(function))
		return !memcmp(sym, function, len);
	if (!*function)
		return false;
	size_t named = without_parameters(sym, len);
	size_t generic = without_brackets(sym, named, '<', '>');
	bool is_template = generic < named;

	return ends_in(sym, named, function, is_template) ||
	       ends_in(sym, generic, function, is_template) ||
	       ends_in(sym, without_brackets(sym, generic, '[', ']'), function, is_template);
}

static bool note(struct name_search *s, const char *name, size_t len, bool matches)
{
	s->found |= matches;
	if (!s->found && len && s->others.copies.total < OTHERS_BYTES_MAX)
		keyset_add(&s->others, name, len, NULL);
	return matches;
}

bool name_search_function(struct name_search *s, const char *sym, size_t len)
{
	return note(s, sym, len, function_name_matches(sym, len, s->wanted));
}

bool name_search_text(struct name_search *s, const char *text, size_t len)
{
	return note(s, text, len, len == strlen(s->wanted) && !memcmp(text, s->wanted, len));
}

/* A name that holds the wanted one, as a clone's or a method's does, is nearest of all. */
static size_t distance(const char *name, const char *wanted)
{
	char bare[NAME_COMPARED_MAX];

	if (strstr(name, wanted))
		return 0;
	size_t len = strchr(wanted, '(') ? strlen(name) : without_parameters(name, strlen(name));

	len = MIN(len, sizeof(bare) - 1);
	memcpy(bare, name, len);
	bare[len] = '\0';
	return misspelling_edits(bare, wanted);
}

void name_search_add_nearest(const struct name_search *s, struct buf *out)
{
	struct {
		const char *name;
		size_t distance;
	} best[NEAREST + 1] = { 0 };

	for (uint32_t k = 0; k < keyset_count(&s->others); k++) {
		const char *name = keyset_key(&s->others, k);
		size_t far = distance(name, s->wanted), i = NEAREST;

		for (; i && (!best[i - 1].name || best[i - 1].distance > far); i--)
			best[i] = best[i - 1];
		best[i].name = name;
		best[i].distance = far;
	}
	for (size_t i = 0; i < NEAREST && best[i].name; i++)
		buf_printf(out, "%s '%.100s'", i ? "," : "; the nearest:", best[i].name);
}

int name_search_status(const struct name_search *s, struct error *err)
{
	struct buf advice = { 0 };

	if (s->found)
		return 0;
	name_search_add_nearest(s, &advice);
	if (!advice.len)
		buf_puts(&advice, ", which names no function at all: see armtrace info");
	error_set(err, "no function '%.200s' is in the trace%s", s->wanted, buf_string(&advice));
	buf_free(&advice);
	return -1;
}

void name_search_free(struct name_search *s)
{
	keyset_free(&s->others);
}
