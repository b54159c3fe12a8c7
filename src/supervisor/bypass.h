/*
 * Passes a long stream from one pipe to another without copying it. The kernel shares the pages
 * with a third pipe, from which only the end is ever read, for the capture.
 */
#pragma once

#include <sys/types.h>

#include "supervisor/capture.h"

/* A zeroed bypass has not been tried. */
struct bypass {
	bool is_tried, is_open;
	int kept[2], null;
	size_t held; /* bytes in `kept` */
};

/* Makes room in a pipe for fewer and larger moves, if the user has that much to spare. */
void bypass_widen(int pipe);

/* Returns whether these descriptors can be bypassed. */
bool bypass_open(struct bypass *bypass, int from, int to);

/* Like tee(2), but it consumes what it passed on. It never blocks. The capture's head is full. */
ssize_t bypass_move(struct bypass *bypass, int from, int to, struct capture *capture);

/* Brings the capture up to date. */
void bypass_flush(struct bypass *bypass, struct capture *capture);

void release_bypass(struct bypass *bypass);
