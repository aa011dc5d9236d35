/* ETMv4 and ETE packets as text. The mnemonics are the ones that OpenCSD prints. */
#include "cs/etm4/packet.h"

static const struct {
	uint8_t first;
	const char *name;
} names[] = {
#define HEADER(value, NAME, mnemonic) { value, mnemonic },
#include "cs/etm4/headers.def"
};

const char *etm4_name(const struct etm4_packet *k)
{
	/* The types that the header alone does not tell. */
	static const char *const of_type[ETM4_ASIDE + 1] = {
		[ETM4_BAD] = "I_BAD_SEQUENCE", [ETM4_ASYNC] = "I_ASYNC",
		[ETM4_DISCARD] = "I_DISCARD",  [ETM4_OVERFLOW] = "I_OVERFLOW",
		[ETM4_RESET] = "I_PE_RESET",   [ETM4_TRANSACTION_FAIL] = "I_TRANS_FAIL",
	};
	size_t i = COUNT_OF(names) - 1;

	if (k->type == ETM4_BAD && k->error != CS_PACKET_BAD_SEQUENCE)
		return k->error == CS_PACKET_RESERVED ? "I_RESERVED" : "I_RESERVED_CFG";
	while (names[i].first > k->header)
		i--;
	return of_type[k->type] ? of_type[k->type] : names[i].name;
}

void etm4_describe(const struct etm4_packet *k, const struct cs_unit *u, struct buf *out)
{
	const char *name = k->type == ETM4_EXCEPTION ? cs_unit_exception_name(u, k->number) : NULL;

	if (k->type == ETM4_BAD)
		return;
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
	if (k->atom_count)
		buf_putc(out, ' ');
	for (unsigned i = 0; i < k->atom_count; i++)
		buf_putc(out, k->atoms >> i & 1 ? 'E' : 'N');
	if (k->has_count)
		buf_printf(out, " Count=%u", k->count);
	if (k->has_address)
		buf_printf(out, " Addr=0x%016" PRIx64, k->address);
	if (k->has_context)
		buf_printf(out, " %s EL%d %s", k->a64 ? "AArch64" : "AArch32", k->context.el,
			   k->context.security == SECURITY_NON_SECURE ? "NS" : "S");
	if (k->context.has_vmid)
		buf_printf(out, " VMID=0x%x", k->context.vmid);
	if (k->context.has_context_id)
		buf_printf(out, " CID=0x%x", k->context.context_id);
	if (k->has_cycles)
		buf_printf(out, " Cycles=%u", k->cycles);
	if (k->commit)
		buf_printf(out, " Commit=%u", k->commit);
	if (k->cancel)
		buf_printf(out, " Cancel=%u", k->cancel);
	if (k->mispredict)
		buf_puts(out, " Mispredict");
}
