/* The state of the process that runs OpenCSD, shared by its files. */
#ifndef CS_OPENCSD_CHILD_H
#define CS_OPENCSD_CHILD_H
#include "cs/opencsd/link.h"

#include <opencsd/c_api/opencsd_c_api.h>

enum { CHILD_PAGES = 256 };

struct child {
	const struct opencsd_link *link;
	struct opencsd_shared *shared;
	const struct unit *unit;
	dcd_tree_handle_t tree;
	uint32_t data_index; /* OpenCSD's index of shared->data[0] */

	/*
	 * OpenCSD holds most elements back until the next P0, and reads that one's code first.
	 * Where nothing speculates, we take them from the packets instead, in their true order.
	 */
	bool watches;
	struct watch {
		enum { SEEKING_SYNC, SEEKING_INFO, DECODING } mode;
		bool has_address, a64;
		enum { NOTHING, EXCEPTION, Q } closing; /* what the next address belongs to */
		bool address_is_target;
		uint64_t address, ticks;
	} watch;

	uint64_t generation;
	uint64_t walk_next, walk_bytes;
	struct child_page {
		uint64_t address, generation;
		uint32_t len;
		uint8_t bytes[OPENCSD_CODE_BYTES];
	} pages[CHILD_PAGES];
};

/* Returns a note that is all zeros but its kind and position, for the caller to fill. */
struct opencsd_note *child_note(struct child *c, enum opencsd_note_kind kind);
/* After a note that may change the view of the code. */
void child_check_view(struct child *c);

enum opencsd_error child_packet_error(const struct unit *u, const void *packet);

/* The callbacks of a tree that decodes. */
void child_monitor(struct child *c, const void *packet, uint32_t size);
void child_element(struct child *c, const ocsd_generic_trace_elem *e);
#endif
