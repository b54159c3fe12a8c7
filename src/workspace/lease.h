/*
 * A run's hold on its writable trees. It is a locked file with the run's custody in it: if the
 * supervisor dies, the lock goes and the file stays, and the next launch settles the trees instead.
 */
#pragma once

#include "workspace/defaults.h"

struct held_place {
	const char *path;
	int lock;
};

struct lease {
	const char *state, *run_id;
	struct custody *custody;
	int file;
	struct {
		LIST_OF(struct held_place);
	} places;
};

/* Where a run's copies of git's settings are, on the host. */
const char *lease_copies_dir(struct arena *arena, const char *state, const char *run_id);

/* Makes what the plan counts on. Call lease_end() whether or not it succeeds. */
int lease_take(struct arena *arena, const char *state, const char *run_id,
	       struct defaults *defaults, struct lease *out, struct error *err);

/* What is at this path is the user's no more, and will be judged like any new file. */
void lease_disown(struct lease *lease, const char *path);

/* With nothing of the run alive: settles its trees, and removes what lease_take() made. */
void lease_end(struct arena *arena, struct lease *lease, struct notices *notices);

/* Settles after every run whose supervisor died. Returns the secrets hidden from those still alive.
 */
struct strings lease_recover(struct arena *arena, const char *state, struct notices *notices);
