#include "stream/findings_io.h"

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
