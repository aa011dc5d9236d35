#include "stream/findings_io.h"

#include "tool/messages.h"

/* A cause that struck more sources than this gets one line for the rest. */
enum { SOURCES_SHOWN = 5 };

static const char *string_or(struct table *t, const char *name, uint32_t row, const char *otherwise)
{
	const char *s = table_get_string(t, name, row);

	return s ? s : otherwise;
}

void findings_read(struct findings *set, struct table *t)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		const struct finding_kind kind = {
			.code = string_or(t, "code", row, "unnamed"),
			.severity = severity_named(string_or(t, "severity", row, "")),
			.advice = table_get_string(t, "advice", row),
		};

		findings_raise(set, &kind, table_get_string(t, "source", row),
			       value_uint_or(table_get(t, "count", row), 1),
			       value_uint_or(table_get(t, "offset", row), UNKNOWN), "%s",
			       string_or(t, "text", row, ""))
			->passed_on = true;
	}
}

void findings_write(struct writer *w, struct findings *set)
{
	findings_sort(set);
	VEC_EACH(f, &set->list) {
		if (f->passed_on)
			continue;
		writer_row(w, "finding");
		writer_set(w, "code", value_string(f->code));
		writer_set(w, "severity", value_string(severity_name(f->severity)));
		writer_set(w, "source", value_string(f->source));
		writer_set(w, "count", value_uint(f->count));
		writer_set(w, "offset", value_known(f->offset));
		writer_set(w, "text", value_string(f->text));
		writer_set(w, "advice", value_string(f->advice));
		f->passed_on = true;
	}
}

static const char *describe(struct buf *line, const struct finding *f, bool with_advice)
{
	line->len = 0;
	buf_printf(line, "%s (%s", f->code, severity_name(f->severity));
	if (f->source && !strstr(f->text, f->source))
		buf_printf(line, ", %s", f->source);
	if (f->count > 1)
		buf_printf(line, ", count %" PRIu64, f->count);
	if (f->offset != UNKNOWN)
		buf_printf(line, ", %sat byte %" PRIu64, f->count > 1 ? "first " : "", f->offset);
	buf_printf(line, "): %s", f->text);
	if (with_advice && f->advice)
		buf_printf(line, "%s %s", strchr(".!?", line->at[line->len - 1]) ? "" : ".",
			   f->advice);
	return buf_string(line);
}

static bool is_shown(const struct finding *f, const char *const *notes)
{
	for (; notes && *notes; notes++)
		if (streq(*notes, f->code))
			return true;
	return f->severity > SEVERITY_NOTE;
}

void report_print(struct findings *set, const char *const *notes, const struct finding *except)
{
	/* Sorting moves the findings, but not their strings. */
	const char *excepted = except ? except->text : NULL;
	size_t *shown = xcalloc(set->list.len, sizeof(*shown));
	struct keyset codes = { 0 };
	struct buf line = { 0 };

	findings_sort(set);
	VEC_EACH(f, &set->list) {
		if (!is_shown(f, notes) || f->text == excepted)
			continue;
		size_t earlier = shown[keyset_add(&codes, f->code, strlen(f->code), NULL)]++;

		if (earlier < SOURCES_SHOWN)
			tool_warn("%s", describe(&line, f, earlier == 0));
	}
	for (uint32_t i = 0; i < keyset_count(&codes); i++)
		if (shown[i] > SOURCES_SHOWN)
			tool_warn("%s: %zu more like those above; trace-info lists them all",
				  (const char *)keyset_key(&codes, i), shown[i] - SOURCES_SHOWN);
	keyset_free(&codes);
	buf_free(&line);
	free(shown);
}

int finding_to_error(const struct finding *f, struct error *err)
{
	struct buf line = { 0 };

	error_set(err, "%s", describe(&line, f, true));
	buf_free(&line);
	return -1;
}

int report_conclude(struct writer *w, struct findings *set, const char *const *notes,
		    bool nothing_usable, struct error *err)
{
	findings_write(w, set);
	const struct finding *worst = findings_worst(set);
	enum severity fatal = tool_strict || nothing_usable ? SEVERITY_LOSS : SEVERITY_STOP;

	if (worst && worst->severity < fatal)
		worst = NULL;
	if (worst)
		finding_to_error(worst, err);
	else if (nothing_usable)
		error_set(err, "the trace holds nothing to report; --packets lists what is in it");
	if (worst && nothing_usable)
		error_prefix(err, "nothing was decoded");
	/* On a terminal the rows belong above the messages. */
	writer_flush(w);
	report_print(set, notes, worst);
	return worst || nothing_usable ? -1 : 0;
}
