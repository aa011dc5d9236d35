/* The lines of the text report that tell how a capture was made. */
#include "capture/record_command.h"
#include "event.h"
#include "spe/core.h"
#include "text_layout.h"

#include <ctype.h>

enum { UNIT_LINES = 8, IDS_SHOWN = 8 };

static uint64_t number_of(const struct record *r, const char *name)
{
	return value_uint_or(record_get(r, name), 0);
}

static void add_if_known(struct buf *text, const char *before, const char *s)
{
	if (!s)
		return;
	layout_comma(text);
	buf_printf(text, "%s%s", before, s);
}

static void add_if_set(struct buf *text, const struct record *r, const char *name,
		       const char *words)
{
	if (value_is_set(record_get(r, name)))
		add_if_known(text, "", words);
}

static void describe_format(struct buf *text, const struct capture_summary *d)
{
	const struct record *c = &d->capture;

	add_if_known(text, "", record_string(c, "format"));
	if (record_string(c, "trace"))
		add_if_known(text, "", event_is_spe(d) ? "SPE" : "CoreSight");
	add_if_known(text, "", record_string(c, "arch"));
	add_if_known(text, "Linux ", record_string(c, "kernel"));
	add_if_known(text, "recorded by ", record_string(c, "recorder"));
}

static void describe_options(struct buf *text, const struct capture_summary *d)
{
	const struct record *c = &d->capture;

	event_add_flags(text, d, ", ");
	if (event_is_spe(d) && number_of(c, "period")) {
		layout_comma(text);
		buf_printf(text, "period %" PRIu64, number_of(c, "period"));
	}
	if (!event_is_spe(d) && number_of(c, "config2") >> 32)
		add_if_known(text, "", "a named configuration, such as strobing");
	add_if_set(text, c, "per_thread", "a buffer for each thread");
	add_if_set(text, c, "snapshot_mode", "snapshot mode");
	add_if_set(text, c, "data_maps", "data mappings");
}

static void describe_filters(struct buf *text, const struct capture_summary *d,
			     const struct record_command *command)
{
	const struct record *c = &d->capture;

	event_add_filters(text, d);
	add_if_set(text, c, "exclude_user", "user space left out");
	add_if_set(text, c, "exclude_kernel", "kernel left out");
	add_if_known(text, "", record_command_filter(command));
	if (record_get(c, "config").kind == VALUE_ABSENT)
		return;
	/* Only the command line tells of these, and perf 7.2 stores none of its options. */
	if (!event_is_spe(d) && !record_command_records(command))
		add_if_known(text, "", "address filters not known");
	if (!text->len)
		buf_puts(text, "none");
}

static bool is_register(const struct member *m)
{
	return isupper((unsigned char)m->name[0]) && !strstr(m->name, "TRACEID");
}

/* What units of one model have in common: all but their CPU and trace ID. */
static void describe_model(struct buf *text, const struct record *unit, bool all)
{
	struct value midr = record_get(unit, "MIDR");
	const struct spe_core *core = spe_core_of_midr(value_uint_or(midr, 0));

	add_if_known(text, "", record_string(unit, "protocol"));
	add_if_known(text, "", core ? core->name : record_string(unit, "core"));
	for (const struct member *m = unit->members; m < unit->members + unit->count; m++) {
		if (!is_register(m) || (!all && !streq(m->name, "MIDR")))
			continue;
		layout_comma(text);
		buf_printf(text, "%s=", m->name);
		layout_value(text, m->value, HINT_HEX);
	}
}

typedef VEC(uint64_t) number_list;

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Appends the CPUs as ranges: 0-3,8. */
static void add_cpus(struct buf *text, number_list *cpus)
{
	VEC_SORT(cpus, by_number);
	for (size_t i = 0, last; i < cpus->len; i = last + 1) {
		for (last = i; last + 1 < cpus->len && cpus->at[last + 1] - cpus->at[last] <= 1;)
			last++;
		buf_printf(text, "%s%" PRIu64,
			   i		   ? ","
			   : cpus->len > 1 ? "; CPUs "
					   : "; CPU ",
			   cpus->at[i]);
		if (cpus->at[last] > cpus->at[i])
			buf_printf(text, "-%" PRIu64, cpus->at[last]);
	}
}

/* Appends the CPUs and trace IDs of the units of one model. */
static void add_members(struct buf *text, const record_list *units, const uint32_t *models,
			uint32_t model, bool all)
{
	number_list cpus = { 0 }, ids = { 0 };

	for (size_t i = 0; i < units->len; i++) {
		struct value cpu = record_get(&units->at[i], "cpu");
		struct value id = record_get(&units->at[i], "id");

		if (models[i] == model && cpu.kind == VALUE_UINT)
			VEC_PUSH(&cpus, cpu.u);
		if (models[i] == model && id.kind == VALUE_UINT)
			VEC_PUSH(&ids, id.u);
	}
	add_cpus(text, &cpus);
	for (size_t i = 0; i < ids.len && (all || i < IDS_SHOWN); i++)
		buf_printf(text, "%s0x%" PRIx64,
			   i		 ? " "
			   : ids.len > 1 ? "; stated IDs "
					 : "; stated ID ",
			   ids.at[i]);
	if (!all && ids.len > IDS_SHOWN)
		buf_puts(text, " ...");
	VEC_FREE(&cpus);
	VEC_FREE(&ids);
}

/* A line for each model of unit. */
static void show_units(struct buf *out, struct buf *text, const record_list *units, bool all)
{
	uint32_t *models = xcalloc(units->len, sizeof(*models));
	struct keyset names = { 0 };

	for (size_t i = 0; i < units->len; i++) {
		describe_model(text, &units->at[i], all);
		models[i] = keyset_add(&names, buf_string(text), text->len, NULL);
		text->len = 0;
	}
	for (uint32_t model = 0; model < keyset_count(&names); model++) {
		if (!all && model == UNIT_LINES) {
			buf_printf(text, "and %zu more models, which --all lists",
				   keyset_count(&names) - model);
			layout_line(out, "", text);
			break;
		}
		buf_puts(text, keyset_key(&names, model));
		add_members(text, units, models, model, all);
		layout_line(out, model ? "" : "units", text);
	}
	keyset_free(&names);
	free(models);
}

void show_setup(struct buf *out, struct capture_summary *d, bool all)
{
	struct record_command command =
		record_command_of_field(record_get(&d->capture, "command"), &d->arena);
	struct buf text = { 0 };

	describe_format(&text, d);
	layout_line(out, "format", &text);
	layout_command(out, "command",
		       &(struct string_list){ .at = command.words, .len = command.count }, NULL);
	show_units(out, &text, &d->units, all);
	describe_options(&text, d);
	layout_line(out, "options", &text);
	describe_filters(&text, d, &command);
	layout_line(out, "filters", &text);
	buf_free(&text);
}
