/* Expressions know every name that the decoders write. */
#include "expr/vocabulary.h"

#include "analysis/calls/calls.h"
#include "base/finding.h"
#include "base/insn.h"
#include "spe/core.h"
#include "spe/packet.h"
#include "table/schema.h"

#include "tap.h"

static bool all_known = true;

static void expect(const char *field, const char *name)
{
	if (!name || vocabulary_has(vocabulary_of(field), value_string(name)))
		return;
	fprintf(stderr, "# %s lacks %s\n", field, name);
	all_known = false;
}

static void expect_spe(void)
{
	static const char *const cores[] = { "neoverse-n1", "ampereone", "hip12" };

	for (size_t i = 0; i < COUNT_OF(cores); i++) {
		for (unsigned n = 0; n < 64; n++) {
			const char *event = spe_event_name(spe_core_named(cores[i]), n);
			char *numbered = xasprintf("bit%u", n);

			expect("events", event ? event : numbered);
			expect("source", spe_source_name(spe_core_named(cores[i]), n));
			free(numbered);
		}
	}
	for (unsigned n = 0; n < 4 << 8; n++) {
		struct spe_operation o = spe_operation(n >> 8, (uint8_t)n);

		expect("op", o.op);
		for (unsigned i = 0; i < o.word_count; i++)
			expect("subclass", o.words[i].name);
	}
}

int main(void)
{
	expect_spe();
	for (unsigned i = 0; i <= ISA_T32; i++)
		expect("isa", insn_isa_names[i]);
	for (unsigned i = 0; i <= BRANCH_EXCEPTION_RETURN; i++)
		expect("branch", insn_branch_names[i]);
	for (unsigned i = 0; i <= CALL_VIA_UNSEEN; i++)
		expect("via", call_via_names[i]);
	for (unsigned i = 0; i <= CALL_UNTIL_END; i++)
		expect("until", call_until_names[i]);
	for (unsigned i = 0; i <= CALL_CLOCK_NS; i++)
		expect("clock", call_clock_names[i]);
	for (enum severity i = 0; i <= SEVERITY_STOP; i++)
		expect("severity", severity_name(i));
	for (const struct schema_type *type = schema_types; type->name; type++)
		expect("type", type->name);
#define PROTOCOL(NAME, name, ...) expect("protocol", name);
#include "cs/protocols.def"
	tap_ok(all_known, "no name is missing");
	return tap_finish();
}
