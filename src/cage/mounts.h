/* Builds a plan's mounts into a new root and moves there. For the cage's pid 1. */
#pragma once

#include <sys/mount.h>

#include "cage/landlock.h"
#include "cage/plan.h"

/*
 * Makes the mounts below root that were not made early, and adds their Landlock rules. It may leave
 * the current directory anywhere below root.
 */
int mounts_build(int root, const struct plan *plan, const struct landlock *landlock,
		 struct error *err);

/* A root with nothing in it, still writable, with the host's still in reach. */
int mounts_new_root(struct error *err);

/* Makes root the root, and read-only. The host's is gone from then on. */
int mounts_enter(int root, struct error *err);

/* From here on, what is mounted also appears in the copies of this mount namespace. */
int mounts_share(struct error *err);

/* In such a copy, with a new pid namespace: covers /proc and /dev/pts with new ones. */
int mounts_renew(const struct plan *plan, const struct landlock *landlock, struct error *err);

/* The calls below take O_PATH descriptors, and set errno. */

/* A copy of the mounts at and below fd, attached nowhere, with these MOUNT_ATTR_ flags added. */
int mount_copy(int fd, unsigned attributes);

int mount_attach(int tree, int target);
int mount_restrict(int tree, unsigned attributes);

/* A new file system, attached nowhere. options are pairs of name and value, then NULL. */
int mount_new(const char *type, const char *const *options, unsigned attributes);

/* The same for /proc, which some hosts forbid. */
int mount_new_proc(unsigned attributes, struct error *err);
