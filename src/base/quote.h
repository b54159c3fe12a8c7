/*
 * File names as text, so that any name can be listed and then asked for. One that is not UTF-8,
 * holds a character that misleads, or starts with a double quote is written as git reads it: in
 * double quotes, with \", \\ and \ooo.
 */
#pragma once

#include "base/arena.h"

/* Returns path itself if it needs no quotes. */
const char *path_quote(struct arena *arena, const char *path);

/* Reads git's \n, \t and the like too. Returns text itself if it is not in that form. */
const char *path_unquote(struct arena *arena, const char *text);
