/*
 * Walks two routes side by side. Where one has a gap, it looks for what follows the gap in the
 * other. A short match would pick the wrong turn of a loop, so it takes the longest.
 */
#include "analysis/diverge/internal.h"

enum {
	MATCH_LEAST = 8,       /* stretches; fewer may agree by chance */
	PATTERN_MAX = 1 << 19, /* a match this long is taken at once */
	SEARCH_MAX = 1 << 24,  /* the most that a gap is taken to hide */
};

struct walk {
	struct route *routes[2];
	struct comparison result;
};

static bool is_gap(struct stretch s)
{
	return s.name == STRETCH_GAP;
}

static bool start_alike(struct stretch a, struct stretch b)
{
	return !is_gap(a) && a.name == b.name && a.offset == b.offset;
}

static bool are_alike(struct stretch a, struct stretch b)
{
	return start_alike(a, b) && a.size == b.size;
}

static struct stretch ahead(const struct walk *w, int side, uint64_t count)
{
	return route_at(w->routes[side], w->result.at[side] + count);
}

static bool has_ended(const struct walk *w, int side, uint64_t count)
{
	return w->result.at[side] + count >= w->routes[side]->len;
}

static void skip(struct walk *w, int side, uint64_t count)
{
	for (; count && !has_ended(w, side, 0); count--) {
		uint32_t insns = ahead(w, side, 0).insns;

		w->result.uncompared += insns;
		w->result.insns_of_second += side ? insns : 0;
		w->result.at[side]++;
	}
}

struct match {
	uint64_t skipped, len;
};

/* Knuth, Morris and Pratt's search for the longest start of what `side` has next, in the other. */
static struct match find_match(const struct walk *w, int side)
{
	VEC(struct stretch) pattern = { 0 };
	VEC(uint32_t) fallback = { 0 };
	struct match best = { 0 };
	uint32_t len = 0;

	for (struct stretch s;
	     pattern.len < PATTERN_MAX && !is_gap(s = ahead(w, side, pattern.len));) {
		while (len && !are_alike(s, pattern.at[len]))
			len = fallback.at[len - 1];
		len += pattern.len && are_alike(s, pattern.at[len]);
		VEC_PUSH(&pattern, s);
		VEC_PUSH(&fallback, len);
	}
	len = 0;
	/* The gap that ends the pattern may have cut its last stretch. */
	for (uint64_t i = 0;
	     best.len + 1 < pattern.len && i < SEARCH_MAX && !has_ended(w, !side, i); i++) {
		struct stretch s = ahead(w, !side, i);

		while (len && !are_alike(s, pattern.at[len]))
			len = fallback.at[len - 1];
		len += are_alike(s, pattern.at[len]);
		if (len > best.len)
			best = (struct match){ i + 1 - len, len };
	}
	VEC_FREE(&pattern);
	VEC_FREE(&fallback);
	return best;
}

/* The first stretch after a gap may lack its start, so it is passed over too. */
static void bridge(struct walk *w)
{
	bool lost[2] = { is_gap(ahead(w, 0, 0)), is_gap(ahead(w, 1, 0)) };
	struct match matches[2] = { 0 };

	for (int side = 0; side < 2; side++)
		if (lost[side])
			skip(w, side, is_gap(ahead(w, side, 1)) ? 1 : 2);
	for (int side = 0; side < 2; side++)
		if (lost[side])
			matches[side] = find_match(w, side);
	int found = matches[1].len > matches[0].len;

	w->result.gaps++;
	w->result.last.insns = 0;
	if (matches[found].len >= MATCH_LEAST) {
		skip(w, !found, matches[found].skipped);
		return;
	}
	for (int side = 0; side < 2; side++)
		while (lost[side] && !is_gap(ahead(w, side, 0)))
			skip(w, side, 1);
}

static void share(struct walk *w, struct stretch s)
{
	w->result.last = s;
	w->result.shared += s.insns;
	w->result.insns_of_second += s.insns;
}

/* They start alike, and the shorter ends in a branch that the other did not take. */
static void part_inside(struct walk *w, int shorter)
{
	struct stretch common = ahead(w, shorter, 0), rest = ahead(w, !shorter, 0);

	common.function = ahead(w, 1, 0).function;
	share(w, common);
	rest.offset += common.size;
	w->result.next[shorter] = ahead(w, shorter, 1);
	w->result.next[!shorter] = rest;
	w->result.parts = true;
}

/* Traces that do not begin with the program, such as snapshots, begin anywhere. */
static void align_starts(struct walk *w)
{
	if (start_alike(ahead(w, 0, 0), ahead(w, 1, 0)))
		return;
	for (int side = 0; side < 2; side++)
		skip(w, side, 1);
	struct match matches[2] = { find_match(w, 0), find_match(w, 1) };
	int found = matches[1].len > matches[0].len;

	if (matches[found].len < MATCH_LEAST) {
		w->result = (struct comparison){ 0 };
		return;
	}
	skip(w, !found, matches[found].skipped);
	w->result.gaps++;
}

struct comparison routes_compare(struct route *first, struct route *second)
{
	struct walk w = { .routes = { first, second } };
	struct comparison *r = &w.result;

	align_starts(&w);
	while (!r->parts && !(has_ended(&w, 0, 0) && has_ended(&w, 1, 0))) {
		struct stretch a = ahead(&w, 0, 0), b = ahead(&w, 1, 0);
		int shorter = b.size < a.size;

		if (are_alike(a, b)) {
			share(&w, b);
			r->at[0]++;
			r->at[1]++;
		} else if ((is_gap(a) && !has_ended(&w, 0, 0)) ||
			   (is_gap(b) && !has_ended(&w, 1, 0))) {
			bridge(&w);
		} else if (start_alike(a, b) && is_gap(ahead(&w, shorter, 1)) &&
			   !has_ended(&w, shorter, 1)) {
			skip(&w, shorter, 1);
		} else if (start_alike(a, b)) {
			part_inside(&w, shorter);
		} else if (r->gaps && !r->last.insns) {
			/* One has ended in a gap, so nothing tells whether it did what the other
			 * did. */
			skip(&w, 0, UINT64_MAX);
			skip(&w, 1, UINT64_MAX);
		} else {
			r->next[0] = a;
			r->next[1] = b;
			r->parts = true;
		}
	}
	page_queue_rest(&first->queue);
	page_queue_rest(&second->queue);
	return *r;
}
