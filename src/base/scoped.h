/*
 * Cleanup by scope: `scoped(fd) int fd = open(...);` calls release_fd(&fd) on the way out.
 * A module makes its own type scoped by declaring release_NAME().
 */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#define scoped(name) __attribute__((cleanup(release_##name)))

/* Closes *fd if it is open, and leaves -1. errno is kept. */
static inline void release_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline void release_dir(DIR **dir)
{
	int saved = errno;

	if (*dir)
		closedir(*dir);
	errno = saved;
}

/* Moves a descriptor out of its scope. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
