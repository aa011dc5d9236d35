// An exception that passes destructors in a recursive function, and one that passes a plugin.
#include <dlfcn.h>
#define KEEP extern "C" __attribute__((noipa))

volatile int sink;

KEEP void mark() { sink = 1; }
KEEP void tidy() { mark(); sink = 2; }

struct Tidy {
	~Tidy() { tidy(); }
};

KEEP void parse(int depth)
{
	Tidy on_exit;

	if (!depth)
		throw depth;
	if (depth != 2)
		return parse(depth - 1);
	try {
		parse(depth - 1);
	} catch (int) {
		mark();
	}
}

KEEP void refuse() { mark(); throw 0; }

KEEP void use(const char *path)
{
	void *plugin = dlopen(path, RTLD_LAZY);

	try {
		((void (*)(void (*)()))dlsym(plugin, "enter"))(refuse);
	} catch (int) {
		mark();
	}
	dlclose(plugin);
}

int main(int argc, char **argv)
{
	parse(3);
	for (int i = 1; i < argc; i++)
		use(argv[i]);
	return 0;
}
