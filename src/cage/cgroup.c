#include "cage/cgroup.h"

#include <inttypes.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "cage/cgroup_map.h"
#include "cage/cgroup_v2.h"

enum controller {
	PIDS,
	MEMORY,
	CPU,
	CONTROLLERS,
};

static const char *const controller_names[CONTROLLERS] = { "pids", "memory", "cpu" };

/* The kernel shares out processor time in periods of 100 ms. */
enum {
	QUOTA_US_PER_MILLICPU = 100,
};

static const struct setting {
	int version;
	enum controller controller;
	const char *file;
	const char *value; /* NULL for the limit itself */
	bool for_swap;	   /* a kernel that does not account for swap lacks the file */
} settings[] = {
	{ 1, PIDS, "pids.max" },
	{ 1, MEMORY, "memory.limit_in_bytes" },
	{ 1, MEMORY, "memory.memsw.limit_in_bytes", .for_swap = true },
	{ 1, MEMORY, "memory.oom_control", "0" }, /* or it could inherit "hang instead of dying" */
	{ 1, CPU, "cpu.cfs_quota_us" },
	{ 2, PIDS, "pids.max" },
	{ 2, MEMORY, "memory.max" },
	{ 2, MEMORY, "memory.swap.max", "0", .for_swap = true },
	{ 2, MEMORY, "memory.oom.group", "1" },
	{ 2, CPU, "cpu.max" },
};

struct cgroup_private {
	int64_t limits[CONTROLLERS];	       /* in the kernel's units; 0 for none */
	struct cgroup_node nodes[CONTROLLERS]; /* v2 has only the first */
	enum cgroup_change change;
};

/* The directory that holds a controller's files. */
static int dir_of(const struct cgroup *cgroup, enum controller controller)
{
	return cgroup->version == 1 ? cgroup->private->nodes[controller].dir : cgroup->entry[0];
}

/* A place to make cgroups in: one path, in whichever hierarchy has the controller. */
struct site {
	struct cgroup_map map;
	const char *path; /* NULL for the caller's own */
	const char *run;
};

static int make_node(struct arena *arena, const struct site *site, const char *controller,
		     struct cgroup_node *out, struct error *err)
{
	const char *parent = cgroup_map_directory(arena, &site->map, controller, site->path);

	if (!parent)
		return fail(err, ERR_NOT_FOUND, "no mounted cgroup has the %s controller",
			    controller);
	return cgroup_node_make(arena, parent, site->run, out, err);
}

static int make_v1(struct arena *arena, const struct site *site, struct cgroup *cgroup,
		   struct error *err)
{
	for (size_t i = 0; i < CONTROLLERS; i++) {
		struct cgroup_node *node = &cgroup->private->nodes[i];
		const char *controller = controller_names[i];

		if (!cgroup->private->limits[i]) {
			/* A run that was killed may have had more limits than this one. */
			const char *parent =
				cgroup_map_directory(arena, &site->map, controller, site->path);
			if (parent)
				cgroup_node_sweep(parent);
			continue;
		}
		if (make_node(arena, site, controller, node, err) < 0)
			return -1;
		cgroup->entry[i] = open_beneath(node->dir, "tasks", O_WRONLY);
		if (cgroup->entry[i] < 0)
			return fail_errno(err, "cannot use the cgroup in %s", node->parent_path);
	}
	return 0;
}

static int make_v2(struct arena *arena, const struct site *site, const struct strings *controllers,
		   struct cgroup *cgroup, struct error *err)
{
	struct cgroup_private *private = cgroup->private;

	if (make_node(arena, site, controllers->items[0], private->nodes, err) < 0)
		return -1;
	cgroup->entry[0] =
		cgroup_v2_prepare(arena, private->nodes, controllers, &private->change, err);
	return cgroup->entry[0] < 0 ? -1 : 0;
}

static int choose_root(struct arena *arena, const char *root, int version, struct site *site,
		       struct error *err)
{
	const char *resolved = path_resolve(arena, root);

	if (!resolved)
		return fail_errno(err, "cannot find %s", root);
	site->path = cgroup_map_path(arena, &site->map, version, resolved);
	if (!site->path)
		return fail(err, ERR_INVALID, "%s is not a cgroup v%d directory", root, version);
	return 0;
}

static int make(struct arena *arena, const char *root, const char *run,
		const struct strings *controllers, struct cgroup *cgroup, struct error *err)
{
	struct site site = { .run = run };

	if (cgroup_map_read(arena, &site.map, err) < 0)
		return -1;
	int version = cgroup_map_version(&site.map, controllers->items[0]);
	list_each(controller, controllers)
		if (cgroup_map_version(&site.map, *controller) != version)
			return fail(err, ERR_CONFLICT, "%s and %s are in different cgroup versions",
				    controllers->items[0], *controller);
	if (root && choose_root(arena, root, version, &site, err) < 0)
		return -1;
	cgroup->version = version;
	return version == 1 ? make_v1(arena, &site, cgroup, err)
			    : make_v2(arena, &site, controllers, cgroup, err);
}

static int explain(const char *root, struct error *err)
{
	struct error cause = *err;

	if (root)
		return fail_context(err, "--cgroup-root");
	return fail(
		err, ERR_UNSUPPORTED,
		"a limit needs a cgroup (%s); run durward in a systemd login session, or name a "
		"cgroup that is delegated to you with --cgroup-root",
		cause.text);
}

static bool machine_has_swap(void)
{
	struct sysinfo info;

	return sysinfo(&info) < 0 || info.totalswap > 0;
}

static int set_limits(struct arena *arena, const struct cgroup *cgroup, struct error *err)
{
	array_each(setting, settings) {
		int64_t limit = cgroup->private->limits[setting->controller];

		if (setting->version != cgroup->version || !limit)
			continue;
		const char *value = setting->value ?: arena_printf(arena, "%" PRId64, limit);
		if (file_write(dir_of(cgroup, setting->controller), setting->file, value) == 0)
			continue;
		if (!setting->for_swap || errno != ENOENT)
			return fail_errno(err, "cannot set the cgroup's %s to %s", setting->file,
					  value);
		if (machine_has_swap())
			return fail(err, ERR_REFUSED,
				    "a memory limit would spill into swap, which this kernel does "
				    "not account for; boot it with swapaccount=1");
	}
	return 0;
}

static int open_task_limit(struct cgroup *cgroup, struct error *err)
{
	if (!cgroup->private->limits[PIDS])
		return 0;
	cgroup->task_limit = open_beneath(dir_of(cgroup, PIDS), "pids.max", O_WRONLY);
	return cgroup->task_limit < 0 ? fail_errno(err, "cannot open the cgroup's pids.max") : 0;
}

int cgroup_create(struct arena *arena, const char *root, const char *name,
		  const struct cgroup_limits *limits, struct cgroup *out, struct error *err)
{
	struct cgroup_private *private = arena_alloc(arena, sizeof(*private));
	struct strings controllers = { 0 };

	*out = (struct cgroup){ .entry = { -1, -1, -1 }, .task_limit = -1, .private = private };
	private->limits[PIDS] = limits->pids;
	private->limits[MEMORY] = limits->memory;
	private->limits[CPU] = limits->millicpus * QUOTA_US_PER_MILLICPU;
	for (size_t i = 0; i < CONTROLLERS; i++)
		if (private->limits[i])
			list_add(arena, &controllers, controller_names[i]);
	if (!controllers.count)
		return 0;

	if (make(arena, root, name, &controllers, out, err) < 0)
		explain(root, err);
	else if (set_limits(arena, out, err) == 0 && open_task_limit(out, err) == 0)
		return 0;
	release_cgroup(out);
	return -1;
}

/*
 * Moving a process waits for an RCU grace period, which is longer than a whole launch. Two ways in
 * do not: being born there, on v2, and a thread moving itself, on v1.
 */
pid_t cgroup_clone(const struct cgroup *cgroup, unsigned kinds)
{
	struct clone_args args = {
		.flags = CLONE_INTO_CGROUP | kinds,
		.exit_signal = SIGCHLD,
		.cgroup = (unsigned)cgroup->entry[0],
	};

	if (cgroup->version == 2)
		return (pid_t)syscall(SYS_clone3, &args, sizeof(args));
	return (pid_t)syscall(SYS_clone, kinds | SIGCHLD, NULL, NULL, 0, 0);
}

int cgroup_join(const struct cgroup *cgroup)
{
	array_each(tasks, cgroup->entry)
		if (cgroup->version == 1 && *tasks >= 0 && write_all(*tasks, span_of("0")) < 0)
			return -1;
	return 0;
}

void cgroup_exempt_tasks(const struct cgroup *cgroup, int count)
{
	if (cgroup->version && cgroup->task_limit >= 0)
		dprintf(cgroup->task_limit, "%" PRId64, cgroup->private->limits[PIDS] + count);
}

static pid_t fork_v1(const struct cgroup *cgroup)
{
	int ends[2];
	int errnum = ESRCH; /* stands if the child dies before it reports */

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	scoped(fd) int reader = ends[0];
	scoped(fd) int writer = ends[1];
	pid_t child = fork();
	if (child < 0)
		return -1;
	if (child == 0) {
		errnum = cgroup_join(cgroup) < 0 ? errno : 0;
		if (write(writer, &errnum, sizeof(errnum)) < 0 || errnum)
			_exit(EXIT_FAILURE);
		return 0;
	}
	release_fd(&writer);
	if (TEMP_FAILURE_RETRY(read(reader, &errnum, sizeof(errnum))) > 0 && !errnum)
		return child;
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	errno = errnum;
	return -1;
}

pid_t cgroup_fork(const struct cgroup *cgroup, struct error *err)
{
	if (!cgroup->version) {
		pid_t child = fork();

		return child < 0 ? fail_errno(err, "cannot start the command") : child;
	}
	pid_t child = cgroup->version == 1 ? fork_v1(cgroup) : cgroup_clone(cgroup, 0);
	if (child < 0 && errno == EACCES)
		return fail(err, ERR_REFUSED,
			    "cannot start the command in its cgroup: durward must itself be "
			    "started inside the subtree that is delegated to you");
	return child < 0 ? fail_errno(err, "cannot start the command in its cgroup") : child;
}

/* The number on the line that starts with key, or 0. */
static int64_t read_count(int dir, const char *file, const char *key)
{
	scoped(arena) struct arena arena = { 0 };
	struct strings lines = strings_split(&arena, cgroup_file(&arena, dir, file) ?: "", '\n');

	list_each(line, &lines)
		if (text_starts(*line, key))
			return strtoll(*line + strlen(key), NULL, 10);
	return 0;
}

struct cgroup_usage cgroup_measure(const struct cgroup *cgroup)
{
	struct cgroup_usage usage = { 0 };
	bool v1 = cgroup->version == 1;

	if (!cgroup->version)
		return usage;
	if (cgroup->private->limits[PIDS])
		usage.forks_refused = read_count(dir_of(cgroup, PIDS), "pids.events", "max ");
	if (cgroup->private->limits[MEMORY]) {
		int dir = dir_of(cgroup, MEMORY);

		usage.peak_memory =
			read_count(dir, v1 ? "memory.max_usage_in_bytes" : "memory.peak", "");
		usage.oom_kills =
			read_count(dir, v1 ? "memory.oom_control" : "memory.events", "oom_kill ");
	}
	return usage;
}

void release_cgroup(struct cgroup *cgroup)
{
	if (!cgroup->version)
		return;
	release_fd(&cgroup->task_limit);
	array_each(entry, cgroup->entry)
		release_fd(entry);
	array_each(node, cgroup->private->nodes) {
		if (cgroup->version == 1)
			cgroup_node_remove(node);
		else if (node->name)
			cgroup_v2_remove(node, cgroup->private->change);
		release_cgroup_node(node);
	}
	cgroup->version = 0;
}
