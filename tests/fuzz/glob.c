/* A pattern and a path, one a line. */
#include "fuzz.h"

#include <limits.h>

#include "base/glob.h"
#include "base/path.h"

static bool matches_at_or_above(struct arena *arena, const char *pattern, const char *path)
{
	return glob_match(pattern, path) ||
	       (path[1] && matches_at_or_above(arena, pattern, path_parent(arena, path)));
}

static void fuzz(struct arena *arena, struct span input)
{
	const char *typed = take_line(arena, &input);
	const char *path = path_clean(arena, path_join(arena, "/w", take_line(arena, &input)));
	const char *pattern = glob_anchor(arena, "/w", "/h", typed);

	if (strlen(path) > NAME_MAX)
		return;
	assert(*pattern == '/');
	assert(glob_match(glob_quote(arena, path), path));
	assert(glob_covers(pattern, path) == matches_at_or_above(arena, pattern, path));
	if (glob_match(pattern, path) && path[1])
		assert(glob_may_match_below(pattern, path_parent(arena, path)));
	if (!glob_has_wildcard(pattern))
		assert(glob_covers(pattern, path) == path_within(pattern, path));
}
