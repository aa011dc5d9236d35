/* armtrace sharing: cache lines that one thread writes and another uses. */
#include "recipes.h"

#include "base/text.h"
#include "tool/messages.h"

/* An atomic that returns a value is reported as a load. */
#define WRITES "op == \"store\" || \"atomic\" in subclass"
/* Each CPU has its own idle task. Without a thread ID a CPU tells nothing, as threads move. */
#define THREAD "tid == 0 ? -1 - cpu : tid"

#define ACCESSES "has(va) && op in (\"load\", \"store\")"

static const char *line;

const struct opt sharing_options[] = {
	OPT_STRING(0, "line", &line, "ADDR", "show who uses which part of this cache line"),
	OPT_END,
};

/* The address may be physical, as in `cache_line`, or virtual, as in `first_va`. */
static void add_one_line(struct plan *plan)
{
	struct table_query query = {
		.keys = "offset=va & 63,data=data_name,tid,sym,line",
		.by_capture = true,
		.must_match = true,
		.aggregates = "loads=count(op == \"load\"),stores=count(" WRITES "),"
			      "latency=sum(lat_total),mean=mean(lat_total),source=mode(source)",
		.order = "offset,tid,-latency",
	};
	uint64_t address;

	if (!text_to_u64(line, &address))
		tool_usage_error("--line takes an address such as 0x4a2040, not '%s'", line);
	query.filter = word_printf(ACCESSES " && 0x%" PRIx64 " in (va & ~63, pa & ~63)",
				   address & ~UINT64_C(63));
	add_table(plan, &query);
}

void recipe_sharing(struct plan *plan, const struct request *r)
{
	static const struct table_query query = {
		.filter = ACCESSES,
		/* A virtual address means something only within its process, unless it is the
		   kernel's. */
		.keys = "cache_line=coalesce(pa,va) & ~63,"
			"process=has(pa) || va >> 63 ? absent : pid",
		.by_capture = true,
		.aggregates = "latency=sum(lat_total),"
			      "loads=count(op == \"load\"),stores=count(" WRITES "),"
			      "threads=distinct(" THREAD "),cpus=distinct(cpu),"
			      "offsets=distinct(va & 63),first_va=min(va),"
			      "data=mode(has(data_sym) && (" WRITES ") ? data_sym : absent),"
			      "writer=mode(" WRITES " ? sym : absent),"
			      "at=mode(" WRITES " ? line : absent),"
			      "member=mode(" WRITES " ? data_name : absent),"
			      "sharing=clashes(access(va & 63, " THREAD ", " WRITES
			      ")) ? \"true\" : \"false\"",
		.having = "stores > 0 && threads > 1",
		.order = "-weighted(lat_total)",
	};

	(void)r;
	if (line)
		add_one_line(plan);
	else
		add_table(plan, &query);
}
