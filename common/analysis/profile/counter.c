#include "analysis/profile/counter.h"

#include "base/hash.h"
#include "base/hash_map.h"

enum { FIRST_SLOTS = 256 };

static inline struct counted *home_of(const struct counter *c, const struct counted *item)
{
	uint64_t rest = item->to ^ (uint64_t)item->kind << 60 ^ (uint64_t)item->binary << 36;

	return &c->slots[hash_u64(hash_u64(item->from) ^ rest) & (c->slot_count - 1)];
}

static void insert(struct counter *c, const struct counted *item)
{
	struct counted *slot = home_of(c, item);

	while (slot->used) {
		if (slot->from == item->from && slot->to == item->to &&
		    slot->binary == item->binary && slot->kind == item->kind) {
			slot->count = add_saturating(slot->count, item->count);
			return;
		}
		if (++slot == c->slots + c->slot_count)
			slot = c->slots;
	}
	*slot = *item;
	c->used++;
}

static void grow(struct counter *c)
{
	struct counted *old = c->slots;
	size_t old_count = c->slot_count;

	c->slot_count = old ? 2 * old_count : FIRST_SLOTS;
	c->slots = hash_map_alloc(c->slot_count, sizeof(*c->slots));
	c->used = 0;
	for (size_t i = 0; old && i < old_count; i++)
		if (old[i].used)
			insert(c, &old[i]);
	free(old);
}

void counter_add(struct counter *c, struct edge_count_key key, uint64_t count)
{
	struct counted *oldest = &c->queue[c->queued++ % COUNTER_QUEUE];

	if (c->used * 5 >= c->slot_count * 4)
		grow(c);
	if (oldest->used)
		insert(c, oldest);
	*oldest = (struct counted){ key.from, key.to, count, key.binary, (uint16_t)key.kind, true };
	__builtin_prefetch(home_of(c, oldest));
}

void counter_settle(struct counter *c)
{
	for (struct counted *item = c->queue; item < c->queue + COUNTER_QUEUE; item++) {
		if (item->used)
			insert(c, item);
		item->used = false;
	}
}

void counter_free(struct counter *c)
{
	free(c->slots);
	*c = (struct counter){ 0 };
}
