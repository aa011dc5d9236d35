/* Merges all buffers by time. Each is in order already, so a batch of each is enough at once. */
#include "base/progress.h"
#include "spe/internal.h"

enum { BYTES_IN_ALL = 16 << 20, BYTES_LEAST = 512, ROWS_BETWEEN_CHECKS = 65536 };

struct merge_input {
	struct spe_reader *reader;
	struct spe_scratch scratch;
	const struct spe_record *next, *end; /* equal when the batch is used up */
};

/* An input's next record, in a tournament tree whose nodes keep the loser of their match. */
struct entrant {
	uint64_t time;
	uint64_t rank; /* the input's number, which breaks ties; with DONE once it has no more */
};

#define DONE (UINT64_C(1) << 32)

static bool beats(struct entrant a, struct entrant b)
{
	return (a.time < b.time) | ((a.time == b.time) & (a.rank < b.rank));
}

/* Plays a leaf's matches up to the root. Who wins cannot be predicted, so this does not branch. */
static inline struct entrant replay(struct entrant *losers, size_t leaf, struct entrant winner)
{
	for (size_t node = leaf / 2; node; node /= 2) {
		struct entrant other = losers[node];
		uint64_t swap = -(uint64_t)beats(other, winner);
		uint64_t time = (other.time ^ winner.time) & swap;
		uint64_t rank = (other.rank ^ winner.rank) & swap;

		losers[node] = (struct entrant){ other.time ^ time, other.rank ^ rank };
		winner = (struct entrant){ winner.time ^ time, winner.rank ^ rank };
	}
	return winner;
}

/* Moves the entrant on to its input's next record. One with no timestamp keeps its place. */
static inline int advance(struct spe_decoder *d, struct merge_input *input, struct entrant *entrant,
			  struct error *err)
{
	if (UNLIKELY(input->next == input->end)) {
		ssize_t count = spe_reader_read(input->reader, &input->scratch, err);

		if (count <= 0) {
			*entrant = (struct entrant){ UINT64_MAX, entrant->rank | DONE };
			return (int)count;
		}
		input->next = input->scratch.records;
		input->end = input->next + count;
	}
	const struct spe_record *r = input->next;
	uint64_t time = r->time == UNKNOWN ? r->wide[SPE_TS] : r->time;

	if (UNLIKELY(!spe_has(r->has, SPE_TS)))
		return 0;
	if (UNLIKELY(time < entrant->time))
		occurrences_add(&d->backwards, 1, r->offset);
	entrant->time = time;
	return 0;
}

/* `nodes` has room for the leaves too. Leaves the overall winner at place 0. */
static int first_round(struct spe_decoder *d, struct merge_input *inputs, size_t count,
		       struct entrant *nodes, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		nodes[count + i] = (struct entrant){ 0, i };
		if (advance(d, &inputs[i], &nodes[count + i], err))
			return -1;
	}
	for (size_t node = count - 1; node; node--)
		nodes[node] = nodes[2 * node + beats(nodes[2 * node + 1], nodes[2 * node])];
	nodes[0] = nodes[1];
	for (size_t node = 1; node < count; node++)
		nodes[node] = nodes[2 * node + beats(nodes[2 * node], nodes[2 * node + 1])];
	return 0;
}

static int report_progress(const struct spe_decoder *d, struct error *err)
{
	uint64_t done = 0, total = 0;

	VEC_EACH(reader, &d->readers) {
		const struct spe_scan_stats *stats = &(*reader)->scanner.stats;

		done += stats->decoded + stats->skipped + stats->padding;
		total += (*reader)->bytes;
	}
	progress_report(d->info->path, done, total);
	return writer_status(d->out, err);
}

static int merge(struct spe_decoder *d, struct merge_input *inputs, size_t count,
		 struct entrant *nodes, struct error *err)
{
	if (first_round(d, inputs, count, nodes, err))
		return -1;
	struct entrant winner = nodes[0];

	for (uint64_t rows = 1; winner.rank < DONE; rows++) {
		struct merge_input *input = &inputs[winner.rank];
		size_t leaf = count + winner.rank;

		spe_rows_add(d->rows, &input->reader->origin, input->next++, 1,
			     input->reader->read_by);
		if (advance(d, input, &winner, err))
			return -1;
		winner = replay(nodes, leaf, winner);
		if (rows % ROWS_BETWEEN_CHECKS == 0 && report_progress(d, err))
			return -1;
	}
	return 0;
}

static int by_buffer(const void *pa, const void *pb)
{
	const struct spe_reader *a = ((const struct merge_input *)pa)->reader;
	const struct spe_reader *b = ((const struct merge_input *)pb)->reader;

	return a->buffer != b->buffer ? COMPARE(a->buffer, b->buffer)
				      : COMPARE(a->origin.number, b->origin.number);
}

int spe_merge(struct spe_decoder *d, struct error *err)
{
	size_t count = d->readers.len;
	size_t room = MAX(BYTES_LEAST, MIN(SCRATCH_BYTES, BYTES_IN_ALL / count));
	struct merge_input *inputs = xcalloc(count, sizeof(*inputs));
	struct entrant *nodes = xcalloc(2 * count, sizeof(*nodes));

	for (size_t i = 0; i < count; i++) {
		inputs[i].reader = d->readers.at[i];
		inputs[i].scratch = spe_scratch_new(room, MIN(SCRATCH_RECORDS, room / 128));
	}
	qsort(inputs, count, sizeof(*inputs), by_buffer);
	int status = merge(d, inputs, count, nodes, err);

	for (size_t i = 0; i < count; i++)
		spe_scratch_free(&inputs[i].scratch);
	free(inputs);
	free(nodes);
	return status;
}
