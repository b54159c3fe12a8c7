#include "base/glob.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/path.h"

static const char *after(const char *path)
{
	path = strchrnul(path, '/');
	return path + strspn(path, "/");
}

static bool is_any_depth(const char *pattern)
{
	return strncmp(pattern, "**", 2) == 0 && (pattern[2] == '/' || !pattern[2]);
}

/* Matches the first piece of pattern, up to the separator, against text. */
static bool piece_matches(const char *pattern, char separator, const char *text, int flags)
{
	size_t size = (size_t)(strchrnul(pattern, separator) - pattern);
	char piece[PATH_MAX];

	if (size >= sizeof(piece))
		return false;
	*(char *)mempcpy(piece, pattern, size) = '\0';
	return fnmatch(piece, text, flags) == 0;
}

static bool component_matches(const char *pattern, const char *path)
{
	size_t size = strcspn(path, "/");
	char name[4 * NAME_MAX + 1]; /* some file systems count characters, not bytes */

	if (size >= sizeof(name))
		return false;
	*(char *)mempcpy(name, path, size) = '\0';
	return piece_matches(pattern, '/', name, 0);
}

static bool match(const char *pattern, const char *path, bool or_above)
{
	/* Only the latest `**` is ever retried: what an earlier one could take, it can too. */
	const char *retry_pattern = NULL, *retry_path = NULL;

	while (*path && (*pattern || !or_above)) {
		if (is_any_depth(pattern)) {
			pattern = retry_pattern = after(pattern);
			retry_path = path;
		} else if (*pattern && component_matches(pattern, path)) {
			pattern = after(pattern);
			path = after(path);
		} else if (retry_pattern) {
			pattern = retry_pattern;
			path = retry_path = after(retry_path);
		} else {
			return false;
		}
	}
	while (is_any_depth(pattern))
		pattern = after(pattern);
	return !*pattern;
}

bool glob_match(const char *pattern, const char *path)
{
	return match(pattern, path, false);
}

bool glob_covers(const char *pattern, const char *path)
{
	return match(pattern, path, true);
}

/* One component, which is not "", "." or "..". */
static bool is_lone_name(const char *typed)
{
	size_t size = strcspn(typed, "/");

	return !*after(typed) && (size > 2 || strspn(typed, ".") < size);
}

bool globs_cover(const struct strings *patterns, const char *path)
{
	list_each(pattern, patterns)
		if (glob_covers(*pattern, path))
			return true;
	return false;
}

const char *glob_anchor(struct arena *arena, const char *root, const char *home, const char *typed)
{
	if (strncmp(typed, "~/", 2) == 0) {
		root = home;
		typed += 1 + strspn(typed + 1, "/");
	} else if (is_lone_name(typed)) {
		typed = path_join(arena, "**", typed);
	}
	return path_clean(arena, path_join(arena, glob_quote(arena, root), typed));
}

bool glob_may_match_below(const char *pattern, const char *dir)
{
	for (; *dir && !is_any_depth(pattern); pattern = after(pattern), dir = after(dir))
		if (!*pattern || !component_matches(pattern, dir))
			return false;
	return *pattern;
}

/* Spares most calls of fnmatch(). */
static bool may_start(char pattern, char text)
{
	return !isalpha((unsigned char)pattern) || (pattern | 0x20) == (text | 0x20);
}

bool glob_match_any(const char *patterns, const char *text)
{
	for (; *(patterns += strspn(patterns, " ")); patterns = strchrnul(patterns, ' '))
		if (may_start(*patterns, *text) && piece_matches(patterns, ' ', text, FNM_CASEFOLD))
			return true;
	return false;
}

bool glob_has_wildcard(const char *pattern)
{
	return strpbrk(pattern, "*?[\\") != NULL;
}

const char *glob_quote(struct arena *arena, const char *text)
{
	char *quoted = arena_alloc(arena, 2 * strlen(text) + 1);

	for (char *end = quoted; *text; *end++ = *text++)
		if (strchr("*?[\\ ", *text))
			*end++ = '\\';
	return quoted;
}
