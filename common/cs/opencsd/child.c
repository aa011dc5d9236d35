/* The child's side: builds OpenCSD's trees, and feeds them trace and code. */
#include "cs/opencsd/child.h"

#include <sys/time.h>
#include <unistd.h>

enum {
	FEED_BYTES = 256,
	/* Of CPU time for one feed. Sound trace needs microseconds. */
	STALL_SECONDS = 2,
};

static void ask(struct child *c, int request)
{
	c->shared->request = request;
	if (!opencsd_link_exchange(c->link))
		_exit(0);
}

struct opencsd_note *child_note(struct child *c, enum opencsd_note_kind kind)
{
	struct opencsd_shared *s = c->shared;

	if (s->note_count == OPENCSD_NOTES_MAX)
		ask(c, CHILD_NEEDS_VIEW);
	s->notes[s->note_count] = (struct opencsd_note){ .kind = kind, .position = s->position };
	return &s->notes[s->note_count++];
}

/* Code */

static const struct child_page *load_page(struct child *c, uint64_t address)
{
	struct opencsd_shared *s = c->shared;
	struct child_page *page = &c->pages[address / OPENCSD_CODE_BYTES % CHILD_PAGES];

	if (page->generation == s->generation && address - page->address < page->len)
		return page;
	s->code_address = address;
	ask(c, CHILD_NEEDS_CODE);
	*page = (struct child_page){ .address = s->code_address,
				     .generation = s->generation,
				     .len = s->code_len };
	memcpy(page->bytes, s->code, s->code_len);
	return address - page->address < page->len ? page : NULL;
}

static uint32_t serve_code(const void *context, const ocsd_vaddr_t address,
			   const ocsd_mem_space_acc_t space, const uint32_t wanted, uint8_t *to)
{
	struct child *c = (struct child *)context;
	uint32_t done = 0;

	(void)space;
	/* Nothing else can stop a walk through data. */
	c->walk_bytes = c->walk_next - address <= 2 ? c->walk_bytes : 0;
	if (c->walk_bytes > 4 * WALK_MAX + OPENCSD_CODE_BYTES)
		return 0;
	/* The next page is fetched only for an instruction that lies across the edge. */
	for (const struct child_page *page;
	     done < MIN(wanted, 4) && (page = load_page(c, address + done));) {
		uint32_t skip = (uint32_t)(address + done - page->address),
			 step = MIN(wanted - done, page->len - skip);

		memcpy(to + done, page->bytes + skip, step);
		done += step;
	}
	for (uint32_t i = 0; c->watch.a64 && i + 4 <= done; i += 4) {
		uint32_t opcode = insn_a64_for_opencsd(load32(to + i));

		memcpy(to + i, &opcode, sizeof(opcode));
	}
	c->walk_next = address + done;
	c->walk_bytes += done;
	return done;
}

static bool attach_code(struct child *c)
{
	c->generation = c->shared->generation;
	return !ocsd_dt_add_callback_mem_acc(c->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, serve_code,
					     c);
}

/* OpenCSD caches code by address alone, and drops that only with its accessor. */
static void follow_view(struct child *c)
{
	if (c->generation == c->shared->generation || c->shared->packets ||
	    c->unit->protocol == PROTOCOL_STM)
		return;
	ocsd_dt_remove_mem_acc(c->tree, 0, OCSD_MEM_SPACE_ANY);
	attach_code(c);
}

void child_check_view(struct child *c)
{
	ask(c, CHILD_NEEDS_VIEW);
	follow_view(c);
}

/* Trees */

static ocsd_trace_protocol_t protocol_of(const struct unit *u)
{
	if (unit_is_etm4(u))
		return OCSD_PROTOCOL_ETMV4I;
	if (u->protocol == PROTOCOL_STM)
		return OCSD_PROTOCOL_STM;
	return u->protocol == PROTOCOL_PTM ? OCSD_PROTOCOL_PTM : OCSD_PROTOCOL_ETMV3;
}

static ocsd_err_t create_decoder(dcd_tree_handle_t tree, const struct unit *u, int flags)
{
	ocsd_core_profile_t profile = u->profile == 'M'	  ? profile_CortexM
				      : u->profile == 'R' ? profile_CortexR
							  : profile_CortexA;
	/* ETE has no packet callbacks in OpenCSD 1.3.3, but an ETMv4 decoder takes its version. */
	const ocsd_etmv4_cfg etm4 = {
		.reg_idr0 = u->trcidr0,
		.reg_idr1 = (u->trcidr1 & ~0xff0U) | (uint32_t)u->version << 4,
		.reg_idr2 = u->trcidr2,
		.reg_idr8 = u->trcidr8,
		.reg_configr = u->trcconfigr,
		.arch_ver = ARCH_AA64,
		.core_prof = profile,
	};
	const ocsd_etmv3_cfg etm3 = { .reg_idr = u->etmidr,
				      .reg_ctrl = u->etmcr,
				      .reg_ccer = u->etmccer,
				      .arch_ver = ARCH_V7,
				      .core_prof = profile };
	const ocsd_ptm_cfg ptm = { .reg_idr = u->etmidr,
				   .reg_ctrl = u->etmcr,
				   .reg_ccer = u->etmccer,
				   .arch_ver = ARCH_V7,
				   .core_prof = profile };
	const ocsd_stm_cfg stm = { .reg_tcsr = u->stmtcsr };
	unsigned char id;

	if (unit_is_etm4(u))
		return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &etm4, &id);
	if (u->protocol == PROTOCOL_ETM3)
		return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV3, flags, &etm3, &id);
	if (u->protocol == PROTOCOL_PTM)
		return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_PTM, flags, &ptm, &id);
	return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_STM, flags, &stm, &id);
}

/* The order of these calls matters: in any other, the tree says that it is not initialised. */
static dcd_tree_handle_t new_tree(struct child *c, int flags, FnDefPktDataMon monitor)
{
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	void *callback;

	memcpy(&callback, &monitor, sizeof(callback));
	if (tree && !create_decoder(tree, c->unit, flags) &&
	    !ocsd_dt_attach_packet_callback(tree, 0, OCSD_C_API_CB_PKT_MON, callback, c))
		return tree;
	if (tree)
		ocsd_destroy_dcd_tree(tree);
	return NULL;
}

static struct child *at_packet(const void *context, ocsd_trc_index_t index)
{
	struct child *c = (struct child *)context;

	c->shared->position = (int32_t)(index - c->data_index);
	return c;
}

static void on_packet(const void *context, const ocsd_datapath_op_t op,
		      const ocsd_trc_index_t index, const void *packet, const uint32_t size,
		      const uint8_t *bytes)
{
	(void)bytes;
	if (op == OCSD_OP_DATA)
		child_monitor(at_packet(context, index), packet, size);
}

static ocsd_datapath_resp_t on_element(const void *context, const ocsd_trc_index_t index,
				       const uint8_t id, const ocsd_generic_trace_elem *element)
{
	(void)index, (void)id;
	child_element((struct child *)context, element);
	return OCSD_RESP_CONT;
}

static void list_packet(const void *context, const ocsd_datapath_op_t op,
			const ocsd_trc_index_t index, const void *packet, const uint32_t size,
			const uint8_t *bytes)
{
	if (op != OCSD_OP_DATA)
		return;
	struct child *c = at_packet(context, index);
	struct opencsd_note *note = child_note(c, NOTE_PACKET);
	struct opencsd_packet *listed = &c->shared->packet_of_note[note - c->shared->notes];

	note->insns = child_packet_error(c->unit, packet);
	note->value = MIN(size, sizeof(listed->bytes));
	if (note->value)
		memcpy(listed->bytes, bytes, note->value);
	listed->text[0] = 0;
	ocsd_pkt_str(protocol_of(c->unit), packet, listed->text, sizeof(listed->text));
}

static void spot_timestamp(const void *context, const ocsd_datapath_op_t op,
			   const ocsd_trc_index_t index, const void *packet, const uint32_t size,
			   const uint8_t *bytes)
{
	struct child *c = (struct child *)context;
	const ocsd_etmv4_i_pkt *etm4 = packet;
	const ocsd_etmv3_pkt *etm3 = packet;
	const ocsd_ptm_pkt *ptm = packet;
	uint64_t ticks;

	(void)index, (void)size, (void)bytes;
	if (op != OCSD_OP_DATA || !c->shared->wants_first_timestamp)
		return;
	if (unit_is_etm4(c->unit) && etm4->type == ETM4_PKT_I_TIMESTAMP)
		ticks = etm4->ts.timestamp;
	else if (c->unit->protocol == PROTOCOL_ETM3 && etm3->type == ETM3_PKT_TIMESTAMP)
		ticks = etm3->timestamp;
	else if (c->unit->protocol == PROTOCOL_PTM && ptm->type == PTM_PKT_TIMESTAMP)
		ticks = ptm->timestamp;
	else
		return;
	c->shared->wants_first_timestamp = false;
	child_note(c, NOTE_FIRST_TIMESTAMP)->value = ticks;
}

static bool restart(struct child *c)
{
	bool packets = c->shared->packets;

	if (c->tree)
		ocsd_destroy_dcd_tree(c->tree);
	c->data_index = 0;
	c->watch = (struct watch){ 0 };
	c->watches = unit_is_etm4(c->unit) && !c->unit->trcidr8;
	c->tree = packets ? new_tree(c, OCSD_CREATE_FLG_PACKET_PROC, list_packet)
			  : new_tree(c, OCSD_CREATE_FLG_FULL_DECODER, on_packet);
	if (!c->tree || packets)
		return c->tree;
	return !ocsd_dt_set_gen_elem_outfn(c->tree, on_element, c) && attach_code(c);
}

/* Feeding */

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
	dcd_tree_handle_t tree = new_tree(c, OCSD_CREATE_FLG_PACKET_PROC, spot_timestamp);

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

static void settle(struct child *c, ocsd_datapath_resp_t response)
{
	while (OCSD_DATA_RESP_IS_WAIT(response))
		response = command(c, OCSD_OP_FLUSH);
	if (!OCSD_DATA_RESP_IS_FATAL(response))
		return;
	if (c->watch.mode == DECODING)
		child_note(c, NOTE_TROUBLE)->value = LOSS_BAD_PACKET;
	c->watch = (struct watch){ 0 };
	command(c, OCSD_OP_RESET);
}

static void decode(struct child *c)
{
	if (c->shared->wants_first_timestamp)
		look_ahead_for_timestamp(c);
	child_check_view(c);
	for (uint32_t done = 0; done < c->shared->len;)
		settle(c, feed(c, c->tree, &done));
	if (c->shared->last)
		settle(c, command(c, OCSD_OP_EOT));
	c->data_index += c->shared->len;
}

void opencsd_serve(const struct opencsd_link *link)
{
	struct child *c = xcalloc(1, sizeof(*c));

	c->link = link;
	c->shared = link->shared;
	c->unit = &link->shared->unit;
	ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	for (;;) {
		bool ready = !c->shared->restart || restart(c);

		if (ready)
			decode(c);
		ask(c, ready ? CHILD_DONE : CHILD_REFUSES);
	}
}
