/* The evidence of one capture's samples on binaries without a build ID. See image/evidence.h. */
#ifndef SPE_EVIDENCE_INTERNAL_H
#define SPE_EVIDENCE_INTERNAL_H
#include "spe/rows.h"

/* `out` may be NULL. */
struct spe_evidence *spe_evidence_new(struct writer *out, struct machine *machine);
void spe_evidence_free(struct spe_evidence *e);

/* `operation` is as in a record. */
void spe_evidence_add(struct spe_evidence *e, const struct machine_binary *binary, uint64_t off,
		      uint16_t operation);
/* Tests the files by what was added, and writes that. Returns whether any of it was new. */
bool spe_evidence_tell(struct spe_evidence *e);
/* For a binary that was added: a finding's code if its file was taken back, else NULL. */
const char *spe_evidence_problem(const struct spe_evidence *e, const struct machine_binary *binary);
#endif
