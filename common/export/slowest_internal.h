/* What slowest.c finds, and slowest_text.c shows. */
#ifndef EXPORT_SLOWEST_INTERNAL_H
#define EXPORT_SLOWEST_INTERNAL_H
#include "export/stack_formats.h"
#include "export/words.h"

/* All that ran in a call under one stack. Node 0 is the call, so 0 also stands for none. */
struct call_node {
	const struct call_scope *scope;
	uint32_t parent, child, sibling;
	uint64_t calls, duration;
	uint64_t began; /* while it is open */
};

struct chosen_call {
	uint64_t number; /* among the function's calls, in the order of entry */
	uint64_t duration;
	struct call_thread entry, exit;
	bool is_whole; /* both its call and its end were seen */
	backtrace stack;
	VEC(struct call_node) tree;
	uint32_t node, depth; /* while it is open: where it is, and how far below the call */
};

struct slowest_calls {
	struct call_capture capture;
	const char *function;
	uint64_t calls, whole_calls;
	VEC(struct chosen_call) longest; /* in falling order */
	struct chosen_call median;	 /* of the whole calls, if there are any */
};

void slowest_write_text(const struct slowest_calls *found, const struct stack_export *to);
#endif
