#include "workspace/defaults.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/walk.h"
#include "cage/landlock.h"
#include "git/layout.h"
#include "workspace/planner.h"
#include "workspace/shelf.h"

static bool sees_host_sockets(const struct planner *planner)
{
	return planner->plan->landlock_abi < LANDLOCK_ABI_SOCKETS;
}

static int plan_tree(struct planner *planner, const char *root, bool writable, struct error *err)
{
	const struct defaults_request *request = planner->request;
	struct survey_scope scope = { root, shelf_path(planner->arena, request->state, SHELF_MEMOS),
				      writable || sees_host_sockets(planner) ? SURVEY_ALL
									     : SURVEY_NEAR };
	scoped(survey) struct survey survey = { 0 };
	bool has_secrets = writable || strcmp(root, request->workspace) == 0;

	if (!has_secrets && !sees_host_sockets(planner))
		return 0;
	if (survey_take(planner->arena, &scope, &survey, err) < 0)
		return -1;
	if (strings_have(&survey.barred, root))
		return fail(err, ERR_INVALID, "%s cannot be listed; see its permissions", root);
	hide_barred(planner, &survey.barred);
	if (sees_host_sockets(planner))
		hide_sockets(planner, &survey.sockets);
	if (has_secrets)
		hide_secrets(planner, &survey);
	if (writable) {
		struct repos repos = repos_find(planner->arena, &survey);

		protect_triggers(planner, &survey);
		protect_repos(planner, &repos);
		protect_from_above(planner, root);
		hide_note_tracked(planner, &repos);
	}
	return 0;
}

struct twin {
	struct guard guard;
	struct stat file;
};

struct twins {
	struct planner *planner;
	LIST_OF(struct twin);
};

static bool guard_twin(void *context, const char *path, const struct dirent *entry)
{
	struct twins *twins = context;
	struct arena *arena = twins->planner->arena;
	struct stat st;

	list_each(twin, twins) {
		if (entry->d_ino != twin->file.st_ino || lstat(path, &st) < 0 ||
		    !same_file(&st, &twin->file) || strcmp(path, twin->guard.path) == 0)
			continue;
		struct guard guard = { twin->guard.kind == GUARD_HIDE ? GUARD_HIDE
								      : GUARD_READ_ONLY,
				       arena_strdup(arena, path), .rule = twin->guard.rule };
		plan_guard(arena, twins->planner->plan, guard);
		if (guard.kind == GUARD_HIDE)
			list_add(arena, &twins->planner->hidden, guard.path);
	}
	return true;
}

/* A guard holds one name. An earlier run may have given the same file another. */
static void guard_hard_links(struct planner *planner)
{
	struct twins twins = { planner };
	struct stat st;

	list_each(guard, &planner->plan->guards)
		if (guard->kind != GUARD_PIN && plan_shared(planner->plan, guard->path) &&
		    lstat(guard->path, &st) == 0 && S_ISREG(st.st_mode) && st.st_nlink > 1)
			list_add(planner->arena, &twins, (struct twin){ *guard, st });
	if (!twins.count)
		return;
	list_each(root, &planner->out->custody.roots)
		walk_tree(planner->arena, *root, guard_twin, &twins);
	if (!custody_root_of(&planner->out->custody, planner->request->workspace))
		walk_tree(planner->arena, planner->request->workspace, guard_twin, &twins);
}

static int plan_trees(struct planner *planner, struct error *err)
{
	struct custody *custody = &planner->out->custody;
	struct strings writable = planner->request->writable;

	strings_sort(&writable);
	list_each(dir, &writable)
		if (!custody_root_of(custody, *dir))
			list_add(planner->arena, &custody->roots, *dir);
	/* The workspace has its own two levels of secrets, even inside a wider grant. */
	list_each(dir, &writable)
		if ((strings_have(&custody->roots, *dir) ||
		     strcmp(*dir, planner->request->workspace) == 0) &&
		    plan_tree(planner, *dir, true, err) < 0)
			return -1;
	list_each(dir, &planner->request->readable)
		if (plan_tree(planner, *dir, false, err) < 0)
			return -1;
	if (custody->roots.count)
		protect_home(planner);
	if (!plan_shares_writable(planner->plan, planner->request->workspace))
		git_rules_redact(planner);
	if (sees_host_sockets(planner)) {
		struct strings bound = sockets_bound(planner->arena);

		hide_sockets(planner, &bound);
	}
	return 0;
}

int defaults_plan(struct arena *arena, const struct defaults_request *request, struct plan *plan,
		  struct defaults *out, struct error *err)
{
	const char *git_dir = git_dir_of(arena, request->workspace)
				      ?: path_join(arena, request->workspace, ".git");
	struct planner planner = { arena, request, plan, out,
				   git_user_read(arena, request->home, git_dir) };
	struct custody *custody = &out->custody;

	custody->since = clock_file_ns();
	list_add(arena, &custody->homes, request->data);
	list_add(arena, &custody->homes, request->state);
	if (!request->unguarded && plan_trees(&planner, err) < 0)
		return -1;
	list_each(glob, &request->hide)
		hide_glob(&planner, *glob);
	if (!request->unguarded)
		guard_hard_links(&planner);
	git_rules_plan(&planner);
	strings_sort(&custody->kept);
	strings_sort(&custody->links);
	strings_sort(&custody->tracked);
	strings_sort(&custody->prints);
	return 0;
}
