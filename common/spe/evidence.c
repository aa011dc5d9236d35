/* Gathers the places at which samples can test a binary, and tells the machine and the stream. */
#include "spe/evidence_internal.h"

#include "stream/writer.h"

enum {
	TOLD_AT_ONCE = 1024, /* places of one binary */
	ENOUGH = 256,	     /* after so many, no more are gathered */
};

struct tested_binary {
	const struct machine_binary *binary; /* NULL until it is met */
	bool is_wanted;
	size_t told;
	const char *problem;
	struct evidence fresh;
};

struct spe_evidence {
	struct writer *out;
	struct machine *machine;
	struct keyset seen;
	VEC(struct tested_binary) binaries; /* by their number */
	VEC(uint32_t) with_news;
};

struct spe_evidence *spe_evidence_new(struct writer *out, struct machine *machine)
{
	struct spe_evidence *e = xmalloc(sizeof(*e));

	*e = (struct spe_evidence){ .out = out, .machine = machine };
	return e;
}

void spe_evidence_free(struct spe_evidence *e)
{
	VEC_EACH(b, &e->binaries)
		VEC_FREE(&b->fresh.places);
	VEC_FREE(&e->binaries);
	VEC_FREE(&e->with_news);
	keyset_free(&e->seen);
	free(e);
}

/* SAMPLED_OPS for what proves nothing: any instruction can have a part that counts as "other". */
static enum sampled_op op_of(uint16_t operation)
{
	/* Calls and returns make these accesses to the guarded control stack. */
	bool is_gcs = (operation & 0xfa) == 0x40;

	if (operation >> 8 == SPE_CLASS_MEMORY && !is_gcs)
		return operation & 1 ? SAMPLED_STORE : SAMPLED_LOAD;
	return operation >> 8 == SPE_CLASS_BRANCH ? SAMPLED_BRANCH : SAMPLED_OPS;
}

void spe_evidence_add(struct spe_evidence *e, const struct machine_binary *binary, uint64_t off,
		      uint16_t operation)
{
	while (e->binaries.len <= binary->number)
		VEC_PUSH(&e->binaries, (struct tested_binary){ 0 });
	struct tested_binary *b = &e->binaries.at[binary->number];

	if (!b->binary) {
		b->binary = binary;
		b->is_wanted = machine_wants_evidence(e->machine, binary);
	}
	if (!b->is_wanted || off == UNKNOWN || op_of(operation) == SAMPLED_OPS)
		return;
	const uint64_t key[] = { off, (uint64_t)binary->number * SAMPLED_OPS + op_of(operation) };
	bool is_new;

	keyset_add(&e->seen, key, sizeof(key), &is_new);
	if (!is_new)
		return;
	if (!b->fresh.places.len)
		VEC_PUSH(&e->with_news, binary->number);
	VEC_PUSH(&b->fresh.places, (struct sampled_place){ off, op_of(operation) });
}

static void write_record(struct writer *out, const struct evidence *news)
{
	struct arena arena = { 0 };
	struct value *offs = ARENA_ARRAY(&arena, struct value, news->places.len);

	writer_row(out, "evidence");
	writer_set(out, "dso", value_string(news->dso));
	writer_set(out, "image", value_string(news->image));
	for (enum sampled_op op = 0; op < SAMPLED_OPS; op++) {
		size_t count = 0;

		VEC_EACH(place, &news->places)
			if (place->op == op)
				offs[count++] = value_uint(place->off);
		writer_set(out, evidence_fields[op], value_array(offs, count, &arena));
	}
	arena_free(&arena);
}

static void tell_of(struct spe_evidence *e, struct tested_binary *b)
{
	struct evidence *news = &b->fresh;
	size_t all = news->places.len;

	news->places.len = MIN(all, TOLD_AT_ONCE);
	for (size_t i = 0; i < news->places.len; i++)
		news->places.at[i] = news->places.at[i * all / news->places.len];
	news->dso = b->binary->dso;
	news->image = NULL;
	b->problem = machine_learn_evidence(e->machine, b->binary, news);
	news->image = b->binary->image;
	if (e->out)
		write_record(e->out, news);
	b->told += news->places.len;
	b->is_wanted = b->told < ENOUGH && !b->problem;
	VEC_FREE(&news->places);
}

bool spe_evidence_tell(struct spe_evidence *e)
{
	bool has_news = e->with_news.len;

	VEC_EACH(number, &e->with_news)
		tell_of(e, &e->binaries.at[*number]);
	e->with_news.len = 0;
	return has_news;
}

const char *spe_evidence_problem(const struct spe_evidence *e, const struct machine_binary *binary)
{
	return e->binaries.at[binary->number].problem;
}
