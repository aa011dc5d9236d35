/* What differs between cores: the codes of data sources, and some event bits. */
#ifndef SPE_CORE_H
#define SPE_CORE_H
#include "base/buf.h"

struct spe_core {
	const char *name;
	uint8_t implementer;
	uint16_t part;
	const char *const *sources; /* SPE_SOURCE_CODES names, NULL where a code has none */
};

enum { SPE_SOURCE_CODES = 19 };
/* Bits of an Events packet. */
enum {
	SPE_EVENT_RETIRED = 1,
	SPE_EVENT_L1D_REFILL = 3,
	SPE_EVENT_TLB_REFILL = 5,
	SPE_EVENT_NOT_TAKEN = 6,
	SPE_EVENT_MISPREDICTED = 7,
	SPE_EVENT_LLC_REFILL = 9,
	SPE_EVENT_LATE_PREFETCH = 12,
};

/* Both give NULL for a core whose codes are not known. Names match in any letter case. */
const struct spe_core *spe_core_of_midr(uint64_t midr);
const struct spe_core *spe_core_named(const char *name);
/* Appends the names, with commas between. */
void spe_core_list(struct buf *out);

/* These give NULL if there is no sure name. `core` may be NULL. */
const char *spe_source_name(const struct spe_core *core, uint64_t code);
const char *spe_event_name(const struct spe_core *core, unsigned bit);

/* Whether Neoverse N1 erratum 1694299 skews this core's sampling. */
bool spe_core_is_biased(uint64_t midr);
#endif
