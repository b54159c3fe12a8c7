/* The last lines of a run's output, made safe for a terminal. */
#pragma once

#include "store/artifacts.h"

/* Prints nothing if the artifact is damaged. */
int tail_print(struct store *store, struct arena *arena, const struct artifact *artifact,
	       struct error *err);
