#include "table/schema.h"

/* clang-format off */
#define F(name) { #name, HINT_NONE, false }
#define HEX(name) { #name, HINT_HEX, false }
#define TIME(name) { #name, HINT_TIME, false }
#define HIDE(name) { #name, HINT_NONE, true }
#define HIDE_HEX(name) { #name, HINT_HEX, true }
#define END { "", HINT_NONE, false }
#define TYPE(name, kind, ...) \
	{ #name, SCHEMA_##kind, (const struct schema_field[]){ __VA_ARGS__, END } }

#define THREAD HIDE(capture), HIDE(cpu), HIDE(id), HIDE(pid), HIDE(tid), HIDE(comm), HIDE(time), \
	HIDE(ts), HIDE(fragment), HIDE(el), HIDE(isa)
#define BRANCH F(branch), HIDE(indirect), F(taken), F(target), HIDE_HEX(target_off)
#define CODE HIDE(dso), HIDE(build_id), HIDE(off), HIDE(image)
#define SYMBOL HIDE(sym), HIDE_HEX(sym_off), HIDE(file), HIDE(line), F(inlined), HIDE(inlined_at), \
	F(source_text)

/* A new type or field goes here and into armtrace-stream(5). A test compares the two. */
const struct schema_type schema_types[] = {
	TYPE(capture, CONTEXT, F(name), F(path), F(format), F(recorder), F(arch), F(kernel),
	     F(command), F(trace), F(per_thread), F(snapshot_mode), F(live), F(shard), HEX(config),
	     HEX(config1), HEX(config2), HEX(config3), HEX(config4), F(period), F(exclude_user),
	     F(exclude_kernel), F(data_maps), F(time_shift), F(time_mult), HEX(time_zero),
	     HEX(time_cycles), HEX(time_mask)),
	TYPE(unit, CONTEXT, F(cpu), F(id), F(protocol), F(name), F(core), F(buffer), F(ts_source)),
	TYPE(hwid, CONTEXT, F(cpu), HEX(value), F(offset)),
	TYPE(task, CONTEXT, F(time), F(event), F(pid), F(tid), F(ppid), F(ptid), F(comm)),
	TYPE(map, CONTEXT, F(time), F(pid), F(cpu), F(start), F(end), F(off), F(dso), F(build_id),
	     F(exec), F(dump), HEX(spaces), F(file), F(erratum_843419)),
	TYPE(switch, CONTEXT, F(time), F(cpu), F(pid), F(tid)),
	TYPE(memory, CONTEXT, F(name), F(size), F(off), F(data)),
	TYPE(evidence, CONTEXT, F(dso), F(image), F(load_offs), F(store_offs), F(branch_offs)),
	TYPE(shard, CONTEXT, F(path), F(number), F(shards), F(bytes)),
	TYPE(finding, CONTEXT, F(code), F(severity), F(source), F(count), F(offset), F(text),
	     F(advice)),
	TYPE(chunk, DATA, F(capture), F(buffer), F(fragment), F(id), F(offset), HEX(flags), F(more),
	     F(paused), F(lost), F(wrapped), F(buffer_cpu), F(last_cpu), F(tid), F(time), F(cpu), F(sink),
	     F(protocol), F(core), F(profile), F(ts_source), F(layout), F(data)),
	TYPE(packet, DATA, F(capture), F(cpu), F(id), F(offset), F(bytes), F(name), F(text),
	     F(error)),
	TYPE(flow, DATA, F(kind), THREAD, F(cycles), F(start), F(end), F(insns), F(times), HIDE(last), BRANCH,
	     F(number), F(name), HEX(return_address), F(reason), HEX(address), F(offset),
	     HEX(value), F(master), F(channel), F(size), F(marker), F(sleep), F(access), HEX(data_address),
	     F(delayed), HIDE(global_ts), CODE, SYMBOL, HIDE(data_dso), HIDE(data_image), HIDE_HEX(data_off),
	     F(data_sym), HIDE_HEX(data_sym_off), F(data_name),
	     F(suspect)),
	TYPE(spe, DATA, F(capture), F(cpu), F(pid), F(tid), F(comm), F(time), F(ts), F(pc), F(el),
	     HIDE(ns), HIDE(nse), F(op), F(subclass), HIDE_HEX(subclass_bits), F(evl), F(ets),
	     F(lat_total), F(lat_issue), F(lat_xlat), F(va), HIDE(va_tag), F(pa), HIDE(pa_ns),
	     HIDE(pa_nse), HIDE(ch), HIDE(pat), F(source), HIDE(data_source), F(taken), F(target),
	     HIDE_HEX(target_off), F(prev_target), HIDE_HEX(prev_target_off), F(events),
	     HIDE(event_bits), CODE, F(data_dso), HIDE(data_build_id), HEX(data_off),
	     HIDE(data_image), SYMBOL, F(data_sym), HEX(data_sym_off), F(data_name), HIDE(period)),
	TYPE(insn, DATA, THREAD, F(cycles), F(pc), HIDE(size), F(opcode), F(text), BRANCH, CODE,
	     SYMBOL, F(suspect)),
	TYPE(call, DATA, F(capture), F(cpu), F(pid), F(tid), F(comm), F(fiber), F(time), F(sym), HIDE(caller),
	     F(depth), HIDE(begin), F(duration), F(parked), F(running), F(clock), F(interpolated), F(self_insns),
	     F(total_insns), F(via), F(until), F(start), CODE),
	TYPE(function, DATA, F(capture), F(sym), F(dso), F(calls), F(self), F(total), F(with_tail_calls)),
	TYPE(interrupt, DATA, F(capture), F(cpu), F(id), F(time), F(number), F(name), F(depth), F(begin),
	     F(duration), F(self), F(clock)),
	TYPE(stack, DATA, F(stack), F(insns)),
	TYPE(stat, ORDERED, END),
	TYPE(partial, DATA, F(query), F(group)),
	TYPE(profile, DATA, F(kind), F(dso), F(build_id), F(image), HEX(from), HEX(to), F(count),
	     F(period)),
	TYPE(source, DATA, F(capture), F(cpu), F(id), F(tid), F(sink), F(protocol), F(core),
	     F(bytes), F(decoded), F(unsynced), F(skipped), F(padding), F(unclaimed), F(rows),
	     F(insns), TIME(first_time), TIME(last_time)),
	TYPE(binary, DATA, F(capture), F(dso), F(build_id), F(image), F(state), F(rows)),
	{ NULL, SCHEMA_DATA, (const struct schema_field[]){ END } },
};

/* These hints need no $hints. The wire format fixes the list, so nothing may be added. */
static const struct schema_field implied_hints[] = {
	HEX(start), HEX(end), HEX(last), HEX(pc), HEX(va), HEX(pa), HEX(target), HEX(prev_target),
	HEX(off), HEX(event_bits), TIME(time), END,
};
/* clang-format on */

/* The first letters mostly differ, and that test is much cheaper than a call. */
static bool same_name(const char *a, const char *b)
{
	return UNLIKELY(*a == *b) && streq(a, b);
}

static const struct schema_field *find_field(const struct schema_field *f, const char *name)
{
	while (*f->name && !same_name(f->name, name))
		f++;
	return *f->name ? f : NULL;
}

const struct schema_type *schema_type(const char *name)
{
	const struct schema_type *type = schema_types;

	while (type->name && !same_name(type->name, name))
		type++;
	return type;
}

const struct schema_field *schema_field(const struct schema_type *type, const char *name)
{
	return find_field(type->fields, name);
}

size_t schema_rank(const struct schema_type *type, const char *name)
{
	const struct schema_field *f = schema_field(type, name);

	return f ? 1 + (size_t)(f - type->fields) : streq(name, "type") ? 0 : SIZE_MAX;
}

/* Whether the name is `start` and then one or more of these characters. */
static bool is_in_family(const char *name, const char *start, const char *rest)
{
	size_t len = strlen(start);

	return starts_with(name, start) && name[len] && !name[len + strspn(name + len, rest)];
}

bool schema_knows_field(const char *name)
{
	static const char digits[] = "0123456789";
	static const char capitals[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

	for (const struct schema_type *type = schema_types; type->name; type++)
		if (schema_rank(type, name) != SIZE_MAX)
			return true;
	/* The registers of trace units, and the SPE packets that have only an index. */
	return is_in_family(name, "TRC", capitals) || is_in_family(name, "ETM", capitals) ||
	       is_in_family(name, "ITM", capitals) || is_in_family(name, "STM", capitals) ||
	       streq(name, "MIDR") || is_in_family(name, "counter", digits) ||
	       is_in_family(name, "address", digits);
}

enum hint hint_of_name(const char *name)
{
	const struct schema_field *f = find_field(implied_hints, name);

	return f ? f->hint : HINT_DEC;
}

const char *hint_word(enum hint hint)
{
	static const char words[][8] = { [HINT_NONE] = "dec",
					 [HINT_DEC] = "dec",
					 [HINT_LEVEL] = "level",
					 [HINT_HEX] = "hex",
					 [HINT_TIME] = "time" };

	return words[hint];
}

enum hint hint_from_word(struct value word)
{
	for (enum hint hint = HINT_DEC; hint <= HINT_TIME; hint++)
		if (value_is(word, hint_word(hint)))
			return hint;
	return HINT_NONE;
}

bool schema_holds_bytes(const char *name)
{
	return same_name(name, "data") || same_name(name, "bytes") || same_name(name, "layout");
}

enum json_spelling json_spelling_of(const char *name, enum hint hint)
{
	if (hint == HINT_HEX)
		return JSON_HEX_STRING;
	return hint == HINT_TIME || streq(name, "ts") || streq(name, "global_ts")
		       ? JSON_DECIMAL_STRING
		       : JSON_NUMBER;
}
