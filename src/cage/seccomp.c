#include "cage/seccomp.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/list.h"

#include "seccomp_filters.h"

int seccomp_enforce(struct error *err)
{
	struct sock_fprog program = { ARRAY_SIZE(user_filter), (struct sock_filter *)user_filter };

	if (geteuid() == 0 || getegid() == 0)
		program = (struct sock_fprog){ ARRAY_SIZE(root_filter),
					       (struct sock_filter *)root_filter };
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
		return fail_errno(err, "cannot load the seccomp filter");
	return 0;
}
