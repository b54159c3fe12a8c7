/* Finds what would make the host run an agent's code. Nothing here changes a file. */
#pragma once

#include "git/config.h"
#include "workspace/custody.h"
#include "workspace/names.h"
#include "workspace/repos.h"

struct hazard {
	const char *path;
	const char *reason;
	struct span
		replacement; /* the harmless part of a git configuration; data is NULL if none */
};

struct hazards {
	struct arena *arena;
	const struct custody *custody; /* whatever it keeps is no hazard */
	LIST_OF(struct hazard);
};

void hazards_in_repo(struct hazards *hazards, const struct repo *repo);

/* path is where the trigger would be. */
void hazards_in_trigger(struct hazards *hazards, const struct trigger *trigger, const char *path);

/* Whether git would start nothing of an agent's for this address, used from a work tree at top. */
bool hazards_spare_address(const struct custody *custody, const char *top, const char *address);
