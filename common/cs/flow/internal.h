/* What flow's own files share. */
#ifndef CS_FLOW_INTERNAL_H
#define CS_FLOW_INTERNAL_H
#include "cs/flow/state.h"

/* Works out `row_thread`, `row_time` and the view again. */
void flow_refresh(struct flow *f, bool thread_changed);
/* Gives `row_thread` and `row_time` to the rows from here on. */
void flow_publish(struct flow *f);

/* Room for the columns, which a table borrows until the next is filled. Free it with free(). */
struct entry_columns *entry_columns_new(void);
/* Adds the entries' fields. Returns the binary of all ranges, if there is one and none is suspect.
 */
const struct binary *entry_columns_fill(struct entry_columns *e, struct table *t,
					const struct row_buffer *r, const struct block_cache *b);

static inline uint64_t flow_offset(struct flow *f)
{
	return chunk_part_offset(f->part, &f->locator, f->at);
}

static inline const struct binary *flow_binary(const struct flow *f, uint16_t region)
{
	return code_view_region(&f->blocks.view, region)->binary;
}
#endif
