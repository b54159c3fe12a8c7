/*
 * Git's system-wide settings in the cage: the user's identity, and rules that keep git from taking
 * a mask for the file behind it.
 */
#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/text.h"
#include "base/trail.h"
#include "git/keys.h"
#include "git/layout.h"
#include "workspace/planner.h"

#define RULES_DIR CAGE_DIR "/git-rules"

static const struct rule rule = { "git-identity", "your identity for git, written for the cage" };
static const struct rule redacted = { "git-config", "git's settings can hold tokens" };

/*
 * Whenever git would store a hidden file, the filter gives it what the index has: so a tracked one
 * stays as it is, and even `git add -f` fails for any other. A collection that went on in the
 * background would be killed with the cage, and leave its locks behind. It also leaves
 * alone the logs and the work trees, of which some may be out of sight.
 */
static const char fixed_settings[] = "[filter \"hidden-by-durward\"]\n"
				     "\tclean = git cat-file blob :%f\n"
				     "\tsmudge = cat\n"
				     "\trequired = true\n"
				     "[gc]\n\tautoDetach = false\n"
				     "\treflogExpire = never\n"
				     "\treflogExpireUnreachable = never\n"
				     "\tworktreePruneExpire = never\n"
				     "[maintenance]\n\tautoDetach = false\n"
				     "[safe]\n\tdirectory = *\n";

static const char *add_file(struct planner *planner, const char *name, const char *text)
{
	const char *path = path_join(planner->arena, RULES_DIR, name);

	plan_mount(planner->arena, planner->plan,
		   (struct mount){ MOUNT_TEXT, path, arena_strdup(planner->arena, text),
				   .rule = &rule });
	return path;
}

/* None of git's pattern files can spell these characters, so each stands as a wildcard. */
static const char *git_pattern(struct arena *arena, const char *path)
{
	char *plain = arena_strdup(arena, path);

	for (char *odd = plain; (odd = strpbrk(odd, " \t\r\n\""));)
		*odd = '\x01';
	char *pattern = arena_strdup(arena, glob_quote(arena, plain));
	for (char *odd = pattern; (odd = strchr(odd, '\x01'));)
		*odd = '?';
	return pattern;
}

/* The repositories that could see a hidden path, and the places near the top where one could be
 * made. */
static struct strings find_tops(struct planner *planner)
{
	const char *workspace = planner->request->workspace;
	struct arena *arena = planner->arena;
	struct strings dirs = { 0 }, tops = { 0 };

	list_each(path, &planner->hidden)
		if (plan_shared(planner->plan, *path))
			list_add(arena, &dirs, path_parent(arena, *path));
	strings_sort(&dirs);
	list_each(dir, &dirs) {
		const char *top = git_top_of(arena, *dir);

		if (top && plan_shared(planner->plan, top))
			list_add(arena, &tops, top);
		if (!path_within(workspace, *dir))
			continue;
		struct strings names = strings_split(arena, path_below(workspace, *dir), '/');
		list_add(arena, &tops, top = workspace);
		for (size_t i = 0; i < names.count && i < SURVEY_NEAR; i++)
			list_add(arena, &tops, top = path_join(arena, top, names.items[i]));
	}
	strings_sort(&tops);
	return tops;
}

static void add_rules_for(struct planner *planner, const char *top, size_t number,
			  const char *user_ignores, struct buf *system)
{
	struct arena *arena = planner->arena;
	scoped(buf) struct buf ignores = { 0 };
	scoped(buf) struct buf attributes = { 0 };
	scoped(buf) struct buf config = { 0 };

	buf_printf(&ignores, "%s\n", user_ignores);
	list_each(path, &planner->hidden) {
		if (!path_within(top, *path))
			continue;
		const char *pattern = git_pattern(arena, path_below(top, *path));
		buf_printf(&ignores, "/%s\n", pattern);
		buf_printf(&attributes, "/%s filter=hidden-by-durward\n", pattern);
	}
	git_config_print(
		&config, NULL, "core.excludesFile",
		add_file(planner, arena_printf(arena, "%zu.ignore", number), ignores.data));
	git_config_print(
		&config, NULL, "core.attributesFile",
		add_file(planner, arena_printf(arena, "%zu.attributes", number), attributes.data));

	const char *git_dir = git_dir_of(arena, top);
	git_dir = path_resolve_missing(arena, git_dir ? git_dir : path_join(arena, top, ".git"));
	git_config_print(
		system, NULL,
		arena_printf(arena, "includeIf.gitdir:%s.path", git_pattern(arena, git_dir)),
		add_file(planner, arena_printf(arena, "%zu.config", number), config.data));
}

void git_rules_redact(struct planner *planner)
{
	struct arena *arena = planner->arena;
	const char *git_dir = git_dir_of(arena, planner->request->workspace);
	struct git_config config;
	struct error ignored;

	if (!git_dir)
		return;
	const char *path = path_resolve(arena, git_config_path_of(arena, git_dir));
	if (!path || !plan_shared(planner->plan, path) ||
	    plan_shares_writable(planner->plan, path) ||
	    strings_have(&planner->request->opened, path) ||
	    git_config_read(arena, path, &config, &ignored) < 0)
		return;
	const char *copy =
		add_file(planner, "repository", git_config_without_secrets(arena, &config));
	plan_guard(arena, planner->plan, (struct guard){ GUARD_REDIRECT, path, copy, &redacted });
}

void git_rules_plan(struct planner *planner)
{
	const char *ignore_file =
		git_user_ignore_file(planner->arena, &planner->user, planner->request->home);
	scoped(buf) struct buf system = { 0 };
	struct span user_ignores = span_of("");
	struct error ignored;

	buf_puts(&system, fixed_settings);
	list_each(setting, &planner->user.config)
		/* Without its filter, such as LFS, git would commit a file in the wrong form. */
		if (git_key_class(setting->key) == GIT_KEY_PREFERENCE ||
		    text_starts(setting->key, "filter."))
			git_config_print(&system, NULL, setting->key, setting->value);
	/* Were the file one that a cage can change, it could be made a link to a secret. */
	struct trail trail = trail_follow(planner->arena, ignore_file);
	bool is_trusted = true;
	list_each(step, &trail.steps)
		is_trusted &=
			!S_ISLNK(step->mode) || !plan_shares_writable(planner->plan, step->path);
	if (is_trusted && file_read(planner->arena, AT_FDCWD, ignore_file, 1 << 20, &user_ignores,
				    &ignored) == 0) {
		git_config_print(&system, NULL, "core.excludesFile",
				 add_file(planner, "ignore", user_ignores.data));
	}
	struct strings tops = find_tops(planner);
	list_each(top, &tops)
		add_rules_for(planner, *top, (size_t)(top - tops.items), user_ignores.data,
			      &system);
	add_file(planner, path_name(DEFAULTS_GIT_CONFIG), system.data);
}
