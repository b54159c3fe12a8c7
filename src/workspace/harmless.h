/* Judging a file that an agent wrote. In doubt, the answer is no. */
#pragma once

#include <stdbool.h>

/* An empty file or an empty directory. */
bool harmless_if_empty(const char *path);

/* JSON, with comments as editors allow them, whose top-level keys all match the patterns. */
bool harmless_json(const char *path, const char *key_patterns);

/* The steps of a rebase, none of which runs a command. */
bool harmless_rebase(const char *path);
