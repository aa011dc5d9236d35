#include "cs/unit.h"

const struct cs_protocol_info cs_protocols[] = {
#define PROTOCOL(NAME, name, prefix, traces_instructions, ...) \
	{ name, prefix, traces_instructions },
#include "cs/protocols.def"
};

enum cs_protocol cs_protocol_named(const char *name)
{
	for (enum cs_protocol p = 0; name && p < PROTOCOL_COUNT; p++)
		if (streq(name, cs_protocols[p].name))
			return p;
	return PROTOCOL_UNKNOWN;
}

/* perf and simpleperf call any unit with a TRCDEVARCH an ETE, so the register has the last word. */
static uint8_t etm4_version(const struct cs_unit *u)
{
	bool idr1_tells = u->protocol == PROTOCOL_ETM4 && bits(u->trcidr1, 11, 8) != 0xf;

	if (idr1_tells && bits(u->trcidr1, 11, 8))
		return (uint8_t)bits(u->trcidr1, 11, 4);
	if (bits(u->trcdevarch, 15, 12))
		return (uint8_t)(bits(u->trcdevarch, 15, 12) << 4 | bits(u->trcdevarch, 19, 16));
	/* A TRCIDR1 that defers to TRCDEVARCH is an ETE's. Early simpleperf saved no TRCDEVARCH. */
	return idr1_tells ? CS_VERSION(4, 0) : CS_VERSION_ETE;
}

void cs_unit_derive(struct cs_unit *u)
{
	if (!cs_unit_is_etm4(u)) {
		u->cycle_counts = bits(u->etmcr, 12, 12);
		u->timestamps = bits(u->etmcr, 28, 28);
		return;
	}
	uint8_t vmid_size = (uint8_t)bits(u->trcidr2, 14, 10);

	u->version = etm4_version(u);
	u->vmid_bytes = vmid_size == 1 || (u->version > CS_VERSION(4, 0) &&
					   (vmid_size == 2 || vmid_size == 4))
				? vmid_size
				: 0;
	u->context_id_bytes = bits(u->trcidr2, 9, 5) == 4 ? 4 : 0;
	u->commits_in_cycle_counts = !(bits(u->trcidr0, 29, 29) && bits(u->trcidr0, 7, 7));
	u->waits_are_waypoints = u->version >= CS_VERSION(4, 3) && bits(u->trcidr2, 31, 31);
	u->cycle_counts = bits(u->trcconfigr, 4, 4);
	u->timestamps = bits(u->trcconfigr, 11, 11);
	u->return_stack = bits(u->trcconfigr, 12, 12);
	u->thread_in_vmid = bits(u->trcconfigr, 7, 7) || bits(u->trcconfigr, 15, 15);
}

const char *cs_unit_unsupported(const struct cs_unit *u, bool by_opencsd)
{
	if (u->protocol == PROTOCOL_ETM3 && bits(u->etmcr, 3, 2))
		return "data trace (ETMCR bits 3:2)";
	if (!cs_unit_is_etm4(u))
		return NULL;
	if (bits(u->trcconfigr, 2, 1))
		return "loads and stores as P0 elements (TRCCONFIGR bits 2:1)";
	if (u->trcidr8 > CS_SPECULATION_MAX)
		return "speculation deeper than 4096 (TRCIDR8)";
	if (by_opencsd && bits(u->trcconfigr, 10, 8))
		return "conditional instructions (TRCCONFIGR bits 10:8), which only the native engine reads";
	return NULL;
}

void cs_unit_describe(const struct cs_unit *u, struct buf *out)
{
	if (cs_unit_is_etm4(u))
		buf_printf(out,
			   "TRCCONFIGR=0x%x TRCIDR0=0x%x TRCIDR1=0x%x TRCIDR2=0x%x TRCIDR8=0x%x",
			   u->trcconfigr, u->trcidr0, u->trcidr1, u->trcidr2, u->trcidr8);
	else
		buf_printf(out, "ETMCR=0x%x ETMIDR=0x%x ETMCCER=0x%x", u->etmcr, u->etmidr,
			   u->etmccer);
	if (u->protocol == PROTOCOL_ETE)
		buf_printf(out, " TRCDEVARCH=0x%x", u->trcdevarch);
}
