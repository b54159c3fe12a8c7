#include "cage/namespaces.h"

#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"
#include "cage/plan.h"

static const struct {
	const char *file;
	long value;
	bool is_limit; /* it shows as ENOSPC */
	const char *advice;
} obstacles[] = {
	{ "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", 1, false,
	  "AppArmor gives user namespaces only to programs with a profile; as root, put "
	  "'abi <abi/4.0>, profile durward PATH flags=(unconfined) { userns, }' in "
	  "/etc/apparmor.d/durward, with this program's path for PATH, and load it with "
	  "'apparmor_parser -r /etc/apparmor.d/durward'" },
	{ "/proc/sys/kernel/unprivileged_userns_clone", 0, false,
	  "this machine keeps user namespaces for root (kernel.unprivileged_userns_clone is 0); "
	  "start durward as root, or in a virtual machine" },
	{ "/proc/sys/user/max_user_namespaces", 0, true,
	  "this machine allows no user namespaces (user.max_user_namespaces is 0); "
	  "start durward in a virtual machine" },
};

int namespaces_fail(struct error *err, const char *what)
{
	scoped(arena) struct arena arena = { 0 };
	int cause = errno;
	const char *advice = NULL;

	if (cause == ENOSPC)
		advice =
			"its limit under /proc/sys/user is 0 or used up; end some other sandboxes, or start durward in a virtual machine";
	else if (cause == EPERM || cause == EACCES || cause == EINVAL || cause == ENOSYS)
		advice =
			"a container, a chroot or another sandbox forbids it; start durward outside";
	else
		return fail_errno(err, "cannot %s", what);
	array_each(obstacle, obstacles) {
		struct span text;

		if (obstacle->is_limit == (cause == ENOSPC) &&
		    file_read(&arena, AT_FDCWD, obstacle->file, 32, &text, err) == 0 &&
		    strtol(text.data, NULL, 10) == obstacle->value)
			advice = obstacle->advice;
	}
	return fail(err, ERR_UNSUPPORTED, "cannot %s (%s): %s", what, strerror(cause), advice);
}

pid_t namespaces_fork(int *pidfd, struct identity *outside, struct error *err)
{
	*outside = (struct identity){ geteuid(), getegid() };
	/* The other namespaces are left to the child, so that the parent can get on with its work.
	 */
	long pid =
		syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | CLONE_PIDFD, NULL, pidfd, 0, 0);

	return pid < 0 ? namespaces_fail(err, "make a user namespace with a pid namespace in it")
		       : (pid_t)pid;
}

static int map_id(const char *file, unsigned id)
{
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1\n", id, id);
	return file_write(AT_FDCWD, file, line);
}

static int raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	scoped(fd) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	return fd < 0 ? -1 : ioctl(fd, SIOCSIFFLAGS, &request);
}

int namespaces_map_ids(const struct identity *outside, struct error *err)
{
	if (file_write(AT_FDCWD, "/proc/self/setgroups", "deny") < 0 ||
	    map_id("/proc/self/uid_map", outside->uid) < 0 ||
	    map_id("/proc/self/gid_map", outside->gid) < 0)
		return namespaces_fail(err, "map ids in a user namespace");
	return 0;
}

int namespaces_leave(int kinds, struct error *err)
{
	static const struct {
		int kind;
		const char *what;
	} steps[] = {
		{ CLONE_NEWUSER, "make a user namespace" },
		{ CLONE_NEWNS, "make a mount namespace" },
		{ CLONE_NEWNET, "make a network namespace" },
		{ CLONE_NEWIPC, "make an IPC namespace" },
		{ CLONE_NEWUTS, "make a UTS namespace" },
		{ CLONE_NEWCGROUP, "make a cgroup namespace" },
	};

	array_each(step, steps)
		if ((kinds & step->kind) && unshare(step->kind) < 0)
			return namespaces_fail(err, step->what);
	if ((kinds & CLONE_NEWUTS) && sethostname(CAGE_HOSTNAME, strlen(CAGE_HOSTNAME)) < 0)
		return fail_errno(err, "cannot name the cage");
	if ((kinds & CLONE_NEWNET) && raise_loopback() < 0)
		return fail_errno(err, "cannot bring up the cage's loopback interface");
	return 0;
}

int namespaces_enter(const struct identity *outside, struct error *err)
{
	if (namespaces_map_ids(outside, err) < 0)
		return -1;
	return namespaces_leave(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS, err);
}

int namespaces_part_mounts(struct error *err)
{
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return namespaces_fail(err, "part the cage's mounts from the host's");
	return 0;
}

int namespaces_reap(int pidfd)
{
	siginfo_t info = { 0 };

	if (TEMP_FAILURE_RETRY(waitid(P_PIDFD, (id_t)pidfd, &info, WEXITED | __WALL)) < 0)
		return -1;
	return info.si_code == CLD_EXITED ? info.si_status : -1;
}
