/* Turns an SPE capture into a row for each sample. */
#ifndef SPE_DECODER_H
#define SPE_DECODER_H
#include "base/capture_info.h"
#include "base/shard.h"
#include "image/options.h"
#include "spe/fields.h"
#include "stream/capture_sink.h"
#include "stream/writer.h"

struct spe_named_core {
	int32_t cpu; /* -1: all */
	const struct spe_core *core;
};

struct spe_options {
	bool packets, raw, unordered, summary;
	bool account;		/* write the rows of a summary, but after the others */
	uint64_t shard, shards; /* K from 1, and N; 0 for the whole capture */
	VEC(struct spe_named_core) cores;
	struct spe_fields fields;
	const struct image_options *images;
};

/* Adds the cores that the user named with --core. */
int spe_options_add_cores(struct spe_options *options, const struct string_list *cores,
			  struct error *err);

/* Whether rows go out in time order, for which the capture must keep its fragments to its end. */
static inline bool spe_wants_order(const struct spe_options *options)
{
	return !options->unordered && !options->raw && !options->summary && !options->packets;
}

struct capture_sink *spe_decoder_new(struct writer *out, const struct spe_options *options,
				     const struct capture_info *info, struct error *err);
#endif
