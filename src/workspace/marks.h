/*
 * A tracked .env is not hidden, and an agent can write git's index. So a secret that comes to be
 * tracked during a run is marked, and stays hidden until git lets go of it.
 */
#pragma once

#include <stdbool.h>

bool mark_exists(const char *state, const char *path);

/* Sets errno. */
int mark_set(const char *state, const char *path);

void mark_clear(const char *state, const char *path);
