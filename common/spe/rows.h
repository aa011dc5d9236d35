/* Turns records into `spe` rows: finds each one's thread and binaries, and packs them as tables. */
#ifndef SPE_ROWS_H
#define SPE_ROWS_H
#include "image/machine/machine.h"
#include "spe/core.h"
#include "spe/fields.h"
#include "spe/scan.h"

struct spe_evidence;
struct writer;

/* The buffer that records came from. */
struct spe_origin {
	uint32_t number; /* no two have the same */
	int32_t cpu, tid;
	const struct spe_core *core;
	uint32_t period; /* 0 if unknown */

	struct machine_thread running; /* the last answer of the switch records */
	uint64_t running_stamp;
};

static inline struct spe_origin spe_origin_new(uint32_t number, int32_t cpu, int32_t tid,
					       const struct spe_core *core, uint64_t period)
{
	return (struct spe_origin){ number, cpu, tid, core,
				    .period = (uint32_t)MIN(period, UINT32_MAX) };
}

/* What the rows held, for the findings. Each counts rows. */
struct spe_row_stats {
	uint64_t rows, with_ts, with_tid, with_context, with_va, with_pa, with_data_dso;
	struct occurrences unnamed_source, not_retired, tagged, in_guest;
	struct occurrences at_12_bits, at_16_bits; /* latencies at such a counter's limit */
	bool past_12_bits;
	VEC(uint64_t) of_binary; /* by its number */
};

struct spe_rows;

/* With no writer it only counts. `capture` is the name that the rows carry, or NULL. */
struct spe_rows *spe_rows_new(struct writer *out, struct machine *machine, const char *capture);
/* Builds only these fields, which must last. Call it before the first record. */
void spe_rows_choose_fields(struct spe_rows *rows, const struct spe_fields *wanted);
void spe_rows_free(struct spe_rows *rows);
/* Each table then adds to the evidence, and is written after it. With `only`, it is dropped. */
void spe_rows_give_evidence(struct spe_rows *rows, struct spe_evidence *evidence, bool only);

/*
 * A record with no time is looked up in the maps of the time `untimed`, which may be UNKNOWN.
 * `origin` must last until the next flush.
 */
void spe_rows_add(struct spe_rows *rows, struct spe_origin *origin,
		  const struct spe_record *records, size_t count, uint64_t untimed);

/* The same for records that come from many buffers in turn. */
struct spe_pick {
	struct spe_origin *origin;
	uint64_t untimed;
	const struct spe_record *record;
};

enum { SPE_PICKS_MAX = 64 };

void spe_rows_add_picks(struct spe_rows *rows, const struct spe_pick *picks, size_t count);

/* Writes what is held, and forgets what the machine said: call it before the machine learns. */
void spe_rows_flush(struct spe_rows *rows);

/* Up to the last flush. */
const struct spe_row_stats *spe_rows_stats(const struct spe_rows *rows);
#endif
