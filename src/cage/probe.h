/*
 * Finds out what this machine lets a cage do, by doing it in throw-away children. The calls block
 * until those are gone, and leave nothing behind. The caller has no other thread.
 */
#pragma once

#include "base/list.h"

enum health {
	HEALTH_OK,
	HEALTH_LIMITED,	 /* runs work, but not with every flag */
	HEALTH_BROKEN,	 /* no run can start */
	HEALTH_UNTESTED, /* it stands on something that is broken */
};

struct diagnosis {
	const char *name;
	enum health health;
	const char *detail; /* what was seen; or the cause and the fix */
};

struct diagnoses {
	LIST_OF(struct diagnosis);
};

/* Adds a finding for each feature that every cage needs. */
void probe_cage(struct arena *arena, struct diagnoses *findings);

/*
 * Adds a finding for each cgroup limit; root is as for cgroup_create(). Like a run, it may start
 * this program again in a systemd scope, so nothing should have been printed yet.
 */
void probe_limits(struct arena *arena, const char *root, struct diagnoses *findings);
