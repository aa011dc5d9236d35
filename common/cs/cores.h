/* The usual registers of trace units, for buffers that come without any. */
#ifndef CS_CORES_H
#define CS_CORES_H
#include "base/capture_info.h"

struct cs_core {
	const char *name; /* of a core; or of a protocol, for its plainest unit */
	const char *protocol;
	struct capture_register registers[7]; /* ends with no name */
};

extern const struct cs_core cs_cores[]; /* ends with no name */

/* In any letter case. NULL if the name is not known. */
const struct cs_core *cs_core_named(const char *name);

/* "A", "R" or "M", from a name such as Cortex-M55, ARMv7-R or ARM-AA64-R. Any other is "A". */
const char *cs_core_profile(const char *name);
#endif
