#include "analysis/calls/cpu_clock.h"

void clock_mark(struct spool *s, struct cpu_clock *c, enum clock_unit unit, uint64_t time)
{
	if (c->unit == CLOCK_INSNS) {
		c->unit = unit;
		c->first_time = time;
	} else if (unit != c->unit || time <= c->before.time) {
		return;
	} else if (!c->paused) {
		c->busy_time += time - c->before.time;
		c->busy_insns += c->position - c->before.position;
	}
	c->before = (struct clock_mark){ c->position, time, c->paused };
	c->paused = false;
	queue_add(s, &c->marks, &c->before, sizeof(c->before));
}

static void step(struct spool *s, struct cpu_clock *c)
{
	const struct clock_mark *mark = queue_peek(s, &c->marks);

	c->before = c->after;
	c->has_after = mark;
	if (mark) {
		c->after = *mark;
		queue_skip(&c->marks, sizeof(*mark));
	}
}

void clock_rewind(struct spool *s, struct cpu_clock *c)
{
	queue_rewind(&c->marks);
	c->position = 0;
	c->after = (struct clock_mark){ .time = UNKNOWN };
	step(s, c);
}

/* total * part / whole, but no more than `most`. */
static uint64_t scaled(uint64_t total, uint64_t part, uint64_t whole, uint64_t most)
{
	double share = (double)total * (double)part / (double)whole;

	return share < (double)most ? (uint64_t)share : most;
}

static struct moment now(const struct cpu_clock *c)
{
	if (c->before.time == UNKNOWN)
		return (struct moment){ c->has_after ? c->after.time : UNKNOWN, true };
	uint64_t done = c->position - c->before.position;

	if (!done || !c->has_after)
		return (struct moment){ c->before.time, done };
	uint64_t span = c->after.time - c->before.time;
	uint64_t insns = c->after.position - c->before.position;
	uint64_t passed = done >= insns ? span : scaled(span, done, insns, span);

	/*
	 * A sleep must not be spread over the instructions before it: they ran at the usual pace.
	 */
	if (c->after.after_pause && c->busy_insns)
		passed = scaled(c->busy_time, done, c->busy_insns, passed);
	return (struct moment){ c->before.time + passed, done != insns || c->after.after_pause };
}

struct moment clock_starting(struct spool *s, struct cpu_clock *c)
{
	while (c->has_after && c->after.position <= c->position)
		step(s, c);
	return now(c);
}

struct moment clock_ending(struct spool *s, struct cpu_clock *c)
{
	while (c->has_after && c->after.position < c->position)
		step(s, c);
	return now(c);
}

const char *clock_unit_name(enum clock_unit unit)
{
	return unit == CLOCK_NS ? "ns" : unit == CLOCK_TICKS ? "ticks" : "insns";
}
