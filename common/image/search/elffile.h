/* ELF files through libelf: opening a blob, and the few facts by which files are chosen. */
#ifndef IMAGE_SEARCH_ELFFILE_H
#define IMAGE_SEARCH_ELFFILE_H
#include "files/blob.h"
#include "image/segment.h"

#include <gelf.h>

enum { BUILD_ID_BYTES_MAX = 64 };

struct elf_facts {
	bool is_elf; /* if not, all else is zero */
	bool is_64bit;
	uint16_t machine, type;
	const char *build_id; /* lower-case hex, or NULL */
	bool debug_only;      /* its code is NOBITS */
	bool is_go;
	bool has_symtab, has_dwarf, has_relocations;
	const char *debug_link; /* the name in .gnu_debuglink, or NULL */
	uint32_t debug_crc;
};

/* Read once, and kept with the blob. */
const struct elf_facts *elf_facts(struct blobs *set, struct blob *b);

struct elf_file {
	Elf *elf; /* NULL if the blob is no ELF file */
	void *mapping;
	size_t mapped;
	struct blobs *reading_for; /* NULL once it reads no more */
	const char *name;
};

/*
 * Until elf_file_close or elf_file_detach, the set must not be used for other blobs. libelf tells a
 * failed read from damage only by errno, so those two look at that, and fail the set.
 */
struct elf_file elf_file_open(struct blobs *set, const struct blob *b);
/* Keeps what was read so far, and reads no more. */
void elf_file_detach(struct elf_file *f);
void elf_file_close(struct elf_file *f);

/* Steps to the next section with a sound header. Start with `scn` NULL. */
struct elf_section {
	Elf *elf;
	Elf_Scn *scn;
	GElf_Shdr header;
	const char *name;
};

bool elf_section_next(Elf *elf, struct elf_section *s);
bool elf_section_at(Elf *elf, size_t index, struct elf_section *s);
bool elf_section_named(Elf *elf, const char *name, struct elf_section *s);
/* NULL if it has no bytes in the file. For a symbol table, it loads the names too. */
Elf_Data *elf_section_data(const struct elf_section *s);
/* Undoes the compression of a debug section, if it has any. */
void elf_section_inflate(struct elf_section *s);
/* An entry of a REL or RELA section. Returns false past the last. */
bool elf_relocation(const struct elf_section *s, Elf_Data *data, int number, GElf_Rela *rela);

/* The first program header of this type. */
bool elf_program_header(Elf *elf, uint32_t type, GElf_Phdr *header);

/* Appends the PT_LOAD segments, with file offsets as their `off`. */
void elf_segments(struct blobs *set, const struct blob *b, segment_list *to);
/* The value of a symbol in .symtab, or UNKNOWN. */
uint64_t elf_symbol_value(struct blobs *set, const struct blob *b, const char *name);

/* Recorders pad a short build ID with zeros: this is its length without them. */
size_t build_id_length(const char *id);
bool build_id_equal(const char *a, const char *b);
#endif
