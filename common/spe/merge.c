/* Merges all buffers by time. Each is in order already, so a batch of each is enough at once. */
#include "base/progress.h"
#include "spe/internal.h"

enum { BYTES_IN_ALL = 16 << 20, BYTES_LEAST = 512, ROWS_BETWEEN_CHECKS = 65536 };

struct merge_input {
	struct spe_reader *reader;
	struct spe_scratch scratch;
	const struct spe_record *next, *end; /* equal when the batch is used up */
	uint64_t time;			     /* of `next` */
};

/*
 * A tournament tree, whose nodes keep the loser of their match. An entrant is one word, so that a
 * match is a minimum and a maximum:
 *
 *	| time since `base`, + 1: 48 bits | the input's number, which breaks ties: 16 bits |
 *
 * A time before `base` becomes 0, and wins at once. Times too far after it all become FAR, and
 * when one of those wins, the tournament starts again from a later base.
 */
struct tournament {
	struct merge_input *inputs;
	size_t count;
	uint64_t base;
	uint64_t *nodes; /* with room for the leaves too */
};

#define FAR ((UINT64_C(1) << 48) - 2)
#define DONE UINT64_MAX

static inline uint64_t entrant_of(const struct merge_input *input, size_t number, uint64_t base)
{
	if (UNLIKELY(input->next == input->end))
		return DONE;
	if (UNLIKELY(input->time - base >= FAR - 1 || input->time < base))
		return (input->time < base ? 0 : FAR << 16) | number;
	return (input->time - base + 1) << 16 | number;
}

/* Plays a leaf's matches up to the root. Who wins cannot be predicted, so this does not branch. */
static inline uint64_t replay(uint64_t *losers, size_t leaf, uint64_t winner)
{
	for (size_t node = leaf / 2; node; node /= 2) {
		uint64_t other = losers[node], both = other ^ winner;

		winner = MIN(other, winner);
		losers[node] = both ^ winner;
	}
	return winner;
}

/* Returns the overall winner. */
static uint64_t play_all(struct tournament *t)
{
	uint64_t *nodes = t->nodes;

	t->base = UINT64_MAX;
	for (size_t i = 0; i < t->count; i++)
		if (t->inputs[i].next != t->inputs[i].end)
			t->base = MIN(t->base, t->inputs[i].time);
	for (size_t i = 0; i < t->count; i++)
		nodes[t->count + i] = entrant_of(&t->inputs[i], i, t->base);
	for (size_t node = t->count - 1; node; node--)
		nodes[node] = MIN(nodes[2 * node], nodes[2 * node + 1]);
	uint64_t winner = nodes[1];

	for (size_t node = 1; node < t->count; node++)
		nodes[node] = MAX(nodes[2 * node], nodes[2 * node + 1]);
	return winner;
}

/* Takes the time of the input's next record. One with no timestamp keeps its place. */
static inline void look_ahead(struct spe_decoder *d, struct merge_input *input)
{
	const struct spe_record *r = input->next;

	if (UNLIKELY(r == input->end || !spe_has(r->has, SPE_TS)))
		return;
	uint64_t time = UNLIKELY(r->time == UNKNOWN) ? r->wide[SPE_TS] : r->time;

	if (UNLIKELY(time < input->time))
		occurrences_add(&d->backwards, 1, r->offset);
	input->time = time;
}

static int refill(struct merge_input *input, struct error *err)
{
	ssize_t count = spe_reader_read(input->reader, &input->scratch, err);

	input->next = input->scratch.records;
	input->end = input->next + MAX(count, 0);
	return count < 0 ? -1 : 0;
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

static int merge(struct spe_decoder *d, struct tournament *t, struct error *err)
{
	struct spe_pick picks[SPE_PICKS_MAX];
	size_t picked = 0;

	for (struct merge_input *input = t->inputs; input < t->inputs + t->count; input++) {
		if (refill(input, err))
			return -1;
		look_ahead(d, input);
	}
	for (uint64_t winner = play_all(t), rows = 1; winner != DONE; rows++) {
		size_t number = (uint16_t)winner;
		struct merge_input *input = &t->inputs[number];

		picks[picked++] = (struct spe_pick){ &input->reader->origin, input->reader->read_by,
						     input->next++ };
		/* An input's next batch overwrites the records that were picked from its last. */
		if (UNLIKELY(input->next == input->end || picked == SPE_PICKS_MAX)) {
			spe_rows_add_picks(d->rows, picks, picked);
			picked = 0;
			if (input->next == input->end && refill(input, err))
				return -1;
		}
		look_ahead(d, input);
		winner = replay(t->nodes, t->count + number, entrant_of(input, number, t->base));
		if (UNLIKELY(winner >= FAR << 16))
			winner = play_all(t);
		if (UNLIKELY(rows % ROWS_BETWEEN_CHECKS == 0) && report_progress(d, err))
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
	uint64_t *nodes = xcalloc(2 * count, sizeof(*nodes));

	for (size_t i = 0; i < count; i++) {
		inputs[i].reader = d->readers.at[i];
		inputs[i].scratch = spe_scratch_new(room, MIN(SCRATCH_RECORDS, room / 128));
	}
	qsort(inputs, count, sizeof(*inputs), by_buffer);
	int status = merge(d, &(struct tournament){ inputs, count, .nodes = nodes }, err);

	for (size_t i = 0; i < count; i++)
		spe_scratch_free(&inputs[i].scratch);
	free(inputs);
	free(nodes);
	return status;
}
