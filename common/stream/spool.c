#include "stream/spool.h"

#include "stream/frame.h"
#include "stream/reader.h"

int spool_add(struct spool *s, struct table *t, struct error *err)
{
	if (frame_encode(&s->frames, t, err))
		return -1;
	if (s->frames.len < s->memory)
		return 0;
	size_t len = s->frames.len;

	s->frames.len = 0;
	return spill_append(&s->file, s->frames.at, len, err);
}

/* Reads `len` bytes of frames, and closes the input. */
static int read_frames(struct input *in, uint64_t len,
		       int (*take)(void *arg, struct table *t, struct error *err), void *arg,
		       struct error *err)
{
	struct reader reader = reader_of(in);
	struct table *t = table_new();
	int status = 0;

	while (!status && input_offset(in) < len)
		status = reader_next(&reader, t, err) == READ_TABLE ? take(arg, t, err) : -1;
	table_free(t);
	input_close(in);
	return status;
}

int spool_each(struct spool *s, int (*take)(void *arg, struct table *t, struct error *err),
	       void *arg, struct error *err)
{
	static const char name[] = "a temporary file";

	if (s->file.size && read_frames(input_from_store(store_of_spill(&s->file), name),
					s->file.size, take, arg, err))
		return -1;
	if (!s->frames.len)
		return 0;
	return read_frames(input_from_memory(s->frames.at, s->frames.len, name), s->frames.len,
			   take, arg, err);
}

void spool_clear(struct spool *s)
{
	spill_close(&s->file);
	buf_free(&s->frames);
}
