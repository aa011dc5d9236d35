/*
 * The weight that ran under each distinct stack, as a tree of names. It is a sink for the replay.
 * Names are numbers that its owner gives out.
 */
#ifndef ANALYSIS_CALLS_STACK_TREE_H
#define ANALYSIS_CALLS_STACK_TREE_H
#include "analysis/calls/calls.h"

#define STACK_TREE_NO_NAME UINT32_MAX

/* Node 0 is the root, so 0 also stands for no child and no sibling. A parent precedes its child. */
struct stack_node {
	uint32_t name, parent, child, sibling;
	uint64_t count; /* what ran with just this stack */
};

struct stack_tree {
	struct call_sink sink; /* its `close` is left to the owner */
	/* Asked once for each scope of a capture. */
	uint32_t (*name_scope)(struct stack_tree *tree, const struct call_scope *scope);
	/* The name that the thread's stacks start with, or STACK_TREE_NO_NAME. */
	uint32_t (*name_thread)(struct stack_tree *tree, const struct call_thread *t);
	VEC(struct stack_node) nodes;

	/* The rest is private. */
	HASH_MAP(uint32_t) crowded;
	VEC(uint32_t) path;
	struct call_scope *const *scopes;
	struct stack_position *positions; /* of each thread, in the current capture's memory */
	uint32_t *scope_names;		  /* likewise: each plus 1, or 0 until needed */
};

/* Set the two functions, and zero the rest, before this. */
void stack_tree_init(struct stack_tree *tree);
/* Adds the child if it is new. */
uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t name);
void stack_tree_free(struct stack_tree *tree);
#endif
