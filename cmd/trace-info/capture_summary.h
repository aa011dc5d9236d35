/* All that the decoders said about one capture. */
#ifndef TRACE_INFO_CAPTURE_SUMMARY_H
#define TRACE_INFO_CAPTURE_SUMMARY_H
#include "base/finding.h"
#include "table/table.h"

struct member {
	const char *name;
	struct value value;
	enum hint hint;
};

/* A row's fields, less its type and those that are absent. A NUL follows each string. */
struct record {
	const struct member *members;
	size_t count;
};

typedef VEC(struct record) record_list;

/* All zeros is empty. */
struct capture_summary {
	const char *path;
	struct record capture;
	record_list units, sources, binaries;
	bool has_framing; /* the last source stands for the bytes that reached no decoder */
	struct findings findings;
	const struct error *failure; /* why decoding gave up, or NULL */
	struct string_list
		advised; /* the command to record with; empty if no finding calls for one */
	bool advised_from_recorded;
	struct arena arena;
};

/* Keeps the rows if they are of a type that matters here. */
void capture_summary_add(struct capture_summary *d, struct table *t);
void capture_summary_free(struct capture_summary *d);

struct value record_get(const struct record *r, const char *name);
/* NULL unless the field is text. */
const char *record_string(const struct record *r, const char *name);

/* The times of the first and the last row. False if no row has one. */
bool capture_summary_span(const struct capture_summary *d, uint64_t *first, uint64_t *last);
/* A field of the sources, added up. */
uint64_t capture_summary_total(const struct capture_summary *d, const char *name);

/* Fills in `advised`. */
void advise(struct capture_summary *d);

/* Without `all`, long lists are cut to fit a screen. */
void show_text(struct buf *out, struct capture_summary *d, bool all);
void show_json(struct buf *out, const struct capture_summary *d);
#endif
