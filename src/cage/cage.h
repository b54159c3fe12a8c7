/*
 * A cage, from outside. No call waits for the cage to be built, so that the caller can plan and
 * write the record meanwhile. The cage reports on its channel; after REPORT_READY the command waits
 * for cage_start(). The cage dies with the thread that launched it.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/buf.h"
#include "cage/cgroup.h"
#include "cage/channel.h"
#include "cage/plan.h"

/* As a standard stream: the cage's own terminal. */
enum {
	STREAM_TERMINAL = -1
};

struct launch {
	const struct cgroup *cgroup;
	int streams[3];		/* borrowed; the only descriptors that the command gets */
	const char *input_path; /* if set, streams[0] is this file, and is opened anew read-only */

	/*
	 * If set, the command is this executable, the capability shell, with no environment and
	 * whatever the plan's argv says. It stays outside the cgroup, which holds what it starts.
	 * It must be mapped from a file, read-only, from the start of a page.
	 */
	struct span shell;
	bool spawns; /* the shell may have programs started, with the plan's lock-down */

	/* The caller's, as they were before the supervisor changed its own. */
	sigset_t signal_mask;
	struct rlimit file_limit;
};

struct cage {
	int pidfd;
	int channel;
	int starter;
};

#define CAGE_NONE ((struct cage){ -1, -1, -1 })

int cage_launch(const struct launch *launch, struct cage *out, struct error *err);

/* Has the mounts made that the plan holds so far. Those added later must replace none of them. */
int cage_mount(struct cage *cage, struct plan *plan, struct error *err);

/* After cage_mount(), with the finished plan. */
int cage_build(struct cage *cage, const struct plan *plan, struct error *err);

int cage_start(struct cage *cage, struct error *err);

/* Kills whatever is left, and waits until it is gone. */
void release_cage(struct cage *cage);
