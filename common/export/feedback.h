/* The profiles that compilers and BOLT read. */
#ifndef EXPORT_FEEDBACK_H
#define EXPORT_FEEDBACK_H
#include "analysis/profile/profile.h"

/* What an address counts from. Each consumer has its own, and says nothing if given another. */
enum address_base {
	BASE_FILE,
	BASE_LOAD, /* the first PT_LOAD */
	BASE_TEXT, /* the page of the first executable PT_LOAD */
	BASE_VADDR,
};

struct feedback {
	const struct binary_profile *binary; /* with an ELF file, unless the base is BASE_FILE */
	enum address_base base;
	bool unjoined;
};

/* Each appends a profile, and returns how many counts it holds. */
size_t feedback_autofdo(const struct feedback *f, struct buf *out);
size_t feedback_llvm(const struct feedback *f, struct buf *out);
size_t feedback_bolt(const struct feedback *f, struct buf *out);
#endif
