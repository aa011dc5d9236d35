/* Advice for trace from a debug probe, whose user has no perf to give options to. */
#include "base/finding.h"

static const struct {
	const struct finding_kind *kind;
	const char *advice;
} for_probes[] = {
	{ &FINDING_UNFINISHED, "The copy is short. Save it again." },
	{ &FINDING_BUFFER_WRAP, "Use a larger buffer, or trace less." },
	{ &FINDING_ONLY_PADDING,
	  "Check that the target enables the trace unit and its port. If the framing was given, try --raw alone." },
	{ &FINDING_UNKNOWN_ID,
	  "Name the unit that has this ID, as in --unit 1:itm or --unit 2:cortex-m4; cs-idmap --list shows the names." },
	{ &FINDING_OVERFLOW,
	  "Run the trace port faster, or send less: fewer PC samples, timestamps, cycle counts or writes." },
	{ &FINDING_NO_SYNC,
	  "Check the framing (--raw), the unit and the port's speed. If ETM trace starts with a whole packet, say so with --start=ADDRESS." },
	{ &FINDING_NO_TIME, "For times, enable timestamps in the trace unit." },
	{ &FINDING_TIME_FOREIGN, "For seconds, give their rate with --clock." },
	{ &FINDING_UNMAPPED,
	  "Pass the code that lies there with --image: an ELF, HEX or S-record file, or FILE@ADDR." },
};

void findings_advise_for_probe(struct findings *set)
{
	VEC_EACH(f, &set->list)
		for (size_t i = 0; i < COUNT_OF(for_probes); i++)
			if (f->advice && streq(f->code, for_probes[i].kind->code) &&
			    streq(f->advice, for_probes[i].kind->advice)) {
				free(f->advice);
				f->advice = xstrdup(for_probes[i].advice);
			}
}
