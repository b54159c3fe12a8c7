/* Where cgroups are on this machine: which hierarchy has a controller, and where it is mounted. */
#pragma once

#include "base/list.h"

struct cgroup_map {
	struct {
		LIST_OF(struct cgroup_hierarchy);
	} hierarchies;
	struct {
		LIST_OF(struct cgroup_mount);
	} mounts;
};

/* Reads the caller's own view, from /proc/self. */
int cgroup_map_read(struct arena *arena, struct cgroup_map *out, struct error *err);

/* 1 if a v1 hierarchy has the controller, and otherwise 2. */
int cgroup_map_version(const struct cgroup_map *map, const char *controller);

/*
 * The directory of a cgroup in the hierarchy that has the controller, or NULL if it is not mounted.
 * path is from the top of the hierarchy; NULL means the caller's own cgroup.
 */
const char *cgroup_map_directory(struct arena *arena, const struct cgroup_map *map,
				 const char *controller, const char *path);

/* The reverse: the path that a resolved directory stands for, or NULL if it is no such cgroup. */
const char *cgroup_map_path(struct arena *arena, const struct cgroup_map *map, int version,
			    const char *directory);
