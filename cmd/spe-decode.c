/* spe-decode: turn an Arm SPE capture into a row for each sample. */
#include "spe/decoder.h"
#include "tool/source.h"

static int check_images(struct error *err)
{
	return image_options_check(&opt_images, err);
}

static struct capture_sink *open_decoder(struct stage *stage, const struct capture_info *info,
					 struct error *err)
{
	return spe_decoder_new(stage->out, stage->arg, info, err);
}

static void choose_fields(struct spe_fields *fields, const char *list)
{
	for (const char *at = list;; at++) {
		char *name = xmemdup(at, strcspn(at, ","));

		if (!spe_fields_know(name))
			tool_usage_error(
				"--fields: samples have no field '%s'; spe-decode(1) lists them",
				name);
		spe_fields_add(fields, name);
		at += strlen(name);
		free(name);
		if (!*at)
			return;
	}
}

int main(int argc, char **argv)
{
	static struct spe_options options = { .images = &opt_images };
	static struct string_list cores;
	struct source_tool tool = { .capture.wanted = CAPTURE_SPE,
				    .start = check_images,
				    .open = open_decoder };
	const char *shard = NULL, *fields = NULL;
	const struct opt opts[] = {
		OPT_FLAG(0, "packets", &options.packets, "list the packets, in perf's words"),
		OPT_FLAG(0, "raw", &options.raw, "the input is a bare SPE buffer"),
		OPT_FLAG(0, "unordered", &options.unordered,
			 "keep the order of the file; for live input"),
		OPT_STRING('F', "fields", &fields, "NAME,...",
			   "build only these fields, which is faster"),
		OPT_LIST(0, "core", &cores, "[CPU:]NAME", "name data sources as on this core"),
		OPT_STRING(0, "shard", &shard, "K/N", "decode only the K-th of N shares"),
		OPT_FLAG(0, "summary", &options.summary, "write totals in place of rows"),
		OPT_FLAG(0, "account", &options.account,
			 "write the rows of --summary too, after the others"),
		OPT_ONE_OF_MANY(&tool),
		OPT_IMAGES,
		OPT_END,
	};
	char **files =
		opt_parse(argc, argv, opts,
			  "[file ...]\n"
			  "Decode an Arm SPE capture into a row for each sample, in time order.");
	struct error err;

	if (options.packets && options.summary)
		tool_usage_error("--packets and --summary exclude each other");
	if (fields && (options.packets || options.summary))
		tool_usage_error("--fields is for samples, so it excludes --packets and --summary");
	if (fields)
		choose_fields(&options.fields, fields);
	if (shard)
		opt_share(shard, &options.shard, &options.shards);
	if (spe_options_add_cores(&options, &cores, &err))
		tool_usage_error("%s", err.text);
	tool.findings = options.summary ? FINDINGS_SUMMARY : FINDINGS_ALL;
	tool.capture.raw = options.raw;
	tool.capture.whole_payloads = options.packets;
	tool.capture.keep_fragments = spe_wants_order(&options);
	return source_run(files, &tool, &options);
}
