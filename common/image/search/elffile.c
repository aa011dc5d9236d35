#include "image/search/elffile.h"

#include "base/cursor.h"
#include "base/text.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SEGMENTS_MAX = 4096 };

/* Takes whether a call to libelf succeeded. It fails alike on damage and for lack of memory. */
static bool succeeded(bool result)
{
	if (!result && errno == ENOMEM)
		out_of_memory();
	return result;
}

struct elf_file elf_file_open(struct blobs *set, const struct blob *b)
{
	struct elf_file f = { 0 };
	int fd = b->size < sizeof(Elf32_Ehdr) ? -1 : blob_descriptor(set, b);

	if (fd < 0)
		return f;
	elf_version(EV_CURRENT);
	errno = 0;
	f.reading_for = set;
	f.name = b->name;
	if (blob_is_on_host(b)) {
		f.elf = elf_begin(fd, ELF_C_READ, NULL);
	} else {
		/* A spill has no name, so nobody can shrink it under the mapping. */
		size_t lead = b->spill_offset % (size_t)getpagesize();

		f.mapped = lead + b->size;
		f.mapping = mmap(NULL, f.mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd,
				 (off_t)(b->spill_offset - lead));
		if (f.mapping == MAP_FAILED)
			out_of_memory();
		f.elf = elf_memory((char *)f.mapping + lead, b->size);
	}
	if (!succeeded(f.elf) || elf_kind(f.elf) != ELF_K_ELF)
		elf_file_close(&f);
	return f;
}

void elf_file_detach(struct elf_file *f)
{
	/* malloc may leave ENOMEM behind though it succeeds. */
	if (f->reading_for && errno && errno != ENOMEM && errno != EINTR)
		blobs_note_error(f->reading_for, f->name);
	f->reading_for = NULL;
	if (f->elf && !f->mapping)
		elf_cntl(f->elf, ELF_C_FDDONE);
}

void elf_file_close(struct elf_file *f)
{
	elf_file_detach(f);
	elf_end(f->elf);
	if (f->mapping)
		munmap(f->mapping, f->mapped);
	*f = (struct elf_file){ 0 };
}

static bool describe_section(Elf *elf, struct elf_section *s)
{
	size_t names;

	if (!succeeded(gelf_getshdr(s->scn, &s->header)))
		return false;
	s->elf = elf;
	s->name = elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, s->header.sh_name);
	if (!succeeded(s->name))
		s->name = "";
	return true;
}

bool elf_section_next(Elf *elf, struct elf_section *s)
{
	while ((s->scn = elf_nextscn(elf, s->scn)))
		if (describe_section(elf, s))
			return true;
	return false;
}

bool elf_section_at(Elf *elf, size_t index, struct elf_section *s)
{
	s->scn = elf_getscn(elf, index);
	return s->scn && describe_section(elf, s);
}

bool elf_section_named(Elf *elf, const char *name, struct elf_section *s)
{
	for (s->scn = NULL; elf_section_next(elf, s);)
		if (streq(s->name, name))
			return true;
	return false;
}

Elf_Data *elf_section_data(const struct elf_section *s)
{
	uint32_t type = s->header.sh_type;

	if (type == SHT_NOBITS)
		return NULL;
	if (type == SHT_SYMTAB || type == SHT_DYNSYM)
		succeeded(elf_strptr(s->elf, s->header.sh_link, 0));
	Elf_Data *data = elf_getdata(s->scn, NULL);

	return succeeded(data) && data->d_buf ? data : NULL;
}

void elf_section_inflate(struct elf_section *s)
{
	if (s->header.sh_type == SHT_NOBITS)
		return;
	if (s->header.sh_flags & SHF_COMPRESSED)
		succeeded(elf_compress(s->scn, 0, 0) >= 0);
	else if (starts_with(s->name, ".zdebug_"))
		succeeded(elf_compress_gnu(s->scn, 0, 0) >= 0);
	describe_section(s->elf, s);
}

bool elf_relocation(const struct elf_section *s, Elf_Data *data, int number, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (s->header.sh_type == SHT_RELA)
		return gelf_getrela(data, number, rela);
	if (!gelf_getrel(data, number, &rel))
		return false;
	*rela = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

static void read_build_id(struct elf_facts *facts, Elf_Data *notes, struct arena *arena)
{
	size_t at = 0, name, id;
	GElf_Nhdr note;

	while (notes && !facts->build_id && (at = gelf_getnote(notes, at, &note, &name, &id))) {
		const char *bytes = notes->d_buf;
		struct buf hex = { 0 };

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 ||
		    memcmp(bytes + name, "GNU", 4) != 0 || !note.n_descsz ||
		    note.n_descsz > BUILD_ID_BYTES_MAX)
			continue;
		text_add_hex(&hex, bytes + id, note.n_descsz);
		facts->build_id = arena_copy(arena, hex.at, hex.len);
		buf_free(&hex);
	}
}

static void read_debug_link(struct elf_facts *facts, const Elf_Data *data, struct arena *arena)
{
	struct cursor c = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);
	const char *name = cursor_string(&c);

	cursor_take(&c, 3 - strlen(name) % 4);
	facts->debug_crc = cursor_u32(&c);
	if (!c.overrun && *name && !strchr(name, '/'))
		facts->debug_link = arena_copy(arena, name, strlen(name));
}

static void read_sections(struct elf_facts *facts, Elf *elf, struct arena *arena)
{
	bool has_code = false, lacks_code = false;

	for (struct elf_section s = { 0 }, target; elf_section_next(elf, &s);) {
		uint32_t type = s.header.sh_type;

		if ((s.header.sh_flags & SHF_EXECINSTR) && s.header.sh_size)
			*(type == SHT_NOBITS ? &lacks_code : &has_code) = true;
		facts->is_go |= streq(s.name, ".gopclntab") || streq(s.name, ".go.buildinfo");
		if (type == SHT_NOTE)
			read_build_id(facts, elf_section_data(&s), arena);
		else if (type == SHT_SYMTAB)
			facts->has_symtab = true;
		else if ((type == SHT_RELA || type == SHT_REL) && !(s.header.sh_flags & SHF_ALLOC))
			facts->has_relocations |= elf_section_at(elf, s.header.sh_info, &target) &&
						  (target.header.sh_flags & SHF_EXECINSTR);
		else if (streq(s.name, ".gnu_debuglink"))
			read_debug_link(facts, elf_section_data(&s), arena);
		else if (streq(s.name, ".debug_line") || streq(s.name, ".zdebug_line"))
			facts->has_dwarf = type != SHT_NOBITS;
	}
	facts->debug_only = lacks_code && !has_code;
}

static bool next_header(Elf *elf, uint32_t type, int *index, GElf_Phdr *header)
{
	size_t count;

	if (!succeeded(!elf_getphdrnum(elf, &count)))
		return false;
	while ((size_t)*index < MIN(count, SEGMENTS_MAX) &&
	       succeeded(gelf_getphdr(elf, (*index)++, header)))
		if (header->p_type == type)
			return true;
	return false;
}

bool elf_program_header(Elf *elf, uint32_t type, GElf_Phdr *header)
{
	return next_header(elf, type, &(int){ 0 }, header);
}

static Elf_Data *notes_of(Elf *elf, const GElf_Phdr *header)
{
	Elf_Data *notes = elf_getdata_rawchunk(elf, (int64_t)header->p_offset,
					       (size_t)header->p_filesz, ELF_T_NHDR);

	return succeeded(notes) ? notes : NULL;
}

const struct elf_facts *elf_facts(struct blobs *set, struct blob *b)
{
	if (b->facts)
		return b->facts;
	struct elf_facts *facts = arena_zero(&set->arena, sizeof(*facts));
	struct elf_file f = elf_file_open(set, b);
	GElf_Ehdr header;
	GElf_Phdr note;

	if (f.elf && gelf_getehdr(f.elf, &header)) {
		facts->is_elf = true;
		facts->is_64bit = header.e_ident[EI_CLASS] == ELFCLASS64;
		facts->machine = header.e_machine;
		facts->type = header.e_type;
		read_sections(facts, f.elf, &set->arena);
		/* A file may have been stripped of its section headers too. */
		for (int i = 0; !facts->build_id && next_header(f.elf, PT_NOTE, &i, &note);)
			if (note.p_offset < b->size && note.p_filesz <= b->size - note.p_offset)
				read_build_id(facts, notes_of(f.elf, &note), &set->arena);
	}
	elf_file_close(&f);
	return b->facts = facts;
}

static bool zeros_collide(const segment_list *list, const struct segment *s)
{
	uint64_t end = s->zeros_off + (s->memory_size - s->file_size);

	VEC_EACH(other, list)
		if (other != s && other->off < end &&
		    s->zeros_off < other->off + other->memory_size)
			return true;
	return false;
}

void elf_segments(struct blobs *set, const struct blob *b, segment_list *to)
{
	struct elf_file f = elf_file_open(set, b);
	uint64_t spare = 0;
	GElf_Phdr load;

	for (int i = 0; f.elf && next_header(f.elf, PT_LOAD, &i, &load);) {
		uint64_t size = MAX(load.p_memsz, load.p_filesz);

		if (!size || size - 1 > UINT64_MAX - load.p_vaddr ||
		    size > UINT64_MAX - load.p_offset)
			continue;
		VEC_PUSH(to, (struct segment){
				     .off = load.p_offset,
				     .address = load.p_vaddr,
				     .file_off = load.p_offset,
				     .file_size = load.p_filesz,
				     .memory_size = size,
				     .zeros_off = load.p_offset + load.p_filesz,
				     .align = load.p_align,
				     .exec = load.p_flags & PF_X,
				     .writable = load.p_flags & PF_W,
			     });
		spare = MAX(spare, load.p_offset + size);
	}
	elf_file_close(&f);
	/* A segment's bss gets the offsets after its bytes, or spare ones if another has those. */
	VEC_EACH(s, to)
		if (s->memory_size > s->file_size && zeros_collide(to, s)) {
			s->zeros_off = spare;
			spare += s->memory_size - s->file_size;
		}
}

uint64_t elf_symbol_value(struct blobs *set, const struct blob *b, const char *name)
{
	struct elf_file f = elf_file_open(set, b);
	uint64_t value = UNKNOWN;
	GElf_Sym sym;

	for (struct elf_section s = { 0 }; f.elf && elf_section_next(f.elf, &s);) {
		Elf_Data *data = s.header.sh_type == SHT_SYMTAB ? elf_section_data(&s) : NULL;

		for (int i = 0; data && value == UNKNOWN && gelf_getsym(data, i, &sym); i++) {
			const char *own = elf_strptr(f.elf, s.header.sh_link, sym.st_name);

			if (own && sym.st_shndx != SHN_UNDEF && streq(own, name))
				value = sym.st_value;
		}
	}
	elf_file_close(&f);
	return value;
}

size_t build_id_length(const char *id)
{
	/* perf keeps only the first 20 bytes of a longer one. */
	size_t len = strnlen(id, 40);

	while (len >= 2 && id[len - 1] == '0' && id[len - 2] == '0')
		len -= 2;
	return len;
}

bool build_id_equal(const char *a, const char *b)
{
	size_t len = build_id_length(a);

	return len == build_id_length(b) && memcmp(a, b, len) == 0;
}
