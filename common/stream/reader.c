#include "stream/reader.h"

#include "stream/frame.h"

#include <stdio.h>

enum { BIN8 = 0xc4, BIN32 = 0xc6 };

static enum read_event bad_input(struct reader *r, uint64_t offset, struct error *err)
{
	error_prefix(err, "%s: byte %" PRIu64, input_name(r->in), offset);
	return READ_FAILED;
}

static enum read_event cut_short(struct reader *r, const char *where, struct error *err)
{
	const char *damage = input_damage(r->in);

	error_set(err, "the stream is cut short %s: %s", where,
		  damage ? damage : "an earlier stage died, or the copy is incomplete");
	err->code = ERROR_KNOCK_ON;
	return bad_input(r, input_offset(r->in), err);
}

static bool begins(const uint8_t *bytes, size_t len, const char *magic)
{
	return len >= strlen(magic) && !memcmp(bytes, magic, strlen(magic));
}

static enum read_event not_a_stream(struct reader *r, struct error *err)
{
	const char *advice = "a capture goes through cs-split or spe-decode first";
	const uint8_t *bytes;
	ssize_t len = input_offset(r->in) ? 0 : input_peek(r->in, 8, &bytes, err);

	if (len <= 0) {
		error_set(err, "the stream is damaged: no frame starts here");
		return bad_input(r, input_offset(r->in), err);
	}
	if (begins(bytes, (size_t)len, "PERFILE2"))
		advice =
			"this is a perf.data, so put cs-split (CoreSight) or spe-decode (SPE) first";
	else if ((bytes[0] & 0xf0) == 0x80 || bytes[0] == 0xde)
		advice = "if these are msgpack records, pack each once more, as a bin";
	error_set(err, "%s is not an armtrace stream: %s", input_name(r->in), advice);
	return READ_FAILED;
}

enum read_event reader_finish(struct reader *r, struct error *err)
{
	if (r->in_section || r->more || input_damage(r->in))
		return cut_short(r, r->in_section ? "inside a section" : "between sections", err);
	if (input_offset(r->in))
		return READ_DONE;
	error_set(err, "%s is empty: the stage before this one wrote nothing", input_name(r->in));
	err->code = ERROR_KNOCK_ON;
	return READ_FAILED;
}

static enum read_event begin_section(struct reader *r, struct table *t, struct error *err)
{
	uint64_t version = value_uint_or(table_get(t, "version", 0), 0);

	if (r->in_section)
		return cut_short(r, "inside a section, and another begins", err);
	r->in_section = true;
	if (version == STREAM_VERSION)
		return READ_BEGIN;
	if (version)
		error_set(err,
			  "the stream has version %" PRIu64
			  ", and this armtrace reads up to %d: use a newer one",
			  version, STREAM_VERSION);
	else
		error_set(err, "$begin has no valid version");
	return bad_input(r, input_offset(r->in), err);
}

enum read_event reader_classify(struct reader *r, struct table *t, struct error *err)
{
	if (t->type[0] != '$')
		return READ_TABLE;
	if (t->rows == 1 && streq(t->type, "$begin"))
		return begin_section(r, t, err);
	if (t->rows != 1 || !streq(t->type, "$end")) {
		error_set(err, "%u rows of the type '%.100s' are not part of stream version %d",
			  t->rows, t->type, STREAM_VERSION);
		return bad_input(r, input_offset(r->in), err);
	}
	r->in_section = false;
	r->more = value_is_set(table_get(t, "more", 0));
	if (table_get(t, "error", 0).kind == VALUE_ABSENT)
		return READ_END;
	const char *text = table_get_string(t, "error", 0);

	error_set(err, "%s", text ? text : "it gave no reason");
	err->code = ERROR_UPSTREAM;
	if ((text = table_get_string(t, "finding", 0)))
		snprintf(err->finding, sizeof(err->finding), "%s", text);
	return READ_FAILED;
}

enum read_event reader_next(struct reader *r, struct table *t, struct error *err)
{
	uint64_t offset = input_offset(r->in);
	const uint8_t *bytes;
	ssize_t have = input_peek(r->in, 1, &bytes, err);

	if (have <= 0)
		return have ? READ_FAILED : reader_finish(r, err);
	if (bytes[0] < BIN8 || bytes[0] > BIN32)
		return not_a_stream(r, err);
	size_t header = 1 + ((size_t)1 << (bytes[0] - BIN8)), len = 0;

	have = input_peek(r->in, header, &bytes, err);
	for (size_t i = 1; i < header && have >= (ssize_t)header; i++)
		len = len << 8 | bytes[i];
	if (len > STREAM_RECORD_MAX) {
		error_set(err, "a frame of %zu bytes passes the limit of %d MiB", len,
			  STREAM_RECORD_MAX >> 20);
		return bad_input(r, offset, err);
	}
	if (have >= 0)
		have = input_peek(r->in, header + len, &bytes, err);
	if (have < 0)
		return READ_FAILED;
	if ((size_t)have < header + len)
		return cut_short(r, "inside a frame", err);
	if (frame_decode(t, bytes + header, len, err)) {
		error_prefix(err, "bad frame");
		return bad_input(r, offset, err);
	}
	input_skip(r->in, header + len);
	return reader_classify(r, t, err);
}
