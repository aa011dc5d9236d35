/* In each framing, the plain and the vector code give the same parts, however they are fed. */
#include "cs/frames/deformat.h"
#include "base/buf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void gather(void *arg, const struct deformat_part *part)
{
	buf_printf(arg, "%u %" PRIu64 " %zu %d %d", part->id, part->offset, part->len,
		   part->wrapped, part->more);
	buf_add(arg, part->data, part->len);
	buf_add(arg, part->layout, part->layout_len);
}

static struct buf parts(enum framing framing, const uint8_t *data, size_t size, size_t step,
			bool plain)
{
	/* They are kept between inputs, as between fragments: making them is most of the work. */
	static struct deformatter *kept[2];
	static struct buf out;

	if (!kept[plain])
		kept[plain] = deformat_new(gather, &out, plain);
	struct deformatter *d = kept[plain];

	out = (struct buf){ 0 };
	deformat_begin(d, framing, 7);
	for (size_t at = 0; at < size; at += step)
		deformat_feed(d, data + at, MIN(step, size - at));
	buf_printf(&out, "%" PRIu64, deformat_end(d));
	return out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	enum framing framing = FRAMING_FRAMES + size % 3;
	struct buf plain = parts(framing, data, size, 1 + size % 23, true);
	struct buf fast = parts(framing, data, size, size, false);

	if (plain.len != fast.len || memcmp(plain.at, fast.at, plain.len) != 0)
		abort();
	if (size % 64 == 20 && framing_detect(data, size).skip >= CS_FRAME_BYTES)
		abort();
	buf_free(&plain);
	buf_free(&fast);
	return 0;
}
