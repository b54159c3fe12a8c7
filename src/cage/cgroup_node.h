/*
 * The directory that one run makes in one hierarchy. Its maker holds a lock from before it exists
 * until after it is gone, so one without a lock was left by a supervisor that was killed.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* A zeroed node has not been made. */
struct cgroup_node {
	const char *name;
	const char *parent_path;
	int parent, dir;
	bool has_strangers; /* the parent has children that are not durward's */
};

/* Also sweeps the parent. Controllers that share a hierarchy may each make the same node. */
int cgroup_node_make(struct arena *arena, const char *parent, const char *run,
		     struct cgroup_node *out, struct error *err);

/* Removes the nodes that killed supervisors left in a directory, if their processes are gone. */
void cgroup_node_sweep(const char *parent);

/* Removes the directory and the cgroups in it. The parent stays open. */
void cgroup_node_remove(const struct cgroup_node *node);

void release_cgroup_node(struct cgroup_node *node);

/* The text of one of a cgroup's files, or NULL if it cannot be read. */
const char *cgroup_file(struct arena *arena, int dir, const char *name);
