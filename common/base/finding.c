#include "base/finding.h"

#include <stdarg.h>
#include <stdio.h>

#define FINDING(name, code, severity, advice) \
	const struct finding_kind FINDING_##name = { code, SEVERITY_##severity, advice };
#include "base/findings.def"

static const char *const severity_names[] = { "note", "skew", "loss", "stop" };

const char *severity_name(enum severity severity)
{
	return severity_names[severity];
}

enum severity severity_named(const char *name)
{
	for (unsigned i = 0; i < COUNT_OF(severity_names); i++)
		if (streq(name, severity_names[i]))
			return (enum severity)i;
	return SEVERITY_NOTE;
}

static uint32_t place_of(struct findings *set, const char *code, const char *source)
{
	char *key = xasprintf("%zu %s%s", strlen(code), code, source ? source : "");
	uint32_t place = keyset_add(&set->keys, key, strlen(key), NULL);

	free(key);
	return place;
}

struct finding *findings_raise(struct findings *set, const struct finding_kind *kind,
			       const char *source, uint64_t count, uint64_t offset,
			       const char *format, ...)
{
	uint32_t place = place_of(set, kind->code, source);

	if (place == set->list.len) {
		struct finding fresh = {
			.code = xstrdup(kind->code),
			.severity = kind->severity,
			.source = source ? xstrdup(source) : NULL,
			.offset = UNKNOWN,
			.advice = kind->advice ? xstrdup(kind->advice) : NULL,
		};
		va_list args;

		va_start(args, format);
		if (vasprintf(&fresh.text, format, args) < 0)
			out_of_memory();
		va_end(args);
		VEC_PUSH(&set->list, fresh);
	}
	struct finding *f = &set->list.at[place];

	f->count += count;
	f->offset = MIN(f->offset, offset);
	f->severity = MAX(f->severity, kind->severity);
	return f;
}

void findings_announce(struct findings *set, const char *code)
{
	VEC_EACH(f, &set->list)
		if (streq(f->code, code))
			f->print = FINDING_PRINT_ALWAYS;
}

static int worst_first(const void *pa, const void *pb)
{
	const struct finding *a = pa, *b = pb;

	if (a->severity != b->severity)
		return COMPARE(b->severity, a->severity);
	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	if (!streq(a->code, b->code))
		return strcmp(a->code, b->code);
	return strcmp(a->source ? a->source : "", b->source ? b->source : "");
}

const struct finding *findings_find(const struct findings *set, const char *code)
{
	const struct finding *worst = NULL;

	VEC_EACH(f, &set->list)
		if ((!code || streq(f->code, code)) && (!worst || worst_first(f, worst) < 0))
			worst = f;
	return worst;
}

const struct finding *findings_worst(const struct findings *set)
{
	return findings_find(set, NULL);
}

void findings_sort(struct findings *set)
{
	VEC_SORT(&set->list, worst_first);
	keyset_clear(&set->keys);
	VEC_EACH(f, &set->list)
		place_of(set, f->code, f->source);
}

void findings_free(struct findings *set)
{
	VEC_EACH(f, &set->list) {
		free(f->code);
		free(f->source);
		free(f->text);
		free(f->advice);
	}
	VEC_FREE(&set->list);
	keyset_free(&set->keys);
	set->nothing_usable = false;
}

void finding_add_text(const struct finding *f, bool with_advice, struct buf *line)
{
	bool has_stop = *f->text && strchr(".!?", f->text[strlen(f->text) - 1]);

	buf_puts(line, f->text);
	if (with_advice && f->advice)
		buf_printf(line, "%s %s", has_stop ? "" : ".", f->advice);
}

void finding_describe(const struct finding *f, bool with_advice, struct buf *line)
{
	buf_printf(line, "%s (%s", f->code, severity_name(f->severity));
	if (f->source && !strstr(f->text, f->source))
		buf_printf(line, ", %s", f->source);
	if (f->count > 1)
		buf_printf(line, ", count %" PRIu64, f->count);
	if (f->offset != UNKNOWN)
		buf_printf(line, ", %sat byte %" PRIu64, f->count > 1 ? "first " : "", f->offset);
	buf_puts(line, "): ");
	finding_add_text(f, with_advice, line);
}

int finding_to_error(const struct finding *f, struct error *err)
{
	struct buf line = { 0 };

	finding_describe(f, true, &line);
	error_set(err, "%s", buf_string(&line));
	snprintf(err->finding, sizeof(err->finding), "%s", f->code);
	buf_free(&line);
	return -1;
}
