/*
 * Writes a stream. Everything comes out in the order of the calls. The first failure sticks, and
 * later writes do nothing: ask writer_status now and then.
 */
#ifndef STREAM_WRITER_H
#define STREAM_WRITER_H
#include "base/error.h"
#include "table/table.h"

struct writer;

/* To standard output. On a terminal it writes the text that trace-fmt would. */
struct writer *writer_open(void);
/* Appends frames to a buffer, for a worker thread or a temporary file. Flush before using them. */
struct writer *writer_to_memory(struct buf *frames);
void writer_free(struct writer *w);

void writer_begin(struct writer *w);
/* Ends the section, with the error if `failure` is not NULL. Opens one first if none is open. */
void writer_end(struct writer *w, const struct error *failure);

void writer_table(struct writer *w, struct table *t);
/* Whole frames, as frame_encode or a memory writer made them. */
void writer_frames(struct writer *w, const void *frames, size_t len);

/*
 * Row by row: writer_row starts one, and writer_set gives it fields, each at most once. Rows of
 * one type are gathered into tables. All names and values are copied.
 */
void writer_row(struct writer *w, const char *type);
void writer_set(struct writer *w, const char *name, struct value v);
void writer_set_hinted(struct writer *w, const char *name, struct value v, enum hint hint);
/* Starts a row that is a copy of this one. */
void writer_copy_row(struct writer *w, struct table *t, uint32_t row);

/* Sends all that is held back. The row in hand counts as complete. */
void writer_flush(struct writer *w);
int writer_status(const struct writer *w, struct error *err);

/*
 * The last step of a tool that writes a stream: ends any open section, with `failure` if that is
 * not NULL, prints what went wrong, frees the writer, and returns the exit status.
 */
int writer_close(struct writer *w, const struct error *failure);
#endif
