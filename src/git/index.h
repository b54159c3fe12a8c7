/* The paths in git's index, read without running git. The file is untrusted. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef void git_index_visitor(void *context, const char *path, bool is_submodule);

/*
 * Visits every entry that git would see in this file, in constant memory. A damaged file ends the
 * visit early, and may yield entries that git would not see.
 */
void git_index_visit(FILE *index, git_index_visitor *visit, void *context);
