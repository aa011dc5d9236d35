/* Source lines and inlined frames from Go's table, for a file that has no DWARF. */
#include "image/symbols/go_internal.h"

enum { CALL_BYTES_1_18 = 20, CALL_BYTES_1_20 = 16, INLINE_DEPTH_MAX = 1024 };

/* The value at a distance from a function's start, or -1. */
static int32_t value_at(const struct go_table *t, uint32_t steps, uint64_t distance)
{
	struct go_steps s = go_steps_start(t, steps);

	return go_steps_reach(&s, distance) ? s.value : -1;
}

static struct program_frame line_at(struct program *p, const struct go_function *f,
				    uint64_t distance)
{
	const char *file = go_file_name(p->go, f, value_at(p->go, f->file_steps, distance));
	int32_t line = value_at(p->go, f->line_steps, distance);

	return (struct program_frame){ .file = finder_keep(&p->set->finder, file),
				       .line = (uint32_t)MAX(line, 0) };
}

/*
 * The function that was inlined at a distance, or NULL. It changes the distance to that of an
 * instruction which has the line of the call.
 */
static const char *inlined_at(struct program *p, const struct go_function *f, uint64_t *distance)
{
	size_t size = p->go->version == GO_1_18 ? CALL_BYTES_1_18 : CALL_BYTES_1_20;
	int32_t index = value_at(p->go, f->inline_steps, *distance);
	uint8_t call[CALL_BYTES_1_18];

	if (index < 0 || image_read(&p->set->finder, &p->image,
				    program_offset(p, f->inlined_calls + size * (uint32_t)index),
				    call, size) < size)
		return NULL;
	const uint8_t *name = call + (p->go->version == GO_1_18 ? 12 : 4);

	*distance = load32(name + 4);
	return go_name(p->go, load32(name));
}

size_t go_frames(struct program *p, uint64_t off, struct program_frame *frames, size_t room)
{
	uint64_t address = program_address(p, off);
	struct go_function f;
	size_t count = 0;

	if (!go_function_at(program_go_table(p), address, &f))
		return 0;
	uint64_t distance = address - f.address;

	/* When `frames` is full, each outer call replaces the last, so the function itself is kept.
	 */
	for (unsigned depth = 0; depth < INLINE_DEPTH_MAX; depth++) {
		count += count < room;
		frames[count - 1] = line_at(p, &f, distance);
		const char *name = room > 1 ? inlined_at(p, &f, &distance) : NULL;

		frames[count - 1].function = finder_keep(&p->set->finder, name ? name : f.name);
		if (!name)
			break;
	}
	return frames[0].file ? count : 0;
}

struct program_frame go_declaration(struct program *p, uint64_t off)
{
	struct go_function f;

	if (!go_function_at(program_go_table(p), program_address(p, off), &f))
		return (struct program_frame){ 0 };
	struct program_frame frame = line_at(p, &f, 0);

	frame.function = finder_keep(&p->set->finder, f.name);
	frame.line = f.first_line ? f.first_line : frame.line;
	return frame;
}

static void visit_function(struct program *p, const struct go_function *f,
			   void (*visit)(void *arg, const struct program_line_row *row), void *arg)
{
	struct go_steps files = go_steps_start(p->go, f->file_steps);
	struct go_steps lines = go_steps_start(p->go, f->line_steps);

	for (uint64_t at = 0, end;
	     at < f->size && go_steps_reach(&files, at) && go_steps_reach(&lines, at); at = end) {
		end = MIN(MIN(files.end, lines.end), f->size);
		const struct program_line_row row = {
			.off = program_offset(p, f->address + at),
			.size = end - at,
			.file = finder_keep(&p->set->finder, go_file_name(p->go, f, files.value)),
			.line = (uint32_t)lines.value,
			.is_statement = true,
		};

		if (row.file && lines.value > 0 && row.off != UNKNOWN)
			visit(arg, &row);
	}
}

void go_each_line(struct program *p, void (*visit)(void *arg, const struct program_line_row *row),
		  void *arg)
{
	const struct go_table *t = program_go_table(p);
	struct go_function f;

	for (size_t i = 0; t && i < t->function_count; i++)
		if (go_function_number(t, i, &f))
			visit_function(p, &f, visit, arg);
}
