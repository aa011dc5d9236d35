/*
 * Parked stacks lie in a tree of return addresses, top frame first, with a root for each process.
 * A stack starts at the root, and sinks a level only when a search passes the node that it is in.
 * So a switch costs as much as the returns that follow it, however many stacks wait.
 *
 *	root -- yield -- wait -+- read_block	[7 readers]
 *			       +- write_block	[3 writers]
 *
 * A search for "yield, wait, write_block" takes one of the writers. One that ends at `wait` cannot
 * tell which it took, nor therefore which are left. All ten then become one group, whose chain
 * forks below `wait`.
 */
#include "analysis/calls/parked_internal.h"

struct member {
	struct waiting_stack stack;
	struct member *next;
};

/* Stacks that cannot be told apart, the one that has waited longest first. */
struct group {
	uint32_t chain;
	uint32_t rest; /* of the chain, below the addresses that lead to the group's node */
	bool is_mixed; /* a member may stand for another stack that was parked */
	struct member *first, *last;
	struct group *next;
};

struct node {
	struct group *sinking, *last_sinking; /* they have a child to go to */
	struct group *settled;		      /* their `rest` forks or ends */
	uint32_t child, sibling;	      /* the list of children that may hold groups */
	bool is_listed;
};

/* A group that agrees with the returns. */
struct candidate {
	struct group *group;
	uint32_t node, level;
};

struct parked {
	struct chains *chains;
	struct keyset edges;
	VEC(struct node) nodes;
	VEC(struct candidate) best;
	VEC(uint32_t) todo;
};

struct parked *parked_new(struct chains *chains)
{
	struct parked *p = xcalloc(1, sizeof(*p));

	p->chains = chains;
	return p;
}

/* A root has no parent, and a process ID for an address. */
static uint32_t node_for(struct parked *p, uint32_t parent, uint64_t address)
{
	const uint64_t edge[] = { parent, address };
	uint32_t node = keyset_add(&p->edges, edge, sizeof(edge), NULL);

	if (node == p->nodes.len)
		VEC_PUSH(&p->nodes, (struct node){ .child = KEYSET_NONE });
	return node;
}

static uint32_t root_of(struct parked *p, int32_t pid)
{
	return node_for(p, KEYSET_NONE, (uint32_t)pid);
}

/* Returns the one group that results. `into` may be NULL. */
static struct group *merge_groups(struct parked *p, struct group *into, struct group *from)
{
	if (!into)
		return from;
	into->is_mixed |= from->is_mixed || from->chain != into->chain;
	into->chain = chain_either(p->chains, into->chain, from->chain);
	into->rest = chain_either(p->chains, into->rest, from->rest);
	into->last->next = from->first;
	into->last = from->last;
	free(from);
	return into;
}

/* Returns the group that it has become part of. */
static struct group *put_group(struct parked *p, uint32_t number, struct group *group)
{
	struct node *node = &p->nodes.at[number];
	struct group **link = &node->settled;

	group->next = NULL;
	if (chain_has_top(p->chains, group->rest)) {
		*(node->sinking ? &node->last_sinking->next : &node->sinking) = group;
		return node->last_sinking = group;
	}
	while (*link && (*link)->rest != group->rest)
		link = &(*link)->next;
	return *link = merge_groups(p, *link, group);
}

void parked_add(struct parked *p, int32_t pid, uint32_t chain, const struct waiting_stack *stack)
{
	struct member *member = xmalloc(sizeof(*member));
	struct group *group = xmalloc(sizeof(*group));

	*member = (struct member){ .stack = *stack };
	*group = (struct group){ chain, chain, .first = member, .last = member };
	put_group(p, root_of(p, pid), group);
}

static void sink_groups(struct parked *p, uint32_t parent)
{
	for (struct group *group; (group = p->nodes.at[parent].sinking);) {
		uint32_t number = node_for(p, parent, chain_address(p->chains, group->rest));
		struct node *child = &p->nodes.at[number];

		p->nodes.at[parent].sinking = group->next;
		if (!child->is_listed) {
			child->is_listed = true;
			child->sibling = p->nodes.at[parent].child;
			p->nodes.at[parent].child = number;
		}
		group->rest = chain_link(p->chains, group->rest)->below;
		put_group(p, number, group);
	}
}

/* Takes out all groups at and under a node, and returns them as a list. */
static struct group *take_subtree(struct parked *p, uint32_t top)
{
	struct group *all = NULL, **end = &all;

	VEC_PUSH(&p->todo, top);
	while (p->todo.len) {
		struct node *node = &p->nodes.at[p->todo.at[--p->todo.len]];

		for (*end = node->settled; *end;)
			end = &(*end)->next;
		for (*end = node->sinking; *end;)
			end = &(*end)->next;
		node->settled = node->sinking = NULL;
		for (; node->child != KEYSET_NONE; node->child = p->nodes.at[node->child].sibling) {
			p->nodes.at[node->child].is_listed = false;
			VEC_PUSH(&p->todo, node->child);
		}
	}
	return all;
}

/* Makes one group of all that lie under the node at which a search ends. NULL if there are none. */
static struct group *gather(struct parked *p, uint32_t node, uint32_t level)
{
	struct group *one = NULL;

	for (struct group *group = take_subtree(p, node), *next; group; group = next) {
		next = group->next;
		group->rest = chain_below(p->chains, group->chain, level);
		one = merge_groups(p, one, group);
	}
	return one ? put_group(p, node, one) : NULL;
}

static void consider(struct parked *p, struct candidate candidate, int64_t explained, int64_t *most)
{
	if (explained > *most) {
		*most = explained;
		p->best.len = 0;
	}
	if (explained == *most)
		VEC_PUSH(&p->best, candidate);
}

/* Fills `best`, with the group that lies deepest last. */
static void search(struct parked *p, uint32_t node, uint32_t returns, int64_t most)
{
	uint32_t level = 0;

	p->best.len = 0;
	for (; returns >= CHAIN_ENDS; returns = chain_link(p->chains, returns)->below, level++) {
		const uint64_t edge[] = { node, chain_address(p->chains, returns) };

		sink_groups(p, node);
		for (struct group *g = p->nodes.at[node].settled; g; g = g->next) {
			int64_t more = chain_explains(p->chains, g->rest, returns);

			if (more >= 0)
				consider(p, (struct candidate){ g, node, level }, level + more,
					 &most);
		}
		node = keyset_find(&p->edges, edge, sizeof(edge));
		if (node == KEYSET_NONE || !p->nodes.at[node].is_listed)
			return;
	}
	struct group *below = gather(p, node, level);

	if (below)
		consider(p, (struct candidate){ below, node, level }, level, &most);
}

static void take_member(struct parked *p, const struct candidate *from)
{
	struct node *node = &p->nodes.at[from->node];
	struct group *group = from->group, **link = &node->settled;
	struct member *member = group->first;

	group->first = member->next;
	free(member);
	if (group->first)
		return;
	/* A sinking group was gathered, and so is the only one in its node. */
	if (node->sinking == group)
		link = &node->sinking;
	while (*link != group)
		link = &(*link)->next;
	*link = group->next;
	free(group);
}

bool parked_take(struct parked *p, int32_t pid, uint32_t returns, int64_t least,
		 struct resumption *found)
{
	search(p, root_of(p, pid), returns, MAX(least, 1));
	if (!p->best.len)
		return false;
	const struct candidate *chosen = &p->best.at[--p->best.len];
	struct group *group = chosen->group;

	*found = (struct resumption){ group->first->stack,
				      chain_narrow(p->chains, group->chain, returns),
				      !p->best.len && !group->first->next && !group->is_mixed };
	group->is_mixed = !found->is_alone;
	/* If it was one of these that resumed, that one now stands for the one that is taken. */
	VEC_EACH(other, &p->best) {
		struct group *g = other->group;

		found->chain = chain_either(p->chains, found->chain,
					    chain_narrow(p->chains, g->chain, returns));
		g->is_mixed = true;
		g->chain = chain_either(p->chains, g->chain, group->chain);
		g->rest = chain_below(p->chains, g->chain, other->level);
	}
	take_member(p, chosen);
	return true;
}

static void free_subtree(struct parked *p, uint32_t node)
{
	for (struct group *group = take_subtree(p, node), *next; group; group = next) {
		for (struct member *member; (member = group->first); free(member))
			group->first = member->next;
		next = group->next;
		free(group);
	}
}

void parked_forget(struct parked *p, int32_t pid)
{
	free_subtree(p, root_of(p, pid));
}

void parked_free(struct parked *p)
{
	for (uint32_t node = 0; node < p->nodes.len; node++)
		free_subtree(p, node);
	keyset_free(&p->edges);
	VEC_FREE(&p->nodes);
	VEC_FREE(&p->best);
	VEC_FREE(&p->todo);
	free(p);
}
