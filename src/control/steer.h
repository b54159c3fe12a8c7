/* Asking a run's supervisor, from another process, to pause, resume or cancel it. */
#pragma once

#include "control/record.h"
#include "store/runs.h"

/*
 * Records the request with who made it, and waits a bounded time until it has been carried out.
 * *run is then the run as it stands. A request that was not answered in time still stands.
 */
int steer_run(struct store *store, struct arena *arena, struct run *run, enum request request,
	      struct error *err);
