/* Takes from the calling process, for good, all that a caged command must not have. */
#pragma once

#include <stdint.h>

#include "cage/landlock.h"
#include "cage/seccomp.h"

/* task_limit is as in struct plan. */
int lockdown(int64_t task_limit, const struct landlock *landlock, enum seccomp_filter filter,
	     struct error *err);
