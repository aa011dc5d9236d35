/* The SPE scanner on random records: its fast path, its plain path, and starts inside a record. */
#include "spe/scan.h"
#include "tap.h"

enum { RECORDS = 3000, LAYOUTS = 6 };

struct sample_set {
	struct buf bytes;
	struct spe_record truth[RECORDS];
};

static uint64_t add_packet(struct buf *out, uint8_t header)
{
	size_t size = 1U << bits(header, 5, 4);
	uint64_t payload = tap_random() >> (64 - 8 * size);

	buf_putc(out, (char)header);
	buf_add(out, &payload, size);
	return payload;
}

static void add_padding(struct buf *out, size_t count)
{
	while (count--)
		buf_putc(out, 0);
}

/* Each layout has its own choice of packets, and its own padding. Payloads are random. */
static void add_record(struct buf *out, struct spe_record *r, unsigned layout)
{
	*r = (struct spe_record){ .offset = out->len };
	r->wide[SPE_PC] = add_packet(out, 0xb0);
	r->context = (uint32_t)add_packet(out, 0x65);
	r->operation = (uint16_t)(add_packet(out, 0x48 | layout % 3) | layout % 3 << 8);
	r->wide[SPE_EVENT_BITS] = add_packet(out, layout & 1 ? 0x52 : 0x62);
	r->latency[SPE_COUNTER_TOTAL] = (uint16_t)add_packet(out, 0x98);
	if (layout % 3)
		r->wide[layout % 3 == 1 ? SPE_VA : SPE_TARGET] =
			add_packet(out, layout % 3 == 1 ? 0xb2 : 0xb1);
	if (layout == 1)
		r->wide[SPE_PA] = add_packet(out, 0xb3);
	add_padding(out, layout < 3 ? 55 - (out->len - r->offset) : layout);
	r->wide[SPE_TS] = add_packet(out, 0x71);
}

static bool same_record(const struct spe_record *a, const struct spe_record *b)
{
	return !memcmp(a->wide, b->wide, sizeof(a->wide)) &&
	       !memcmp(a->latency, b->latency, sizeof(a->latency)) && a->offset == b->offset &&
	       a->context == b->context && a->operation == b->operation;
}

static bool same_records(const struct spe_record *a, const struct spe_record *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!same_record(&a[i], &b[i]))
			return false;
	return true;
}

static size_t scan(const struct buf *bytes, struct spe_layouts *layouts, struct spe_record *records,
		   struct spe_scan_stats *stats)
{
	struct spe_scanner s = spe_scanner_new(layouts);
	struct cursor c = cursor_over(bytes->at, bytes->len);
	size_t count = spe_scan(&s, &c, 0, records, RECORDS + 1);

	spe_scan_end(&s, c.left, bytes->len - c.left);
	*stats = s.stats;
	spe_scanner_free(&s);
	return count;
}

static bool starts_are_whole(const struct sample_set *set)
{
	const uint8_t *bytes = (const uint8_t *)set->bytes.at;
	size_t next = 0;

	for (size_t cut = 0; cut < set->truth[RECORDS / 2].offset; cut++) {
		size_t found = cut + spe_first_record(bytes + cut, set->bytes.len - cut);

		next += set->truth[next].offset < cut;
		if (found != set->truth[next].offset && found != set->truth[next + 1].offset)
			return false;
		if (cut == set->truth[next].offset && found != cut)
			return false;
	}
	return true;
}

int main(void)
{
	static struct sample_set set;
	static struct spe_record plain[RECORDS + 1], fast[RECORDS + 1];
	struct spe_layouts *layouts = spe_layouts_new();
	struct spe_scan_stats plain_stats, fast_stats;
	uint64_t padding = 0;

	for (size_t i = 0; i < RECORDS; i++)
		add_record(&set.bytes, &set.truth[i], tap_below(LAYOUTS));
	tap_ok(scan(&set.bytes, NULL, plain, &plain_stats) == RECORDS &&
		       same_records(plain, set.truth, RECORDS),
	       "the plain path gives what was encoded");
	tap_ok(scan(&set.bytes, layouts, fast, &fast_stats) == RECORDS &&
		       same_records(fast, set.truth, RECORDS),
	       "so does the fast path");

	struct spe_layouts *scalar = spe_layouts_new();

	spe_layouts_avoid_shuffles(scalar);
	tap_ok(scan(&set.bytes, scalar, fast, &fast_stats) == RECORDS &&
		       same_records(fast, set.truth, RECORDS),
	       "and the fast path without vector code");
	free(scalar);

	struct cursor c = cursor_over(set.bytes.at, set.bytes.len);

	tap_ok(spe_layouts_read(layouts, &c, 0, fast, RECORDS, &padding) >= RECORDS - 2,
	       "once learnt, layouts take all records but the last");
	tap_ok(starts_are_whole(&set), "from any byte, the first record found is a true one");

	for (size_t i = 0; i < RECORDS / 4; i++)
		set.bytes.at[tap_below((uint32_t)set.bytes.len)] = (char)tap_below(i % 2 ? 2 : 256);
	size_t count = scan(&set.bytes, NULL, plain, &plain_stats);

	tap_ok(count < RECORDS && scan(&set.bytes, layouts, fast, &fast_stats) == count &&
		       same_records(plain, fast, count) &&
		       !memcmp(&plain_stats, &fast_stats, sizeof(plain_stats)),
	       "both paths drop and count the same in damaged bytes");
	tap_ok(plain_stats.decoded + plain_stats.skipped + plain_stats.padding == set.bytes.len,
	       "every byte is accounted for");
	free(layouts);
	buf_free(&set.bytes);
	return tap_finish();
}
