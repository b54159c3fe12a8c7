/* Carries out one run of a command: resolves it, records it, cages it, and clears it away. */
#pragma once

#include "manifest/options.h"

/* Besides the command's own, and 128 + N for a signal. */
enum {
	EXIT_TIMED_OUT = 124,
	EXIT_REFUSED = 125, /* durward itself refused or failed */
	EXIT_DENIED = 126,  /* by policy; or the command cannot be executed */
	EXIT_NOT_FOUND = 127,
};

/*
 * Returns the exit status, having told the user of any failure. It takes over the process, which
 * has one thread: its signals, its standard streams and its limit on open files.
 */
int supervise(struct arena *arena, const struct options *options, const struct strings *argv);
