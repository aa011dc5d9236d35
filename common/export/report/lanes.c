#include "export/report/parts_internal.h"

enum { BARS_MAX = 60000, LANES_MAX = 256 };

/* One event, or several that lie within the resolution. */
struct bar {
	uint64_t begin, end, count;
	uint32_t lane, label;
};

/* Lanes share a timeline if they have one capture and one clock. */
struct lane {
	const char *capture, *name; /* interned */
	enum call_clock clock;
	enum lane_kind kind;
};

struct lanes {
	struct page_data *data;
	struct keyset strings, keys; /* the latter are struct lane */
	VEC(struct bar) bars;
	uint64_t resolution, left_out;
	uint32_t mixed; /* the label of a bar whose events have several */
};

struct lanes *lanes_new(struct page_data *d)
{
	struct lanes *l = xmalloc(sizeof(*l));

	*l = (struct lanes){ d, .mixed = data_function(d, "[several]", NULL) };
	return l;
}

static int by_lane_and_time(const void *left, const void *right)
{
	const struct bar *a = left, *b = right;

	if (a->lane != b->lane)
		return COMPARE(a->lane, b->lane);
	return a->begin != b->begin ? COMPARE(a->begin, b->begin) : COMPARE(a->label, b->label);
}

static void join_close_bars(struct lanes *l)
{
	struct bar *last = l->bars.at;

	for (const struct bar *bar = last + 1; bar < l->bars.at + l->bars.len; bar++) {
		if (bar->lane != last->lane || bar->end - last->begin >= l->resolution) {
			*++last = *bar;
			continue;
		}
		last->end = MAX(last->end, bar->end);
		last->count += bar->count;
		/* A watched value stays as the last access left it. */
		bool is_watch =
			((const struct lane *)keyset_key(&l->keys, bar->lane))->kind == LANE_WATCH;

		last->label = is_watch || last->label == bar->label ? bar->label : l->mixed;
	}
	l->bars.len = (size_t)(last + 1 - l->bars.at);
}

static void thin_out(struct lanes *l, size_t limit)
{
	VEC_SORT(&l->bars, by_lane_and_time);
	while (l->bars.len > limit && l->resolution < UINT64_MAX / 2) {
		l->resolution = 2 * l->resolution + 1;
		join_close_bars(l);
	}
	l->bars.len = MIN(l->bars.len, limit);
}

void lanes_add(struct lanes *l, const struct lane_event *event)
{
	if (event->begin == UNKNOWN)
		return;
	const struct lane lane = { keyset_intern(&l->strings, event->capture),
				   keyset_intern(&l->strings, event->lane), event->clock,
				   event->kind };
	uint32_t number = keyset_count(&l->keys) < LANES_MAX
				  ? keyset_add(&l->keys, &lane, sizeof(lane), NULL)
				  : keyset_find(&l->keys, &lane, sizeof(lane));

	if (number == KEYSET_NONE) {
		l->left_out++;
		return;
	}
	VEC_PUSH(&l->bars, ((struct bar){ event->begin, event->begin + event->duration, 1, number,
					  event->label }));
	if (l->bars.len == (size_t)2 * BARS_MAX)
		thin_out(l, BARS_MAX);
}

/* A bar is its label, its count, the time since the last one began, and its duration. */
static void write_lane(struct lanes *l, const struct bar *first, const struct bar *end)
{
	static const char *const kinds[] = { "exception", "console", "watch", "samples" };
	const struct lane *lane = keyset_key(&l->keys, first->lane);
	struct page_data *d = l->data;
	char *origin = xasprintf("%" PRIu64, first->begin);

	data_open(d, NULL, '{');
	data_text(d, "capture", lane->capture);
	data_text(d, "clock", call_clock_names[lane->clock]);
	data_text(d, "kind", kinds[lane->kind]);
	data_text(d, "name", lane->name);
	data_text(d, "origin", origin);
	data_open(d, "bars", '[');
	for (const struct bar *bar = first; bar < end; bar++) {
		data_name(d, NULL, bar->label);
		data_number(d, NULL, bar->count);
		data_number(d, NULL, bar == first ? 0 : bar->begin - bar[-1].begin);
		data_number(d, NULL, bar->end - bar->begin);
	}
	data_close(d, ']');
	data_close(d, '}');
	free(origin);
}

static void write_lanes(void *arg, size_t limit)
{
	struct lanes *l = arg;

	thin_out(l, limit);
	const struct bar *end = l->bars.at + l->bars.len;

	data_open(l->data, "events", '{');
	data_number(l->data, "resolution", l->resolution);
	data_number(l->data, "leftOut", l->left_out);
	data_open(l->data, "lanes", '[');
	for (const struct bar *first = l->bars.at, *next = first; first < end; first = next) {
		while (next < end && next->lane == first->lane)
			next++;
		write_lane(l, first, next);
	}
	data_close(l->data, ']');
	data_close(l->data, '}');
}

void lanes_write(struct lanes *l, size_t room)
{
	if (l->bars.len)
		data_fit(l->data, room, MIN(l->bars.len, BARS_MAX), write_lanes, l);
}

void lanes_free(struct lanes *l)
{
	keyset_free(&l->strings);
	keyset_free(&l->keys);
	VEC_FREE(&l->bars);
	free(l);
}
