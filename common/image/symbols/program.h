/*
 * A binary as the stages after a decoder see it: code, symbols and source lines, by the `off` of
 * rows. See armtrace-images(7). Not for use by several threads at once.
 *
 * Programs, symbols and all strings last until programs_free. An "address" is one of the ELF file,
 * before any load bias. `off` is a file offset, except in the kernel and its modules.
 */
#ifndef IMAGE_SYMBOLS_PROGRAM_H
#define IMAGE_SYMBOLS_PROGRAM_H
#include "base/buf.h"
#include "base/finding.h"
#include "base/sideband.h"
#include "image/evidence.h"
#include "image/options.h"
#include "image/segment.h"

struct programs;
struct program;

/* Fails if an option names something that cannot be used. */
struct programs *programs_new(const struct image_options *options, struct error *err);
void programs_free(struct programs *set);

/* Give it the `memory` and `map` records; it ignores the other kinds. */
int programs_learn(struct programs *set, const struct sideband *s, struct error *err);
/* A program whose file this contradicts must be opened again for later rows. */
void programs_learn_evidence(struct programs *set, const struct evidence *e);
/* A new section starts. Programs that are open stay valid, but open them again for its rows. */
void programs_next_capture(struct programs *set);

/*
 * The program of a row. Never NULL: if no file is found, it has no code, symbols or lines.
 * `build_id` and `image` may be NULL. `pid` may be -1, and counts only for generated code, which a
 * perf map file names. Asking again costs a hash lookup.
 */
struct program *programs_open(struct programs *set, const char *dso, const char *build_id,
			      const char *image, int32_t pid);
/* Whether this `dso` is generated code, for which the pid matters. */
bool program_is_generated(const char *dso);

/* Raises a finding for each program that was opened and has no usable file, once. */
void programs_report(struct programs *set, struct findings *findings);
/* Fails if a file shrank, changed or could not be read while in use. Ask before a run succeeds. */
int programs_status(struct programs *set, struct error *err);

struct program_info {
	const char *dso;      /* as recorded */
	const char *build_id; /* the row's, else that of the file, else NULL */
	const char *path;     /* of the file, for messages; NULL if none was found */
	const char *problem;  /* NULL if the code can be read, else the finding's code */
	bool is_64bit;
	bool has_relocations;		/* for its code: linked with --emit-relocs */
	const struct segment *segments; /* PT_LOAD, in the file's order; none for plain bytes */
	size_t segment_count;
};

const struct program_info *program_info(const struct program *p);

/*
 * Tells builds apart that have no build ID: a hash of the file. It is 0 if there is no file to go
 * by, and PROGRAM_REFUTED if the samples contradict the one that was found.
 */
enum { PROGRAM_REFUTED = 2 };
uint64_t program_digest(struct program *p);

/* Copies code. Returns fewer bytes at the end of the file, also if the file has shrunk. */
size_t program_read(struct program *p, uint64_t off, void *to, size_t len);
/* The size of the T32 instruction at `off`: 2 or 4. */
unsigned program_t32_size(struct program *p, uint64_t off);
/* Up to `size` bytes at an address, as far as their segment goes. To be freed. */
void *program_load_bytes(struct program *p, uint64_t address, uint64_t size, size_t *got);
/* Both give UNKNOWN outside the segments. */
uint64_t program_address(const struct program *p, uint64_t off);
uint64_t program_offset(const struct program *p, uint64_t address);

struct program_symbol {
	const char *name; /* demangled; a stub is "puts@plt" */
	const char *raw;
	uint64_t off, address; /* without the Thumb bit */
	uint64_t size;	       /* if the file gives none, up to the next symbol */
	/*
	 * Compilers and BOLT move some blocks of a function to a part such as NAME.cold, which is a
	 * symbol of its own. `next_part` leads from the function through its parts, by rising
	 * `off`.
	 */
	const struct program_symbol *parent; /* NULL unless it is such a part */
	const struct program_symbol *next_part;
	bool is_plt;
	bool is_thumb;
	bool encloses;	      /* another symbol starts inside it */
	bool is_unnamed;      /* only an unwinding table knows of it, and its name is FILE+0xOFF */
	bool starts_in_frame; /* it is unnamed, and its table shows that no call leads to it */
};

/* The function that a symbol's code counts for. NULL gives NULL. */
static inline const struct program_symbol *symbol_owner(const struct program_symbol *s)
{
	return s && s->parent ? s->parent : s;
}

/* The name for code that has no symbol, such as "[libc.so.6]". `p` may be NULL. To be freed. */
char *program_stand_in_name(const struct program *p);

/* The symbol that covers `off`, or NULL. One symbol always has one pointer. */
const struct program_symbol *program_function(struct program *p, uint64_t off);
const struct program_symbol *program_data(struct program *p, uint64_t off);
/* Appends the name of what lies `skip` bytes into a variable, such as "stats.hits[2]". */
void program_add_member(struct program *p, const struct program_symbol *variable, uint64_t skip,
			struct buf *name);
/* All functions and parts by rising `off`, one name for each place. Returns NULL past the last. */
const struct program_symbol *program_function_number(struct program *p, size_t number);

/* Where a C++ exception or a Rust panic from the call at `off` lands, as an `off`. Or UNKNOWN. */
uint64_t program_landing_pad(struct program *p, uint64_t off);

/* What the mapping symbols of a 32-bit file say lies at `off`. Such files mix data with code. */
enum program_content { PROGRAM_CONTENT_OTHER, PROGRAM_CONTENT_A32, PROGRAM_CONTENT_T32 };
enum program_content program_content(struct program *p, uint64_t off);

/* Whether it has a file, but symbols only for the functions that it exports. */
bool program_is_stripped(struct program *p);

/* Within a set, equal strings have equal pointers. */
struct program_frame {
	const char *function; /* demangled, or NULL */
	const char *file;     /* with the compiler's folder before it, or NULL */
	uint32_t line;	      /* 0 if unknown */
};

enum { PROGRAM_FRAMES_MAX = 64 };

/*
 * Where the code at `off` came from, innermost first: all frames but the last were inlined, and
 * each frame after the first has the place of that call. Returns how many, 0 if nothing is known.
 * `frames` has room for PROGRAM_FRAMES_MAX. This takes microseconds, so cache the result.
 */
size_t program_frames(struct program *p, uint64_t off, struct program_frame *frames);
/* The first of those frames without its function, which is quicker. */
struct program_frame program_line(struct program *p, uint64_t off);
/* The place where the function at `off` is declared. */
struct program_frame program_declaration(struct program *p, uint64_t off);

/* A row of the line table. `size` is 0 if the next row has the same address. */
struct program_line_row {
	uint64_t off, size;
	const char *file;
	const char *link_folder; /* for code made at link time: where that ran, with a slash */
	uint32_t line;		 /* never 0 */
	bool is_statement;
};

bool program_has_lines(struct program *p);
/* The same without reading the table, which may prove damaged. */
bool program_has_line_table(struct program *p);
/* Visits every row that lies in the code, unit by unit. `visit` may ask about this program only. */
void program_each_line(struct program *p,
		       void (*visit)(void *arg, const struct program_line_row *row), void *arg);

/*
 * The text of the source line of the code at `off`, or NULL. Valid until the next call. `folder` is
 * searched first, and may be NULL. A file that fails the line table's checksum is not used.
 */
const char *program_source_text(struct program *p, const char *folder, uint64_t off);
/* The same for any line of that file. */
const char *program_source_line(struct program *p, const char *folder, uint64_t off, uint32_t line);
#endif
