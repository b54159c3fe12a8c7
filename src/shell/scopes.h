/* Write scopes: an ordered list of globs, of which the first that covers a path decides. */
#pragma once

#include "base/list.h"

enum scope_access {
	SCOPE_DENIED,
	SCOPE_PARTIAL_ONLY, /* an edit, but no write of the whole file, move or deletion */
	SCOPE_ALLOWED,
};

struct scope {
	const char *typed; /* the glob as a person gave it */
	const char *glob;  /* absolute, for glob_covers() */
	enum scope_access access;
};

struct scopes {
	LIST_OF(struct scope);
};

const char *scope_access_name(enum scope_access access);

/* Returns whether the name is one. */
bool scope_access_find(const char *name, enum scope_access *out);

/* The scope that forbids this change of an absolute path, or NULL. */
const struct scope *scopes_forbid(const struct scopes *scopes, const char *path, bool is_partial);
