/* Profiles for compilers, BOLT and lcov: the table of formats, and the way from totals to files. */
#ifndef EXPORT_PROFILES_H
#define EXPORT_PROFILES_H
#include "analysis/profile/profile.h"

/* What an address counts from. Each consumer has its own, and says nothing if given another. */
enum profile_base {
	PROFILE_BASE_FILE,
	PROFILE_BASE_LOAD, /* the first PT_LOAD */
	PROFILE_BASE_TEXT, /* the page of the first executable PT_LOAD */
	PROFILE_BASE_VADDR,
};

struct profile_export;

/* To add a format, define one of these in a file of its own, and list it in profiles.c. */
struct profile_format {
	const char *name, *suffix;
	enum profile_base base; /* the default. All but PROFILE_BASE_FILE need the ELF file. */
	bool takes_base, takes_unjoined, takes_prefixes;
	bool holds_many; /* the texts of several binaries may share a file */
	bool is_pprof; /* it is made from the rows by pprof_spe.h, and has no `check` or `write` */
	const char *effect_of_gaps; /* NULL if they only make the counts samples */
	/* Raises notes on what the binary lacks. Returns why it can have no profile, or NULL. */
	const char *(*check)(const struct profile_binary *b, struct findings *findings);
	/* Appends the text for one binary, and returns how many counts it holds. */
	size_t (*write)(const struct profile_export *e, struct buf *out);
};

/* Ends in NULL. */
extern const struct profile_format *const profile_formats[];

struct profile_request {
	const struct profile_format *format;
	enum profile_base base;
	bool unjoined;		     /* end a range at every branch */
	struct string_list prefixes; /* OLD=NEW for source paths; the first that fits applies */
	struct string_list binaries; /* as given to profile_new */
	const char *output;	     /* a file or a folder; NULL or "-" for standard output */
	char *const *inputs;	     /* never to be replaced, as output_guard takes them */
};

struct profile_text {
	const struct profile_binary *binary;
	struct buf text;
};

/* All zeros is empty. */
struct profile_texts {
	VEC(struct profile_text) made;
	VEC(char *) skipped; /* a message for each binary that is left out with no finding */
};

/* Makes a text for each chosen binary. Fails with a finding if the choice is what is wrong. */
int profiles_make(const struct profile_totals *totals, const struct profile_request *r,
		  struct findings *findings, struct profile_texts *texts, struct error *err);
/* Whether the output is a folder, which gets a file for each binary. */
bool profiles_go_to_folder(const struct profile_request *r);
/* Writes all, or nothing. For a folder, `list` gets a line for each file: path, dso, build ID. */
int profiles_write(const struct profile_request *r, const struct profile_texts *texts,
		   struct buf *list, struct error *err);
void profile_texts_free(struct profile_texts *texts);
#endif
