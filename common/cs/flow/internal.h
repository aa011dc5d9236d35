/* What flow's own files share. */
#ifndef CS_FLOW_INTERNAL_H
#define CS_FLOW_INTERNAL_H
#include "cs/flow/state.h"

/* Works out `row_thread`, `row_time` and the view again. */
void flow_refresh(struct flow *f, bool thread_changed);
/* Call these for an exception in a guest, and for a stated address while it has a `resumes_at`. */
void flow_guest_interrupted(struct flow *f, uint64_t return_address);
void flow_guest_may_resume(struct flow *f, uint64_t address);
/* Gives `row_thread` and `row_time` to the rows from here on. */
void flow_publish(struct flow *f);

/* Notes in the statistics that the row of an edge ran so often. */
void flow_count_use(struct flow *f, uint32_t edge, uint64_t times);
/* Writes the table that has just been filled, or lets it wait. */
void flow_offer_table(struct flow *f);
/* Makes an end of a table that waits: writes its confirmed rows, and parks the rest. */
void flow_park(struct flow *f);
/* The unconfirmed rows are suspect. No row may be held. */
void flow_contradict_rows(struct flow *f);

/* Room for the columns, which a table borrows until the next is filled. Free it with free(). */
struct entry_columns *entry_columns_new(void);
/* Adds the entries' fields. Returns the binary of all ranges, if there is one and none is
 * implausible.
 */
const struct machine_binary *entry_columns_fill(struct entry_columns *e, struct table *t,
						const struct row_buffer *r,
						const struct block_cache *b);

static inline uint64_t flow_offset(struct flow *f)
{
	return chunk_part_offset(f->part, &f->locator, f->at);
}

static inline const struct machine_binary *flow_binary(const struct flow *f, uint16_t region)
{
	return code_view_region(&f->blocks.view, region)->binary;
}
#endif
