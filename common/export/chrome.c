/* A timeline in Chrome's trace event format, which Perfetto and speedscope read. */
#include "analysis/calls/sinks.h"
#include "base/number.h"
#include "export/text_output.h"
#include "format/json.h"

/* Linux gives no thread an ID this high. */
enum { FIRST_SPARE_ID = 1 << 22 };

struct track {
	uint32_t pid, tid; /* as written; 0 until the thread is known */
	VEC(const struct scope *) open;
};

/* Each ID of each capture gets a number of its own: the same, where that is free. */
struct numbering {
	struct keyset wanted, taken;
	VEC(uint32_t) given;
};

struct timeline {
	struct call_sink sink;
	struct output out;
	bool absolute, has_events;
	unsigned units; /* a bit for each clock that was used */
	uint32_t captures, spares;
	struct numbering pids, tids;

	uint64_t origin;
	struct track *tracks;
	size_t track_count;
	VEC(const char *) scope_names; /* as JSON */
	struct keyset names;
	struct buf json;
};

static uint32_t number_for(struct timeline *tl, struct numbering *n, int32_t id, uint32_t thread)
{
	const uint32_t key[] = { tl->captures, id > 0 ? (uint32_t)id : 0, id > 0 ? 0 : thread };
	bool added, is_free = false;
	uint32_t place = keyset_add(&n->wanted, key, sizeof(key), &added);

	if (added && id > 0 && id < FIRST_SPARE_ID)
		keyset_add(&n->taken, &id, sizeof(id), &is_free);
	if (added)
		VEC_PUSH(&n->given, is_free ? (uint32_t)id : FIRST_SPARE_ID + tl->spares++);
	return n->given.at[place];
}

static void numbering_free(struct numbering *n)
{
	keyset_free(&n->wanted);
	keyset_free(&n->taken);
	VEC_FREE(&n->given);
}

/* The name as a JSON string, valid until the next call. */
static const char *quoted(struct timeline *tl, const char *name)
{
	tl->json.len = 0;
	json_add_string(&tl->json, name, strlen(name));
	return buf_string(&tl->json);
}

static const char *name_of(struct timeline *tl, const struct scope *scope)
{
	while (tl->scope_names.len <= scope->number)
		VEC_PUSH(&tl->scope_names, NULL);
	const char **name = &tl->scope_names.at[scope->number];

	return *name ? *name : (*name = keyset_intern(&tl->names, quoted(tl, scope->name)));
}

static void open_event(struct timeline *tl, char phase, const char *name, const struct track *track)
{
	struct buf *text = &tl->out.text;

	output_drain(&tl->out);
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

/* The mark is a category, because speedscope makes arguments part of a frame's name. */
static void close_event(struct timeline *tl, const char *category, struct moment moment)
{
	struct buf *text = &tl->out.text;
	uint64_t time = moment.time - tl->origin;
	const char decimals[] = { '.', (char)('0' + time / 100 % 10), (char)('0' + time / 10 % 10),
				  (char)('0' + time % 10), '}' };

	buf_puts(text, ",\"cat\":\"");
	buf_puts(text, category);
	buf_puts(text, moment.interpolated ? ",interpolated\",\"ts\":" : "\",\"ts\":");
	number_add_decimal(text, time / 1000);
	buf_add(text, decimals, sizeof(decimals));
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct scope *scope,
		  const struct call_block *at, enum via via)
{
	struct timeline *tl = (struct timeline *)s;
	struct track *track = &tl->tracks[t->number];

	(void)at;
	VEC_PUSH(&track->open, scope);
	open_event(tl, 'B', name_of(tl, scope), track);
	close_event(tl, via_name(via), t->now);
}

static void leave(struct call_sink *s, const struct call_thread *t, enum until until)
{
	struct timeline *tl = (struct timeline *)s;
	struct track *track = &tl->tracks[t->number];

	open_event(tl, 'E', name_of(tl, track->open.at[--track->open.len]), track);
	close_event(tl, until_name(until), t->now);
}

static void restart(struct call_sink *s, const struct call_thread *t, const char *reason)
{
	struct timeline *tl = (struct timeline *)s;

	open_event(tl, 'i', quoted(tl, reason), &tl->tracks[t->number]);
	buf_puts(&tl->out.text, ",\"s\":\"t\"");
	close_event(tl, "gap", t->now);
}

static void write_name(struct timeline *tl, const char *what, const struct track *track,
		       const char *name)
{
	open_event(tl, 'M', what, track);
	buf_printf(&tl->out.text, ",\"args\":{\"name\":%s}}", quoted(tl, name));
}

static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	struct timeline *tl = (struct timeline *)s;
	struct track *track = &tl->tracks[t->number];
	size_t processes = tl->pids.given.len;
	struct buf name = { 0 };

	/* A thread stays on its first track, or its open frames would never be closed. */
	if (!track->tid) {
		track->pid = number_for(tl, &tl->pids, t->pid > 0 ? t->pid : t->tid, 0);
		track->tid = number_for(tl, &tl->tids, t->tid, t->number);
	}
	buf_puts(&name, t->comm ? t->comm : "[unknown]");
	if (t->tid == t->pid || tl->pids.given.len > processes)
		write_name(tl, "\"process_name\"", track, buf_string(&name));
	if (t->tid <= 0 && t->cpu >= 0)
		buf_printf(&name, " on cpu %d", t->cpu);
	write_name(tl, "\"thread_name\"", track, buf_string(&name));
	buf_free(&name);
}

static void free_tracks(struct timeline *tl)
{
	for (size_t i = 0; i < tl->track_count; i++)
		VEC_FREE(&tl->tracks[i].open);
	free(tl->tracks);
}

static void begin(struct call_sink *s, const struct replay_info *info)
{
	struct timeline *tl = (struct timeline *)s;

	free_tracks(tl);
	tl->tracks = xcalloc(info->threads, sizeof(*tl->tracks));
	tl->track_count = info->threads;
	tl->origin = tl->absolute ? 0 : info->first_time;
	tl->units |= info->threads ? 1U << info->unit : 0;
	tl->captures++;
	tl->scope_names.len = 0;
}

struct call_sink *timeline_new(bool absolute)
{
	struct timeline *tl = xcalloc(1, sizeof(*tl));

	tl->sink = (struct call_sink){ begin, enter, leave, rename_thread, restart };
	tl->absolute = absolute;
	buf_puts(&tl->out.text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	return &tl->sink;
}

int timeline_close(struct call_sink *s, struct error *err)
{
	struct timeline *tl = (struct timeline *)s;
	const char *separator = "";

	buf_puts(&tl->out.text, "\n],\"otherData\":{\"clock\":\"");
	for (enum clock_unit unit = CLOCK_INSNS; unit <= CLOCK_NS; unit++)
		if (tl->units >> unit & 1) {
			buf_printf(&tl->out.text, "%s%s", separator, clock_unit_name(unit));
			separator = ",";
		}
	buf_puts(&tl->out.text, "\"}}\n");
	int status = output_close(&tl->out, err);

	free_tracks(tl);
	numbering_free(&tl->pids);
	numbering_free(&tl->tids);
	VEC_FREE(&tl->scope_names);
	keyset_free(&tl->names);
	buf_free(&tl->json);
	free(tl);
	return status;
}
