/* A table to frames. */
#include "stream/frame.h"
#include "table/mpack.h"

enum { BIN32_HEADER = 5, LEND_FROM_BYTES = 8 << 10, ENTRY_RUNS_MAX = 256, PREFETCH_AHEAD = 16 };

struct packer {
	struct buf *buf;
	msgpack_packer msgpack;	   /* appends to `buf` */
	struct frame_loans *loans; /* may be NULL */
	size_t lent;		   /* bytes in the loans */
};

static void pack_value(struct packer *out, struct value v)
{
	if (v.kind != VALUE_BIN || v.len < LEND_FROM_BYTES || !out->loans ||
	    out->loans->count == FRAME_LOANS_MAX) {
		value_pack(out->buf, v);
		return;
	}
	msgpack_pack_bin(&out->msgpack, v.len);
	out->loans->at[out->loans->count++] = (struct frame_loan){ out->buf->len, v.s, v.len };
	out->lent += v.len;
}

static void pack_key(struct packer *out, const char *key)
{
	pack_value(out, (struct value){ VALUE_STR, (uint32_t)strlen(key), .s = key });
}

static void pack_member(struct packer *out, const char *key, struct value v)
{
	pack_key(out, key);
	pack_value(out, v);
}

/* Stops once the record is too large anyway, since one long string may stand many times. */
static void pack_values(struct packer *out, const struct value *values, size_t count)
{
	size_t limit = out->buf->len + STREAM_RECORD_MAX;

	msgpack_pack_array(&out->msgpack, count);
	for (size_t i = 0; i < count && out->buf->len <= limit; i++) {
		/* The strings of a dictionary may lie anywhere. */
		if (count - i > PREFETCH_AHEAD && value_has_bytes(values[i + PREFETCH_AHEAD]))
			__builtin_prefetch(values[i + PREFETCH_AHEAD].s);
		pack_value(out, values[i]);
	}
}

/* `more` counts members that the caller will add. */
static void pack_column(struct packer *out, const struct column *c, size_t more)
{
	if (!c->width) {
		pack_values(out, c->dict, c->count);
		return;
	}
	msgpack_pack_map(&out->msgpack, 2 + (size_t)c->has_nil + (c->dict || c->base) + more);
	pack_member(out, "width", value_uint(c->width));
	pack_member(out, "data", value_bin(c->data, (size_t)c->count * c->width));
	if (c->has_nil)
		pack_member(out, "nil", value_uint(c->nil));
	if (c->dict) {
		pack_key(out, "dict");
		pack_values(out, c->dict, c->dict_len);
	} else if (c->base) {
		pack_member(out, "base", value_uint(c->base));
	}
}

static void pack_runs(struct packer *out, struct table *t, const struct field *f)
{
	struct column values = f->column;
	uint16_t *codes = ARENA_ARRAY(&t->arena, uint16_t, values.count);
	uint32_t longest = 0;

	/* Only a packed column can have runs. */
	if (!values.width) {
		for (uint32_t i = 0; i < values.count; i++)
			codes[i] = (uint16_t)i;
		values.width = 2;
		values.data = (const uint8_t *)codes;
	}
	for (uint32_t i = 0; i < values.count; i++)
		longest = MAX(longest, f->runs[i]);
	struct column counts = { .count = values.count,
				 .width = longest <= UINT8_MAX	  ? 1
					  : longest <= UINT16_MAX ? 2
								  : 4 };
	uint8_t *data =
		arena_alloc(&t->arena, (size_t)counts.count * counts.width + sizeof(*f->runs));

	for (size_t i = 0; i < counts.count; i++)
		memcpy(data + i * counts.width, &f->runs[i], sizeof(*f->runs));
	counts.data = data;
	pack_column(out, &values, 1);
	pack_key(out, "runs");
	pack_column(out, &counts, 0);
}

/* Entries mostly agree on such fields as their kind and binary. False if the runs are too many. */
static bool pack_entries_as_runs(struct packer *out, struct table *t, const struct column *c)
{
	uint32_t runs[ENTRY_RUNS_MAX], count = 0;
	uint8_t codes[ENTRY_RUNS_MAX];

	if (c->width != 1 || c->count < 4 * ENTRY_RUNS_MAX)
		return false;
	for (uint32_t at = 0, end; at < c->count; at = end) {
		uint64_t repeated = c->data[at] * UINT64_C(0x0101010101010101);

		if (count == ENTRY_RUNS_MAX)
			return false;
		for (end = at; end + 8 <= c->count && load64(c->data + end) == repeated;)
			end += 8;
		while (end < c->count && c->data[end] == c->data[at])
			end++;
		codes[count] = c->data[at];
		runs[count++] = end - at;
	}
	struct field f = { .column = *c, .runs = runs };

	f.column.data = codes;
	f.column.count = count;
	pack_runs(out, t, &f);
	return true;
}

/* Where in the record a field is written. */
enum part { IN_NOTHING, IN_RECORD, IN_TABLE, IN_COLS, PARTS };

static enum part part_of(const struct field *f)
{
	if (f->place == PLACE_RECORD)
		return column_get(&f->column, 0).kind == VALUE_ABSENT ? IN_NOTHING : IN_RECORD;
	return f->place == PLACE_ENTRY ? IN_TABLE : IN_COLS;
}

static bool states_hint(const struct field *f)
{
	return f->hint && part_of(f) != IN_NOTHING && f->hint != hint_of_name(f->name);
}

static void pack_part(struct packer *out, struct table *t, enum part part)
{
	size_t limit = out->buf->len + STREAM_RECORD_MAX;

	for (const struct field *f = t->fields;
	     f < t->fields + t->field_count && out->buf->len <= limit; f++) {
		if (part_of(f) != part)
			continue;
		pack_key(out, f->name);
		if (f->place == PLACE_RECORD)
			pack_value(out, column_get(&f->column, 0));
		else if (f->place == PLACE_RUN)
			pack_runs(out, t, f);
		else if (f->place != PLACE_ENTRY || !pack_entries_as_runs(out, t, &f->column))
			pack_column(out, &f->column, 0);
	}
}

static void pack_record(struct packer *out, struct table *t)
{
	size_t in[PARTS] = { 0 }, hints = 0;

	for (unsigned i = 0; i < t->field_count; i++) {
		in[part_of(&t->fields[i])]++;
		hints += states_hint(&t->fields[i]);
	}
	bool counted = t->rows != 1 || in[IN_TABLE] || in[IN_COLS];

	msgpack_pack_map(&out->msgpack, in[IN_RECORD] + counted + (in[IN_TABLE] ? 2 : 0) +
						!!in[IN_COLS] + !!hints);
	pack_part(out, t, IN_RECORD);
	if (hints) {
		pack_key(out, "$hints");
		msgpack_pack_map(&out->msgpack, hints);
		for (const struct field *f = t->fields; f < t->fields + t->field_count; f++)
			if (states_hint(f))
				pack_member(out, f->name, value_string(hint_word(f->hint)));
	}
	if (counted)
		pack_member(out, "$rows", value_uint(t->rows));
	if (in[IN_TABLE]) {
		pack_key(out, "$table");
		msgpack_pack_map(&out->msgpack, in[IN_TABLE]);
		pack_part(out, t, IN_TABLE);
		pack_key(out, "$index");
		pack_column(out, &t->index, 0);
	}
	if (in[IN_COLS]) {
		pack_key(out, "$cols");
		msgpack_pack_map(&out->msgpack, in[IN_COLS]);
		pack_part(out, t, IN_COLS);
	}
}

static int encode_rows(struct buf *out, struct table *t, uint32_t from, uint32_t to,
		       struct error *err)
{
	struct table *part = table_new();
	uint32_t *rows = ARENA_ARRAY(&t->arena, uint32_t, to - from);

	for (uint32_t row = from; row < to; row++)
		rows[row - from] = row;
	table_select(part, t, rows, to - from);
	int status = frame_encode(out, part, err);

	table_free(part);
	return status;
}

int frame_encode(struct buf *out, struct table *t, struct error *err)
{
	return frame_encode_lending(out, t, NULL, err);
}

int frame_encode_lending(struct buf *out, struct table *t, struct frame_loans *loans,
			 struct error *err)
{
	struct packer packer = { out, mpack_packer(out), loans, 0 };
	size_t start = out->len;

	if (t->field_count > TABLE_FIELDS_MAX)
		return error_set(err, "a '%s' record would have more than %d fields", t->type,
				 TABLE_FIELDS_MAX);
	if (t->frame) {
		pack_value(&packer, value_bin(t->frame, t->frame_len));
		return 0;
	}
	buf_add(out, "\xc6....", BIN32_HEADER);
	pack_record(&packer, t);
	size_t len = out->len + packer.lent - start - BIN32_HEADER;

	if (len <= STREAM_RECORD_MAX) {
		uint32_t big_endian = __builtin_bswap32((uint32_t)len);

		memcpy(out->at + start + 1, &big_endian, sizeof(big_endian));
		return 0;
	}
	/* It is too large: write each half of the rows, with only the entries that they use. */
	out->len = start;
	if (loans)
		loans->count = 0;
	if (t->rows == 0)
		return 0;
	if (t->rows == 1 && t->entries <= 1)
		return error_set(err, "one '%s' row would be larger than %d MiB", t->type,
				 STREAM_RECORD_MAX >> 20);
	if (t->rows > 1 && encode_rows(out, t, 0, t->rows / 2, err))
		return -1;
	return encode_rows(out, t, t->rows / 2, t->rows, err);
}
