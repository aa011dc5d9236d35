/* The reader of Intel HEX and S-record files on any text. What it makes must be an ELF file. */
#include "image/search/hex_file.h"

#include <elf.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xmemdup(data, size);
	struct buf elf = { 0 };
	struct error err;
	Elf32_Ehdr header;

	if (!hex_file_convert(text, &elf, &err)) {
		memcpy(&header, elf.at, sizeof(header));
		if (!header.e_phnum ||
		    header.e_phoff + header.e_phnum * sizeof(Elf32_Phdr) != elf.len)
			abort();
	}
	buf_free(&elf);
	free(text);
	return 0;
}
