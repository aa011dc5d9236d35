/* The bounds and the landing pads of functions, as the tables for unwinding give them. */
#ifndef IMAGE_SYMBOLS_UNWIND_INTERNAL_H
#define IMAGE_SYMBOLS_UNWIND_INTERNAL_H
#include "base/mem.h"

struct unwind_table {
	const uint8_t *bytes;
	size_t size;
	uint64_t address; /* of the first byte */
	unsigned pointer_size;
};

struct unwind_entry {
	uint64_t address, size;
	uint64_t call_sites;  /* the address of its table of calls that may throw, or 0 */
	bool starts_in_frame; /* so no call leads here: it goes on with another's work */
	bool is_loose;	      /* the function may end sooner */
};

typedef VEC(struct unwind_entry) unwind_list;

/* Both append what is sound, and pass over the rest. */
void unwind_read_eh_frame(const struct unwind_table *t, unwind_list *to);
void unwind_read_exidx(const struct unwind_table *t, unwind_list *to);
/* Where an .eh_frame_hdr says that the .eh_frame is, or UNKNOWN. */
uint64_t unwind_eh_frame_address(const struct unwind_table *header);
/* Where an exception from the call at `address` lands, by the function's table. Or UNKNOWN. */
uint64_t unwind_landing_pad(const struct unwind_table *call_sites, uint64_t function,
			    uint64_t address);
#endif
