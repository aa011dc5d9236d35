#include "cs/itm/dwt.h"

bool dwt_access_join(struct dwt_access *a, const struct itm_packet *k)
{
	unsigned comparator = k->source / 2 % DWT_COMPARATORS;
	struct itm_packet *slot = k->source >= DWT_DATA_VALUE ? &a->value
				  : k->source % 2	      ? &a->address
							      : &a->pc;

	/* The value comes last. */
	if (slot->len || a->value.len ||
	    ((a->pc.len || a->address.len) && comparator != a->comparator))
		return false;
	a->comparator = comparator;
	*slot = *k;
	return true;
}

static unsigned payload_bits(const struct itm_packet *k)
{
	return 8 * ((unsigned)k->len - 1);
}

/* A short packet leaves out the high bits that its address shares with the comparator's. */
static uint64_t complete(const struct itm_packet *k, uint64_t watched)
{
	return watched >> payload_bits(k) << payload_bits(k) | k->value;
}

static void describe_variable(const struct decode_config *config, const struct dwt_access *a,
			      struct value *details)
{
	const struct dwt_watch *watch = &config->probe.watches[a->comparator];
	uint64_t address = a->address.len ? complete(&a->address, watch->address) : watch->address;

	if (!a->address.len && !watch->known)
		return;
	struct machine_variable v = machine_locate_variable(
		config->machine, address, watch->known ? 32 : payload_bits(&a->address));

	details[DETAIL_DATA_ADDRESS] = value_uint(address);
	if (!v.binary)
		return;
	details[DETAIL_DATA_DSO] = value_string(v.binary->dso);
	details[DETAIL_DATA_IMAGE] = value_string(v.binary->image);
	details[DETAIL_DATA_OFF] = value_uint(v.off);
}

void dwt_add_access(struct flow *f, const struct decode_config *config, const struct dwt_access *a,
		    struct value details[DETAIL_COUNT])
{
	const struct dwt_watch *watch = &config->probe.watches[a->comparator];
	uint64_t pc = UNKNOWN;

	/* In Armv8-M, one odd byte in place of the PC says only that the comparator matched. */
	if (a->pc.len == 5 || (a->pc.len && watch->known && !(a->pc.len == 2 && a->pc.value & 1)))
		pc = complete(&a->pc, watch->address);
	details[DETAIL_NUMBER] = value_uint(a->comparator);
	if (a->value.len) {
		details[DETAIL_ACCESS] = value_string(a->value.source % 2 ? "write" : "read");
		details[DETAIL_VALUE] = value_uint(a->value.value);
		details[DETAIL_SIZE] = value_uint(payload_bits(&a->value));
	}
	describe_variable(config, a, details);
	flow_event_at(f, CS_ROW_WATCH, pc, details);
}

static void add_counters(struct flow *f, const struct itm_packet *k, struct value *details)
{
	static const char *const names[2][8] = {
		{ "cpi", "exception", "sleep", "load-store", "folded", "cycle" },
		{ "pmu0", "pmu1", "pmu2", "pmu3", "pmu4", "pmu5", "pmu6", "pmu7" },
	};

	for (unsigned bit = 0; bit < COUNT_OF(*names); bit++)
		if (k->value >> bit & 1) {
			details[DETAIL_NAME] = value_string(names[k->source != DWT_COUNTER][bit]);
			flow_event(f, CS_ROW_COUNTER, details);
		}
}

static void add_exception(struct flow *f, uint64_t payload, struct value *details)
{
	static const enum cs_row_kind kinds[] = { CS_ROW_EXCEPTION, CS_ROW_EXCEPTION_EXIT,
						  CS_ROW_EXCEPTION_RESUME };
	unsigned number = (unsigned)bits(payload, 8, 0);

	details[DETAIL_NUMBER] = value_uint(number);
	details[DETAIL_NAME] = value_string(cs_vector_name(number));
	flow_event(f, kinds[bits(payload, 13, 12) - 1], details);
}

static void add_pc_sample(struct flow *f, const struct itm_packet *k, struct value *details)
{
	bool has_pc = payload_bits(k) == 32;

	if (!has_pc && !k->value)
		details[DETAIL_SLEEP] = value_bool(true);
	flow_event_at(f, CS_ROW_PC_SAMPLE, has_pc ? k->value : UNKNOWN, details);
}

void dwt_add_row(struct flow *f, const struct itm_packet *k, struct value details[DETAIL_COUNT])
{
	if (k->source == DWT_EXCEPTION)
		add_exception(f, k->value, details);
	else if (k->source == DWT_PC_SAMPLE)
		add_pc_sample(f, k, details);
	else
		add_counters(f, k, details);
}
