/*
 * What may be typed next, worked out from the commands' descriptions. The scripts in
 * packaging/completion/ only carry the answer to their shells.
 */
#pragma once

#include "base/arena.h"

/*
 * words is what follows the program's name, up to the word at the cursor, and ends with NULL.
 * The first line printed is one of these:
 *
 *     words        each further line is a candidate, a tab and a description; the shell filters
 *     files
 *     directories
 *     command N    the words after the first N are a command line of their own
 *
 * In "--flag=value" the answer is for the value.
 */
void complete_print(struct arena *arena, char *const *words);
