/* The repositories in a tree: every place where the host's git might find settings to obey. */
#pragma once

#include "workspace/survey.h"

struct repo {
	const char *top;	/* its work tree, or NULL if none leads to it */
	const char *git_dir;	/* unresolved; NULL if top/.git leads nowhere */
	bool near;		/* near the top of the tree, or part of another repository */
	bool strays;		/* its index has a submodule outside its work tree, or might have */
	struct strings secrets; /* files with such a name that its index holds */
};

struct repos {
	LIST_OF(struct repo);
};

struct repos repos_find(struct arena *arena, struct survey *survey);
