/*
 * What a capture says about the traced machine, beside the trace. Captures yield these, streams
 * carry them as context records, and common/image learns from them.
 *
 * An ID or CPU that is not known is -1, a time UNKNOWN, a string NULL. Strings and bytes are only
 * lent for the call.
 */
#ifndef BASE_SIDEBAND_H
#define BASE_SIDEBAND_H
#include "base/util.h"

struct sideband_task {
	enum { TASK_COMM, TASK_EXEC, TASK_FORK, TASK_EXIT } event;
	int32_t pid, tid;
	int32_t ppid, ptid; /* for a fork */
	const char *comm;   /* for a comm or an exec */
};

/*
 * A `dso` of this and a name is one function that the kernel generated, such as a BPF program.
 * Such a map without `exec` says that the function is gone.
 */
#define SIDEBAND_KSYMBOL "[ksymbol]"

/* The number of an exception level in one security state. */
#define MEMORY_SPACE(el, is_secure) (2 * (el) + (is_secure))
enum { MEMORY_SPACES = 8 };

struct sideband_map {
	int32_t pid; /* -1: in every process, as the kernel's maps and a snapshot's dumps are */
	int32_t cpu; /* for a dump, the core that sees it */
	uint64_t start, end;
	uint64_t off; /* of `start` in the file; for the kernel's map, its symbol's address */
	const char *dso;
	const char *build_id; /* lower-case hex */
	const char *file;     /* of the kernel's map: where the recorder was told that vmlinux is */
	bool erratum_843419;  /* of a module's map: it was laid out for a Cortex-A53 */
	bool exec;
	bool dump; /* `dso` names a file that came with the capture, to be read as plain bytes */
	uint8_t spaces; /* of a dump: a bit for each MEMORY_SPACE that sees it; 0 for all */
};

/*
 * From `time` on, this thread runs on this CPU. With tid -1, one left and its successor is unknown.
 */
struct sideband_switch {
	int32_t cpu, pid, tid;
};

/* With a binary's path after it, this names the file of the symbols that the recorder stored. */
#define SIDEBAND_SYMBOLS "[symbols]"

/* A piece of a file that came with the capture. The pieces of a file come together and in order. */
struct sideband_memory {
	const char *name; /* relative to the capture: usr/bin/app, kcore_dir/kcore, mem/dump1.bin */
	uint64_t size;	  /* of the whole file */
	uint64_t off;
	const void *data;
	size_t len;
};

struct sideband {
	enum { SIDEBAND_TASK, SIDEBAND_MAP, SIDEBAND_SWITCH, SIDEBAND_MEMORY } kind;
	uint64_t time; /* perf's clock; 0 for what was there before the recording */
	union {
		struct sideband_task task;
		struct sideband_map map;
		struct sideband_switch sched;
		struct sideband_memory memory;
	};
};
#endif
