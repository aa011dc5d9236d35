/*
 * With `perf record -k`, records are on a clock that differs from that of TIME_CONV by an offset,
 * which no record states, and which drifts. But each AUX record is written after its last sample,
 * and some only just after. So the offset is the line that the differences rest on:
 *
 *	AUX time less	|  .        .             .
 *	sample time	|      .        .    . __.--
 *			|    .    .__.--.--''
 *			| __.--''
 *			+------------------------------ sample time
 */
#include "spe/internal.h"

/* Linux steers a clock by 500 parts in a million at most. Less drift than this in all is noise. */
#define SLOPE_MAX 0.0006
enum { DRIFT_MIN_NS = 10000 };

struct point {
	uint64_t ticks, before; /* a sample, and a time of the records that it did not pass */
	double x, y;		/* its time, and the difference, both from the first point's */
};

typedef VEC(struct point) point_list;

static int add_point(struct spe_decoder *d, const struct fragment *f, point_list *points,
		     struct error *err)
{
	struct point p = { UNKNOWN, f->time, 0, 0 };

	if (f->time != UNKNOWN && spe_last_ticks(d, f, &p.ticks, err))
		return -1;
	if (p.ticks == UNKNOWN)
		return 0;
	/* A thread's event is stopped just after the record of its leaving. */
	struct machine_thread running = machine_running(d->machine, f->cpu, f->time);

	if (running.tid < 0 && running.from)
		p.before = running.from - 1;
	const struct point *first = points->len ? points->at : &p;

	p.x = (double)(int64_t)(clock_nanoseconds(&d->clock, p.ticks) -
				clock_nanoseconds(&d->clock, first->ticks));
	p.y = (double)(int64_t)(p.before - first->before) - p.x;
	VEC_PUSH(points, p);
	return 0;
}

static int by_x(const void *pa, const void *pb)
{
	const struct point *a = pa, *b = pb;

	return a->x != b->x ? COMPARE(a->x, b->x) : COMPARE(a->y, b->y);
}

static double slope_of(struct point a, struct point b)
{
	return (b.y - a.y) / (b.x - a.x);
}

/* The slope of the lower convex hull at the middle of the time, or 0 if that is not borne out. */
static double drift_of(const point_list *points)
{
	double middle = (points->at[0].x + points->at[points->len - 1].x) / 2;
	point_list hull = { 0 };
	size_t edge = 1, on_line = 0;

	VEC_EACH(p, points) {
		if (hull.len && p->x == hull.at[hull.len - 1].x)
			continue;
		while (hull.len > 1 && slope_of(hull.at[hull.len - 2], hull.at[hull.len - 1]) >=
					       slope_of(hull.at[hull.len - 2], *p))
			hull.len--;
		VEC_PUSH(&hull, *p);
	}
	while (edge + 1 < hull.len && hull.at[edge].x < middle)
		edge++;
	if (hull.len < 2) {
		VEC_FREE(&hull);
		return 0;
	}
	struct point a = hull.at[edge - 1];
	double slope = slope_of(a, hull.at[edge]);
	double steepness = MAX(slope, -slope), first = 0, last = 0;

	/* Any two points make a line. A drift takes more, close to it for how far it goes. */
	VEC_EACH(p, points)
		if (p->y - a.y - slope * (p->x - a.x) <=
		    steepness * (middle - points->at[0].x) / 8) {
			first = on_line++ ? first : p->x;
			last = p->x;
		}
	VEC_FREE(&hull);
	return on_line > 2 && steepness <= SLOPE_MAX && steepness * (last - first) >= DRIFT_MIN_NS
		       ? slope
		       : 0;
}

static void change_rate(struct clock *clock, double slope)
{
	/* A multiplier of a few bits cannot show parts in a million. */
	while (clock->shift < 28 && clock->mult < UINT64_C(1) << 30) {
		clock->shift++;
		clock->mult *= 2;
	}
	clock->mult += (uint64_t)(int64_t)((double)clock->mult * slope);
}

int spe_fit_clock(struct spe_decoder *d, struct error *err)
{
	point_list points = { 0 };
	int status = 0;

	VEC_EACH(f, &d->waiting)
		status = status ? status : add_point(d, f, &points, err);
	d->clock.known = points.len;
	if (!points.len)
		return status;
	VEC_SORT(&points, by_x);
	double slope = drift_of(&points);
	const struct point *lowest = points.at;

	if (slope != 0)
		change_rate(&d->clock, slope);
	VEC_EACH(p, &points)
		if (p->y - slope * p->x < lowest->y - slope * lowest->x)
			lowest = p;
	d->clock.zero += lowest->before - clock_nanoseconds(&d->clock, lowest->ticks);
	VEC_FREE(&points);
	return status;
}
