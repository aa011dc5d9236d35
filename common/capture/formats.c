/* The table of formats, and the choice among them. */
#include "capture/internal.h"

static const struct capture_format *const formats[] = {
	&snapshot_format,
	&perfdata_format,
};

const struct capture_format *capture_format_of(const char *base, const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i]->probe(base, bytes, len))
			return formats[i];
	return NULL;
}

/* Undoes any compression, and shows as many bytes as tell the format. */
static ssize_t peek(struct input *in, const uint8_t **bytes, struct error *err)
{
	ssize_t have = decompress_input(in, err) ? -1 : input_peek(in, 16, bytes, err);

	/* A live pipe is not kept waiting for more than is needed. */
	if (have < 0 || capture_format_of("", *bytes, (size_t)have))
		return have;
	return input_peek(in, CAPTURE_PROBE_BYTES, bytes, err);
}

static bool may_name_code(const char *base)
{
	return streq(base, "kallsyms") || streq(base, "modules") || strstr(base, ".ko") ||
	       path_ends_with(base, ".map") || path_ends_with(base, ".apk");
}

static enum capture_content content_of(const char *base, struct input *in, struct error *why)
{
	const uint8_t *bytes;
	ssize_t have = peek(in, &bytes, why);
	size_t len = (size_t)have;

	if (have < 0)
		return CAPTURE_CONTENT_UNREADABLE;
	if (capture_format_of(base, bytes, len))
		return CAPTURE_CONTENT_CAPTURE;
	if (input_has_magic(bytes, len, "\177ELF") || may_name_code(base))
		return CAPTURE_CONTENT_CODE;
	if (unpack_probe(bytes, len))
		return path_ends_with(base, ".jar") ? CAPTURE_CONTENT_OTHER
						    : CAPTURE_CONTENT_ARCHIVE;
	if (capture_is_foreign(bytes, len))
		error_set(why, "%s", capture_explain(bytes, len));
	else if (len < CAPTURE_PROBE_BYTES && input_damage(in))
		error_set(why, "%s", input_damage(in));
	else
		return CAPTURE_CONTENT_OTHER;
	return CAPTURE_CONTENT_UNREADABLE;
}

enum capture_content capture_content_of(const char *base, struct input *in, struct error *why)
{
	char *plain = xmemdup(base, decompress_plain_len(base));
	enum capture_content content = content_of(plain, in, why);

	free(plain);
	return content;
}

ssize_t capture_format_glance(const struct capture_options *options, struct input *in,
			      const uint8_t **bytes, struct error *err)
{
	ssize_t have = input_peek(in, 1, bytes, err);

	if (have > 0 && capture_bare_is_live(options, in) &&
	    !decompress_may_start(*bytes, (size_t)have))
		return have;
	return have < 0 ? -1 : peek(in, bytes, err);
}

int capture_format_read(struct capture_reader *r, struct input *in, struct error *err)
{
	const uint8_t *bytes;
	ssize_t have = capture_format_glance(r->options, in, &bytes, err);

	if (have < 0)
		return -1;
	const struct capture_format *format =
		capture_format_of(r->tree ? path_base(r->main_file) : "", bytes, (size_t)have);

	if (r->options->raw && format)
		return error_set(err, "this is a %s, not a bare buffer; leave out --raw",
				 format->name);
	if (r->options->raw || format)
		return (format ? format->read : capture_bare_read)(r, in, err);
	if (have >= CAPTURE_PROBE_BYTES || !input_damage(in))
		return CAPTURE_REFUSE(r, FINDING_NOT_A_CAPTURE, UNKNOWN, err, "%s",
				      capture_explain(bytes, (size_t)have));
	capture_reader_cut(r, (uint64_t)have, input_damage(in));
	return 0;
}

const char *capture_format_find_main(const struct tree *folder)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		const struct capture_format *f = formats[i];

		for (size_t k = 0; k < COUNT_OF(f->main_files) && f->main_files[k]; k++)
			if (tree_has(folder, f->main_files[k]) &&
			    (!f->sibling || tree_has(folder, f->sibling)))
				return f->main_files[k];
	}
	return NULL;
}

const struct capture_format *capture_format_of_main(const char *base)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i]->main_files[0] && streq(base, formats[i]->main_files[0]))
			return formats[i];
	return capture_format_of(base, NULL, 0);
}
