/* armtrace packets: the decoder's list of packets, as it is. */
#include "recipes.h"

void recipe_packets(struct plan *plan, const struct request *r)
{
	(void)r;
	plan->decoding = DECODE_PACKETS;
}
