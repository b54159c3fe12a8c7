/*
 * Passes a long stream from one pipe to another, or to /dev/null, without copying it. The kernel
 * shares the pages with a third pipe, from which only the end is ever read, for the capture.
 */
#pragma once

#include <sys/types.h>

#include "supervisor/capture.h"

/* A zeroed bypass has not been tried. */
struct bypass {
	bool is_tried, is_open, discards;
	int kept[2], null;
	size_t held; /* bytes in `kept` */
};

/* Makes room in a pipe for fewer and larger moves, if the user has that much to spare. */
void bypass_widen(int pipe);

/*
 * After a move. A writer of one full buffer after another would wake three processes for each, so
 * it is given a moment to get ahead. Short messages are not held up.
 */
void bypass_gather(ssize_t moved);

/* Returns whether these descriptors can be bypassed. */
bool bypass_open(struct bypass *bypass, int from, int to);

/* Like tee(2), but it consumes what it passed on. It never blocks. The capture's head is full. */
ssize_t bypass_move(struct bypass *bypass, int from, int to, struct capture *capture);

/* Brings the capture up to date. */
void bypass_flush(struct bypass *bypass, struct capture *capture);

void release_bypass(struct bypass *bypass);
