/* What the parts of defaults_plan() share. Private to this directory. */
#pragma once

#include "git/user.h"
#include "workspace/defaults.h"
#include "workspace/repos.h"

struct planner {
	struct arena *arena;
	const struct defaults_request *request;
	struct plan *plan;
	struct defaults *out;
	struct git_user user;
	struct strings hidden; /* every path that git must not see */
};

/* protect.c */
void protect_triggers(struct planner *planner, const struct survey *survey);
void protect_repos(struct planner *planner, const struct repos *repos);
void protect_from_above(struct planner *planner, const char *root);
void protect_home(struct planner *planner);

/* hide.c */
void hide_secrets(struct planner *planner, struct survey *survey);
void hide_note_tracked(struct planner *planner, const struct repos *repos);
void hide_barred(struct planner *planner, const struct strings *dirs);
void hide_glob(struct planner *planner, const char *glob);

/* sockets.c */
void hide_sockets(struct planner *planner, const struct strings *paths);
struct strings sockets_bound(struct arena *arena);

/* git_rules.c */
void git_rules_redact(struct planner *planner);
void git_rules_plan(struct planner *planner);
