/* ITM packets to rows: a stimulus for each write by software. */
#ifndef CS_ITM_ITM_H
#define CS_ITM_ITM_H
#include "cs/flow/flow.h"
#include "cs/itm/packet.h"

/* Decodes from `p` to the end of the piece in hand. Returns where the unfinished packet starts. */
const uint8_t *itm_decode(struct flow *f, struct itm_parser *parser, const uint8_t *p);
#endif
