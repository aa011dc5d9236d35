/* What a flow row holds. */
#ifndef CS_FLOW_ENTRY_H
#define CS_FLOW_ENTRY_H
#include "base/insn.h"

enum cs_row_kind {
	CS_ROW_RANGE,
	CS_ROW_Q,
	CS_ROW_STIMULUS,
	CS_ROW_EXCEPTION,
	CS_ROW_GAP,
	CS_ROW_TRACE_ON,
	CS_ROW_EVENT,
	CS_ROW_INSTRUMENTATION,
	CS_ROW_TRANSACTION_START,
	CS_ROW_TRANSACTION_COMMIT,
	CS_ROW_TRANSACTION_FAIL,
	CS_ROW_PC_SAMPLE,
	CS_ROW_EXCEPTION_EXIT,
	CS_ROW_EXCEPTION_RESUME,
	CS_ROW_WATCH,
	CS_ROW_COUNTER,
	CS_ROW_KINDS,
};

enum {
	ENTRY_ISA = 0x3, /* a mask for an enum isa */
	ENTRY_TAKEN = 0x4,
	ENTRY_INDIRECT = 0x8,
	ENTRY_HAS_TARGET = 0x10,
	ENTRY_SHORT_LAST = 0x20,   /* the last instruction has two bytes */
	ENTRY_IMPLAUSIBLE = 0x40,  /* this does not look like code that ran */
	ENTRY_SWITCHES_ISA = 0x80, /* at the target */
	ENTRY_UNREADABLE = 0x100,  /* the walk ended where code is missing */
	ENTRY_TOO_LONG = 0x200,	   /* or at the limit of its length */
	ENTRY_JOINED_ONE = 0x400,  /* three bits count the ranges that were joined to the last */
};

/*
 * The part of a row that the code decides, whoever ran it and when. Rows that agree on it share an
 * entry of their table. It has no padding, so it can be compared as bytes.
 */
struct flow_entry {
	uint64_t start, target;
	uint32_t size, insns;
	uint16_t region;	/* of `start`, which is absent if this is 0 */
	uint16_t target_region; /* of `target`, likewise */
	uint8_t kind, branch;
	uint16_t flags;
};

/* The fields that few rows have. */
enum flow_detail {
	DETAIL_CYCLES,
	DETAIL_NUMBER,
	DETAIL_NAME,
	DETAIL_RETURN_ADDRESS,
	DETAIL_REASON,
	DETAIL_ADDRESS,
	DETAIL_OFFSET,
	DETAIL_VALUE,
	DETAIL_MASTER,
	DETAIL_CHANNEL,
	DETAIL_SIZE,
	DETAIL_MARKER,
	DETAIL_SLEEP,
	DETAIL_ACCESS,
	DETAIL_DATA_ADDRESS,
	DETAIL_DATA_DSO,
	DETAIL_DATA_IMAGE,
	DETAIL_DATA_OFF,
	DETAIL_DELAYED,
	DETAIL_GLOBAL_TS,
	DETAIL_COUNT,
};

static inline enum isa flow_entry_isa(const struct flow_entry *s)
{
	return (enum isa)(s->flags & ENTRY_ISA);
}

static inline unsigned flow_entry_joined(const struct flow_entry *s)
{
	return s->flags / ENTRY_JOINED_ONE % 8;
}

static inline uint64_t flow_entry_end(const struct flow_entry *s)
{
	return s->start + s->size;
}

/* The instruction set after a direct branch. */
static inline enum isa flow_entry_next_isa(const struct flow_entry *s)
{
	if (!(s->flags & ENTRY_SWITCHES_ISA))
		return flow_entry_isa(s);
	return flow_entry_isa(s) == ISA_A32 ? ISA_T32 : ISA_A32;
}
#endif
