/*
 * Applies a plan's guards and keeps them applied. For the cage's pid 1.
 *
 * A guard is a mount, and a mount belongs to a file, not to its name. When the host saves by
 * renaming a new file into place, the new one is bare, so the names are watched.
 */
#pragma once

#include <sys/stat.h>

#include "cage/plan.h"

struct guards {
	const struct plan *plan;
	struct guard_state *states; /* one for each guard */
	struct mount_state *mounts; /* one for each mount */
	struct {
		LIST_OF(struct watch);
	} watches;
};

/* Before mounts_enter(): makes the masks below root, and watches the single files granted. */
int guards_prepare(struct arena *arena, const struct plan *plan, int root, struct guards *out,
		   struct error *err);

/* After mounts_enter(). From here on, SIGIO says that a guard may have come off. */
int guards_install(struct arena *arena, struct guards *guards, struct error *err);

/* After mounts_renew(): puts the guards on the new /proc. */
int guards_renew(struct guards *guards, struct error *err);

/* Returns 1 if some guard has come off, 0 if none has, or -1. */
int guards_check(struct guards *guards, struct error *err);

enum {
	GUARD_ON_SAVED_FILE = 1,
	GUARD_ON_NEW_FILE, /* the name stood empty for a while, so anyone may have made it */
};

/* Returns one of those if this guard had to be put on, 0 if it is on or has no file, or -1. */
int guards_restore(struct guards *guards, size_t index, struct error *err);

/* True once, when the host has replaced this mount's single file. It is read-only from then on. */
bool guards_grant_went_stale(struct guards *guards, size_t index);
