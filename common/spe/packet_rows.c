/* The `packet` rows of spe-decode --packets: the bytes as perf's dump splits them. */
#include "spe/internal.h"

enum { PAD_RUN_MAX = 16 }; /* also more than any packet */

static struct spe_packet next_packet(struct cursor *c)
{
	const uint8_t *start = c->at;
	struct spe_packet p = spe_packet_next(c);

	if (p.kind == SPE_CUT)
		cursor_take(c, 1);
	if (p.kind == SPE_PAD || p.kind == SPE_ALIGN)
		while (c->left && !*c->at && c->at - start < PAD_RUN_MAX)
			cursor_take(c, 1);
	return p;
}

static const char *error_of(const struct spe_packet *p)
{
	if (p->kind == SPE_BAD)
		return "no packet has this header";
	return p->kind == SPE_CUT ? "the data ends inside this packet" : NULL;
}

/* Takes packets until no more than `keep` bytes are left. */
static void write_packets(struct spe_decoder *d, const struct fragment *f,
			  const struct spe_core *core, struct cursor *c, uint64_t offset,
			  size_t keep)
{
	struct buf text = { 0 };

	while (c->left > keep) {
		const uint8_t *start = c->at;
		struct spe_packet p = next_packet(c);
		size_t len = (size_t)(c->at - start);

		text.len = 0;
		spe_packet_text(&text, &p, core);
		writer_row(d->out, "packet");
		writer_set(d->out, "capture", value_string(d->info->name));
		writer_set(d->out, "cpu", value_id(f->cpu));
		writer_set(d->out, "offset", value_uint(offset));
		writer_set(d->out, "bytes", value_bin(start, len));
		writer_set(d->out, "name", value_string(spe_packet_name(&p)));
		writer_set(d->out, "text", value_text(text.at, text.len));
		writer_set(d->out, "error", value_string(error_of(&p)));
		occurrences_add(&d->bad_packets, p.kind == SPE_BAD, offset);
		d->packets += !error_of(&p);
		offset += len;
	}
	buf_free(&text);
}

int spe_list_packets(struct spe_decoder *d, const struct fragment *f, const struct spe_core *core,
		     struct error *err)
{
	for (uint64_t from = 0; from < f->size;) {
		size_t len = MIN(f->size - from, d->scratch.byte_room);
		struct cursor c = cursor_over(d->scratch.bytes, len);

		if (fragment_read(f, from, d->scratch.bytes, len, err) ||
		    writer_status(d->out, err))
			return -1;
		write_packets(d, f, core, &c, f->offset + from,
			      from + len < f->size ? PAD_RUN_MAX : 0);
		from += len - c.left;
	}
	return 0;
}
