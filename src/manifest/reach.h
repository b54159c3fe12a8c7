/* What a run's tools may name and start: less than its cage holds, and never more. */
#pragma once

#include "cage/plan.h"
#include "shell/scopes.h"

struct manifest;

/* One --allow-program. */
struct program {
	const char *name;     /* as typed */
	const char *path;     /* absolute; NULL if it cannot be allowed */
	const char *obstacle; /* why not */
};

/* The user's name for a place, where that passes through a symlink that the cage lacks. */
struct alias {
	const char *name, *real;
};

struct reach {
	struct strings read, write; /* trees */
	struct scopes scopes;
	struct {
		LIST_OF(struct program);
	} programs;
	struct {
		LIST_OF(struct alias);
	} aliases;
};

/* The trees, the scopes and where the policy's paths lead, once the plan has its grants. */
void reach_find_paths(struct arena *arena, struct manifest *manifest);

/* Those of the grants, the current directory and the home. */
void reach_find_aliases(struct arena *arena, struct manifest *manifest);

/* An absolute path by its real name, or NULL if it lies in no alias. */
const char *reach_unalias(struct arena *arena, const struct reach *reach, const char *path);

/* Once the plan has its environment. */
void reach_find_programs(struct arena *arena, struct manifest *manifest);

/* The allowed program that an agent's argv[0] stands for, or NULL. */
const struct program *reach_match_program(struct arena *arena, const struct manifest *manifest,
					  const char *word);
