/*
 * What SPE samples tell of a binary for which the capture has no build ID: where it has loads,
 * stores and branches. A file that has other instructions there is not the one that ran. Streams
 * carry this as `evidence` records, so that every stage can test the file that it finds.
 */
#ifndef IMAGE_EVIDENCE_H
#define IMAGE_EVIDENCE_H
#include "base/finding.h"

enum sampled_op { SAMPLED_LOAD, SAMPLED_STORE, SAMPLED_BRANCH, SAMPLED_OPS };

/* The fields of the record, by operation. */
extern const char *const evidence_fields[SAMPLED_OPS];

struct sampled_place {
	uint64_t off;
	enum sampled_op op;
};

struct evidence {
	const char *dso;
	const char *image; /* the file that the decoder took, or NULL */
	VEC(struct sampled_place) places;
};

/* Whether a finding tells of a file that failed this test. It shares its code with others. */
static inline bool finding_is_refutation(const struct finding *f)
{
	return f->advice && streq(f->advice, FINDING_IMAGE_REFUTED.advice);
}
#endif
