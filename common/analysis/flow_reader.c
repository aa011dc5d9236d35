#include "analysis/flow_reader.h"

enum { START, END, INSNS, TARGET, OFF, TAKEN, KIND, BRANCH, ISA, DSO, BUILD_ID, IMAGE };

static uint64_t kind_named(void *unused, struct value kind)
{
	(void)unused;
	if (value_is(kind, "range"))
		return BLOCK_PLAIN;
	if (value_is(kind, "q"))
		return BLOCK_UNKNOWN_PATH;
	if (value_is(kind, "exception"))
		return BLOCK_EXCEPTION;
	if (value_is(kind, "gap"))
		return BLOCK_GAP;
	return value_is(kind, "trace-on") ? BLOCK_PAUSE : BLOCK_IGNORED;
}

static uint64_t branch_named(void *unused, struct value branch)
{
	(void)unused;
	if (value_is(branch, "call"))
		return BLOCK_CALL;
	if (value_is(branch, "return"))
		return BLOCK_RETURN;
	if (value_is(branch, "indirect"))
		return BLOCK_INDIRECT;
	return value_is(branch, "exception-return") ? BLOCK_ERET : BLOCK_PLAIN;
}

static uint64_t is_thumb(void *unused, struct value isa)
{
	(void)unused;
	return value_is(isa, "t32");
}

void rows_open(struct rows *r, struct table *t, struct keyset *strings)
{
	static const struct column_request requests[ROW_FIELDS] = {
		[START] = { "start", NULL },
		[END] = { "end", NULL },
		[INSNS] = { "insns", NULL },
		[TARGET] = { "target", NULL },
		[OFF] = { "off", NULL },
		[TAKEN] = { "taken", NULL },
		[KIND] = { "kind", kind_named },
		[BRANCH] = { "branch", branch_named },
		[ISA] = { "isa", is_thumb },
		[DSO] = { "dso", column_convert_text },
		[BUILD_ID] = { "build_id", column_convert_text },
		[IMAGE] = { "image", column_convert_text },
	};

	r->groups = column_reader_open(r->of, t, requests, ROW_FIELDS, strings);
}

/* Any row but a range with known ends. */
static struct row rare_row(const struct column_reader *of, uint32_t k)
{
	uint64_t kind = of[KIND].at[k], insns = of[INSNS].at[k];
	struct row row = rows_blank(BLOCK_IGNORED);

	if (kind <= BLOCK_UNKNOWN_PATH) {
		kind = BLOCK_UNKNOWN_PATH;
		row.insns = insns == UNKNOWN ? 0 : insns;
	} else if (kind == BLOCK_EXCEPTION) {
		row.end = of[TARGET].at[k];
	}
	row.kind = (uint8_t)MIN(kind, BLOCK_IGNORED);
	return row;
}

void rows_read(struct rows *r, uint32_t first, uint32_t count, struct row *restrict rows,
	       uint64_t *restrict next)
{
	const struct column_reader *of = r->of;

	for (int field = 0; field < ROW_FIELDS; field++)
		column_reader_read(&r->of[field], &r->groups, first, count);
	for (uint32_t k = 0; k < count; k++) {
		if (UNLIKELY(of[KIND].at[k] != BLOCK_PLAIN || of[START].at[k] == UNKNOWN ||
			     of[END].at[k] == UNKNOWN)) {
			rows[k] = rare_row(of, k);
			next[k] = UNKNOWN;
			continue;
		}
		/* Whether a branch is taken is a toss-up, so this is arithmetic. */
		uint64_t branch = of[BRANCH].at[k], is_branch = branch != UNKNOWN;
		uint64_t taken = -(uint64_t)((of[TAKEN].at[k] != 0) &
					     (is_branch | (of[TAKEN].at[k] != UNKNOWN)));

		next[k] = (of[TARGET].at[k] & taken) | (of[END].at[k] & ~taken);
		rows[k] = (struct row){
			.start = of[START].at[k],
			.end = of[END].at[k],
			.off = of[OFF].at[k],
			.insns = of[INSNS].at[k] == UNKNOWN ? 0 : of[INSNS].at[k],
			.dso = (uint32_t)of[DSO].at[k],
			.build_id = (uint32_t)of[BUILD_ID].at[k],
			.image = (uint32_t)of[IMAGE].at[k],
			.kind = (uint8_t)(branch & taken & -is_branch),
			.is_thumb = of[ISA].at[k] == 1,
		};
	}
}
