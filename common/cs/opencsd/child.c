/* The child's side: builds OpenCSD's decode trees, and feeds them trace. */
#include "cs/opencsd/child_internal.h"

#include <sys/time.h>

enum {
	FEED_BYTES = 256,
	/* The CPU time that one feed may take. Sound trace needs microseconds. */
	STALL_SECONDS = 2,
};

#define PACKET_TYPES(P, async) P##async, P##NOTSYNC, P##INCOMPLETE_EOT, P##RESERVED, P##BAD_SEQUENCE

/* ETE has no packet callbacks in OpenCSD 1.3.3, but an ETMv4 decoder takes its version. */
static const struct child_protocol protocols[PROTOCOL_COUNT] = {
	[PROTOCOL_ETM3] = { OCSD_PROTOCOL_ETMV3, OCSD_BUILTIN_DCD_ETMV3,
			    PACKET_TYPES(ETM3_PKT_, A_SYNC) },
	[PROTOCOL_PTM] = { OCSD_PROTOCOL_PTM, OCSD_BUILTIN_DCD_PTM,
			   PACKET_TYPES(PTM_PKT_, A_SYNC) },
	[PROTOCOL_ETM4] = { OCSD_PROTOCOL_ETMV4I, OCSD_BUILTIN_DCD_ETMV4I,
			    PACKET_TYPES(ETM4_PKT_I_, ASYNC) },
	[PROTOCOL_STM] = { OCSD_PROTOCOL_STM, OCSD_BUILTIN_DCD_STM, PACKET_TYPES(STM_PKT_, ASYNC) },
};

static ocsd_err_t create_decoder(const struct child *c, dcd_tree_handle_t tree, int flags)
{
	const struct cs_unit *u = c->unit;
	ocsd_core_profile_t profile = u->profile == 'M'	  ? profile_CortexM
				      : u->profile == 'R' ? profile_CortexR
							  : profile_CortexA;
	const ocsd_etmv4_cfg etm4 = {
		.reg_idr0 = u->trcidr0,
		.reg_idr1 = (u->trcidr1 & ~0xff0U) | (uint32_t)u->version << 4,
		.reg_idr2 = u->trcidr2,
		.reg_idr8 = u->trcidr8,
		.reg_configr = u->trcconfigr,
		.arch_ver = ARCH_AA64,
		.core_prof = profile,
	};
	const ocsd_etmv3_cfg etm3 = { u->etmidr, u->etmcr, u->etmccer, 0, ARCH_V7, profile };
	const ocsd_ptm_cfg ptm = { u->etmidr, u->etmcr, u->etmccer, 0, ARCH_V7, profile };
	const ocsd_stm_cfg stm = { .reg_tcsr = u->stmtcsr };
	const void *configs[PROTOCOL_COUNT] = { [PROTOCOL_ETM3] = &etm3,
						[PROTOCOL_PTM] = &ptm,
						[PROTOCOL_ETM4] = &etm4,
						[PROTOCOL_STM] = &stm };
	unsigned char id;

	return ocsd_dt_create_decoder(tree, c->protocol->decoder_name, flags,
				      configs[c->protocol - protocols], &id);
}

static ocsd_datapath_resp_t on_element(const void *context, const ocsd_trc_index_t index,
				       const uint8_t id, const ocsd_generic_trace_elem *element)
{
	(void)index, (void)id;
	child_element((struct child *)context, element);
	return OCSD_RESP_CONT;
}

static void list_packet(struct child *c, const void *packet, uint32_t size, const uint8_t *bytes)
{
	struct opencsd_note *note = child_note(c, NOTE_PACKET);
	struct opencsd_packet *listed = &c->shared->packet_of_note[note - c->shared->notes];

	note->insns = child_packet_error(c, packet);
	note->value = MIN(size, sizeof(listed->bytes));
	if (note->value)
		memcpy(listed->bytes, bytes, note->value);
	listed->text[0] = 0;
	ocsd_pkt_str(c->protocol->id, packet, listed->text, sizeof(listed->text));
}

static void spot_timestamp(struct child *c, const void *packet)
{
	const ocsd_etmv4_i_pkt *etm4 = packet;
	const ocsd_etmv3_pkt *etm3 = packet;
	const ocsd_ptm_pkt *ptm = packet;
	uint64_t ticks;

	if (cs_unit_is_etm4(c->unit) && etm4->type == ETM4_PKT_I_TIMESTAMP)
		ticks = etm4->ts.timestamp;
	else if (c->unit->protocol == PROTOCOL_ETM3 && etm3->type == ETM3_PKT_TIMESTAMP)
		ticks = etm3->timestamp;
	else if (c->unit->protocol == PROTOCOL_PTM && ptm->type == PTM_PKT_TIMESTAMP)
		ticks = ptm->timestamp;
	else
		return;
	if (c->shared->wants_first_timestamp)
		child_note(c, NOTE_FIRST_TIMESTAMP)->value = ticks;
	c->shared->wants_first_timestamp = false;
}

static void on_packet(const void *context, const ocsd_datapath_op_t op,
		      const ocsd_trc_index_t index, const void *packet, const uint32_t size,
		      const uint8_t *bytes)
{
	struct child *c = (struct child *)context;

	if (op != OCSD_OP_DATA)
		return;
	if (c->looks_ahead) {
		spot_timestamp(c, packet);
		return;
	}
	c->shared->position = (int32_t)(index - c->data_index);
	if (c->shared->packets)
		list_packet(c, packet, size, bytes);
	else
		child_monitor(c, packet, size);
}

/* The order of these calls matters: in any other, the tree says that it is not initialised. */
static dcd_tree_handle_t new_tree(struct child *c, bool only_packets)
{
	int flags = only_packets ? OCSD_CREATE_FLG_PACKET_PROC : OCSD_CREATE_FLG_FULL_DECODER;
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);

	if (tree && !create_decoder(c, tree, flags) &&
	    !ocsd_dt_attach_packet_callback(tree, 0, OCSD_C_API_CB_PKT_MON, (void *)on_packet, c))
		return tree;
	if (tree)
		ocsd_destroy_dcd_tree(tree);
	return NULL;
}

static bool restart(struct child *c)
{
	bool packets = c->shared->packets;

	if (c->tree)
		ocsd_destroy_dcd_tree(c->tree);
	c->protocol = &protocols[cs_unit_is_etm4(c->unit) ? PROTOCOL_ETM4 : c->unit->protocol];
	c->data_index = 0;
	c->watch = (struct watch){ 0 };
	c->watches = cs_unit_is_etm4(c->unit) && !c->unit->trcidr8;
	c->tree = new_tree(c, packets);
	if (!c->tree || packets)
		return c->tree;
	return !ocsd_dt_set_gen_elem_outfn(c->tree, on_element, c) && child_attach_code(c);
}

/* Gives the tree one short block. `*done` moves on by at least a byte. */
static ocsd_datapath_resp_t feed(struct child *c, dcd_tree_handle_t tree, uint32_t *done)
{
	const struct itimerval deadline = { .it_value.tv_sec = STALL_SECONDS };
	uint32_t used = 0;

	setitimer(ITIMER_VIRTUAL, &deadline, NULL);
	ocsd_datapath_resp_t response = ocsd_dt_process_data(
		tree, OCSD_OP_DATA, c->data_index + *done, MIN(c->shared->len - *done, FEED_BYTES),
		c->shared->data + *done, &used);

	*done += MAX(used, 1);
	return response;
}

static void look_ahead_for_timestamp(struct child *c)
{
	dcd_tree_handle_t tree = new_tree(c, true);

	if (!tree)
		return;
	for (uint32_t done = 0; done < c->shared->len && c->shared->wants_first_timestamp;)
		if (OCSD_DATA_RESP_IS_FATAL(feed(c, tree, &done)))
			break;
	ocsd_destroy_dcd_tree(tree);
}

static ocsd_datapath_resp_t command(struct child *c, ocsd_datapath_op_t op)
{
	return ocsd_dt_process_data(c->tree, op, 0, 0, NULL, NULL);
}

static void recover(struct child *c, ocsd_datapath_resp_t response)
{
	while (OCSD_DATA_RESP_IS_WAIT(response))
		response = command(c, OCSD_OP_FLUSH);
	if (!OCSD_DATA_RESP_IS_FATAL(response))
		return;
	if (response == OCSD_RESP_FATAL_SYS_ERR)
		opencsd_link_check_memory();
	if (c->watch.mode == DECODING)
		child_note(c, NOTE_LOSS)->value = LOSS_BAD_PACKET;
	c->watch = (struct watch){ 0 };
	command(c, OCSD_OP_RESET);
}

static void decode(struct child *c)
{
	c->looks_ahead = c->shared->wants_first_timestamp;
	if (c->looks_ahead)
		look_ahead_for_timestamp(c);
	c->looks_ahead = false;
	child_check_view(c);
	for (uint32_t done = 0; done < c->shared->len;)
		recover(c, feed(c, c->tree, &done));
	if (c->shared->last)
		recover(c, command(c, OCSD_OP_EOT));
	c->data_index += c->shared->len;
}

void opencsd_serve(const struct opencsd_link *link)
{
	static struct child child;
	struct child *c = &child;

	c->link = link;
	c->shared = link->shared;
	c->unit = &link->shared->unit;
	ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	for (;;) {
		bool ready = !c->shared->restart || restart(c);

		if (ready)
			decode(c);
		else
			opencsd_link_check_memory();
		child_ask(c, ready ? CHILD_DONE : CHILD_REFUSES);
	}
}
