#include <sys/wait.h>

#include "base/id.h"
#include "base/scoped.h"
#include "cage/cgroup.h"
#include "cage/probe.h"

/* No limit on memory is overrun: the kernel would log it, and a desktop would raise an alarm. */
static const struct limit {
	const char *name, *flag;
	struct cgroup_limits limits;
} limits[] = {
	{ "memory-limit", "--memory", { .memory = 256 << 20 } },
	{ "pids-limit", "--pids", { .pids = 1 } },
	{ "cpu-limit", "--cpus", { .millicpus = 1000 } },
};

/* The child forks once, which both takes memory and passes a limit of one task. */
static int prove(const struct limit *limit, const struct cgroup *cgroup, struct error *err)
{
	pid_t child = cgroup_fork(cgroup, err);

	if (child == 0) {
		if (fork() > 0)
			wait(NULL);
		_exit(0);
	}
	if (child < 0)
		return -1;
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));

	struct cgroup_usage usage = cgroup_measure(cgroup);
	if ((limit->limits.pids && !usage.forks_refused) ||
	    (limit->limits.memory && !usage.peak_memory))
		return fail(err, ERR_SYSTEM,
			    "the kernel took the limit, but does not keep count; start durward "
			    "outside any container or other sandbox");
	return 0;
}

static struct diagnosis examine(struct arena *arena, const char *root, const struct limit *limit)
{
	scoped(cgroup) struct cgroup cgroup = { 0 };
	struct error err = { 0 };

	/* Made here and not in the child: on v2, a memory limit may need the caller to be alone. */
	if (cgroup_create(arena, root, id_new("probe").text, &limit->limits, &cgroup, &err) == 0 &&
	    prove(limit, &cgroup, &err) == 0)
		return (struct diagnosis){ limit->name, HEALTH_OK,
					   arena_printf(arena, "%s works, by cgroup v%d",
							limit->flag, cgroup.version) };
	if (err.kind == ERR_UNSUPPORTED)
		cgroup_reexec_in_scope(arena);
	const char *risk =
		limit->limits.pids && geteuid() == 0 ? ", and nothing holds root's fork bomb" : "";
	return (struct diagnosis){ limit->name, HEALTH_LIMITED,
				   arena_printf(arena, "%s is refused%s: %s", limit->flag, risk,
						err.text) };
}

void probe_limits(struct arena *arena, const char *root, struct diagnoses *findings)
{
	array_each(limit, limits)
		list_add(arena, findings, examine(arena, root, limit));
}
