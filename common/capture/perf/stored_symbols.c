/*
 * The symbols that simpleperf stores for each binary that was hit. They go down the pipe as a file
 * that came with the capture, in the form of a perf map file, with file offsets for addresses.
 */
#include "capture/perf/internal.h"

enum { TYPE_ELF_FILE = 2 };
enum { WIRE_NUMBER = 0, WIRE_64 = 1, WIRE_BYTES = 2, WIRE_32 = 5 };

struct stored_symbol {
	uint64_t address, size;
	struct cursor name;
};

struct stored_table {
	struct cursor path;
	uint64_t type;
	uint64_t lowest_address, lowest_off; /* of its first executable segment */
	VEC(struct stored_symbol) symbols;
};

static struct cursor take_text(struct cursor *c)
{
	const char *text = cursor_string(c);

	return cursor_over(text, strlen(text));
}

/* Feature 128. */
static void read_struct(struct cursor c, struct stored_table *t)
{
	t->path = take_text(&c);
	t->type = cursor_u32(&c);
	t->lowest_address = cursor_u64(&c);
	for (uint32_t count = cursor_u32(&c); count && c.left; count--) {
		struct stored_symbol symbol = { .address = cursor_u64(&c) };

		symbol.size = cursor_u32(&c);
		symbol.name = take_text(&c);
		VEC_PUSH(&t->symbols, symbol);
	}
	/* Before Android 10 there is no offset, and a file was taken to be mapped from its start.
	 */
	t->lowest_off = c.left >= 8 ? cursor_u64(&c) : t->lowest_address;
}

/* A field of a protocol buffer. */
struct proto_field {
	uint64_t tag, number;
	struct cursor bytes;
};

static bool next_field(struct cursor *c, struct proto_field *f)
{
	if (!c->left)
		return false;
	uint64_t key = cursor_uleb(c), wire = key & 7;

	*f = (struct proto_field){ .tag = key >> 3 };
	if (wire == WIRE_NUMBER)
		f->number = cursor_uleb(c);
	else if (wire == WIRE_BYTES)
		f->bytes = cursor_slice(c, cursor_uleb(c));
	else
		cursor_take(c, wire == WIRE_64 ? 8 : wire == WIRE_32 ? 4 : UINT64_MAX);
	return !c->overrun;
}

static struct stored_symbol read_symbol_message(struct cursor c)
{
	struct stored_symbol symbol = { 0 };

	for (struct proto_field f; next_field(&c, &f);)
		if (f.tag == 1)
			symbol.address = f.number;
		else if (f.tag == 2)
			symbol.size = f.number;
		else if (f.tag == 3)
			symbol.name = f.bytes;
	return symbol;
}

/* Feature 132. */
static void read_message(struct cursor c, struct stored_table *t)
{
	for (struct proto_field f, inner; next_field(&c, &f);)
		if (f.tag == 1)
			t->path = f.bytes;
		else if (f.tag == 2)
			t->type = f.number;
		else if (f.tag == 3)
			t->lowest_address = f.number;
		else if (f.tag == 4)
			VEC_PUSH(&t->symbols, read_symbol_message(f.bytes));
		else if (f.tag == 6 && next_field(&f.bytes, &inner) && inner.tag == 1)
			t->lowest_off = inner.number;
}

static int send_table(struct capture_reader *r, const struct stored_table *t, struct error *err)
{
	struct buf name = { 0 }, text = { 0 };

	buf_puts(&name, SIDEBAND_SYMBOLS);
	buf_add(&name, t->path.at, t->path.left);
	VEC_EACH(s, &t->symbols)
		if (s->name.left && !memchr(s->name.at, '\n', s->name.left))
			buf_printf(&text, "%" PRIx64 " %" PRIx64 " %.*s\n",
				   s->address - t->lowest_address + t->lowest_off, s->size,
				   (int)s->name.left, s->name.at);
	struct sideband s = { .kind = SIDEBAND_MEMORY,
			      .memory = { .name = buf_string(&name), .size = text.len } };
	int status = 0;

	for (; s.memory.off < text.len && !status; s.memory.off += s.memory.len) {
		s.memory.data = text.at + s.memory.off;
		s.memory.len = MIN(text.len - s.memory.off, CAPTURE_PIECE_BYTES);
		status = capture_reader_sideband(r, &s, err);
	}
	buf_free(&name);
	buf_free(&text);
	return status;
}

int perf_stored_symbols_send(struct perf_meta *m, struct error *err)
{
	struct capture_reader *r = m->reader;
	struct buf bytes = { 0 };
	int status = 0;

	for (uint64_t at = m->symbols_from; !status && m->symbols_to - at >= 4;) {
		struct stored_table table = { 0 };
		uint32_t size;

		if (store_read(&r->file, at, &size, sizeof(size), err)) {
			status = -1;
			break;
		}
		at += sizeof(size);
		size = (uint32_t)MIN(size, m->symbols_to - at);
		status = store_read(&r->file, at, buf_room(&bytes, size), size, err);
		at += size;
		if (!status)
			(m->symbols_are_messages ? read_message : read_struct)(
				cursor_over(bytes.at, size), &table);
		if (table.type == TYPE_ELF_FILE)
			status = send_table(r, &table, err);
		VEC_FREE(&table.symbols);
	}
	buf_free(&bytes);
	return status;
}
