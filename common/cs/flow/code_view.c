#include "cs/flow/code_view.h"

enum { PAGE_BYTES = 4096, PAGE_COUNT = 512 };

struct code_view_page {
	const struct machine_binary *binary;
	uint64_t number;
	size_t len;
	uint8_t bytes[PAGE_BYTES];
};

void code_view_forget(struct code_view *v)
{
	v->recent_count = 0;
	v->recent[0] = (struct code_view_span){ .first = 1, .last = 0 };
	v->from = 0;
	v->until = UINT64_MAX;
	v->generation++;
}

void code_view_init(struct code_view *v)
{
	*v = (struct code_view){ .pages = xcalloc(PAGE_COUNT, sizeof(*v->pages)) };
}

void code_view_reset(struct code_view *v, struct machine *machine)
{
	/* Only pages that were used are touched, so that the others take no memory. */
	for (struct code_view_page *page = v->pages; page < v->pages + PAGE_COUNT; page++)
		if (page->binary)
			page->binary = NULL;
	v->machine = machine;
	keyset_clear(&v->regions);
	code_view_number(v, &(struct code_region){ 0 });
	code_view_forget(v);
}

void code_view_free(struct code_view *v)
{
	free(v->pages);
	keyset_free(&v->regions);
}

void code_view_look(struct code_view *v, int32_t pid, int32_t cpu, int32_t space, uint64_t time)
{
	if (pid != v->pid || cpu != v->cpu || space != v->space ||
	    (time != v->time && (time < v->from || time > v->until)))
		code_view_forget(v);
	v->pid = pid;
	v->cpu = cpu;
	v->space = space;
	v->time = time;
}

uint16_t code_view_number(struct code_view *v, const struct code_region *region)
{
	return (uint16_t)keyset_add(&v->regions, region, sizeof(*region), NULL);
}

static struct code_view_span locate(struct code_view *v, uint64_t address)
{
	struct machine_location l =
		machine_locate_in(v->machine, v->pid, v->cpu, v->space, address, v->time);
	const struct code_region region = { l.first, l.last, l.off, l.binary, l.problem };

	v->from = MAX(v->from, l.from);
	v->until = MIN(v->until, l.until);
	return (struct code_view_span){ l.first, l.last, code_view_number(v, &region) };
}

static unsigned place_of(const struct code_view *v, uint64_t address)
{
	unsigned place = 0;

	while (place < v->recent_count &&
	       (address < v->recent[place].first || address > v->recent[place].last))
		place++;
	return place;
}

uint16_t code_view_known(const struct code_view *v, uint64_t address)
{
	unsigned place = place_of(v, address);

	return place < v->recent_count ? v->recent[place].region : 0;
}

uint16_t code_view_search(struct code_view *v, uint64_t address)
{
	unsigned place = place_of(v, address);
	struct code_view_span found =
		place < v->recent_count ? v->recent[place] : locate(v, address);

	if (place == v->recent_count && place < CODE_VIEW_RECENT)
		v->recent_count++;
	memmove(v->recent + 1, v->recent, MIN(place, CODE_VIEW_RECENT - 1) * sizeof(*v->recent));
	v->recent[0] = found;
	return found.region;
}

static const struct code_view_page *load_page(struct code_view *v,
					      const struct machine_binary *binary, uint64_t number)
{
	struct code_view_page *page = &v->pages[(number + hash_mix(binary->number)) % PAGE_COUNT];

	if (page->binary != binary || page->number != number) {
		page->binary = binary;
		page->number = number;
		page->len = machine_read(v->machine, binary, number * PAGE_BYTES, page->bytes,
					 PAGE_BYTES);
	}
	return page;
}

size_t code_view_read(struct code_view *v, uint64_t address, void *to, size_t len)
{
	size_t done = 0;

	/* The last byte of the address space is left out, so that no range's end wraps to 0. */
	len = MIN(len, UINT64_MAX - address);
	while (done < len) {
		const struct code_region *r =
			code_view_region(v, code_view_find(v, address + done));

		if (!r->binary || r->problem)
			break;
		uint64_t off = r->off + (address + done - r->first);
		const struct code_view_page *page = load_page(v, r->binary, off / PAGE_BYTES);
		size_t skip = off % PAGE_BYTES;

		if (skip >= page->len)
			break;
		size_t step =
			MIN(MIN(len - done, page->len - skip) - 1, r->last - (address + done)) + 1;

		memcpy((char *)to + done, page->bytes + skip, step);
		done += step;
	}
	return done;
}
