/* For the targets of cs-decode's engines: a machine with one part of code, and rows as text. */
#ifndef FUZZ_DECODED_H
#define FUZZ_DECODED_H
#include "cs/internal.h"
#include "format/render.h"
#include "stream/reader.h"

#include <stdio.h>

enum { CODE_ADDRESS = 0x10000 };

static inline struct decode_config config_with_code(const void *code, size_t len)
{
	static const struct image_options options;
	static uint64_t serial;
	const struct sideband memory = { SIDEBAND_MEMORY, .memory = { "code", len, 0, code, len } };
	const struct sideband map = { SIDEBAND_MAP,
				      .map = { -1, -1, CODE_ADDRESS, CODE_ADDRESS + len,
					       .dso = "code", .exec = true, .dump = true } };
	struct error err;
	struct machine *machine = machine_new(&options, &err);

	if (!machine || machine_learn(machine, &memory, &err) || machine_learn(machine, &map, &err))
		abort();
	return (struct decode_config){ .serial = ++serial,
				       .machine = machine,
				       .clock = { .known = true, .mult = 1 } };
}

struct output {
	struct buf frames;
	struct parked_rows parked;
};

static inline void park_frames(void *arg, size_t from)
{
	struct output *o = arg;
	struct error err;

	if (parked_rows_add(&o->parked, o->frames.at + from, o->frames.len - from, &err))
		abort();
	o->frames.len = from;
}

static inline void release_frames(void *arg, bool suspect)
{
	struct output *o = arg;
	struct writer *out = writer_to_memory(&o->frames);
	struct error err;

	if (parked_rows_release(&o->parked, suspect, out, &err))
		abort();
	writer_free(out);
}

static inline struct writer *keep_frames(void *arg)
{
	(void)arg;
	return NULL;
}

/* Fails if the frames break a rule of the stream. */
static inline struct buf frames_as_text(const struct buf *frames)
{
	static const char *const fields[] = {
		"kind",	  "tid",	"el",	  "isa",    "time",   "start",
		"end",	  "last",	"insns",  "branch", "taken",  "indirect",
		"target", "target_off", "off",	  "cycles", "number", "return_address",
		"reason", "address",	"suspect"
	};
	struct render *render = render_new(&(struct render_options){
		RENDER_CSV, .fields = fields, .field_count = COUNT_OF(fields) });
	struct reader reader = { .in = input_from_memory(frames->at, frames->len, "rows") };
	struct table *t = table_new();
	struct buf text = { 0 };
	struct error err;

	for (enum read_event event;
	     frames->len && (event = reader_next(&reader, t, &err)) != READ_DONE;) {
		if (event != READ_TABLE)
			abort();
		render_table(render, t, &text);
	}
	render_flush(render, &text);
	render_free(render);
	table_free(t);
	input_close(reader.in);
	return text;
}

/* Decodes the trace as two parts, the second from `cut` on. */
static inline struct buf decoded_frames(const struct decode_config *config, struct cs_unit unit,
					const void *trace, size_t len, size_t cut)
{
	static struct decoder *decoder;
	struct chunk_state state = { 0 };
	struct code_stats code = { 0 };
	struct decode_stats stats = { 0 };
	struct output o = { 0 };
	struct error err;

	if (!decoder)
		decoder = decoder_new();
	cs_unit_derive(&unit);
	decoder_open(decoder, config,
		     &(struct decoder_output){ &o.frames, keep_frames, &o, &code, park_frames,
					       release_frames });
	for (size_t i = 0; i < 2; i++) {
		struct chunk_part part = { .unit = unit,
					   .tid = -1,
					   .time = UNKNOWN,
					   .first = i == 0,
					   .last = i == 1,
					   .len = i ? len - cut : cut };
		uint8_t *bytes = xmalloc(CS_PACKET_MAX + part.len);

		part.data = bytes + CS_PACKET_MAX;
		if (part.len)
			memcpy(part.data, (const uint8_t *)trace + i * cut, part.len);
		decoder_part(decoder, &part, &state, &stats);
		free(bytes);
	}
	bool native = unit.protocol == PROTOCOL_ITM || (cs_unit_is_etm4(&unit) && !config->opencsd);

	if (decoder_close(decoder, false, &err) ||
	    (native && stats.unsynced + stats.skipped + stats.padding > len))
		abort();
	code_stats_free(&code);
	return o.frames;
}

/* The same as text. */
static inline struct buf decoded(const struct decode_config *config, struct cs_unit unit,
				 const void *trace, size_t len, size_t cut)
{
	struct buf frames = decoded_frames(config, unit, trace, len, cut);
	struct buf text = frames_as_text(&frames);

	buf_free(&frames);
	return text;
}

/* Frees both. */
static inline void require_same(struct buf a, struct buf b)
{
	if (!streq(buf_string(&a), buf_string(&b))) {
		fprintf(stderr, "%s\nbut\n%s\n", a.at, b.at);
		abort();
	}
	buf_free(&a);
	buf_free(&b);
}

/* Lists the packets and decodes, for a target that has nothing to compare with. */
static inline void survive(struct decode_config config, struct cs_unit unit, struct cursor trace)
{
	for (int packets = 0; packets < 2; packets++) {
		config.packets = packets;
		struct buf text = decoded(&config, unit, trace.at, trace.left, trace.left / 3);

		buf_free(&text);
	}
}

/* An ETMv4 or ETE unit whose options come from two bytes. */
static inline struct cs_unit etm4_unit(uint16_t options)
{
	static const uint32_t depths[] = { 0, 0, 4, 255 };

	return (struct cs_unit){
		.protocol = options & 1 ? PROTOCOL_ETE : PROTOCOL_ETM4,
		.profile = options & 2 ? 'M' : 'A',
		.trcconfigr = (options & 0x7f50U) | 0x40,
		.trcidr0 = 0x0801cee1U | (options & 0x20U) << 24,
		.trcidr1 = 0x4100f440,
		.trcidr2 = 0x1088U | (options & 0x80U) << 24,
		.trcidr8 = depths[options >> 2 & 3],
		.trcdevarch = 0x47735a13,
	};
}
#endif
