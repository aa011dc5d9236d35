/* Any bytes as a binary that came with a capture, as each kind of file, through every question. */
#include "image/symbols/program.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { QUESTIONS_MAX = 64 };

static void check_row(void *arg, const struct program_line_row *row)
{
	(void)arg;
	assert(row->file && row->line);
}

static void question(struct program *p)
{
	struct program_frame frames[PROGRAM_FRAMES_MAX];
	const struct program_symbol *function;
	uint8_t code[64];

	for (size_t i = 0; i < QUESTIONS_MAX && (function = program_function_number(p, i)); i++) {
		assert(program_function(p, function->off) == function);
		program_read(p, function->off, code, sizeof(code));
		program_frames(p, function->off + function->size / 2, frames);
		program_declaration(p, function->off);
		program_data(p, program_offset(p, function->address + 0x10000));
	}
	program_each_line(p, check_row, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const files[] = { "fuzzed",
					     "fuzzed.ko",
					     "boot/vmlinux",
					     "kcore_dir/kallsyms",
					     "kcore_dir/modules",
					     "tmp/perf-1.map" };
	static const char *const dsos[] = { "fuzzed", "/fuzzed.ko", "[kernel.kallsyms]_text",
					    "//anon" };
	struct findings findings = { 0 };
	struct error err;
	struct programs *set = programs_new(&(struct image_options){ 0 }, &err);

	for (unsigned i = 0; i < COUNT_OF(files); i++)
		programs_learn(set,
			       &(struct sideband){ SIDEBAND_MEMORY,
						   .memory = { files[i], size, 0, data, size } },
			       &err);
	for (unsigned i = 0; i < COUNT_OF(dsos); i++)
		question(programs_open(set, dsos[i], NULL, NULL, 1));
	programs_report(set, &findings);
	findings_free(&findings);
	programs_free(set);
	return 0;
}
