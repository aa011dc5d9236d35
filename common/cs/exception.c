/* The names of exceptions. Each protocol numbers them in its own way, and again for M profile. */
#include "cs/unit.h"

#include <pthread.h>
#include <stdio.h>

enum { IRQ_COUNT = 496 };

static const char *const etm4_names[32] = {
	[0] = "reset",	     [1] = "debug-halt",   [2] = "call",
	[3] = "trap",	     [4] = "system-error", [6] = "instruction-debug",
	[7] = "data-debug",  [10] = "alignment",   [11] = "instruction-fault",
	[12] = "data-fault", [14] = "irq",	   [15] = "fiq",
};

static const char *const etm3_names[32] = {
	[1] = "debug-halt",   [2] = "smc",	[3] = "hyp",
	[4] = "system-error", [5] = "jazelle",	[8] = "reset",
	[9] = "undefined",    [10] = "call",	[11] = "instruction-fault",
	[12] = "data-fault",  [13] = "generic", [14] = "irq",
	[15] = "fiq",
};

static const char *const etm4_m_names[32] = {
	[1] = "Reset",	       [2] = "NMI",	   [3] = "HardFault",	[4] = "MemManage",
	[5] = "BusFault",      [6] = "UsageFault", [7] = "SecureFault", [11] = "SVCall",
	[12] = "DebugMonitor", [14] = "PendSV",	   [15] = "SysTick",	[24] = "DebugHalt",
	[25] = "LazyFPPush",   [26] = "Lockup",
};

static const char *const etm3_m_names[32] = {
	[9] = "UsageFault", [10] = "NMI",      [11] = "SVCall",	 [12] = "DebugMonitor",
	[13] = "MemManage", [14] = "PendSV",   [15] = "SysTick", [17] = "Reset",
	[19] = "HardFault", [21] = "BusFault",
};

static char irq_names[IRQ_COUNT][8];

static void spell_irq_names(void)
{
	for (unsigned irq = 0; irq < IRQ_COUNT; irq++)
		snprintf(irq_names[irq], sizeof(irq_names[irq]), "IRQ%u", irq);
}

/* The external interrupt that an M-profile exception number stands for, or IRQ_COUNT. */
static unsigned irq_of(bool etm4, unsigned number)
{
	if (etm4 && number >= 0x208)
		return number - 0x200;
	if (etm4)
		return number >= 16 && number < 24 ? number - 16 : IRQ_COUNT;
	if (number >= 1 && number <= 8)
		return number % 8;
	return number >= 24 ? number - 16 : IRQ_COUNT;
}

const char *cs_unit_exception_name(const struct cs_unit *u, unsigned number)
{
	static pthread_once_t spelled = PTHREAD_ONCE_INIT;
	bool etm4 = cs_unit_is_etm4(u);
	const char *const *names = etm4 ? etm4_names : etm3_names;

	if (u->profile == 'M' && irq_of(etm4, number) < IRQ_COUNT) {
		pthread_once(&spelled, spell_irq_names);
		return irq_names[irq_of(etm4, number)];
	}
	if (u->profile == 'M')
		names = etm4 ? etm4_m_names : etm3_m_names;
	return number < COUNT_OF(etm4_names) ? names[number] : NULL;
}

const char *cs_vector_name(unsigned number)
{
	const struct cs_unit etm4 = { PROTOCOL_ETM4, .profile = 'M' };
	unsigned irq = number - 16;

	if (!number)
		return "Thread";
	return cs_unit_exception_name(&etm4, number < 24 ? number : 0x200 + irq);
}
