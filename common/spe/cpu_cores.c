/* Which core each CPU is: as the user says, or else by its MIDR. */
#include "spe/internal.h"

#include "base/text.h"

static int add_core(struct spe_options *options, const char *text, struct error *err)
{
	const char *colon = strchr(text, ':');
	const struct spe_core *core = spe_core_named(colon ? colon + 1 : text);
	char *digits = xmemdup(text, strcspn(text, ":"));
	uint64_t cpu = 0;
	bool valid = !colon || (text_to_u64(digits, &cpu) && cpu <= INT32_MAX);
	struct buf known = { 0 };

	free(digits);
	if (!valid)
		return error_set(err, "--core takes NAME or CPU:NAME, not '%s'", text);
	if (core) {
		VEC_PUSH(&options->cores,
			 (struct spe_named_core){ colon ? (int32_t)cpu : -1, core });
		return 0;
	}
	spe_core_list(&known);
	error_set(err, "--core %s: the data sources are known for %s", text, buf_string(&known));
	buf_free(&known);
	return -1;
}

int spe_options_add_cores(struct spe_options *options, const struct string_list *cores,
			  struct error *err)
{
	VEC_EACH(text, cores)
		if (add_core(options, *text, err))
			return -1;
	return 0;
}

uint64_t spe_unit_midr(const struct capture_unit *unit)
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

	return named ? named : spe_core_of_midr(spe_unit_midr(unit));
}

/* A thread's buffer may have been filled on any CPU, so all must use the same codes. */
static const struct spe_core *common_core(const struct spe_decoder *d)
{
	const struct spe_core *first = NULL;

	for (size_t i = 0; i < d->info->unit_count; i++) {
		const struct spe_core *core = core_of_unit(d, &d->info->units[i]);

		if (!core || (first && core->sources != first->sources))
			return NULL;
		/* Of two that share their codes, keep the one with no events of its own. */
		if (!first || spe_event_name(first, SPE_EVENT_LATE_PREFETCH))
			first = core;
	}
	return first;
}

const struct spe_core *spe_core_of_cpu(const struct spe_decoder *d, int32_t cpu)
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
