/* Distinct stacks with a count each, as a tree of names. */
#ifndef EXPORT_STACK_TREE_INTERNAL_H
#define EXPORT_STACK_TREE_INTERNAL_H
#include "base/buf.h"
#include "base/hash.h"
#include "base/hash_map.h"

/* Node 0 is the root, so 0 also stands for no child and no sibling. */
struct stack_tree_node {
	uint32_t name, parent, child, sibling;
	uint64_t count;
};

struct stack_tree {
	VEC(struct stack_tree_node) nodes;
	struct keyset names;

	/* A node's first few children are found in its list. This maps a parent and name to the
	 * rest. */
	HASH_MAP(uint32_t) crowded;
};

void stack_tree_init(struct stack_tree *t);
void stack_tree_free(struct stack_tree *t);

/* The number of a name, once all that could break a folded line is replaced in it. */
uint32_t stack_tree_name(struct stack_tree *t, const char *name, size_t len);
/* Adds the child if it is new. */
uint32_t stack_tree_child(struct stack_tree *t, uint32_t parent, uint32_t name);

/* Visits each node with a count, in the order of names. `stack` has its names joined by ';'. */
void stack_tree_each(const struct stack_tree *t,
		     void (*visit)(void *arg, const char *stack, size_t len, uint64_t count),
		     void *arg);
#endif
