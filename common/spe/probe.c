/*
 * Reads samples ahead of their rows, so that a wrong file is refused before any row names it. All
 * shards read the same ones. The rows themselves go on adding evidence on binaries that this
 * missed.
 */
#include "spe/internal.h"

#include "image/search/dso.h"
#include "spe/evidence_internal.h"

/* Of more than PROBE_BYTES, that much is read, in windows that are spread evenly. */
enum { PROBE_BYTES = 4 << 20, WINDOW_BYTES = 16 << 10 };

void spe_probe_learn(struct spe_decoder *d, const struct sideband *s)
{
	if (s->kind != SIDEBAND_MAP || !s->map.exec || !s->map.dso ||
	    (s->map.build_id && s->map.build_id[strspn(s->map.build_id, "0")]))
		return;
	enum dso_kind kind = dso_kind(s->map.dso);

	/* Current perf never gives the vDSO an ID, and that alone is not worth a second reading. */
	d->lacks_build_ids |= kind == DSO_FILE || kind == DSO_KERNEL || kind == DSO_MODULE;
	if (d->lacks_build_ids || kind == DSO_VDSO)
		spe_rows_give_evidence(d->rows, d->evidence, false);
}

static int read_window(struct spe_decoder *d, struct spe_rows *rows, struct fragment f,
		       uint64_t from, uint64_t len, struct error *err)
{
	const struct spe_reader *own = spe_reader_of(d, &f, err);

	if (!own)
		return -1;
	struct spe_reader *ahead = spe_reader_new(f.buffer, own->origin, d->layouts, &d->clock);

	ahead->owners = own->owners;
	f.store_offset += from;
	f.size = MIN(len, f.size - from);
	f.may_be_cut |= from > 0;
	d->probed += f.size;
	ssize_t count = spe_reader_add(ahead, &f, err);

	while (count >= 0 && (count = spe_reader_read(ahead, &d->scratch, err)) > 0)
		spe_rows_add(rows, &ahead->origin, d->scratch.records, (size_t)count, f.time);
	spe_rows_flush(rows);
	spe_reader_free(ahead);
	return count < 0 ? -1 : 0;
}

int spe_probe(struct spe_decoder *d, struct error *err)
{
	uint64_t total = 0, from = 0;
	int status = 0;

	if (!d->lacks_build_ids || !d->waiting.len || d->probed >= PROBE_BYTES)
		return 0;
	VEC_EACH(f, &d->waiting)
		total += f->size;
	bool reads_all = total <= PROBE_BYTES;
	uint64_t step = total / (PROBE_BYTES / WINDOW_BYTES);
	struct spe_rows *rows = spe_rows_new(NULL, d->machine, NULL);

	spe_rows_give_evidence(rows, d->evidence, true);
	for (const struct fragment *f = d->waiting.at;
	     f < d->waiting.at + d->waiting.len && !status; from -= f->size, f++)
		for (; from < f->size && !status; from += reads_all ? f->size : step)
			status = read_window(d, rows, *f, from, reads_all ? f->size : WINDOW_BYTES,
					     err);
	spe_rows_free(rows);
	if (spe_evidence_tell(d->evidence))
		spe_rows_flush(d->rows);
	return status;
}
