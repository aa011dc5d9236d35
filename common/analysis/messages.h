/* Joins the writes of ITM and STM into lines of text, for each channel of each master. */
#ifndef ANALYSIS_MESSAGES_H
#define ANALYSIS_MESSAGES_H
#include "table/table.h"

/* Numbers are UNKNOWN where the rows lack them. */
struct message {
	const char *capture; /* or NULL */
	uint64_t id, master, channel;
	uint64_t time, ts; /* of its first byte */
	struct buf text;   /* without the line's end, and without zeros */
	bool is_whole;	   /* a line end followed it */
};

/* Such as "channel 3", or "master 1 channel 3". The caller frees it. */
char *message_channel_name(const struct message *m);

/* The bytes that the row's write holds. Returns how many: 0 if it is no write. */
size_t message_bytes(struct table *flow, uint32_t row, uint8_t bytes[8]);

struct messages *messages_new(void (*take)(void *arg, const struct message *m), void *arg);
/* Any flow row will do. A gap ends the lines of its source. */
void messages_add(struct messages *all, struct table *flow, uint32_t row);
/* Hands on the lines that have not ended. */
void messages_flush(struct messages *all);
void messages_free(struct messages *all);
#endif
