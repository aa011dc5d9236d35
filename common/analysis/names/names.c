#include "analysis/names/internal.h"
#include "stream/account.h"

#define TOLD (UINT64_C(1) << 63)

struct names *names_new(struct programs *programs, const struct names_options *options)
{
	struct names *n = xmalloc(sizeof(*n));

	*n = (struct names){ .programs = programs, .options = *options };
	return n;
}

void names_free(struct names *n)
{
	HASH_MAP_FREE(&n->sites);
	VEC_FREE(&n->values);
	VEC_FREE(&n->code_of_value);
	keyset_free(&n->texts);
	keyset_free(&n->member_places);
	VEC_FREE(&n->members);
	keyset_free(&n->stripped);
	VEC_FREE(&n->nameless);
	arena_free(&n->scratch);
	findings_free(&n->earlier);
	free(n);
}

enum names_outcome names_add(struct names *n, struct table *t, struct writer *out)
{
	if (streq(t->type, "finding"))
		findings_read(&n->earlier, t);
	if (type_is_context(t->type))
		return NAMES_NO_PLACES;
	n->saw_sums_without_image |= streq(t->type, "stat") && !table_field(t, "image");
	enum names_outcome outcome = names_annotate(n, t, out);

	table_keep_field_order(t);
	return outcome;
}

static bool was_told(const struct names *n, const struct finding *f)
{
	VEC_EACH(earlier, &n->earlier.list)
		if (earlier->severity > SEVERITY_NOTE && streq(earlier->code, f->code) &&
		    (!earlier->source || streq(earlier->source, f->source)))
			return true;
	return false;
}

/* Names need less than a decoder does. */
static const char *advice_for(const struct names *n, const struct finding *f)
{
	if (n->saw_sums_without_image && streq(f->code, FINDING_IMAGE_MISSING.code))
		return "Put trace-sym before trace-stat, or add image to its keys, or pass --symfs here too.";
	if (streq(f->code, FINDING_KERNEL_MISSING.code))
		return "For names in the kernel, pass vmlinux with --image, or a folder that holds its kallsyms with --kcore.";
	if (streq(f->code, FINDING_JIT_CODE.code))
		return "Have the runtime write /tmp/perf-PID.map, and pass its folder with --symdir.";
	return f->advice;
}

/* Rows without names are still all there, so a missing file is only a note here. */
void names_report(struct names *n, struct findings *findings)
{
	struct findings missing = { 0 };

	programs_report(n->programs, &missing);
	VEC_EACH(f, &missing.list) {
		const struct finding_kind kind = { f->code,
						   finding_is_refutation(f) ? f->severity
									    : SEVERITY_NOTE,
						   advice_for(n, f) };

		if (findings && !was_told(n, f))
			findings_raise(findings, &kind, f->source, 1, UNKNOWN, "%s", f->text)
				->print = FINDING_PRINT_ALWAYS;
	}
	findings_free(&missing);
	findings_free(&n->earlier);
}

const char *names_next_stripped(struct names *n)
{
	VEC_EACH(rows, &n->nameless)
		if (*rows < TOLD && *rows && *rows >= n->rows / 100) {
			*rows = TOLD;
			return keyset_key(&n->stripped, (uint32_t)(rows - n->nameless.at));
		}
	return NULL;
}
