/*
 * Stops every process in the cage, for its pid 1.
 *
 * A cgroup's freezer is seldom to be had, and SIGSTOP is both seen by shells and undone by a
 * timer that sends SIGCONT. So a thread holds each task in a ptrace stop, which is neither; when
 * that thread ends, the kernel lets them all go, with their signals intact.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/error.h"

struct freezer {
	int holds;
	int cause; /* errno, if the thread failed */
	pthread_t thread;
	pid_t thread_id;
	sem_t frozen, released;
};

/* Returns once no task will run another instruction of its own. Holds nest. */
int freezer_hold(struct freezer *freezer, struct error *err);
void freezer_release(struct freezer *freezer);
