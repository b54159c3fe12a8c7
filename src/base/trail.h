/* A path resolved one component at a time, to see everything that its meaning depends on. */
#pragma once

#include <sys/stat.h>

#include "base/list.h"

struct step {
	const char *path; /* absolute; only its last component can be a symlink */
	mode_t mode;	  /* its type alone */
};

struct trail {
	struct {
		LIST_OF(struct step);
	} steps;	 /* every directory and symlink on the way, and the last file reached */
	const char *end; /* what realpath() would say; NULL if the way is broken or barred */
	const char *aim; /* then, unless links loop: the first step not taken, and all after it */
};

/* path is absolute. */
struct trail trail_follow(struct arena *arena, const char *path);
