#include "image/search/hex_file.h"

#include <ctype.h>
#include <elf.h>

enum { TEXT_BYTES_MAX = 256 << 20, RECORD_BYTES_MAX = 260, SEGMENTS_MAX = 4096 };
enum { HEX_DATA, HEX_END, HEX_SEGMENT, HEX_START_SEGMENT, HEX_LINEAR, HEX_START_LINEAR };

#define SPACES " \t\r\n\x1a"
#define DIGITS "0123456789abcdefABCDEF"

/* The bytes of one record, which lie in `data` from `at` on. */
struct piece {
	uint32_t address, at, len;
};

struct reading {
	VEC(struct piece) pieces;
	struct buf data;
	uint32_t base;
};

static const char *skip_blanks(const char *text)
{
	text += starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
	return text + strspn(text, SPACES);
}

static size_t mark_length(const char *line)
{
	return *line == ':'								 ? 1
	       : toupper((unsigned char)*line) == 'S' && isdigit((unsigned char)line[1]) ? 2
											 : 0;
}

static uint32_t big_endian(const uint8_t *bytes, size_t len)
{
	uint32_t number = 0;

	while (len--)
		number = number << 8 | *bytes++;
	return number;
}

static const char *add_piece(struct reading *r, uint32_t address, const uint8_t *bytes, size_t len)
{
	if (len && len - 1 > UINT32_MAX - address)
		return "its bytes lie past 4 GiB";
	if (len)
		VEC_PUSH(&r->pieces,
			 ((struct piece){ address, (uint32_t)r->data.len, (uint32_t)len }));
	buf_add(&r->data, bytes, len);
	return NULL;
}

/* These return what is wrong with a record, or NULL. Its checksum is right. */

static const char *take_intel(struct reading *r, const uint8_t *bytes, size_t len)
{
	if (len < 5 || bytes[0] != len - 5)
		return "its length is wrong";
	if (bytes[3] == HEX_DATA)
		return add_piece(r, r->base + big_endian(bytes + 1, 2), bytes + 4, bytes[0]);
	if ((bytes[3] == HEX_SEGMENT || bytes[3] == HEX_LINEAR) && bytes[0] == 2)
		r->base = big_endian(bytes + 4, 2) << (bytes[3] == HEX_LINEAR ? 16 : 4);
	else if (bytes[3] == HEX_END)
		r->base = 0; /* Another file may be joined to it. */
	else if (bytes[3] != HEX_START_SEGMENT && bytes[3] != HEX_START_LINEAR)
		return "its type is not known";
	return NULL;
}

static const char *take_motorola(struct reading *r, int type, const uint8_t *bytes, size_t len)
{
	size_t address_len = (size_t)type + 1;
	bool has_data = type >= 1 && type <= 3;

	if (bytes[0] != len - 1 || (has_data && len < address_len + 2))
		return "its length is wrong";
	return has_data ? add_piece(r, big_endian(bytes + 1, address_len), bytes + 1 + address_len,
				    len - address_len - 2)
			: NULL;
}

static const char *take_line(struct reading *r, const char *line, size_t len)
{
	size_t mark = mark_length(line), count = (len - mark) / 2;
	uint8_t bytes[RECORD_BYTES_MAX], sum = 0;

	if (!mark || !count || count > sizeof(bytes) || strspn(line + mark, DIGITS) != 2 * count ||
	    (len - mark) % 2)
		return "it is no record";
	for (size_t i = 0; i < count; i++)
		sum += bytes[i] = (uint8_t)strtoul(
			(const char[]){ line[mark + 2 * i], line[mark + 2 * i + 1], 0 }, NULL, 16);
	if (sum != (*line == ':' ? 0 : 0xff))
		return "its checksum is wrong";
	return *line == ':' ? take_intel(r, bytes, count)
			    : take_motorola(r, line[1] - '0', bytes, count);
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct piece *)a)->address, ((const struct piece *)b)->address);
}

/* Records that touch become one segment. A record may repeat bytes, but not change them. */
static int write_elf(struct reading *r, struct buf *elf, struct error *err)
{
	Elf32_Ehdr header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32,
					   ELFDATA2LSB, EV_CURRENT },
			      .e_type = ET_EXEC,
			      .e_machine = EM_ARM,
			      .e_version = EV_CURRENT,
			      .e_ehsize = sizeof(header),
			      .e_phentsize = sizeof(Elf32_Phdr) };
	VEC(Elf32_Phdr) segments = { 0 };
	uint64_t end = 0;
	int status = r->pieces.len ? 0 : error_set(err, "it holds no data");

	buf_add(elf, &header, sizeof(header));
	VEC_SORT(&r->pieces, by_address);
	for (const struct piece *p = r->pieces.at; !status && p < r->pieces.at + r->pieces.len;
	     p++) {
		if (!segments.len || p->address > end) {
			VEC_PUSH(&segments,
				 ((Elf32_Phdr){ PT_LOAD, (uint32_t)elf->len, p->address, p->address,
						.p_flags = PF_R | PF_X, .p_align = 1 }));
			end = p->address;
		}
		size_t known = MIN(end - p->address, p->len);
		Elf32_Phdr *last = &segments.at[segments.len - 1];

		if (memcmp(elf->at + elf->len - (end - p->address), r->data.at + p->at, known) != 0)
			status = error_set(err, "two records give different bytes near 0x%x",
					   p->address);
		buf_add(elf, r->data.at + p->at + known, p->len - known);
		end += p->len - known;
		last->p_filesz = last->p_memsz = (uint32_t)(end - last->p_vaddr);
	}
	if (!status && segments.len > SEGMENTS_MAX)
		status = error_set(err, "its data is in more than %d stretches", SEGMENTS_MAX);
	buf_add(elf, "\0\0\0", -elf->len % 4);
	header.e_phoff = (uint32_t)elf->len;
	header.e_phnum = (uint16_t)segments.len;
	memcpy(elf->at, &header, sizeof(header));
	buf_add(elf, segments.at, segments.len * sizeof(*segments.at));
	VEC_FREE(&segments);
	return status;
}

int hex_file_convert(const char *text, struct buf *elf, struct error *err)
{
	struct reading r = { 0 };
	const char *fault = NULL, *line = skip_blanks(text);
	size_t number = 1;

	for (size_t len; *line && !(fault = take_line(&r, line, len = strcspn(line, SPACES)));)
		line = skip_blanks(line + len);
	for (const char *c = text; fault && c < line; c++)
		number += *c == '\n' || (*c == '\r' && c[1] != '\n');
	int status =
		fault ? error_set(err, "line %zu: %s", number, fault) : write_elf(&r, elf, err);

	VEC_FREE(&r.pieces);
	buf_free(&r.data);
	return status;
}

struct blob *hex_file_as_elf(struct blobs *set, struct blob *b, struct error *err)
{
	char start[32] = { 0 };

	blob_read(set, b, 0, start, sizeof(start) - 1);
	const char *line = skip_blanks(start);

	if (!mark_length(line) || strspn(line + mark_length(line), DIGITS) < 8)
		return b;
	char *text = blob_text(set, b, TEXT_BYTES_MAX);
	struct buf elf = { 0 };
	struct blob *made = NULL;

	if (!text)
		error_set(err, "a HEX or S-record file may have at most 256 MiB");
	else if (!hex_file_convert(text, &elf, err))
		made = blob_start(set, b->name, b->image, err);
	if (made && blob_append(set, elf.at, elf.len, err))
		made = NULL;
	if (made)
		blob_finish(set);
	buf_free(&elf);
	free(text);
	return made;
}
