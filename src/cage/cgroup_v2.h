/*
 * Getting controllers into a node of the v2 hierarchy. A parent that has processes of its own can
 * hand down only pids and cpu, and only to a threaded child; memory needs a parent that has none.
 */
#pragma once

#include "base/list.h"
#include "cage/cgroup_node.h"

/* What was changed in the parent. Zeroed: nothing that needs undoing. */
enum cgroup_change {
	CGROUP_UNCHANGED,
	CGROUP_THREADED, /* it is the root of a threaded subtree */
	CGROUP_VACATED,	 /* the caller, its only process, has moved into the node */
};

/*
 * Returns the directory for the limits and the command: the node, or a child of it.
 * Sets *change even when it fails.
 */
int cgroup_v2_prepare(struct arena *arena, const struct cgroup_node *node,
		      const struct strings *controllers, enum cgroup_change *change,
		      struct error *err);

/* Removes the node, and puts the parent back as it was unless another run still needs it. */
void cgroup_v2_remove(const struct cgroup_node *node, enum cgroup_change change);
