#include "cage/cgroup_v2.h"

#include <string.h>

#include "base/file.h"

#define SUBTREE_CONTROL "cgroup.subtree_control"

enum {
	ENABLE_TRIES = 100,
};

static int check_offered(struct arena *arena, const struct cgroup_node *node,
			 const struct strings *controllers, struct error *err)
{
	const char *text = cgroup_file(arena, node->parent, "cgroup.controllers") ?: "";
	struct strings offered =
		strings_split(arena, arena_copy(arena, text, strcspn(text, "\n")), ' ');

	list_each(controller, controllers)
		if (!strings_have(&offered, *controller))
			return fail(err, ERR_INVALID, "%s has not been given the %s controller",
				    node->parent_path, *controller);
	return 0;
}

/* The top of the hierarchy, which has no cgroup.type, may have both processes and children. */
static bool is_occupied(struct arena *arena, int dir)
{
	if (faccessat(dir, "cgroup.type", F_OK, 0) < 0)
		return false;
	const char *processes = cgroup_file(arena, dir, "cgroup.procs");
	return !processes || *processes;
}

static int make_threaded(const struct cgroup_node *node, enum cgroup_change *change,
			 struct error *err)
{
	/* No process could enter those other children for as long as the run lasted. */
	if (node->has_strangers)
		return fail(err, ERR_CONFLICT, "%s has both processes and cgroups in it",
			    node->parent_path);
	if (file_write(node->dir, "cgroup.type", "threaded") < 0)
		return fail_errno(err, "cannot make a threaded cgroup in %s", node->parent_path);
	*change = CGROUP_THREADED;
	return 0;
}

static int vacate(struct arena *arena, const struct cgroup_node *node, enum cgroup_change *change,
		  struct error *err)
{
	const char *processes = cgroup_file(arena, node->parent, "cgroup.procs") ?: "";

	if (strcmp(processes, arena_printf(arena, "%d\n", getpid())) != 0)
		return fail(err, ERR_CONFLICT, "%s has other processes in it", node->parent_path);
	if (mkdirat(node->dir, "supervisor", 0755) < 0 ||
	    file_write(node->dir, "supervisor/cgroup.procs", "0") < 0)
		return fail_errno(err, "cannot move out of %s", node->parent_path);
	*change = CGROUP_VACATED;
	return 0;
}

/*
 * The kernel does not let a parent take back a controller that a child hands down in turn. So the
 * second write keeps the limits in force when another run ends, or when systemd resets the parent.
 * Either may come between the two writes.
 */
static int enable(const struct cgroup_node *node, const struct strings *controllers,
		  struct error *err)
{
	scoped(buf) struct buf request = { 0 };

	list_each(controller, controllers)
		buf_printf(&request, "+%s ", *controller);
	for (int tries = 0; tries < ENABLE_TRIES; tries++) {
		if (file_write(node->parent, SUBTREE_CONTROL, request.data) < 0)
			break;
		if (file_write(node->dir, SUBTREE_CONTROL, request.data) == 0)
			return 0;
		if (errno != ENOENT)
			break;
	}
	return fail_errno(err, "cannot enable controllers in %s", node->parent_path);
}

/* One at a time: those that another run holds are refused, and that run will disable them. */
static void disable(int dir)
{
	static const char *const requests[] = { "-memory", "-cpu", "-pids" };

	array_each(request, requests)
		file_write(dir, SUBTREE_CONTROL, *request);
}

int cgroup_v2_prepare(struct arena *arena, const struct cgroup_node *node,
		      const struct strings *controllers, enum cgroup_change *change,
		      struct error *err)
{
	bool memory = strings_have(controllers, "memory");

	if (check_offered(arena, node, controllers, err) < 0)
		return -1;
	if (is_occupied(arena, node->parent) &&
	    (memory ? vacate(arena, node, change, err) : make_threaded(node, change, err)) < 0)
		return -1;
	if (enable(node, controllers, err) < 0)
		return -1;

	/* A node that hands down memory can have no process of its own. */
	const char *leaf = memory ? "command" : "";
	int dir = -1;
	if (!memory || mkdirat(node->dir, leaf, 0755) == 0)
		dir = open_beneath(node->dir, leaf, O_PATH | O_DIRECTORY);
	return dir < 0 ? fail_errno(err, "cannot make a cgroup in %s", node->parent_path) : dir;
}

void cgroup_v2_remove(const struct cgroup_node *node, enum cgroup_change change)
{
	if (change == CGROUP_VACATED) {
		disable(node->dir);
		disable(node->parent);
		file_write(node->parent, "cgroup.procs", "0");
	}
	cgroup_node_remove(node);
	if (change == CGROUP_THREADED)
		disable(node->parent);
}
