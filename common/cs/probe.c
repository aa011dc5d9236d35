#include "cs/probe.h"

#include "base/text.h"

#include <math.h>
#include <strings.h>

static int parse_clock(const char *text, uint64_t *hertz, struct error *err)
{
	static const char *const units[][2] = {
		{ "", "Hz" }, { "k", "kHz" }, { "M", "MHz" }, { "G", "GHz" }
	};
	char *unit;
	double number = strtod(text, &unit);

	unit += *unit == ' ';
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (number >= 1 && number <= 1e11 &&
		    (!strcasecmp(unit, units[i][0]) || !strcasecmp(unit, units[i][1]))) {
			*hertz = (uint64_t)llround(number);
			return 0;
		}
		number *= 1000;
	}
	return error_set(err, "--clock takes a frequency such as 72MHz, not '%s'", text);
}

static int parse_watch(const char *text, struct dwt_watch *watches, struct error *err)
{
	unsigned number = (unsigned)(*text - '0');

	if (number >= DWT_COMPARATORS || text[1] != ':' ||
	    !text_to_u64(text + 2, &watches[number].address))
		return error_set(
			err,
			"--watch takes a comparator from 0 to 3 and its address, such as 0:0x20000010, not '%s'",
			text);
	watches[number].known = true;
	return 0;
}

int probe_parse(struct probe *probe, const struct probe_options *options, struct error *err)
{
	uint64_t prescale = 0;

	*probe = (struct probe){ .starts_in_sync = options->start, .start_address = UNKNOWN };
	if (options->clock && parse_clock(options->clock, &probe->hertz, err))
		return -1;
	if (options->prescale &&
	    (!text_to_u64(options->prescale, &prescale) ||
	     (prescale != 1 && prescale != 4 && prescale != 16 && prescale != 64)))
		return error_set(err, "--prescale takes 1, 4, 16 or 64, not '%s'",
				 options->prescale);
	probe->prescale = (unsigned)prescale;
	if (options->start && *options->start &&
	    !text_to_u64(options->start, &probe->start_address))
		return error_set(err, "--start takes an address such as 0x8000130, not '%s'",
				 options->start);
	VEC_EACH(watch, &options->watches)
		if (parse_watch(*watch, probe->watches, err))
			return -1;
	return 0;
}

static uint8_t *put_number(uint8_t *to, uint64_t number, size_t bytes)
{
	memcpy(to, &number, bytes);
	return to + bytes;
}

/* A-Sync, Trace Info, Context, and a long Address. */
static uint8_t *put_etm4_sync(uint8_t *to, uint64_t address, bool is_thumb, bool is_a64)
{
	to = put_number(to + 11, 0x000180, 3);
	to = put_number(to, is_a64 ? 0x3181 : 0x0081, 2);
	if (address == UNKNOWN)
		return to;
	if (is_thumb)
		return put_number(to, 0x9b | bits(address, 7, 1) << 8 | bits(address, 31, 8) << 16,
				  5);
	to = put_number(to, 0x9d | bits(address, 8, 2) << 8 | bits(address, 15, 9) << 16, 3);
	return put_number(to, address >> 16, 6);
}

size_t probe_make_sync(const struct probe *probe, const struct cs_unit *unit, uint8_t *to)
{
	uint64_t address = probe->start_address;
	bool is_thumb = unit->profile == 'M' || (address != UNKNOWN && address & 1);
	size_t context_bytes = (1U << bits(unit->etmcr, 15, 14)) / 2;

	if (!probe->starts_in_sync || !cs_protocols[unit->protocol].traces_instructions)
		return 0;
	uint8_t *at = memset(to, 0, PROBE_SYNC_MAX);

	if (cs_unit_is_etm4(unit))
		return (size_t)(put_etm4_sync(at, address, is_thumb,
					      !is_thumb && unit->profile == 'A') -
				to);
	/* A-Sync, and a periodic I-Sync. The two protocols order its parts differently. */
	address = (address == UNKNOWN ? 0 : address) | is_thumb;
	at = put_number(at + 5, 0x0880, 2);
	if (unit->protocol == PROTOCOL_PTM)
		return (size_t)(put_number(put_number(at, address, 4), 1, 1) + context_bytes - to);
	return (size_t)(put_number(put_number(at + context_bytes, 1, 1), address, 4) - to);
}
