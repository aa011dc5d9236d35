#include "image/symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

struct output {
	char *name;
	size_t len;
	jmp_buf too_long;
};

/* Back-references let a short name stand for gigabytes, and libiberty cannot be told to stop. */
static void add_piece(const char *piece, size_t len, void *arg)
{
	struct output *out = arg;

	if (len >= DEMANGLED_MAX - out->len)
		longjmp(out->too_long, 1);
	memcpy(out->name + out->len, piece, len);
	out->len += len;
	out->name[out->len] = '\0';
}

bool demangle(const char *raw, char name[DEMANGLED_MAX])
{
	struct output out = { .name = name };
	size_t len = strcspn(raw, "@");
	char bare[DEMANGLED_MAX];

	if (*raw != '_' || len >= sizeof(bare))
		return false;
	memcpy(bare, raw, len);
	bare[len] = '\0';
	if (setjmp(out.too_long))
		return false;
	/* Rust's older names are valid C++ ones too, so Rust goes first. */
	if (!rust_demangle_callback(bare, DMGL_PARAMS | DMGL_ANSI, add_piece, &out)) {
		out.len = 0;
		if (!cplus_demangle_v3_callback(bare, DMGL_PARAMS | DMGL_ANSI, add_piece, &out))
			return false;
	}
	add_piece(raw + len, strlen(raw + len), &out);
	return true;
}
