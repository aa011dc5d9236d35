/* The part of a flow row that the code decides, whoever ran it and when: one entry of a table. */
#ifndef CS_FLOW_ENTRY_H
#define CS_FLOW_ENTRY_H
#include "base/insn.h"

enum row_kind {
	ROW_RANGE,
	ROW_Q,
	ROW_STIMULUS,
	ROW_EXCEPTION,
	ROW_GAP,
	ROW_TRACE_ON,
	ROW_EVENT,
	ROW_INSTRUMENTATION,
	ROW_TRANSACTION_START,
	ROW_TRANSACTION_COMMIT,
	ROW_TRANSACTION_FAIL,
	ROW_KINDS,
};

enum {
	ENTRY_ISA = 0x3, /* a mask for an enum isa */
	ENTRY_TAKEN = 0x4,
	ENTRY_INDIRECT = 0x8,
	ENTRY_HAS_TARGET = 0x10,
	ENTRY_SHORT_LAST = 0x20,
	ENTRY_SUSPECT = 0x40,	   /* this does not look like code that ran */
	ENTRY_SWITCHES_ISA = 0x80, /* at the target */
	ENTRY_UNREADABLE = 0x100,  /* the walk ended where code is missing */
	ENTRY_TOO_LONG = 0x200,	   /* or at the limit of its length */
};

/* It has no padding, so equal shapes have equal bytes. */
struct flow_entry {
	uint64_t start, target;
	uint32_t size, insns;
	uint16_t region;	/* of `start`, which is absent if this is 0 */
	uint16_t target_region; /* in a row, the target is absent if this is 0 */
	uint8_t kind, branch;
	uint16_t flags;
};

static inline enum isa flow_entry_isa(const struct flow_entry *s)
{
	return (enum isa)(s->flags & ENTRY_ISA);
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
