/* All that one run may do. It is resolved once, before anything starts, and then only read. */
#pragma once

#include "base/id.h"
#include "control/places.h"
#include "manifest/options.h"
#include "workspace/defaults.h"

struct manifest {
	struct id id;
	struct options options;
	struct places places;
	const char *workspace, *role, *org;
	const char *home_dir;	   /* on the host, behind the cage's HOME */
	const char *artifacts_dir; /* on the host, behind /artifacts; or NULL */
	struct plan plan;
	struct defaults defaults;
	struct strings secrets; /* values that must not reach the record */
};

/* The part that needs no look into the workspace: the id, the places and the workspace's path. */
int manifest_begin(struct arena *arena, const struct options *options, struct manifest *out,
		   struct error *err);

/* The rest. still_secret is from lease_recover(). Nothing in the workspace is changed. */
int manifest_resolve(struct arena *arena, struct manifest *manifest, const struct strings *argv,
		     const struct strings *still_secret, struct error *err);

/* Makes the directories of durward's own that the plan mounts. */
int manifest_make_dirs(const struct manifest *manifest, struct error *err);
