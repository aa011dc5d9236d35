/* A timeline in Chrome's trace event format, which Perfetto and speedscope read. */
#include "base/number.h"
#include "export/chrome_internal.h"
#include "format/json.h"

/* Linux gives no thread an ID this high. */
enum { FIRST_SPARE_ID = 1 << 22 };

struct track {
	uint32_t pid, tid; /* as written; 0 until the thread is known */
	uint32_t fiber;
	VEC(const struct call_scope *) open;
};

struct timeline {
	struct call_sink sink;
	struct text_output *out;
	bool absolute, has_events, has_fibers;
	unsigned clocks; /* a bit for each clock that was used */
	uint32_t captures, spares;
	struct keyset ids, taken; /* see number_for */
	VEC(uint32_t) numbers;	  /* for each of `ids` */

	struct firmware_tracks *firmware;
	uint64_t calls_origin; /* of the latest capture of this section that has timed calls */

	/* Of the current capture. */
	uint64_t origin;
	struct track *tracks;
	size_t track_count;
	const char **scope_names; /* as JSON, in `names` */
	struct keyset names;
	struct buf json;
};

uint32_t timeline_spare_id(struct timeline *tl)
{
	return FIRST_SPARE_ID + tl->spares++;
}

/* Gives each ID of each capture a number of its own: the ID itself, or a spare if that is taken. */
static uint32_t number_for(struct timeline *tl, bool is_pid, int32_t id, uint32_t thread)
{
	const uint32_t key[] = { is_pid, id > 0 ? (uint32_t)id : 0, tl->captures,
				 id > 0 ? 0 : thread };
	bool added, is_free = false;
	uint32_t place = keyset_add(&tl->ids, key, sizeof(key), &added);

	if (added && id > 0 && id < FIRST_SPARE_ID)
		keyset_add(&tl->taken, key, 2 * sizeof(*key), &is_free);
	if (added)
		VEC_PUSH(&tl->numbers, is_free ? (uint32_t)id : timeline_spare_id(tl));
	return tl->numbers.at[place];
}

/* The name as a JSON string, valid until the next call. */
static const char *quoted(struct timeline *tl, const char *name)
{
	tl->json.len = 0;
	json_add_string(&tl->json, name, strlen(name));
	return buf_string(&tl->json);
}

static const char *name_of(struct timeline *tl, const struct call_scope *scope)
{
	const char **name = &tl->scope_names[scope->number];

	return *name ? *name : (*name = keyset_intern(&tl->names, quoted(tl, scope->name)));
}

static void open_event(struct timeline *tl, char phase, const char *name, const struct track *track)
{
	struct buf *text = &tl->out->text;

	text_output_drain(tl->out);
	buf_puts(text, tl->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	buf_putc(text, phase);
	buf_puts(text, "\",\"name\":");
	buf_puts(text, name);
	buf_puts(text, ",\"pid\":");
	number_add_decimal(text, track->pid);
	buf_puts(text, ",\"tid\":");
	number_add_decimal(text, track->tid);
	tl->has_events = true;
}

static inline void add_microseconds(struct buf *text, uint64_t ns)
{
	const char decimals[] = { '.', (char)('0' + ns / 100 % 10), (char)('0' + ns / 10 % 10),
				  (char)('0' + ns % 10) };

	number_add_decimal(text, ns / 1000);
	buf_add(text, decimals, sizeof(decimals));
}

/*
 * `interpolated` is a category, because speedscope makes arguments part of a frame's name. `tts` is
 * the format's clock for the time that a thread is running: it stands still while a stack is
 * parked.
 */
static void close_event(struct timeline *tl, const char *category, const struct call_thread *t)
{
	struct buf *text = &tl->out->text;
	uint64_t time = t->now.time - tl->origin;

	buf_puts(text, ",\"cat\":\"");
	buf_puts(text, category);
	buf_puts(text, t->now.interpolated ? ",interpolated\",\"ts\":" : "\",\"ts\":");
	add_microseconds(text, time);
	if (tl->has_fibers) {
		buf_puts(text, ",\"tts\":");
		add_microseconds(text, time - t->parked);
	}
	buf_putc(text, '}');
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	struct timeline *tl = (struct timeline *)s;
	struct track *track = &tl->tracks[t->number];

	(void)at;
	VEC_PUSH(&track->open, scope);
	open_event(tl, 'B', name_of(tl, scope), track);
	close_event(tl, call_via_names[via], t);
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct timeline *tl = (struct timeline *)s;
	struct track *track = &tl->tracks[t->number];

	open_event(tl, 'E', name_of(tl, track->open.at[--track->open.len]), track);
	close_event(tl, call_until_names[until], t);
}

static void add_instant(struct call_sink *s, const struct call_thread *t, const char *name,
			const char *category)
{
	struct timeline *tl = (struct timeline *)s;

	open_event(tl, 'i', quoted(tl, name), &tl->tracks[t->number]);
	buf_puts(&tl->out->text, ",\"s\":\"t\"");
	close_event(tl, category, t);
}

static void restart(struct call_sink *s, const struct call_thread *t, const char *reason)
{
	add_instant(s, t, reason, "gap");
}

static void park(struct call_sink *s, const struct call_thread *t)
{
	add_instant(s, t, "parked", "fiber");
}

static void resume(struct call_sink *s, const struct call_thread *t)
{
	add_instant(s, t, "resumed", "fiber");
}

void timeline_name_track(struct timeline *tl, const char *what, uint32_t pid, uint32_t tid,
			 const char *name)
{
	open_event(tl, 'M', quoted(tl, what), &(struct track){ pid, .tid = tid });
	buf_printf(&tl->out->text, ",\"args\":{\"name\":%s}}", quoted(tl, name));
}

static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	struct timeline *tl = (struct timeline *)s;
	struct track *track = &tl->tracks[t->number];
	size_t known = tl->numbers.len;
	bool is_new_process = false;
	struct buf name = { 0 };

	/* A stack stays on its first track, or its open frames would never be closed. */
	if (t->fiber && t->fiber == track->fiber)
		return;
	if (!track->tid || t->fiber != track->fiber) {
		track->fiber = t->fiber;
		track->pid = number_for(tl, true, t->pid > 0 ? t->pid : t->tid, 0);
		is_new_process = tl->numbers.len > known;
		track->tid =
			t->fiber ? timeline_spare_id(tl) : number_for(tl, false, t->tid, t->number);
	}
	buf_puts(&name, t->comm ? t->comm : "[unknown]");
	if ((t->tid == t->pid && !t->fiber) || is_new_process)
		timeline_name_track(tl, "process_name", track->pid, track->tid, buf_string(&name));
	if (t->fiber)
		buf_printf(&name, " fiber %" PRIu32, t->fiber);
	else if (t->tid <= 0 && t->cpu >= 0)
		buf_printf(&name, " on cpu %d", t->cpu);
	timeline_name_track(tl, "thread_name", track->pid, track->tid, buf_string(&name));
	buf_free(&name);
}

void timeline_add_microseconds(struct buf *text, uint64_t time)
{
	add_microseconds(text, time);
}

struct buf *timeline_open_event(struct timeline *tl, char phase, const char *name, uint32_t pid,
				uint32_t tid, uint64_t time)
{
	open_event(tl, phase, quoted(tl, name), &(struct track){ pid, .tid = tid });
	buf_puts(&tl->out->text, ",\"ts\":");
	add_microseconds(&tl->out->text, time);
	return &tl->out->text;
}

void timeline_note_clock(struct timeline *tl, enum call_clock clock)
{
	tl->clocks |= 1U << clock;
}

static int keep_rows(struct call_sink *s, struct table *t, const uint8_t *selected,
		     struct error *err)
{
	return firmware_tracks_keep(((struct timeline *)s)->firmware, t, selected, err);
}

static int write_rows(struct call_sink *s, struct error *err)
{
	struct timeline *tl = (struct timeline *)s;
	uint64_t origin = tl->absolute ? 0 : tl->calls_origin;

	tl->calls_origin = UNKNOWN;
	return firmware_tracks_write(tl->firmware, origin, err);
}

static bool used_rows(const struct call_sink *s)
{
	return firmware_tracks_are_used(((const struct timeline *)s)->firmware);
}

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct timeline *tl = (struct timeline *)s;

	tl->tracks = arena_zero(capture->memory, capture->threads * sizeof(*tl->tracks));
	tl->track_count = capture->threads;
	tl->origin = tl->absolute ? 0 : capture->first_time;
	tl->calls_origin = capture->clock >= CALL_CLOCK_TICKS ? tl->origin : tl->calls_origin;
	tl->clocks |= capture->threads ? 1U << capture->clock : 0;
	tl->has_fibers = capture->has_fibers;
	tl->captures++;
	tl->scope_names = arena_zero(capture->memory, capture->scopes * sizeof(*tl->scope_names));
}

static void end_capture(struct call_sink *s)
{
	struct timeline *tl = (struct timeline *)s;

	for (size_t i = 0; i < tl->track_count; i++)
		VEC_FREE(&tl->tracks[i].open);
}

static void close_sink(struct call_sink *s)
{
	struct timeline *tl = (struct timeline *)s;
	const char *separator = "";

	buf_puts(&tl->out->text, "\n],\"otherData\":{\"clock\":\"");
	for (enum call_clock clock = CALL_CLOCK_INSNS; clock <= CALL_CLOCK_NS; clock++)
		if (tl->clocks >> clock & 1) {
			buf_printf(&tl->out->text, "%s%s", separator, call_clock_names[clock]);
			separator = ",";
		}
	buf_puts(&tl->out->text, "\"}}\n");
	firmware_tracks_free(tl->firmware);
	keyset_free(&tl->ids);
	keyset_free(&tl->taken);
	VEC_FREE(&tl->numbers);
	keyset_free(&tl->names);
	buf_free(&tl->json);
	free(tl);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct timeline *tl = xcalloc(1, sizeof(*tl));

	tl->sink = (struct call_sink){ begin_capture,	    enter,	  leave,
				       rename_thread,	    restart,	  end_capture,
				       .close = close_sink, .park = park, .resume = resume };
	tl->out = to->text;
	tl->absolute = to->absolute;
	buf_puts(&tl->out->text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	tl->firmware = firmware_tracks_new(tl, to->programs);
	tl->calls_origin = UNKNOWN;
	return &tl->sink;
}

const struct stack_format stack_format_timeline = { open_sink,
						    .needs_time = true,
						    .calls = CALLS_CLIPPED,
						    .keep_rows = keep_rows,
						    .write_rows = write_rows,
						    .used_rows = used_rows };
