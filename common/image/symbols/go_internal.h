/*
 * The table by which Go's runtime names functions and lines in a traceback. It stays in a stripped
 * file. The layout is that of the package runtime, in symtab.go and runtime2.go.
 */
#ifndef IMAGE_SYMBOLS_GO_INTERNAL_H
#define IMAGE_SYMBOLS_GO_INTERNAL_H
#include "base/cursor.h"
#include "image/symbols/internal.h"

/* The first release of each layout. */
enum go_version { GO_1_2, GO_1_16, GO_1_18, GO_1_20 };

struct go_table {
	enum go_version version;
	unsigned pointer_size, pc_step;
	size_t function_count;
	/* Each runs to the end of the table. */
	struct cursor index, functions, names, units, files, steps;
	uint64_t text;		/* functions count from this address, since GO_1_18 */
	uint64_t function_data; /* and their inlined calls from this; UNKNOWN if it was not found */
	uint64_t address, size;
	void *bytes; /* owned by go_file.c */
};

struct go_function {
	uint64_t address, size;
	const char *name;
	uint32_t file_steps, line_steps, inline_steps; /* places in `steps`; 0 is none */
	uint32_t unit;
	uint32_t first_line;	/* 0 before GO_1_20 */
	uint64_t inlined_calls; /* their address, or UNKNOWN */
};

/* go_table.c */

/* False if the bytes are no such table. It points into them. */
bool go_table_parse(struct go_table *t, const void *bytes, size_t size);
/* False if that function's record is damaged. */
bool go_function_number(const struct go_table *t, size_t number, struct go_function *f);
/* In both, `t` may be NULL. */
bool go_function_at(const struct go_table *t, uint64_t address, struct go_function *f);
bool go_has_function(const struct go_table *t, uint64_t address);
/* Both give NULL if there is none. */
const char *go_name(const struct go_table *t, uint32_t at);
const char *go_file_name(const struct go_table *t, const struct go_function *f, int32_t number);

/* Walks a value that changes along a function. It holds up to `end` bytes from the start. */
struct go_steps {
	struct cursor rest;
	unsigned pc_step;
	int32_t value;
	uint64_t end;
};

struct go_steps go_steps_start(const struct go_table *t, uint32_t at);
/* Goes on to the value for this distance from the function's start. False if there is none. */
bool go_steps_reach(struct go_steps *s, uint64_t distance);

/* go_file.c: the program's table, read at the first call. NULL if it has none. */
const struct go_table *program_go_table(struct program *p);
void go_add_functions(struct program *p);

/* go_lines.c: as their namesakes in program.h. */
size_t go_frames(struct program *p, uint64_t off, struct program_frame *frames, size_t room);
struct program_frame go_declaration(struct program *p, uint64_t off);
void go_each_line(struct program *p, void (*visit)(void *arg, const struct program_line_row *row),
		  void *arg);
#endif
