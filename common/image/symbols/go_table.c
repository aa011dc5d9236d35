/* Reads the records of Go's table of functions, in the layouts of Go 1.2 and later. */
#include "image/symbols/go_internal.h"

enum { PCDATA_INLINE_INDEX = 2, FUNCDATA_INLINED_CALLS = 3, NAME_BYTES_MAX = 1 << 16 };

static struct cursor from(struct cursor c, uint64_t at)
{
	cursor_take(&c, at);
	return c;
}

static uint32_t u32_at(struct cursor c, uint64_t at)
{
	c = from(c, at);
	return cursor_u32(&c);
}

/* The index has a pair of these for each function: its start, and the place of its record. */
static size_t index_field_size(const struct go_table *t)
{
	return t->version >= GO_1_18 ? 4 : t->pointer_size;
}

static uint64_t index_field(const struct go_table *t, size_t number)
{
	struct cursor c = from(t->index, number * index_field_size(t));

	return cursor_uint(&c, index_field_size(t));
}

static uint64_t start_of(const struct go_table *t, size_t number)
{
	return t->text + index_field(t, 2 * number);
}

bool go_table_parse(struct go_table *t, const void *bytes, size_t size)
{
	static const uint32_t magics[] = { [GO_1_2] = 0xfffffffb,
					   [GO_1_16] = 0xfffffffa,
					   [GO_1_18] = 0xfffffff0,
					   [GO_1_20] = 0xfffffff1 };
	struct cursor all = cursor_over(bytes, size), c = all;
	uint32_t magic = cursor_u32(&c), padding = cursor_u16(&c);
	unsigned version = 0;

	while (version < COUNT_OF(magics) && magics[version] != magic)
		version++;
	*t = (struct go_table){ .version = version, .size = size, .function_data = UNKNOWN };
	t->pc_step = cursor_u8(&c);
	t->pointer_size = cursor_u8(&c);
	if (version == COUNT_OF(magics) || padding || !t->pc_step || t->pc_step > 4 ||
	    (t->pointer_size != 4 && t->pointer_size != 8))
		return false;
	uint64_t count = cursor_uint(&c, t->pointer_size);

	if (version == GO_1_2) {
		t->names = t->steps = t->functions = t->files = all;
		t->index = c;
	} else {
		struct cursor *parts[] = { &t->names, &t->units, &t->files, &t->steps, &t->index };

		cursor_take(&c, t->pointer_size); /* the number of files */
		if (version >= GO_1_18)
			t->text = cursor_uint(&c, t->pointer_size);
		for (size_t i = 0; i < COUNT_OF(parts); i++)
			*parts[i] = from(all, cursor_uint(&c, t->pointer_size));
		t->functions = t->index;
	}
	if (c.overrun || !count || count >= t->index.left / (2 * index_field_size(t)))
		return false;
	t->function_count = (size_t)count;
	if (version == GO_1_2)
		t->units = from(all, u32_at(t->index, (2 * count + 1) * t->pointer_size));
	return true;
}

static const char *string_at(struct cursor c, uint32_t at)
{
	c = from(c, at);
	c.left = MIN(c.left, NAME_BYTES_MAX);
	const char *s = cursor_string(&c);

	return *s ? s : NULL;
}

const char *go_name(const struct go_table *t, uint32_t at)
{
	return string_at(t->names, at);
}

const char *go_file_name(const struct go_table *t, const struct go_function *f, int32_t number)
{
	struct cursor c = from(t->units, 4 * ((uint64_t)f->unit + (uint32_t)number));
	uint32_t at = cursor_u32(&c);

	return number < 0 || c.overrun ? NULL : string_at(t->files, at);
}

/* `c` is at the end of the record: a byte each for two flags, padding and a count, then two lists.
 */
static void find_inlined_calls(const struct go_table *t, struct cursor c, uint32_t pcdata_count,
			       struct go_function *f)
{
	unsigned funcdata_count = cursor_u32(&c) >> 24;
	struct cursor pcdata = cursor_slice(&c, 4 * (uint64_t)pcdata_count);
	struct cursor funcdata = cursor_slice(&c, 4 * (uint64_t)funcdata_count);
	uint32_t at = u32_at(funcdata, 4 * (uint64_t)FUNCDATA_INLINED_CALLS);

	if (c.overrun || funcdata_count <= FUNCDATA_INLINED_CALLS || at == UINT32_MAX ||
	    t->function_data == UNKNOWN)
		return;
	f->inline_steps = u32_at(pcdata, 4 * (uint64_t)PCDATA_INLINE_INDEX);
	f->inlined_calls = t->function_data + at;
}

bool go_function_number(const struct go_table *t, size_t number, struct go_function *f)
{
	struct cursor c = from(t->functions, index_field(t, 2 * number + 1));
	uint64_t start = start_of(t, number), end = start_of(t, number + 1);

	*f = (struct go_function){ start, end - start, .inlined_calls = UNKNOWN };
	cursor_take(&c, index_field_size(t)); /* its start again */
	f->name = go_name(t, cursor_u32(&c));
	cursor_take(&c, 12); /* its arguments, its deferred calls, and its stack pointer */
	f->file_steps = cursor_u32(&c);
	f->line_steps = cursor_u32(&c);
	uint32_t pcdata_count = cursor_u32(&c);

	if (t->version >= GO_1_16)
		f->unit = cursor_u32(&c);
	if (t->version >= GO_1_20)
		f->first_line = cursor_u32(&c);
	if (t->version >= GO_1_18)
		find_inlined_calls(t, c, pcdata_count, f);
	return !c.overrun && f->name && start < end;
}

bool go_function_at(const struct go_table *t, uint64_t address, struct go_function *f)
{
	size_t low = 0, high = t ? t->function_count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (start_of(t, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && go_function_number(t, low - 1, f) && address - f->address < f->size;
}

bool go_has_function(const struct go_table *t, uint64_t address)
{
	struct go_function f;

	return go_function_at(t, address, &f) && f.line_steps;
}

struct go_steps go_steps_start(const struct go_table *t, uint32_t at)
{
	return (struct go_steps){ from(t->steps, at ? at : UINT64_MAX), t->pc_step, -1, 0 };
}

/* A step is a change of the value, with its sign in bit 0, and the distance for which it holds. */
bool go_steps_reach(struct go_steps *s, uint64_t distance)
{
	while (s->end <= distance) {
		uint32_t change = (uint32_t)cursor_uleb(&s->rest);
		uint64_t length = (uint32_t)cursor_uleb(&s->rest);

		if ((!change && s->end) || !length || s->rest.overrun) {
			cursor_take(&s->rest, UINT64_MAX);
			return false;
		}
		s->value = (int32_t)((uint32_t)s->value + ((change >> 1) ^ -(change & 1)));
		s->end += length * s->pc_step;
	}
	return true;
}
