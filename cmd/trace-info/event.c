#include "event.h"

#include "spe/config.h"

struct flag {
	const char *name;
	uint64_t mask;
};

static const struct flag coresight_flags[] = {
	{ "branch_broadcast", 1 << 8 },	 { "cycacc", 1 << 12 },
	{ "contextid1", 1 << 14 },	 { "contextid2", 1 << 15 },
	{ "timestamp", 1 << 28 | 0xf0 }, /* Linux 7.2 has a level in bits 7:4 */
	{ "retstack", 1 << 29 },	 { NULL, 0 },
};

static const struct flag spe_flags[] = {
	{ "ts_enable", SPE_TS_ENABLE },
	{ "pa_enable", SPE_PA_ENABLE },
	{ "pct_enable", SPE_PCT_ENABLE },
	{ "jitter", SPE_JITTER },
	{ NULL, 0 },
};

static uint64_t config_word(const struct capture_summary *d, const char *name)
{
	return value_uint_or(record_get(&d->capture, name), 0);
}

bool event_is_spe(const struct capture_summary *d)
{
	return value_is(record_get(&d->capture, "trace"), "spe");
}

void event_add_flags(struct buf *out, const struct capture_summary *d, const char *separator)
{
	for (const struct flag *f = event_is_spe(d) ? spe_flags : coresight_flags; f->name; f++)
		if (config_word(d, "config") & f->mask)
			buf_printf(out, "%s%s", out->len ? separator : "", f->name);
}

void event_add_filters(struct buf *out, const struct capture_summary *d)
{
	const uint64_t config[] = { config_word(d, "config"), config_word(d, "config1"),
				    config_word(d, "config2"), config_word(d, "config3"),
				    config_word(d, "config4") };

	if (event_is_spe(d))
		spe_config_filters(out, config);
}

static void add_number(struct buf *terms, const char *name, uint64_t value)
{
	if (value)
		buf_printf(terms, "%s%s=0x%" PRIx64, terms->len ? "," : "", name, value);
}

void event_spell(struct buf *out, const struct capture_summary *d)
{
	struct buf terms = { 0 };

	event_add_filters(&terms, d);
	event_add_flags(&terms, d, ",");
	/* The attribute has only hashes of the names of the sink and the configuration. */
	if (!event_is_spe(d)) {
		add_number(&terms, "sinkid", bits(config_word(d, "config2"), 31, 0));
		add_number(&terms, "configid", config_word(d, "config2") >> 32);
		add_number(&terms, "preset", bits(config_word(d, "config"), 3, 0));
	}
	buf_printf(out, "%s/%s/", event_is_spe(d) ? "arm_spe" : "cs_etm", buf_string(&terms));
	if (value_is_set(record_get(&d->capture, "exclude_kernel")))
		buf_putc(out, 'u');
	else if (value_is_set(record_get(&d->capture, "exclude_user")))
		buf_putc(out, 'k');
	buf_free(&terms);
}
