/*
 * Limits on memory, tasks and processor time, by a cgroup made for one run. Only the command and
 * its descendants are in it: the supervisor and the cage's pid 1 outlive whatever the limits do.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/arena.h"

/* Zero means no limit. */
struct cgroup_limits {
	int64_t memory; /* bytes, with no swap beyond them */
	int64_t pids;
	int64_t millicpus;
};

struct cgroup {
	int version;	/* 1 or 2; 0 when zeroed, and then every call below is a no-op */
	int entry[3];	/* all that cgroup_fork() needs open; -1 where unused */
	int task_limit; /* the file that cgroup_exempt_tasks() needs open; or -1 */
	struct cgroup_private *private;
};

struct cgroup_usage {
	int64_t peak_memory; /* bytes, or 0 if not measured */
	int64_t oom_kills;
	int64_t forks_refused;
};

/*
 * Makes the cgroup below root, or for NULL below the caller's own. name is unique to the run.
 * Fails, leaving nothing behind, unless every limit is enforced; ERR_UNSUPPORTED means that the
 * caller has no cgroup to divide, and the sentence names the remedy.
 */
int cgroup_create(struct arena *arena, const char *root, const char *name,
		  const struct cgroup_limits *limits, struct cgroup *out, struct error *err);

/*
 * After ERR_UNSUPPORTED: runs this same program again, with the same arguments, in a delegated
 * systemd scope. Returns only where that is not to be had, or has been done already.
 */
void cgroup_reexec_in_scope(struct arena *arena);

/*
 * Like fork(), but the child is in the cgroup. The cage's pid 1 calls it, inside its user, pid and
 * mount namespaces, where /sys is out of sight, and before there is a cgroup namespace.
 * If the child cannot be put there, no child is left and the parent gets -1.
 */
pid_t cgroup_fork(const struct cgroup *cgroup, struct error *err);

/*
 * The same in two halves, for a parent that must not wait for a child that the limits may slow.
 * The child starts in new namespaces of those CLONE_NEW kinds, and calls the second. Both set
 * errno.
 */
pid_t cgroup_clone(const struct cgroup *cgroup, unsigned kinds);
int cgroup_join(const struct cgroup *cgroup);

/* That many of its tasks are durward's own, and are not to count against the limit. */
void cgroup_exempt_tasks(const struct cgroup *cgroup, int count);

struct cgroup_usage cgroup_measure(const struct cgroup *cgroup);

/* Removes it, once its processes are gone. */
void release_cgroup(struct cgroup *cgroup);
