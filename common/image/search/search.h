/* The order in which places are searched for one file. See armtrace-images(7). */
#ifndef IMAGE_SEARCH_SEARCH_H
#define IMAGE_SEARCH_SEARCH_H
#include "image/search/finder.h"

/* Why a file is offered. */
enum search_clue {
	CLUE_PATH, /* it is where the user or the capture put it */
	CLUE_NAME, /* it only has the right base name */
	CLUE_HOST, /* this host has it at the recorded path */
};

struct search {
	const char *build_id;	   /* may be NULL */
	const char *const *paths;  /* as on the traced machine, ending in NULL */
	const char *const *cached; /* its names in a build-ID cache, ending in NULL */
	const char *served_as;	   /* what to ask debuginfod for in the end, or NULL */
	const char *hint;	   /* a row's `image`, or NULL */
	const char *root;	   /* the symfs that an earlier stage had, or NULL */
	bool only_if_exact;	   /* the one path is relative, and no guess or host file will do */
	bool tests_offers;	   /* so it can choose among different files of one name */

	/* Returns true to end the search. */
	bool (*offer)(void *arg, struct blob *b, enum search_clue clue);
	void *arg;
	struct buf *tried; /* gets a list of the places; may be NULL */
};

/* Returns whether an offer was taken. */
bool search_run(struct finder *f, const struct search *s);

/* A source file of a binary: one that came with the capture, or else under the symfs. Or NULL. */
struct blob *search_source(struct finder *f, const char *image, const char *dso, const char *file);

/* The symbols that the recorder stored for a binary, as a perf map file. Or NULL. */
struct blob *search_stored_symbols(struct finder *f, const char *dso);

/* The folder under which `image` is the recorded path `dso`, or NULL. */
const char *search_root_of(struct finder *f, const char *image, const char *dso);
#endif
