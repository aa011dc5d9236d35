/* The options for a struct probe_options. */
#ifndef TOOL_PROBE_OPTIONS_H
#define TOOL_PROBE_OPTIONS_H
#include "cs/probe.h"
#include "tool/opt.h"

#define OPT_PROBE(typed) \
	OPT_STRING(0, "clock", &(typed)->clock, "HZ", \
		   "the rate of a probe's timestamps, such as 72MHz"), \
		OPT_STRING(0, "prescale", &(typed)->prescale, "N", \
			   "what ITM divides that clock by: 1, 4, 16 or 64"), \
		OPT_LIST(0, "watch", &(typed)->watches, "N:ADDR", \
			 "the address that a DWT comparator watches"), \
		OPT_OPTIONAL("start", &(typed)->start, "ADDR", \
			     "ETM trace has no sync, and starts with a packet, at this address")
#endif
