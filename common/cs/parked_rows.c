/* Flow rows that wait for the trace to confirm or contradict them. See flow/suspect.c. */
#include "cs/internal.h"

#include "stream/reader.h"

/* Each open chunk may have this much. It is enough for the rows between two usual syncs. */
enum { MEMORY_BYTES = 512 << 10 };

int parked_rows_add(struct parked_rows *p, const void *frames, size_t len, struct error *err)
{
	buf_add(&p->newest, frames, len);
	if (p->newest.len < MEMORY_BYTES)
		return 0;
	len = p->newest.len;
	p->newest.len = 0;
	if (spill_append(&p->older, &len, sizeof(len), err))
		return -1;
	return spill_append(&p->older, p->newest.at, len, err);
}

static void write_frames(const struct buf *frames, bool suspect, struct writer *out)
{
	if (!frames->len)
		return;
	if (!suspect) {
		writer_frames(out, frames->at, frames->len);
		return;
	}
	struct reader reader = reader_of(input_from_memory(frames->at, frames->len, "parked rows"));
	struct table *t = table_new();
	struct error err;

	while (reader_next(&reader, t, &err) == READ_TABLE) {
		flow_mark_suspect(t, &(struct flow_span){ 0, t->rows }, 1, 0);
		writer_table(out, t);
	}
	table_free(t);
	input_close(reader.in);
}

/* Reads the block at `*offset`, and moves that on. */
static int read_block(const struct spill *s, uint64_t *offset, struct buf *block, struct error *err)
{
	size_t len;

	if (spill_read(s, *offset, &len, sizeof(len), err))
		return -1;
	block->len = 0;
	if (spill_read(s, *offset + sizeof(len), buf_room(block, len), len, err))
		return -1;
	block->len = len;
	*offset += sizeof(len) + len;
	return 0;
}

int parked_rows_release(struct parked_rows *p, bool suspect, struct writer *out, struct error *err)
{
	struct buf block = { 0 };
	int status = 0;

	for (uint64_t offset = 0;
	     offset < p->older.size && !(status = read_block(&p->older, &offset, &block, err));)
		write_frames(&block, suspect, out);
	write_frames(&p->newest, suspect, out);
	buf_free(&block);
	buf_free(&p->newest);
	spill_close(&p->older);
	return status;
}
