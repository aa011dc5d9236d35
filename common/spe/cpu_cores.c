/* Which core each CPU is: as the user says, or else by its MIDR. */
#include "spe/decoder.h"

uint64_t midr_of_unit(const struct capture_unit *unit)
{
	for (size_t i = 0; i < unit->register_count; i++)
		if (streq(unit->registers[i].name, "MIDR"))
			return unit->registers[i].value;
	return UNKNOWN;
}

static const struct spe_core *named_core(const struct spe_options *options, int32_t cpu)
{
	const struct spe_core *own = NULL, *general = NULL;

	VEC_EACH(named, &options->cores) {
		if (named->cpu < 0)
			general = named->core;
		else if (named->cpu == cpu)
			own = named->core;
	}
	return own ? own : general;
}

static const struct spe_core *core_of_unit(const struct spe_decoder *d,
					   const struct capture_unit *unit)
{
	const struct spe_core *named = named_core(d->options, unit->cpu);

	return named ? named : spe_core_of_midr(midr_of_unit(unit));
}

/* A thread's buffer may have been filled on any CPU, so all must use the same codes. */
static const struct spe_core *common_core(const struct spe_decoder *d)
{
	const struct spe_core *first = NULL;

	for (size_t i = 0; i < d->info->unit_count; i++) {
		const struct spe_core *core = core_of_unit(d, &d->info->units[i]);

		if (!core || (first && core->sources != first->sources))
			return NULL;
		/*
		 * Of two that share their codes, the one with no events of its own is right for
		 * both.
		 */
		if (!first || spe_event_name(first, SPE_EVENT_LATE_PREFETCH))
			first = core;
	}
	return first;
}

const struct spe_core *core_of_cpu(const struct spe_decoder *d, int32_t cpu)
{
	const struct spe_core *named = named_core(d->options, cpu);

	if (named)
		return named;
	if (cpu < 0)
		return common_core(d);
	for (size_t i = 0; i < d->info->unit_count; i++)
		if (d->info->units[i].cpu == cpu || d->info->units[i].cpu < 0)
			return core_of_unit(d, &d->info->units[i]);
	return NULL;
}
