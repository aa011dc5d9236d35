/* Firmware's trace may have PC samples in place of instructions. Only decoding it can tell. */
#ifndef ARMTRACE_PC_SAMPLES_H
#define ARMTRACE_PC_SAMPLES_H
#include "options.h"

/* If the recipe can count samples, and the files have those but no instructions, it is to do so. */
void pc_samples_choose(struct request *r);
#endif
