/* Paths as strings. Nothing here looks at the file system. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

/* An absolute name stands alone; an empty side leaves the other. */
const char *path_join(struct arena *arena, const char *dir, const char *name);

/* "/a" for "/a/b", "/" for "/a" and "/", "" for "a". */
const char *path_parent(struct arena *arena, const char *path);

/* The last component. */
const char *path_name(const char *path);

/* What follows dir in path: "" if they are equal, NULL if path lies elsewhere. Both are clean. */
const char *path_below(const char *dir, const char *path);

/* Whether path is tree or lies below it. */
bool path_within(const char *tree, const char *path);

/* The first of the trees that path is within, or NULL. */
const char *path_find_tree(const struct strings *trees, const char *path);

/* An absolute path without ".", ".." or doubled slashes. */
const char *path_clean(struct arena *arena, const char *path);
