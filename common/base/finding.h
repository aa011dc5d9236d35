/* What is wrong with a capture: one finding for each cause, however often it occurs. */
#ifndef BASE_FINDING_H
#define BASE_FINDING_H
#include "base/buf.h"
#include "base/error.h"
#include "base/hash.h"

enum severity {
	SEVERITY_NOTE,
	SEVERITY_SKEW, /* rows may mislead */
	SEVERITY_LOSS, /* rows are missing */
	SEVERITY_STOP, /* nothing to decode */
};

/* A cause, from the catalogue. */
struct finding_kind {
	const char *code;
	enum severity severity;
	const char *advice;
};

#define FINDING(name, code, severity, advice) extern const struct finding_kind FINDING_##name;
#include "base/findings.def"
#undef FINDING

struct finding {
	char *code;
	enum severity severity;
	char *source; /* the CPU, trace ID or file it concerns; NULL for the whole capture */
	uint64_t count;
	uint64_t offset; /* the first in the capture, or UNKNOWN */
	char *text;	 /* what was seen, and what that does to the result */
	char *advice;	 /* may be NULL */
	bool passed_on;	 /* an earlier stage wrote it, and it is in our output already */
	enum { FINDING_PRINT_ABOVE_NOTE, FINDING_PRINT_ALWAYS, FINDING_PRINT_NEVER } print;
};

/* All zeros is empty. Not for use by several threads at once. */
struct findings {
	VEC(struct finding) list;
	struct keyset keys;
	bool nothing_usable; /* trace went in, and no row that a user came for came out */
};

/*
 * Adds `count` to the finding with this code and source. The first call gives the text, so raise
 * a finding whose text holds totals once, at the end. The result is valid until the next call;
 * the caller may change its severity.
 */
struct finding *findings_raise(struct findings *set, const struct finding_kind *kind,
			       const char *source, uint64_t count, uint64_t offset,
			       const char *format, ...) PRINTF_LIKE(6);

/* The same for a struct occurrences, if there are any. */
#define FINDINGS_RAISE_ANY(set, kind, source, occurrences, ...) \
	((occurrences).count ? (void)findings_raise(set, kind, source, (occurrences).count, \
						    (occurrences).first, __VA_ARGS__) \
			     : (void)0)

/* Puts advice for the user of a debug probe in the place of that about perf. */
void findings_advise_for_probe(struct findings *set);
/* Has the findings with this code printed, although they are only notes. */
void findings_announce(struct findings *set, const char *code);

/* The worst finding with this code, or NULL. */
const struct finding *findings_find(const struct findings *set, const char *code);
/* The worst finding, or NULL if there is none. */
const struct finding *findings_worst(const struct findings *set);
/* Worst first, then by falling count. */
void findings_sort(struct findings *set);
void findings_free(struct findings *set);

/* Appends the finding as one line for the user. */
void finding_describe(const struct finding *f, bool with_advice, struct buf *line);
/* The end of that line: its sentences, without the code and the counts. */
void finding_add_text(const struct finding *f, bool with_advice, struct buf *line);
/* Makes the finding an error, and returns -1. */
int finding_to_error(const struct finding *f, struct error *err);

const char *severity_name(enum severity severity);
/* An unknown name counts as a note. */
enum severity severity_named(const char *name);
#endif
