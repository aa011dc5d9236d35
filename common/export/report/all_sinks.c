/* A sink that passes all that it hears to several others, so that one replay serves them all. */
#include "export/report/parts_internal.h"

struct all_sinks {
	struct call_sink sink;
	struct call_sink *to[ALL_SINKS_MAX + 1]; /* NULL ends them */
};

#define TELL_ALL(s, event, ...) \
	for (struct call_sink **to = ((struct all_sinks *)(s))->to; *to; to++) \
		if ((*to)->event) \
	(*to)->event(*to, __VA_ARGS__)

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	TELL_ALL(s, begin, capture);
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	TELL_ALL(s, enter, t, scope, at, via);
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	TELL_ALL(s, leave, t, until);
}

static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	TELL_ALL(s, rename, t);
}

static void ran(struct call_sink *s, const struct call_thread *t, const struct call_run *run)
{
	TELL_ALL(s, ran, t, run);
}

static void park(struct call_sink *s, const struct call_thread *t)
{
	TELL_ALL(s, park, t);
}

static void resume(struct call_sink *s, const struct call_thread *t)
{
	TELL_ALL(s, resume, t);
}

static void end_capture(struct call_sink *s)
{
	for (struct call_sink **to = ((struct all_sinks *)s)->to; *to; to++)
		if ((*to)->end)
			(*to)->end(*to);
}

static void close_sink(struct call_sink *s)
{
	free(s);
}

struct call_sink *all_sinks_open(struct call_sink *const to[ALL_SINKS_MAX])
{
	struct all_sinks *all = xcalloc(1, sizeof(*all));

	all->sink = (struct call_sink){ begin_capture,
					enter,
					leave,
					rename_thread,
					.end = end_capture,
					.close = close_sink,
					.park = park,
					.resume = resume };
	for (size_t i = 0; i < ALL_SINKS_MAX && to[i]; i++) {
		all->to[i] = to[i];
		all->sink.ran = to[i]->ran ? ran : all->sink.ran;
	}
	return &all->sink;
}
