/*
 * Spreads chunks over worker threads, and writes their rows in the order of the input.
 *
 * A long chunk comes in parts, each of which needs the state that the one before it leaves. A
 * worker guesses that state by decoding the end of the earlier part from a sync, and goes ahead.
 * When its turn comes it compares the guess with the truth, and starts again if they differ. So the
 * number of workers never changes a row.
 *
 * Counts are different: writing them costs as much as decoding megabytes. So jobs go in rotation to
 * COUNTERS, decoders that keep their counts to the end. Counts cannot be taken back, so a job that
 * may guess goes to none, and writes its own. Jobs end between chunks where they can, to avoid
 * that.
 */
#include "cs/internal.h"

#include "base/pool.h"

enum {
	/* Large jobs give fuller tables, but their rows may have to wait in memory. */
	LONE_JOB_BYTES = 1 << 20,
	JOB_BYTES = 384 << 10,
	COUNTING_JOB_BYTES_MAX = 8 << 20,
	/* Each counter has its own caches to fill. N of them pay from N * N times this much trace.
	 */
	COUNTER_BYTES = 4 << 20,
	LISTING_JOB_BYTES = 64 << 10,
	JOB_PARTS = 1024,
	/* Jobs write in turn. One whose turn has not come waits once it holds this much output. */
	HELD_BYTES = 6 << 20,
	/* A fragment has at most 111 trace IDs, and the parts of only one are in flight. */
	OPEN_CHUNKS_MAX = 256,
};

/* A chunk that came in several parts. */
struct open_chunk {
	/* These two are used only in turn. */
	struct chunk_state state; /* after its last finished part */
	struct parked_rows parked;

	/* Only the main thread uses the rest. */
	uint64_t buffer;
	struct trace_source *source;
	struct chunk_part newest; /* its bytes are gone, except those in `tail` */
	struct buf tail;
	uint64_t job_number; /* the newest job that has a part of it */
	size_t run;	     /* its place among that job's runs */
};

/* The parts of one open chunk that are in one job. */
struct chunk_run {
	struct open_chunk *chunk;
	bool continues, ends;	/* it lacks the chunk's first part; it has the last */
	struct chunk_part tail; /* of the part before, if there is one to guess from */
	struct chunk_state guess, state;
};

struct task {
	struct chunk_part part;
	struct trace_source *source;
	ptrdiff_t run; /* its place among the job's runs; -1 for a whole chunk */
	struct decode_stats stats;
};

/* What a job does to parked rows when its turn comes, at this place in its frames. */
struct parking_step {
	enum { PARK, RELEASE, RELEASE_SUSPECT } kind;
	size_t from, to; /* the frames to park, which are not written */
	struct parked_rows *rows;
};

struct counter {
	struct decoder *decoder;
	uint64_t job_number; /* the latest that it was given */
	bool has_counts;     /* that no job has written yet */
};

struct job {
	struct scheduler *scheduler;
	struct arena arena;
	size_t bytes;
	VEC(struct task) tasks;
	VEC(struct chunk_run) runs;

	struct buf frames;
	VEC(struct parking_step) steps;
	struct parked_rows *parked; /* of the task in hand */
	struct code_stats code;
	struct counter *counter; /* or NULL for the worker's own decoder */
	bool keeps_counts;
	bool guessed, guessed_wrong, has_turn, failed;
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
	struct counter *counters;
	unsigned counters_used, next_counter;
	uint64_t bytes; /* of all jobs */
	VEC(struct open_chunk *) open;
	struct job **ring; /* jobs keep their buffers, and are used again in turn */
	size_t ring_size;

	/* Only the job that has the turn uses these. */
	struct parked_rows parked; /* for a chunk of one part */
	bool failed;
	struct error error;
};

/* The workers' side */

static void take_turn(struct job *job)
{
	if (job->has_turn)
		return;
	pool_await_turn(job->scheduler->pool, job);
	job->has_turn = true;
	VEC_EACH(run, &job->runs)
		if (job->guessed && run->continues)
			job->guessed_wrong |= !chunk_state_same(&run->guess, &run->chunk->state);
}

static void note_failure(struct scheduler *s, const struct error *err)
{
	if (!s->failed)
		s->error = *err;
	s->failed = true;
}

static void park_frames(void *arg, size_t from)
{
	struct job *job = arg;

	VEC_PUSH(&job->steps, (struct parking_step){ PARK, from, job->frames.len, job->parked });
}

static void release_frames(void *arg, bool suspect)
{
	struct job *job = arg;

	VEC_PUSH(&job->steps,
		 (struct parking_step){ suspect ? RELEASE_SUSPECT : RELEASE, job->frames.len,
					job->frames.len, job->parked });
}

static void write_frames(struct job *job)
{
	struct scheduler *s = job->scheduler;
	const char *frames = buf_string(&job->frames);
	struct error err;
	size_t done = 0;

	VEC_EACH(step, &job->steps) {
		writer_frames(s->out, frames + done, step->from - done);
		done = step->to;
		if (step->kind == PARK
			    ? parked_rows_add(step->rows, frames + step->from, done - step->from,
					      &err)
			    : parked_rows_release(step->rows, step->kind == RELEASE_SUSPECT, s->out,
						  &err))
			note_failure(s, &err);
	}
	writer_frames(s->out, frames + done, job->frames.len - done);
}

static struct writer *send_frames(void *arg)
{
	struct job *job = arg;

	if (job->frames.len > HELD_BYTES ||
	    (!job->has_turn && pool_has_turn(job->scheduler->pool, job)))
		take_turn(job);
	if (!job->has_turn)
		return NULL;
	if (!job->guessed_wrong)
		write_frames(job);
	job->frames.len = job->steps.len = 0;
	return job->guessed_wrong ? NULL : job->scheduler->out;
}

static void guess(struct job *job, struct decoder *d, struct chunk_run *run)
{
	struct decode_config quiet = *job->scheduler->config;
	struct code_stats code = { 0 };
	struct decode_stats stats = { 0 };
	struct error err;

	quiet.summary = true;
	quiet.counts = quiet.probe.starts_in_sync = false;
	decoder_open(d, &quiet, &(struct decoder_output){ .code = &code });
	decoder_part(d, &run->tail, &run->guess, &stats);
	decoder_close(d, false, &err);
	code_stats_free(&code);
}

static void decode(struct job *job, struct decoder *d)
{
	const struct decoder_output output = { &job->frames, send_frames, job,
					       &job->code,   park_frames, release_frames };

	VEC_EACH(run, &job->runs)
		run->state = run->continues && !job->guessed ? run->chunk->state : run->guess;
	decoder_open(d, job->scheduler->config, &output);
	VEC_EACH(task, &job->tasks) {
		struct chunk_state whole = { 0 };

		task->stats = (struct decode_stats){ 0 };
		job->parked = task->run < 0 ? &job->scheduler->parked
					    : &job->runs.at[task->run].chunk->parked;
		decoder_part(d, &task->part,
			     task->run < 0 ? &whole : &job->runs.at[task->run].state, &task->stats);
	}
	job->failed = decoder_close(d, job->keeps_counts, &job->error);
}

static struct decoder *decoder_of(const struct job *job, unsigned worker)
{
	struct decoder **d =
		job->counter ? &job->counter->decoder : &job->scheduler->decoders[worker];

	if (!*d)
		*d = decoder_new();
	return *d;
}

static void run_job(void *arg, unsigned worker)
{
	struct job *job = arg;
	struct decoder *d = decoder_of(job, worker);
	bool continues = false, guessable = !job->counter;

	VEC_EACH(run, &job->runs) {
		continues |= run->continues;
		guessable &= !run->continues || run->tail.len;
	}
	if (continues && (!guessable || pool_has_turn(job->scheduler->pool, job)))
		take_turn(job);
	job->guessed = continues && !job->has_turn;
	VEC_EACH(run, &job->runs)
		if (job->guessed && run->continues)
			guess(job, d, run);
	decode(job, d);
}

static void finish_job(void *arg, unsigned worker)
{
	struct job *job = arg;
	struct scheduler *s = job->scheduler;

	take_turn(job);
	if (job->guessed_wrong) {
		VEC_EACH(run, &job->runs)
			chunk_state_free(&run->state);
		code_stats_free(&job->code);
		job->frames.len = job->steps.len = 0;
		job->guessed = job->guessed_wrong = false;
		decode(job, decoder_of(job, worker));
	}
	send_frames(job);
	if (job->failed)
		note_failure(s, &job->error);
	code_stats_settle(&job->code, &s->sources->code, s->config->machine);
	VEC_EACH(task, &job->tasks)
		decode_stats_add(&task->source->stats, &task->stats);
	VEC_EACH(run, &job->runs) {
		run->chunk->state = run->state;
		if (run->ends) {
			buf_free(&run->chunk->tail);
			free(run->chunk);
		}
	}
}

/* The main thread's side */

struct scheduler *scheduler_new(unsigned workers, bool uses_all, const struct decode_config *config,
				struct sources *sources, struct writer *out)
{
	struct scheduler *s = xmalloc(sizeof(*s));

	*s = (struct scheduler){
		.workers = workers, .config = config, .sources = sources, .out = out
	};
	s->decoders = xcalloc(workers, sizeof(struct decoder *));
	s->counters = xcalloc(workers, sizeof(*s->counters));
	s->counters_used = uses_all ? workers : 1;
	s->pool = pool_new(workers, (struct pool_work){ run_job, finish_job });
	s->ring_size = pool_capacity(s->pool) + 1;
	s->ring = xcalloc(s->ring_size, sizeof(struct job *));
	return s;
}

void scheduler_free(struct scheduler *s)
{
	pool_free(s->pool);
	for (unsigned i = 0; i < s->workers; i++) {
		decoder_free(s->decoders[i]);
		decoder_free(s->counters[i].decoder);
	}
	for (size_t i = 0; i < s->ring_size && s->ring[i]; i++) {
		arena_free(&s->ring[i]->arena);
		buf_free(&s->ring[i]->frames);
		VEC_FREE(&s->ring[i]->steps);
		VEC_FREE(&s->ring[i]->tasks);
		VEC_FREE(&s->ring[i]->runs);
		free(s->ring[i]);
	}
	VEC_FREE(&s->open);
	free(s->ring);
	free(s->decoders);
	free(s->counters);
	free(s);
}

static struct job *current_job(struct scheduler *s)
{
	if (s->filling)
		return s->filling;
	struct job **slot = &s->ring[s->job_number++ % s->ring_size];

	if (!*slot)
		*slot = xcalloc(1, sizeof(**slot));
	struct job *job = s->filling = *slot;

	job->scheduler = s;
	job->bytes = job->tasks.len = job->runs.len = 0;
	job->guessed = job->has_turn = false;
	arena_reset(&job->arena);
	return job;
}

static void submit_to(struct scheduler *s, struct counter *counter, bool keeps_counts)
{
	struct job *job = current_job(s);

	job->counter = counter;
	job->keeps_counts = keeps_counts;
	if (counter) {
		pool_await_room(s->pool, s->job_number - counter->job_number - 1);
		counter->job_number = s->job_number;
		counter->has_counts = keeps_counts;
	}
	pool_submit(s->pool, job);
	s->filling = NULL;
}

static void submit(struct scheduler *s)
{
	bool to_counter = s->config->counts;
	uint64_t more = s->counters_used + 1;

	VEC_EACH(run, &s->filling->runs)
		to_counter &= !run->continues || s->counters_used == 1;
	s->bytes += s->filling->bytes;
	submit_to(s, to_counter ? &s->counters[s->next_counter] : NULL, to_counter);
	if (more <= s->workers && s->bytes >= more * more * COUNTER_BYTES)
		s->counters_used++;
	s->next_counter = (s->next_counter + to_counter) % s->counters_used;
}

static struct chunk_part with_bytes(struct job *job, struct chunk_part like,
				    const struct buf *bytes)
{
	chunk_part_set_data(&like, bytes->at, bytes->len, &job->arena);
	like.layout = (struct cursor){ 0 };
	return like;
}

static ptrdiff_t join_run(struct scheduler *s, struct open_chunk *chunk,
			  const struct chunk_part *part)
{
	struct job *job = s->filling;

	if (part->first || chunk->job_number != s->job_number) {
		chunk->job_number = s->job_number;
		chunk->run = job->runs.len;
		VEC_PUSH(&job->runs, (struct chunk_run){ .chunk = chunk,
							 .continues = !part->first,
							 .tail = with_bytes(job, chunk->newest,
									    &chunk->tail) });
	}
	job->runs.at[chunk->run].ends = part->last;
	chunk->newest = *part;
	chunk->newest.first = true;
	chunk->tail.len = 0;
	if (s->workers > 1 && !part->last) {
		size_t len = decoder_tail(s->config, part);

		buf_add(&chunk->tail, chunk_part_end(part) - len, len);
	}
	return (ptrdiff_t)chunk->run;
}

/* Returns its place among the open chunks, or their count. */
static size_t find_open_chunk(const struct scheduler *s, const struct chunk_part *part,
			      uint64_t buffer)
{
	size_t i = 0;

	for (; i < s->open.len; i++) {
		const struct open_chunk *t = s->open.at[i];

		if (t->newest.id == part->id && t->newest.fragment == part->fragment &&
		    t->buffer == buffer)
			break;
	}
	return i;
}

static size_t job_bytes(const struct scheduler *s)
{
	if (s->config->packets)
		return LISTING_JOB_BYTES;
	if (s->config->counts && s->counters_used > 1 && s->open.len)
		return COUNTING_JOB_BYTES_MAX;
	return s->config->counts || s->workers == 1 ? LONE_JOB_BYTES : JOB_BYTES;
}

static void add_task(struct scheduler *s, struct task task, size_t place)
{
	if (place < s->open.len) {
		s->open.at[place]->source = task.source;
		task.run = join_run(s, s->open.at[place], &task.part);
	}
	if (place < s->open.len && task.part.last)
		s->open.at[place] = s->open.at[--s->open.len];
	s->filling->bytes += task.part.len;
	VEC_PUSH(&s->filling->tasks, task);
	if (s->filling->bytes >= job_bytes(s) || s->filling->tasks.len == JOB_PARTS)
		submit(s);
}

int scheduler_add(struct scheduler *s, struct table *t, uint32_t row, struct error *err)
{
	struct task task = { .part = chunk_part_from_row(t, row, &current_job(s)->arena),
			     .run = -1 };
	uint64_t buffer = table_get_uint(t, "buffer", row);
	size_t place = find_open_chunk(s, &task.part, buffer);

	task.part.first = place == s->open.len;
	if (!task.part.first)
		task.part.unit = s->open.at[place]->newest.unit;
	if (task.part.first && !task.part.last) {
		if (place == OPEN_CHUNKS_MAX)
			return error_set(
				err,
				"more than %d chunks wait for their last piece: was one filtered out?",
				OPEN_CHUNKS_MAX);
		VEC_PUSH(&s->open, xcalloc(1, sizeof(struct open_chunk)));
		s->open.at[place]->buffer = buffer;
	}
	task.source = sources_find(s->sources, &task.part, table_get(t, "sink", row));
	add_task(s, task, place);
	return 0;
}

void scheduler_drain(struct scheduler *s)
{
	if (s->filling)
		submit(s);
	pool_drain(s->pool);
}

void scheduler_write_counts(struct scheduler *s)
{
	if (s->filling)
		submit(s);
	for (unsigned i = 0; i < s->counters_used; i++)
		if (s->counters[i].has_counts)
			submit_to(s, &s->counters[i], false);
	s->next_counter = 0;
	pool_drain(s->pool);
}

int scheduler_finish(struct scheduler *s, struct error *err)
{
	bool cut = s->open.len;

	/* An empty last part makes each chunk give up the rows that it holds back. */
	while (s->open.len) {
		const struct open_chunk *chunk = s->open.at[0];
		struct task task = { .part = with_bytes(current_job(s), chunk->newest,
							&(struct buf){ 0 }),
				     .source = chunk->source };

		task.part.first = false;
		task.part.last = true;
		add_task(s, task, 0);
	}
	scheduler_write_counts(s);
	if (s->failed) {
		s->failed = false;
		*err = s->error;
		return -1;
	}
	return cut ? error_set(err, "a chunk lacks its last piece: a filter must keep or drop all "
				    "pieces of a fragment")
		   : 0;
}
