/* The paths in git's index, read without running git. The file is untrusted. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* The file does not say which it uses, and reads as nonsense with the other. */
enum git_hashes {
	GIT_SHA1 = 1 << 0,
	GIT_SHA256 = 1 << 1,
};

typedef void git_index_visitor(void *context, const char *path, bool is_submodule);

/*
 * Visits every entry that git would see in this file, in constant memory. A damaged file ends the
 * visit early, and may yield entries that git would not see.
 */
void git_index_visit(FILE *index, enum git_hashes hashes, git_index_visitor *visit, void *context);
