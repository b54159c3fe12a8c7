/* What git's index says about a tree, remembered in a survey's memo. */
#pragma once

#include "workspace/survey.h"

struct indexed {
	struct strings submodules, secrets; /* as the index spells them */
	/* The secrets of the index proper. A shared part may be stale, or planted. */
	struct strings sure_secrets;
	bool is_unfit; /* too large to read, or it has a submodule whose name is elsewhere */
};

/* The entries of a repository's index that are submodules, or have the name of a secret. */
struct indexed indexed_read(struct arena *arena, struct survey *survey, const char *git_dir);

/* Whether git surely tracks a secret. */
bool indexed_tracks(struct survey *survey, const char *path);
