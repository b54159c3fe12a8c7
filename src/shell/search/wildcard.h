/* Globs that are tried on every name of a walk, so that failing to match must cost next to nothing.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/buf.h"
#include "base/list.h"

/* The last component of a path. */
struct leaf {
	const char *name;
	uint64_t bytes; /* a bit for each kind of byte in the name */
	bool is_dir;
};

struct leaf leaf_of(const char *name, bool is_dir);

struct wildcard {
	const char *glob;
	uint64_t bytes;	  /* those that a matching leaf must have */
	const char *clue; /* a name that a matching path must have, or NULL */
	bool is_anchored, is_for_dirs;
};

struct wildcards {
	LIST_OF(struct wildcard);
};

/* Reads a pattern as gitignore(5) does. Returns false for one that nothing can match. */
bool wildcard_parse(struct arena *arena, struct span text, struct wildcard *out);

/* Matches the topmost of the paths that glob_covers() holds true for. */
struct wildcard wildcard_covering(struct arena *arena, const char *glob);

/* Reads a request's glob: the same, with `{a,b}`. */
int wildcards_parse(struct arena *arena, const char *glob, struct wildcards *out,
		    struct error *err);

/* The quick part of wildcard_matches(). */
static inline bool wildcard_may_match(const struct wildcard *wildcard, const char *path,
				      const struct leaf *leaf)
{
	return !(wildcard->bytes & ~leaf->bytes) && (leaf->is_dir || !wildcard->is_for_dirs) &&
	       (!wildcard->clue || strstr(path, wildcard->clue));
}

/* path ends in the leaf, and starts where an anchored pattern does. */
bool wildcard_matches(const struct wildcard *wildcard, const char *path, const struct leaf *leaf);
bool wildcards_match(const struct wildcards *any, const char *path, const struct leaf *leaf);

bool wildcards_may_match_below(const struct wildcards *any, const char *dir);

/*
 * The `]` that ends the set that starts at `open`, or NULL. One of the characters in `nots` may
 * negate it. Globs and regular expressions agree on the rest.
 */
const char *bracket_end(const char *open, const char *nots);
