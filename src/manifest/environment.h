/* The command's environment: nothing of the caller's but what is known to be harmless. */
#pragma once

#include "cage/plan.h"

struct environment_request {
	const struct strings *asked; /* each NAME or NAME=VALUE */
	const char *user, *run_id;
};

/*
 * Fills plan->env, once the plan has its mounts and its cwd.
 * Returns the values asked for whose names are those of secrets.
 */
struct strings environment_plan(struct arena *arena, const struct environment_request *request,
				struct plan *plan);

/* Where the caller's own shell would find a program, or NULL. */
const char *environment_find_on_host(struct arena *arena, const struct plan *plan,
				     const char *name);

/* Says in a sentence why the cage has no such program. */
const char *environment_explain_missing(struct arena *arena, const struct plan *plan,
					const char *name);
