/* The inner loop of the deformatter, in a plain and a vector form. */
#include "base/mem.h"
#include "cs/frames/internal.h"

#if defined(__x86_64__)
#include <tmmintrin.h>
#define VECTOR_CODE __attribute__((target("ssse3")))
#elif defined(__aarch64__)
#include <arm_neon.h>
#define VECTOR_CODE
#endif

static bool is_barrier(const uint8_t *frame)
{
	const uint64_t two_syncs = CS_FRAME_SYNC | (uint64_t)CS_FRAME_SYNC << 32;

	return load64(frame) == two_syncs && load64(frame + 8) == two_syncs;
}

__attribute__((noinline)) void id_buffers_add(struct id_buffers *b, unsigned id)
{
	struct id_buffer *buffer = &b->of[id];
	unsigned i = b->seen_count++;

	buffer->data = buffer->data_end = xmalloc(PART_BYTES + STEP_DATA_ROOM);
	buffer->layout = buffer->layout_end = xmalloc(LAYOUT_BYTES + STEP_LAYOUT_ROOM);
	for (; i && b->seen[i - 1] > id; i--)
		b->seen[i] = b->seen[i - 1];
	b->seen[i] = (uint8_t)id;
}

static inline struct id_buffer *switch_to(struct id_buffers *b, unsigned id)
{
	b->id = id;
	if (UNLIKELY(!b->of[id].data))
		id_buffers_add(b, id);
	return &b->of[id];
}

/* Notes in the layout that the frame at `offset` gave the buffer `n` more bytes. */
static inline void account(struct id_buffer *buffer, uint64_t offset, size_t n)
{
	uint8_t *out = buffer->layout_end;

	if (UNLIKELY(out == buffer->layout)) {
		buffer->offset = offset;
	} else if (offset < buffer->next) {
		out[-1] += (uint8_t)n;
		return;
	} else if (offset > buffer->next) {
		uint64_t step = offset - buffer->next + CS_FRAME_BYTES;

		for (; step >= 0x80; step >>= 7)
			*out++ = (uint8_t)(step | 0x80);
		*out++ = (uint8_t)step;
	}
	*out++ = (uint8_t)n;
	buffer->layout_end = out;
	buffer->next = offset + CS_FRAME_BYTES;
}

static void put_byte(struct id_buffer *buffer, uint64_t offset, unsigned byte)
{
	*buffer->data_end++ = (uint8_t)byte;
	account(buffer, offset, 1);
}

size_t id_buffers_split_plain(struct id_buffers *b, const uint8_t *frames, size_t count,
			      uint64_t offset)
{
	size_t done = 0;

	for (; done < count && !is_barrier(frames);
	     done++, frames += CS_FRAME_BYTES, offset += CS_FRAME_BYTES)
		for (unsigned i = 0; i < CS_FRAME_BYTES; i += 2) {
			struct id_buffer *before = &b->of[b->id], *buffer = before;
			unsigned flag = frames[15] >> (i / 2) & 1;

			if (frames[i] & 1)
				buffer = switch_to(b, frames[i] >> 1);
			else
				put_byte(buffer, offset, frames[i] | flag);
			if (i < 14)
				put_byte(flag ? before : buffer, offset, frames[i + 1]);
		}
	return done;
}

#ifdef VECTOR_CODE
/*
 * Sources take turns every few bytes, at places that no branch predictor can learn. So the vector
 * form has two passes with hardly a branch: one packs the data bytes of all frames side by side,
 * and the other deals out the runs between the IDs.
 */
struct packed {
	uint8_t data[STEP_DATA_ROOM];
	uint16_t start[STEP_FRAMES + 2]; /* of each frame's data */
	uint8_t ids[STEP_FRAMES + 8];	 /* of each frame, a bit for each even byte */
};

/* Stores the frame's data with bit 0 restored, and gives its IDs. */
VECTOR_CODE static inline unsigned pack_frame(const struct id_buffers *b, const uint8_t *frame,
					      uint8_t *to)
{
#ifdef __x86_64__
	__m128i raw = _mm_loadu_si128((const void *)frame);
	unsigned ids = (uint8_t)_mm_movemask_epi8(_mm_packs_epi16(_mm_slli_epi16(raw, 15), raw));
	__m128i flags = _mm_and_si128(_mm_shuffle_epi8(raw, _mm_set1_epi8(15)),
				      _mm_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128));
	__m128i data = _mm_or_si128(raw, _mm_min_epu8(flags, _mm_set1_epi8(1)));

	_mm_storeu_si128(
		(void *)to,
		_mm_shuffle_epi8(data, _mm_loadu_si128((const void *)b->data_places[ids])));
#else
	const uint16x8_t bit = { 1, 2, 4, 8, 16, 32, 64, 128 };
	uint8x16_t raw = vld1q_u8(frame);
	unsigned ids =
		vaddvq_u16(vandq_u16(vtstq_u16(vreinterpretq_u16_u8(raw), vdupq_n_u16(1)), bit));
	uint8x16_t flags = vandq_u8(vdupq_laneq_u8(raw, 15), vreinterpretq_u8_u16(bit));
	uint8x16_t data = vorrq_u8(raw, vminq_u8(flags, vdupq_n_u8(1)));

	vst1q_u8(to, vqtbl1q_u8(data, vld1q_u8(b->data_places[ids])));
#endif
	return ids;
}

VECTOR_CODE static size_t pack(const struct id_buffers *b, const uint8_t *frames, size_t count,
			       struct packed *p)
{
	size_t n = 0, len = 0;

	for (; n < count; n++, frames += CS_FRAME_BYTES) {
		unsigned ids = pack_frame(b, frames, p->data + len);

		if (UNLIKELY(ids == 0xff) && is_barrier(frames))
			break;
		p->ids[n] = (uint8_t)ids;
		p->start[n] = (uint16_t)len;
		len += b->data_count[ids];
	}
	p->start[n] = p->start[n + 1] = (uint16_t)len;
	memset(p->ids + n, 0, 8);
	return n;
}

/* Where one ID's turn ends and the next begins: in the packed bytes, and the new ID's frame. */
struct turn {
	size_t at, frame;
};

static inline void deal(struct id_buffer *buffer, const struct packed *p, struct turn from,
			struct turn to, uint64_t offset)
{
	size_t len = to.at - from.at;

	if (UNLIKELY(!len))
		return;
	size_t first = from.frame + (from.at == p->start[from.frame + 1]);
	size_t last = to.frame - (to.at == p->start[to.frame]);
	size_t in_first = MIN(to.at, p->start[first + 1]) - from.at;
	uint64_t gap = offset + first * CS_FRAME_BYTES - buffer->next, step = gap + CS_FRAME_BYTES;
	uint8_t *out = buffer->layout_end, *data = buffer->data_end;

	/* The rare cases: the part's first frame, a second turn in one frame, a long step. */
	if (UNLIKELY(out == buffer->layout || gap >= (1 << 14) - CS_FRAME_BYTES)) {
		account(buffer, offset + first * CS_FRAME_BYTES, in_first);
		out = buffer->layout_end - 1;
		in_first = *out;
	} else {
		out[0] = (uint8_t)(step | (size_t)(step >= 0x80) << 7);
		out[1] = (uint8_t)(step >> 7);
		out += (gap > 0) + (step >= 0x80);
	}
	buffer->layout_end = out + (last - first) + 1;
	buffer->data_end = data + len;
	buffer->next = offset + (last + 1) * CS_FRAME_BYTES;
	if (LIKELY(len <= SHORT_RUN)) {
		memset(out, 15, 8);
		memcpy(data, p->data + from.at, SHORT_RUN);
	} else {
		memset(out, 15, last - first);
		memcpy(data, p->data + from.at, len);
	}
	out[last - first] = (uint8_t)(to.at - p->start[last]);
	out[0] = (uint8_t)in_first;
}

static size_t split_vector(struct id_buffers *b, const uint8_t *frames, size_t count,
			   uint64_t offset)
{
	struct id_buffer *buffer = &b->of[b->id];
	struct turn from = { 0, 0 };
	struct packed p;
	size_t ids_before = 0;

	count = pack(b, frames, count, &p);
	for (size_t group = 0; group < count; group += 8)
		for (uint64_t ids = load64(p.ids + group); ids; ids &= ids - 1) {
			size_t pair = 8 * group + (unsigned)__builtin_ctzll(ids), frame = pair / 8;
			size_t late =
				(frames[frame * CS_FRAME_BYTES + 15] & 0x7fU) >> (pair % 8) & 1;
			struct turn to = { 2 * pair - frame - ids_before++ + late, frame };

			deal(buffer, &p, from, to, offset);
			buffer = switch_to(b, frames[2 * pair] >> 1);
			from = to;
		}
	deal(buffer, &p, from, (struct turn){ p.start[count], count }, offset);
	return count;
}
#endif

id_buffers_split *id_buffers_split_fastest(struct id_buffers *b)
{
	for (unsigned ids = 0; ids < 256; ids++) {
		uint8_t n = 0;

		for (uint8_t i = 0; i < 15; i++)
			if (i % 2 || !(ids >> (i / 2) & 1))
				b->data_places[ids][n++] = i;
		b->data_count[ids] = n;
	}
#if defined(__x86_64__)
	return __builtin_cpu_supports("ssse3") ? split_vector : id_buffers_split_plain;
#elif defined(__aarch64__)
	return split_vector;
#else
	return id_buffers_split_plain;
#endif
}
