/* The code that one process saw at one time. Each worker has its own, so it takes no locks. */
#ifndef CS_FLOW_CODE_VIEW_H
#define CS_FLOW_CODE_VIEW_H
#include "image/machine/machine.h"

/* Addresses, inclusive, in one mapping or one hole. It means the same in any view. */
struct code_region {
	uint64_t first, last, off;
	const struct machine_binary *binary;
	const char *problem;
};

enum { CODE_VIEW_RECENT = 32, CODE_VIEW_REGIONS_MAX = 32768 };

struct code_view {
	struct machine *machine;
	int32_t pid, cpu, space;
	uint64_t time;
	uint64_t from, until; /* the times for which all answers so far hold */
	uint64_t generation;  /* changes when they may hold no longer */

	/* The regions that were last asked about, the newest first. */
	struct code_view_span {
		uint64_t first, last;
		uint16_t region;
	} recent[CODE_VIEW_RECENT];
	unsigned recent_count;

	struct keyset regions; /* number 0 is no region */
	struct code_view_page *pages;
};

void code_view_init(struct code_view *v);
/* Empties the view, and points it at a machine. Region numbers start again. */
void code_view_reset(struct code_view *v, struct machine *machine);
void code_view_free(struct code_view *v);

/* Drops what is known about addresses, for the machine may have learnt more. */
void code_view_forget(struct code_view *v);
/* Moves the view to a process and a time. It keeps what it knows if that still holds. */
void code_view_look(struct code_view *v, int32_t pid, int32_t cpu, int32_t space, uint64_t time);

/* Numbers a region. */
uint16_t code_view_number(struct code_view *v, const struct code_region *region);
/* The number of the region at an address if that needs no question to the machine, and else 0. */
uint16_t code_view_known(const struct code_view *v, uint64_t address);
/* The slow path of code_view_find. */
uint16_t code_view_search(struct code_view *v, uint64_t address);

/* The number of the region at an address. */
static inline uint16_t code_view_find(struct code_view *v, uint64_t address)
{
	if (LIKELY(address >= v->recent[0].first && address <= v->recent[0].last))
		return v->recent[0].region;
	return code_view_search(v, address);
}

static inline const struct code_region *code_view_region(const struct code_view *v, uint16_t number)
{
	return keyset_key(&v->regions, number);
}

/* Copies code, across adjacent regions. Returns how much there was. */
size_t code_view_read(struct code_view *v, uint64_t address, void *to, size_t len);
#endif
