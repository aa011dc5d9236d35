/* Long output on a terminal goes through a pager, as git's does. */
#ifndef ARMTRACE_PAGER_H
#define ARMTRACE_PAGER_H
#include "options.h"

/*
 * If the request is one to page, this returns in a new process, whose standard output leads to the
 * pager. The calling process stays behind to attend the pager, and exits as the new one does.
 */
void pager_start(const struct request *r);
#endif
