/* The tracks of a timeline for DWT's exceptions, for messages and for watched values. */
#include "analysis/exceptions.h"
#include "analysis/messages.h"
#include "export/chrome_internal.h"
#include "image/symbols/program.h"
#include "stream/spool.h"

enum { SPOOL_MEMORY = 8 << 20 };

struct firmware_tracks {
	struct timeline *timeline;
	struct programs *programs;
	struct spool tables;
	struct table *chosen;
	uint64_t first_time;
	bool is_used;

	/* While they are written. */
	uint64_t origin, rows;
	uint32_t pid;
	struct keyset tracks;
	VEC(uint32_t) tids;
	struct exceptions *exceptions;
	struct messages *messages;
	struct buf name;
};

struct firmware_tracks *firmware_tracks_new(struct timeline *tl, struct programs *programs)
{
	struct firmware_tracks *f = xmalloc(sizeof(*f));

	*f = (struct firmware_tracks){ tl, programs, .tables.memory = SPOOL_MEMORY,
				       .chosen = table_new(), .first_time = UNKNOWN };
	return f;
}

static uint64_t time_of_row(struct table *t, uint32_t row)
{
	return value_uint_or(table_get(t, "time", row), table_get_uint(t, "ts", row));
}

static bool is_from_firmware(struct value kind)
{
	return value_is(kind, "stimulus") || value_is(kind, "watch") ||
	       value_is(kind, "exception-exit");
}

int firmware_tracks_keep(struct firmware_tracks *f, struct table *t, const uint8_t *selected,
			 struct error *err)
{
	struct field *kind = table_field(t, "kind");
	bool has_any = !table_field(t, "insns");

	if (!table_field(t, "channel") && !table_field(t, "number"))
		return 0;
	struct row_groups groups = table_row_groups(t, &kind, 1);

	for (uint32_t k = 0; k < groups.count; k++)
		has_any |= is_from_firmware(row_group_get(t, &groups, kind, k));
	if (!has_any)
		return 0;
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, t->rows), count = 0;

	for (uint32_t row = 0; row < t->rows; row++) {
		if (table_get(t, "insns", row).kind == VALUE_ABSENT)
			f->first_time = MIN(f->first_time, time_of_row(t, row));
		if (!selected || selected[row])
			rows[count++] = row;
	}
	if (!count)
		return 0;
	table_select(f->chosen, t, rows, count);
	timeline_note_clock(f->timeline, table_field(t, "time") ? CALL_CLOCK_NS : CALL_CLOCK_TICKS);
	return spool_add(&f->tables, f->chosen, err);
}

/* Starts an event on the track of this name. Events that have no time keep their order. */
static struct buf *open_event(struct firmware_tracks *f, char phase, const char *name,
			      const char *track, uint64_t time)
{
	uint32_t number = keyset_add(&f->tracks, track, strlen(track), NULL);

	if (!f->pid) {
		f->pid = timeline_spare_id(f->timeline);
		timeline_name_track(f->timeline, "process_name", f->pid, f->pid, "firmware");
	}
	if (number == f->tids.len) {
		VEC_PUSH(&f->tids, timeline_spare_id(f->timeline));
		timeline_name_track(f->timeline, "thread_name", f->pid, f->tids.at[number], track);
	}
	f->is_used = true;
	return timeline_open_event(f->timeline, phase, name, f->pid, f->tids.at[number],
				   time == UNKNOWN ? f->rows : time - MIN(f->origin, time));
}

static const char *track_name(struct firmware_tracks *f, const char *capture, uint64_t id,
			      const char *what)
{
	f->name.len = 0;
	buf_printf(&f->name, "%s%s", capture ? capture : "", capture ? " " : "");
	if (id != UNKNOWN)
		buf_printf(&f->name, "id %" PRIu64 " ", id);
	buf_puts(&f->name, what);
	return buf_string(&f->name);
}

/* Those of ETM are frames among its calls. */
static void write_exception(void *arg, const struct exception_run *run)
{
	struct firmware_tracks *f = arg;

	if (!run->from_dwt)
		return;
	struct buf *text = open_event(
		f, run->duration == UNKNOWN ? 'i' : 'X', run->name ? run->name : "exception",
		track_name(f, run->source.capture, (uint64_t)run->source.id, "exceptions"),
		run->begin);

	if (run->duration != UNKNOWN) {
		buf_puts(text, ",\"dur\":");
		timeline_add_microseconds(text, run->duration);
	}
	buf_puts(text, ",\"cat\":\"exception\"}");
}

static void write_message(void *arg, const struct message *m)
{
	struct firmware_tracks *f = arg;
	char *what = message_channel_name(m);
	char *line = xmemdup(m->text.len ? m->text.at : "", m->text.len);

	buf_puts(open_event(f, 'i', line, track_name(f, m->capture, m->id, what),
			    m->time == UNKNOWN ? m->ts : m->time),
		 ",\"cat\":\"message\"}");
	free(what);
	free(line);
}

static void write_watch(struct firmware_tracks *f, struct table *t, uint32_t row)
{
	struct value value = table_get(t, "value", row), off = table_get(t, "data_off", row);
	const char *dso = table_get_string(t, "data_dso", row);
	struct program *p = dso && off.kind == VALUE_UINT
				    ? programs_open(f->programs, dso, NULL,
						    table_get_string(t, "data_image", row), -1)
				    : NULL;
	const struct program_symbol *variable = p ? program_data(p, off.u) : NULL;
	struct buf name = { 0 };

	if (variable)
		program_add_member(p, variable, off.u - variable->off, &name);
	else
		buf_printf(&name, "watch %" PRIu64, value_uint_or(table_get(t, "number", row), 0));
	const char *track = track_name(f, table_get_string(t, "capture", row),
				       table_get_uint(t, "id", row), "watches");
	struct buf *text = open_event(f, value.kind == VALUE_UINT ? 'C' : 'i', buf_string(&name),
				      track, time_of_row(t, row));

	if (value.kind == VALUE_UINT)
		buf_printf(text, ",\"args\":{\"value\":%" PRIu64 "}", value.u);
	buf_puts(text, ",\"cat\":\"watch\"}");
	buf_free(&name);
}

static int write_table(void *arg, struct table *t, struct error *err)
{
	struct firmware_tracks *f = arg;

	(void)err;
	exceptions_add(f->exceptions, t);
	for (uint32_t row = 0; row < t->rows; row++, f->rows++) {
		messages_add(f->messages, t, row);
		if (value_is(table_get(t, "kind", row), "watch"))
			write_watch(f, t, row);
	}
	return 0;
}

int firmware_tracks_write(struct firmware_tracks *f, uint64_t origin, struct error *err)
{
	f->origin = MIN(origin, f->first_time);
	f->exceptions = exceptions_new(write_exception, f);
	f->messages = messages_new(write_message, f);
	int status = spool_each(&f->tables, write_table, f, err);

	exceptions_free(f->exceptions);
	messages_free(f->messages);
	spool_clear(&f->tables);
	keyset_free(&f->tracks);
	VEC_FREE(&f->tids);
	f->rows = f->pid = 0;
	f->first_time = UNKNOWN;
	return status;
}

bool firmware_tracks_are_used(const struct firmware_tracks *f)
{
	return f->is_used;
}

void firmware_tracks_free(struct firmware_tracks *f)
{
	spool_clear(&f->tables);
	table_free(f->chosen);
	buf_free(&f->name);
	free(f);
}
