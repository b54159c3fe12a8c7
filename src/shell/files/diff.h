/* Unified diffs, as `patch -p1` and `git apply` take them. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/*
 * Appends the diff of a file with that relative name; old is NULL if the file is new. Returns
 * false, and appends nothing, if the changes span more than 24 MiB or a million lines.
 */
bool diff_write(struct buf *out, const char *name, const struct span *old, struct span new);
