#include "capture/record_command.h"

#include "base/path.h"

/* The options of a recorder whose value may be the next word. The rest take none, or join it on. */
struct recorder {
	const char *letters, *names;
	bool abbreviates; /* the start of a long name will do */
};

static const struct recorder perf = {
	"cCDeFGjkmoprtu",
	"affinity branch-filter call-graph cgroup clang-opt clang-path clockid control count cpu "
	"delay event filter freq ldlat max-size mmap-flush mmap-pages num-thread-synthesize "
	"off-cpu-thresh output pfm-events pid proc-map-timeout realtime setup-filter "
	"switch-max-files switch-output-event synth tid uid vmlinux ",
	.abbreviates = true,
};

static const struct recorder simpleperf = {
	"cefjmopt",
	"add-counter add-meta-info addr-filter app aux-buffer-size binary call-graph "
	"callchain-joiner-min-matching-nodes clockid cpu cpu-percent cycle-threshold delay duration "
	"etm-flush-interval exclude-pid exclude-process-name exclude-thread-name exclude-tid "
	"exclude-uid group include-filter include-pid include-process-name include-thread-name "
	"include-tid include-uid kprobe log out-fd size-limit start_profiling_fd stop-signal-fd "
	"symfs tp-filter tracepoint-events uprobe user-buffer-size ",
	.abbreviates = false,
};

static const struct record_option EVENT = { "-e", "--event" };

/* Where one option stands in the command. */
struct position {
	size_t word;
	size_t name_at, name_len; /* a letter, perhaps one of several in its word, or a long name */
	size_t value_word, value_at; /* the first is 0 if it has no value */
};

static void insert(struct record_command *c, size_t at, const char *word)
{
	const char **words = ARENA_ARRAY(c->arena, const char *, ++c->count);

	for (size_t i = 0; i < c->count; i++)
		words[i] =
			i == at ? arena_copy(c->arena, word, strlen(word)) : c->words[i - (i > at)];
	c->words = words;
	c->changed = true;
}

struct record_command record_command_of(const char *const *words, struct arena *arena)
{
	struct record_command c = { .arena = arena };

	while (words && words[c.count])
		c.count++;
	c.words = ARENA_ARRAY(arena, const char *, c.count);
	for (size_t i = 0; i < c.count; i++)
		c.words[i] = words[i];
	return c;
}

struct record_command record_command_of_field(struct value field, struct arena *arena)
{
	struct value_items items = value_unnest(field, arena);
	struct record_command c = { ARENA_ARRAY(arena, const char *, items.count), .arena = arena };

	for (size_t i = 0; i < items.count; i++)
		if (value_is_text(items.at[i]))
			c.words[c.count++] = value_to_string(items.at[i], arena);
	return c;
}

static const struct recorder *recorder_of(const struct record_command *c)
{
	return strstr(path_base(c->words[0]), "simpleperf") ? &simpleperf : &perf;
}

/* Whether the long name that was typed stands for the one that `name` starts with. */
static bool stands_for(const struct recorder *r, const char *typed, const char *name)
{
	size_t len = strcspn(typed, "=");
	/* This one is an option of its own, and not short for --switch-output-event. */
	bool is_whole = len == strlen("switch-output") && starts_with(typed, "switch-output");

	return len && strncmp(typed, name, len) == 0 &&
	       (len == strcspn(name, " ") || (r->abbreviates && !is_whole));
}

static bool takes_value(const struct recorder *r, const char *typed)
{
	for (const char *name = r->names; *name; name = strchr(name, ' ') + 1)
		if (stands_for(r, typed, name))
			return true;
	return false;
}

static struct position before_options(const struct record_command *c)
{
	size_t word = 0;

	while (word < c->count && !streq(c->words[word], "record"))
		word = streq(c->words[word], "--") ? c->count : word + 1;
	return (struct position){ .word = word, .value_word = word };
}

/* Steps to the next option. After the last it returns false, with `word` where the options end. */
static bool next_option(const struct record_command *c, struct position *p)
{
	bool bundled = !p->value_word && p->name_at && c->words[p->word][1] != '-' &&
		       c->words[p->word][p->name_at + 1];

	*p = bundled ? (struct position){ .word = p->word, .name_at = p->name_at + 1 }
		     : (struct position){ .word = MAX(p->word, p->value_word) + 1, .name_at = 1 };
	p->word = MIN(p->word, c->count);
	const char *word = p->word < c->count ? c->words[p->word] : "";

	if (word[0] != '-' || !word[1] || streq(word, "--"))
		return false;
	bool is_long = word[1] == '-';

	p->name_at += is_long;
	p->name_len = is_long ? strcspn(word + 2, "=") : 1;
	size_t end = p->name_at + p->name_len;
	bool valued = is_long ? takes_value(recorder_of(c), word + 2)
			      : strchr(recorder_of(c)->letters, word[p->name_at]) != NULL;

	/* -S, -z and -I have a value only if it is joined to them. */
	if (word[end] && (is_long || valued || strchr("SzI", word[p->name_at]))) {
		p->value_word = p->word;
		p->value_at = end + is_long;
	} else if (valued && p->word + 1 < c->count) {
		p->value_word = p->word + 1;
	}
	return true;
}

/* Steps to the next use of this option. */
static bool next_use(const struct record_command *c, struct record_option option,
		     struct position *p)
{
	while (next_option(c, p)) {
		const char *word = c->words[p->word];

		if (word[1] == '-' ? stands_for(recorder_of(c), word + 2, option.full + 2)
				   : option.brief && word[p->name_at] == option.brief[1])
			return true;
	}
	return false;
}

/* Its `word` is 0 if there is none. */
static struct position last_use(const struct record_command *c, struct record_option option)
{
	struct position last = { 0 };

	for (struct position p = before_options(c); next_use(c, option, &p);)
		last = p;
	return last;
}

static const char *value_at(const struct record_command *c, struct position p)
{
	return p.value_word ? c->words[p.value_word] + p.value_at : "";
}

bool record_command_records(const struct record_command *c)
{
	return before_options(c).word < c->count;
}

const char *record_command_get(const struct record_command *c, struct record_option option)
{
	struct position p = last_use(c, option);

	return p.word ? value_at(c, p) : NULL;
}

const char *record_command_filter(const struct record_command *c)
{
	/* perf's name, and simpleperf's newer and older ones. */
	static const char *const names[] = { "--filter", "--addr-filter", "--include-filter" };
	const char *filter = NULL;

	for (size_t i = 0; i < COUNT_OF(names) && !filter; i++)
		filter = record_command_get(c, (struct record_option){ NULL, names[i] });
	return filter;
}

/*
 * The value of -e is a list of events, perhaps in {groups}, and a trace event reads
 * pmu/term,term=value/modifiers. Returns the terms of the first from `from` on, or NULL.
 */
static const char *trace_terms(const char *events, const char *from)
{
	for (const char *pmu = from; *pmu; pmu++) {
		if ((pmu > events && !strchr(",{ ", pmu[-1])) ||
		    (!starts_with(pmu, "cs_etm") && !starts_with(pmu, "arm_spe")))
			continue;
		const char *slash = pmu + strcspn(pmu, "/,");

		if (*slash == '/' && strchr(slash + 1, '/'))
			return slash + 1;
	}
	return NULL;
}

/* Whether the term at `at` has this name, and no value of 0. */
static bool is_on(const char *at, const char *term)
{
	size_t len = strcspn(at, "=,/");

	return len == strlen(term) && starts_with(at, term) &&
	       (at[len] != '=' || strtoull(at + len + 1, NULL, 0));
}

bool record_command_has_term(const struct record_command *c, const char *term)
{
	for (struct position p = before_options(c); next_use(c, EVENT, &p);) {
		const char *events = value_at(c, p);

		for (const char *at = events; (at = trace_terms(events, at));)
			for (const char *end = strchr(at, '/'); at <= end;
			     at += strcspn(at, ",/") + 1)
				if (is_on(at + strspn(at, " "), term))
					return true;
	}
	return false;
}

/* Replaces the end of a word. */
static void rewrite(struct record_command *c, size_t word, size_t from, const char *end)
{
	char *text = xasprintf("%.*s%s", (int)from, c->words[word], end);

	c->changed |= !streq(text, c->words[word]);
	c->words[word] = arena_copy(c->arena, text, strlen(text));
	free(text);
}

void record_command_set(struct record_command *c, struct record_option option, const char *value)
{
	struct position p = last_use(c, option);

	if (p.word) {
		if (value && p.value_word)
			rewrite(c, p.value_word, p.value_at, value);
		return;
	}
	for (p = before_options(c); next_option(c, &p);)
		;
	if (value)
		insert(c, p.word, value);
	insert(c, p.word, option.brief ? option.brief : option.full);
}

void record_command_remove(struct record_command *c, struct record_option option)
{
	for (struct position p; (p = last_use(c, option)).word;) {
		const char *word = c->words[p.word];
		size_t from = p.word, to = MAX(p.word, p.value_word) + 1;

		/* The other letters of a bundle stay. */
		if (word[1] != '-' && (p.name_at > 1 || (!p.value_word && word[2])))
			rewrite(c, from++, p.name_at, p.value_word ? "" : word + p.name_at + 1);
		memmove(c->words + from, c->words + to, (c->count - to) * sizeof(*c->words));
		c->count -= to - from;
		c->changed = true;
	}
}

void record_command_prefix(struct record_command *c, const char *word)
{
	if (!streq(c->words[0], word))
		insert(c, 0, word);
}

/* Copies one event's terms with the change made, and returns the slash that ends them. */
static const char *edit_terms(struct buf *out, const char *at, const char *term, bool set)
{
	const char *end = strchr(at, '/');
	size_t start = out->len;
	bool found = false;

	for (size_t len; at < end; at += len + 1) {
		len = strcspn(at, ",/");
		bool hit = starts_with(at, term) && (!set || strcspn(at, "=,/") == strlen(term));

		if (hit && !(set && is_on(at, term)))
			continue;
		found |= hit;
		buf_printf(out, "%s%.*s", out->len > start ? "," : "", (int)len, at);
	}
	if (set && !found)
		buf_printf(out, "%s%s=1", out->len > start ? "," : "", term);
	return end;
}

static void edit_events(struct record_command *c, const char *term, bool set)
{
	for (struct position p = before_options(c); next_use(c, EVENT, &p) && p.value_word;) {
		const char *events = value_at(c, p), *rest = events;
		struct buf edited = { 0 };

		for (const char *terms; (terms = trace_terms(events, rest));) {
			buf_add(&edited, rest, (size_t)(terms - rest));
			rest = edit_terms(&edited, terms, term, set);
		}
		buf_puts(&edited, rest);
		rewrite(c, p.value_word, p.value_at, buf_string(&edited));
		buf_free(&edited);
	}
}

void record_command_set_term(struct record_command *c, const char *term)
{
	edit_events(c, term, true);
}

void record_command_drop_terms(struct record_command *c, const char *start)
{
	edit_events(c, start, false);
}
