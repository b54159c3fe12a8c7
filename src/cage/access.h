/* What files' own permissions leave to a caged command. */
#pragma once

#include <stdbool.h>

/* Like access(2) with one of R_OK, W_OK and X_OK, for an absolute path. In a cage, root is a user
 * like any. */
bool access_in_cage(const char *path, int wanted);

/* The same by that one file's mode, whatever the directories above it allow. */
bool access_by_mode(const char *path, int wanted);
