/* Intel HEX and S-record files. They become ELF files, so that nothing else need know of them. */
#ifndef IMAGE_SEARCH_HEX_FILE_H
#define IMAGE_SEARCH_HEX_FILE_H
#include "files/blob.h"

/* The blob itself if it is neither. NULL if it is one, but damaged. */
struct blob *hex_file_as_elf(struct blobs *set, struct blob *b, struct error *err);

/* The same for text in memory, which must be one of the two. */
int hex_file_convert(const char *text, struct buf *elf, struct error *err);
#endif
