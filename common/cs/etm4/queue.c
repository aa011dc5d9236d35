/* Speculation: the queue of elements that the trace may still cancel. */
#include "cs/etm4/internal.h"

/* Each P0 element may bring an address, a context and a timestamp. */
enum { ELEMENTS_MAX = 4 * CS_SPECULATION_MAX };

uint32_t etm4_p0_count(const struct etm4_packet *k, const struct cs_unit *u)
{
	switch (k->type) {
	case ETM4_ATOM:
		return k->atom_count;
	case ETM4_EXCEPTION:
	case ETM4_RESET:
	case ETM4_Q:
	case ETM4_SOURCE_ADDRESS:
	case ETM4_FUNCTION_RETURN:
		return 1;
	case ETM4_EXCEPTION_RETURN:
		return u->profile == 'M';
	case ETM4_TRANSACTION_START:
		return !bits(u->trcidr0, 30, 30); /* COMMTRANS */
	default:
		return 0;
	}
}

bool etm4_queue_add(struct etm4_queue *q, const struct etm4_packet *k, const struct cs_unit *u)
{
	size_t waiting = q->elements.len - q->oldest;

	if (waiting == ELEMENTS_MAX)
		return false;
	if (q->oldest > waiting) {
		memmove(q->elements.at, q->elements.at + q->oldest, waiting * sizeof(*k));
		q->elements.len = waiting;
		q->oldest = 0;
	}
	VEC_PUSH(&q->elements, *k);
	q->depth += etm4_p0_count(k, u);
	/* The unit never speculates deeper than it says, so the oldest must have been committed. */
	return q->depth <= u->trcidr8 || etm4_queue_commit(q, q->depth - u->trcidr8);
}

bool etm4_queue_commit(struct etm4_queue *q, uint32_t count)
{
	uint32_t unseen = MIN(count, q->unseen);

	if (count > q->depth)
		return false;
	q->unseen -= unseen;
	q->depth -= unseen;
	q->due = count - unseen;
	return true;
}

bool etm4_queue_take(struct etm4_queue *q, const struct cs_unit *u, struct etm4_packet *k)
{
	if (q->oldest == q->elements.len || q->unseen)
		return false;
	struct etm4_packet *oldest = &q->elements.at[q->oldest];
	uint32_t count = etm4_p0_count(oldest, u), taken = MIN(count, q->due);

	if (count && !taken)
		return false;
	*k = *oldest;
	q->due -= taken;
	q->depth -= taken;
	if (taken == count) {
		q->oldest++;
		return true;
	}
	k->atom_count = (uint8_t)taken;
	oldest->atom_count -= (uint8_t)taken;
	oldest->atoms >>= taken;
	return true;
}

/* Removes the elements from `first` on that were turned into ETM4_IGNORE. */
static void drop_ignored(struct etm4_queue *q, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < q->elements.len; i++)
		if (q->elements.at[i].type != ETM4_IGNORE)
			q->elements.at[kept++] = q->elements.at[i];
	q->elements.len = kept;
}

/* Timestamps and events happened anyway, so they stay. */
bool etm4_queue_cancel(struct etm4_queue *q, uint32_t count, const struct cs_unit *u)
{
	size_t i = q->elements.len;

	if (count > q->depth)
		return false;
	q->depth -= count;
	while (count && i > q->oldest) {
		struct etm4_packet *k = &q->elements.at[--i];
		uint32_t has = etm4_p0_count(k, u);

		if (has > count)
			k->atom_count -= (uint8_t)count;
		else if (k->type != ETM4_TIMESTAMP && k->type != ETM4_EVENT)
			k->type = ETM4_IGNORE;
		count -= MIN(has, count);
	}
	q->unseen -= count;
	drop_ignored(q, i);
	return true;
}

bool etm4_queue_mispredict(struct etm4_queue *q)
{
	for (size_t i = q->elements.len; i > q->oldest;) {
		struct etm4_packet *k = &q->elements.at[--i];

		if (k->type == ETM4_ATOM) {
			k->atoms ^= 1U << (k->atom_count - 1);
			drop_ignored(q, i);
			return true;
		}
		/* An address after the atom was the target of the wrong outcome. */
		if (k->type == ETM4_ADDRESS) {
			k->type = k->has_context ? ETM4_CONTEXT : ETM4_IGNORE;
			k->has_address = false;
		}
	}
	drop_ignored(q, q->oldest);
	return q->unseen;
}

void etm4_queue_free(struct etm4_queue *q)
{
	VEC_FREE(&q->elements);
	*q = (struct etm4_queue){ 0 };
}
