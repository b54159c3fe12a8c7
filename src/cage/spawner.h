/*
 * The spawner makes keepers (keeper.h) for the capability shell, which has no capability to make
 * namespaces. In a cage it is a part of pid 1.
 *
 * It reads nothing of what the shell sends: any packet asks for one keeper. The answer is
 * REPORT_READY with the keeper's channel, or REPORT_FAILED. It never waits for either of them.
 * The first answer comes unasked, so that a keeper is made while the shell starts.
 */
#pragma once

#include "cage/keeper.h"

enum {
	SPAWNER_KEEPERS_MAX = 64
};

struct spawner {
	int channel; /* -1 if there is no shell to serve */
	struct keeper_setup setup;
	pid_t keepers[SPAWNER_KEEPERS_MAX];
	int count;
};

/* Once the mounts and guards are made. Returns the shell's end of the channel. */
int spawner_open(struct spawner *spawner, const struct keeper_setup *setup, struct error *err);

/* Sends an answer, if the channel is open. Closes it if the shell leaves its answers unread. */
void spawner_answer(struct spawner *spawner);

/* When the channel is readable. Closes it if the shell is gone. */
void spawner_serve(struct spawner *spawner);

/* For each child that has been reaped. */
void spawner_forget(struct spawner *spawner, pid_t child);

/* After a mount's flags have changed, which its copies do not follow. */
void spawner_retire_keepers(const struct spawner *spawner);

/*
 * For a shell outside a cage: forks a spawner in new user, pid, mount, network and IPC namespaces,
 * which sees the caller's files. Returns its channel, and ends when that is closed; wait for it
 * with namespaces_reap(). The caller has no other thread.
 */
int spawner_launch(int *pidfd, struct error *err);
