#include "shell/scopes.h"

#include <string.h>

#include "base/glob.h"

static const char *const names[] = {
	[SCOPE_DENIED] = "denied",
	[SCOPE_PARTIAL_ONLY] = "partial-only",
	[SCOPE_ALLOWED] = "allowed",
};

const char *scope_access_name(enum scope_access access)
{
	return names[access];
}

bool scope_access_find(const char *name, enum scope_access *out)
{
	for (enum scope_access access = 0; access < ARRAY_SIZE(names); access++) {
		if (strcmp(names[access], name) == 0) {
			*out = access;
			return true;
		}
	}
	return false;
}

const struct scope *scopes_forbid(const struct scopes *scopes, const char *path, bool is_partial)
{
	enum scope_access needed = is_partial ? SCOPE_PARTIAL_ONLY : SCOPE_ALLOWED;

	list_each(scope, scopes)
		if (glob_covers(scope->glob, path))
			return scope->access < needed ? scope : NULL;
	return NULL;
}
