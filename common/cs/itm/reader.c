/*
 * Two of three random bytes are a valid ITM header, so validity alone cannot tell trace from noise.
 * What does is that real trace uses the same few headers again and again. So a run of packets gets
 * points: one for each header that is common, has been read before or recurs in the run, and minus
 * one for any other. Noise reaches N points about once in 12^N bytes.
 *
 *	1f 80 ff | 47 aa b8 00 08 | 8f 01 00 00 00 | c0 f7 c9 04 | 47 aa | 47 aa b8 00 08 | 8f ...
 *	 skipped   a run starts here                               cut off  and another here
 *
 * Once aligned, valid packets are believed, except for the unusual ones just before damage.
 */
#include "cs/itm/reader.h"

#include "cs/packet.h"

enum {
	WINDOW = CS_PACKET_MAX, /* how far ahead it looks */
	SURE_POINTS = 10,
	SURE_PACKETS = 40, /* so many in a row are no chance, whatever their headers */
	DAMAGE_POINTS = 3, /* asked in addition of a run that ends in damage */
	ALIGNED_POINTS = 2,
	UNDEFINED_MAX = 2,
	RIVAL_REPEATS = 3,
	SKIP_MAX = 16,
	PORTS_IN_PAGE = 32,
};

/* The bytes that a decision may look at. */
struct view {
	const struct itm_reader *reader;
	const uint8_t *end;
	bool is_all; /* waiting would bring no more */
};

enum run_end { RUN_NEEDS_MORE, RUN_DAMAGED, RUN_AT_SYNC, RUN_AT_END };

/* The valid packets from some byte on. Only those with a payload count. */
struct run {
	enum run_end how;
	int points;
	unsigned packets;
	uint8_t repeats; /* of its first header */
};

static bool is_familiar(const struct itm_reader *r, uint8_t header)
{
	return r->familiar[header / 64] >> header % 64 & 1;
}

/* Writes to ports 0 and 1, exceptions, PC samples, comparator 0, and timestamps. */
static bool is_expected(const struct itm_reader *r, uint8_t header)
{
	static const char common[] = "\x01\x02\x03\x09\x0a\x0b\x0e\x15\x17\x47\x4e\x8f\xc0\x94";

	return is_familiar(r, header) || memchr(common, header, sizeof(common) - 1);
}

static struct view view_from(const struct itm_reader *r, const uint8_t *p, const uint8_t *end,
			     bool must_decide)
{
	return (struct view){ r, end - p > WINDOW ? p + WINDOW : end,
			      must_decide || end - p >= WINDOW };
}

/* Parses the next packet of a run. Returns false at the run's end, and says which that is. */
static bool step(const struct view *v, const uint8_t *p, struct itm_packet *k, enum run_end *how)
{
	if (!itm_parse(p, v->end, k))
		*how = v->is_all ? RUN_AT_END : RUN_NEEDS_MORE;
	else if (k->type == ITM_ASYNC)
		*how = RUN_AT_SYNC;
	else if (!itm_is_valid(k))
		*how = RUN_DAMAGED;
	else
		return true;
	return false;
}

static struct run measure(const struct view *v, const uint8_t *start)
{
	uint8_t as_header[256] = { 0 }, as_payload[256] = { 0 }, headers[WINDOW], kinds = 0;
	struct run run = { .how = RUN_DAMAGED };
	struct itm_packet k;

	for (const uint8_t *p = start; step(v, p, &k, &run.how) && !k.undefined; p += k.len) {
		/* Memory that is filled with one byte would pass for a run. */
		if (k.len == 1 || !memcmp(p, p + 1, k.len - 1))
			continue;
		run.packets++;
		if (!as_header[*p]++)
			headers[kinds++] = *p;
		for (size_t i = 1; i < k.len; i++)
			as_payload[p[i]]++;
	}
	/* Text and tables repeat their bytes too, but as often in one place as in the other. */
	for (const uint8_t *h = headers; h < headers + kinds; h++)
		run.points += MAX(as_header[*h] - as_payload[*h], 0) -
			      (is_expected(v->reader, *h) ? 0 : MIN(as_header[*h], 2));
	run.repeats = as_header[*start];
	return run;
}

/* The more has been skipped, the more chances noise has had, and the more a run must show. */
static bool is_credible(struct run run, uint32_t doubt)
{
	int needed = doubt ? 32 - __builtin_clz(doubt) : 0;

	if (run.how == RUN_DAMAGED)
		needed += DAMAGE_POINTS;
	return !needed || run.points >= MIN(needed, SURE_POINTS) || run.packets >= SURE_PACKETS;
}

/* Whether a run with more than these points starts inside the packet at `p`. */
static bool has_rival(const struct view *v, const uint8_t *p, size_t len, int points)
{
	for (size_t i = 1; i < len; i++) {
		struct run rival = measure(v, p + i);

		if (rival.points > points && rival.repeats >= RIVAL_REPEATS)
			return true;
	}
	return false;
}

enum verdict { UNDECIDED, BELIEVED, DOUBTED };

static enum verdict judge_start(const struct view *v, const uint8_t *p, uint32_t doubt)
{
	struct itm_packet k;

	if (!v->is_all || !itm_parse(p, v->end, &k))
		return UNDECIDED;
	if (k.type == ITM_ASYNC || k.type == ITM_PADDING)
		return BELIEVED;
	/* A lone byte is more often the end of a packet that was cut. */
	if (!itm_is_valid(&k) || k.undefined || k.len == 1)
		return DOUBTED;
	struct run run = measure(v, p);

	if (!is_credible(run, doubt) || (doubt && run.repeats < 2 && !is_expected(v->reader, *p)))
		return DOUBTED;
	return has_rival(v, p, k.len, run.points) ? DOUBTED : BELIEVED;
}

/* Judges a valid packet that follows another. */
static enum verdict judge_next(const struct view *v, const uint8_t *start, size_t len)
{
	int points = 0, best = 0, undefined = 0;
	enum run_end how = RUN_DAMAGED;
	const uint8_t *p = start;
	struct itm_packet k;

	for (; step(v, p, &k, &how) && (undefined += k.undefined) <= UNDEFINED_MAX; p += k.len) {
		points += !k.undefined && is_expected(v->reader, *p) ? 1 : -1;
		best = MAX(best, points);
		if (points == ALIGNED_POINTS)
			return BELIEVED;
	}
	if (how == RUN_NEEDS_MORE || (how == RUN_DAMAGED && !v->is_all))
		return UNDECIDED;
	if (how != RUN_DAMAGED || k.type == ITM_PADDING)
		return BELIEVED;
	return best && !has_rival(v, start, len, DAMAGE_POINTS) ? BELIEVED : DOUBTED;
}

/*
 * When a write loses its header, a character such as 'h' or 'x' reads as a change of page. Only a
 * sync would put that right, so without syncs every later write would go to the wrong port.
 */
static bool is_stray_character(const struct itm_reader *r, const struct itm_packet *k)
{
	return k->type == ITM_EXTENSION && !k->undefined && k->header > ' ' && !r->saw_sync &&
	       r->after_character;
}

static void believe(struct itm_reader *r, struct itm_packet *k)
{
	r->aligned = true;
	r->saw_sync |= k->type == ITM_ASYNC;
	r->after_character = k->type == ITM_SOFTWARE && k->len == 2;
	r->doubt -= (r->doubt + 15) / 16;
	if (!k->undefined)
		r->familiar[k->header / 64] |= UINT64_C(1) << k->header % 64;
	if (k->type == ITM_ASYNC)
		r->page = 0;
	else if (k->type == ITM_EXTENSION && !k->undefined)
		r->page = (unsigned)k->value;
	else if (k->type == ITM_SOFTWARE)
		k->source += r->page * PORTS_IN_PAGE;
}

static void skip(struct itm_reader *r, size_t len)
{
	r->aligned = false;
	r->page = 0;
	r->doubt = MIN(r->doubt + (uint32_t)len, 1U << SURE_POINTS);
}

static bool search(struct itm_reader *r, const uint8_t *p, const uint8_t *end, bool must_decide,
		   struct itm_packet *packet)
{
	enum verdict verdict = DOUBTED;
	size_t len = 0;

	for (; len < SKIP_MAX && verdict == DOUBTED; len += verdict == DOUBTED) {
		struct view v = view_from(r, p + len, end, must_decide);

		verdict = judge_start(&v, p + len, r->doubt);
		if (verdict == DOUBTED)
			skip(r, 1);
	}
	if (len) {
		*packet = (struct itm_packet){ ITM_UNSYNCED, len, .header = *p };
		return true;
	}
	if (verdict == UNDECIDED)
		return false;
	itm_parse(p, end, packet);
	if (packet->type != ITM_PADDING)
		believe(r, packet);
	return true;
}

bool itm_read(struct itm_reader *r, const uint8_t *p, const uint8_t *end, bool must_decide,
	      struct itm_packet *packet)
{
	if (!r->aligned)
		return search(r, p, end, must_decide, packet);
	if (!itm_parse(p, end, packet))
		return false;
	struct view v = view_from(r, p, end, must_decide);
	enum verdict verdict = packet->type == ITM_PADDING ? BELIEVED : DOUBTED;

	if (itm_is_valid(packet) && !is_stray_character(r, packet))
		verdict = r->trusts_valid ? BELIEVED : judge_next(&v, p, packet->len);
	if (verdict == BELIEVED)
		believe(r, packet);
	if (verdict != DOUBTED)
		return verdict == BELIEVED;
	/* The next packet may start inside this one. */
	if (packet->type != ITM_RESERVED)
		*packet = (struct itm_packet){ ITM_BAD_SEQUENCE, 1, .header = *p };
	skip(r, 1);
	return true;
}

struct itm_fit itm_fit(const uint8_t *bytes, size_t len)
{
	struct itm_reader r = { 0 };
	struct itm_fit fit = { 0 };
	struct itm_packet k;

	for (const uint8_t *p = bytes; itm_read(&r, p, bytes + len, true, &k); p += k.len)
		if (itm_is_valid(&k))
			fit.in_runs += k.len;
		else if (k.type != ITM_PADDING)
			fit.skipped += k.len;
	return fit;
}
