/* What the parts of the SPE decoder share. */
#ifndef SPE_DECODER_INTERNAL_H
#define SPE_DECODER_INTERNAL_H
#include "spe/buffer_reader.h"
#include "spe/decoder.h"

enum { SCRATCH_BYTES = 64 << 10, SCRATCH_RECORDS = 64 };

/* The work on one capture. */
struct spe_decoder {
	struct capture_sink sink;
	const struct spe_options *options;
	struct writer *out;
	const struct capture_info *info;
	struct machine *machine;
	struct spe_layouts *layouts;
	struct spe_rows *rows;

	struct keyset reader_keys;
	VEC(struct buffer_reader *) readers;
	struct scratch scratch;
	bool merging; /* fragments wait in their lanes until the capture ends */
	struct shard shard;

	uint64_t stretches, packets;
	struct spe_count collisions, truncations, partials; /* of stretches */
	struct spe_count backwards, bad_packets;
};

/* The core of a CPU. For -1, the core of all, if they are alike. NULL if it is not known. */
const struct spe_core *core_of_cpu(const struct spe_decoder *d, int32_t cpu);
/* A unit's MIDR, or UNKNOWN. */
uint64_t midr_of_unit(const struct capture_unit *unit);

/* Makes rows of all that waits in the lanes, of which there is at least one, in time order. */
int spe_merge(struct spe_decoder *d, struct error *err);

/* Writes a `packet` row for each packet of the fragment. */
int list_packets(struct spe_decoder *d, const struct fragment *f, const struct spe_core *core,
		 struct error *err);

/* Raises the findings about the capture, once all rows are flushed. */
void spe_diagnose(const struct spe_decoder *d, struct findings *findings);
#endif
