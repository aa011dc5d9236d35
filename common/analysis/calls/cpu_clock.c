/* Interpolates the time of each instruction of one CPU between its timestamps. */
#include "analysis/calls/internal.h"

void cpu_clock_mark(struct cpu_clock *c, enum call_clock unit, uint64_t time)
{
	if (c->unit == CALL_CLOCK_INSNS) {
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
	page_queue_add(&c->marks, &c->before, sizeof(c->before));
}

void cpu_clock_count(struct cpu_clock *c, uint64_t position, uint64_t cycles)
{
	if (c->unit == CALL_CLOCK_INSNS)
		cpu_clock_mark(c, CALL_CLOCK_CYCLES, 0);
	c->position = position;
	cpu_clock_mark(c, CALL_CLOCK_CYCLES, c->before.time + cycles);
}

static void pass_mark(struct cpu_clock *c)
{
	const struct clock_mark *mark = page_queue_peek(&c->marks);

	c->before = c->after;
	c->has_after = mark;
	if (mark) {
		c->after = *mark;
		c->marks.at += sizeof(*mark);
	}
}

void cpu_clock_rewind(struct cpu_clock *c)
{
	page_queue_rewind(&c->marks);
	c->position = 0;
	c->after = (struct clock_mark){ .time = UNKNOWN };
	pass_mark(c);
}

/* total * part / whole, but no more than `most`. */
static uint64_t scaled(uint64_t total, uint64_t part, uint64_t whole, uint64_t most)
{
	double share = (double)total * (double)part / (double)whole;

	return share < (double)most ? (uint64_t)share : most;
}

static struct call_moment now(const struct cpu_clock *c)
{
	if (c->before.time == UNKNOWN)
		return (struct call_moment){ c->has_after ? c->after.time : UNKNOWN, true };
	uint64_t done = c->position - c->before.position;

	if (!done || !c->has_after)
		return (struct call_moment){ c->before.time, done };
	uint64_t span = c->after.time - c->before.time;
	uint64_t insns = c->after.position - c->before.position;
	uint64_t passed = done >= insns ? span : scaled(span, done, insns, span);

	/* Do not spread a sleep over the instructions before it: they ran at the usual pace. */
	if (c->after.after_pause && c->busy_insns)
		passed = scaled(c->busy_time, done, c->busy_insns, passed);
	return (struct call_moment){ c->before.time + passed,
				     done != insns || c->after.after_pause };
}

struct call_moment cpu_clock_starting(struct cpu_clock *c)
{
	while (c->has_after && c->after.position <= c->position)
		pass_mark(c);
	return now(c);
}

struct call_moment cpu_clock_ending(struct cpu_clock *c)
{
	while (c->has_after && c->after.position < c->position)
		pass_mark(c);
	return now(c);
}
