/* The deformatter gives back what was framed, in each framing, by its plain and its vector code. */
#include "cs/frames/deformat.h"
#include "base/buf.h"
#include "tap.h"

/* For each ID its bytes, and for each byte the offset of its frame. */
struct sources {
	struct buf data[DEFORMAT_IDS];
	VEC(uint64_t) frame[DEFORMAT_IDS];
	unsigned chunks, wrapped;
	bool broken;
};

static void sources_free(struct sources *s)
{
	for (unsigned id = 0; id < DEFORMAT_IDS; id++) {
		buf_free(&s->data[id]);
		VEC_FREE(&s->frame[id]);
	}
}

static bool sources_same(const struct sources *a, const struct sources *b)
{
	for (unsigned id = 1; id < DEFORMAT_IDS; id++) {
		size_t len = a->data[id].len;

		if (len != b->data[id].len || len != a->frame[id].len || len != b->frame[id].len)
			return false;
		if (len && (memcmp(a->data[id].at, b->data[id].at, len) != 0 ||
			    memcmp(a->frame[id].at, b->frame[id].at, len * sizeof(uint64_t)) != 0))
			return false;
	}
	return !a->broken && !b->broken;
}

static void gather(void *arg, const struct deformat_part *part)
{
	struct sources *s = arg;
	uint64_t offset = part->offset;

	buf_add(&s->data[part->id], part->data, part->len);
	s->chunks += !part->more;
	s->wrapped += part->wrapped;
	s->broken |= part->len > DEFORMAT_PART_MAX;
	for (size_t i = 0; i < part->layout_len;) {
		uint64_t v = 0;

		for (unsigned shift = 0; !shift || part->layout[i - 1] & 0x80; shift += 7)
			v |= (uint64_t)(part->layout[i++] & 0x7f) << shift;
		for (uint64_t k = 0; v < CS_FRAME_BYTES && k < v; k++)
			VEC_PUSH(&s->frame[part->id], offset);
		offset += v < CS_FRAME_BYTES ? CS_FRAME_BYTES : v - CS_FRAME_BYTES;
	}
}

static struct sources deformatted(enum framing framing, const struct buf *bytes, bool plain)
{
	struct sources s = { 0 };
	struct deformatter *d = deformat_new(gather, &s, plain);
	uint32_t most = tap_below(2) ? 40 : 100000;

	deformat_begin(d, framing, 0);
	for (size_t at = 0, n; at < bytes->len; at += n) {
		n = 1 + tap_below(most);
		n = MIN(n, bytes->len - at);
		deformat_feed(d, (const uint8_t *)bytes->at + at, n);
	}
	deformat_end(d);
	deformat_free(d);
	return s;
}

/* Frames random bytes, and notes what each ID was given. */
struct framer {
	enum framing framing;
	unsigned id, ids, turn;
	struct buf out;
	struct sources given;
};

static void put(struct framer *f, const void *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		buf_putc(&f->out, ((const char *)bytes)[i]);
		if (f->framing == FRAMING_DSTREAM &&
		    f->out.len % DSTREAM_BLOCK == DSTREAM_BLOCK - DSTREAM_OWN)
			buf_add(&f->out, "\xff\xff\xff\x7fjunk", DSTREAM_OWN);
	}
}

static uint8_t give(struct framer *f, unsigned id)
{
	/* Values like those of real trace: skewed, and with bit 0 mostly set. */
	static const uint8_t usual[] = {
		0xf7, 0xf7, 0xdb, 0x95, 0xf6, 0x00, 0xff, 0x9d, 0xfb, 0x04
	};
	uint8_t byte = tap_below(4) ? usual[tap_below(sizeof(usual))] : (uint8_t)tap_random();

	buf_putc(&f->given.data[id], (char)byte);
	VEC_PUSH(&f->given.frame[id], f->out.len);
	return byte;
}

static void add_frame(struct framer *f)
{
	bool port = f->framing != FRAMING_FRAMES;
	uint8_t frame[CS_FRAME_BYTES] = { 0 };

	if (port && (!f->out.len || !tap_below(8)))
		put(f, "\xff\xff\xff\x7f", 4);
	for (unsigned i = 0; i < CS_FRAME_BYTES; i += 2) {
		unsigned before = f->id, flag;

		if (!tap_below(f->turn)) {
			f->id = tap_below(f->ids + 1);
			frame[i] = (uint8_t)(f->id << 1 | 1);
			flag = i < 14 && tap_below(2);
		} else {
			frame[i] = give(f, f->id);
			flag = frame[i] & 1;
			frame[i] &= 0xfe;
		}
		frame[15] |= (uint8_t)(flag << (i / 2));
		if (i < 14)
			frame[i + 1] = give(f, flag ? before : f->id);
	}
	for (unsigned i = 0; i < CS_FRAME_BYTES; i += 2) {
		put(f, frame + i, 2);
		if (port && !tap_below(40))
			put(f, "\xff\x7f", 2);
	}
}

static struct framer framed(enum framing framing, unsigned frames, unsigned ids, unsigned turn)
{
	struct framer f = { .framing = framing, .ids = ids, .turn = turn };

	while (frames--)
		add_frame(&f);
	return f;
}

static void framer_free(struct framer *f)
{
	buf_free(&f->out);
	sources_free(&f->given);
}

static bool round_trips(enum framing framing, bool plain)
{
	static const unsigned turns[] = { 1, 2, 10, 100, 20000 };
	bool same = true;

	for (unsigned round = 0; round < 20; round++) {
		struct framer f = framed(framing, round < 5 ? 20000 : tap_below(1500),
					 round % 4 ? 2 : 0x6f, turns[round % COUNT_OF(turns)]);
		struct sources got = deformatted(framing, &f.out, plain);

		same &= sources_same(&f.given, &got);
		sources_free(&got);
		framer_free(&f);
	}
	return same;
}

static bool barrier_starts_new_chunks(bool plain)
{
	struct buf bytes = { 0 };

	buf_add(&bytes,
		"\x21"
		"bbbbbbbbbbbbbb\0",
		CS_FRAME_BYTES);
	for (int i = 0; i < 4; i++)
		buf_add(&bytes, "\xff\xff\xff\x7f", 4);
	buf_add(&bytes,
		"xxxx\x21"
		"dddddddddd\0",
		CS_FRAME_BYTES);
	struct sources got = deformatted(FRAMING_FRAMES, &bytes, plain);
	bool right = got.chunks == 2 && got.wrapped == 1 &&
		     streq(buf_string(&got.data[0x10]), "bbbbbbbbbbbbbbdddddddddd");

	sources_free(&got);
	buf_free(&bytes);
	return right;
}

static bool is_detected(enum framing framing, unsigned skip)
{
	struct framer f = framed(framing == FRAMING_NONE ? FRAMING_FRAMES : framing, 500, 4, 12);
	const struct buf *bytes = framing == FRAMING_NONE ? &f.given.data[1] : &f.out;
	size_t cut = (CS_FRAME_BYTES - skip) % CS_FRAME_BYTES;
	struct framing_choice got =
		framing_detect((const uint8_t *)bytes->at + cut, bytes->len - cut);

	framer_free(&f);
	return got.framing == framing && got.skip == skip;
}

int main(void)
{
	bool aligned = true;

	tap_ok(round_trips(FRAMING_FRAMES, true), "plain code gives each ID its bytes and offsets");
	tap_ok(round_trips(FRAMING_FRAMES, false), "vector code gives the same");
	tap_ok(round_trips(FRAMING_TPIU, false), "a port's syncs and half syncs are dropped");
	tap_ok(round_trips(FRAMING_DSTREAM, false), "a probe's own bytes are dropped");
	tap_ok(barrier_starts_new_chunks(true) && barrier_starts_new_chunks(false),
	       "a barrier ends the chunks and forgets the ID");
	for (unsigned skip = 0; skip < CS_FRAME_BYTES; skip++)
		aligned &= is_detected(FRAMING_FRAMES, skip);
	tap_ok(aligned, "frames are found at each alignment, with no sync packet to help");
	tap_ok(is_detected(FRAMING_NONE, 0) && is_detected(FRAMING_TPIU, 0) &&
		       is_detected(FRAMING_DSTREAM, 0),
	       "the other framings are told apart");
	return tap_finish();
}
