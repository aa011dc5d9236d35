/* The child's side: turns OpenCSD's packets and elements into notes, and works round its faults. */
#include "cs/opencsd/child_internal.h"

/* The packet structure of each protocol starts with its type. */
static int type_of(const void *packet)
{
	return (int)load32(packet);
}

enum cs_packet_error child_packet_error(const struct child *c, const void *packet)
{
	int type = type_of(packet);

	if (type == c->protocol->not_synced)
		return CS_PACKET_NOT_SYNCED;
	if (type == c->protocol->incomplete)
		return CS_PACKET_INCOMPLETE;
	if (type == c->protocol->reserved)
		return CS_PACKET_RESERVED;
	if (!cs_unit_is_etm4(c->unit))
		return type >= c->protocol->first_bad ? CS_PACKET_BAD_SEQUENCE : CS_PACKET_VALID;
	if (type == ETM4_PKT_I_RESERVED_CFG || type == ETM4_PKT_I_BAD_TRACEMODE)
		return CS_PACKET_RESERVED_FOR_CONFIG;
	return type == c->protocol->first_bad ? CS_PACKET_BAD_SEQUENCE : CS_PACKET_VALID;
}

static void note_context(struct child *c, struct cs_context context)
{
	child_note(c, NOTE_CONTEXT)->context = context;
	child_check_view(c);
}

static void note_timestamp(struct child *c, uint64_t ticks)
{
	const struct opencsd_shared *s = c->shared;
	uint64_t time = clock_nanoseconds(&s->clock, ticks);
	bool steady = c->watch.ticks && ticks >= c->watch.ticks;

	child_note(c, NOTE_TIMESTAMP)->value = ticks;
	if (s->clock.known && (!steady || time < s->from || time > s->until))
		child_check_view(c);
	c->watch.ticks = steady || !c->watch.ticks ? ticks : 0;
}

/* A `loss` of LOSS_KINDS means that no trace was lost. */
static void lose_sync(struct child *c, enum loss_kind loss)
{
	if (loss < LOSS_KINDS)
		child_note(c, NOTE_LOSS)->value = loss;
	c->watch = (struct watch){ .a64 = c->watch.a64 };
}

/* ETMv4 and ETE packets */

/*
 * OpenCSD 1.3.3 can crash on speculation packets from a unit that does not speculate, and on Q
 * packets when they are off, and a huge cancel stalls it. As a bad sequence they do no harm.
 */
static bool may_crash_opencsd(const struct cs_unit *u, const ocsd_etmv4_i_pkt *k)
{
	if (k->type >= ETM4_PKT_I_COMMIT && k->type <= ETM4_PKT_I_CANCEL_F3)
		return !u->trcidr8 ||
		       (k->type != ETM4_PKT_I_COMMIT && k->type != ETM4_PKT_I_MISPREDICT &&
			k->cancel_elements > u->trcidr8);
	return k->type == ETM4_PKT_I_Q && !bits(u->trcconfigr, 14, 13);
}

/* OpenCSD silently drops the atoms that come in place of a target. */
static void note_if_target_due(struct child *c)
{
	if (c->watch.target_due)
		child_note(c, NOTE_NO_TARGET);
	c->watch.target_due = false;
}

static void watch_address(struct child *c, const ocsd_etmv4_i_pkt *k)
{
	struct watch *w = &c->watch;

	w->target_due = w->awaits_sync_address = false;
	w->address = w->a64 ? k->v_addr.val : k->v_addr.val & UINT32_MAX;
	if (w->closing == NOTHING || (w->closing == EXCEPTION && w->address_is_target)) {
		w->has_address = true;
		child_note(c, NOTE_ADDRESS)->start = w->address;
		/* The first address in EL0 may show that a guest goes on. */
		if (w->context_is_new)
			child_check_view(c);
		w->context_is_new = false;
	}
}

static void watch_packet(struct child *c, const ocsd_etmv4_i_pkt *k)
{
	const etmv4_context_t *x = &k->context;
	bool with_address =
		k->type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && k->type <= ETM4_PKT_I_ADDR_CTXT_L_64IS1;

	if ((k->type == ETM4_PKT_I_CTXT || with_address) && x->updated) {
		c->watch.a64 = x->SF;
		c->watch.context_is_new = x->EL == 0;
		note_context(c, (struct cs_context){
					(int8_t)x->EL, x->updated_c, x->updated_v, x->ctxtID,
					x->VMID, x->NS ? SECURITY_NON_SECURE : SECURITY_SECURE });
	}
	if (with_address ||
	    (k->type >= ETM4_PKT_I_ADDR_MATCH && k->type <= ETM4_PKT_I_ADDR_L_64IS1))
		watch_address(c, k);
	c->watch.has_source =
		k->type >= ETE_PKT_I_SRC_ADDR_MATCH && k->type <= ETE_PKT_I_SRC_ADDR_L_64IS1;
	/* The types of atom packets come last among those that are header bytes. */
	c->watch.atoms_left =
		k->type >= ETM4_PKT_I_ATOM_F6 && k->type <= UINT8_MAX ? k->atom.num : 0;
	if (c->watch.atoms_left || c->watch.has_source)
		note_if_target_due(c);
	switch (k->type) {
	case ETM4_PKT_I_TIMESTAMP:
		note_timestamp(c, k->ts.timestamp);
		break;
	case ETM4_PKT_I_TRACE_ON:
		c->watch.has_address = c->watch.target_due = false;
		child_note(c, NOTE_TRACE_ON);
		break;
	case ETM4_PKT_I_EXCEPT:
		c->watch.closing = EXCEPTION;
		c->watch.address_is_target = k->exception_info.addr_interp == 2;
		break;
	case ETM4_PKT_I_Q:
		c->watch.closing = Q;
		c->watch.address = k->v_addr.val;
		break;
	case ETM4_PKT_I_EXCEPT_RTN:
		child_note(c, NOTE_EXCEPTION_RETURN);
		break;
	case ETM4_PKT_I_EVENT:
		child_note(c, NOTE_EVENTS)->value = k->event_val;
		break;
	case ETE_PKT_I_TRANS_ST:
		child_note(c, NOTE_TRANSACTION)->value = CS_ROW_TRANSACTION_START;
		break;
	case ETE_PKT_I_TRANS_COMMIT:
		child_note(c, NOTE_TRANSACTION)->value = CS_ROW_TRANSACTION_COMMIT;
		break;
	case ETE_PKT_I_TRANS_FAIL:
		child_note(c, NOTE_TRANSACTION)->value = CS_ROW_TRANSACTION_FAIL;
		break;
	default:
		break;
	}
}

static void monitor_etm4(struct child *c, const ocsd_etmv4_i_pkt *k, uint32_t size)
{
	bool counts_cycles = k->type >= ETM4_PKT_I_CCNT_F2 && k->type <= ETM4_PKT_I_CCNT_F3;

	c->watch.awaits_sync_address |= k->type == ETM4_PKT_I_TRACE_INFO;
	/*
	 * At a periodic Trace Info OpenCSD forgets a return that is due. It needs nothing from that
	 * packet, and old entries in its return stack do no harm, so it gets to see only an A-sync.
	 */
	if (k->type == ETM4_PKT_I_TRACE_INFO && c->watch.mode == DECODING && c->watches &&
	    c->unit->return_stack)
		((ocsd_etmv4_i_pkt *)k)->type = ETM4_PKT_I_ASYNC;
	if (k->type == ETM4_PKT_I_TRACE_INFO && c->watch.mode == SEEKING_INFO)
		c->watch.mode = DECODING;
	if (c->watch.mode == SEEKING_INFO && k->type == ETM4_PKT_I_EVENT)
		child_note(c, NOTE_EVENTS)->value = k->event_val;
	else if (k->type == ETM4_PKT_I_IGNORE)
		child_note(c, NOTE_PADDING)->value = size;
	else if (c->watch.mode != DECODING)
		child_note(c, NOTE_SKIPPED)->value = size;
	else if (k->type == ETM4_PKT_I_OVERFLOW || k->type == ETM4_PKT_I_DISCARD)
		lose_sync(c, k->type == ETM4_PKT_I_OVERFLOW ? LOSS_OVERFLOW : LOSS_KINDS);
	else if (counts_cycles && k->cycle_count)
		child_note(c, NOTE_CYCLES)->value = k->cycle_count;
	else if (c->watches)
		watch_packet(c, k);
}

void child_monitor(struct child *c, const void *packet, uint32_t size)
{
	bool etm4 = cs_unit_is_etm4(c->unit);

	if (etm4 && may_crash_opencsd(c->unit, packet))
		((ocsd_etmv4_i_pkt *)packet)->type = ETM4_PKT_I_BAD_SEQUENCE;
	enum cs_packet_error error = child_packet_error(c, packet);

	if (error >= CS_PACKET_RESERVED && c->watch.mode != SEEKING_SYNC)
		lose_sync(c, LOSS_BAD_PACKET);
	if (error) {
		child_note(c, error == CS_PACKET_INCOMPLETE ? NOTE_CUT : NOTE_SKIPPED)->value =
			size;
	} else if (type_of(packet) == c->protocol->async) {
		if (c->watch.mode == SEEKING_SYNC)
			c->watch.mode = etm4 ? SEEKING_INFO : DECODING;
		child_note(c, NOTE_SYNC);
	} else if (etm4) {
		monitor_etm4(c, packet, size);
	}
}

/* Elements */

/*
 * For an exception OpenCSD walks from wherever it last was, even if that is stale or past the
 * return address.
 */
static bool is_spurious(const struct child *c, const ocsd_generic_trace_elem *e)
{
	const struct watch *w = &c->watch;

	return w->closing == EXCEPTION && (!w->has_address || e->st_addr >= w->address);
}

static void note_range(struct child *c, const ocsd_generic_trace_elem *e)
{
	struct watch *w = &c->watch;
	bool no_path = e->elem_type == OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH;
	struct opencsd_note *note = child_note(c, no_path ? NOTE_Q : NOTE_RANGE);

	note->start = e->st_addr;
	note->end = e->en_addr;
	note->insns = e->num_instr_range;
	note->isa = e->isa == ocsd_isa_aarch64 ? ISA_A64
		    : e->isa == ocsd_isa_arm   ? ISA_A32
					       : ISA_T32;
	note->last_size = e->last_instr_sz;
	note->value = no_path ? e->en_addr : w->address;
	note->closer = e->last_instr_exec ? CLOSED_BY_E : CLOSED_BY_N;
	if (w->closing)
		note->closer = w->closing == Q ? CLOSED_BY_Q : CLOSED_BY_EXCEPTION;
	w->has_address = w->closing == Q || c->unit->return_stack ||
			 !(e->last_instr_exec && e->last_i_type == OCSD_INSTR_BR_INDIRECT);
	/* Where a Q element will follow, the unit may leave the target out. */
	w->target_due = c->watches && !w->has_address && !w->awaits_sync_address &&
			!bits(c->unit->trcconfigr, 14, 13);
	if (w->atoms_left && --w->atoms_left)
		note_if_target_due(c);
	if (w->closing == Q || w->has_source)
		child_note(c, NOTE_CONFIRM);
	if (w->closing == Q)
		w->closing = NOTHING;
}

static void note_exception(struct child *c, const ocsd_generic_trace_elem *e)
{
	/* A branch to the top of the return stack leaves no packet with its target. */
	if (e->excep_ret_addr && (!c->watches || (c->unit->return_stack && c->watch.has_address)))
		child_note(c, NOTE_TARGET)->start = e->en_addr;
	struct opencsd_note *note = child_note(c, NOTE_EXCEPTION);

	note->value = e->exception_number;
	note->start = e->excep_ret_addr ? e->en_addr : UNKNOWN;
	c->watch.closing = NOTHING;
}

static void note_stimulus(struct child *c, const ocsd_generic_trace_elem *e)
{
	const ocsd_swt_info_t *info = &e->sw_trace_info;
	unsigned size = info->swt_payload_pkt_bitsize;

	if (info->swt_has_timestamp)
		child_note(c, NOTE_TIMESTAMP)->value = e->timestamp;
	if (info->swt_master_err || info->swt_global_err)
		child_note(c, NOTE_LOSS)->value = LOSS_OVERFLOW;
	else if (info->swt_trigger_event)
		child_note(c, NOTE_TRIGGER);
	if (info->swt_master_err || info->swt_global_err || info->swt_trigger_event ||
	    info->swt_frequency)
		return;
	struct opencsd_note *note = child_note(c, NOTE_STIMULUS);

	note->start = info->swt_id_valid ? info->swt_master_id : UNKNOWN;
	note->end = info->swt_id_valid ? info->swt_channel_id : UNKNOWN;
	note->marker = info->swt_marker_packet;
	if (e->extended_data && e->ptr_extended_data && size <= 64) {
		note->insns = size;
		memcpy(&note->value, e->ptr_extended_data, (size + 7) / 8);
	}
}

/* The elements that watch_packet takes from the packets where it can. */
static void note_side_element(struct child *c, const ocsd_generic_trace_elem *e)
{
	const ocsd_pe_context *x = &e->context;

	switch (e->elem_type) {
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		c->watch.a64 = x->bits64;
		note_context(c,
			     (struct cs_context){
				     (int8_t)(x->el_valid ? x->exception_level : -1),
				     x->ctxt_id_valid, x->vmid_valid, x->context_id, x->vmid,
				     x->security_level == ocsd_sec_secure ? SECURITY_SECURE
									  : SECURITY_NON_SECURE });
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		note_timestamp(c, e->timestamp);
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		if (e->trace_on_reason == TRACE_ON_OVERFLOW && !cs_unit_is_etm4(c->unit))
			child_note(c, NOTE_LOSS)->value = LOSS_OVERFLOW;
		child_note(c, NOTE_TRACE_ON);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
		child_note(c, NOTE_EXCEPTION_RETURN);
		break;
	case OCSD_GEN_TRC_ELEM_EVENT:
		child_note(c, cs_unit_is_etm4(c->unit) ? NOTE_EVENTS : NOTE_TRIGGER)->value =
			e->trace_event.ev_number;
		break;
	case OCSD_GEN_TRC_ELEM_MEMTRANS:
		if (e->mem_trans != OCSD_MEM_TRANS_TRACE_INIT)
			child_note(c, NOTE_TRANSACTION)->value =
				CS_ROW_TRANSACTION_START + (e->mem_trans - OCSD_MEM_TRANS_START);
		break;
	default:
		break;
	}
}

void child_element(struct child *c, const ocsd_generic_trace_elem *e)
{
	switch (e->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
		if (!is_spurious(c, e))
			note_range(c, e);
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		if (!is_spurious(c, e))
			child_note(c, NOTE_NO_CODE)->start = e->st_addr;
		c->watch.has_address = false;
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		note_exception(c, e);
		break;
	case OCSD_GEN_TRC_ELEM_SWTRACE:
		note_stimulus(c, e);
		break;
	default:
		if (!c->watches)
			note_side_element(c, e);
	}
	if (e->has_cc && !cs_unit_is_etm4(c->unit))
		child_note(c, NOTE_CYCLES)->value = e->cycle_count;
}
