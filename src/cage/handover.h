/*
 * Gives a plan to the cage's pid 1, which is forked before there is one: making the namespaces
 * takes as long as planning does. Both are the same program, so a pointer to a rule stays good.
 */
#pragma once

#include "cage/plan.h"

/* Both block, and set errno. */
int handover_send(int channel, const struct plan *plan);
int handover_receive(struct arena *arena, int channel, struct plan *out);
