#include "cs/splitter.h"

#include "base/occurrences.h"
#include "base/progress.h"
#include "cs/frames/deformat.h"
#include "stream/account.h"
#include "stream/context.h"

#include <unistd.h>

enum {
	BLOCK_BYTES = 128 << 10,
	SAMPLE_BYTES = 64 << 10,
	FRAMING_CHECKS_MAX = 4,
	PROGRESS_FROM = 64 << 20,
	ETE_IGNORE = 0x70,
	IDS_SHOWN = 12,
};

struct splitter {
	struct capture_sink sink;
	struct writer *out;
	const struct splitter_options *options;
	const char *stated_framing; /* by the user, or NULL */
	const struct capture_info *info;
	struct table *table;
	struct deformatter *deformatter;
	uint8_t *block;

	const struct fragment *fragment;
	uint32_t flags;
	uint64_t parts;	    /* of this fragment */
	uint64_t unskipped; /* bytes of its next piece that come before the trace */

	uint64_t fragments, bytes, id_bytes[DEFORMAT_IDS];
	struct occurrences wraps;
	bool has_trace, any_synced, detected;
	struct framing_choice choice;

	/* A fragment that fits another framing better than the one that it was read with. */
	unsigned framing_checks;
	bool misframed, misframed_wholly;
	struct framing_choice declared, better;
	uint64_t misframed_offset;
};

static void write_chunk(struct splitter *s, const struct deformat_part *part, bool last_of_all)
{
	const struct fragment *f = s->fragment;
	struct table *t = s->table;

	table_reset(t, "chunk", 1);
	table_set(t, "buffer", value_uint(f->buffer));
	table_set(t, "fragment", value_uint(f->number));
	if (part->layout)
		table_set(t, "id", value_uint(part->id));
	table_set(t, "offset", value_known(part->offset));
	table_set(t, "flags", value_uint(s->flags));
	table_set(t, "more", value_bool(part->more));
	const struct {
		const char *name;
		struct value value;
	} optional[] = {
		{ "buffer_cpu", value_id(f->cpu) },
		{ "tid", value_id(f->tid) },
		{ "last_cpu", value_id(f->last_cpu) },
		{ "time", value_known(f->time) },
		{ "wrapped", part->wrapped ? value_bool(true) : value_absent() },
		{ "paused", f->paused && part->more ? value_bool(true) : value_absent() },
		{ "lost", value_string(last_of_all ? f->lost : NULL) },
		{ "capture", value_string(s->info->name) },
		{ "layout",
		  part->layout ? value_bin(part->layout, part->layout_len) : value_absent() },
	};

	for (size_t i = 0; i < COUNT_OF(optional); i++)
		if (optional[i].value.kind != VALUE_ABSENT)
			table_set(t, optional[i].name, optional[i].value);
	table_set(t, "data", value_bin(part->data ? part->data : s->block, part->len));
	writer_table(s->out, t);
	s->parts++;
}

static void take_part(void *arg, const struct deformat_part *part)
{
	struct splitter *s = arg;

	s->id_bytes[part->id] += part->len;
	for (size_t i = 0; i < part->len && !s->has_trace; i++)
		s->has_trace = part->data[i] && (part->layout || part->data[i] != ETE_IGNORE);
	if (!s->any_synced)
		s->any_synced = framing_count_raw_syncs(part->data, part->len);
	write_chunk(s, part, false);
}

/* Reads a sample at `from`, or after any blank memory there. Returns its length, or -1. */
static ssize_t read_sample(struct splitter *s, uint64_t from, struct error *err)
{
	const struct fragment *f = s->fragment;

	for (;;) {
		size_t len = MIN(f->size - from, SAMPLE_BYTES), blank = 0;

		if (fragment_read(f, from, s->block, len, err))
			return -1;
		while (len - blank > DSTREAM_BLOCK &&
		       !memcmp(s->block + blank, s->block + blank + 1, DSTREAM_BLOCK))
			blank += DSTREAM_BLOCK;
		if (!blank)
			return (ssize_t)len;
		from += blank;
	}
}

static int choose_framing(struct splitter *s, uint64_t from, struct error *err)
{
	const char *stated = s->fragment->framing ? s->fragment->framing : s->stated_framing;
	bool bare = streq(s->info->format, "raw");

	s->choice = (struct framing_choice){ FRAMING_NONE, 0 };
	if (stated)
		framing_named(stated, &s->choice.framing);
	if (stated && !(bare && s->choice.framing == FRAMING_FRAMES && s->options->skip == UNKNOWN))
		return 0;
	ssize_t len = read_sample(s, from, err);

	if (len < 0)
		return -1;
	if (stated)
		s->choice.skip = framing_align(s->block, (size_t)len);
	else
		s->choice = framing_detect(s->block, (size_t)len);
	if (s->options->skip != UNKNOWN || !bare)
		s->choice.skip = 0;
	s->detected = bare && (!stated || s->choice.skip);
	return 0;
}

static int check_framing(struct splitter *s, uint64_t from, struct error *err)
{
	ssize_t len = read_sample(s, from, err);

	if (len < 0)
		return -1;
	struct framing_choice better = framing_detect(s->block, (size_t)len);

	if (better.framing == s->choice.framing && better.skip == s->choice.skip)
		return 0;
	size_t now = framing_count_syncs(s->choice, s->block, (size_t)len);

	if (framing_count_syncs(better, s->block, (size_t)len) <= 2 * now)
		return 0;
	s->misframed = true;
	s->misframed_wholly = !now;
	s->misframed_offset = s->fragment->offset;
	s->declared = s->choice;
	s->better = better;
	s->better.skip = (unsigned)((better.skip + from) % CS_FRAME_BYTES);
	return 0;
}

static int split(struct splitter *s, uint64_t from, struct error *err)
{
	const struct fragment *f = s->fragment;
	bool framed = s->choice.framing != FRAMING_NONE;
	int status = 0;

	if (!framed && !f->size && f->continues)
		take_part(s, &(struct deformat_part){ .offset = f->offset });
	if (framed && !f->continues)
		deformat_begin(s->deformatter, s->choice.framing, f->offset + from);
	for (size_t len; from < f->size && !status; from += len) {
		len = MIN(f->size - from, BLOCK_BYTES);
		status = fragment_read(f, from, s->block, len, err);
		if (status)
			len = 0;
		if (framed)
			deformat_feed(s->deformatter, s->block, len);
		else
			take_part(s,
				  &(struct deformat_part){
					  .data = s->block,
					  .len = len,
					  .offset = f->offset + from,
					  .more = !status && (from + len < f->size || f->more) });
		if (f->size >= PROGRESS_FROM)
			progress_report(s->info->path, from, f->size);
		status = status ? status : writer_status(s->out, err);
	}
	if (framed && f->more)
		deformat_flush(s->deformatter);
	uint64_t wrap = framed && !f->more ? deformat_end(s->deformatter) : UNKNOWN;

	if (f->flags & AUX_RAW && f->flags & AUX_COLLISION)
		wrap = f->offset;
	occurrences_add(&s->wraps, wrap != UNKNOWN, wrap);
	return status;
}

static int take_fragment(struct capture_sink *sink, const struct fragment *f, struct error *err)
{
	struct splitter *s = (struct splitter *)sink;
	uint64_t from = s->options->skip == UNKNOWN ? 0 : MIN(s->options->skip, f->size);
	bool from_kernel = s->info->has_event;

	s->fragment = f;
	s->bytes += f->size;
	if (f->continues) {
		from = MIN(s->unskipped, f->size);
		s->unskipped -= from;
		return split(s, from, err) ? -1 : writer_status(s->out, err);
	}
	s->parts = 0;
	s->fragments++;
	if (choose_framing(s, from, err))
		return -1;
	s->unskipped = (s->options->skip == UNKNOWN ? s->choice.skip : s->options->skip);
	s->unskipped -= MIN(s->unskipped, f->size);
	s->flags = f->flags | (s->choice.framing == FRAMING_NONE ? AUX_RAW : 0);
	if (split(s, MIN(from + s->choice.skip, f->size), err))
		return -1;
	/* The kernel knows its own framing, so that is doubted only while nothing has a sync. */
	if (f->size && !s->misframed && !(s->detected && !s->stated_framing) &&
	    !(from_kernel && (s->any_synced || s->framing_checks++ >= FRAMING_CHECKS_MAX)) &&
	    check_framing(s, from, err))
		return -1;
	bool flagged = f->flags & (AUX_TRUNCATED | AUX_PARTIAL | AUX_COLLISION);

	if (f->lost || (flagged && !s->parts)) {
		/* The flags of a fragment with trace are on its own chunks. */
		s->flags &= s->parts ? AUX_RAW : UINT32_MAX;
		write_chunk(s,
			    &(struct deformat_part){ .offset = f->size ? f->offset + f->size
								       : f->offset },
			    true);
	}
	return writer_status(s->out, err);
}

static void describe(struct buf *text, struct framing_choice choice)
{
	static const char *const words[] = {
		[FRAMING_NONE] = "one source's bytes with no frames",
		[FRAMING_FRAMES] = "formatter frames",
		[FRAMING_TPIU] = "formatter frames with a trace port's syncs",
		[FRAMING_DSTREAM] = "a DSTREAM probe's blocks",
	};

	buf_printf(text, "%s (--raw=%s", words[choice.framing], framing_name(choice.framing));
	if (choice.skip)
		buf_printf(text, " --skip %u", choice.skip);
	buf_putc(text, ')');
}

static void report_detected(struct splitter *s, struct findings *findings)
{
	struct buf text = { 0 };
	unsigned ids = 0;

	describe(&text, s->choice);
	for (unsigned id = 1; id < DEFORMAT_IDS; id++)
		if (s->id_bytes[id] && ids++ < IDS_SHOWN)
			buf_printf(&text, "%s 0x%02x (%" PRIu64 " bytes)",
				   ids > 1 ? "," : ", from ID", id, s->id_bytes[id]);
	if (ids > IDS_SHOWN)
		buf_printf(&text, " and %u more", ids - IDS_SHOWN);
	findings_raise(findings, &FINDING_FRAMING_DETECTED, NULL, 1, UNKNOWN,
		       "The buffer seems to hold %s.", buf_string(&text))
		->print = FINDING_PRINT_ALWAYS;
	buf_free(&text);
}

static void report_misframed(struct splitter *s, struct findings *findings)
{
	struct buf declared = { 0 }, better = { 0 };
	bool hopeless = s->misframed_wholly && (s->fragments == 1 || !s->any_synced);

	describe(&declared, s->declared);
	describe(&better, s->better);
	findings_raise(findings, &FINDING_WRONG_FRAMING, NULL, 1, s->misframed_offset,
		       "Read as %s, the trace has %s sync points, but they appear in %s. Give the "
		       "bare buffer to cs-split with those options.",
		       buf_string(&declared), s->misframed_wholly ? "no" : "few",
		       buf_string(&better))
		->severity = hopeless ? SEVERITY_STOP : SEVERITY_LOSS;
	buf_free(&declared);
	buf_free(&better);
}

static void summarise(struct splitter *s)
{
	uint64_t in_chunks = 0;

	for (unsigned id = 0; id < DEFORMAT_IDS; id++)
		in_chunks += s->id_bytes[id];
	account_write_framing(s->out, s->info, in_chunks,
			      deformat_bytes_without_id(s->deformatter));
}

static int take_sideband(struct capture_sink *sink, const struct sideband *sideband,
			 struct error *err)
{
	struct splitter *s = (struct splitter *)sink;

	context_write(s->out, sideband);
	return writer_status(s->out, err);
}

static int finish(struct capture_sink *sink, struct findings *findings, struct error *err)
{
	struct splitter *s = (struct splitter *)sink;

	(void)err;
	if (s->detected)
		report_detected(s, findings);
	if (s->misframed)
		report_misframed(s, findings);
	else if (s->bytes && !s->has_trace)
		findings_raise(findings, &FINDING_ONLY_PADDING, NULL, 1, UNKNOWN,
			       "Tracing was set up and produced nothing: all %" PRIu64
			       " bytes are padding, or have no trace ID.",
			       s->bytes);
	/* In snapshot mode the sink is meant to wrap: only the newest trace was asked for. */
	FINDINGS_RAISE_ANY(findings,
			   s->info->snapshot_mode ? &FINDING_SNAPSHOT_WRAP : &FINDING_BUFFER_WRAP,
			   NULL, s->wraps,
			   "The sink wrapped in %" PRIu64 " of %" PRIu64
			   " stretches, and trace was lost there; how much is not known.",
			   s->wraps.count, s->fragments);
	if (capture_is_from_probe(s->info->format))
		findings_advise_for_probe(findings);
	if (s->options->summary)
		summarise(s);
	table_free(s->table);
	deformat_free(s->deformatter);
	free(s->block);
	free(s);
	return 0;
}

int splitter_options_check(const struct splitter_options *options, const char *file,
			   struct error *err)
{
	const char *raw = options->raw;
	enum framing framing;

	if (raw && *raw && !framing_named(raw, &framing))
		return error_set(err, "--raw takes none, frames, tpiu or dstream, not '%s'", raw);
	if (!raw && options->skip != UNKNOWN)
		return error_set(err, "--skip needs --raw");
	if (raw && !*raw && file && framing_named(file, &framing) && access(file, F_OK))
		return error_set(err, "there is no file '%s'; for the framing, write --raw=%s",
				 file, file);
	return 0;
}

struct capture_sink *splitter_new(struct writer *out, const struct splitter_options *options,
				  const struct capture_info *info)
{
	struct splitter *s = xmalloc(sizeof(*s));

	*s = (struct splitter){
		.sink = { take_sideband, take_fragment, NULL, finish },
		.out = out,
		.options = options,
		.stated_framing = options->raw && *options->raw ? options->raw : NULL,
		.info = info,
		.table = table_new(),
		.deformatter = deformat_new(take_part, s, false),
		.block = xmalloc(BLOCK_BYTES),
	};
	return &s->sink;
}
