/* What this directory's code keeps in the state directory, besides the record. */
#pragma once

#include "base/arena.h"

#define SHELF_LEASES "leases"	/* a file for each run that has not been settled */
#define SHELF_MEMOS "surveys"	/* see memo.h */
#define SHELF_SECRETS "secrets" /* a mark for each secret that a run made git track */

static inline const char *shelf_path(struct arena *arena, const char *state, const char *shelf)
{
	return arena_printf(arena, "%s/workspaces/%s", state, shelf);
}
