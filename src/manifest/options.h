/* What a person asks of a run, before anything is looked up: one table for every way in. */
#pragma once

#include "base/flag.h"
#include "base/list.h"
#include "cage/cgroup.h"

#define DANGER_MODE "danger-full-access"

enum mode {
	MODE_READ_ONLY,
	MODE_WORKSPACE_WRITE,
	MODE_ARTIFACT_WRITE,
	MODE_DANGER_FULL_ACCESS,
};

/* Zero means that the option was not given. Paths are as they were typed. */
struct options {
	const char *workspace;
	enum mode mode;
	struct strings read, write, hide, env;
	int64_t timeout_ms;
	struct cgroup_limits limits;
	const char *cgroup_root;
};

/* Ends with an empty entry. */
extern const struct flag option_flags[];

/* Does nothing for a flag that is not in that table. */
int options_set(struct arena *arena, struct options *options, const struct flag *flag,
		const char *value, struct error *err);

const char *mode_name(enum mode mode);
