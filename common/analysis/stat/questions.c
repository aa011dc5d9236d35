#include "analysis/stat/questions.h"

#include "base/mem.h"

const struct table_query question_top_samples = {
	.keys = "sym,dso",
	.aggregates = "samples=count,percent=share,latency=sum(lat_total)",
	.order = "-percent",
};

const struct table_query question_top_latency = {
	.keys = "sym,dso",
	.aggregates = "latency=sum(lat_total),percent=share(weighted(lat_total)),samples=count",
	.order = "-percent",
};

#define PERCENT_WITH(name, event) \
	"," name "=100.0 * weighted(\"" event "\" in events) / weighted(1)"

/* clang-format off */
const struct table_query question_summary = {
	.keys = "op,source",
	.aggregates = "samples=count,wait=share(weighted(lat_total)),mean=mean(lat_total),"
		      "p99=p99(lat_total)"
		      PERCENT_WITH("l1_miss", "l1d-refill")
		      PERCENT_WITH("llc_miss", "llc-refill")
		      PERCENT_WITH("tlb_miss", "tlb-refill")
		      PERCENT_WITH("mispred", "mispred"),
	.order = "op,-weighted(lat_total)",
};
/* clang-format on */

const struct table_query question_mem = {
	.filter = "op == \"load\"",
	.keys = "sym,line,source",
	.aggregates = "latency=sum(lat_total),percent=share(weighted(lat_total)),loads=count,"
		      "mean=mean(lat_total),p99=p99(lat_total)",
	.order = "-weighted(lat_total)",
};

#define MISSED "\"tlb-refill\" in events"

const struct table_query question_tlb = {
	.filter = "has(va)",
	.keys = "page=va & ~4095,process=va >> 63 ? absent : pid",
	.by_capture = true,
	.aggregates = "misses=count(" MISSED "),samples=count,"
		      "latency=sum(" MISSED " ? lat_xlat : absent),"
		      "percent=share(weighted(" MISSED " ? coalesce(lat_xlat, 1) : 0)),"
		      "data=mode(data_sym),user=mode(" MISSED " ? sym : absent)",
	.having = "misses > 0",
	.order = "-percent",
};

const struct table_query question_branches = {
	.filter = "op == \"branch\"",
	.keys = "sym,line,dso,off",
	.aggregates = "mispredicted=count(\"mispred\" in events),samples=count,"
		      "percent=100.0 * weighted(\"mispred\" in events) / weighted(1)",
	.order = "-weighted(\"mispred\" in events)",
	.having = "mispredicted > 0",
};

/* An atomic that returns a value is reported as a load. */
#define WRITES "op == \"store\" || \"atomic\" in subclass"
/* Each CPU has its own idle task. Without a thread ID a CPU tells nothing, as threads move. */
#define THREAD "tid == 0 ? -1 - cpu : tid"
#define ACCESSES "has(va) && op in (\"load\", \"store\")"

const struct table_query question_sharing = {
	.filter = ACCESSES,
	/* A virtual address means something only within its process, unless it is the kernel's. */
	.keys = "cache_line=coalesce(pa,va) & ~63,process=has(pa) || va >> 63 ? absent : pid",
	.by_capture = true,
	.aggregates =
		"latency=sum(lat_total),"
		"loads=count(op == \"load\"),stores=count(" WRITES "),"
		"threads=distinct(" THREAD "),cpus=distinct(cpu),"
		"offsets=distinct(va & 63),first_va=min(va),"
		"data=mode(has(data_sym) && (" WRITES ") ? data_sym : absent),"
		"writer=mode(" WRITES " ? sym : absent),"
		"at=mode(" WRITES " ? line : absent),"
		"member=mode(" WRITES " ? data_name : absent),"
		"sharing=clashes(access(va & 63, " THREAD ", " WRITES ")) ? \"true\" : \"false\"",
	.having = "stores > 0 && threads > 1",
	.order = "-weighted(lat_total)",
};

const struct table_query question_sharing_line = {
	.keys = "offset=va & 63,data=data_name,tid,sym,line",
	.by_capture = true,
	.must_match = true,
	.aggregates = "loads=count(op == \"load\"),stores=count(" WRITES "),"
		      "latency=sum(lat_total),mean=mean(lat_total),source=mode(source)",
	.order = "offset,tid,-latency",
};

/* The address may be physical, as in `cache_line`, or virtual, as in `first_va`. */
char *question_line_filter(uint64_t address)
{
	return xasprintf(ACCESSES " && 0x%" PRIx64 " in (va & ~63, pa & ~63)",
			 address & ~UINT64_C(63));
}

const struct table_query question_top_pc_samples = {
	.filter = PC_SAMPLES,
	.must_match = true,
	.keys = SAMPLED_FUNCTION ",dso",
	.aggregates = "samples=count,percent=share",
};

/* DWT and ETM may tell of the same exceptions, each under its own ID. */
const struct table_query question_interrupts = {
	.keys = "name,number,id,clock",
	.by_capture = true,
	.aggregates =
		"count,own=sum(self),total=sum(duration),longest=max(duration),nesting=max(depth)",
	.order = "-coalesce(own,0),-count",
};
