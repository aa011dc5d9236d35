/* The state of the process that runs OpenCSD, shared by its files. */
#ifndef CS_OPENCSD_CHILD_INTERNAL_H
#define CS_OPENCSD_CHILD_INTERNAL_H
#include "cs/opencsd/link_internal.h"

#include <opencsd/c_api/opencsd_c_api.h>

enum { CHILD_PAGES = 256 };

/* What we need to know of each of OpenCSD's protocols. The numbers are types of packet. */
struct child_protocol {
	ocsd_trace_protocol_t id;
	const char *decoder_name;
	int async, not_synced, incomplete, reserved, first_bad;
};

struct child {
	const struct opencsd_link *link;
	struct opencsd_shared *shared;
	const struct cs_unit *unit;
	const struct child_protocol *protocol;
	dcd_tree_handle_t tree;
	bool looks_ahead;    /* the packets come from a second tree, which seeks a timestamp */
	uint32_t data_index; /* OpenCSD's index of shared->data[0] */

	/*
	 * OpenCSD holds most elements back until the next P0, and reads that one's code first.
	 * Where nothing speculates, we take them from the packets instead, in their true order.
	 */
	bool watches; /* this is such a unit */
	struct watch {
		enum { SEEKING_SYNC, SEEKING_INFO, DECODING } mode;
		bool has_address, a64;
		enum { NOTHING, EXCEPTION, Q } closing; /* what the next address belongs to */
		bool address_is_target, has_source;
		bool context_is_new; /* no address has come since */
		bool target_due;     /* of an indirect branch, and only an address can give it */
		bool awaits_sync_address;
		unsigned atoms_left; /* of the current packet */
		uint64_t address, ticks;
	} watch;

	uint64_t generation;
	uint64_t walk_next, walk_bytes; /* where OpenCSD's straight walk goes on, and its length */
	struct child_page {
		uint64_t address, generation;
		uint32_t len;
		uint8_t bytes[OPENCSD_CODE_BYTES];
	} pages[CHILD_PAGES];
};

/* Adds a note of this kind at the current packet, and returns it for the caller to fill. */
struct opencsd_note *child_note(struct child *c, enum opencsd_note_kind kind);
/* Hands the turn to the parent, with a request. Exits if the parent is gone. */
void child_ask(struct child *c, int request);
/* Lets the tree read code from the parent. Returns false if that fails. */
bool child_attach_code(struct child *c);
/* Call this after a note that may change the view of the code. */
void child_check_view(struct child *c);

enum cs_packet_error child_packet_error(const struct child *c, const void *packet);

/* The callbacks of a tree that decodes. */
void child_monitor(struct child *c, const void *packet, uint32_t size);
void child_element(struct child *c, const ocsd_generic_trace_elem *e);
#endif
