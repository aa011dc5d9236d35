/* The binaries of a filter's rows: found by the image options, and by what the stream carries. */
#include "image/symbols/program.h"
#include "stream/context.h"
#include "tool/filter.h"

static int open_programs(struct stage *stage, struct error *err)
{
	stage->programs = programs_new(&opt_images, err);
	return stage->programs ? 0 : -1;
}

static void learn_evidence(struct programs *programs, struct table *t, uint32_t row)
{
	struct evidence e = { .dso = table_get_string(t, "dso", row),
			      .image = table_get_string(t, "image", row) };

	for (enum sampled_op op = 0; op < SAMPLED_OPS; op++) {
		struct value_items offs =
			value_unnest(table_get(t, evidence_fields[op], row), &t->arena);

		for (size_t i = 0; i < offs.count; i++)
			if (offs.at[i].kind == VALUE_UINT)
				VEC_PUSH(&e.places, (struct sampled_place){ offs.at[i].u, op });
	}
	if (e.dso)
		programs_learn_evidence(programs, &e);
	VEC_FREE(&e.places);
}

static int learn(struct programs *programs, struct table *t, struct error *err)
{
	struct sideband s;

	if (streq(t->type, "evidence"))
		for (uint32_t row = 0; row < t->rows; row++)
			learn_evidence(programs, t, row);
	if (!streq(t->type, "map") && !streq(t->type, "memory"))
		return 0;
	for (uint32_t row = 0; row < t->rows; row++)
		if (context_read(t, row, &s, err) || programs_learn(programs, &s, err))
			return -1;
	return 0;
}

static int report(struct stage *stage, struct error *err)
{
	programs_report(stage->programs, &stage->findings);
	return programs_status(stage->programs, err);
}

const struct filter_code filter_programs = { open_programs, programs_next_capture, learn, report,
					     programs_free };
