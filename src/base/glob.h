/*
 * Globs over slash-separated paths. Within a component, `*`, `?`, `[...]` and `\` are as in
 * fnmatch(3), and match a leading dot. A component that is exactly `**` matches any number of
 * components, or none. Time is bounded by the product of the two lengths.
 */
#pragma once

#include <stdbool.h>

#include "base/list.h"

bool glob_match(const char *pattern, const char *path);

/* Whether it matches the path, or a directory above it. */
bool glob_covers(const char *pattern, const char *path);

/* Whether one of them does. */
bool globs_cover(const struct strings *patterns, const char *path);

/*
 * The absolute pattern for one that a person typed. As in .gitignore, one with no slash before its
 * end matches at any depth below root; one that starts with / or ~/ is a path of its own.
 */
const char *glob_anchor(struct arena *arena, const char *root, const char *home, const char *typed);

/* Whether something below the directory could match. */
bool glob_may_match_below(const char *pattern, const char *dir);

/* Whether text matches any of the space-separated fnmatch(3) patterns, whatever its case. */
bool glob_match_any(const char *patterns, const char *text);

bool glob_has_wildcard(const char *pattern);

/* A pattern that matches exactly text, here and in git. */
const char *glob_quote(struct arena *arena, const char *text);
