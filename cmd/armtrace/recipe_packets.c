/* armtrace packets: the decoder's list of packets, as it is. */
#include "recipes.h"

#include "tool/messages.h"

void recipe_packets(struct plan *plan, const struct request *r)
{
	if (r->stored[0] == STREAM_FLOW || r->stored[0] == STREAM_SPE)
		tool_usage_error("packets needs a capture: a decoded stream no longer has them");
	plan->decoding = DECODE_PACKETS;
}
