/*
 * The fast path. A core writes the same few arrangements of packets over and over. A layout is one
 * of them, learnt from a record that was read packet by packet:
 *
 *	record	b0 <PC, 8 bytes>  49 <op>  98 <latency>  00 00    71 <timestamp>
 *	fixed	ff 00 ........ 00 ff  00   ff  00 00     ff ff    ff 00 ..... 00
 *	wanted	b0 00 ........ 00 49  00   98  00 00     00 00    71 00 ..... 00
 *
 * Any bytes for which (bytes & fixed) == wanted have the same headers and padding, and so split
 * the same way. Their payloads are then picked out from known places, with no parsing.
 */
#ifndef SPE_LAYOUT_H
#define SPE_LAYOUT_H
#include "spe/record.h"

struct spe_layouts;

struct spe_layouts *spe_layouts_new(void);
void spe_layouts_free(struct spe_layouts *layouts);

/* Learns from one sound record, with the padding before it, if it can have a layout. */
void spe_layouts_learn(struct spe_layouts *layouts, const uint8_t *bytes, size_t len);

/*
 * Takes up to `max` records from the cursor, whose next byte is at `offset` in the capture, while
 * they have known layouts. Leaves their `time` unset, and adds the bytes before each to `*padding`.
 */
size_t spe_layouts_read(struct spe_layouts *layouts, struct cursor *c, uint64_t offset,
			struct spe_record *records, size_t max, uint64_t *padding);
#endif
