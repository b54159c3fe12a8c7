/* Fingerprints of the user's triggers, by which a copy of one is known wherever it turns up. */
#pragma once

#include "base/list.h"

/*
 * Adds one for the file, or for each file below the directory, that covers its name and its bytes.
 * Returns false if that leaves anything out: a symlink, or more than triggers usually hold.
 */
bool prints_take(struct arena *arena, const char *path, struct strings *prints);

/* Whether all of it is among the sorted prints. */
bool prints_cover(const struct strings *prints, const char *path);
