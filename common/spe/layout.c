/*
 * The fast path. A core writes the same few arrangements of packets over and over. A layout is one
 * of them, learnt from a record that was read packet by packet:
 *
 *	record	b0 <PC, 8 bytes>  49 <op>  98 <latency>  00 00    71 <timestamp>
 *	fixed	ff 00 ........ 00 ff  00   ff  00 00     ff ff    ff 00 ..... 00
 *	wanted	b0 00 ........ 00 49  00   98  00 00     00 00    71 00 ..... 00
 *
 * Any bytes for which (bytes & fixed) == wanted have the same headers and padding, and so split
 * the same way. Their payloads are then picked out from known places, with no parsing: one by one,
 * or all at once where the CPU can shuffle 64 bytes, as NEON and AVX-512 VBMI can.
 */
#include "spe/scan.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum {
	LAYOUT_BYTES = 64,
	LAYOUT_REACH = LAYOUT_BYTES + 8, /* a payload is fetched as 8 bytes, whatever its size */
	LAYOUTS_MAX = 64,
	GUESSES = 1024,
	MISSES_MAX = 64,
	REST_RECORDS = 1024,
	NO_BYTE = 0xff,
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

	/* For each byte of a struct spe_record: where it comes from, or NO_BYTE and its value. */
	uint8_t from[SPE_PAYLOAD_BYTES], constant[SPE_PAYLOAD_BYTES];
};

_Static_assert(SPE_PAYLOAD_BYTES == 64 + 16, "the shuffles fill 64 bytes and then 16");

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
	bool shuffles;
};

struct spe_layouts *spe_layouts_new(void)
{
	struct spe_layouts *layouts = xcalloc(1, sizeof(*layouts));

#if defined(__x86_64__)
	layouts->shuffles = __builtin_cpu_supports("avx512vbmi");
#elif defined(__aarch64__)
	layouts->shuffles = true;
#endif
	return layouts;
}

void spe_layouts_avoid_shuffles(struct spe_layouts *layouts)
{
	layouts->shuffles = false;
}

static void plan_part(struct layout *l, enum spe_part part, size_t to, size_t size)
{
	for (size_t i = 0; i < size && l->keep[part] >> 8 * i; i++)
		l->from[to + i] = (uint8_t)(l->at[part] + i);
}

#define PLAN_PART(l, part, member) \
	plan_part(l, part, offsetof(struct spe_record, member), \
		  sizeof(((struct spe_record *)0)->member))

static void plan_shuffle(struct layout *l)
{
	struct spe_record constant;

	memset(&constant, 0, sizeof(constant));
	constant.has = l->has;
	constant.operation = l->op_class;
	memcpy(l->constant, &constant, sizeof(l->constant));
	memset(l->from, NO_BYTE, sizeof(l->from));
	for (enum spe_part part = 0; part < SPE_WIDE_PARTS; part++)
		PLAN_PART(l, part, wide[part]);
	for (unsigned i = 0; i < SPE_LATENCIES; i++)
		PLAN_PART(l, SPE_TOTAL + i, latency[i]);
	PLAN_PART(l, SPE_THREAD, context);
	PLAN_PART(l, SPE_OP, operation);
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
	plan_shuffle(&fresh);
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

/* Fills the record's payloads and returns true, if the bytes have this layout. */
typedef bool extractor(const struct layout *l, const uint8_t *bytes, struct spe_record *restrict r);

static inline bool extract_one_by_one(const struct layout *l, const uint8_t *bytes,
				      struct spe_record *restrict r)
{
	if (!fits(l, bytes))
		return false;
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
	return true;
}

#if defined(__x86_64__)
#define SHUFFLES __attribute__((target("avx512vbmi,avx512vl")))

SHUFFLES static inline bool extract_at_once(const struct layout *l, const uint8_t *bytes,
					    struct spe_record *restrict r)
{
	__m512i all = _mm512_loadu_si512(bytes);

	if (_mm512_cmpneq_epi64_mask(all & _mm512_loadu_si512(l->fixed),
				     _mm512_loadu_si512(l->wanted)))
		return false;
	/* This shuffle sees seven bits of an index, so NO_BYTE picks from the zeros. */
	__m512i zeros = _mm512_setzero_si512();
	__m512i head = _mm512_permutex2var_epi8(all, _mm512_loadu_si512(l->from), zeros);
	__m512i tail = _mm512_permutex2var_epi8(
		all, _mm512_zextsi128_si512(_mm_loadu_si128((const void *)(l->from + 64))), zeros);

	_mm512_storeu_si512(r, head | _mm512_loadu_si512(l->constant));
	_mm_storeu_si128((void *)((uint8_t *)r + 64), _mm512_castsi512_si128(tail));
	return true;
}
#elif defined(__aarch64__)
#define SHUFFLES

static inline bool extract_at_once(const struct layout *l, const uint8_t *bytes,
				   struct spe_record *restrict r)
{
	uint8x16x4_t all = vld1q_u8_x4(bytes);

	if (!fits(l, bytes))
		return false;
#pragma GCC unroll 5
	for (size_t i = 0; i < SPE_PAYLOAD_BYTES; i += 16)
		vst1q_u8((uint8_t *)r + i,
			 vqtbl4q_u8(all, vld1q_u8(l->from + i)) | vld1q_u8(l->constant + i));
	return true;
}
#else
#define SHUFFLES
#define extract_at_once extract_one_by_one
#endif

__attribute__((always_inline)) static inline size_t
read_with(extractor *extract, struct spe_layouts *layouts, struct cursor *c, uint64_t offset,
	  struct spe_record *records, size_t max, uint64_t *padding)
{
	const uint8_t *start = c->at;
	size_t count = 0, used = 0, left = c->left, leads = 0, op_at = layouts->op_at;

	for (; count < max && used + LAYOUT_REACH <= left; count++) {
		const uint8_t *bytes = start + used;
		const struct layout *l = &layouts->known[*guess_for(layouts, bytes, op_at)];

		if (UNLIKELY(!extract(l, bytes, &records[count]))) {
			l = search(layouts, bytes);
			if (!l)
				break;
			op_at = layouts->op_at;
			extract(l, bytes, &records[count]);
		}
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

SHUFFLES static size_t read_by_shuffles(struct spe_layouts *layouts, struct cursor *c,
					uint64_t offset, struct spe_record *records, size_t max,
					uint64_t *padding)
{
	return read_with(extract_at_once, layouts, c, offset, records, max, padding);
}

size_t spe_layouts_read(struct spe_layouts *layouts, struct cursor *c, uint64_t offset,
			struct spe_record *records, size_t max, uint64_t *padding)
{
	if (!layouts->count || layouts->resting)
		return 0;
	if (layouts->shuffles)
		return read_by_shuffles(layouts, c, offset, records, max, padding);
	return read_with(extract_one_by_one, layouts, c, offset, records, max, padding);
}
