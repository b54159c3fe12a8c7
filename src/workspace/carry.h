/* After a run: what the cage did to its copy of a repository's settings. */
#pragma once

#include "workspace/custody.h"

/*
 * Carries remotes and tracking from copy number `index` in the directory `copies` into the host's
 * file, on top of whatever the host changed meanwhile, and reports the rest.
 */
void carry_config(struct arena *arena, const struct custody *custody, size_t index, int copies,
		  struct notices *notices);
