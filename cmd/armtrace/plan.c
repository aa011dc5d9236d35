#include "plan.h"

#include "recipes.h"

#include "base/pool.h"
#include "tool/messages.h"

struct decoder_input {
	const char *const *files;
	const char *shard; /* K/N, or NULL */
	bool one_of_many, strict;
	bool is_share; /* so it must not fail for lying outside the window */
	enum stream_kind stored;
	unsigned threads; /* 0 leaves it to cs-decode */
};

void plan_init(struct plan *plan, const struct request *r)
{
	*plan = (struct plan){ .request = r, .decoding = DECODE_ORDERED, .ending = ENDS_IN_ROWS };
	r->recipe->build(plan, r);
}

void plan_add_required(struct plan *plan, const char *test, const char *advice)
{
	PIPELINE_ADD(&plan->work, "trace-filter", test);
	plan->unless_shared[plan->work.len - 1] =
		advice ? word_printf("--must-match=%s", advice) : "--must-match";
}

bool plan_requires_rows(const struct plan *plan)
{
	const struct narrowing *n = &plan->request->narrowing;

	for (size_t i = 0; i < plan->work.len; i++)
		if (plan->unless_shared[i])
			return true;
	return n->test || n->inside;
}

static void add_decoder_options(struct words *to, const struct plan *plan, bool strict)
{
	if (plan->decoding == DECODE_PACKETS)
		WORDS_ADD(to, "--packets");
	else
		words_add(to, plan->request->given[OPTIONS_IMAGES].at);
	if (plan->wants_account)
		WORDS_ADD(to, "--account");
	if (strict)
		WORDS_ADD(to, "--strict");
}

static void add_files(struct words *to, const struct decoder_input *in)
{
	if (in->one_of_many)
		WORDS_ADD(to, "--one-of-many");
	words_add(to, in->files);
}

static void add_spe(struct pipeline *p, const struct plan *plan, const struct decoder_input *in)
{
	const struct words *given = plan->request->given;
	struct words *decode = PIPELINE_ADD(p, "spe-decode");

	words_add(decode, given[OPTIONS_RAW].at);
	words_add(decode, given[OPTIONS_CORES].at);
	if (plan->decoding == DECODE_UNORDERED)
		WORDS_ADD(decode, "--unordered");
	if (plan->sample_fields)
		WORDS_ADD(decode, "-F", plan->sample_fields);
	add_decoder_options(decode, plan, in->strict);
	if (in->shard)
		WORDS_ADD(decode, "--shard", in->shard);
	add_files(decode, in);
}

static void add_coresight(struct pipeline *p, const struct plan *plan,
			  const struct decoder_input *in)
{
	const struct words *given = plan->request->given;
	struct words *split = PIPELINE_ADD(p, in->stored ? "trace-cat" : "cs-split");

	if (plan->wants_account && !in->stored)
		WORDS_ADD(split, "--summary");
	add_files(words_add(split, given[OPTIONS_RAW].at), in);
	if (in->shard)
		PIPELINE_ADD(p, "trace-shard", in->shard);
	if (in->stored != STREAM_MAPPED_CHUNKS || given[OPTIONS_UNITS].len)
		words_add(PIPELINE_ADD(p, "cs-idmap"), given[OPTIONS_UNITS].at);
	struct words *decode = words_add(PIPELINE_ADD(p, "cs-decode"), given[OPTIONS_ENGINE].at);

	words_add(decode, given[OPTIONS_PROBE].at);
	if (plan->needs_no_instructions)
		WORDS_ADD(decode, "--no-instructions");
	if (plan->less_flow)
		WORDS_ADD(decode, plan->less_flow);
	if (plan->skip_before && !in->is_share)
		WORDS_ADD(decode, "--skip-before", word_printf("%" PRIu64, plan->skip_before));
	if (in->threads)
		WORDS_ADD(decode, "-j", word_printf("%u", MIN(in->threads, POOL_WORKERS_MAX)));
	add_decoder_options(decode, plan, in->strict);
}

static struct pipeline decoder(const struct plan *plan, const struct decoder_input *in)
{
	struct pipeline p = { 0 };

	if (in->stored == STREAM_FLOW || in->stored == STREAM_SPE)
		add_files(in->strict ? PIPELINE_ADD(&p, "trace-cat", "--strict")
				     : PIPELINE_ADD(&p, "trace-cat"),
			  in);
	else
		(plan->request->kind == CAPTURE_SPE ? add_spe : add_coresight)(&p, plan, in);
	return p;
}

static void add_ending(struct pipeline *p, const struct plan *plan)
{
	const struct request *r = plan->request;

	if (plan->ending == ENDS_IN_ROWS)
		PIPELINE_ADD(p, "trace-fmt");
	if (plan->ending == ENDS_IN_ROWS && r->format)
		WORDS_ADD(pipeline_last(p), "-f", r->format);
	if (plan->shown_fields)
		WORDS_ADD(pipeline_last(p), "-F", plan->shown_fields);
	/* The other formats leave the context out unasked. */
	if (plan->ending == ENDS_IN_ROWS && r->format && streq(r->format, "jsonl"))
		WORDS_ADD(pipeline_last(p), "--only");
	if (plan->ending == ENDS_IN_FILES && r->output)
		WORDS_ADD(pipeline_last(p), "-o", r->output);
}

static struct pipeline through_work(const struct plan *plan, const char *const *files,
				    enum stream_kind stored)
{
	const struct decoder_input in = { files, .stored = stored, .strict = tool_strict,
					  .threads = plan->request->jobs };
	struct pipeline p = { 0 };

	if (plan->decoding != DECODE_NOTHING)
		p = decoder(plan, &in);
	for (size_t i = 0; i < plan->work.len; i++) {
		const char *const *words = plan->work.stages[i].at;

		words_add(PIPELINE_ADD(&p, words[0], plan->unless_shared[i]), words + 1);
	}
	if (plan->decoding == DECODE_NOTHING) {
		if (in.strict)
			WORDS_ADD(&p.stages[0], "--strict");
		add_files(&p.stages[0], &in);
	}
	return p;
}

/* In a shell only the first source can read standard input, so that capture goes there. */
static struct pipeline through_comparison(const struct plan *plan)
{
	const char *const *files = plan->request->files.at;
	bool swapped = streq(files[1], "-") || streq(files[1], "/dev/stdin");
	struct pipeline p =
		through_work(plan, WORD_LIST(files[swapped]), plan->request->stored[swapped]);
	struct pipeline second =
		through_work(plan, WORD_LIST(files[!swapped]), plan->request->stored[!swapped]);

	p.second = p.len;
	pipeline_append(&p, &second);
	p.join = p.len;
	WORDS_ADD(pipeline_add(&p, plan->compare.at), swapped ? "-" : PIPELINE_SIDE_FILE,
		  swapped ? PIPELINE_SIDE_FILE : "-");
	return p;
}

struct pipeline plan_whole(const struct plan *plan)
{
	struct pipeline p = plan->compare.len ? through_comparison(plan)
					      : through_work(plan, plan->request->files.at,
							     plan->request->stored[0]);

	add_ending(&p, plan);
	return p;
}

struct pipeline plan_share(const struct plan *plan, const struct share *share)
{
	const struct decoder_input in = {
		.files = WORD_LIST(share->file),
		.shard = share->shards > 1 ? word_printf("%u/%u", share->shard, share->shards)
					   : NULL,
		.one_of_many = share->one_of_many,
		.strict = tool_strict,
		.is_share = true,
		.threads = 1,
	};
	struct pipeline p = decoder(plan, &in);

	pipeline_append(&p, &plan->work);
	WORDS_ADD(pipeline_last(&p), "--partial");
	return p;
}

struct pipeline plan_merge(const struct plan *plan)
{
	struct pipeline p = { 0 };

	pipeline_add(&p, plan->merge.at);
	add_ending(&p, plan);
	return p;
}

struct pipeline plan_probe(const struct plan *plan, const struct share *share)
{
	const struct decoder_input in = { .files = WORD_LIST(share->file),
					  .one_of_many = share->one_of_many,
					  .is_share = true,
					  .threads = 1 };
	struct pipeline p = decoder(plan, &in);

	PIPELINE_ADD(&p, "trace-filter", "--first", "1",
		     plan->request->kind == CAPTURE_SPE ? "true" : "kind == \"range\"");
	return p;
}

struct pipeline plan_search(const struct plan *plan, const char *test)
{
	const struct request *r = plan->request;
	const char *const *first = WORD_LIST(r->files.at[0]);
	const struct decoder_input in = { takes_pair(r->recipe) ? first : r->files.at,
					  .stored = r->stored[0], .threads = 1 };
	struct pipeline p = decoder(plan, &in);

	PIPELINE_ADD(&p, "trace-filter", "--must-match", "--first", "1", test);
	return p;
}

const char *plan_redirection(const struct plan *plan)
{
	const char *output = plan->request->output;

	return output && plan->ending != ENDS_IN_FILES && !streq(output, "-") ? output : NULL;
}
