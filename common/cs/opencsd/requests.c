/* The child's side: what it asks of the parent, which is to take its notes and give it code. */
#include "cs/opencsd/child_internal.h"

#include <unistd.h>

void child_ask(struct child *c, int request)
{
	c->shared->request = request;
	if (!opencsd_link_exchange(c->link))
		_exit(0);
}

struct opencsd_note *child_note(struct child *c, enum opencsd_note_kind kind)
{
	struct opencsd_shared *s = c->shared;

	if (s->note_count == OPENCSD_NOTES_MAX)
		child_ask(c, CHILD_NEEDS_VIEW);
	s->notes[s->note_count] = (struct opencsd_note){ .kind = kind, .position = s->position };
	return &s->notes[s->note_count++];
}

static const struct child_page *load_page(struct child *c, uint64_t address)
{
	struct opencsd_shared *s = c->shared;
	struct child_page *page = &c->pages[address / OPENCSD_CODE_BYTES % CHILD_PAGES];

	if (page->generation == s->generation && address - page->address < page->len)
		return page;
	s->code_address = address;
	child_ask(c, CHILD_NEEDS_CODE);
	*page = (struct child_page){ .address = s->code_address,
				     .generation = s->generation,
				     .len = s->code_len };
	memcpy(page->bytes, s->code, s->code_len);
	return address - page->address < page->len ? page : NULL;
}

static uint32_t serve_code(const void *context, const ocsd_vaddr_t address,
			   const ocsd_mem_space_acc_t space, const uint32_t wanted, uint8_t *to)
{
	struct child *c = (struct child *)context;
	uint32_t done = 0;

	(void)space;
	/* Only a lack of code stops OpenCSD's walk through data, so cut a long walk short. */
	c->walk_bytes = c->walk_next - address <= 2 ? c->walk_bytes : 0;
	if (c->walk_bytes > 4 * WALK_MAX + OPENCSD_CODE_BYTES)
		return 0;
	/* The next page is fetched only for an instruction that lies across the edge. */
	for (const struct child_page *page;
	     done < MIN(wanted, 4) && (page = load_page(c, address + done));) {
		uint32_t skip = (uint32_t)(address + done - page->address),
			 step = MIN(wanted - done, page->len - skip);

		memcpy(to + done, page->bytes + skip, step);
		done += step;
	}
	for (uint32_t i = 0; c->watch.a64 && i + 4 <= done; i += 4) {
		uint32_t opcode = insn_a64_for_opencsd(load32(to + i));

		memcpy(to + i, &opcode, sizeof(opcode));
	}
	c->walk_next = address + done;
	c->walk_bytes += done;
	return done;
}

bool child_attach_code(struct child *c)
{
	c->generation = c->shared->generation;
	return !ocsd_dt_add_callback_mem_acc(c->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, serve_code,
					     c);
}

void child_check_view(struct child *c)
{
	child_ask(c, CHILD_NEEDS_VIEW);
	if (c->generation == c->shared->generation || c->shared->packets ||
	    c->unit->protocol == PROTOCOL_STM)
		return;
	/* OpenCSD caches code by address alone, and drops that only with its accessor. */
	ocsd_dt_remove_mem_acc(c->tree, 0, OCSD_MEM_SPACE_ANY);
	child_attach_code(c);
}
