/* A run's events, a line each. */
#pragma once

#include "store/events.h"

/* It suits an event_visitor whose context is the run. */
int timeline_print_event(void *run, struct arena *arena, const struct event *event,
			 struct error *err);
