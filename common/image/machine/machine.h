/*
 * The traced machine as a decoder sees it: which thread ran, and what lay at an address, at a time.
 *
 * The questions may come from several threads at once, but not during machine_learn. All strings
 * and binaries last until the machine is freed, and equal strings have equal pointers.
 * A time of UNKNOWN asks for the latest state. An answer holds for times in [from, until].
 */
#ifndef IMAGE_MACHINE_MACHINE_H
#define IMAGE_MACHINE_MACHINE_H
#include "base/finding.h"
#include "base/sideband.h"
#include "image/evidence.h"
#include "image/options.h"

struct machine;

struct machine_thread {
	int32_t pid, tid; /* -1 if unknown */
	const char *comm;
	uint64_t from, until;
};

/* A file that was mapped, found or not. One for each (dso, build ID). */
struct machine_binary {
	uint32_t number;      /* from 0, with no holes */
	const char *dso;      /* as recorded */
	const char *build_id; /* the capture's, else that of the file found, else NULL */
	const char *image;    /* on this host; NULL if nowhere, or if it came with the capture */
};

struct machine_location {
	uint64_t first, last; /* the addresses, inclusive, for which the rest holds */
	uint64_t from, until;
	const struct machine_binary *binary; /* NULL if nothing is mapped there */
	uint64_t off;	     /* of `first` in the binary; UNKNOWN if that cannot be told */
	const char *problem; /* NULL if the code can be read, else a finding's code */
};

/* Fails if an option names something that cannot be used. */
struct machine *machine_new(const struct image_options *options, struct error *err);
void machine_free(struct machine *m);

/* The capture's `arch`, if it has one: a 32-bit machine ran no 64-bit file. */
void machine_set_arch(struct machine *m, const char *arch);
/* Makes the findings speak of samples, which need a file only for its symbols. */
void machine_set_sampled(struct machine *m);
int machine_learn(struct machine *m, const struct sideband *s, struct error *err);

/* Whether samples are all that there is to test a binary's file by. */
bool machine_wants_evidence(struct machine *m, const struct machine_binary *binary);
/*
 * If the evidence contradicts the binary's file, it searches again, and changes `binary`. Returns
 * the code of the problem if no file is left then, else NULL.
 */
const char *machine_learn_evidence(struct machine *m, const struct machine_binary *binary,
				   const struct evidence *e);

/* The process and name of a thread. */
struct machine_thread machine_thread(struct machine *m, int32_t tid, uint64_t time);
/* The thread that the switch records put on a CPU. */
struct machine_thread machine_running(struct machine *m, int32_t cpu, uint64_t time);

/*
 * As a pid, this stands for a virtual machine. The capture's maps are the host's, and tell nothing
 * of it, so only an --image FILE@ADDR that is not the host's own code gives an answer.
 */
enum { MACHINE_GUEST = -2 };

/* What lay at a code address. `pid` and `cpu` may be -1. It may have to search for the file. */
struct machine_location machine_locate(struct machine *m, int32_t pid, int32_t cpu,
				       uint64_t address, uint64_t time);
/* The same for a core in a MEMORY_SPACE, or -1. That matters only if some dump is bound to one. */
struct machine_location machine_locate_in(struct machine *m, int32_t pid, int32_t cpu,
					  int32_t space, uint64_t address, uint64_t time);

struct machine_variable {
	const struct machine_binary *binary; /* NULL unless exactly one place fits */
	uint64_t off;
};

/* The data of an --image whose address has these lowest `known_bits`. */
struct machine_variable machine_locate_variable(struct machine *m, uint64_t address,
						unsigned known_bits);
/* As machine_locate, for a data address: any mapping counts, and the bss after a binary is that
 * binary's. */
struct machine_location machine_locate_data(struct machine *m, int32_t pid, uint64_t address,
					    uint64_t time);

/*
 * Copies code. Returns fewer bytes at the end of the file, also if the file has shrunk. A hole
 * between two sections reads as zeros; machine_locate tells where those are.
 */
size_t machine_read(struct machine *m, const struct machine_binary *binary, uint64_t off, void *to,
		    size_t len);

/*
 * Counts `hits` times that a decoder could not read code at `address`, for machine_report.
 * `where` is what machine_locate said; `el` is the exception level or -1; `offset` is in the
 * capture.
 */
void machine_missed(struct machine *m, const struct machine_location *where, uint64_t address,
		    int el, uint64_t hits, uint64_t offset);

/* Counts ranges that were decoded, so that the misses can be given as a share. Optional. */
void machine_decoded(struct machine *m, uint64_t ranges);

/* Raises the findings about code: the misses, and doubts about the files that were read. */
void machine_report(struct machine *m, struct findings *findings);

/* Fails if a file shrank, changed or could not be read while in use. Ask before a run succeeds. */
int machine_status(struct machine *m, struct error *err);

/* Lists the binaries that have been in a location. Returns NULL past the last. */
const struct machine_binary *machine_binary(struct machine *m, uint32_t number);
/* "found", "carried" if it came with the capture, or the code of its problem. */
const char *machine_binary_state(struct machine *m, const struct machine_binary *binary);
#endif
