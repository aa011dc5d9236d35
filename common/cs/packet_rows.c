/* The `packet` rows of cs-decode --packets, for all engines. */
#include "cs/engine_internal.h"

void packet_rows_add(struct engine_call *call, const uint8_t *at, struct value bytes,
		     const char *name, const char *text, enum cs_packet_error error)
{
	static const char *const errors[] = { NULL,	  "not-synced",		 "incomplete",
					      "reserved", "reserved-for-config", "bad-sequence" };
	uint64_t offset = chunk_part_offset(call->part, &call->locator, at);
	struct decode_stats *stats = call->stats;
	struct writer *out = call->packets;

	stats->rows++;
	if (error) {
		stats->side_rows++;
		stats->losses++;
		*(error == CS_PACKET_NOT_SYNCED ? &stats->unsynced : &stats->skipped) += bytes.len;
		occurrences_add(&stats->losses_by_kind[LOSS_BAD_PACKET],
				error >= CS_PACKET_RESERVED, offset);
	} else if (strstr(name, "ASYNC") || streq(name, "A_SYNC")) {
		stats->syncs++;
	}
	if (call->config->summary)
		return;
	text += *text == ' ';
	writer_row(out, "packet");
	writer_set(out, "capture", value_string(call->config->capture));
	writer_set(out, "cpu", value_id(call->part->cpu));
	writer_set(out, "id", value_id(call->part->id));
	writer_set(out, "offset", value_known(offset));
	writer_set(out, "bytes", bytes);
	writer_set(out, "name", value_string(name));
	writer_set(out, "text", value_string(*text ? text : NULL));
	writer_set(out, "error", value_string(errors[error]));
}

const uint8_t *packet_rows_end(struct engine_call *call, const uint8_t *p, const char *name,
			       enum cs_packet_error error)
{
	const uint8_t *end = chunk_part_end(call->part);

	if (!call->part->last || p == end)
		return p;
	packet_rows_add(call, p, value_bin(p, (size_t)(end - p)), name, "", error);
	return end;
}
