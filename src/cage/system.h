/* The part of every cage that is the same: programs, a safe part of /etc, devices, /proc, /tmp. */
#pragma once

#include "cage/plan.h"

/* user is the login name that the cage's /etc/passwd gives to the caller. */
int system_plan(struct arena *arena, struct plan *plan, const char *user, struct error *err);

/* The mount of /proc, which is a part of that plan. */
struct mount system_proc(void);

/* The default limit on tasks: a fork bomb stops there, with room left for the caller's own. */
int64_t system_task_limit(void);
