/* Turns the chunks of one capture after another into flow rows, or into packet rows. */
#ifndef CS_CAPTURE_DECODER_H
#define CS_CAPTURE_DECODER_H
#include "base/finding.h"
#include "cs/probe.h"
#include "image/options.h"
#include "stream/writer.h"

#define CS_ENGINE_NAMES "native|opencsd"

struct cs_options {
	const struct image_options *images;
	bool packets, summary, trust_time;
	bool account; /* write the rows of a summary, but after the others */
	bool counts, keeps_threads, keeps_paths, for_stacks;
	struct probe probe;
	bool skips_instructions; /* decode only ITM and STM */
	uint64_t skip_before;	 /* chunks that end before this time are not decoded */
	unsigned engine;	 /* its place in CS_ENGINE_NAMES */
	unsigned workers;	 /* 0 for the default */
};

struct capture_decoder;

struct capture_decoder *capture_decoder_new(const struct cs_options *options, struct writer *out);
void capture_decoder_free(struct capture_decoder *d);

/* Decodes chunks, and writes any other table as it is, after learning from it. */
int capture_decoder_table(struct capture_decoder *d, struct table *t, struct error *err);
/* Waits until the rows of all chunks so far are written. Counts wait for the capture's end. */
void capture_decoder_flush(struct capture_decoder *d);
/* Fails if `skip_before` has left no chunk of any capture. */
int capture_decoder_check_skips(const struct capture_decoder *d, struct error *err);
/* Ends a capture, and raises its findings. If it is `incomplete`, none of them is a stop. */
int capture_decoder_finish(struct capture_decoder *d, bool incomplete, struct findings *findings,
			   struct error *err);
#endif
