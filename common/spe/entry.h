/*
 * What many samples have in common: the instruction, its thread, what befell it, and where it lies.
 * Each frame has one entry for each distinct case. Private to common/spe.
 */
#ifndef SPE_ENTRY_H
#define SPE_ENTRY_H
#include "image/machine/machine.h"
#include "spe/rows.h"

struct table;

struct entry_key {
	uint64_t pc, target, previous, events, source;
	uint64_t tid; /* or UNKNOWN */
	uint32_t origin;
	uint16_t has, operation;
	uint8_t va_top, pa_top;
};

/* What each sample is checked against. */
struct entry {
	struct entry_key key;
	uint64_t from, span;	    /* the times for which it holds */
	uint64_t va_first, va_span; /* the addresses for which `data_shift` does */
	uint64_t data_shift;	    /* from va to data_off */
	uint32_t rows;
	uint16_t next; /* in its hash chain, + 1 */
	bool has_data_off;
};

/* The rest, which is needed once. */
struct entry_place {
	const struct spe_origin *origin;
	uint64_t offset; /* of its first sample in the capture */
	int32_t pid;
	const char *comm;
	struct location code;
	uint64_t off, target_off, previous_off;
	const struct binary *data;
};

/* Adds the entries' fields to a table that has its index. */
void entries_add_fields(struct table *t, const struct entry *entries,
			const struct entry_place *places);
#endif
