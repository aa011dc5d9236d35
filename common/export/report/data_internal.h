/* The JSON that the page's script reads. Commas are put in unasked. */
#ifndef EXPORT_REPORT_DATA_INTERNAL_H
#define EXPORT_REPORT_DATA_INTERNAL_H
#include "base/hash.h"
#include "table/table.h"

struct page_data {
	struct buf json;
	struct buf scratch;
	/* Every function that some part knows, and of those the ones that the JSON has named. */
	struct keyset functions;
	VEC(uint32_t) places; /* of each in `named`, plus 1 */
	VEC(uint32_t) named;
};

void data_free(struct page_data *d);

/* `key` is NULL for an item of an array. The bracket is '[' or '{'. */
void data_open(struct page_data *d, const char *key, char bracket);
void data_close(struct page_data *d, char bracket);
/* Both write null for what is not known. Text is made printable, and shortened if it is long. */
void data_number(struct page_data *d, const char *key, uint64_t n);
void data_text(struct page_data *d, const char *key, const char *text);
/* The same for a line of source, or of a console. */
void data_line(struct page_data *d, const char *key, const char *text, size_t len);
/* A text of the user's that must stay whole, such as a part of a command. */
void data_whole_text(struct page_data *d, const char *key, const char *text);
void data_flag(struct page_data *d, const char *key, bool flag);
/* A list or a map is written as null. */
void data_value(struct page_data *d, const char *key, struct value v, enum json_spelling spelling);
/* A value that is JSON already. */
void data_json(struct page_data *d, const char *key, const struct buf *json);

/* Numbers a function, or any other label. `dso` may be NULL. It costs the page nothing. */
uint32_t data_function(struct page_data *d, const char *name, const char *dso);
/* Writes its place in the list of names, and so has that list hold it. */
void data_name(struct page_data *d, const char *key, uint32_t function);
/* Writes that list. Call it last. */
void data_write_names(struct page_data *d, size_t room);

/*
 * Has `write` write up to `limit` of some things. While that takes more than `room` bytes, it is
 * undone and asked again with a lower limit. This is what bounds the size of the page.
 */
void data_fit(struct page_data *d, size_t room, size_t limit,
	      void (*write)(void *arg, size_t limit), void *arg);
#endif
