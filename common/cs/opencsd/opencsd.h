/* The OpenCSD engine: for ETMv3, PTM and STM, and as a second opinion on ETMv4 and ETE. */
#ifndef CS_OPENCSD_OPENCSD_H
#define CS_OPENCSD_OPENCSD_H
#include "cs/opencsd/link.h"
#include "cs/packet_rows.h"

/*
 * These decode or list the piece in hand. `*link` is the chunk's child: they start one if it is
 * NULL, and replace one that dies. They fail only if none can be started.
 */
int opencsd_decode(struct opencsd_link **link, struct flow *f, struct error *err);
int opencsd_list(struct opencsd_link **link, struct packet_rows *l, struct error *err);
#endif
