#include "cage/spawner.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>

#include "base/scoped.h"
#include "cage/channel.h"
#include "cage/mounts.h"
#include "cage/namespaces.h"

int spawner_open(struct spawner *spawner, const struct keeper_setup *setup, struct error *err)
{
	int ends[2];

	if (mounts_share(err) < 0 || channel_open(ends, err) < 0)
		return -1;
	scoped(fd) int other = ends[1];
	*spawner = (struct spawner){ ends[0], *setup };
	if (fcntl(spawner->channel, F_SETFL, O_NONBLOCK) < 0)
		return fail_errno(err, "cannot open the spawner's channel");
	return take_fd(&other);
}

/* Returns its channel. */
static int fork_keeper(struct spawner *spawner, struct error *err)
{
	const struct cgroup *cgroup = spawner->setup.cgroup;
	int ends[2];

	if (spawner->count == SPAWNER_KEEPERS_MAX)
		return fail(err, ERR_LIMIT,
			    "%d programs are running, which is the most at one time; wait for one",
			    SPAWNER_KEEPERS_MAX);
	if (channel_open(ends, err) < 0)
		return -1;
	scoped(fd) int outer = ends[0];
	scoped(fd) int inner = ends[1];

	cgroup_exempt_tasks(cgroup, spawner->count + 1);
	pid_t keeper = cgroup_clone(cgroup, CLONE_NEWPID | CLONE_NEWNS);
	if (keeper == 0)
		keeper_main(&spawner->setup, inner);
	if (keeper < 0) {
		namespaces_fail(err, "make a pid namespace for a program");
		cgroup_exempt_tasks(cgroup, spawner->count);
		return -1;
	}
	spawner->keepers[spawner->count++] = keeper;
	return take_fd(&outer);
}

void spawner_answer(struct spawner *spawner)
{
	if (spawner->channel < 0)
		return;
	struct message answer = { REPORT_READY };
	scoped(fd) int keeper = fork_keeper(spawner, &answer.error);

	if (keeper < 0)
		answer.type = REPORT_FAILED;
	if (channel_send(spawner->channel, &answer, keeper) < 0)
		release_fd(&spawner->channel);
}

void spawner_serve(struct spawner *spawner)
{
	char ignored;

	/* The kernel discards the rest of the packet, and any descriptor that came with it. */
	if (recv(spawner->channel, &ignored, 1, 0) <= 0)
		release_fd(&spawner->channel);
	spawner_answer(spawner);
}

void spawner_forget(struct spawner *spawner, pid_t child)
{
	for (int i = 0; i < spawner->count; i++) {
		if (spawner->keepers[i] != child)
			continue;
		spawner->keepers[i] = spawner->keepers[--spawner->count];
		cgroup_exempt_tasks(spawner->setup.cgroup, spawner->count);
	}
}

void spawner_retire_keepers(const struct spawner *spawner)
{
	for (int i = 0; i < spawner->count; i++)
		kill(spawner->keepers[i], KEEPER_RETIRE);
}
