/* Writes the calls that were kept, track by track, and then each function's slowest. */
#include "export/report/call_bars_internal.h"

/* A copy of the bars by track, each track's still in the order of their ends. */
static struct bar *bars_by_track(const struct call_bars *c)
{
	struct bar *bars = xreallocarray(NULL, c->bars.len + 1, sizeof(*bars));
	size_t *starts = xcalloc(c->tracks.len + 1, sizeof(*starts));

	VEC_EACH(bar, &c->bars)
		starts[bar->track + 1]++;
	for (size_t i = 1; i < c->tracks.len; i++)
		starts[i] += starts[i - 1];
	VEC_EACH(bar, &c->bars)
		bars[starts[bar->track]++] = *bar;
	free(starts);
	return bars;
}

/* A call is its function, its depth, the time since the last one ended, and its duration. */
static void write_track(struct call_bars *c, const struct bar *first, const struct bar *end)
{
	const struct track *track = &c->tracks.at[first->track];
	struct page_data *d = c->data;
	uint64_t last = 0;

	data_open(d, NULL, '{');
	data_number(d, "number", first->track);
	data_number(d, "timeline", track->timeline);
	data_name(d, "comm", track->name);
	data_number(d, "tid", track->tid < 0 ? UNKNOWN : (uint64_t)track->tid);
	data_number(d, "cpu", track->cpu < 0 ? UNKNOWN : (uint64_t)track->cpu);
	data_number(d, "fiber", track->fiber);
	data_open(d, "calls", '[');
	for (const struct bar *bar = first; bar < end; bar++) {
		if (bar->depth == PARKED)
			continue;
		data_name(d, NULL, bar->function);
		data_number(d, NULL, bar->depth);
		data_number(d, NULL, MAX(last, bar->begin + bar->duration) - last);
		data_number(d, NULL, bar->duration);
		last = MAX(last, bar->begin + bar->duration);
	}
	data_close(d, ']');
	data_open(d, "parked", '[');
	for (const struct bar *bar = first; bar < end; bar++)
		if (bar->depth == PARKED) {
			data_number(d, NULL, bar->begin);
			data_number(d, NULL, bar->duration);
		}
	data_close(d, ']');
	data_close(d, '}');
}

/* For each function whose slowest call has a bar: its calls, their mean, and then the slowest. */
static void write_slowest(struct call_bars *c)
{
	struct page_data *d = c->data;

	data_open(d, "slowest", '[');
	VEC_EACH(bar, &c->bars) {
		const struct slowest *s =
			bar->depth == PARKED ? NULL : &c->slowest.at[bar->function];

		if (!s || s->calls->order != bar->order)
			continue;
		data_open(d, NULL, '[');
		data_name(d, NULL, bar->function);
		data_number(d, NULL, s->count);
		data_number(d, NULL, (uint64_t)(s->sum / (double)s->count));
		for (const struct slow_call *call = s->calls;
		     call < s->calls + MIN(s->count, SLOWEST); call++) {
			data_number(d, NULL, call->track);
			data_number(d, NULL, call->depth);
			data_number(d, NULL, call->begin);
			data_number(d, NULL, call->duration);
			data_number(d, NULL, call->insns);
		}
		data_close(d, ']');
	}
	data_close(d, ']');
}

static void write_timeline(struct page_data *d, const struct timeline *timeline, uint32_t number)
{
	char *origin = xasprintf("%" PRIu64, timeline->origin);

	data_open(d, NULL, '{');
	data_number(d, "number", number);
	data_text(d, "capture", timeline->capture);
	data_text(d, "clock", call_clock_names[timeline->clock]);
	data_text(d, "origin", origin);
	data_number(d, "from", timeline->from);
	data_number(d, "to", timeline->to);
	data_close(d, '}');
	free(origin);
}

static void write_bars(void *arg, size_t limit)
{
	struct call_bars *c = arg;
	struct page_data *d = c->data;

	call_bars_thin_out(c, limit);
	struct bar *bars = bars_by_track(c);
	const struct bar *end = bars + c->bars.len;
	uint32_t listed = UINT32_MAX;

	data_open(d, "calls", '{');
	data_number(d, "count", c->calls);
	data_number(d, "threshold", c->threshold);
	data_open(d, "timelines", '[');
	for (const struct bar *bar = bars; bar < end; bar++)
		if (c->tracks.at[bar->track].timeline != listed) {
			listed = c->tracks.at[bar->track].timeline;
			write_timeline(d, &c->timelines.at[listed], listed);
		}
	data_close(d, ']');
	data_open(d, "tracks", '[');
	for (const struct bar *first = bars, *next = bars; first < end; first = next) {
		while (next < end && next->track == first->track)
			next++;
		write_track(c, first, next);
	}
	data_close(d, ']');
	write_slowest(c);
	data_close(d, '}');
	free(bars);
}

void call_bars_write(struct call_bars *c, size_t room)
{
	if (c->bars.len)
		data_fit(c->data, room, MIN(c->bars.len, BARS_MAX), write_bars, c);
}
