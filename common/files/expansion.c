#include "files/expansion.h"

/* The free bytes allow for a trace buffer that is mostly blank. The ratio is half deflate's best.
 */
enum { FREE_BYTES = 1 << 30, RATIO_MAX = 500 };

int expansion_add(struct expansion *e, uint64_t bytes, struct error *err)
{
	if (!e)
		return 0;
	e->unpacked += bytes;
	if (e->unpacked <= FREE_BYTES || (e->unpacked - FREE_BYTES) / RATIO_MAX <= e->packed)
		return 0;
	return error_set(err,
			 "its %" PRIu64
			 " bytes unpack to more than %d GiB plus %d times their size, "
			 "which is the limit; if it is a true capture, unpack it first",
			 e->packed, FREE_BYTES >> 30, RATIO_MAX);
}
