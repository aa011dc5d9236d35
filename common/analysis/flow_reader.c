#include "analysis/flow_reader.h"

static uint64_t index_of(struct value word, const char *const *words, size_t count, uint64_t none)
{
	for (size_t i = 0; i < count; i++)
		if (words[i] && value_is(word, words[i]))
			return i;
	return none;
}

static uint64_t kind_named(void *unused, struct value word)
{
	static const char *const words[] = { "range",
					     "q",
					     "gap",
					     "exception",
					     "trace-on",
					     "transaction-fail",
					     "pc-sample",
					     "exception-exit",
					     "exception-resume" };

	(void)unused;
	return index_of(word, words, COUNT_OF(words), UNKNOWN);
}

static uint64_t branch_named(void *unused, struct value word)
{
	(void)unused;
	return index_of(word, insn_branch_names, COUNT_OF(insn_branch_names), BRANCH_NONE);
}

static uint64_t isa_named(void *unused, struct value word)
{
	(void)unused;
	return index_of(word, insn_isa_names, COUNT_OF(insn_isa_names), ISA_NONE);
}

/* In the order of enum flow_field. */
static const struct column_request all_fields[FLOW_ALL_FIELDS] = {
	{ "kind", kind_named },
	{ "branch", branch_named },
	{ "isa", isa_named },
	{ "start", NULL },
	{ "end", NULL },
	{ "last", NULL },
	{ "off", NULL },
	{ "insns", NULL },
	{ "taken", NULL },
	{ "indirect", NULL },
	{ "target", NULL },
	{ "target_off", NULL },
	{ "dso", column_convert_text },
	{ "build_id", column_convert_text },
	{ "image", column_convert_text },
	{ "capture", NULL },
	{ "fragment", NULL },
	{ "cpu", NULL },
	{ "id", NULL },
	{ "pid", NULL },
	{ "tid", NULL },
	{ "comm", NULL },
	{ "el", NULL },
};

static void open_fields(struct flow_reader *r, struct table *t, unsigned fields,
			struct keyset *strings, struct field **opened)
{
	/* `type` stands in for the rest: it is the quickest to find, and as text it is UNKNOWN. */
	static const struct column_request absent = { "type", NULL };

	for (unsigned i = 0; i < FLOW_GROUP_FIELDS; i++)
		opened[i] = column_reader_open_one(
			&r->of[i], t, fields >> i & 1 ? &all_fields[i] : &absent, strings);
	r->table = t;
	r->strings = strings;
}

void flow_reader_open(struct flow_reader *r, struct table *t, unsigned fields,
		      struct keyset *strings)
{
	struct field *opened[FLOW_GROUP_FIELDS];

	open_fields(r, t, fields, strings, opened);
	r->groups = table_row_groups(t, opened, FLOW_GROUP_FIELDS);
}

void flow_reader_open_entries(struct flow_reader *r, struct table *t, unsigned fields,
			      struct keyset *strings)
{
	struct field *opened[FLOW_GROUP_FIELDS];

	open_fields(r, t, fields, strings, opened);
	r->groups = table_entry_groups(t, opened, FLOW_GROUP_FIELDS);
}

void flow_reader_read(struct flow_reader *r, unsigned fields, uint32_t first, uint32_t count)
{
	for (; fields; fields &= fields - 1)
		column_reader_read(&r->of[__builtin_ctz(fields)], &r->groups, first, count);
}

void flow_spans_open(struct flow_spans *s, struct table *t, unsigned fields)
{
	*s = (struct flow_spans){ .table = t };
	for (unsigned i = FLOW_GROUP_FIELDS; i < FLOW_ALL_FIELDS; i++)
		if (fields >> i & 1)
			s->of[i] = flow_cursor_of(t, all_fields[i].name);
}

bool flow_spans_next(struct flow_spans *s)
{
	if (s->end == s->table->rows)
		return false;
	if (!s->taken && s->table->rows > 1) {
		struct field *fields[FLOW_ALL_FIELDS - FLOW_GROUP_FIELDS];

		for (size_t i = 0; i < COUNT_OF(fields); i++)
			fields[i] = s->of[FLOW_GROUP_FIELDS + i].field;
		s->groups = table_row_groups(s->table, fields, COUNT_OF(fields));
	}
	s->first = s->end;
	/* Row groups by entry are not consecutive rows, so each row is then a span of its own. */
	s->end += s->groups.entry ? 1 : row_group_weight(&s->groups, s->taken);
	s->taken++;
	return true;
}

static inline struct value span_value(struct flow_spans *s, enum flow_field field)
{
	struct flow_cursor *c = &s->of[field];

	if (!c->field || c->field->place != PLACE_RUN)
		return field_get(s->table, c->field, s->first);
	flow_cursor_seek(c, s->first);
	return column_get(&c->field->column, c->slot);
}

static const char *intern(struct keyset *strings, struct value v)
{
	return value_is_text(v) ? keyset_key(strings, keyset_add(strings, v.s, v.len, NULL)) : NULL;
}

struct flow_context flow_spans_context(struct flow_spans *s, struct keyset *strings)
{
	return (struct flow_context){
		.capture = intern(strings, span_value(s, FLOW_FIELD_CAPTURE)),
		.comm = intern(strings, span_value(s, FLOW_FIELD_COMM)),
		.fragment = value_uint_or(span_value(s, FLOW_FIELD_FRAGMENT), UNKNOWN),
		.cpu = value_to_id(span_value(s, FLOW_FIELD_CPU)),
		.id = value_to_id(span_value(s, FLOW_FIELD_ID)),
		.pid = value_to_id(span_value(s, FLOW_FIELD_PID)),
		.tid = value_to_id(span_value(s, FLOW_FIELD_TID)),
		.el = value_to_id(span_value(s, FLOW_FIELD_EL)),
	};
}

int flow_refuse_counted(struct table *t, struct error *err)
{
	if (!table_field(t, "times"))
		return 0;
	return error_set(
		err,
		"these rows were counted, and no longer say what ran when: leave --count out of cs-decode");
}
