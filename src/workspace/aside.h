/* Puts a file out of working order without deleting it. */
#pragma once

#include "workspace/hazards.h"

/*
 * Renames the hazard to NAME.set-aside, leaves any replacement in its place, and adds a notice
 * with the command that undoes it. Returns -1, with a notice to that effect, if it is still there.
 */
int aside_move(struct arena *arena, const struct hazard *hazard, struct notices *notices);
