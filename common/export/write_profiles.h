/* From the counts to the files: which binaries get a profile, and what the user must be told. */
#ifndef EXPORT_WRITE_PROFILES_H
#define EXPORT_WRITE_PROFILES_H
#include "export/feedback.h"
#include "export/profile_files.h"

enum format { FORMAT_AUTOFDO, FORMAT_LLVM, FORMAT_BOLT, FORMAT_LCOV };

struct request {
	enum format format;
	enum address_base base;
	bool unjoined;
	const char *output; /* NULL for standard output */
	struct string_list binaries, prefixes;
};

bool request_wants(const struct request *r, const struct binary_profile *b);

typedef VEC(struct output) profile_outputs;

/* The binaries that are wanted must be open. */
int profiles_make(struct profile *p, const struct request *r, struct findings *findings,
		  profile_outputs *outputs, struct error *err);
int profiles_write(const struct request *r, profile_outputs *outputs, struct error *err);
#endif
