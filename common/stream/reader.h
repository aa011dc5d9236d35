/* Reads the records of a stream, and holds it to the rules about sections. */
#ifndef STREAM_READER_H
#define STREAM_READER_H
#include "files/input.h"
#include "table/table.h"

enum read_event {
	READ_FAILED = -1,
	READ_DONE,  /* the input has ended well */
	READ_BEGIN, /* a section starts */
	READ_TABLE,
	READ_END, /* a section has ended well */
};

struct reader {
	struct input *in;
	bool in_section;
	bool more; /* the last $end said that another section follows */
};

/* The input stays the caller's. */
static inline struct reader reader_of(struct input *in)
{
	return (struct reader){ .in = in };
}

/* Fills `t`, whose bytes are valid until the next call. An $end with an error is READ_FAILED. */
enum read_event reader_next(struct reader *r, struct table *t, struct error *err);

/* Applies the rules about sections to a record that came some other way, such as JSON Lines. */
enum read_event reader_classify(struct reader *r, struct table *t, struct error *err);
/* The like for the end of such input. */
enum read_event reader_finish(struct reader *r, struct error *err);
#endif
