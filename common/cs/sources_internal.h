/* The account of each trace source in a capture, and the findings that follow from it. */
#ifndef CS_SOURCES_INTERNAL_H
#define CS_SOURCES_INTERNAL_H
#include "cs/flow/flow.h"
#include "stream/writer.h"

struct trace_source {
	int32_t cpu, id;
	struct value sink;
	struct cs_unit unit;
	bool per_thread;
	uint32_t number; /* in order of arrival */
	struct decode_stats stats;
};

/* All zeros is empty. */
struct sources {
	VEC(struct trace_source *) list;
	struct keyset keys;
	struct arena arena;
	struct code_stats code;
};

/* The source of a part, which is added if it is new. It never moves. */
struct trace_source *sources_find(struct sources *s, const struct chunk_part *part,
				  struct value sink);
void sources_free(struct sources *s);

/* Whether there was trace, but it gave no rows except gaps and the events around them. */
bool sources_gave_nothing(const struct sources *s);

/* `partial` says that only some of the capture was decoded, so that no finding is a stop. */
void sources_report(struct sources *s, const struct decode_config *config, bool partial,
		    struct findings *findings);

/* Writes a `source` row for each source and a `binary` row for each file. Call it last. */
void sources_summarise(struct sources *s, const struct decode_config *config, struct writer *out);
#endif
