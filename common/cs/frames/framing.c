/*
 * Tells framings apart. Sync packets alone cannot, since a run of zeros survives being read the
 * wrong way. The better sign is that frames treat even and odd bytes differently.
 */
#include "cs/frames/framing.h"

#include "base/buf.h"
#include "cs/frames/internal.h"
#include "cs/itm/reader.h"

enum {
	FIRST_RESERVED_ID = 0x70,
	SYNC_WEIGHT = 8,
	FAULT_WEIGHT = 4,
	FEW_FRAMES_BYTES = 96,
	SMALL_BYTES = 2048
};

static const char *const names[] = { "none", "frames", "tpiu", "dstream" };

const char *framing_name(enum framing framing)
{
	return names[framing];
}

bool framing_named(const char *name, enum framing *framing)
{
	for (unsigned i = 0; i < COUNT_OF(names); i++)
		if (streq(name, names[i])) {
			*framing = (enum framing)i;
			return true;
		}
	return false;
}

/*
 * ETMv4 and ETE: eleven zeros, 0x80 and Trace Info. ETMv3, PTM and ITM: five zeros and 0x80.
 * STM: 21 nibbles of 0xf and a 0. What an ETMv4 sync turns into when misread does not count.
 */
size_t framing_count_raw_syncs(const uint8_t *bytes, size_t len)
{
	size_t count = 0, zeros = 0, ones = 0;

	for (size_t i = 0; i < len; i++) {
		uint8_t next = i + 1 < len ? bytes[i + 1] : 0;

		if (bytes[i] == 0x80 && zeros >= 5)
			count += (zeros >= 11 && next == 1) || (zeros < 7 && next != 1);
		if (ones >= 10 && (bytes[i] == 0x0f || !(bytes[i] & 0x0f)))
			count++;
		zeros = bytes[i] ? 0 : zeros + 1;
		ones = bytes[i] == 0xff ? ones + 1 : 0;
	}
	return count;
}

static void count_in_part(void *arg, const struct deformat_part *part)
{
	*(size_t *)arg += framing_count_raw_syncs(part->data, part->len);
}

static size_t count_framed(enum framing framing, const uint8_t *bytes, size_t len)
{
	size_t syncs = 0;
	struct deformatter *d = deformat_new(count_in_part, &syncs, false);

	deformat_begin(d, framing, 0);
	deformat_feed(d, bytes, len);
	deformat_end(d);
	deformat_free(d);
	return syncs;
}

size_t framing_count_syncs(struct framing_choice choice, const uint8_t *bytes, size_t len)
{
	size_t skip = MIN(choice.skip, len);

	return choice.framing == FRAMING_NONE
		       ? framing_count_raw_syncs(bytes, len)
		       : count_framed(choice.framing, bytes + skip, len - skip);
}

/*
 * Whether the even bytes look like those of frames: where bit 0 is set they are valid IDs, and
 * other values than the odd bytes have. Gives 0 for no, and up to 1 for yes.
 */
static double evenness(const uint8_t *bytes, size_t len)
{
	double count[2][256] = { { 0 } }, total = 0, apart = 0, ids = 0, reserved = 0, kinds = 0;

	for (size_t i = 0; i < len - len % 2; i++)
		count[i % 2][bytes[i]]++;
	for (unsigned v = 1; v < 256; v += 2) {
		double even = count[0][v], odd = count[1][v];

		total += even + odd;
		/* A chi-squared term, less the 1 that chance alone would give. */
		if (even + odd > 0)
			apart += (even - odd) * (even - odd) / (even + odd) - 1;
		ids += even;
		kinds += even > 0;
		reserved += v >> 1 >= FIRST_RESERVED_ID && v != 0xfb && v != 0xff ? even : 0;
	}
	/* A barrier has eight of 0xff. */
	reserved += MAX(count[0][0xff] - 8, 0);
	if (ids == 0 || reserved > ids / 16 || (kinds > 4 && kinds > ids / 3) || apart < 2 ||
	    apart < total / 4)
		return 0;
	return apart / total / (1 + kinds / 64);
}

/* A sink that was not filled ends in stale memory, so the start is also judged alone. */
static double framedness(const uint8_t *bytes, size_t len)
{
	return MAX(evenness(bytes, len),
		   MAX(evenness(bytes, MIN(len, 4096)), evenness(bytes, MIN(len, 256)) / 2));
}

/*
 * How well frames that start at `bytes` fit. Read rightly, data at even places has the same values
 * as at odd ones, once its bit 0 is restored from byte 15.
 */
static double fit(const uint8_t *bytes, size_t len)
{
	double odd[256] = { 0 }, even[256] = { 0 }, score = 0;

	for (const uint8_t *frame = bytes; frame + CS_FRAME_BYTES <= bytes + len;
	     frame += CS_FRAME_BYTES) {
		for (unsigned i = 0; i < CS_FRAME_BYTES; i += 2) {
			if (!(frame[i] & 1))
				even[frame[i] | (frame[15] >> (i / 2) & 1)]++;
			if (i < 14)
				odd[frame[i + 1]]++;
		}
		/* No byte follows an ID at 14, so its flag is reserved. */
		if (frame[14] & 1 && frame[15] & 0x80)
			score -= FAULT_WEIGHT;
	}
	for (unsigned v = 0; v < 256; v++)
		score += even[v] * (odd[v] - odd[v ^ 1]) / (odd[v] + odd[v ^ 1] + 2);
	return score + SYNC_WEIGHT * (double)count_framed(FRAMING_FRAMES, bytes, len);
}

static unsigned best_skip(const uint8_t *bytes, size_t len, unsigned first, unsigned step)
{
	unsigned best = first;
	double best_fit = 0;

	for (unsigned skip = first; skip < CS_FRAME_BYTES && skip < len; skip += step) {
		/* Most buffers do start with a frame. */
		double score = fit(bytes + skip, len - skip) + (skip ? 0 : SYNC_WEIGHT);

		if (skip == first || score > best_fit) {
			best = skip;
			best_fit = score;
		}
	}
	return best;
}

/*
 * For too little trace to count on: whether the few frames from the first sync on, if they have
 * this parity, name the one or two IDs that real ones would.
 */
static bool has_few_ids(const uint8_t *bytes, size_t len, size_t parity)
{
	const uint8_t *zeros = memmem(bytes, len, "\0\0\0\0\0", 5);
	const uint8_t *ones = memmem(bytes, len, "\xfe\xff\xfe\xff\xfe\xff", 6);
	const uint8_t *sync = ones && (!zeros || ones < zeros) ? ones : zeros;
	bool seen[256] = { false };
	unsigned kinds[2] = { 0 };

	if (!sync)
		return false;
	size_t from = (size_t)(sync - bytes);

	from -= MIN(from, 2);
	for (size_t i = from; i < MIN(len, from + FEW_FRAMES_BYTES); i++) {
		bool odd = i % 2 != parity;

		if (!(bytes[i] & 1) || (!odd && bytes[i] == 1))
			continue;
		if (!odd && bytes[i] >> 1 >= FIRST_RESERVED_ID)
			return false;
		kinds[odd] += !seen[bytes[i] - odd];
		seen[bytes[i] - odd] = true;
	}
	return kinds[0] >= 1 && kinds[0] <= 2 && kinds[1] >= kinds[0] + 2;
}

/* Which bytes are the even ones of frames: 0, 1, or -1 for neither. */
static int frame_parity(const uint8_t *bytes, size_t len)
{
	double at[] = { framedness(bytes, len), len ? framedness(bytes + 1, len - 1) : 0 };

	if (at[0] > 0 || at[1] > 0)
		return at[1] > at[0];
	return has_few_ids(bytes, len, 0) ? 0 : has_few_ids(bytes, len, 1) ? 1 : -1;
}

unsigned framing_align(const uint8_t *bytes, size_t len)
{
	int parity = frame_parity(bytes, len);

	return parity < 0 ? 0 : best_skip(bytes, len, (unsigned)parity, 2);
}

static void collect(void *arg, const uint8_t *frames, size_t count, uint64_t offset)
{
	(void)offset;
	buf_add(arg, frames, count * CS_FRAME_BYTES);
}

/* Returns false if the bytes did not come through a port in this way. */
static bool port_fit(enum framing framing, const uint8_t *bytes, size_t len, double *score)
{
	struct buf frames = { 0 };
	struct frame_port port = frame_port_new(framing, 0, collect, &frames);

	frame_port_feed(&port, bytes, len);
	const uint8_t *found = (const uint8_t *)frames.at;
	bool fits = port.syncs && port.slips <= port.syncs / 4 && frames.len &&
		    (frame_parity(found, frames.len) == 0 || port.syncs >= 8);

	*score = fits ? fit(found, frames.len) - SYNC_WEIGHT * (double)port.slips : 0;
	buf_free(&frames);
	return fits;
}

/* Whether all frame syncs come as barriers: four, in the place of a frame. */
static bool only_barriers(const uint8_t *bytes, size_t len, unsigned skip)
{
	static const char sync[] = "\xff\xff\xff\x7f";

	for (const uint8_t *at = bytes; (at = memmem(at, len - (size_t)(at - bytes), sync, 4));
	     at += CS_FRAME_BYTES) {
		size_t place = (size_t)(at - bytes);

		if (len - place < CS_FRAME_BYTES)
			break;
		if (place % CS_FRAME_BYTES != skip || memcmp(at, at + 4, 12))
			return false;
	}
	return true;
}

/* Text on port 0 has 0x01 in every other byte, as frames might. But frames would break its packets.
 */
static bool is_bare_itm(const uint8_t *bytes, size_t len)
{
	struct itm_fit fit = itm_fit(bytes, len);

	return fit.in_runs > 4 * fit.skipped;
}

static struct framing_choice likeliest(const uint8_t *bytes, size_t len)
{
	int parity = frame_parity(bytes, len);
	unsigned skip = parity < 0 ? 0 : best_skip(bytes, len, (unsigned)parity, 2);
	double tpiu, dstream;

	if (parity < 0 || !only_barriers(bytes, len, skip)) {
		bool is_tpiu = port_fit(FRAMING_TPIU, bytes, len, &tpiu);

		if (port_fit(FRAMING_DSTREAM, bytes, len, &dstream) && (!is_tpiu || dstream > tpiu))
			return (struct framing_choice){ FRAMING_DSTREAM, 0 };
		if (is_tpiu)
			return (struct framing_choice){ FRAMING_TPIU, 0 };
	}
	struct framing_choice frames = { FRAMING_FRAMES, skip }, none = { FRAMING_NONE, 0 };

	/* With too few bytes for statistics, a sync that only frames give decides. */
	if (parity < 0) {
		if (len > SMALL_BYTES)
			return none;
		frames.skip = best_skip(bytes, len, 0, 1);
	}
	size_t framed_syncs = framing_count_syncs(frames, bytes, len);
	size_t raw_syncs = framing_count_syncs(none, bytes, len);

	/* A small buffer that starts with a bare sync has no frames. */
	if (len <= SMALL_BYTES && len >= 6 && !load32(bytes) &&
	    framing_count_raw_syncs(bytes, MIN(len, 13)))
		return none;
	return framed_syncs >= raw_syncs + (parity < 0) ? frames : none;
}

struct framing_choice framing_detect(const uint8_t *bytes, size_t len)
{
	struct framing_choice choice = likeliest(bytes, len);

	if (choice.framing == FRAMING_FRAMES && is_bare_itm(bytes, len))
		return (struct framing_choice){ FRAMING_NONE, 0 };
	return choice;
}
