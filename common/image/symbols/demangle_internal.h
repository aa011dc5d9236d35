/* C++ and Rust names, through libiberty, whose header cannot share a file with base/mem.h. */
#ifndef IMAGE_SYMBOLS_DEMANGLE_INTERNAL_H
#define IMAGE_SYMBOLS_DEMANGLE_INTERNAL_H
#include "base/util.h"

enum { DEMANGLED_MAX = 1 << 16 };

/* Writes the name as in the source, with any @suffix. False if it is not mangled, or too long. */
bool symbol_demangle(const char *raw, char name[DEMANGLED_MAX]);
#endif
