/* After a run, with nothing of it alive: leaves its trees safe for the host to use. */
#pragma once

#include "workspace/custody.h"

/*
 * Sets new hazards aside, carries git's settings back from the directory `copies`, and marks the
 * secrets that became tracked. Returns false if a hazard may remain, so that it must be done again.
 */
bool settle(struct arena *arena, const char *state, const struct custody *custody, int copies,
	    struct notices *notices);
