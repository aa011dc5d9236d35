#include "image/search/kallsyms.h"

#include <ctype.h>

struct line {
	const char *at, *end;
};

static bool next_line(const char **text, struct line *line)
{
	if (starts_with(*text, "\xef\xbb\xbf"))
		*text += 3;
	line->at = *text;
	line->end = *text + strcspn(*text, "\r\n");
	*text = line->end + strspn(line->end, "\r\n");
	while (line->end > line->at && isblank((unsigned char)line->end[-1]))
		line->end--;
	return *text != line->at;
}

static void skip_blanks(struct line *line)
{
	while (line->at < line->end && isblank((unsigned char)*line->at))
		line->at++;
}

static size_t next_word(struct line *line, const char **word)
{
	skip_blanks(line);
	*word = line->at;
	while (line->at < line->end && !isblank((unsigned char)*line->at))
		line->at++;
	return (size_t)(line->at - *word);
}

static bool next_hex(struct line *line, uint64_t *number)
{
	const char *word;
	size_t len = next_word(line, &word);
	size_t i = len > 2 && word[0] == '0' && tolower((unsigned char)word[1]) == 'x' ? 2 : 0;

	for (*number = 0; i < len; i++) {
		int c = tolower((unsigned char)word[i]);

		if (!isxdigit(c) || *number >> 60)
			return false;
		*number = *number << 4 | (unsigned)(isdigit(c) ? c - '0' : c - 'a' + 10);
	}
	return len > 0;
}

static bool is_word(const char *word, size_t len, const char *text)
{
	return strlen(text) == len && (!len || memcmp(word, text, len) == 0);
}

bool kallsyms_next(const char **text, struct text_symbol *sym)
{
	const char *word;

	for (struct line line; next_line(text, &line);) {
		*sym = (struct text_symbol){ 0 };
		if (!next_hex(&line, &sym->address) || next_word(&line, &word) != 1)
			continue;
		sym->type = *word;
		sym->name_len = next_word(&line, &sym->name);
		size_t len = next_word(&line, &word);

		if (len > 2 && word[0] == '[' && word[len - 1] == ']') {
			sym->module = word + 1;
			sym->module_len = len - 2;
		}
		if (sym->name_len)
			return true;
	}
	return false;
}

bool perf_map_next(const char **text, struct text_symbol *sym)
{
	for (struct line line; next_line(text, &line);) {
		*sym = (struct text_symbol){ .type = 'T' };
		if (!next_hex(&line, &sym->address) || !next_hex(&line, &sym->size))
			continue;
		skip_blanks(&line);
		sym->name = line.at;
		sym->name_len = (size_t)(line.end - line.at);
		if (sym->name_len && sym->size)
			return true;
	}
	return false;
}

bool text_symbol_in(const struct text_symbol *sym, const char *module)
{
	return is_word(sym->module, sym->module_len, module);
}

/* `from` and `to` are the place of the symbol's line in the text. */
static void note_module(struct kallsyms_summary *s, const struct text_symbol *sym, uint64_t from,
			uint64_t to)
{
	uint32_t number = keyset_add(&s->names, sym->module, sym->module_len, NULL);

	if (number == s->modules.len)
		VEC_PUSH(&s->modules, (struct kallsyms_module){ .lowest = UNKNOWN, .from = from });
	struct kallsyms_module *m = &s->modules.at[number];

	m->to = to;
	if (text_symbol_is_code(sym)) {
		m->lowest = MIN(m->lowest, sym->address);
		m->highest = MAX(m->highest, sym->address);
	}
}

struct kallsyms_summary kallsyms_summarize(const char *kallsyms, const char *symbol)
{
	struct kallsyms_summary s = { .start = UNKNOWN, .text_end = UNKNOWN, .data_end = UNKNOWN };
	struct text_symbol sym;

	for (const char *line = kallsyms, *at = line; kallsyms_next(&at, &sym); line = at)
		if (sym.module_len)
			note_module(&s, &sym, (uint64_t)(line - kallsyms),
				    (uint64_t)(at - kallsyms));
		else if (is_word(sym.name, sym.name_len, symbol))
			s.start = sym.address;
		else if (is_word(sym.name, sym.name_len, "_etext"))
			s.text_end = sym.address;
		else if (is_word(sym.name, sym.name_len, "_edata"))
			s.data_end = sym.address;
	return s;
}

void kallsyms_summary_free(struct kallsyms_summary *s)
{
	keyset_free(&s->names);
	VEC_FREE(&s->modules);
}

/* Each line is: name, size, users, dependents, state, address. */
uint64_t modules_base(const char *modules, const char *module)
{
	const char *word;
	uint64_t base;

	for (struct line line; next_line(&modules, &line);) {
		size_t len = next_word(&line, &word);

		if (!is_word(word, len, module))
			continue;
		for (int skipped = 0; skipped < 4; skipped++)
			next_word(&line, &word);
		if (next_hex(&line, &base) && base)
			return base;
	}
	return UNKNOWN;
}
