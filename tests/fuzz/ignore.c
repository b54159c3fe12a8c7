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
	enum ruling ruling = ignore_judge(rules, path, &leaf);
	bool is_ignored = ruling == RULING_IGNORE;

	unsifted.bytes = UINT64_MAX;
	enum ruling slowly = ignore_judge(rules, path, &unsifted);
	assert(slowly == ruling || slowly == RULING_TOO_COSTLY);

	/* The rules of a deeper file win. */
	if (ignore_add(&rules, span_of(is_ignored ? "!*" : "*"), 0) && strlen(path) < NAME_MAX)
		assert(ignore_judge(rules, path, &leaf) ==
		       (is_ignored ? RULING_KEEP : RULING_IGNORE));
}
