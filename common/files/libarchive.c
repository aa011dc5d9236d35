#include "files/libarchive.h"

#include <dlfcn.h>
#include <pthread.h>

static struct libarchive functions;
static struct error failure;
static bool loaded;

static void load(void)
{
	static const struct {
		const char *name;
		size_t offset;
	} symbols[] = {
#define SYMBOL(name) { "archive_" #name, offsetof(struct libarchive, name) },
		LIBARCHIVE_FUNCTIONS(SYMBOL)
	};
	void *library = dlopen("libarchive.so.13", RTLD_NOW);

	loaded = library;
	for (size_t i = 0; i < COUNT_OF(symbols) && loaded; i++) {
		void *function = dlsym(library, symbols[i].name);

		memcpy((char *)&functions + symbols[i].offset, &function, sizeof(function));
		loaded = function;
	}
	if (!loaded)
		error_set(&failure, "reading an archive needs libarchive: %s", dlerror());
}

const struct libarchive *libarchive_load(struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	if (!loaded)
		*err = failure;
	return loaded ? &functions : NULL;
}
