/* Trace units as the user and `unit` records describe them, and as chunks carry them. */
#include "cs/internal.h"

#include "base/text.h"
#include "cs/cores.h"
#include "cs/unit_matcher.h"

#include <ctype.h>
#include <strings.h>

enum { REGISTERS_MAX = 32, ID_MAX = DEFORMAT_IDS - 1 };

static const char *const option_registers[] = {
	"TRCCONFIGR", "TRCTRACEIDR", "TRCIDR0",	      "TRCIDR1",  "TRCIDR2",
	"TRCIDR8",    "TRCIDR9",     "TRCIDR10",      "TRCIDR11", "TRCIDR12",
	"TRCIDR13",   "TRCDEVARCH",  "TRCAUTHSTATUS", "ETMCR",	  "ETMTRACEIDR",
	"ETMIDR",     "ETMCCER",     "STMTCSR",	      "ITMTCR",
};

static bool is_register(const char *name)
{
	for (enum cs_protocol p = PROTOCOL_UNKNOWN + 1; p < PROTOCOL_COUNT; p++)
		if (starts_with(name, cs_protocols[p].register_prefix))
			return true;
	return false;
}

/* The unit's registers lie in an arena, with room for REGISTERS_MAX. */
static void set_register(struct capture_unit *unit, const char *name, uint64_t value)
{
	size_t i = 0;

	while (i < unit->register_count && !streq(unit->registers[i].name, name))
		i++;
	if (i == REGISTERS_MAX)
		return;
	((struct capture_register *)unit->registers)[i] = (struct capture_register){ name, value };
	unit->register_count = MAX(unit->register_count, i + 1);
}

static struct capture_unit unit_of_core(const struct cs_core *core, struct arena *arena)
{
	struct capture_unit unit = { -1, -1, core->protocol, .buffer = -1, .ts_source = -1 };

	unit.core = streq(core->name, core->protocol) ? NULL : core->name;
	unit.registers = ARENA_ARRAY(arena, struct capture_register, REGISTERS_MAX);
	for (const struct capture_register *reg = core->registers; reg->name; reg++)
		set_register(&unit, reg->name, reg->value);
	return unit;
}

static int set_option(struct capture_unit *unit, char *name, struct error *err)
{
	char *text = strchr(name, '=');
	const char *prefix = cs_protocols[cs_protocol_named(unit->protocol)].register_prefix;
	uint64_t value;

	if (!text)
		return error_set(err, "'%s' is not REG=VALUE", name);
	*text++ = 0;
	if (!strcasecmp(name, "profile")) {
		if (!*text || text[1] || !strchr("ARM", toupper((unsigned char)*text)))
			return error_set(err, "a profile is A, R or M, not '%s'", text);
		*text = (char)toupper((unsigned char)*text);
		unit->profile = text;
		return 0;
	}
	if (!text_to_u64(text, &value) || value > UINT32_MAX)
		return error_set(err, "%s needs a decimal or 0x number of 32 bits, not '%s'", name,
				 text);
	for (size_t i = 0; i < COUNT_OF(option_registers); i++)
		if (!strcasecmp(name, option_registers[i]) &&
		    starts_with(option_registers[i], prefix)) {
			set_register(unit, option_registers[i], value);
			return 0;
		}
	return error_set(err, "%s has no register '%s' that bears on decoding", unit->protocol,
			 name);
}

int capture_unit_parse(struct capture_unit *unit, const char *text, struct arena *arena,
		       struct error *err)
{
	char *rest = arena_copy(arena, text, strlen(text)), *name = strsep(&rest, ",");
	char *colon = strchr(name, ':');
	uint64_t id = 0;

	if (colon) {
		*colon = 0;
		if (!text_to_u64(name, &id) || id > ID_MAX)
			return error_set(err, "a trace ID is a number up to %#x, not '%s'", ID_MAX,
					 name);
		name = colon + 1;
	}
	const struct cs_core *core = cs_core_named(name);

	if (!core)
		return error_set(
			err,
			"'%s' is neither a protocol (etm3, ptm, etm4, ete, stm, itm) "
			"nor a core that --list shows; name the protocol and its registers",
			name);
	*unit = unit_of_core(core, arena);
	unit->id = colon ? (int32_t)id : -1;
	while (rest)
		if (set_option(unit, strsep(&rest, ","), err))
			return -1;
	return 0;
}

struct capture_unit capture_unit_from_row(struct table *t, uint32_t row, struct arena *arena)
{
	struct capture_unit unit = {
		.cpu = value_to_id(table_get(t, "cpu", row)),
		.id = value_to_id(table_get(t, "id", row)),
		.buffer = value_to_id(table_get(t, "buffer", row)),
		.protocol = value_to_string(table_get(t, "protocol", row), arena),
		.core = value_to_string(table_get(t, "core", row), arena),
		.ts_source = value_to_id(table_get(t, "ts_source", row)),
		.registers = ARENA_ARRAY(arena, struct capture_register,
					 MIN(t->field_count, REGISTERS_MAX)),
	};

	for (struct field *f = t->fields; f < t->fields + t->field_count; f++) {
		struct value v = field_get(t, f, row);

		if (v.kind == VALUE_UINT && is_register(f->name))
			set_register(&unit, arena_copy(arena, f->name, strlen(f->name)), v.u);
	}
	return unit;
}

static bool has_registers_of(const struct capture_unit *a, const struct capture_unit *b)
{
	for (size_t i = 0; i < b->register_count; i++) {
		const struct capture_register *wanted = &b->registers[i];
		bool found =
			strstr(wanted->name, "TRACEIDR") || streq(wanted->name, "TRCAUTHSTATUS");

		for (size_t k = 0; k < a->register_count && !found; k++)
			found = streq(a->registers[k].name, wanted->name) &&
				a->registers[k].value == wanted->value;
		if (!found)
			return false;
	}
	return true;
}

bool capture_units_agree(const struct capture_unit *a, const struct capture_unit *b)
{
	return streq(a->protocol, b->protocol) && has_registers_of(a, b) && has_registers_of(b, a);
}

void capture_unit_describe(const struct capture_unit *unit, struct table *chunk)
{
	table_set(chunk, "protocol", value_string(unit->protocol));
	if (unit->core)
		table_set(chunk, "core", value_string(unit->core));
	table_set(chunk, "profile",
		  value_string(unit->profile ? unit->profile : cs_core_profile(unit->core)));
	if (unit->ts_source >= 0)
		table_set(chunk, "ts_source", value_id(unit->ts_source));
	for (size_t i = 0; i < unit->register_count; i++)
		table_set(chunk, unit->registers[i].name, value_uint(unit->registers[i].value))
			->hint = HINT_HEX;
}

void capture_unit_forget(struct table *chunk)
{
	static const char *const names[] = { "cpu",  "sink",	"protocol",
					     "core", "profile", "ts_source" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		table_remove(chunk, names[i]);
	for (unsigned i = chunk->field_count; i-- > 0;)
		if (is_register(chunk->fields[i].name))
			table_remove(chunk, chunk->fields[i].name);
}

void unit_matcher_write_known(struct writer *w)
{
	struct table *t = table_new();

	for (const struct cs_core *core = cs_cores; core->name; core++) {
		table_reset(t, "unit", 1);
		struct capture_unit unit = unit_of_core(core, &t->arena);

		unit.profile = cs_core_profile(unit.core);
		unit.core = NULL;
		table_set(t, "name", value_string(core->name));
		capture_unit_describe(&unit, t);
		writer_table(w, t);
	}
	table_free(t);
}
