/*
 * A git directory's `commondir` and `hooks`, made where they are missing so that they can be
 * guarded. Git behaves the same with them as without. Each run that needs one holds a shared lock
 * on it, and the last to leave removes it, also if a run that was killed made it.
 */
#pragma once

#include "base/error.h"

/* *lock is -1 if the user's own file is there, or if none can be made there by anyone in the cage.
 */
int placeholder_hold(const char *path, int *lock, struct error *err);

/* Closes the lock. */
void placeholder_drop(const char *path, int lock);
