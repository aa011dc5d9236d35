/* Demangles C++ and Rust names, with a limit on their length. */
#include "image/symbols/demangle_internal.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#define GO_ABI_MARK ".abi0"

struct output {
	char *name;
	size_t len;
	jmp_buf too_long;
};

/* Back-references let a short name stand for gigabytes, and libiberty cannot be told to stop. */
static void append(const char *text, size_t len, void *arg)
{
	struct output *out = arg;

	if (len >= DEMANGLED_MAX - out->len)
		longjmp(out->too_long, 1);
	memcpy(out->name + out->len, text, len);
	out->len += len;
	out->name[out->len] = '\0';
}

bool symbol_demangle(const char *raw, char name[DEMANGLED_MAX])
{
	struct output out = { .name = name };
	size_t len = strcspn(raw, "@");
	char bare[DEMANGLED_MAX];

	if (len >= sizeof(bare))
		return false;
	/* Go's linker marks the functions that take their arguments on the stack. */
	if (len > strlen(GO_ABI_MARK) && streq(raw + len - strlen(GO_ABI_MARK), GO_ABI_MARK)) {
		memcpy(name, raw, len);
		name[len - strlen(GO_ABI_MARK)] = '\0';
		return true;
	}
	if (*raw != '_')
		return false;
	memcpy(bare, raw, len);
	bare[len] = '\0';
	if (setjmp(out.too_long))
		return false;
	/* Rust's older names are valid C++ ones too, so Rust goes first. */
	if (!rust_demangle_callback(bare, DMGL_PARAMS | DMGL_ANSI, append, &out)) {
		out.len = 0;
		if (!cplus_demangle_v3_callback(bare, DMGL_PARAMS | DMGL_ANSI, append, &out))
			return false;
	}
	append(raw + len, strlen(raw + len), &out);
	return true;
}
