#include "format/segment_internal.h"

#include "table/row_groups.h"

enum {
	SMALL_TEXT = 256,     /* constant text up to this long joins the segment beside it */
	DRAIN_AT = 128 << 10, /* so that the output stays in the cache */
	FEW_ROWS = 4,	      /* are not worth a pool */
};

void line_start(struct line *l, struct table *t)
{
	l->table = t;
	l->parts.len = l->segments.len = l->pool.len = l->longest = 0;
}

void line_free(struct line *l)
{
	VEC_FREE(&l->parts);
	VEC_FREE(&l->segments);
	VEC_FREE(&l->refs);
	buf_free(&l->pool);
}

struct line_part *line_add(struct line *l, part_format *format, struct field *const *fields,
			   size_t count)
{
	struct field **copy = ARENA_ARRAY(&l->table->arena, struct field *, count);

	for (size_t i = 0; i < count; i++)
		copy[i] = fields[i];
	VEC_PUSH(&l->parts, (struct line_part){ format, copy, count, .digits_max = UINT64_MAX });
	return &l->parts.at[l->parts.len - 1];
}

static void format_label(struct buf *out, const struct line_part *p, const struct value *values)
{
	(void)values;
	buf_puts(out, p->label);
}

void line_add_text(struct line *l, const char *text)
{
	line_add(l, format_label, NULL, 0)->label = text;
}

/* The places of the part's fields, as bits. PLACE_RECORD has none, so 0 means constant. */
static unsigned places_of(const struct line_part *p)
{
	unsigned places = 0;

	for (size_t i = 0; i < p->field_count; i++)
		if (p->fields[i] && p->fields[i]->place != PLACE_RECORD)
			places |= 1U << p->fields[i]->place;
	return places;
}

/* The text that the pool has gained since `start`. */
static struct text_ref text_since(const struct line *l, size_t start)
{
	return (struct text_ref){ (uint32_t)start, (uint32_t)(l->pool.len - start) };
}

static struct text_ref pool_constant(struct line *l, const struct line_part *p)
{
	size_t start = l->pool.len;

	if (start <= SEGMENT_POOL_MAX)
		line_format_part(l, p, 0, &l->pool);
	return text_since(l, start);
}

static struct text_ref pool_value(struct line *l, const struct line_part *p, struct value v)
{
	size_t start = l->pool.len;

	if (start <= SEGMENT_POOL_MAX)
		p->format(&l->pool, p, &v);
	return text_since(l, start);
}

/* No copy from the pool to its end may overlap what it reads. */
static void pad_pool(struct line *l)
{
	memset(buf_room(&l->pool, LINE_OVERRUN), 0, LINE_OVERRUN);
	l->pool.len += LINE_OVERRUN;
}

static void add_segment(struct line *l, struct line_segment s)
{
	l->longest += segment_longest(&s);
	VEC_PUSH(&l->segments, s);
}

static uint64_t largest_code(const struct column *c)
{
	uint64_t largest = 0;

	for (uint32_t i = 0; i < c->count; i++)
		if (!c->has_nil || column_code(c, i) != c->nil)
			largest = MAX(largest, column_code(c, i));
	return largest;
}

static struct line_segment by_code(struct line *l, const struct line_part *p, uint32_t codes)
{
	const struct column *c = &p->fields[0]->column;
	struct text_ref *texts = ARENA_ARRAY(&l->table->arena, struct text_ref, codes);

	for (uint32_t code = 0; code < codes; code++)
		texts[code] =
			pool_value(l, p, c->dict ? c->dict[code] : value_uint(c->base + code));
	return (struct line_segment){ BY_CODE, .texts = texts, .text_count = codes, .column = *c,
				      .absent = pool_value(l, p, value_absent()) };
}

/* Formats a zero, and takes the text before and after its last '0' for all numbers. */
static struct line_segment by_digits(struct line *l, const struct line_part *p)
{
	struct text_ref zero = pool_value(l, p, value_uint(0)),
			absent = pool_value(l, p, value_absent());
	uint32_t digit = zero.len;

	while (digit && l->pool.at[zero.at + --digit] != '0')
		;
	return (struct line_segment){
		p->digits == DIGITS_HEX ? BY_HEX : BY_DECIMAL,
		.column = p->fields[0]->column,
		.before = { zero.at, digit },
		.after = { zero.at + digit + 1, zero.len - digit - 1 },
		.absent = absent,
	};
}

/* The quickest way to write a part from the slots of its column. */
static struct line_segment plan_part(struct line *l, const struct line_part *p)
{
	const struct column *c = p->field_count == 1 ? &p->fields[0]->column : NULL;
	bool packed = c && c->width;
	uint32_t codes = !packed ? 0 : c->dict ? c->dict_len : c->width == 1 ? 256 : 0;

	if (codes && codes <= c->count)
		return by_code(l, p, codes);
	if (packed && !c->dict && p->digits &&
	    (p->digits_max == UINT64_MAX || c->base + largest_code(c) <= p->digits_max))
		return by_digits(l, p);
	return (struct line_segment){ BY_ROW, .part = p };
}

/*
 * Fills `texts` for row groups that are entries. A large program has an entry for every other row,
 * so these too are written straight from their codes. False if one of the parts cannot be.
 */
static bool pool_entries(struct line *l, size_t first, size_t end, const struct text_ref *constants,
			 const struct row_groups *groups, struct text_ref *texts)
{
	struct line_segment *plans =
		ARENA_ARRAY(&l->table->arena, struct line_segment, end - first);
	struct segment_block block = { plans, end - first, .longest = 0 };
	struct buf lines = { 0 };

	for (size_t n = first; n < end; n++) {
		const struct line_part *p = &l->parts.at[n];
		struct line_segment *s = &plans[n - first];

		*s = places_of(p) ? plan_part(l, p)
				  : (struct line_segment){ FIXED, .before = constants[n] };
		if (s->kind == BY_ROW || l->pool.len > SEGMENT_POOL_MAX)
			return false;
		block.longest += segment_longest(s);
	}
	pad_pool(l);
	for (uint32_t k = 0; k < groups->count && l->pool.len <= SEGMENT_POOL_MAX;) {
		uint32_t lengths[SEGMENT_BLOCK_LINES], at = (uint32_t)l->pool.len;

		block.slots = groups->entry + k;
		block.count = MIN(groups->count - k, COUNT_OF(lengths));
		lines.len = 0;
		for (size_t i = 0, count = segments_write(l, &block, &lines, lengths); i < count;
		     at += lengths[i++])
			texts[k++] = (struct text_ref){ at, lengths[i] };
		buf_add(&l->pool, lines.at, lines.len);
	}
	buf_free(&lines);
	return true;
}

static void repeat_text(struct buf *pool, struct text_ref s)
{
	char *to = buf_room(pool, s.len);

	memcpy(to, pool->at + s.at, s.len);
	pool->len += s.len;
}

/* A value of a part that changes from one row group to the next. */
struct varying {
	struct field *field;
	struct value *value;
};

/* Makes one segment of parts [first, end). Those with a text in `constants` are only copied. */
static void add_by_row_group(struct line *l, size_t first, size_t end,
			     const struct text_ref *constants)
{
	struct table *t = l->table;
	struct value **values = arena_zero(&t->arena, end * sizeof(struct value *));
	VEC(struct field *) fields = { 0 };
	VEC(struct varying) varying = { 0 };

	for (size_t n = first; n < end; n++) {
		const struct line_part *p = &l->parts.at[n];

		if (!places_of(p))
			continue;
		values[n] = ARENA_ARRAY(&t->arena, struct value, p->field_count);
		for (size_t i = 0; i < p->field_count; i++) {
			struct field *f = p->fields[i];

			if (!f || f->place == PLACE_RECORD) {
				values[n][i] = field_get(t, f, 0);
				continue;
			}
			VEC_PUSH(&fields, f);
			VEC_PUSH(&varying, (struct varying){ f, &values[n][i] });
		}
	}
	struct row_groups groups = table_row_groups(t, fields.at, fields.len);
	struct text_ref *texts = ARENA_ARRAY(&t->arena, struct text_ref, groups.count);
	bool pooled = groups.place == PLACE_ENTRY &&
		      pool_entries(l, first, end, constants, &groups, texts);

	for (uint32_t k = 0; !pooled && k < groups.count && l->pool.len <= SEGMENT_POOL_MAX; k++) {
		size_t start = l->pool.len;

		VEC_EACH(v, &varying)
			*v->value = row_group_get(t, &groups, v->field, k);
		for (size_t n = first; n < end && l->pool.len <= SEGMENT_POOL_MAX; n++) {
			if (values[n])
				l->parts.at[n].format(&l->pool, &l->parts.at[n], values[n]);
			else
				repeat_text(&l->pool, constants[n]);
		}
		texts[k] = text_since(l, start);
	}
	/* A full pool leaves texts unmade, and line_finish then drops all segments. */
	if (l->pool.len <= SEGMENT_POOL_MAX)
		add_segment(l, (struct line_segment){ BY_SLOT, row_groups_of_rows(t, &groups),
						      .texts = texts, .text_count = groups.count });
	VEC_FREE(&fields);
	VEC_FREE(&varying);
}

/* Takes in the parts from `first` on that one segment can hold, and returns the one after them. */
static size_t plan_segment(struct line *l, size_t first, const struct text_ref *constants)
{
	unsigned places = places_of(&l->parts.at[first]);
	size_t end = first + 1;

	if (places & 1U << PLACE_ROW) {
		add_segment(l, plan_part(l, &l->parts.at[first]));
		return end;
	}
	for (size_t constant = constants[first].len; end < l->parts.len; end++) {
		unsigned next = places_of(&l->parts.at[end]);

		constant += constants[end].len;
		if (next & 1U << PLACE_ROW || (next && places && next != places) ||
		    (constant > SMALL_TEXT && (next || places)))
			break;
		places |= next;
	}
	if (places) {
		add_by_row_group(l, first, end, constants);
		return end;
	}
	uint32_t at = constants[first].at,
		 len = constants[end - 1].at + constants[end - 1].len - at;

	add_segment(l, (struct line_segment){ FIXED, .before = { at, len } });
	return end;
}

void line_finish(struct line *l)
{
	line_add_text(l, "\n");
	if (l->options->row_by_row || l->table->rows <= FEW_ROWS)
		return;
	struct text_ref *constants =
		arena_zero(&l->table->arena, l->parts.len * sizeof(*constants));

	for (size_t n = 0; n < l->parts.len; n++)
		if (!places_of(&l->parts.at[n]))
			constants[n] = pool_constant(l, &l->parts.at[n]);
	for (size_t n = 0; n < l->parts.len;)
		n = plan_segment(l, n, constants);
	if (l->pool.len > SEGMENT_POOL_MAX)
		l->segments.len = 0;
	pad_pool(l);
}

void line_drain(const struct render_options *options, struct buf *out)
{
	if (out->len >= DRAIN_AT && options->drain)
		options->drain(options->drain_arg, out);
}

/* Returns how many rows it wrote, which may be none. */
static uint32_t write_block(struct line *l, uint32_t from, uint32_t to,
			    const struct line_headings *h, struct buf *out)
{
	uint32_t rows[SEGMENT_BLOCK_LINES];
	const struct segment_block block = { l->segments.at, l->segments.len,
					     l->longest,     h,
					     rows,	     MIN(to - from, COUNT_OF(rows)) };

	for (uint32_t i = 0; i < block.count; i++)
		rows[i] = from + i;
	return (uint32_t)segments_write(l, &block, out, NULL);
}

void line_write(struct line *l, uint32_t from, uint32_t to, const struct line_headings *h,
		struct buf *out)
{
	for (uint32_t row = from; row < to; line_drain(l->options, out)) {
		uint32_t written = l->segments.len ? write_block(l, row, to, h, out) : 0;

		row += written;
		if (written)
			continue;
		if (h)
			buf_add(out, h->bytes + h->of_row[row].at, h->of_row[row].len);
		VEC_EACH(p, &l->parts)
			line_format_part(l, p, row, out);
		row++;
	}
}
