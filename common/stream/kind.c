#include "stream/kind.h"

#include "stream/jsonl.h"

int stream_kind_of(const char *path, enum stream_kind *kind, struct error *err)
{
	static const char *const types[] = {
		[STREAM_CHUNKS] = "chunk", [STREAM_FLOW] = "flow", [STREAM_SPE] = "spe"
	};
	struct reader reader = reader_of(input_open(path, err));
	struct table *t = table_new();
	const uint8_t *bytes;
	bool has_bytes = reader.in && input_peek(reader.in, 1, &bytes, err) > 0, is_stream = false;
	struct jsonl *jsonl = has_bytes && jsonl_may_start(*bytes) ? jsonl_new() : NULL;
	enum read_event event = has_bytes ? READ_BEGIN : READ_FAILED;
	int status = 0;

	while (event > READ_DONE && (event != READ_TABLE || type_is_context(t->type))) {
		event = jsonl ? jsonl_next(jsonl, &reader, t, err) : reader_next(&reader, t, err);
		is_stream |= event > READ_DONE;
	}
	*kind = STREAM_NONE;
	for (enum stream_kind k = STREAM_CHUNKS; event == READ_TABLE && k <= STREAM_SPE; k++)
		if (streq(t->type, types[k]))
			*kind = k;
	if (*kind == STREAM_CHUNKS && table_field(t, "protocol"))
		*kind = STREAM_MAPPED_CHUNKS;
	if (is_stream && !*kind && event == READ_TABLE)
		status = error_set(
			err,
			"%s: a stream of %.40s rows: a recipe needs those of cs-decode or spe-decode",
			input_name(reader.in), t->type);
	else if (is_stream && !*kind)
		status = event == READ_FAILED ? -1
					      : error_set(err, "%s: a stream that has no rows",
							  input_name(reader.in));
	if (jsonl)
		jsonl_free(jsonl);
	table_free(t);
	input_close(reader.in);
	return status;
}
