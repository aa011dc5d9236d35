/* The AUXTRACE_INFO record: which kind of trace this is, and the unit on each CPU. */
#include "capture/perf/internal.h"

enum {
	KIND_CORESIGHT = 3,
	KIND_SPE = 4,
	CORESIGHT_VERSION = 2,
	SPE_VERSION = 2,
	SIMPLEPERF_VERSION = 1
};

#define SPE_CPU_MAGIC UINT64_C(0x1010101010101010)

/* A CPU's block of parameters. After the registers comes the source of timestamps. */
static const struct block_kind {
	uint64_t magic;
	const char *protocol;
	size_t count;
	const char *registers[8];
} block_kinds[] = {
	{ 0x3030303030303030, "etm3", 4, { "ETMCR", "ETMTRACEIDR", "ETMCCER", "ETMIDR" } },
	{ 0x4040404040404040,
	  "etm4",
	  7,
	  { "TRCCONFIGR", "TRCTRACEIDR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8",
	    "TRCAUTHSTATUS" } },
	{ 0x5050505050505050,
	  "ete",
	  8,
	  { "TRCCONFIGR", "TRCTRACEIDR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8",
	    "TRCAUTHSTATUS", "TRCDEVARCH" } },
};

static struct cursor take_words(struct cursor *c, uint64_t count)
{
	return cursor_slice(c, count > UINT32_MAX ? UINT64_MAX : 8 * count);
}

static int check_block(const struct cursor *c, uint64_t cpu, uint64_t offset, struct error *err)
{
	if (c->overrun)
		return error_set(err,
				 "the AUXTRACE_INFO record at byte %" PRIu64
				 " is too short for the CPUs that it lists",
				 offset);
	if (cpu >= CAPTURE_CPUS_MAX)
		return error_set(err,
				 "the AUXTRACE_INFO record at byte %" PRIu64 " names CPU %" PRIu64
				 "; the limit is %d",
				 offset, cpu, CAPTURE_CPUS_MAX - 1);
	return 0;
}

static void add_coresight_unit(struct capture_reader *r, const struct block_kind *kind, int32_t cpu,
			       struct cursor words)
{
	struct capture_register *regs =
		ARENA_ARRAY(&r->arena, struct capture_register, kind->count);
	struct capture_unit unit = {
		cpu, -1, kind->protocol, .buffer = -1, .ts_source = -1, .registers = regs
	};

	for (size_t i = 0; i < kind->count && words.left; i++)
		regs[unit.register_count++] =
			(struct capture_register){ kind->registers[i], cursor_u64(&words) };
	if (unit.register_count > 1)
		unit.id = (int32_t)(regs[1].value & 0x7f);
	if (streq(kind->protocol, "etm3")) {
		if (unit.register_count > 3 && bits(regs[3].value, 9, 8) == 3)
			unit.protocol = "ptm";
	} else if (words.left) {
		unit.ts_source = (int32_t)cursor_u64(&words);
	}
	VEC_PUSH(&r->units, unit);
}

static int learn_coresight(struct perf_meta *m, struct cursor c, uint64_t offset, struct error *err)
{
	struct capture_reader *r = m->reader;
	uint64_t version = cursor_u64(&c);
	uint32_t cpus = cursor_u32(&c);

	m->pmu_type = cursor_u32(&c);
	r->info.snapshot_mode = cursor_u64(&c);
	if (version > CORESIGHT_VERSION)
		return CAPTURE_REFUSE(r, FINDING_NEWER_FORMAT, offset, err,
				      "The CoreSight header has version %" PRIu64
				      "; the newest known is %d.",
				      version, CORESIGHT_VERSION);
	for (; cpus; cpus--) {
		uint64_t magic = cursor_u64(&c), cpu = cursor_u64(&c);
		const struct block_kind *kind = NULL;

		for (size_t i = 0; i < COUNT_OF(block_kinds); i++)
			if (block_kinds[i].magic == magic)
				kind = &block_kinds[i];
		if (!kind && c.overrun)
			break;
		if (!kind)
			return CAPTURE_REFUSE(r, FINDING_NEWER_FORMAT, offset, err,
					      "The block of CPU %" PRIu64 " has the magic %#" PRIx64
					      "; the newest known is ETE's, 0x5050505050505050.",
					      cpu, magic);
		struct cursor words = take_words(&c, version ? cursor_u64(&c) : kind->count);

		if (check_block(&c, cpu, offset, err))
			return -1;
		add_coresight_unit(r, kind, (int32_t)cpu, words);
	}
	return check_block(&c, 0, offset, err);
}

/* A `midr` of 0 is unknown. */
static void add_spe_unit(struct capture_reader *r, int32_t cpu, uint64_t midr)
{
	struct capture_register *reg = ARENA_ARRAY(&r->arena, struct capture_register, 1);

	*reg = (struct capture_register){ "MIDR", midr };
	VEC_PUSH(&r->units, (struct capture_unit){ cpu, -1, "spe", .buffer = -1, .ts_source = -1,
						   .registers = reg, .register_count = !!midr });
}

/* For a list such as "0-3,8". */
static void add_spe_units(struct capture_reader *r, const char *cpus, uint64_t midr)
{
	unsigned long next = 0;

	for (char *end; *cpus; cpus = end + (*end == ',')) {
		unsigned long first = strtoul(cpus, &end, 10);

		if (end == cpus)
			return;
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (next = MAX(next, first); next <= last && next < CAPTURE_CPUS_MAX; next++)
			add_spe_unit(r, (int32_t)next, midr);
	}
}

/* Whether a CPU that the first SPE PMU does not cover was sampled by another. */
static bool has_other_pmu(const struct perf_aux *a, int32_t cpu, bool several_pmus)
{
	const struct capture_info *info = &a->reader->info;

	/* A thread's buffer is filled wherever one of the events can run. */
	if (info->per_thread)
		return several_pmus;
	return !info->buffer_count || perf_aux_has_cpu(a, cpu);
}

void perf_units_add_spe(const struct perf_aux *a)
{
	const struct perf_meta *m = a->meta;
	struct capture_reader *r = a->reader;
	bool several_pmus = false;

	for (uint32_t i = 0; i < m->events.len && keyset_count(&m->spe_pmus) != 1; i++)
		several_pmus |=
			perf_meta_is_trace_event(m, i) && m->events.at[i].type != m->pmu_type;
	VEC_EACH(c, &m->spe_cpus)
		if (c->in_first_pmu || has_other_pmu(a, c->cpu, several_pmus))
			add_spe_unit(r, c->cpu, c->midr);
	if (r->units.len)
		return;
	/* Old metadata lists no CPUs, and the CPUID feature is the first online CPU's MIDR. */
	bool mixed = keyset_count(&m->core_pmus) > 1 || keyset_count(&m->spe_pmus) > 1;

	if (mixed && m->midr)
		add_spe_units(r, m->like_first ? m->like_first : "0", m->midr);
	add_spe_unit(r, -1, mixed ? 0 : m->midr);
}

/*
 * simpleperf's head is the one that it has for CoreSight. No document gives the words of a CPU's
 * block, so they are believed only if they look like a magic, a CPU and a MIDR.
 */
static void learn_simpleperf_spe(struct perf_meta *m, struct cursor c)
{
	uint32_t cpus = cursor_u32(&c);

	m->pmu_type = cursor_u32(&c);
	cursor_u64(&c);
	for (size_t size = cpus ? c.left / cpus : 0; cpus; cpus--) {
		struct cursor block = cursor_slice(&c, size);

		cursor_u64(&block);
		uint64_t cpu = cursor_u64(&block), midr = cursor_u64(&block);

		if (block.overrun || cpu >= CAPTURE_CPUS_MAX || midr > UINT32_MAX ||
		    (midr && bits(midr, 19, 16) != 0xf) ||
		    (m->spe_cpus.len && (int32_t)cpu <= m->spe_cpus.at[m->spe_cpus.len - 1].cpu)) {
			m->spe_cpus.len = 0;
			return;
		}
		VEC_PUSH(&m->spe_cpus, (struct perf_spe_cpu){ (int32_t)cpu, midr, false });
	}
}

static int learn_spe(struct perf_meta *m, struct cursor c, uint64_t offset, struct error *err)
{
	struct capture_reader *r = m->reader;

	/* The first form has no version field, and is known by its size. */
	if (c.left <= 16) {
		m->pmu_type = (uint32_t)cursor_u64(&c);
		return 0;
	}
	uint64_t version = cursor_u64(&c);

	if (version == SIMPLEPERF_VERSION) {
		learn_simpleperf_spe(m, c);
		return 0;
	}
	uint64_t header_words = cursor_u64(&c);

	m->pmu_type = (uint32_t)cursor_u64(&c);
	uint64_t cpus = cursor_u64(&c);

	/* It counts its own words, so a later form that keeps the blocks can be read. */
	take_words(&c, MAX(header_words, 4) - 4);
	for (; cpus; cpus--) {
		uint64_t magic = cursor_u64(&c), cpu = cursor_u64(&c);
		struct cursor words = take_words(&c, cursor_u64(&c));

		if (magic != SPE_CPU_MAGIC && (magic || version > SPE_VERSION))
			return CAPTURE_REFUSE(r, FINDING_NEWER_FORMAT, offset, err,
					      "The SPE metadata has version %" PRIu64
					      " and the CPU magic %#" PRIx64
					      "; the newest known are %d and %#" PRIx64 ".",
					      version, magic, SPE_VERSION, SPE_CPU_MAGIC);
		if (check_block(&c, cpu, offset, err))
			return -1;
		uint64_t midr = cursor_u64(&words);

		VEC_PUSH(&m->spe_cpus, (struct perf_spe_cpu){ (int32_t)cpu, midr,
							      cursor_u64(&words) != UINT64_MAX });
	}
	return 0;
}

int perf_units_learn(struct perf_meta *m, const struct perf_record *info, struct error *err)
{
	static const char *const others[] = {
		[1] = "Intel PT",
		[2] = "Intel BTS",
		[5] = "s390 CPU-MF sampling",
		[6] = "HiSilicon PCIe trace",
	};
	struct cursor c = info->body;
	uint32_t kind = cursor_u32(&c);

	cursor_u32(&c);
	m->has_info = true;
	m->reader->info.trace = kind == KIND_SPE ? CAPTURE_SPE : CAPTURE_CORESIGHT;
	if (kind == KIND_CORESIGHT)
		return learn_coresight(m, c, info->offset, err);
	if (kind == KIND_SPE)
		return learn_spe(m, c, info->offset, err);
	return CAPTURE_REFUSE(m->reader, FINDING_OTHER_TRACE, info->offset, err,
			      "This is %s (AUXTRACE type %" PRIu32 "), not CoreSight or SPE.",
			      kind < COUNT_OF(others) && others[kind] ? others[kind]
								      : "another kind of trace",
			      kind);
}
