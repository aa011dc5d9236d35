/* trace-fmt: show a stream as text, CSV, TSV or JSON Lines. */
#include "held_rows.h"

#include "base/file.h"
#include "base/text.h"
#include "tool/filter.h"

#include <unistd.h>

struct fmt {
	struct render_options options;
	struct string_list types, fields;
	bool only;

	struct render *render;
	struct held_rows *held; /* if the format needs fields, and -F gave none */
	struct table *marker;	/* $begin or $end */
	struct buf out;
	bool broken; /* standard output takes no more */
	struct error write_error;
	bool end_owed;	   /* until it is known whether a section follows */
	bool failure_told; /* in an $end line */

	struct keyset fields_seen, types_seen;
	uint64_t rows_shown, context_hidden;
};

static void send(void *arg, struct buf *out)
{
	struct fmt *fmt = arg;

	fmt->broken = fmt->broken || tool_print(out, &fmt->write_error);
	out->len = 0;
}

static int write_status(const struct fmt *fmt, struct error *err)
{
	if (!fmt->broken)
		return 0;
	*err = fmt->write_error;
	return -1;
}

static bool is_chosen(struct fmt *fmt, struct table *t)
{
	enum { TYPES_LISTED = 64 };

	if (keyset_count(&fmt->types_seen) < TYPES_LISTED)
		keyset_intern(&fmt->types_seen, t->type);
	VEC_EACH(type, &fmt->types)
		if (streq(*type, t->type))
			return true;
	if (fmt->types.len)
		return false;
	if (!type_is_context(t->type))
		return true;
	if (fmt->options.context)
		return !fmt->only || streq(t->type, "finding");
	fmt->context_hidden += t->rows;
	return false;
}

static enum filter_verdict show(struct stage *stage, struct table *t, struct error *err)
{
	struct fmt *fmt = stage->arg;

	if (!is_chosen(fmt, t))
		return FILTER_DROP;
	fmt->rows_shown += t->rows;
	if (fmt->fields.len)
		misspelling_see(&fmt->fields_seen, t);
	if (fmt->held)
		return held_rows_add(fmt->held, t, err) ? FILTER_FAIL : FILTER_DROP;
	render_table(fmt->render, t, &fmt->out);
	/* Lines for a terminal are fitted once they are all there, so nothing has drained them. */
	if (fmt->options.terminal.width)
		send(fmt, &fmt->out);
	return write_status(fmt, err) ? FILTER_FAIL : FILTER_DROP;
}

static void note_header(struct stage *stage, struct table *t)
{
	struct fmt *fmt = stage->arg;

	if (!is_chosen(fmt, t))
		return;
	if (fmt->held)
		held_rows_expect(fmt->held, t);
	else
		render_table(fmt->render, t, &fmt->out);
}

/* Only a lossless format shows these records. */
static void show_marker(struct fmt *fmt, const char *type, const char *name, struct value v)
{
	table_reset(fmt->marker, type, 1);
	table_set(fmt->marker, name, v);
	render_table(fmt->render, fmt->marker, &fmt->out);
}

static void begin_section(struct stage *stage)
{
	struct fmt *fmt = stage->arg;

	if (fmt->end_owed)
		show_marker(fmt, "$end", "more", value_bool(true));
	fmt->end_owed = false;
	show_marker(fmt, "$begin", "version", value_uint(STREAM_VERSION));
}

static int end_section(struct stage *stage, struct error *err)
{
	struct fmt *fmt = stage->arg;
	char *text = stage->failure ? writer_failure_text(stage->failure) : NULL;
	struct value error = value_string(text);
	struct buf printable = { 0 };

	(void)err;
	/* Scripts expect a string here, even if it names a file that is not UTF-8. */
	if (error.kind == VALUE_BIN) {
		text_add_printable(&printable, error.s, error.len);
		error = value_text(printable.at, printable.len);
	}
	if (text)
		show_marker(fmt, "$end", "error", error);
	fmt->end_owed = !text;
	fmt->failure_told |= !!text;
	buf_free(&printable);
	free(text);
	return 0;
}

static void stall(struct stage *stage)
{
	struct fmt *fmt = stage->arg;

	/* Except on a terminal, the widths of a table's columns must not depend on timing. */
	if (!render_formats[fmt->options.format].needs_fields && fmt->options.terminal.width)
		render_flush(fmt->render, &fmt->out);
	send(fmt, &fmt->out);
}

static void warn_of_types(struct fmt *fmt)
{
	struct buf seen = { 0 };

	for (uint32_t i = 0; i < keyset_count(&fmt->types_seen); i++)
		buf_printf(&seen, " %.80s", (const char *)keyset_key(&fmt->types_seen, i));
	VEC_EACH(type, &fmt->types) {
		if (keyset_find(&fmt->types_seen, *type, strlen(*type)) == KEYSET_NONE &&
		    !schema_type(*type)->name && seen.len)
			tool_warn("no row has the type '%s'; the types seen:%s", *type,
				  buf_string(&seen));
	}
	if (!fmt->rows_shown && fmt->types.len &&
	    keyset_find(&fmt->types_seen, "chunk", 5) != KEYSET_NONE &&
	    !type_is_context(fmt->types.at[0]))
		tool_warn(
			"the trace is not decoded yet: put cs-idmap | cs-decode before this stage");
	if (!fmt->rows_shown && fmt->context_hidden)
		tool_warn("there are no data rows; --all shows the %" PRIu64 " of context",
			  fmt->context_hidden);
	buf_free(&seen);
}

static int finish(struct stage *stage, struct error *err)
{
	struct fmt *fmt = stage->arg;

	/* Programs that read CSV fail on an empty file, as they should only after a failure. */
	if (fmt->held && !stage->failure)
		held_rows_ensure_header(fmt->held, fmt->types.len == 1 ? fmt->types.at[0] : NULL);
	int status = fmt->held ? held_rows_render(fmt->held, fmt->options, &fmt->out, err) : 0;

	if (stage->failure && !fmt->failure_told) {
		begin_section(stage);
		end_section(stage, err);
	}
	if (fmt->end_owed)
		show_marker(fmt, "$end", "error", value_absent());
	(stage->failure ? render_flush : render_finish)(fmt->render, &fmt->out);
	send(fmt, &fmt->out);
	if (stage->failure)
		return 0;
	warn_of_types(fmt);
	VEC_EACH(name, &fmt->fields) {
		char *warning = misspelling_warning(&fmt->fields_seen, *name);

		if (warning)
			tool_warn("%s", warning);
		free(warning);
	}
	return status ? status : write_status(fmt, err);
}

/* The length of the first name. That of a `stat` column may hold commas, in brackets or quotes. */
static size_t name_length(const char *list)
{
	size_t len = 0, depth = 0;

	for (char quote = 0; list[len] && (list[len] != ',' || depth || quote); len++) {
		char c = list[len];

		if (quote && c == '\\' && list[len + 1])
			len++;
		else if (quote ? c == quote : !!strchr("\"'`", c))
			quote = quote ? '\0' : c;
		else if (!quote)
			depth += (size_t)(c == '(') - (c == ')' && depth);
	}
	return len;
}

static struct string_list split_names(struct string_list lists, const char *option)
{
	struct string_list names = { 0 };

	VEC_EACH(list, &lists) {
		const char *at = *list;

		do {
			at += strspn(at, " ");
			size_t whole = name_length(at), len = whole;

			while (len && at[len - 1] == ' ')
				len--;
			if (!len)
				tool_usage_error("%s has an empty name in '%s'", option, *list);
			VEC_PUSH(&names, xmemdup(at, len));
			at += whole;
		} while (*at++);
	}
	VEC_FREE(&lists);
	return names;
}

/* As "text|csv|...". */
static const char *format_names(void)
{
	static struct buf names;

	for (size_t i = 0; i < RENDER_FORMATS; i++)
		buf_printf(&names, "%s%s", i ? "|" : "", render_formats[i].name);
	return buf_string(&names);
}

static char **read_options(struct fmt *fmt, int argc, char **argv)
{
	struct render_options *options = &fmt->options;
	unsigned format = RENDER_TEXT;
	const struct opt opts[] = {
		OPT_CHOICE('f', "format", &format, format_names(), "what to write (default text)"),
		OPT_LIST('t', "type", &fmt->types, "TYPE,...", "show rows of these types only"),
		OPT_LIST('F', "fields", &fmt->fields, "FIELD,...",
			 "show these fields, in this order"),
		OPT_FLAG('a', "all", &options->context, "show context rows too, as jsonl does"),
		OPT_FLAG(0, "only", &fmt->only, "show no context but findings, even in jsonl"),
		OPT_FLAG(0, "signed", &options->signed_addresses,
			 "in CSV and TSV, write hex fields as signed decimal, for SQL"),
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\n"
				 "Show a stream as readable text, CSV, TSV or JSON Lines.");

	if (options->signed_addresses && !render_formats[format].needs_fields)
		tool_usage_error("--signed needs -f csv or -f tsv");
	fmt->types = split_names(fmt->types, "-t");
	fmt->fields = split_names(fmt->fields, "-F");
	options->format = format;
	options->fields = fmt->fields.at;
	options->field_count = fmt->fields.len;
	options->context |= fmt->types.len || render_formats[format].is_lossless;
	options->terminal = terminal_of(STDOUT_FILENO);
	options->drain = send;
	options->drain_arg = fmt;
	return files;
}

int main(int argc, char **argv)
{
	static const struct filter filter = {
		.output = FILTER_NO_STREAM,
		.table = show,
		.no_rows = note_header,
		.section_begin = begin_section,
		.section_end = end_section,
		.finish = finish,
		.stall = stall,
	};
	static struct fmt fmt; /* lasts until the exit */
	char **files = read_options(&fmt, argc, argv);

	fmt.marker = table_new();
	fmt.render = render_new(&fmt.options);
	if (render_formats[fmt.options.format].needs_fields && !fmt.fields.len)
		fmt.held = held_rows_new();
	file_widen_pipe(STDOUT_FILENO);
	return filter_loop(files, &filter, &fmt);
}
