/* Which of a writable tree's files a cage cannot change. */
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/trail.h"
#include "base/walk.h"
#include "git/keys.h"
#include "git/layout.h"
#include "workspace/hazards.h"
#include "workspace/planner.h"
#include "workspace/prints.h"

static const struct rule other_tree = { "git-other-tree", "it belongs to another work tree" };

static void protect(struct planner *planner, const char *path, const struct rule *rule);
static void protect_named(struct planner *planner, const char *path, const struct rule *rule);

/*
 * Notes the links on the way to path as the user's. Returns the file, if it lies in a writable
 * tree and has not been seen to.
 */
static const char *claim(struct planner *planner, const char *path)
{
	struct custody *custody = &planner->out->custody;
	struct trail trail = trail_follow(planner->arena, path);

	list_each(step, &trail.steps)
		if (S_ISLNK(step->mode))
			list_add(planner->arena, &custody->links, step->path);
	return trail.end && custody_root_of(custody, trail.end) &&
			       !strings_have(&custody->kept, trail.end)
		       ? trail.end
		       : NULL;
}

/* Returns whether the file was guarded; the user may have asked for it not to be. */
static bool keep(struct planner *planner, const char *file, struct guard guard)
{
	list_add(planner->arena, &planner->out->custody.kept, file);
	return !strings_have(&planner->request->unlocked, file) &&
	       plan_guard(planner->arena, planner->plan, guard);
}

struct insides {
	struct planner *planner;
	const struct rule *rule;
};

/* A hook is often a link to a script elsewhere in the tree. */
static bool protect_inside(void *context, const char *path, const struct dirent *entry)
{
	const struct insides *insides = context;
	struct planner *planner = insides->planner;
	struct stat st;

	if (entry->d_type == DT_LNK)
		protect_named(planner, arena_strdup(planner->arena, path), insides->rule);
	else if (entry->d_type == DT_REG && !strstr(entry->d_name, ".sample") &&
		 lstat(path, &st) == 0 && st.st_nlink > 1)
		protect(planner, arena_strdup(planner->arena, path), insides->rule);
	return true;
}

static bool holds_a_grant(const struct planner *planner, const char *file)
{
	list_each(dir, &planner->request->writable)
		if (path_within(file, *dir))
			return true;
	return false;
}

static void protect(struct planner *planner, const char *path, const struct rule *rule)
{
	struct insides insides = { planner, rule };
	const char *file = claim(planner, path);
	struct guard guard = { GUARD_READ_ONLY, path, .rule = rule };

	if (!file) {
		guard.kind = GUARD_PIN;
		/* A link that leads out of the tree, or nowhere, must stay as it is too. */
		if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			plan_guard(planner->arena, planner->plan, guard);
	} else if (holds_a_grant(planner, file)) {
		/* Not where a link leads: one to the top would make the whole tree the user's. */
		if (strcmp(file, path) == 0 && !path_within(file, planner->request->workspace))
			list_add(planner->arena, &planner->out->custody.kept, file);
	} else if (keep(planner, file, guard)) {
		walk_tree(planner->arena, file, protect_inside, &insides);
		/* A clone does not copy what is in .git. */
		if (!strstr(file, "/.git/"))
			prints_take(planner->arena, file, &planner->out->custody.prints);
	}
}

/* For a path that no survey would notice if it appeared. */
static void protect_named(struct planner *planner, const char *path, const struct rule *rule)
{
	protect(planner, path, rule);
	if (access(path, F_OK) < 0)
		list_add(planner->arena, &planner->out->custody.absent, path);
}

void protect_triggers(struct planner *planner, const struct survey *survey)
{
	list_each(finding, &survey->findings)
		for (const struct trigger *trigger = project_triggers; trigger->path; trigger++)
			if (trigger_starts_with(trigger, finding->name))
				protect(planner,
					path_join(planner->arena, finding->dir, trigger->path),
					trigger->rule);
}

static void protect_in_home(struct planner *planner, const char *path, const struct rule *rule)
{
	const char *end = path_resolve_missing(planner->arena, path);

	if (custody_root_of(&planner->out->custody, end) ||
	    custody_root_of(&planner->out->custody, path))
		protect_named(planner, path, rule);
}

void protect_home(struct planner *planner)
{
	for (const struct trigger *trigger = home_triggers; trigger->path; trigger++)
		protect_in_home(planner,
				path_join(planner->arena, planner->request->home, trigger->path),
				trigger->rule);
	const char *hooks = git_config_get(&planner->user.config, "core.hookspath");
	if (hooks && !strchr("/~", *hooks))
		list_add(planner->arena, &planner->out->custody.hook_dirs, hooks);
	list_each(file, &planner->user.files)
		protect_in_home(planner, *file, &rule_git_config);
}

/* A package manager must be able to replace what it installed, so that is left alone. */
static void protect_program(struct planner *planner, const struct git_setting *setting,
			    const char *top)
{
	struct arena *arena = planner->arena;
	const char *line = setting->value + strspn(setting->value, "! \"'");
	const char *word = arena_copy(arena, line, strcspn(line, " \"'"));

	if (!strchr(word, '/') || git_key_class(setting->key) != GIT_KEY_STARTS_PROGRAMS ||
	    glob_match_any("core.worktree url.*", setting->key))
		return;
	const char *path = git_setting_path(arena, word, planner->request->home, top);
	if (!path_within(top, path) || survey_reaches(path_below(top, path)))
		protect_named(planner, path, &rule_git_hooks);
}

/* The files and directories that settings send git to. dir holds the settings. */
static void protect_settings(struct planner *planner, const struct git_config *config,
			     const char *dir, const char *top)
{
	struct arena *arena = planner->arena;
	const char *home = planner->request->home;

	list_each(setting, config) {
		if (strcmp(setting->key, "core.hookspath") == 0 && *setting->value)
			protect_named(planner, git_setting_path(arena, setting->value, home, top),
				      &rule_git_hooks);
		else if (!git_key_includes(setting->key))
			protect_program(planner, setting, top);
		if (!dir || !git_key_includes(setting->key))
			continue;
		const char *path = git_setting_path(arena, setting->value, home, dir);
		bool is_new = claim(planner, path);
		struct git_config included;
		struct error ignored;

		protect_named(planner, path, &rule_git_config);
		if (is_new && git_config_read(arena, path, &included, &ignored) == 0)
			protect_settings(planner, &included, path_parent(arena, path), top);
	}
}

/* For settings that lie outside a work tree, and name paths relative to it. */
static void protect_settings_of(struct planner *planner, const char *git_dir, const char *top)
{
	const char *path = git_config_path_of(planner->arena, git_dir);
	struct git_config config;
	struct error ignored;

	if (git_config_read(planner->arena, path, &config, &ignored) == 0)
		protect_settings(planner, &config, path_parent(planner->arena, path), top);
}

void protect_from_above(struct planner *planner, const char *root)
{
	const char *top = git_top_of(planner->arena, root);

	if (!top || strcmp(top, root) == 0)
		return;
	protect_settings(planner, &planner->user.config, NULL, top);
	protect_settings_of(planner, git_dir_of(planner->arena, top) ?: top, top);
}

/*
 * A way from the directory to target that names each directory above it, and so leads nowhere from
 * any other place. `cp -a` copies the link, and the copy must not share the original's settings.
 */
static const char *way_from(struct arena *arena, const char *dir, const char *target)
{
	scoped(buf) struct buf way = { 0 };

	for (; strlen(dir) > 1; dir = path_parent(arena, dir))
		buf_printf(&way, "../%s/../", path_name(dir));
	buf_puts(&way, target + 1);
	return way.size < PATH_MAX / 2 ? buf_keep(arena, &way) : target;
}

/*
 * Git replaces its settings by renaming, which a read-only file would stop. It does follow a
 * symlink, so the cage is shown one that leads to a copy.
 */
static void give_copy(struct planner *planner, const char *path, const struct git_config *config)
{
	struct custody *custody = &planner->out->custody;
	struct arena *arena = planner->arena;
	const char *file = claim(planner, path);
	const char *copy = arena_printf(arena, CUSTODY_COPIES "/%zu", custody->configs.count);

	if (!file || !plan_shares_writable(planner->plan, file) ||
	    !keep(planner, file,
		  (struct guard){ GUARD_REDIRECT, path,
				  way_from(arena, path_parent(arena, file), copy),
				  &rule_git_config }))
		return;
	list_add(arena, &custody->configs, file);
	list_add(arena, &custody->originals, config->text.data);
	list_add(arena, &custody->copies, git_config_without_secrets(arena, config));
	plan_mount(arena, planner->plan,
		   (struct mount){ MOUNT_BIND, CUSTODY_COPIES, planner->request->copies_dir,
				   .writable = true, .rule = &rule_git_config });
}

/* Only a name that exists can be kept from being made. */
static void hold_place(struct planner *planner, const char *path, const struct rule *rule)
{
	struct guard guard = { GUARD_READ_ONLY, path, .rule = rule, .awaited = true };

	if (!plan_shares_writable(planner->plan, path) ||
	    strings_have(&planner->out->placeholders, path))
		return;
	list_add(planner->arena, &planner->out->placeholders, path);
	if (access(path, F_OK) < 0)
		plan_guard(planner->arena, planner->plan, guard);
}

static void protect_git_dir(struct planner *planner, const char *git_dir, const char *top)
{
	struct arena *arena = planner->arena;
	const char *config_path = path_join(arena, git_dir, "config");
	const char *hooks = path_join(arena, git_dir, "hooks");
	const char *pointer = path_join(arena, git_dir, "commondir");
	const char *names[] = { "config.worktree", "config" };
	bool needs_own_layout = false;

	array_each(name, names) {
		const char *path = path_join(arena, git_dir, *name);
		struct git_config config;
		struct error ignored;

		if (git_config_read(arena, path, &config, &ignored) == 0) {
			const char *bare = git_config_get(&config, "core.bare");

			needs_own_layout = (bare && strcmp(bare, "true") == 0) ||
					   (git_config_get(&config, "core.worktree") &&
					    strcmp(path_name(git_dir), ".git") == 0);
			protect_settings(planner, &config, git_dir, top);
			if (strcmp(path, config_path) == 0)
				give_copy(planner, path, &config);
		}
		protect(planner, path, &rule_git_config);
	}
	protect(planner, hooks, &rule_git_hooks);
	protect(planner, pointer, &rule_git_pointer);
	if (git_parent_of(arena, git_dir)) {
		protect(planner, path_join(arena, git_dir, "gitdir"), &rule_git_pointer);
		return;
	}
	hold_place(planner, hooks, &rule_git_hooks);
	/* Git disregards core.bare and core.worktree where there is a commondir. */
	if (!needs_own_layout)
		hold_place(planner, pointer, &rule_git_pointer);
}

/* A repository is shared, but the state of a work tree that is out of sight is not. */
static void protect_other_trees(struct planner *planner, const struct repo *repo,
				const char *git_dir)
{
	struct arena *arena = planner->arena;
	const char *own = git_dir_of(arena, planner->request->workspace);

	own = own ? path_resolve(arena, own) : NULL;
	if (repo->top || (own && strcmp(git_dir, own) == 0))
		return;
	const char *shared = own ? git_parent_of(arena, own) : NULL;
	if (git_parent_of(arena, git_dir)) {
		protect(planner, git_dir, &other_tree);
	} else if (shared && strcmp(git_dir, shared) == 0) {
		protect(planner, path_join(arena, shared, "HEAD"), &other_tree);
		protect(planner, path_join(arena, shared, "index"), &other_tree);
	}
}

/*
 * Guards would keep a build from removing a repository that it fetched or a test made. One that
 * holds nothing of the user's needs none: whatever is found in it after the run is the run's.
 */
static bool needs_guards(struct planner *planner, const struct repo *repo)
{
	const struct custody nothing_kept = { .roots = planner->out->custody.roots,
					      .homes = planner->out->custody.homes };
	struct hazards hazards = { planner->arena, &nothing_kept };
	struct git_config config;
	struct error ignored;

	if (repo->near)
		return true;
	hazards_in_repo(&hazards, repo);
	return hazards.count ||
	       (repo->git_dir &&
		git_config_read(planner->arena, path_join(planner->arena, repo->git_dir, "config"),
				&config, &ignored) == 0 &&
		git_config_has_login(planner->arena, &config));
}

void protect_repos(struct planner *planner, const struct repos *repos)
{
	struct arena *arena = planner->arena;

	list_each(repo, repos) {
		const char *top = repo->top ? repo->top : repo->git_dir;

		protect_settings(planner, &planner->user.config, NULL, top);
		if (!needs_guards(planner, repo))
			continue;
		const char *pointer = repo->top ? path_join(arena, repo->top, ".git") : NULL;
		if (pointer && (!repo->git_dir || strcmp(pointer, repo->git_dir) != 0))
			protect(planner, pointer, &rule_git_pointer);
		if (!repo->git_dir)
			continue;
		plan_guard(arena, planner->plan,
			   (struct guard){ GUARD_PIN, repo->git_dir, .rule = &rule_git_pointer });
		const char *git_dir = claim(planner, repo->git_dir);
		if (repo->top && git_common_dir_of(arena, repo->git_dir))
			protect_settings_of(planner, repo->git_dir, top);
		if (git_dir) {
			protect_git_dir(planner, git_dir, top);
			protect_other_trees(planner, repo, git_dir);
		}
	}
}
