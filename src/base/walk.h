/* Visits all that lies below a directory, following no symlink. */
#pragma once

#include <dirent.h>

#include "base/list.h"

/* Returns whether to go into the entry, if it is a directory. path lasts until it returns. */
typedef bool walk_visitor(void *context, const char *path, const struct dirent *entry);

/* Returns the directories that exist and could not be listed. root is absolute and resolved. */
struct strings walk_tree(struct arena *arena, const char *root, walk_visitor *visit, void *context);
