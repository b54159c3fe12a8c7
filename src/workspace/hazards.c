#include "workspace/hazards.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/trail.h"
#include "git/keys.h"
#include "git/layout.h"
#include "workspace/harmless.h"
#include "workspace/prints.h"

static void add(struct hazards *hazards, const char *path, const char *reason)
{
	if (custody_root_of(hazards->custody, path) && !custody_keeps(hazards->custody, path))
		list_add(hazards->arena, hazards, (struct hazard){ path, reason });
}

static bool is_new(const struct hazards *hazards, const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && timespec_ns(st.st_ctim) >= hazards->custody->since;
}

/*
 * Returns the file in a writable tree that path leads to, or NULL. A new symlink on the way is a
 * hazard in itself: it may lead to where an agent writes and nobody looks.
 */
static const char *reach(struct hazards *hazards, const char *path, const struct rule *rule)
{
	const struct custody *custody = hazards->custody;
	struct trail trail = trail_follow(hazards->arena, path);

	list_each(step, &trail.steps) {
		if (S_ISLNK(step->mode) && custody_root_of(custody, step->path) &&
		    !strings_search(&custody->links, step->path)) {
			add(hazards, step->path, rule->reason);
			return NULL;
		}
	}
	return trail.end && custody_root_of(custody, trail.end) &&
			       !custody_keeps(custody, trail.end)
		       ? trail.end
		       : NULL;
}

void hazards_in_trigger(struct hazards *hazards, const struct trigger *trigger, const char *path)
{
	path = reach(hazards, path, trigger->rule);
	if (path && !trigger_is_harmless(trigger, path) &&
	    !prints_cover(&hazards->custody->prints, path))
		add(hazards, path, trigger->rule->reason);
}

/* A push to this machine runs the hooks at the other end. */
static bool is_checked_place(const struct custody *custody, const char *path)
{
	scoped(arena) struct arena arena = { 0 };
	struct trail trail = trail_follow(&arena, path);

	list_each(step, &trail.steps)
		if (strcmp(step->path, "/proc") == 0 ||
		    (S_ISLNK(step->mode) && custody_root_of(custody, step->path)))
			return false;
	path = path_resolve_missing(&arena, path);
	list_each(home, &custody->homes)
		if (path_within(*home, path))
			return false;
	const char *root = custody_root_of(custody, path);
	return !root || survey_reaches(path_below(root, path));
}

bool hazards_spare_address(const struct custody *custody, const char *top, const char *address)
{
	scoped(arena) struct arena arena = { 0 };
	const char *local;

	if (!git_address_is_plain(address, &local))
		return false;
	if (!local)
		return true;
	/* Git tries both. */
	char *path = arena_strdup(&arena, path_join(&arena, top, local));
	for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';)
		path[--size] = '\0';
	return is_checked_place(custody, path) &&
	       is_checked_place(custody, arena_printf(&arena, "%s.git", path));
}

static bool is_harmless(struct hazards *hazards, const struct repo *repo, const char *git_dir,
			const struct git_setting *setting)
{
	enum git_key_class class = git_key_class(setting->key);

	/* As in a submodule. Any other would have the host's git write wherever it names. */
	if (strcmp(setting->key, "core.worktree") == 0) {
		const char *path = path_join(hazards->arena, git_dir, setting->value);
		const char *real = path_resolve_missing(hazards->arena, path);

		return strcmp(real, path_clean(hazards->arena, path)) == 0 &&
		       custody_root_of(hazards->custody, real) &&
		       (!repo->top || strcmp(real, repo->top) == 0);
	}
	if (class == GIT_KEY_ADDRESS)
		return hazards_spare_address(hazards->custody, repo->top ? repo->top : git_dir,
					     setting->value);
	return class >= GIT_KEY_PREFERENCE;
}

static void inspect_config(struct hazards *hazards, const struct repo *repo, const char *git_dir,
			   const char *name)
{
	struct arena *arena = hazards->arena;
	const char *path = reach(hazards, path_join(arena, git_dir, name), &rule_git_config);
	const char *previous = NULL, *culprit = NULL;
	scoped(buf) struct buf harmless = { 0 };
	struct git_config config;
	struct error unreadable;

	if (!path)
		return;
	if (git_config_read(arena, path, &config, &unreadable) < 0) {
		add(hazards, path, "it cannot be read as git's settings");
		return;
	}
	/* Written anew, so that git and this parser cannot read it differently. */
	list_each(setting, &config) {
		if (is_harmless(hazards, repo, git_dir, setting)) {
			git_config_print(&harmless, previous, setting->key, setting->value);
			previous = setting->key;
		} else if (!culprit) {
			culprit = setting->key;
		}
	}
	if (culprit)
		list_add(arena, hazards,
			 (struct hazard){ path,
					  arena_printf(arena,
						       "it sets %.200s; its harmless settings stay",
						       culprit),
					  { buf_keep(arena, &harmless), harmless.size } });
}

static void inspect_hooks(struct hazards *hazards, const char *hooks)
{
	const char *path = reach(hazards, hooks, &rule_git_hooks);

	if (path && prints_cover(&hazards->custody->prints, path))
		return;
	scoped(dir) DIR *dir = path ? opendir(path) : NULL;

	if (path && !dir)
		add(hazards, path, "it cannot be listed");
	for (struct dirent *entry; dir && (entry = dir_next(dir));)
		/* Git's hooks have no dot in their names: not *.sample, nor what was set aside. */
		if (!strchr(entry->d_name, '.'))
			add(hazards, path_join(hazards->arena, path, entry->d_name),
			    rule_git_hooks.reason);
}

static void inspect_tree_hooks(struct hazards *hazards, const char *top, const char *hooks)
{
	const char *path = path_join(hazards->arena, top, hooks);

	if (access(path, F_OK) == 0)
		inspect_hooks(hazards, path);
}

/* The user's settings name the hooks of a new work tree too. */
static void inspect_named_hooks(struct hazards *hazards, const char *common_dir, const char *top)
{
	struct arena *arena = hazards->arena;
	struct git_config config;
	struct error ignored;

	if (git_config_read(arena, path_join(arena, common_dir, "config"), &config, &ignored) < 0)
		return;
	const char *hooks = git_config_get(&config, "core.hookspath");
	if (hooks && *hooks)
		inspect_tree_hooks(hazards, top, hooks);
}

/* Git's oldest way to name a remote. */
static void inspect_remotes(struct hazards *hazards, const char *remotes)
{
	const char *path = reach(hazards, remotes, &rule_git_config);

	if (path && is_new(hazards, path) && !harmless_if_empty(path))
		add(hazards, path, "it names remotes that were not checked");
}

static void inspect_rebase(struct hazards *hazards, const char *git_dir)
{
	const char *path =
		reach(hazards, path_join(hazards->arena, git_dir, "rebase-merge/git-rebase-todo"),
		      &rule_git_hooks);

	if (path && is_new(hazards, path) && !harmless_rebase(path))
		add(hazards, path, "'git rebase --continue' would run its commands");
}

/* Returns the directory whose settings and hooks git will use once any hazard here is gone. */
static const char *inspect_common_dir(struct hazards *hazards, const char *git_dir)
{
	struct arena *arena = hazards->arena;
	const char *pointer =
		reach(hazards, path_join(arena, git_dir, "commondir"), &rule_git_pointer);
	const char *named = pointer ? git_common_dir_of(arena, git_dir) : NULL;
	const char *parent = git_parent_of(arena, git_dir);

	if (named && parent && strcmp(named, path_join(arena, git_dir, "../..")) == 0)
		return parent;
	if (pointer && (!named || strcmp(named, path_join(arena, git_dir, "./")) != 0))
		add(hazards, pointer, rule_git_pointer.reason);
	return git_dir;
}

void hazards_in_repo(struct hazards *hazards, const struct repo *repo)
{
	struct arena *arena = hazards->arena;
	const char *pointer =
		repo->top ? reach(hazards, path_join(arena, repo->top, ".git"), &rule_git_pointer)
			  : NULL;
	const char *git_dir =
		repo->git_dir ? reach(hazards, repo->git_dir, &rule_git_pointer) : NULL;

	if (!git_dir) {
		if (pointer)
			add(hazards, pointer, "it points git to a place that was not checked");
		return;
	}
	const char *index = path_join(arena, git_dir, "index");
	/* The directory, since a shared part of the index may be what is new. */
	if (repo->strays && (is_new(hazards, index) || is_new(hazards, git_dir)))
		add(hazards, index, "its submodules cannot all be checked");
	const char *common_dir = inspect_common_dir(hazards, git_dir);
	inspect_config(hazards, repo, common_dir, "config");
	inspect_config(hazards, repo, git_dir, "config.worktree");
	inspect_hooks(hazards, path_join(arena, common_dir, "hooks"));
	if (repo->top && common_dir != git_dir)
		inspect_named_hooks(hazards, common_dir, repo->top);
	list_each(hooks, &hazards->custody->hook_dirs)
		if (repo->top)
			inspect_tree_hooks(hazards, repo->top, *hooks);
	inspect_remotes(hazards, path_join(arena, common_dir, "remotes"));
	inspect_remotes(hazards, path_join(arena, common_dir, "branches"));
	inspect_rebase(hazards, git_dir);
}
