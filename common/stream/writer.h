/*
 * Writes a stream. Everything comes out in the order of the calls. The first failure sticks, and
 * later writes do nothing: ask writer_status now and then.
 */
#ifndef STREAM_WRITER_H
#define STREAM_WRITER_H
#include "table/table.h"

struct writer;

/* `name` is for messages. */
struct writer *writer_to_fd(int fd, const char *name);
/* Appends frames to a buffer, for a worker thread or a temporary file. Flush before using them. */
struct writer *writer_to_memory(struct buf *frames);
/* Hands each table to a function, $begin and $end too, for a next stage in the same process. */
struct writer *writer_to_tables(int (*take)(void *arg, struct table *t, struct error *err),
				void *arg);
void writer_free(struct writer *w);

/*
 * Ends any open section, and says that another follows. So leave a section open until it is known
 * whether one does: then a stream that stops between the two is seen to be cut short.
 */
void writer_begin(struct writer *w);
/* Ends the section, with the error if `failure` is not NULL. Opens one first if none is open. */
void writer_end(struct writer *w, const struct error *failure);

void writer_table(struct writer *w, struct table *t);
/* A table of no rows, which tells what the columns would be. */
void writer_header(struct writer *w, const char *type, const char *const *names, size_t count);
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

/* Sends all that is held back. The current row counts as complete. */
void writer_flush(struct writer *w);
int writer_status(const struct writer *w, struct error *err);

/* Ends the stream: any open section, with `failure` unless NULL. A stream has one at least. */
void writer_finish(struct writer *w, const struct error *failure);

/* The `error` of an $end that tells of this failure. The caller frees it. */
char *writer_failure_text(const struct error *failure);
#endif
