/* The flow rows of DWT packets (Armv7-M Architecture Reference Manual, D4.3). */
#ifndef CS_ITM_DWT_H
#define CS_ITM_DWT_H
#include "cs/flow/flow.h"
#include "cs/itm/packet.h"

/* The packets of one comparator that tell of one access. Those that did not come have no `len`. */
struct dwt_access {
	unsigned comparator;
	struct itm_packet pc, address, value;
};

static inline bool dwt_is_data_trace(const struct itm_packet *k)
{
	return k->type == ITM_HARDWARE && !k->undefined && k->source >= DWT_DATA_PLACE;
}

/* Adds a packet of data trace, unless it belongs to a later access. All zeros has no packet yet. */
bool dwt_access_join(struct dwt_access *access, const struct itm_packet *k);

/* These add a row, with `details` as well as its own. The second is for all other DWT packets. */
void dwt_add_access(struct flow *f, const struct decode_config *config,
		    const struct dwt_access *access, struct value details[DETAIL_COUNT]);
void dwt_add_row(struct flow *f, const struct itm_packet *k, struct value details[DETAIL_COUNT]);
#endif
