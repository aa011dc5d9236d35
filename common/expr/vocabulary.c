/* The decoders lie in a higher layer, so their names are repeated here. A test compares them. */
#include "expr/vocabulary.h"

#include "table/schema.h"

#include <ctype.h>

static const char finding_codes[] =
#define FINDING(name, code, severity, advice) code " "
#include "base/findings.def"
	"found carried";

/* clang-format off */
#define ALIASES(...) .aliases = (const char *const[][2]){ __VA_ARGS__, { NULL, NULL } }
#define TEN_BITS(n) " bit" #n "0 bit" #n "1 bit" #n "2 bit" #n "3 bit" #n "4 bit" #n "5 bit" #n "6 " \
	"bit" #n "7 bit" #n "8 bit" #n "9"
#define PERF_L3 "l3 l3-hitm system-cache local-cluster peer-cluster peer-cluster-hitm"

static const struct vocabulary vocabularies[] = {
	{ "op", "load store branch other",
	  ALIASES({ "ld", "load" }, { "st", "store" }, { "b", "branch" }) },
	{ "subclass",
	  "cond-select ase fp sve sme predicated gp-reg simd-fp unspec-reg mte-tag memcpy memset "
	  "nv-sysreg atomic exclusive acquire-release gather-scatter gcs common conditional "
	  "indirect call return jump",
	  ALIASES({ "at", "atomic" }, { "excl", "exclusive" }, { "ar", "acquire-release" },
		  { "pred", "predicated" }, { "sg", "gather-scatter" }, { "comm", "common" },
		  { "cond", "conditional" }, { "ind", "indirect" }, { "cr-bl", "call" },
		  { "cr-ret", "return" }, { "cr-non-bl-ret", "jump" }) },
	{ "events",
	  "exception-gen retired l1d-access l1d-refill tlb-access tlb-refill not-taken mispred "
	  "llc-access llc-refill remote-access alignment late-prefetch txn sve-partial-pred "
	  "sve-empty-pred l2d-access l2d-miss hitm lfb snooped streaming-sve smcu",
	  ALIASES({ "l1d-miss", "l1d-refill" }, { "llc-miss", "llc-refill" },
		  { "tlb-miss", "tlb-refill" }, { "tlb-walk", "tlb-refill" },
		  { "l2d-refill", "l2d-miss" }, { "branch-miss", "mispred" },
		  { "branch-misses", "mispred" }, { "mispredicted", "mispred" }),
	  .numbered = "bit12 bit13 bit14 bit15 bit26 bit27 bit28 bit29" TEN_BITS(3) TEN_BITS(4)
		      TEN_BITS(5) " bit60 bit61 bit62 bit63" },
	{ "source",
	  "l1d l2 l2-hitm l3 l3-hitm peer-core peer-core-hitm local-cluster system-cache "
	  "peer-cluster peer-cluster-hitm remote remote-hitm dram remote-dram device "
	  "chip-cache-or-device",
	  ALIASES({ "l1", "l1d" }, { "l1-hit", "l1d" },
		  { "l2-hit", "l2 l2-hitm peer-core peer-core-hitm" },
		  { "l3", PERF_L3 }, { "l3-hit", PERF_L3 }, { "sys-cache", "system-cache" },
		  { "ram", "dram" }, { "ram-hit", "dram" }, { "local-ram", "dram" },
		  { "local-ram-hit", "dram" }, { "remote-ram", "remote-dram" },
		  { "remote-ram-hit", "remote-dram" },
		  { "remote-any-cache-hit", "remote remote-hitm" }),
	  .has_numbers = true },
	{ "kind",
	  "range arrival exception gap trace-on q event instrumentation stimulus transaction-start "
	  "transaction-commit transaction-fail pc-sample exception-exit exception-resume watch counter block edge loop mispredict not-taken sample",
	  .is_open = false },
	{ "branch", "jump conditional call return indirect exception-return",
	  ALIASES({ "jmp", "jump" }, { "jcc", "conditional" }, { "ret", "return" },
		  { "iret", "exception-return" }, { "eret", "exception-return" }) },
	{ "isa", "a64 a32 t32",
	  ALIASES({ "aarch64", "a64" }, { "arm64", "a64" }, { "thumb", "t32" }) },
	{ "reason code lost state", finding_codes, .is_open = false },
	{ "via", "call tail-call inline exception signal unseen", .is_open = false },
	{ "until", "return tail-call unwind gap end", .is_open = false },
	{ "access", "read write", .is_open = false },
	{ "delayed", "timestamp packet both", .is_open = false },
	{ "clock", "insns cycles ticks ns", .is_open = false },
	{ "severity", "note skew loss stop", .is_open = false },
	{ "event", "comm exec fork exit", .is_open = false },
	{ "protocol", "etm3 ptm etm4 ete stm itm spe unknown framing",
	  ALIASES({ "etmv3", "etm3" }, { "etmv4", "etm4" }) },
	{ "profile", "A R M", .is_open = false },
	{ "format", "perf.data perf-pipe simpleperf snapshot raw", .is_open = false },
	{ "trace", "coresight spe", .is_open = false },
	{ "type row_type",
	  "capture unit hwid task map switch memory evidence shard finding chunk packet flow spe "
	  "insn call function interrupt stack stat partial profile source binary", .is_open = true },
	{ "name",
	  "reset debug-halt call trap system-error instruction-debug data-debug alignment "
	  "instruction-fault data-fault irq fiq smc hyp undefined NMI HardFault MemManage BusFault "
	  "UsageFault SecureFault SVCall DebugMonitor PendSV SysTick", .is_open = true },
};
/* clang-format on */

struct value vocabulary_next(const char **list)
{
	const char *word = *list ? *list + strspn(*list, " ") : "";
	size_t len = strcspn(word, " ");

	*list = word + len;
	return len ? (struct value){ VALUE_STR, (uint32_t)len, .s = word } : value_absent();
}

static bool lists(const char *list, struct value text)
{
	for (struct value word; (word = vocabulary_next(&list)).kind != VALUE_ABSENT;)
		if (value_same(word, text))
			return true;
	return false;
}

const struct vocabulary *vocabulary_of(const char *field)
{
	struct value name = value_string(field);

	for (size_t i = 0; i < COUNT_OF(vocabularies); i++)
		if (lists(vocabularies[i].fields, name))
			return &vocabularies[i];
	return NULL;
}

bool vocabulary_has(const struct vocabulary *v, struct value text)
{
	return lists(v->words, text) || lists(v->numbered, text);
}

static int fold(char c)
{
	return c == '_' || c == ' ' ? '-' : tolower((uint8_t)c);
}

static bool alike(struct value a, struct value b)
{
	for (size_t i = 0; a.len == b.len && i < a.len; i++)
		if (fold(a.s[i]) != fold(b.s[i]))
			return false;
	return a.len == b.len;
}

struct value vocabulary_respell(const struct vocabulary *v, struct value text)
{
	const char *list = v->words;
	struct value word;

	do
		word = vocabulary_next(&list);
	while (word.kind != VALUE_ABSENT && !alike(word, text));
	return word;
}

const char *vocabulary_alias(const struct vocabulary *v, struct value text)
{
	for (size_t i = 0; v->aliases && v->aliases[i][0]; i++)
		if (alike(value_string(v->aliases[i][0]), text))
			return v->aliases[i][1];
	return NULL;
}

/* Two for each edit. A text that is part of the name, or holds it, is always near. */
static size_t distance(const char *text, struct value name)
{
	char *word = xmemdup(name.s, name.len);
	bool within = MIN(strlen(text), name.len) > 2 &&
		      (strcasestr(word, text) || strcasestr(text, word));
	size_t edits = misspelling_edits(text, word);

	free(word);
	return within && edits > 1 ? 3 : 2 * MIN(edits, SIZE_MAX / 2);
}

struct value vocabulary_nearest(const struct vocabulary *v, const char *text)
{
	struct value nearest = value_absent();
	const char *list = v->words;
	size_t least = 2 * MAX(strlen(text) / 3, 2) + 1;

	for (struct value word; (word = vocabulary_next(&list)).kind != VALUE_ABSENT;) {
		if (distance(text, word) < least) {
			least = distance(text, word);
			nearest = word;
		}
	}
	for (size_t i = 0; v->aliases && v->aliases[i][0]; i++) {
		size_t own = distance(text, value_string(v->aliases[i][0]));

		/* Any short text is near a short alias. */
		if (own < least && own < strlen(v->aliases[i][0])) {
			least = own;
			list = v->aliases[i][1];
			nearest = vocabulary_next(&list);
		}
	}
	return nearest;
}
