/* Finds the files that hold a program's symbols and DWARF, when its own has been stripped. */
#include "image/search/debuginfod.h"
#include "image/search/paths.h"
#include "image/symbols/internal.h"

struct debug_search {
	struct program *program;
	const struct elf_facts *own; /* of the stripped file */
};

/* The CRC-32 of .gnu_debuglink. */
static uint32_t crc_of(struct blobs *blobs, const struct blob *b)
{
	uint32_t table[256], crc = UINT32_MAX;
	uint8_t block[16384];

	for (uint32_t i = 0; i < COUNT_OF(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
	}
	for (uint64_t off = 0, got; (got = blob_read(blobs, b, off, block, sizeof(block)));
	     off += got)
		for (size_t i = 0; i < got; i++)
			crc = table[(crc ^ block[i]) & 0xff] ^ crc >> 8;
	return ~crc;
}

/* Takes the symbols or the DWARF that the program still lacks. Returns whether it has both. */
static bool take_parts(struct program *p, struct blob *b)
{
	const struct elf_facts *facts = elf_facts(&p->set->finder.blobs, b);

	if (!p->symbol_file && facts->has_symtab)
		p->symbol_file = b;
	if (!p->dwarf_file && facts->has_dwarf)
		p->dwarf_file = b;
	return p->symbol_file && p->dwarf_file;
}

static bool offer_debug_file(void *arg, struct blob *b, enum search_clue clue)
{
	const struct debug_search *want = arg;
	struct blobs *blobs = &want->program->set->finder.blobs;
	const struct elf_facts *facts = elf_facts(blobs, b);

	(void)clue;
	if (facts->machine != want->own->machine || b == want->program->layout->blob)
		return false;
	if (want->own->build_id
		    ? !facts->build_id || !build_id_equal(facts->build_id, want->own->build_id)
		    : !want->own->debug_link || crc_of(blobs, b) != want->own->debug_crc)
		return false;
	return take_parts(want->program, b);
}

/* A debug link is looked for beside the file that was found, wherever that is. */
static bool try_beside(struct debug_search *want, const struct blob *file)
{
	static const char *const folders[] = { "", ".debug/" };
	bool done = false;

	if (!want->own->debug_link || !blob_is_on_host(file))
		return false;
	for (unsigned i = 0; i < COUNT_OF(folders) && !done; i++) {
		char *path = xasprintf("%.*s%s%s", path_folder_len(file->name), file->name,
				       folders[i], want->own->debug_link);
		struct blob *b = blob_on_host(&want->program->set->finder.blobs, path);

		done = b && offer_debug_file(want, b, CLUE_NAME);
		free(path);
	}
	return done;
}

/* Android and Fedora keep the symbols that they strip in a compressed ELF file inside the file. */
static struct blob *mini_debug_info(struct blobs *blobs, const struct blob *b)
{
	struct elf_file file = elf_file_open(blobs, b);
	struct elf_section s;
	bool found = file.elf && elf_section_named(file.elf, ".gnu_debugdata", &s);

	elf_file_close(&file);
	return found ? blob_decompress(blobs, b, s.header.sh_offset, s.header.sh_size) : NULL;
}

void program_fetch_debug_file(struct program *p)
{
	struct finder *f = &p->set->finder;

	if (p->has_asked_server || !p->layout->blob)
		return;
	p->has_asked_server = true;
	struct debug_search want = { p, elf_facts(&f->blobs, p->layout->blob) };
	struct blob *b = debuginfod_fetch(f, "debuginfo", want.own->build_id, NULL);

	if (b)
		offer_debug_file(&want, b, CLUE_PATH);
}

void program_find_debug_files(struct program *p)
{
	struct finder *f = &p->set->finder;
	struct blob *file = p->layout->blob, *mini;
	const struct image *image = p->image.from_kcore ? &p->beside_kcore : &p->image;

	if (p->has_debug_files)
		return;
	p->has_debug_files = true;
	if (!file || (p->image.from_kcore && p->layout == &p->image.code) || take_parts(p, file))
		return;
	struct debug_search want = { p, elf_facts(&f->blobs, file) };
	struct arena arena = { 0 };

	if (!want.own->is_elf || try_beside(&want, file))
		return;
	struct search s = paths_to_search(f, image, true, &arena);

	s.build_id = want.own->build_id;
	s.offer = offer_debug_file;
	s.arg = &want;
	if (want.own->build_id || want.own->debug_link)
		search_run(f, &s);
	arena_free(&arena);
	if (!p->symbol_file)
		program_fetch_debug_file(p);
	if (!p->symbol_file && (mini = mini_debug_info(&f->blobs, file)))
		take_parts(p, mini);
}

struct shared_search {
	struct blobs *blobs;
	const char *build_id;
	struct blob *found;
};

static bool offer_shared(void *arg, struct blob *b, enum search_clue clue)
{
	struct shared_search *want = arg;
	const char *id = elf_facts(want->blobs, b)->build_id;

	(void)clue;
	want->found = id && build_id_equal(id, want->build_id) ? b : NULL;
	return want->found;
}

struct blob *program_find_shared_dwarf(struct program *p, const char *path, const char *build_id)
{
	struct finder *f = &p->set->finder;
	struct shared_search want = { &f->blobs, build_id, NULL };
	const char *from = p->dwarf_file->name;
	char *beside = xasprintf("%.*s%s", path_folder_len(from), from, path);
	const struct search s = {
		.build_id = build_id,
		.paths = (const char *const[]){ path, NULL },
		.cached = (const char *const[]){ ".debug", NULL },
		.served_as = "debuginfo",
		.hint = *path != '/' && blob_is_on_host(p->dwarf_file) ? beside : NULL,
		.root = search_root_of(f, p->image.hint, p->image.dso),
		.offer = offer_shared,
		.arg = &want,
	};

	search_run(f, &s);
	free(beside);
	return want.found;
}

static bool offer_split(void *arg, struct blob *b, enum search_clue clue)
{
	struct shared_search *want = arg;

	(void)clue;
	want->found = elf_facts(want->blobs, b)->is_elf ? b : NULL;
	return want->found;
}

struct blob *program_find_split_dwarf(struct program *p, const char *dwo)
{
	struct finder *f = &p->set->finder;
	struct shared_search want = { &f->blobs, NULL, NULL };
	const struct blob *binary = p->layout->blob;
	char *path = dwo ? xstrdup(dwo) : xasprintf("%s.dwp", p->image.dso);
	char *beside = dwo ? xasprintf("%.*s%s", path_folder_len(binary->name), binary->name,
				       path_base(dwo))
			   : xasprintf("%s.dwp", binary->name);
	const struct search s = { .paths = (const char *const[]){ path, NULL },
				  .cached = (const char *const[]){ "", NULL },
				  .root = search_root_of(f, p->image.hint, p->image.dso),
				  .offer = offer_split,
				  .arg = &want };

	/* A binary from an archive is not trusted to choose which of this host's files is read. */
	if (!search_run(f, &s) && blob_is_on_host(binary) &&
	    !(want.found = blob_on_host(&f->blobs, beside)) && dwo)
		want.found = blob_on_host(&f->blobs, dwo);
	free(beside);
	free(path);
	return want.found;
}
