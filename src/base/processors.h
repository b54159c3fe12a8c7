/* Using more than one processor. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * Those that the caller may use and is not on; false if there are none. A new task must be sent
 * there: in a virtual machine the kernel takes an idle processor for one that is not to be had.
 */
bool processors_other(cpu_set_t *out);

/*
 * Calls work once for each index below count, on a few threads if that is worth starting them for
 * calls of a microsecond or two. No thread is left when it returns.
 */
void processors_share(size_t count, void (*work)(void *context, size_t index), void *context);
