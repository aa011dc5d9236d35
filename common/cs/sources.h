/* The account of each trace source in a capture, and the findings that follow from it. */
#ifndef CS_SOURCES_H
#define CS_SOURCES_H
#include "cs/flow/flow.h"
#include "stream/writer.h"

struct source {
	int32_t cpu, id;
	struct value sink;
	struct unit unit;
	bool per_thread;
	uint32_t number; /* in order of arrival */
	struct decode_stats stats;
};

/* All zeros is empty. */
struct sources {
	VEC(struct source *) list;
	struct keyset keys;
	struct arena arena;
	struct code_stats code;
};

/* The source of a piece, which is added if it is new. It never moves. */
struct source *sources_find(struct sources *s, const struct chunk_part *part, struct value sink);
void sources_free(struct sources *s);

/* Whether trace went in, and out came no rows, or none but gaps and what lies around them. */
bool sources_gave_nothing(const struct sources *s);

/* `partial` says that this is one shard of the capture, so that nothing is a stop. */
void sources_report(struct sources *s, const struct decode_config *config, bool partial,
		    struct findings *findings);

/* Writes a `source` row for each source, and a `binary` row for each file that was needed. */
void sources_summarise(struct sources *s, const struct decode_config *config, struct writer *out);
#endif
