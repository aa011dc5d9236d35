#include "analysis/messages.h"

#include "base/hash.h"

/* A longer line is cut. With more channels, all lines are, so that memory stays bounded. */
enum { LINE_BYTES_MAX = 4096, CHANNELS_MAX = 4096 };

struct channel {
	struct message line;
	bool is_open, after_return;
};

struct messages {
	void (*take)(void *arg, const struct message *m);
	void *arg;
	struct keyset strings, keys;
	VEC(struct channel) channels;
};

char *message_channel_name(const struct message *m)
{
	if (m->master == UNKNOWN)
		return xasprintf("channel %" PRIu64, m->channel);
	return xasprintf("master %" PRIu64 " channel %" PRIu64, m->master, m->channel);
}

size_t message_bytes(struct table *flow, uint32_t row, uint8_t bytes[8])
{
	struct value value = table_get(flow, "value", row);

	if (value.kind != VALUE_UINT || table_get_uint(flow, "channel", row) == UNKNOWN ||
	    !value_is(table_get(flow, "kind", row), "stimulus"))
		return 0;
	memcpy(bytes, &value.u, 8);
	return MIN(MAX(table_get_uint(flow, "size", row) / 8, 1), 8);
}

struct messages *messages_new(void (*take)(void *arg, const struct message *m), void *arg)
{
	struct messages *all = xmalloc(sizeof(*all));

	*all = (struct messages){ take, .arg = arg };
	return all;
}

static void end_line(struct messages *all, struct channel *c, bool is_whole)
{
	c->line.is_whole = is_whole;
	if (c->is_open)
		all->take(all->arg, &c->line);
	c->is_open = false;
	c->line.text.len = 0;
}

void messages_flush(struct messages *all)
{
	VEC_EACH(c, &all->channels)
		end_line(all, c, false);
}

static void forget_channels(struct messages *all)
{
	messages_flush(all);
	VEC_EACH(c, &all->channels)
		buf_free(&c->line.text);
	VEC_FREE(&all->channels);
	keyset_free(&all->keys);
}

static struct channel *channel_of(struct messages *all, struct table *t, uint32_t row)
{
	const struct message m = { keyset_intern(&all->strings,
						 table_get_string(t, "capture", row)),
				   table_get_uint(t, "id", row), table_get_uint(t, "master", row),
				   .channel = table_get_uint(t, "channel", row) };
	const uint64_t key[] = { (uintptr_t)m.capture, m.id, m.master, m.channel };

	if (all->channels.len == CHANNELS_MAX)
		forget_channels(all);
	uint32_t number = keyset_add(&all->keys, key, sizeof(key), NULL);

	if (number == all->channels.len)
		VEC_PUSH(&all->channels, ((struct channel){ .line = m }));
	return &all->channels.at[number];
}

/* Firmware ends its lines with LF, CR LF, LF CR or CR. */
void messages_add(struct messages *all, struct table *flow, uint32_t row)
{
	uint8_t bytes[8];
	size_t len = message_bytes(flow, row, bytes);
	struct channel *c = len ? channel_of(all, flow, row) : NULL;

	if (!len && value_is(table_get(flow, "kind", row), "gap"))
		VEC_EACH(each, &all->channels)
			if (each->line.id == table_get_uint(flow, "id", row))
				end_line(all, each, false);
	for (const uint8_t *byte = bytes; byte < bytes + len; byte++) {
		bool is_half_of_end =
			(*byte == '\n' && c->after_return) || (*byte == '\r' && !c->is_open);

		if (*byte)
			c->after_return = *byte == '\r' && c->is_open;
		if (!*byte || is_half_of_end)
			continue;
		if (!c->is_open) {
			c->is_open = true;
			c->line.time = table_get_uint(flow, "time", row);
			c->line.ts = table_get_uint(flow, "ts", row);
		}
		if (*byte == '\n' || *byte == '\r')
			end_line(all, c, true);
		else
			buf_putc(&c->line.text, (char)*byte);
		if (c->line.text.len == LINE_BYTES_MAX)
			end_line(all, c, false);
	}
}

void messages_free(struct messages *all)
{
	forget_channels(all);
	keyset_free(&all->strings);
	free(all);
}
