/* A path on the first line, and a .gitignore. The quick test of a name's bytes loses no match. */
#include "fuzz.h"

#include <limits.h>

#include "base/path.h"
#include "shell/search/ignore.h"

static void fuzz(struct arena *arena, struct span input)
{
	const char *path = path_clean(arena, path_join(arena, "/", take_line(arena, &input))) + 1;
	scoped(ignore) struct ignore *rules = NULL;

	if (!*path || !ignore_add(&rules, input, 0))
		return;
	struct leaf leaf = leaf_of(path_name(path), input.size % 2), unsifted = leaf;
	bool is_ignored = ignore_matches(rules, path, &leaf);

	unsifted.bytes = UINT64_MAX;
	assert(ignore_matches(rules, path, &unsifted) == is_ignored);

	/* The rules of a deeper file win. */
	if (ignore_add(&rules, span_of(is_ignored ? "!*" : "*"), 0) && strlen(path) < NAME_MAX)
		assert(ignore_matches(rules, path, &leaf) != is_ignored);
}
