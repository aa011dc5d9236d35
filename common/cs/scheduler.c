#include "cs/scheduler.h"

#include "base/pool.h"

enum {
	/* Each job ends in a table that is not full, but its rows may have to wait in memory. */
	LONE_JOB_BYTES = 1 << 20,
	JOB_BYTES = 384 << 10,
	LISTING_JOB_BYTES = 64 << 10,
	JOB_PIECES = 1024,
	/* A job without the turn stops when it holds this much output. */
	HELD_BYTES = 6 << 20,
	/* A fragment has at most 111 trace IDs, and the pieces of only one are in flight. */
	OPEN_CHUNKS_MAX = 256,
};

/* A chunk that came in several pieces. */
struct open_chunk {
	struct chunk_state state; /* after its newest finished piece: only the turn may touch it */

	/* The rest is the main thread's. */
	uint64_t buffer;
	struct source *source;
	struct chunk_part newest; /* its bytes are gone, but for `tail` */
	struct buf tail;
	uint64_t job_number; /* the newest job that has a piece of it */
	size_t job_strand;
};

/* The pieces of one track within one job. */
struct chunk_run {
	struct open_chunk *track;
	bool continues, ends;
	struct chunk_part tail; /* of the piece before, if there is one to guess from */
	struct chunk_state guess, state;
};

struct task {
	struct chunk_part part;
	struct source *source;
	ptrdiff_t strand; /* -1 for a whole chunk */
	struct decode_stats stats;
};

struct job {
	struct scheduler *jobs;
	struct arena arena;
	size_t bytes;
	VEC(struct task) tasks;
	VEC(struct chunk_run) strands;

	struct buf frames;
	struct code_stats code;
	bool guessed, has_turn, wrong, failed;
	struct error error;
};

struct scheduler {
	struct pool *pool;
	struct decoder **decoders;
	unsigned workers;
	const struct decode_config *config;
	struct sources *sources;
	struct writer *out;

	struct job *filling;
	uint64_t job_number;
	VEC(struct open_chunk *) open;
	struct job **ring; /* jobs keep their buffers, and are used again in turn */
	size_t ring_size;

	/* These go with the turn. */

	bool failed;
	struct error error;
};

/* The workers' side */

static void take_turn(struct job *job)
{
	if (job->has_turn)
		return;
	pool_await_turn(job->jobs->pool, job);
	job->has_turn = true;
	VEC_EACH(strand, &job->strands)
		if (job->guessed && strand->continues)
			job->wrong |= !chunk_state_same(&strand->guess, &strand->track->state);
}

static struct writer *send_frames(void *arg)
{
	struct job *job = arg;

	if (job->frames.len > HELD_BYTES || (!job->has_turn && pool_has_turn(job->jobs->pool, job)))
		take_turn(job);
	if (!job->has_turn)
		return NULL;
	if (!job->wrong)
		writer_frames(job->jobs->out, job->frames.at, job->frames.len);
	job->frames.len = 0;
	return job->wrong ? NULL : job->jobs->out;
}

static void guess(struct job *job, struct decoder *d, struct chunk_run *strand)
{
	struct decode_config quiet = *job->jobs->config;
	struct code_stats code = { 0 };
	struct decode_stats stats = { 0 };
	struct error err;

	quiet.summary = true;
	decoder_open(d, &quiet, &(struct decoder_output){ .code = &code });
	decoder_piece(d, &strand->tail, &strand->guess, &stats);
	decoder_close(d, &err);
	code_stats_free(&code);
}

static void decode(struct job *job, struct decoder *d)
{
	const struct decoder_output output = { &job->frames, send_frames, job, &job->code };

	VEC_EACH(strand, &job->strands)
		strand->state =
			strand->continues && !job->guessed ? strand->track->state : strand->guess;
	decoder_open(d, job->jobs->config, &output);
	VEC_EACH(task, &job->tasks) {
		struct chunk_state whole = { 0 };

		task->stats = (struct decode_stats){ 0 };
		decoder_piece(d, &task->part,
			      task->strand < 0 ? &whole : &job->strands.at[task->strand].state,
			      &task->stats);
	}
	job->failed = decoder_close(d, &job->error);
}

static struct decoder *decoder_of(struct scheduler *j, unsigned worker)
{
	if (!j->decoders[worker])
		j->decoders[worker] = decoder_new();
	return j->decoders[worker];
}

static void run_job(void *arg, unsigned worker)
{
	struct job *job = arg;
	struct decoder *d = decoder_of(job->jobs, worker);
	bool continues = false, guessable = true;

	VEC_EACH(strand, &job->strands) {
		continues |= strand->continues;
		guessable &= !strand->continues || strand->tail.len;
	}
	if (continues && (!guessable || pool_has_turn(job->jobs->pool, job)))
		take_turn(job);
	job->guessed = continues && !job->has_turn;
	VEC_EACH(strand, &job->strands)
		if (job->guessed && strand->continues)
			guess(job, d, strand);
	decode(job, d);
}

static void free_track(struct open_chunk *track)
{
	buf_free(&track->tail);
	free(track);
}

static void finish_job(void *arg, unsigned worker)
{
	struct job *job = arg;
	struct scheduler *j = job->jobs;

	take_turn(job);

	if (job->wrong) {
		VEC_EACH(strand, &job->strands)
			chunk_state_free(&strand->state);
		code_stats_free(&job->code);
		job->frames.len = 0;
		job->guessed = job->wrong = false;
		decode(job, decoder_of(j, worker));
	}
	send_frames(job);
	if (job->failed && !j->failed)
		j->error = job->error;
	j->failed |= job->failed;
	code_stats_settle(&job->code, &j->sources->code, j->config->machine);
	VEC_EACH(task, &job->tasks)
		decode_stats_add(&task->source->stats, &task->stats);
	VEC_EACH(strand, &job->strands) {
		strand->track->state = strand->state;
		if (strand->ends)
			free_track(strand->track);
	}
}

/* The main thread's side */

struct scheduler *scheduler_new(unsigned workers)
{
	struct scheduler *j = xcalloc(1, sizeof(*j));

	j->workers = workers;
	j->decoders = xcalloc(workers, sizeof(struct decoder *));
	j->pool = pool_new(workers, (struct pool_work){ run_job, finish_job });
	j->ring_size = pool_capacity(j->pool) + 1;
	j->ring = xcalloc(j->ring_size, sizeof(struct job *));
	return j;
}

void scheduler_free(struct scheduler *j)
{
	pool_free(j->pool);
	for (unsigned i = 0; i < j->workers; i++)
		decoder_free(j->decoders[i]);
	for (size_t i = 0; i < j->ring_size && j->ring[i]; i++) {
		arena_free(&j->ring[i]->arena);
		buf_free(&j->ring[i]->frames);
		VEC_FREE(&j->ring[i]->tasks);
		VEC_FREE(&j->ring[i]->strands);
		free(j->ring[i]);
	}
	VEC_FREE(&j->open);
	free(j->ring);
	free(j->decoders);
	free(j);
}

void scheduler_start(struct scheduler *j, const struct decode_config *config,
		     struct sources *sources, struct writer *out)
{
	j->config = config;
	j->sources = sources;
	j->out = out;
}

static struct job *job_in_hand(struct scheduler *j)
{
	if (j->filling)
		return j->filling;
	struct job **slot = &j->ring[j->job_number++ % j->ring_size];

	if (!*slot)
		*slot = xcalloc(1, sizeof(**slot));
	struct job *job = j->filling = *slot;

	job->jobs = j;
	job->bytes = job->tasks.len = job->strands.len = 0;
	job->guessed = job->has_turn = false;
	arena_reset(&job->arena);
	return job;
}

static void submit(struct scheduler *j)
{
	if (j->filling)
		pool_submit(j->pool, j->filling);
	j->filling = NULL;
}

static struct chunk_part with_bytes(struct job *job, struct chunk_part like,
				    const struct buf *bytes)
{
	like.data = ARENA_ARRAY(&job->arena, uint8_t, CHUNK_PART_CARRY_MAX + bytes->len) +
		    CHUNK_PART_CARRY_MAX;
	like.len = bytes->len;
	like.layout = (struct cursor){ 0 };
	if (bytes->len)
		memcpy(like.data, bytes->at, bytes->len);
	return like;
}

static ptrdiff_t join_strand(struct scheduler *j, struct open_chunk *track,
			     const struct chunk_part *part)
{
	struct job *job = j->filling;

	if (part->first || track->job_number != j->job_number) {
		track->job_number = j->job_number;
		track->job_strand = job->strands.len;
		VEC_PUSH(&job->strands, (struct chunk_run){ .track = track,
							    .continues = !part->first,
							    .tail = with_bytes(job, track->newest,
									       &track->tail) });
	}
	job->strands.at[track->job_strand].ends = part->last;
	track->newest = *part;
	track->newest.first = true;
	track->tail.len = 0;
	if (j->workers > 1 && !part->last && decoder_can_guess(j->config, &part->unit)) {
		size_t len = decoder_tail(part);

		buf_add(&track->tail, part->data + part->len - len, len);
	}
	return (ptrdiff_t)track->job_strand;
}

/* Returns its place among the open chunks, or their count. */
static size_t find_track(const struct scheduler *j, const struct chunk_part *part, uint64_t buffer)
{
	size_t i = 0;

	for (; i < j->open.len; i++) {
		const struct open_chunk *t = j->open.at[i];

		if (t->newest.id == part->id && t->newest.fragment == part->fragment &&
		    t->buffer == buffer)
			break;
	}
	return i;
}

static size_t job_bytes(const struct scheduler *j)
{
	if (j->config->packets)
		return LISTING_JOB_BYTES;
	return j->workers == 1 ? LONE_JOB_BYTES : JOB_BYTES;
}

static void add_task(struct scheduler *j, struct task task, size_t place)
{
	if (place < j->open.len) {
		j->open.at[place]->source = task.source;
		task.strand = join_strand(j, j->open.at[place], &task.part);
	}
	if (place < j->open.len && task.part.last)
		j->open.at[place] = j->open.at[--j->open.len];
	j->filling->bytes += task.part.len;
	VEC_PUSH(&j->filling->tasks, task);
	if (j->filling->bytes >= job_bytes(j) || j->filling->tasks.len == JOB_PIECES)
		submit(j);
}

int scheduler_add(struct scheduler *j, struct table *t, uint32_t row, struct error *err)
{
	struct task task = { .part = chunk_part_from_row(t, row, &job_in_hand(j)->arena),
			     .strand = -1 };
	uint64_t buffer = value_uint_or(table_get(t, "buffer", row), UNKNOWN);
	size_t place = find_track(j, &task.part, buffer);

	task.part.first = place == j->open.len;
	if (!task.part.first)
		task.part.unit = j->open.at[place]->newest.unit;
	if (task.part.first && !task.part.last) {
		if (place == OPEN_CHUNKS_MAX)
			return error_set(
				err,
				"more than %d chunks wait for their last piece: was one filtered out?",
				OPEN_CHUNKS_MAX);
		VEC_PUSH(&j->open, xcalloc(1, sizeof(struct open_chunk)));
		j->open.at[place]->buffer = buffer;
	}
	task.source = sources_find(j->sources, &task.part, table_get(t, "sink", row));
	add_task(j, task, place);
	return 0;
}

void scheduler_drain(struct scheduler *j)
{
	submit(j);
	pool_drain(j->pool);
}

int scheduler_finish(struct scheduler *j, struct error *err)
{
	bool cut = j->open.len;

	/* An empty last piece brings out the rows that each holds back. */
	while (j->open.len) {
		const struct open_chunk *track = j->open.at[0];
		struct task task = { .part = with_bytes(job_in_hand(j), track->newest,
							&(struct buf){ 0 }),
				     .source = track->source };

		task.part.first = false;
		task.part.last = true;
		add_task(j, task, 0);
	}
	scheduler_drain(j);
	if (j->failed)
		*err = j->error;
	else if (cut)
		error_set(
			err,
			"a chunk lacks its last piece: a filter must keep or drop all pieces of a fragment");
	cut |= j->failed;
	j->failed = false;
	return cut ? -1 : 0;
}
