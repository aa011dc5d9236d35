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
#include "spe/scan.h"

enum {
	LAYOUT_BYTES = 64,
	LAYOUT_REACH = LAYOUT_BYTES + 8, /* a payload is fetched as 8 bytes, whatever its size */
	LAYOUTS_MAX = 64,
	GUESSES = 1024,
	MISSES_MAX = 64,
	REST_RECORDS = 1024,
};

/* The compiler makes this SSE2 on x86 and NEON on Arm, which every such machine has. */
typedef uint64_t vector __attribute__((vector_size(16)));

struct layout {
	uint8_t fixed[LAYOUT_BYTES]; /* 0xff at each header and each byte of padding */
	uint8_t wanted[LAYOUT_BYTES];
	uint64_t keep[SPE_PARTS]; /* the bits of each payload; 0 if the part is absent */
	uint8_t at[SPE_PARTS];	  /* where each payload starts */
	uint8_t lead, len;	  /* the padding before the record, and the length with it */
	uint16_t has, op_class;
};

struct spe_layouts {
	struct layout known[LAYOUTS_MAX];
	size_t count, next;
	/*
	 * Loads, stores and branches alternate at random, so trying layouts in turn would
	 * mispredict. Instead, the bytes where the Operation Type packet last was pick a guess.
	 */
	uint8_t guess[GUESSES];
	size_t op_at;
	/* Where records are all different, learning costs more than it saves: rest for a while. */
	unsigned misses, resting;
};

struct spe_layouts *spe_layouts_new(void)
{
	return xcalloc(1, sizeof(struct spe_layouts));
}

static bool describe(struct layout *l, const uint8_t *bytes, size_t len)
{
	struct cursor c = cursor_over(bytes, len);

	*l = (struct layout){ .len = (uint8_t)len };
	while (c.left) {
		size_t at = len - c.left;
		struct spe_packet p = spe_packet_next(&c);
		enum spe_part part = spe_part_of(&p);

		memset(l->fixed + at, 0xff, p.header_size);
		memcpy(l->wanted + at, bytes + at, p.header_size);
		if (part == SPE_PARTS && p.kind != SPE_PAD && p.kind != SPE_END)
			return false;
		if (part == SPE_PARTS)
			continue;
		if (!l->has)
			l->lead = (uint8_t)at;
		if (part == SPE_OP)
			l->op_class = (uint16_t)(p.index << 8);
		bool has_hosts_thread = l->has & SPE_CONTEXT_EL2;

		l->has |= 1U << part | (part == SPE_THREAD ? spe_context_bit(&p) : 0);
		if (part == SPE_THREAD && has_hosts_thread)
			continue;
		l->at[part] = (uint8_t)(at + p.header_size);
		l->keep[part] = UINT64_MAX >> (64 - 8 * p.payload_size);
	}
	return true;
}

static inline vector vector_at(const uint8_t *bytes)
{
	vector v;

	memcpy(&v, bytes, sizeof(v));
	return v;
}

static inline bool fits(const struct layout *l, const uint8_t *bytes)
{
	vector differ = { 0 };

#pragma GCC unroll 4
	for (size_t i = 0; i < LAYOUT_BYTES; i += sizeof(vector))
		differ |=
			(vector_at(bytes + i) & vector_at(l->fixed + i)) ^ vector_at(l->wanted + i);
	return !(differ[0] | differ[1]);
}

void spe_layouts_learn(struct spe_layouts *layouts, const uint8_t *bytes, size_t len)
{
	struct layout fresh;

	if (layouts->resting) {
		layouts->resting--;
		return;
	}
	if (++layouts->misses > MISSES_MAX) {
		layouts->misses = 0;
		layouts->resting = REST_RECORDS;
	}
	if (len > LAYOUT_BYTES || !describe(&fresh, bytes, len))
		return;
	for (size_t i = 0; i < layouts->count; i++)
		if (!memcmp(fresh.wanted, layouts->known[i].wanted, LAYOUT_BYTES))
			return;
	layouts->known[layouts->next++] = fresh;
	layouts->count = MAX(layouts->count, layouts->next);
	layouts->next %= LAYOUTS_MAX;
}

static inline uint8_t *guess_for(struct spe_layouts *layouts, const uint8_t *bytes, size_t op_at)
{
	return &layouts->guess[(bytes[op_at] & 3) << 8 | bytes[op_at + 1]];
}

static const struct layout *search(struct spe_layouts *layouts, const uint8_t *bytes)
{
	for (size_t i = 0; i < layouts->count; i++) {
		const struct layout *l = &layouts->known[i];

		if (!fits(l, bytes))
			continue;
		if (spe_has(l->has, SPE_OP))
			layouts->op_at = l->at[SPE_OP] - 1U;
		*guess_for(layouts, bytes, layouts->op_at) = (uint8_t)i;
		return l;
	}
	return NULL;
}

static inline uint64_t pick(const struct layout *l, const uint8_t *bytes, enum spe_part part)
{
	return load64(bytes + l->at[part]) & l->keep[part];
}

static inline void extract(const struct layout *l, const uint8_t *bytes,
			   struct spe_record *restrict r)
{
#pragma GCC unroll 8
	for (enum spe_part part = 0; part < SPE_WIDE_PARTS; part++)
		r->wide[part] = pick(l, bytes, part);
#pragma GCC unroll 3
	for (unsigned i = 0; i < SPE_LATENCIES; i++)
		r->latency[i] = (uint16_t)pick(l, bytes, SPE_TOTAL + i);
	r->context = (uint32_t)pick(l, bytes, SPE_THREAD);
	r->operation = (uint16_t)(pick(l, bytes, SPE_OP) | l->op_class);
	r->has = l->has;
	r->extra_count = 0;
}

size_t spe_layouts_read(struct spe_layouts *layouts, struct cursor *c, uint64_t offset,
			struct spe_record *records, size_t max, uint64_t *padding)
{
	const uint8_t *start = c->at;
	size_t count = 0, used = 0, left = c->left, leads = 0;

	if (!layouts->count || layouts->resting)
		return 0;
	for (; count < max && used + LAYOUT_REACH <= left; count++) {
		const uint8_t *bytes = start + used;
		const struct layout *l =
			&layouts->known[*guess_for(layouts, bytes, layouts->op_at)];

		if (UNLIKELY(!fits(l, bytes)))
			l = search(layouts, bytes);
		if (UNLIKELY(!l))
			break;
		extract(l, bytes, &records[count]);
		records[count].offset = offset + used + l->lead;
		leads += l->lead;
		/* A branch on the usual length lets the CPU start on the next record early. */
		if (LIKELY(l->len == LAYOUT_BYTES)) {
			used += LAYOUT_BYTES;
			__asm__ volatile("");
		} else {
			used += l->len;
		}
	}
	if (count > 1)
		layouts->misses = 0;
	cursor_take(c, used);
	*padding += leads;
	return count;
}
