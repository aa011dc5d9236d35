#include "analysis/calls/internal.h"
#include "expr/function_name.h"
#include "stream/account.h"

const char *const call_via_names[] = { "call",	    "tail-call", "inline",
				       "exception", "signal",	 "unseen" };
const char *const call_until_names[] = { "return", "tail-call", "unwind", "gap", "end" };
const char *const call_clock_names[] = { "insns", "cycles", "ticks", "ns" };
const char *const call_weight_names[] = { "insns", "cycles", "time" };

struct calls {
	struct programs *programs;
	struct calls_options options;
	struct call_losses losses; /* since the last report */
	bool saw_flow, saw_insns;
	struct call_section section;
	struct flow_input *input;
};

static void begin_section(struct calls *c)
{
	call_blocks_init(&c->section.blocks, c->programs, c->options.inlines);
	c->input = flow_input_new(&c->section, &c->options);
}

static void forget_section(struct call_section *section)
{
	VEC_EACH(capture, &section->captures)
		cpu_queues_free(*capture);
	VEC_FREE(&section->captures);
	keyset_free(&section->names);
	page_store_free(&section->store);
	call_blocks_free(&section->blocks);
	section->insns = 0;
}

struct calls *calls_new(struct programs *programs, const struct calls_options *options)
{
	struct calls *c = xcalloc(1, sizeof(*c));

	c->programs = programs;
	c->options = *options;
	begin_section(c);
	return c;
}

void calls_free(struct calls *c)
{
	flow_input_close(c->input);
	forget_section(&c->section);
	findings_free(&c->losses.restarts);
	free(c);
}

/* Captures that were decoded apart have no names, so their rows look alike once they are joined. */
static void note_path(struct call_section *s, struct table *t, uint32_t row)
{
	const char *name = keyset_intern(&s->blocks.strings, table_get_string(t, "name", row));
	const char *path = keyset_intern(&s->blocks.strings, table_get_string(t, "path", row));
	struct cpu_queues *capture = cpu_queues_of(s, name);

	if (!capture->path)
		capture->path = path;
	else if (path && path != capture->path)
		capture->other_path = path;
}

static int store_status(const struct calls *c, struct error *err)
{
	if (c->section.store.failed)
		*err = c->section.store.failure;
	return c->section.store.failed ? -1 : 0;
}

int calls_add(struct calls *c, struct table *t, const uint8_t *selected, struct error *err)
{
	if (streq(t->type, "flow")) {
		if (flow_refuse_counted(t, err))
			return -1;
		c->saw_flow = true;
		flow_input_table(c->input, t, selected);
	} else if (streq(t->type, "capture")) {
		for (uint32_t row = 0; row < t->rows; row++)
			if (!value_is(table_get(t, "trace", row), "spe"))
				note_path(&c->section, t, row);
	}
	return store_status(c, err);
}

int calls_replay(struct calls *c, struct call_sink *sink, struct error *err)
{
	int status = 0;

	flow_input_close(c->input);
	call_blocks_close(&c->section.blocks);
	VEC_EACH(block, &c->section.blocks.all)
		c->saw_insns |= block_has_insns(block);
	VEC_EACH(each, &c->section.captures) {
		struct cpu_queues *capture = *each;

		if (capture->other_path && capture->arrivals)
			status = error_set(
				err,
				"the rows of %s and %s are in one section, and cannot be told apart: give both files to one cs-split, or run cs-calls before the stage that joins them",
				capture->path, capture->other_path);
		else if (call_replay(capture, &c->section.blocks, &c->options, sink, &c->losses,
				     err))
			status = -1;
	}
	status |= store_status(c, err);
	forget_section(&c->section);
	begin_section(c);
	return status;
}

const bool *call_scopes_named(const struct call_capture *capture, struct name_search *name)
{
	bool *is_named = ARENA_ARRAY(capture->memory, bool, capture->scopes);

	for (size_t i = 0; i < capture->scopes; i++) {
		const char *sym = capture->scope_list[i]->name;

		is_named[i] = name_search_function(name, sym, strlen(sym));
	}
	return is_named;
}

bool calls_lacked_insns(const struct calls *c)
{
	return c->saw_flow && !c->saw_insns;
}

void calls_report(struct calls *c, struct findings *findings)
{
	struct call_losses *lost = &c->losses;

	VEC_EACH(f, &lost->restarts.list)
		findings_raise(findings, &FINDING_PARTIAL_STACKS, f->source, f->count, UNKNOWN,
			       "Stacks were restarted %" PRIu64 " time%s, after %s", f->count,
			       f->count == 1 ? "" : "s", f->source);
	if (lost->too_deep)
		findings_raise(
			findings, &FINDING_DEPTH_LIMIT, NULL, lost->too_deep, UNKNOWN,
			"Frames past the depth limit are counted as part of the deepest one shown");
	if (lost->unknown)
		findings_raise(
			findings, &FINDING_UNKNOWN_CALLERS, NULL, lost->unknown, UNKNOWN,
			"After some jumps the returns fit several stacks. Where those differ, the callers show as [unknown].");
	if (lost->alike)
		findings_raise(
			findings, &FINDING_FIBERS_ALIKE, NULL, lost->alike, UNKNOWN,
			"At some switches several fibers were waiting with the same callers. The stacks are right, but a call that spans such a switch may be joined to another fiber's.");
	findings_free(&lost->restarts);
	*lost = (struct call_losses){ 0 };
}

void calls_merge_report(struct calls *c, struct table *t)
{
	struct findings earlier = { 0 };

	findings_read(&earlier, t);
	VEC_EACH(f, &earlier.list)
		if (streq(f->code, FINDING_PARTIAL_STACKS.code) && f->source)
			findings_raise(&c->losses.restarts, &FINDING_PARTIAL_STACKS, f->source,
				       f->count, UNKNOWN, "%s", "");
		else if (streq(f->code, FINDING_DEPTH_LIMIT.code))
			c->losses.too_deep += f->count;
		else if (streq(f->code, FINDING_UNKNOWN_CALLERS.code))
			c->losses.unknown += f->count;
		else if (streq(f->code, FINDING_FIBERS_ALIKE.code))
			c->losses.alike += f->count;
	findings_free(&earlier);
}
