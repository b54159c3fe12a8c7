#include "cage/lockdown.h"

#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cage/namespaces.h"

static int drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	unsigned long capability = 0;

	/* Root gets its bounding set back from every execve, so that goes first. */
	while (prctl(PR_CAPBSET_DROP, capability) == 0)
		capability++;
	if (errno != EINVAL || capability <= CAP_CHECKPOINT_RESTORE)
		return -1;
	return (int)syscall(SYS_capset, &header, none);
}

int lockdown(int64_t task_limit, const struct landlock *landlock, enum seccomp_filter filter,
	     struct error *err)
{
	struct rlimit tasks = { (rlim_t)task_limit, (rlim_t)task_limit };

	/* Here and not in pid 1, so that the namespace's root is the command's own cgroup. */
	if (namespaces_leave(CLONE_NEWCGROUP, err) < 0)
		return -1;
	/* Counted for each user namespace, so the caller's other processes take none of it. */
	if (task_limit && setrlimit(RLIMIT_NPROC, &tasks) < 0)
		return fail_errno(err, "cannot limit the number of tasks");
	/* After the last step that needs one. */
	if (drop_capabilities() < 0)
		return fail_errno(err, "cannot drop capabilities");
	/* Both of the next two demand it. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail_errno(err, "cannot set no_new_privs");
	if (landlock_enforce(landlock, err) < 0)
		return -1;
	/* Last, so that the filter need allow nothing for the steps above. */
	return seccomp_enforce(filter, err);
}
