#include "stream/account.h"

#include "stream/context.h"

static struct value array_of_strings(const char *const *strings, struct arena *arena)
{
	size_t count = 0;

	while (strings[count])
		count++;
	struct value *items = ARENA_ARRAY(arena, struct value, count);

	for (size_t i = 0; i < count; i++)
		items[i] = value_string(strings[i]);
	return value_array(items, count, arena);
}

static void write_event(struct writer *w, const struct capture_info *info)
{
	static const char *const names[] = { "config", "config1", "config2", "config3", "config4" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (i == 0 || info->config[i])
			writer_set(w, names[i], value_uint(info->config[i]));
	writer_set(w, "period", value_uint(info->period));
	writer_set(w, "exclude_user", value_bool(info->exclude_user));
	writer_set(w, "exclude_kernel", value_bool(info->exclude_kernel));
	writer_set(w, "data_maps", value_bool(info->data_maps));
}

static void write_unit(struct writer *w, const struct capture_unit *unit)
{
	writer_row(w, "unit");
	writer_set(w, "cpu", value_id(unit->cpu));
	writer_set(w, "id", value_id(unit->id));
	writer_set(w, "protocol", value_string(unit->protocol));
	writer_set(w, "name", value_string(unit->name));
	writer_set(w, "core", value_string(unit->core));
	writer_set(w, "buffer", value_id(unit->buffer));
	writer_set(w, "ts_source", value_id(unit->ts_source));
	for (size_t i = 0; i < unit->register_count; i++)
		writer_set_hinted(w, unit->registers[i].name, value_uint(unit->registers[i].value),
				  HINT_HEX);
}

void account_write_capture(struct writer *w, const struct capture_info *info)
{
	struct arena arena = { 0 };

	writer_row(w, "capture");
	writer_set(w, "name", value_string(info->name));
	writer_set(w, "path", value_string(info->path));
	writer_set(w, "format", value_string(info->format));
	writer_set(w, "recorder", value_string(info->recorder));
	writer_set(w, "arch", value_string(info->arch));
	writer_set(w, "kernel", value_string(info->kernel));
	if (info->command)
		writer_set(w, "command", array_of_strings(info->command, &arena));
	writer_set(
		w, "trace",
		value_string(info->trace == CAPTURE_ANY ? NULL : capture_trace_name(info->trace)));
	writer_set(w, "per_thread", value_bool(info->per_thread));
	writer_set(w, "snapshot_mode", value_bool(info->snapshot_mode));
	writer_set(w, "live", value_bool(info->live));
	if (info->has_event)
		write_event(w, info);
	context_set_clock(w, &info->clock);
	for (size_t i = 0; i < info->unit_count; i++)
		write_unit(w, &info->units[i]);
	arena_free(&arena);
}

void account_write_source(struct writer *w, const char *capture, const struct source_account *a)
{
	uint64_t rest = a->unsynced + a->skipped + a->padding + a->unclaimed;

	writer_row(w, "source");
	writer_set(w, "capture", value_string(capture));
	writer_set(w, "protocol", value_string(a->protocol));
	writer_set(w, "bytes", value_uint(a->bytes));
	/* STM counts in nibbles, so a byte may be in two of its packets. */
	writer_set(w, "decoded", value_uint(a->bytes - MIN(rest, a->bytes)));
	writer_set(w, "unsynced", value_uint(a->unsynced));
	writer_set(w, "skipped", value_uint(a->skipped));
	writer_set(w, "padding", value_uint(a->padding));
	writer_set(w, "unclaimed", value_uint(a->unclaimed));
	writer_set(w, "rows", value_uint(a->rows));
	if (!a->has_times)
		return;
	writer_set(w, "first_time", value_uint(a->first_time));
	writer_set(w, "last_time", value_uint(a->last_time));
}

void account_write_framing(struct writer *w, const struct capture_info *info, uint64_t passed_on,
			   uint64_t unclaimed)
{
	if (info->payload_bytes <= passed_on)
		return;
	struct source_account a = { "framing", .bytes = info->payload_bytes - passed_on };

	a.unclaimed = MIN(unclaimed, a.bytes);
	a.padding = a.bytes - a.unclaimed;
	account_write_source(w, info->name, &a);
}

void account_write_binary(struct writer *w, const char *capture, const struct binary_account *a)
{
	writer_row(w, "binary");
	writer_set(w, "capture", value_string(capture));
	writer_set(w, "dso", value_string(a->dso));
	writer_set(w, "build_id", value_string(a->build_id));
	writer_set(w, "image", value_string(a->image));
	writer_set(w, "state", value_string(a->state));
	writer_set(w, "rows", value_uint(a->rows));
}

static const char *string_or(struct table *t, const char *name, uint32_t row, const char *otherwise)
{
	const char *s = table_get_string(t, name, row);

	return s ? s : otherwise;
}

void findings_read(struct findings *set, struct table *t)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		const struct finding_kind kind = {
			.code = string_or(t, "code", row, "unnamed"),
			.severity = severity_named(string_or(t, "severity", row, "")),
			.advice = table_get_string(t, "advice", row),
		};

		findings_raise(set, &kind, table_get_string(t, "source", row),
			       value_uint_or(table_get(t, "count", row), 1),
			       table_get_uint(t, "offset", row), "%s",
			       string_or(t, "text", row, ""))
			->passed_on = true;
	}
}

void findings_write(struct writer *w, struct findings *set)
{
	findings_sort(set);
	VEC_EACH(f, &set->list) {
		if (f->passed_on)
			continue;
		writer_row(w, "finding");
		writer_set(w, "code", value_string(f->code));
		writer_set(w, "severity", value_string(severity_name(f->severity)));
		writer_set(w, "source", value_string(f->source));
		writer_set(w, "count", value_uint(f->count));
		writer_set(w, "offset", value_known(f->offset));
		writer_set(w, "text", value_string(f->text));
		writer_set(w, "advice", value_string(f->advice));
		f->passed_on = true;
	}
}
