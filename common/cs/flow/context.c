/* A flow's thread and time, and the view of the code that follows from them. */
#include "cs/flow/internal.h"

static bool thread_is_in_vmid(const struct flow *f)
{
	const struct cs_context *c = &f->state->context;

	return f->config->from_linux && f->part->unit.thread_in_vmid && c->has_vmid &&
	       (c->vmid || !c->has_context_id);
}

/* The thread that the trace names, or -1. */
static int32_t traced_thread(const struct flow *f)
{
	const struct cs_context *c = &f->state->context;
	bool in_vmid = thread_is_in_vmid(f);
	uint32_t tid = in_vmid ? c->vmid : c->context_id;

	if ((!in_vmid && !c->has_context_id) || tid > INT32_MAX)
		return -1;
	/* In a PID namespace the kernel leaves the ID at 0, and the idle task never runs at EL0. */
	if (f->config->from_linux && !tid && (c->el <= 0 || f->part->tid >= 0))
		return -1;
	return (int32_t)tid;
}

static struct machine_thread find_thread(struct flow *f, uint64_t time)
{
	int32_t tid = traced_thread(f);

	f->stats->thread_in_trace |= tid > 0;
	if (tid < 0)
		tid = f->part->tid;
	if (tid >= 0) {
		struct machine_thread thread = machine_thread(f->config->machine, tid, time);

		thread.tid = tid;
		return thread;
	}
	if (f->row_time.time != UNKNOWN && f->part->cpu >= 0)
		return machine_running(f->config->machine, f->part->cpu, time);
	return (struct machine_thread){ .pid = -1, .tid = -1, .until = UINT64_MAX };
}

void flow_publish(struct flow *f)
{
	row_buffer_set_thread(f->rows, f->row_thread);
	if (!f->config->counts)
		row_buffer_set_time(f->rows, f->row_time);
}

static int space_of(const struct cs_context *c)
{
	return c->el < 0 || !c->security ? -1 : MEMORY_SPACE(c->el, c->security == SECURITY_SECURE);
}

void flow_refresh(struct flow *f, bool thread_changed)
{
	const struct flow_state *s = f->state;
	bool timed = s->has_ts && !s->ts_unsound && f->config->clock.known;

	thread_changed |= timed != (f->row_time.time != UNKNOWN);
	f->row_time.ts = s->has_ts ? s->ts : UNKNOWN;
	f->row_time.time = timed ? clock_nanoseconds(&f->config->clock, s->ts) : UNKNOWN;
	uint64_t time = timed ? f->row_time.time : f->part->time;

	if (thread_changed || time < f->thread.from || time > f->thread.until)
		f->thread = find_thread(f, time);
	f->row_thread = (struct cs_row_thread){ f->part->cpu,  f->part->id,   f->thread.pid,
						f->thread.tid, s->context.el, f->part->fragment,
						f->thread.comm };
	code_view_look(&f->blocks.view,
		       s->guest.is_running && s->context.el < 2 ? MACHINE_GUEST : f->thread.pid,
		       f->part->cpu, f->config->has_spaces ? space_of(&s->context) : -1, time);
	if (!s->held_count)
		flow_publish(f);
}

struct code_view *flow_view(struct flow *f)
{
	return &f->blocks.view;
}

void flow_view_times(const struct flow *f, uint64_t *from, uint64_t *until)
{
	*from = MAX(f->blocks.view.from, f->thread.from);
	*until = MIN(f->blocks.view.until, f->thread.until);
}

/*
 * Linux runs at EL2 if it keeps its threads in the VMID, or if EL2 runs code in the kernel's half
 * of the addresses. EL1 is then a guest's, and so is EL0 from there until the next EL2, though it
 * bears the ID of the host's thread. The host may also return straight to a guest's EL0.
 */
static void track_guest(struct flow *f, int8_t old_el, bool thread_changed)
{
	struct flow_guest *g = &f->state->guest;
	int8_t el = f->state->context.el;

	if (el == 2 || thread_changed)
		g->is_running = false;
	if (el == 1 && f->config->from_linux &&
	    (thread_is_in_vmid(f) || (old_el == 2 && g->in_kernel_half)))
		*g = (struct flow_guest){ .is_running = true };
	if (el != old_el)
		g->in_kernel_half = false;
}

void flow_guest_interrupted(struct flow *f, uint64_t return_address)
{
	if (f->state->context.el == 0 && return_address != UNKNOWN) {
		f->state->guest.thread = f->thread.tid;
		f->state->guest.resumes_at = return_address;
	}
}

void flow_guest_may_resume(struct flow *f, uint64_t address)
{
	struct flow_guest *g = &f->state->guest;

	/* The host steps over an instruction that it emulates. */
	if (f->state->context.el == 0 && f->thread.tid == g->thread &&
	    address - g->resumes_at <= 4) {
		*g = (struct flow_guest){ .is_running = true };
		flow_refresh(f, false);
	}
}

void flow_context(struct flow *f, struct cs_context context)
{
	struct cs_context *c = &f->state->context;
	int32_t before = traced_thread(f);
	int8_t old_el = c->el;

	c->el = context.el;
	c->security = context.security;
	c->has_vmid |= context.has_vmid;
	if (context.has_vmid)
		c->vmid = context.vmid;
	const struct cs_context without_id = *c;

	c->has_context_id |= context.has_context_id;
	if (context.has_context_id)
		c->context_id = context.context_id;
	track_guest(f, old_el, thread_is_in_vmid(f) && traced_thread(f) != before);
	/* A guest's context ID is no thread of the host. */
	if (f->state->guest.is_running)
		*c = without_id;
	flow_refresh(f, traced_thread(f) != before);
}

static void set_ticks(struct flow *f, uint64_t ticks)
{
	struct flow_state *s = f->state;

	s->ts_unsound = !ticks || (s->has_ts && ticks < s->ts);
	s->has_ts = true;
	s->ts = ticks;
	flow_refresh(f, false);
}

bool flow_wants_first_timestamp(const struct flow *f)
{
	return (f->part->unit.timestamps || f->config->timestamps) && !f->state->has_ts;
}

void flow_first_timestamp(struct flow *f, uint64_t ticks)
{
	if (!f->state->has_ts)
		set_ticks(f, ticks);
}

static void count_timestamp(struct flow *f)
{
	struct decode_stats *stats = f->stats;

	stats->timestamps++;
	if (f->row_time.time == UNKNOWN)
		return;
	if (!stats->first_time)
		stats->first_time = f->row_time.time;
	stats->last_time = MAX(stats->last_time, f->row_time.time);
}

bool flow_quick_timestamp(struct flow *f, uint64_t ticks)
{
	struct flow_state *s = f->state;
	struct code_view *view = &f->blocks.view;

	if (!s->has_ts || s->ts_unsound || ticks < s->ts)
		return false;
	if (f->config->clock.known) {
		uint64_t time = clock_nanoseconds(&f->config->clock, ticks);

		if (time < MAX(f->thread.from, view->from) ||
		    time > MIN(f->thread.until, view->until) || time == UNKNOWN ||
		    f->row_time.time == UNKNOWN)
			return false;
		view->time = f->row_time.time = time;
	}
	f->row_time.ts = s->ts = ticks;
	if (!f->config->counts)
		row_buffer_set_time(f->rows, f->row_time);
	count_timestamp(f);
	return true;
}

bool flow_keeps_view_until(const struct flow *f, uint64_t ticks)
{
	if (!f->state->has_ts || f->state->ts_unsound)
		return false;
	if (!f->config->clock.known)
		return true;
	uint64_t time = clock_nanoseconds(&f->config->clock, ticks);

	return time >= f->row_time.time && time != UNKNOWN &&
	       time <= MIN(f->thread.until, f->blocks.view.until);
}

void flow_pass_timestamps(struct flow *f, uint64_t first, uint64_t last, uint64_t count)
{
	if (count > 1 && !f->stats->first_time) {
		flow_timestamp(f, first);
		count--;
	}
	f->stats->timestamps += count - 1;
	if (!flow_quick_timestamp(f, last))
		flow_timestamp(f, last);
}

void flow_date(struct flow *f, uint64_t ticks, unsigned scale)
{
	uint64_t hertz = f->config->probe.hertz, time = UNKNOWN;

	if (ticks != UNKNOWN && hertz)
		time = (uint64_t)MIN((unsigned __int128)ticks * scale * 1000000000 / hertz,
				     UNKNOWN);
	f->row_time = (struct cs_row_time){ time, ticks };
	flow_publish(f);
	if (time == UNKNOWN)
		return;
	f->stats->first_time = f->stats->first_time ? f->stats->first_time : time;
	f->stats->last_time = MAX(f->stats->last_time, time);
}

void flow_timestamp(struct flow *f, uint64_t ticks)
{
	set_ticks(f, ticks);
	if (f->state->ts_unsound)
		occurrences_add(&f->stats->losses_by_kind[LOSS_TIME_STUCK], 1, flow_offset(f));
	count_timestamp(f);
}
