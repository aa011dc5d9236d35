#include "format/segment_internal.h"

#include "base/number.h"

enum {
	STEP = LINE_OVERRUN, /* bytes that a copy moves at once, and so may overrun by */
	BLOCK_BYTES = 128 << 10,
	LINES = SEGMENT_BLOCK_LINES,
};

size_t segment_longest(const struct line_segment *s)
{
	size_t longest = 0;

	for (size_t i = 0; i < s->text_count; i++)
		longest = MAX(longest, s->texts[i].len);
	return longest + s->before.len + s->after.len + s->absent.len + NUMBER_ROOM;
}

void line_format_part(struct line *l, const struct line_part *p, uint32_t row, struct buf *out)
{
	struct value values[TABLE_FIELDS_MAX];

	for (size_t i = 0; i < p->field_count; i++)
		values[i] = field_get(l->table, p->fields[i], row);
	p->format(out, p, values);
}

/* With memcpy, the compiler would not use the widest registers. */
typedef char step_bytes __attribute__((vector_size(STEP), aligned(1), may_alias));

static inline char *put_text(char *to, const char *pool, struct text_ref s)
{
	const char *from = pool + s.at;
	size_t len = s.len;

	*(step_bytes *)to = *(const step_bytes *)from;
	if (UNLIKELY(len > STEP))
		for (size_t done = STEP; done < len; done += STEP)
			*(step_bytes *)(to + done) = *(const step_bytes *)(from + done);
	return to + len;
}

/* The texts of one segment in a block. Those of a line lie side by side. */
struct refs {
	struct text_ref *at;
	size_t stride;
};

__attribute__((always_inline)) static inline void read_codes_of(struct column c, unsigned width,
								const struct segment_block *b,
								uint64_t *restrict codes)
{
	const uint32_t *slots = b->slots;
	size_t count = b->count, first = slots[0];

	c.width = width;
	if (slots[count - 1] - first == count - 1)
		for (size_t i = 0; i < count; i++)
			codes[i] = column_code(&c, first + i);
	else
		for (size_t i = 0; i < count; i++)
			codes[i] = column_code(&c, slots[i]);
}

WIDE_LOOPS static void read_codes(const struct column *c, const struct segment_block *b,
				  uint64_t *restrict codes)
{
	if (c->width == 1)
		read_codes_of(*c, 1, b, codes);
	else if (c->width == 2)
		read_codes_of(*c, 2, b, codes);
	else if (c->width == 4)
		read_codes_of(*c, 4, b, codes);
	else
		read_codes_of(*c, 8, b, codes);
}

static void name_by_code(const struct line_segment *s, const struct segment_block *b,
			 struct refs refs)
{
	const struct text_ref *texts = s->texts;
	uint64_t codes[LINES], nil = s->column.has_nil ? s->column.nil : UINT64_MAX;

	read_codes(&s->column, b, codes);
	for (size_t i = 0, count = b->count; i < count; i++)
		refs.at[i * refs.stride] = *(codes[i] == nil ? &s->absent : &texts[codes[i]]);
}

/* The numbers of a segment, without the absent ones. */
struct numbers {
	uint64_t values[LINES];
	uint32_t places[LINES]; /* of their texts among the refs */
	size_t count;
};

static inline void read_numbers(struct numbers *restrict n, const struct line_segment *s,
				const struct segment_block *b, struct refs refs)
{
	const struct text_ref absent = s->absent;
	const uint64_t nil = s->column.nil, base = s->column.base;
	uint64_t nils = 0;
	uint32_t kept = 0, count = (uint32_t)b->count, stride = (uint32_t)refs.stride;

	read_codes(&s->column, b, n->values);
	for (size_t i = 0; i < count; i++) {
		nils |= -(uint64_t)(n->values[i] == nil);
		n->values[i] += base;
	}
	if (!nils || !s->column.has_nil) {
		for (uint32_t i = 0; i < count; i++)
			n->places[i] = i * stride;
		n->count = count;
		return;
	}
	/* Which rows have a value cannot be predicted, so this does not branch on that. */
	for (size_t i = 0, place = 0; i < count; i++, place += stride) {
		uint64_t value = n->values[i];

		refs.at[place] = absent;
		n->values[kept] = value;
		n->places[kept] = (uint32_t)place;
		kept += value != nil + base;
	}
	n->count = kept;
}

/* What the decimal numbers of a block share, as times and small counts do. */
struct decimals {
	uint64_t lower[LINES]; /* the last eight digits of each, as from number_decimal_digits */
	uint64_t upper;	       /* the value of the digits before those */
};

/* Returns false if they do not share those. Each of these loops becomes vector code. */
static inline bool split_decimals(struct decimals *restrict d, const struct numbers *n)
{
	uint64_t least = n->values[0] - n->values[0] % NUMBER_E8, beyond = 0;
	uint16_t fours[2 * LINES], twos[4 * LINES], ones[4 * LINES];
	size_t count = n->count;

	for (size_t i = 0; i < count; i++) {
		uint64_t rest = n->values[i] - least;

		beyond |= rest | (NUMBER_E8 - 1 - rest) | (least & ~n->values[i]);
		fours[2 * i] = (uint16_t)((uint32_t)rest / 10000);
		fours[2 * i + 1] = (uint16_t)((uint32_t)rest % 10000);
	}
	if (beyond >> 63)
		return false;
	for (size_t i = 0; i < 2 * count; i++) {
		twos[2 * i] = fours[i] / 100;
		twos[2 * i + 1] = fours[i] % 100;
	}
	for (size_t i = 0; i < 4 * count; i++)
		ones[i] = (uint16_t)(twos[i] / 10 | twos[i] % 10 << 8);
	memcpy(d->lower, ones, count * sizeof(*d->lower));
	d->upper = least / NUMBER_E8;
	return true;
}

enum notation { HEX, DECIMAL, SHORT_DECIMAL, LOWER_DIGITS };

__attribute__((always_inline)) static inline char *
put_numbers(char *to, const char *pool, struct text_ref before, struct text_ref after,
	    const struct numbers *n, const uint64_t *values, struct text_ref *refs,
	    enum notation notation)
{
	for (size_t i = 0, count = n->count; i < count; i++) {
		char *end = put_text(to, pool, before);

		end = notation == HEX		  ? number_put_hex(end, values[i])
		      : notation == DECIMAL	  ? number_put_decimal(end, values[i])
		      : notation == SHORT_DECIMAL ? number_put_significant(end, values[i])
						  : number_put_digits(end, values[i]);
		if (UNLIKELY(after.len))
			end = put_text(end, pool, after);
		uint64_t ref = (uint64_t)(to - pool) | (uint64_t)(end - to) << 32;

		memcpy(&refs[n->places[i]], &ref, sizeof(ref));
		to = end;
	}
	return to;
}

WIDE_LOOPS static void name_numbers(struct buf *pool, const struct line_segment *s,
				    const struct segment_block *b, struct refs refs)
{
	struct text_ref before = s->before;
	struct decimals d;
	struct numbers n;

	read_numbers(&n, s, b, refs);
	if (!n.count)
		return;
	char *to = buf_room(pool, (n.count + 1) * segment_longest(s) + 2 * STEP);
	const char *texts = pool->at;

	if (s->kind == BY_HEX) {
		to = put_numbers(to, texts, before, s->after, &n, n.values, refs.at, HEX);
	} else if (!split_decimals(&d, &n)) {
		to = put_numbers(to, texts, before, s->after, &n, n.values, refs.at, DECIMAL);
	} else if (!d.upper) {
		to = put_numbers(to, texts, before, s->after, &n, d.lower, refs.at, SHORT_DECIMAL);
	} else {
		char *end = number_put_decimal(put_text(to, texts, before), d.upper);

		before = (struct text_ref){ (uint32_t)(to - texts), (uint32_t)(end - to) };
		to = put_numbers(end + STEP, texts, before, s->after, &n, d.lower, refs.at,
				 LOWER_DIGITS);
	}
	pool->len = (size_t)(to - texts);
}

static void name_texts(struct buf *pool, const struct line_segment *s,
		       const struct segment_block *b, struct refs refs)
{
	const struct text_ref *texts = s->texts, fixed = s->before;
	const uint16_t *text_of = s->slots;
	const uint32_t *slots = b->slots;
	size_t count = b->count;

	if (s->kind == BY_SLOT)
		for (size_t i = 0; i < count; i++)
			refs.at[i * refs.stride] = texts[text_of[slots[i]]];
	else if (s->kind == FIXED)
		for (size_t i = 0; i < count; i++)
			refs.at[i * refs.stride] = fixed;
	else if (s->kind == BY_CODE)
		name_by_code(s, b, refs);
	else if (s->kind != BY_ROW)
		name_numbers(pool, s, b, refs);
}

static void name_headings(struct buf *pool, const struct segment_block *b, struct refs refs)
{
	const struct line_headings *h = b->headings;
	char *to = buf_room(pool, b->count * h->longest + STEP);

	for (size_t i = 0; i < b->count; i++) {
		struct text_ref text = h->of_row[b->slots[i]];

		refs.at[i * refs.stride] = (struct text_ref){ (uint32_t)(to - pool->at), text.len };
		to = put_text(to, h->bytes, text);
	}
	pool->len = (size_t)(to - pool->at);
}

/* Formats the segments that are BY_ROW, and returns for how many lines. */
static size_t name_rows(struct line *l, const struct segment_block *b, struct refs refs)
{
	size_t full = l->pool.len + BLOCK_BYTES, i = 0, first = 0;

	while (first < b->segment_count && b->segments[first].kind != BY_ROW)
		first++;
	if (first == b->segment_count)
		return b->count;
	for (; i < b->count && l->pool.len < full; i++)
		for (size_t k = first; k < b->segment_count; k++) {
			size_t start = l->pool.len;

			if (b->segments[k].kind != BY_ROW)
				continue;
			line_format_part(l, b->segments[k].part, b->slots[i], &l->pool);
			if (l->pool.len > full + SEGMENT_POOL_MAX)
				return i;
			refs.at[i * refs.stride + k] =
				(struct text_ref){ (uint32_t)start,
						   (uint32_t)(l->pool.len - start) };
		}
	return i;
}

WIDE_LOOPS static char *copy_texts(char *to, const char *pool, const struct text_ref *refs,
				   size_t count)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		to = put_text(to, pool, refs[i]);
	return to;
}

size_t segments_write(struct line *l, const struct segment_block *block, struct buf *out,
		      uint32_t *lengths)
{
	struct segment_block b = *block;
	size_t lead = b.headings != NULL, stride = lead + b.segment_count, kept = l->pool.len;
	size_t longest = b.longest + (b.headings ? b.headings->longest : 0);

	VEC_RESERVE(&l->refs, LINES * stride);
	b.count = MIN(b.count, BLOCK_BYTES / longest + 1);
	b.count = name_rows(l, &b, (struct refs){ l->refs.at + lead, stride });
	size_t room = l->pool.len - kept + b.count * longest + STEP;

	if (b.headings)
		name_headings(&l->pool, &b, (struct refs){ l->refs.at, stride });
	for (size_t k = 0; k < b.segment_count && b.count; k++)
		name_texts(&l->pool, &b.segments[k], &b,
			   (struct refs){ l->refs.at + lead + k, stride });
	memset(buf_room(&l->pool, STEP), 0, STEP);
	char *to = buf_room(out, room);

	if (!lengths)
		to = copy_texts(to, l->pool.at, l->refs.at, b.count * stride);
	for (size_t i = 0; lengths && i < b.count; i++) {
		char *start = to;

		for (size_t k = 0; k < stride; k++)
			to = put_text(to, l->pool.at, l->refs.at[i * stride + k]);
		lengths[i] = (uint32_t)(to - start);
	}
	out->len = (size_t)(to - out->at);
	l->pool.len = kept;
	return b.count;
}
