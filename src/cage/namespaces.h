/* Making the namespaces, and saying what to do about it where a machine forbids them. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct identity {
	uid_t uid;
	gid_t gid;
};

/*
 * Like fork(), but the child is pid 1 of a new pid namespace in a new user namespace. It sends
 * no SIGCHLD: the parent waits on *pidfd. The caller has no other thread.
 */
pid_t namespaces_fork(int *pidfd, struct identity *outside, struct error *err);

/* In that child: keeps the caller's ids, and leaves the mount, network, IPC and UTS namespaces. */
int namespaces_enter(const struct identity *outside, struct error *err);

/* The two halves of that. kinds are CLONE_NEW flags. */
int namespaces_map_ids(const struct identity *outside, struct error *err);
int namespaces_leave(int kinds, struct error *err);

/* Until this call, what the host mounts still appears in the new mount namespace. */
int namespaces_part_mounts(struct error *err);

/* Explains errno after a failure to make one: "cannot WHAT (cause): remedy". Returns -1. */
int namespaces_fail(struct error *err, const char *what);

/* Waits for that child, and returns its exit code or -1. */
int namespaces_reap(int pidfd);
