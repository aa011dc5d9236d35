#include "cs/cores.h"

#include <strings.h>

/*
 * The configuration register is a guess in every row: no option that changes the packets, and
 * context IDs where ETMv4 or ETE has them, since those packets say themselves what they hold.
 */
/* clang-format off */
#define ETM4(idr0, idr1, idr2, idr8) "etm4", { \
	{ "TRCCONFIGR", (idr2) & 0x3e0 ? 0x41 : 0x1 }, \
	{ "TRCIDR0", idr0 }, { "TRCIDR1", idr1 }, { "TRCIDR2", idr2 }, { "TRCIDR8", idr8 } }
#define ETE(idr0, idr1, idr2, idr8, devarch) "ete", { \
	{ "TRCCONFIGR", 0x41 }, \
	{ "TRCIDR0", idr0 }, { "TRCIDR1", idr1 }, { "TRCIDR2", idr2 }, { "TRCIDR8", idr8 }, \
	{ "TRCDEVARCH", devarch } }
#define ETM3(idr, ccer) "etm3", { { "ETMCR", 0 }, { "ETMIDR", idr }, { "ETMCCER", ccer } }
#define PTM(idr, ccer) "ptm", { { "ETMCR", 0 }, { "ETMIDR", idr }, { "ETMCCER", ccer } }
/* clang-format on */

const struct cs_core cs_cores[] = {
	/* Each protocol as the Cortex-A7, -A15 and -A53 and Arm's model of ETE have it. */
	{ "etm3", ETM3(0x410cf250, 0x344008f2) },
	{ "ptm", PTM(0x411cf312, 0x34c01ac2) },
	{ "etm4", ETM4(0x28000ea1, 0x4100f403, 0x488, 0) },
	{ "ete", ETE(0x2801cea1, 0x4100fff0, 0xd0001088, 0, 0x47705a13) },
	{ "stm", "stm", { { "STMTCSR", 0x7 } } },
	{ "itm", "itm", { { "ITMTCR", 0 } } },

	/* From OpenCSD's test snapshots: TC2, juno_r1_1, bugfix-exact-match, armv8_1m_branches. */
	{ "Cortex-A7", ETM3(0x410cf250, 0x344008f2) },
	{ "Cortex-A15", PTM(0x411cf312, 0x34c01ac2) },
	{ "Cortex-A53", ETM4(0x28000ea1, 0x4100f403, 0x488, 0) },
	{ "Cortex-A57", ETM4(0x28000ea1, 0x4100f402, 0x488, 0) },
	{ "Cortex-A72", ETM4(0x28000ea1, 0x4100f400, 0x488, 0) },
	{ "Cortex-M55", ETM4(0x280006e1, 0x4100f454, 0x4, 0) },

	/* From simpleperf's test recordings: a Pixel 5 (A55, A76) and a Pixel 7 Pro (A78, X1). */
	{ "Cortex-A55", ETM4(0x28000ea1, 0x4100f422, 0x20001088, 0) },
	{ "Cortex-A76", ETM4(0x28000ea1, 0x4100f423, 0x20001088, 0) },
	{ "Cortex-A78", ETM4(0x28000ea1, 0x4100f422, 0x20001088, 0) },
	{ "Cortex-X1", ETM4(0x28000ea1, 0x4100f421, 0x20001088, 0) },

	/* Reset values in the register lists of Xilinx's Zynq-7000 and of TI's AM263P manual. */
	{ "Cortex-A9", PTM(0x411cf301, 0x8ea) },
	{ "Cortex-R5", ETM3(0x4104f230, 0x9ba) },

	/*
	 * As public trace tools read them from a DesignStart Cortex-M3, an STM32F429 and an
	 * STM32H743, and as a public model of the RP2350 has them.
	 */
	{ "Cortex-M3", ETM3(0x4114f253, 0x18541800) },
	{ "Cortex-M4", ETM3(0x4114f250, 0x18541800) },
	{ "Cortex-M7", ETM4(0x080006e1, 0x4100f401, 0x4, 1) },
	{ "Cortex-M33", ETM4(0x280006e1, 0x4100f421, 0x4, 0) },
	{ 0 },
};

const struct cs_core *cs_core_named(const char *name)
{
	for (const struct cs_core *core = cs_cores; core->name; core++)
		if (!strcasecmp(core->name, name))
			return core;
	return NULL;
}

const char *cs_core_profile(const char *name)
{
	const char *letter = name ? strrchr(name, '-') : NULL;

	if (name && !strncasecmp(name, "Cortex-", strlen("Cortex-")))
		letter = strchr(name, '-');
	else if (name && strncasecmp(name, "ARM", strlen("ARM")))
		letter = NULL;
	if (letter && (letter[1] == 'M' || letter[1] == 'm'))
		return "M";
	return letter && (letter[1] == 'R' || letter[1] == 'r') ? "R" : "A";
}
