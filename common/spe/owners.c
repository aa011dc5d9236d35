/*
 * Whose a sample is, where its packets alone would mislead.
 *
 * Context packets hold the host's thread IDs, but a recorder in a container writes its own. Then
 * each ID is tied to the thread that the switch records, or a thread's buffer, show with it most.
 *
 * Under a kernel at EL2, all code at EL1 is a guest's. So is code at EL0 that follows it in the
 * same thread, until the host's kernel is seen again.
 */
#include "spe/internal.h"

enum {
	LEVEL_SURVEY_MAX = 8192, /* records that are read ahead to find the host's kernel */
	NEAR_SWITCH_NS = 20000,	 /* a switch record is written this close to the true switch */
	SURE_VOTES = 1024,
	CONTEXTS_MAX = 1 << 22, /* Linux has no more thread IDs */
};

/* The thread that ran, by all but the context packet. */
struct witness {
	int32_t tid; /* -1 if unknown; 0 also for one outside the recorder's namespace */
	bool sure;
};

/* `running` is the last answer, which starts as all zeros. */
static struct witness witness_of(struct machine *machine, const struct spe_origin *origin,
				 struct machine_thread *running, uint64_t time)
{
	if (origin->cpu < 0)
		return (struct witness){ origin->tid, true };
	if (time == UNKNOWN)
		return (struct witness){ -1, false };
	if (!running->until || time < running->from || time > running->until)
		*running = machine_running(machine, origin->cpu, time);
	return (struct witness){ running->tid, time - running->from > NEAR_SWITCH_NS &&
						       running->until - time > NEAR_SWITCH_NS };
}

static unsigned level_of(const struct spe_record *r)
{
	return (unsigned)bits(r->wide[SPE_PC], 62, 61);
}

/* A hypervisor above a kernel at EL1 has low addresses. */
static bool shows_host_at_el2(const struct spe_record *r)
{
	return r->has & SPE_CONTEXT_EL2 || (level_of(r) == 2 && bits(r->wide[SPE_PC], 55, 55));
}

/* Boyer and Moore's majority vote. */
static void vote(struct spe_owners *o, uint32_t context, struct witness w)
{
	uint32_t number = o->votes.len < CONTEXTS_MAX
				  ? keyset_add(&o->contexts, &context, sizeof(context), NULL)
				  : keyset_find(&o->contexts, &context, sizeof(context));
	int64_t weight = w.sure ? SURE_VOTES : 1;

	if (number == KEYSET_NONE)
		return;
	if (number == o->votes.len)
		VEC_PUSH(&o->votes, (struct thread_vote){ w.tid, 0 });
	struct thread_vote *v = &o->votes.at[number];

	v->lead += v->tid == w.tid ? weight : -weight;
	if (v->lead < 0)
		*v = (struct thread_vote){ w.tid, -v->lead };
}

static void survey_batch(struct spe_owners *o, const struct spe_origin *origin,
			 const struct spe_record *records, size_t count)
{
	struct machine_thread running = { 0 };

	o->surveyed += count;
	for (const struct spe_record *r = records; r < records + count; r++) {
		o->host_at_el2 |= shows_host_at_el2(r);
		/* The idle task is 0 in every namespace. */
		if (o->ids_agree || !r->context || r->context > INT32_MAX)
			continue;
		struct witness w = witness_of(o->machine, origin, &running, r->time);

		if (w.tid < 0)
			continue;
		o->ids_agree = w.tid == (int32_t)r->context;
		if (machine_thread(o->machine, (int32_t)r->context, r->time).pid < 0)
			o->unnamed++;
		else
			o->named++;
		vote(o, r->context, w);
	}
}

static bool seeks_host(const struct spe_owners *o)
{
	return !o->host_at_el2 && o->surveyed < LEVEL_SURVEY_MAX;
}

int spe_owners_survey(struct spe_decoder *d, const struct spe_reader *reader,
		      const struct fragment *f, struct error *err)
{
	struct spe_owners *o = &d->owners;
	bool has_witness =
		f->cpu < 0 ? f->tid > 0 : machine_running(o->machine, f->cpu, UNKNOWN).from > 0;

	if (!seeks_host(o) && (o->ids_agree || !has_witness))
		return 0;
	struct spe_reader *ahead = spe_reader_new(f->buffer, reader->origin, d->layouts, &d->clock);
	ssize_t count = spe_reader_add(ahead, f, err);

	while (count >= 0 && (count = spe_reader_read(ahead, &d->scratch, err)) > 0) {
		survey_batch(o, &ahead->origin, d->scratch.records, (size_t)count);
		if (!seeks_host(o) && !spe_owners_in_namespace(o))
			break;
	}
	spe_reader_free(ahead);
	return count < 0 ? -1 : 0;
}

/* The host uses an ID again after a while, so a sure witness goes before the votes. */
static void translate(const struct spe_owners *o, struct spe_record *r, struct witness w)
{
	uint32_t number = keyset_find(&o->contexts, &r->context, sizeof(r->context));

	if ((w.tid < 0 || !w.sure) && number != KEYSET_NONE)
		w.tid = o->votes.at[number].tid;
	if (w.tid > 0)
		r->context = (uint32_t)w.tid;
	else if (w.tid == 0)
		r->has |= SPE_OUTSIDER;
}

static void mark_guest(struct spe_reader *reader, struct spe_record *r, struct witness w)
{
	int32_t tid = r->has & SPE_CONTEXT_EL2 ? (int32_t)r->context : w.tid;

	if (level_of(r) == 1)
		reader->vcpu = tid;
	reader->in_guest =
		level_of(r) == 1 || (level_of(r) == 0 && reader->in_guest && tid == reader->vcpu);
	/* CONTEXTIDR_EL1 alone is one of the guest's own threads. */
	if (reader->in_guest)
		r->has |= SPE_GUEST | ((r->has & SPE_GUEST) == SPE_CONTEXT_EL1 ? SPE_OUTSIDER : 0);
}

void spe_owners_mark(struct spe_reader *reader, struct spe_record *records, size_t count)
{
	struct spe_owners *o = reader->owners;
	struct machine_thread running = { 0 };
	bool in_namespace = spe_owners_in_namespace(o);

	for (size_t i = 0; i < count && !o->host_at_el2; i++)
		o->host_at_el2 = shows_host_at_el2(&records[i]);
	if (!in_namespace && !o->host_at_el2)
		return;
	for (struct spe_record *r = records; r < records + count; r++) {
		struct witness w = witness_of(o->machine, &reader->origin, &running, r->time);

		if (in_namespace && r->context)
			translate(o, r, w);
		if (o->host_at_el2)
			mark_guest(reader, r, w);
	}
}

void spe_owners_free(struct spe_owners *o)
{
	keyset_free(&o->contexts);
	VEC_FREE(&o->votes);
}
