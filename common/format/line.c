#include "format/line_internal.h"

#include "base/number.h"
#include "table/row_groups.h"

enum {
	STEP = LINE_OVERRUN,  /* bytes that a copy moves at once, and so may overrun by */
	SMALL_TEXT = 256,     /* constant text up to this long joins the segment beside it */
	POOL_MAX = 32 << 20,  /* past this, a table goes row by row */
	DRAIN_AT = 128 << 10, /* so that the output stays in the cache */
	FEW_ROWS = 4,	      /* are not worth a pool */
};

/* Neighbouring parts that are written in one step. */
struct line_segment {
	enum {
		BY_SLOT,    /* texts[slots[row]] */
		BY_CODE,    /* texts[the row's code in `column`], or `absent` */
		BY_DECIMAL, /* `before`, the row's number in `column` and `after`, or `absent` */
		BY_HEX,
		BY_ROW, /* `part` is formatted anew */
		FIXED,	/* `before` */
	} kind;
	const uint16_t *slots;
	const struct text_ref *texts;
	size_t text_count;
	struct column column;
	struct text_ref before, after, absent;
	bool absent_is_prefix; /* of `before` */
	const struct line_part *part;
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

static void format_row(struct line *l, const struct line_part *p, uint32_t row, struct buf *out)
{
	struct value values[TABLE_FIELDS_MAX];

	for (size_t i = 0; i < p->field_count; i++)
		values[i] = field_get(l->table, p->fields[i], row);
	p->format(out, p, values);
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

	if (start <= POOL_MAX)
		format_row(l, p, 0, &l->pool);
	return text_since(l, start);
}

static struct text_ref pool_value(struct line *l, const struct line_part *p, struct value v)
{
	size_t start = l->pool.len;

	if (start <= POOL_MAX)
		p->format(&l->pool, p, &v);
	return text_since(l, start);
}

static inline char *put_text(char *to, const char *pool, struct text_ref s)
{
	memcpy(to, pool + s.at, STEP);
	for (uint32_t done = STEP; UNLIKELY(done < s.len); done += STEP)
		memcpy(to + done, pool + s.at + done, STEP);
	return to + s.len;
}

__attribute__((always_inline)) static inline char *
put_coded(char *to, const char *pool, const struct line_segment *s, uint32_t slot)
{
	uint64_t code = column_code(&s->column, slot);
	bool is_absent = s->column.has_nil & (code == s->column.nil);

	if (s->kind == BY_CODE)
		return put_text(to, pool, is_absent ? s->absent : s->texts[code]);
	if (!s->absent_is_prefix && is_absent)
		return put_text(to, pool, s->absent);
	/* Which rows have a value cannot be predicted, so all get digits, and some lose them. */
	char *end = put_text(to, pool, s->before);

	end = s->kind == BY_HEX ? number_put_hex(end, s->column.base + code)
				: number_put_decimal(end, s->column.base + code);
	end = s->after.len ? put_text(end, pool, s->after) : end;
	return to + ((end - to) ^ (((end - to) ^ s->absent.len) & -(ptrdiff_t)is_absent));
}

/* The most bytes that writing the segment may touch. */
static size_t room_for(const struct line_segment *s)
{
	size_t longest = 0;

	for (size_t i = 0; i < s->text_count; i++)
		longest = MAX(longest, s->texts[i].len);
	return longest + s->before.len + s->after.len + s->absent.len + NUMBER_ROOM;
}

static void add_segment(struct line *l, struct line_segment s)
{
	l->longest += room_for(&s);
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
		.absent_is_prefix = absent.len <= digit && !memcmp(l->pool.at + absent.at,
								   l->pool.at + zero.at, absent.len)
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
	struct line_segment *last = plans;
	size_t room = STEP;

	for (size_t n = first; n < end; room += room_for(last++), n++) {
		const struct line_part *p = &l->parts.at[n];

		*last = places_of(p) ? plan_part(l, p)
				     : (struct line_segment){ FIXED, .before = constants[n] };
		if (last->kind == BY_ROW || l->pool.len > POOL_MAX)
			return false;
	}
	/* No copy may overlap what it reads. */
	memset(buf_room(&l->pool, STEP), 0, STEP);
	l->pool.len += STEP;
	for (uint32_t k = 0; k < groups->count && l->pool.len <= POOL_MAX; k++) {
		char *start = buf_room(&l->pool, room), *to = start;
		const char *pool = l->pool.at;
		uint32_t entry = groups->entry[k];

		for (const struct line_segment *s = plans; s < last; s++)
			to = s->kind == FIXED ? put_text(to, pool, s->before)
					      : put_coded(to, pool, s, entry);
		texts[k] = (struct text_ref){ (uint32_t)l->pool.len, (uint32_t)(to - start) };
		l->pool.len += texts[k].len;
	}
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

	for (uint32_t k = 0; !pooled && k < groups.count && l->pool.len <= POOL_MAX; k++) {
		size_t start = l->pool.len;

		VEC_EACH(v, &varying)
			*v->value = row_group_get(t, &groups, v->field, k);
		for (size_t n = first; n < end && l->pool.len <= POOL_MAX; n++) {
			if (values[n])
				l->parts.at[n].format(&l->pool, &l->parts.at[n], values[n]);
			else
				repeat_text(&l->pool, constants[n]);
		}
		texts[k] = text_since(l, start);
	}
	/* A full pool leaves texts unmade, and line_finish then drops all segments. */
	if (l->pool.len <= POOL_MAX)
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
	if (l->pool.len > POOL_MAX)
		l->segments.len = 0;
	memset(buf_room(&l->pool, STEP), 0, STEP);
}

void line_drain(const struct render_options *options, struct buf *out)
{
	if (out->len >= DRAIN_AT && options->drain)
		options->drain(options->drain_arg, out);
}

/* Writes rows until it is time to drain, and returns the next. */
__attribute__((always_inline)) static inline uint32_t write_some(struct line *l, uint32_t row,
								 uint32_t end,
								 const struct line_headings *h,
								 struct buf *out)
{
	const struct line_segment *first = l->segments.at, *last = first + l->segments.len;
	const char *pool = l->pool.at;
	size_t room = DRAIN_AT + l->longest + (h ? h->longest : 0) + STEP, start = out->len;
	char *to = buf_room(out, room), *full = to + DRAIN_AT;

	for (; row < end && to < full; row++) {
		if (h)
			to = put_text(to, h->bytes, h->of_row[row]);
		for (const struct line_segment *s = first; s < last; s++) {
			if (s->kind == BY_SLOT) {
				to = put_text(to, pool, s->texts[s->slots[row]]);
			} else if (s->kind < BY_ROW) {
				to = put_coded(to, pool, s, row);
			} else if (s->kind == FIXED) {
				to = put_text(to, pool, s->before);
			} else {
				out->len = (size_t)(to - out->at);
				format_row(l, s->part, row, out);
				to = buf_room(out, room);
				full = out->at + start + DRAIN_AT;
			}
		}
	}
	out->len = (size_t)(to - out->at);
	return row;
}

void line_write(struct line *l, uint32_t from, uint32_t to, const struct line_headings *h,
		struct buf *out)
{
	for (uint32_t row = from; row < to; line_drain(l->options, out)) {
		if (l->segments.len) {
			row = h ? write_some(l, row, to, h, out)
				: write_some(l, row, to, NULL, out);
			continue;
		}
		if (h)
			buf_add(out, h->bytes + h->of_row[row].at, h->of_row[row].len);
		VEC_EACH(p, &l->parts)
			format_row(l, p, row, out);
		row++;
	}
}
