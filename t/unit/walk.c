/* Walks through long runs of one instruction, against the same walks an instruction at a time. */
#include "cs/flow/walk.h"
#include "tap.h"

enum { BASE = 0x10000, CODE_BYTES = 320 << 10, WALKS = 60 };

static uint8_t code[CODE_BYTES];

/* Zeros, NOP and WFI in A64, a wide and a narrow T32 one, and a branch in each set. */
static const uint32_t words[] = { 0,	      0xd503201f, 0xd503207f, 0x8000f3af,
				  0xbf00bf00, 0x14000001, 0xea000001, 0xe001e001 };

static void fill(uint32_t longest_run)
{
	for (size_t at = 0; at < CODE_BYTES;) {
		uint32_t word = words[tap_below(COUNT_OF(words))];

		for (uint32_t run = 1 + tap_below(longest_run); run-- && at < CODE_BYTES; at += 4)
			memcpy(code + at, &word, sizeof(word));
	}
}

static struct machine *machine_with_code(void)
{
	static const struct image_options options;
	const struct sideband memory = { SIDEBAND_MEMORY,
					 .memory = { "code", CODE_BYTES, 0, code, CODE_BYTES } };
	const struct sideband map = { SIDEBAND_MAP,
				      .map = { -1, -1, BASE, BASE + CODE_BYTES, .dso = "code",
					       .exec = true, .dump = true } };
	struct error err;
	struct machine *machine = machine_new(&options, &err);

	if (!machine || machine_learn(machine, &memory, &err) || machine_learn(machine, &map, &err))
		abort();
	return machine;
}

static bool agrees(struct code_view *view, uint64_t start, enum isa isa, struct walk_goal goal)
{
	struct walk whole = walk_code(view, start, isa, goal), step;
	uint64_t end = start;
	uint32_t insns = 0;

	do {
		step = walk_code(view, end, isa, (struct walk_goal){ .count = 1 });
		if (walk_failed(&step.range) || insns == WALK_MAX)
			break;
		end += step.range.size;
		insns++;
	} while (insns != goal.count && (!goal.until || end < goal.until) &&
		 !(goal.at_waypoint && step.last.waypoint));
	return whole.range.insns == insns && flow_entry_end(&whole.range) == end &&
	       (walk_failed(&whole.range) || whole.last.target == step.last.target);
}

static bool walks_agree(uint32_t longest_run)
{
	struct code_view view;
	bool same = true;

	fill(longest_run);
	code_view_init(&view);
	code_view_reset(&view, machine_with_code());
	for (int i = 0; i < WALKS; i++) {
		uint64_t start = BASE + 4 * tap_below(i % 2 ? 64 : CODE_BYTES / 4);
		const struct walk_goal goals[] = { { .at_waypoint = true },
						   { .until = start + 1 + tap_below(CODE_BYTES) },
						   { .count = 1 + tap_below(WALK_MAX) } };

		same &= agrees(&view, start, (enum isa)(ISA_A64 + tap_below(3)), goals[i % 3]);
	}
	machine_free(view.machine);
	code_view_free(&view);
	return same;
}

int main(void)
{
	tap_ok(walks_agree(3000), "in runs of about a page");
	tap_ok(walks_agree(30000), "in runs of many pages");
	tap_ok(walks_agree(UINT32_MAX), "in one run, up to the limit or the end of the code");
	return tap_finish();
}
