/* Walks a directory that an agent filled. No symlink is followed, and only files are opened. */
#pragma once

#include <sys/stat.h>

#include "base/list.h"

struct collector {
	/* Gets each regular file within the limits, open for reading. Its failure ends the walk. */
	int (*take)(void *context, const char *path, int fd, const struct stat *st,
		    struct error *err);
	void *context;
};

/* Goes in order of name. What it leaves out is added to *skipped as "PATH: REASON". */
int collect_files(struct arena *arena, int dir, struct collector collector, struct strings *skipped,
		  struct error *err);
