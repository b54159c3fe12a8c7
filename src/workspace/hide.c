/* Which paths a cage does not see. */
#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/walk.h"
#include "git/layout.h"
#include "workspace/indexed.h"
#include "workspace/marks.h"
#include "workspace/names.h"
#include "workspace/planner.h"

static const struct rule secret = { "secret-file", "an untracked .env file usually holds keys" };
static const struct rule asked = { "hide", "it matches --hide" };
static const struct rule barred = { "unchecked", "it cannot be listed, or is one of the kernel's" };

static void hide(struct planner *planner, struct guard guard)
{
	const char *path = plan_guard(planner->arena, planner->plan, guard);

	if (path || guard.awaited)
		list_add(planner->arena, &planner->hidden, path ? path : guard.path);
}

void hide_secrets(struct planner *planner, struct survey *survey)
{
	const struct defaults_request *request = planner->request;
	struct arena *arena = planner->arena;

	list_each(finding, &survey->findings) {
		if (finding->depth > SURVEY_NEAR || !name_is_secret(finding->name))
			continue;
		const char *name = path_join(arena, finding->dir, finding->name);
		const char *path = path_resolve(arena, name);
		struct stat st;

		/* A directory of that name is a Python environment. */
		if (!path || stat(path, &st) < 0 || S_ISDIR(st.st_mode) || S_ISCHR(st.st_mode) ||
		    strings_have(&request->opened, path))
			continue;
		if (indexed_tracks(survey, path) && !mark_exists(request->state, path) &&
		    !strings_have(&request->still_secret, path))
			continue;
		hide(planner, (struct guard){ GUARD_HIDE, name, .rule = &secret });
		list_add(arena, &planner->out->custody.secrets, path);
	}
}

void hide_note_tracked(struct planner *planner, const struct repos *repos)
{
	list_each(repo, repos)
		list_each(path, &repo->secrets)
			if (!mark_exists(planner->request->state, *path) ||
			    strings_have(&planner->request->opened, *path))
				list_add(planner->arena, &planner->out->custody.tracked, *path);
}

void hide_barred(struct planner *planner, const struct strings *dirs)
{
	list_each(dir, dirs) {
		hide(planner, (struct guard){ GUARD_SEAL, *dir, .rule = &barred });
		list_add(planner->arena, &planner->out->custody.kept, *dir);
	}
}

static void hide_match(struct planner *planner, const char *path, bool awaited)
{
	struct stat st;
	/* In an empty directory, git would take the tracked files for deleted. */
	bool sealed = stat(path, &st) == 0 && S_ISDIR(st.st_mode) && git_tracks(path);

	hide(planner, (struct guard){ sealed ? GUARD_SEAL : GUARD_HIDE, path, .rule = &asked,
				      .awaited = awaited });
}

struct match {
	struct planner *planner;
	const char *pattern;
};

static bool visit(void *context, const char *path, const struct dirent *entry)
{
	const struct match *match = context;

	if (glob_match(match->pattern, path)) {
		hide_match(match->planner, arena_strdup(match->planner->arena, path), false);
		return false;
	}
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".git") != 0 &&
	       glob_may_match_below(match->pattern, path);
}

/* The directory to search, and the pattern below it: the glob, parted at its first wildcard. */
static const char *part_glob(struct arena *arena, const char *glob, const char **rest)
{
	const char *fixed = glob;

	while (glob_has_wildcard(fixed))
		fixed = path_parent(arena, fixed);
	*rest = glob + strlen(fixed);
	*rest += strspn(*rest, "/");
	return fixed;
}

static void hide_below(struct planner *planner, const char *dir, const char *rest)
{
	struct arena *arena = planner->arena;
	struct match match = { planner, path_join(arena, glob_quote(arena, dir), rest) };
	struct strings starts = { 0 };

	/* Only what the cage is shown is worth searching. */
	if (plan_shared(planner->plan, dir))
		list_add(arena, &starts, dir);
	else
		list_each(mount, &planner->plan->mounts)
			if (path_within(dir, mount->path) &&
			    plan_shared(planner->plan, mount->path))
				list_add(arena, &starts, mount->path);
	list_each(start, &starts) {
		struct strings unlisted = { 0 };

		if (*start != dir && glob_match(match.pattern, *start))
			hide_match(planner, *start, false);
		else if (glob_may_match_below(match.pattern, *start))
			unlisted = walk_tree(arena, *start, visit, &match);
		hide_barred(planner, &unlisted);
	}
}

/* As in .gitignore: a glob with no slash before its end matches at any depth. */
void hide_glob(struct planner *planner, const char *glob)
{
	struct arena *arena = planner->arena;
	const char *workspace = planner->request->workspace, *rest;
	const char *slash = strchr(glob, '/');
	bool anchored = slash && (slash == glob || slash[1]);

	/* Also the very name, for one such as "pages/[id].js", and for one that is not there yet.
	 */
	const char *literal = path_clean(arena, path_join(arena, workspace, glob));
	if (!strpbrk(glob, "*?") || access(literal, F_OK) == 0)
		hide_match(planner, literal, true);

	const char *fixed = part_glob(arena, anchored ? glob : path_join(arena, "**", glob), &rest);
	const char *dir = path_resolve(arena, path_join(arena, workspace, fixed));
	if (dir && *rest)
		hide_below(planner, dir, path_clean(arena, rest) + 1);
}
