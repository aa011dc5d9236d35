/*
 * SPE bytes: the layouts give what the plain path gives, wherever the reads are cut; every byte is
 * accounted for; and the rows make a valid stream.
 */
#include "spe/rows.h"
#include "stream/reader.h"
#include "stream/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { BATCH = 7 };

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void spell(struct buf *out, const struct spe_record *r)
{
	buf_add(out, r->wide, sizeof(r->wide));
	buf_add(out, r->latency, sizeof(r->latency));
	buf_printf(out, "%" PRIu64 " %u %u %u", r->offset, r->context, r->has, r->operation);
	for (unsigned i = 0; i < r->extra_count; i++)
		buf_printf(out, " %u=%" PRIu64, r->extras[i].slot, r->extras[i].value);
}

/* Shows the scanner `step` more bytes at a time. Returns the number of records. */
static size_t scan(struct buf *out, const uint8_t *data, size_t size, size_t step,
		   struct spe_layouts *layouts, struct spe_rows *rows)
{
	struct spe_scanner s = spe_scanner_new(layouts);
	static struct spe_origin origin; /* the rows keep it until their flush */
	struct spe_record records[BATCH];
	size_t used = 0, total = 0;

	origin = spe_origin_new(0, 0, -1, spe_core_named("neoverse-n1"), 0);
	for (size_t shown = 0; shown < size;) {
		shown = MIN(size, shown + step);
		for (size_t count = BATCH; count == BATCH; total += count) {
			struct cursor c = cursor_over(data + used, shown - used);

			count = spe_scan(&s, &c, used, records, BATCH);
			used = shown - c.left;
			for (size_t i = 0; i < count; i++) {
				spell(out, &records[i]);
				records[i].time = records[i].wide[SPE_TS];
			}
			if (rows)
				spe_rows_add(rows, &origin, records, count, UNKNOWN);
		}
	}
	spe_scan_end(&s, size - used, used);
	require(s.stats.decoded + s.stats.skipped + s.stats.padding == size);
	buf_add(out, &s.stats, sizeof(s.stats));
	spe_scanner_free(&s);
	return total;
}

static size_t rows_in(const struct buf *frames)
{
	struct reader reader = { .in = input_from_memory(frames->at, frames->len, "rows") };
	struct table *t = table_new();
	struct error err;
	enum read_event event;
	size_t rows = 0;

	while ((event = reader_next(&reader, t, &err)) > READ_DONE)
		rows += event == READ_TABLE ? t->rows : 0;
	require(event == READ_DONE);
	table_free(t);
	input_close(reader.in);
	return rows;
}

static void list(const uint8_t *data, size_t size)
{
	struct buf text = { 0 };

	for (struct cursor c = cursor_over(data, size); c.left; text.len = 0) {
		struct spe_packet p = spe_packet_next(&c);

		spe_packet_text(&text, &p, NULL);
		require(text.len && spe_packet_name(&p));
		cursor_take(&c, p.kind == SPE_CUT);
	}
	buf_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct image_options no_options;
	struct buf plain = { 0 }, fast = { 0 }, frames = { 0 };
	struct error err;
	struct machine *machine = machine_new(&no_options, &err);
	struct writer *out = writer_to_memory(&frames);
	struct spe_rows *rows = spe_rows_new(out, machine, NULL);
	struct spe_layouts *layouts = spe_layouts_new();

	writer_begin(out);
	size_t count = scan(&plain, data, size, size, NULL, NULL);

	scan(&fast, data, size, 1 + size % 7 * 150, layouts, rows);
	require(plain.len == fast.len && !memcmp(plain.at, fast.at, plain.len));
	spe_rows_flush(rows);
	writer_end(out, NULL);
	require(rows_in(&frames) == count);
	require(spe_first_record(data, size) <= size);
	list(data, size);

	free(layouts);
	spe_rows_free(rows);
	writer_free(out);
	machine_free(machine);
	buf_free(&plain);
	buf_free(&fast);
	buf_free(&frames);
	return 0;
}
