#include "cs/packet_rows.h"

enum { UNSYNCED_BYTES_IN_ROW = 16 };

static void count(struct packet_rows *l, const struct listed_packet *k, uint64_t offset)
{
	struct decode_stats *stats = l->stats;

	stats->rows++;
	if (!k->error) {
		stats->syncs += strstr(k->name, "ASYNC") || streq(k->name, "A_SYNC");
		return;
	}
	stats->asides++;
	stats->losses++;
	if (streq(k->error, "not-synced"))
		stats->unsynced += k->len;
	else
		stats->skipped += k->len;
	if (!streq(k->error, "not-synced") && !streq(k->error, "incomplete"))
		occurrences_add(&stats->losses_by_kind[LOSS_BAD_PACKET], 1, offset);
}

void packet_rows_add(struct packet_rows *l, const struct listed_packet *k)
{
	uint64_t offset = chunk_part_offset(l->part, &l->locator, k->at);

	count(l, k, offset);
	if (l->config->summary)
		return;
	writer_row(l->out, "packet");
	writer_set(l->out, "capture", value_string(l->config->capture));
	writer_set(l->out, "cpu", value_id(l->part->cpu));
	writer_set(l->out, "id", value_id(l->part->id));
	writer_set(l->out, "offset", value_known(offset));
	writer_set(l->out, "bytes", value_bin(k->bytes, k->len));
	writer_set(l->out, "name", value_string(k->name));
	writer_set(l->out, "text", value_string(k->text));
	writer_set(l->out, "error", value_string(k->error));
}

/* `details` is empty, or starts with a space. */
static void add(struct packet_rows *l, const uint8_t *p, size_t len, const char *name,
		const char *details, const char *error)
{
	packet_rows_add(l, &(struct listed_packet){ p, p, len, name, *details ? details + 1 : NULL,
						    error });
}

static const uint8_t *finish(struct packet_rows *l, const uint8_t *p, const char *name,
			     const char *error)
{
	const uint8_t *end = l->part->data + l->part->len;

	if (!l->part->last || p == end)
		return p;
	add(l, p, (size_t)(end - p), name, "", error);
	return end;
}

const uint8_t *packet_rows_etm4(struct packet_rows *l, struct packet_rows_state *state,
				const uint8_t *p)
{
	const uint8_t *end = l->part->data + l->part->len;
	struct buf text = { 0 };
	struct etm4_packet k;

	if (!state->synced) {
		const uint8_t *async = etm4_find_async(p, end, &state->synced);

		for (size_t len; p < async; p += len) {
			len = MIN((size_t)(async - p), UNSYNCED_BYTES_IN_ROW);
			add(l, p, len, "I_NOT_SYNC", "", "not-synced");
		}
	}
	if (!state->synced)
		return finish(l, p, "I_NOT_SYNC", "not-synced");
	for (; etm4_parse(&state->etm4, &l->part->unit, p, end, &k); p += k.len) {
		text.len = 0;
		etm4_describe(&k, &l->part->unit, &text);
		add(l, p, k.len, etm4_name(&k), buf_string(&text), k.error);
	}
	buf_free(&text);
	return finish(l, p, "I_INCOMPLETE_EOT", "incomplete");
}

const uint8_t *packet_rows_itm(struct packet_rows *l, struct packet_rows_state *state,
			       const uint8_t *p)
{
	static const char *const errors[] = { "not-synced", "reserved", "bad-sequence" };
	struct buf text = { 0 };
	struct itm_packet k;

	for (; itm_parse(&state->itm, p, l->part->data + l->part->len, &k); p += k.len) {
		text.len = 0;
		itm_describe(&k, &text);
		add(l, p, k.len, itm_name(&k), buf_string(&text),
		    k.type < COUNT_OF(errors) ? errors[k.type] : NULL);
	}
	buf_free(&text);
	return finish(l, p, "ITM_INCOMPLETE_EOT", "incomplete");
}
