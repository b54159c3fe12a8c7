/* Whatever the header claims, the entries are no more than the file has room for. */
#include "fuzz.h"

#include <limits.h>

#include "git/index.h"

enum {
	ENTRY_MIN = 62
};

static void count_entry(void *count, const char *path, bool is_submodule __attribute__((unused)))
{
	assert(strlen(path) < PATH_MAX);
	++*(size_t *)count;
}

static void fuzz(struct arena *arena, struct span input)
{
	FILE *index =
		must_have(fmemopen(arena_copy(arena, input.data, input.size), input.size, "r"));
	size_t sha1 = 0, sha256 = 0, both = 0;

	git_index_visit(index, GIT_SHA1, count_entry, &sha1);
	git_index_visit(index, GIT_SHA256, count_entry, &sha256);
	git_index_visit(index, GIT_SHA1 | GIT_SHA256, count_entry, &both);
	fclose(index);
	assert(both == sha1 + sha256 && both <= 2 * (input.size / ENTRY_MIN + 1));
}
