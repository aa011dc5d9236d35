/* Hands one capture to the handler, whatever its format. */
#include "capture/internal.h"

#include "base/progress.h"

struct capture_reader capture_reader_new(struct capture_run *run, const char *path)
{
	return (struct capture_reader){
		run, run->options, .info = { .path = path, .name = run->several ? path : NULL }
	};
}

int capture_reader_load(struct capture_reader *r, struct input *in, struct error *err)
{
	if (input_to_store(in, r->options->kind_only ? CAPTURE_KIND_BYTES : UINT64_MAX, &r->file,
			   err))
		return -1;
	if (input_damage(in))
		capture_reader_cut(r, r->file.size, input_damage(in));
	return 0;
}

void capture_reader_cut(struct capture_reader *r, uint64_t offset, const char *what)
{
	findings_raise(&r->findings, &FINDING_UNFINISHED, NULL, 0, offset, "%s.", what)->count = 1;
	r->cut = true;
}

static int send_sideband(struct capture_reader *r, const struct sideband *s, struct error *err)
{
	return r->run->handler->sideband ? r->run->handler->sideband(r->run->arg, s, err) : 0;
}

static int send_companion(struct capture_reader *r, const struct capture_companion *c,
			  struct error *err)
{
	struct store file = { 0 };
	bool is_new;

	keyset_add(&r->sent, c->name, strlen(c->name), &is_new);
	if (!is_new)
		return 0;
	if (tree_open(r->tree, c->path, &file, err) < 0)
		return -1;
	char *piece = xmalloc(CAPTURE_PIECE_BYTES);
	struct sideband s = { .kind = SIDEBAND_MEMORY,
			      .memory = { .name = c->name, .size = file.size, .data = piece } };
	bool failed = false;

	for (; s.memory.off < file.size && !failed; s.memory.off += s.memory.len) {
		s.memory.len = MIN(file.size - s.memory.off, CAPTURE_PIECE_BYTES);
		if (store_read(&file, s.memory.off, piece, s.memory.len, err))
			failed = error_prefix(err, "%s", c->path);
		else
			failed = send_sideband(r, &s, err);
	}
	free(piece);
	store_close(&file);
	return failed ? -1 : 0;
}

/* Names each file as seen from the capture's folder, or else from the folder around that. */
static int send_code(struct capture_reader *r, struct string_list *paths, struct error *err)
{
	int status = 0;

	for (size_t i = 0; i < paths->len && !status; i++) {
		const char *path = paths->at[i], *kcore = strstr(path, "kcore_dir/");
		size_t skip = !strncmp(path, r->main_file, r->own_len)	    ? r->own_len
			      : !strncmp(path, r->main_file, r->around_len) ? r->around_len
									    : 0;

		/* Another capture's kernel would decode without complaint, and wrongly. */
		if (!kcore || (kcore == path + skip && skip == r->own_len))
			status = send_companion(r, &(struct capture_companion){ path, path + skip },
						err);
	}
	VEC_FREE(paths);
	return status;
}

int capture_reader_sideband(struct capture_reader *r, const struct sideband *s, struct error *err)
{
	struct string_list needed = { 0 };

	if (r->code)
		code_index_follow(r->code, s, &needed);
	return send_code(r, &needed, err) ? -1 : send_sideband(r, s, err);
}

int capture_reader_begin(struct capture_reader *r, struct error *err)
{
	enum capture_trace wanted = r->options->wanted;

	if (wanted != CAPTURE_ANY && wanted != r->info.trace)
		return CAPTURE_REFUSE(r, FINDING_OTHER_TOOL, UNKNOWN, err, "%s",
				      wanted == CAPTURE_SPE
					      ? "This is CoreSight trace, not SPE. Read it with "
						"cs-split | cs-idmap | cs-decode."
					      : "This is SPE, not CoreSight trace. Read it with "
						"spe-decode.");
	r->info.units = r->units.at;
	r->info.unit_count = r->units.len;
	r->begun = true;
	if (r->run->handler->begin && r->run->handler->begin(r->run->arg, &r->info, err))
		return -1;
	if (r->options->kind_only || !r->run->handler->sideband)
		return 0;
	VEC_EACH(c, &r->companions)
		if (send_companion(r, c, err))
			return -1;
	struct string_list needed = { 0 };

	if (r->code)
		code_index_begin(r->code, r->main_file, &needed);
	return send_code(r, &needed, err);
}

int capture_reader_fragment(struct capture_reader *r, struct fragment *f, struct error *err)
{
	f->number = r->fragments++;
	if (r->run->handler->fragment && r->run->handler->fragment(r->run->arg, f, err))
		return -1;
	r->bytes += f->size;
	progress_report(r->info.path, r->bytes, r->expected_bytes);
	return 0;
}

void capture_reader_end(struct capture_reader *r, int status, struct error *err)
{
	struct error late;

	r->info.payload_bytes = MAX(r->info.payload_bytes, r->bytes);
	if (!status && r->cut && !r->options->kind_only)
		status =
			finding_to_error(findings_find(&r->findings, FINDING_UNFINISHED.code), err);
	if (status && !r->error_names_path)
		error_prefix(err, "%s", r->info.path);
	if (r->run->handler->end &&
	    r->run->handler->end(r->run->arg, &r->findings, status ? err : NULL, &late) &&
	    !status) {
		*err = late;
		status = r->info.name ? error_prefix(err, "%s", r->info.path) : -1;
	}
	if (status && !r->run->failed)
		r->run->first = *err;
	r->run->failed |= status != 0;
	r->run->captures++;
	store_close(&r->file);
	spill_close(&r->spill);
	findings_free(&r->findings);
	VEC_FREE(&r->units);
	VEC_FREE(&r->companions);
	keyset_free(&r->sent);
	arena_free(&r->arena);
}
