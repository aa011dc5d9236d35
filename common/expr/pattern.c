/*
 * The patterns of `~`: POSIX extended regular expressions, less those that cost too much.
 *
 * A pattern may come from a stream, in the query of a `partial` row, and regcomp has no limits. It
 * writes repeats out, so that ((a{99}){99}){99} has a million parts, and it takes exponential time
 * over loops and word edges that need no character. A cap on the length stops neither, so a pattern
 * is first read just well enough to count its parts and to find such loops.
 */
#include "expr/internal.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>

enum { PATTERN_SIZE_MAX = 4096, PATTERN_DEPTH_MAX = 32, PATTERN_EDGES_MAX = 8 };

struct expr_pattern {
	regex_t regex;
	struct buf subject;
};

/* Returns the last character of the bracket expression that starts at `s`. */
static const char *bracket_end(const char *s)
{
	s += s[1] == '^';
	s += s[1] == ']';
	while (s[1] && *++s != ']') {
		if (*s == '[' && s[1] && strchr(":.=", s[1])) {
			const char closer[] = { s[1], ']', 0 };
			const char *end = strstr(s + 2, closer);

			s = end ? end + 1 : s;
		}
	}
	return s;
}

/* How many copies regcomp makes for the repeat at `*s`, which moves to its last character. */
static size_t copies_for(const char **s)
{
	size_t most = 0, n = 0;

	if (**s != '{')
		return **s == '+' ? 2 : 1;
	while ((*s)[1] && *++*s != '}') {
		n = isdigit((unsigned char)**s) ? n * 10 + (size_t)(**s - '0') : 0;
		n = MIN(n, (size_t)PATTERN_SIZE_MAX);
		most = MAX(most, n);
	}
	return most + 1;
}

/* A pair of parentheses, or the whole pattern, as far as it has been read. */
struct level {
	size_t size_before;
	bool may_be_empty; /* by an earlier alternative */
	unsigned needed;   /* atoms of this alternative that take a character */
};

struct survey {
	struct level levels[PATTERN_DEPTH_MAX + 1], *level;
	size_t size, atom_size; /* parts so far, and in the latest atom */
	bool atom_needed;	/* the latest atom must take a character */
	unsigned edges;		/* of words */
};

static const char *survey_repeat(struct survey *v, const char **s)
{
	bool optional = **s != '+' && (**s != '{' || strtoul(*s + 1, NULL, 10) == 0);

	if (!v->atom_needed)
		return "only what takes a character can be repeated; write .* for any text, "
		       "and \\+ for a plus sign";
	v->size += v->atom_size * (copies_for(s) - 1) + 1;
	v->level->needed -= optional;
	v->atom_needed = false;
	return NULL;
}

static const char *survey_atom(struct survey *v, const char **s)
{
	v->atom_size = 1;
	v->atom_needed = !strchr("(|^$", **s);
	if (**s == '(') {
		if (v->level == v->levels + PATTERN_DEPTH_MAX)
			return "a pattern nests at most 32 deep";
		*++v->level = (struct level){ .size_before = v->size };
	} else if (**s == '|') {
		v->level->may_be_empty |= !v->level->needed;
		v->level->needed = 0;
	} else if (**s == ')' && v->level > v->levels) {
		v->atom_size = v->size + 1 - v->level->size_before;
		v->atom_needed = v->level->needed && !v->level->may_be_empty;
		v->level--;
	} else if (**s == '[') {
		*s = bracket_end(*s);
	} else if (**s == '\\' && (*s)[1]) {
		if (isdigit((unsigned char)*++*s))
			return "a pattern cannot have back-references";
		v->atom_needed = !strchr("bB<>`'", **s);
		if (!v->atom_needed && ++v->edges > PATTERN_EDGES_MAX)
			return "a pattern has at most 8 of \\b, \\< and the like";
	}
	v->level->needed += v->atom_needed;
	v->size++;
	return NULL;
}

/* Why the pattern is refused, or NULL. */
static const char *objection_to(const char *s)
{
	struct survey v = { .level = v.levels };
	const char *objection = NULL;

	for (; *s && !objection; s++) {
		objection = strchr("*+?{", *s) ? survey_repeat(&v, &s) : survey_atom(&v, &s);
		if (v.size > PATTERN_SIZE_MAX)
			return "a pattern has at most 4096 parts, with its repeats written out";
	}
	return objection;
}

struct expr_pattern *expr_pattern_new(struct value text, size_t at, struct expr_error *err)
{
	const char *objection =
		memchr(text.s, 0, text.len) ? "a pattern cannot hold a NUL" : objection_to(text.s);

	if (objection) {
		expr_complain(err, at, "%s", objection);
		return NULL;
	}
	struct expr_pattern *p = xcalloc(1, sizeof(*p));
	int code = regcomp(&p->regex, text.s, REG_EXTENDED | REG_NOSUB);
	char why[128];

	if (!code)
		return p;
	regerror(code, &p->regex, why, sizeof(why));
	expr_complain(err, at, "bad pattern: %s", why);
	free(p);
	return NULL;
}

bool expr_pattern_matches(struct expr_pattern *p, struct value text)
{
	regmatch_t range = { .rm_eo = (regoff_t)text.len };

	p->subject.len = 0;
	buf_add(&p->subject, text.s, text.len);
	errno = 0;
	int code = regexec(&p->regex, buf_string(&p->subject), 1, &range, REG_STARTEND);

	/* glibc reports a lack of memory as no match. */
	if (code && errno == ENOMEM)
		out_of_memory();
	return code == 0;
}

void expr_pattern_free(struct expr_pattern *p)
{
	regfree(&p->regex);
	buf_free(&p->subject);
	free(p);
}
