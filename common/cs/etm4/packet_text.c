/* ETMv4 and ETE packets as text. The mnemonics are the ones that OpenCSD prints. */
#include "cs/etm4/packet.h"

/* Each name holds from its header to the next. Reserved headers never get here. */
static const struct {
	uint8_t first;
	const char *name;
} names[] = {
	{ 0x01, "I_TRACE_INFO" },
	{ 0x02, "I_TIMESTAMP" },
	{ 0x04, "I_TRACE_ON" },
	{ 0x05, "I_FUNC_RET" },
	{ 0x06, "I_EXCEPT" },
	{ 0x07, "I_EXCEPT_RTN" },
	{ 0x09, "I_ITE" },
	{ 0x0a, "I_TRANS_ST" },
	{ 0x0b, "I_TRANS_COMMIT" },
	{ 0x0c, "I_CCNT_F2" },
	{ 0x0e, "I_CCNT_F1" },
	{ 0x10, "I_CCNT_F3" },
	{ 0x20, "I_NUM_DS_MKR" },
	{ 0x28, "I_UNNUM_DS_MKR" },
	{ 0x2d, "I_COMMIT" },
	{ 0x2e, "I_CANCEL_F1" },
	{ 0x2f, "I_CANCEL_F1_MISPRED" },
	{ 0x30, "I_MISPREDICT" },
	{ 0x34, "I_CANCEL_F2" },
	{ 0x38, "I_CANCEL_F3" },
	{ 0x40, "I_COND_I_F2" },
	{ 0x43, "I_COND_FLUSH" },
	{ 0x44, "I_COND_RES_F4" },
	{ 0x48, "I_COND_RES_F2" },
	{ 0x50, "I_COND_RES_F3" },
	{ 0x68, "I_COND_RES_F1" },
	{ 0x6c, "I_COND_I_F1" },
	{ 0x6d, "I_COND_I_F3" },
	{ 0x6e, "I_COND_RES_F1" },
	{ 0x70, "I_IGNORE" },
	{ 0x71, "I_EVENT" },
	{ 0x80, "I_CTXT" },
	{ 0x82, "I_ADDR_CTXT_L_32IS0" },
	{ 0x83, "I_ADDR_CTXT_L_32IS1" },
	{ 0x85, "I_ADDR_CTXT_L_64IS0" },
	{ 0x86, "I_ADDR_CTXT_L_64IS1" },
	{ 0x88, "I_TS_MARKER" },
	{ 0x90, "I_ADDR_MATCH" },
	{ 0x95, "I_ADDR_S_IS0" },
	{ 0x96, "I_ADDR_S_IS1" },
	{ 0x9a, "I_ADDR_L_32IS0" },
	{ 0x9b, "I_ADDR_L_32IS1" },
	{ 0x9d, "I_ADDR_L_64IS0" },
	{ 0x9e, "I_ADDR_L_64IS1" },
	{ 0xa0, "I_Q" },
	{ 0xb0, "I_SRC_ADDR_MATCH" },
	{ 0xb4, "I_SRC_ADDR_S_IS0" },
	{ 0xb5, "I_SRC_ADDR_S_IS1" },
	{ 0xb6, "I_SRC_ADDR_L_32IS0" },
	{ 0xb7, "I_SRC_ADDR_L_32IS1" },
	{ 0xb8, "I_SRC_ADDR_L_64IS0" },
	{ 0xb9, "I_SRC_ADDR_L_64IS1" },
	{ 0xc0, "I_ATOM_F6" },
	{ 0xd5, "I_ATOM_F5" },
	{ 0xd8, "I_ATOM_F2" },
	{ 0xdc, "I_ATOM_F4" },
	{ 0xe0, "I_ATOM_F6" },
	{ 0xf5, "I_ATOM_F5" },
	{ 0xf6, "I_ATOM_F1" },
	{ 0xf8, "I_ATOM_F3" },
};

const char *etm4_name(const struct etm4_packet *k)
{
	size_t i = COUNT_OF(names) - 1;

	switch (k->type) {
	case ETM4_BAD:
		if (streq(k->error, "bad-sequence"))
			return "I_BAD_SEQUENCE";
		return streq(k->error, "reserved") ? "I_RESERVED" : "I_RESERVED_CFG";
	case ETM4_ASYNC:
		return "I_ASYNC";
	case ETM4_DISCARD:
		return "I_DISCARD";
	case ETM4_OVERFLOW:
		return "I_OVERFLOW";
	case ETM4_RESET:
		return "I_PE_RESET";
	case ETM4_TRANSACTION_FAIL:
		return "I_TRANS_FAIL";
	default:
		while (i && names[i].first > k->header)
			i--;
		return names[i].name;
	}
}

static void describe_context(const struct etm4_packet *k, struct buf *out)
{
	buf_printf(out, " %s EL%d %s", k->a64 ? "AArch64" : "AArch32", k->context.el,
		   k->non_secure ? "NS" : "S");
	if (k->context.has_vmid)
		buf_printf(out, " VMID=0x%x", k->context.vmid);
	if (k->context.has_context_id)
		buf_printf(out, " CID=0x%x", k->context.context_id);
}

static void describe_own_fields(const struct etm4_packet *k, const struct unit *u, struct buf *out)
{
	const char *name = k->type == ETM4_EXCEPTION ? unit_exception_name(u, k->number) : NULL;

	if (k->type == ETM4_TRACE_INFO)
		buf_printf(out, " INFO=0x%x SPEC=%u CYCT=%u", k->number, k->count, k->cycles);
	else if (k->type == ETM4_TIMESTAMP)
		buf_printf(out, " TS=0x%" PRIx64, k->value);
	else if (k->type == ETM4_EXCEPTION)
		buf_printf(out, " Type=%u%s%s%s", k->number, name ? " " : "", name ? name : "",
			   k->address_is_target ? " after a branch" : "");
	else if (k->type == ETM4_EVENT)
		buf_printf(out, " Events=0x%x", k->number);
	else if (k->type == ETM4_INSTRUMENTATION)
		buf_printf(out, " EL%u Value=0x%" PRIx64, k->number, k->value);
}

void etm4_describe(const struct etm4_packet *k, const struct unit *u, struct buf *out)
{
	if (k->type == ETM4_BAD)
		return;
	describe_own_fields(k, u, out);
	for (unsigned i = 0; i < k->atom_count; i++) {
		if (!i)
			buf_putc(out, ' ');
		buf_putc(out, k->atoms >> i & 1 ? 'E' : 'N');
	}
	if (k->has_count)
		buf_printf(out, " Count=%u", k->count);
	if (k->has_address)
		buf_printf(out, " Addr=0x%016" PRIx64, k->address);
	if (k->has_context)
		describe_context(k, out);
	if (k->has_cycles)
		buf_printf(out, " Cycles=%u", k->cycles);
	if (k->commit)
		buf_printf(out, " Commit=%u", k->commit);
	if (k->cancel)
		buf_printf(out, " Cancel=%u", k->cancel);
	if (k->mispredict)
		buf_puts(out, " Mispredict");
}
