#include "manifest/verdict.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/trail.h"
#include "cage/access.h"
#include "manifest/grants.h"
#include "workspace/names.h"

static const struct rule ungranted = { "not-granted", "the cage shows only what is granted" };
static const struct rule permissions = { "permissions", "the file's own permissions forbid more" };

static const char *nearest_existing(struct arena *arena, const char *path)
{
	while (access(path, F_OK) < 0 && errno != EACCES)
		path = path_parent(arena, path);
	return path;
}

/* Sets the remedy to a grant of the path, or the note to why there can be none. */
static void suggest(struct arena *arena, const struct manifest *manifest, const char *path,
		    struct path_verdict *verdict)
{
	const char *existing = nearest_existing(arena, path);
	const char *word = text_shell_word(arena, existing);
	const char *resolved = path_resolve_missing(arena, existing);
	struct stat st = { 0 };

	stat(existing, &st);
	const char *against_reading =
		grants_obstacle(&manifest->places, resolved, st.st_mode, false);
	const char *against_writing =
		grants_obstacle(&manifest->places, resolved, st.st_mode, true);

	if (existing != path && !verdict->readable && !against_writing &&
	    path_within(resolved, manifest->places.home))
		verdict->note = "there is no such file";
	else if (against_writing && (against_reading || verdict->readable))
		verdict->note = arena_printf(arena, "no flag changes that: %s", against_writing);
	else if (strcmp(resolved, "/") == 0)
		verdict->remedy = "--mode danger-full-access";
	else if (against_writing)
		verdict->remedy = arena_printf(arena, "--read %s", word);
	else if (against_reading || verdict->readable)
		verdict->remedy = arena_printf(arena, "--write %s", word);
	else
		verdict->remedy = arena_printf(arena, "--read %s or --write %s", word, word);
}

static void judge_guarded(struct arena *arena, const struct manifest *manifest,
			  const struct guard *guard, struct path_verdict *verdict)
{
	verdict->rule = guard->rule;
	verdict->readable = guard->kind < GUARD_HIDE;
	verdict->writable = false;
	if (guard->kind == GUARD_REDIRECT && plan_shares_writable(&manifest->plan, guard->path))
		verdict->note = "git changes a private copy, from which remotes and tracking are "
				"carried back";
	if (guard->kind == GUARD_HIDE)
		verdict->note = "it reads as empty";
	if (strcmp(guard->rule->id, "hide") == 0)
		verdict->remedy = "leave out that --hide";
	else if (guard->kind != GUARD_SEAL)
		suggest(arena, manifest, guard->path, verdict);
}

static const struct trigger *trigger_at(struct arena *arena, const char *path)
{
	const char *closed = arena_printf(arena, "%s/", path);

	for (const struct trigger *trigger = project_triggers; trigger->path; trigger++)
		if (strcasestr(closed, arena_printf(arena, "/%s/", trigger->path)))
			return trigger;
	return NULL;
}

static void judge_shared(struct arena *arena, const struct manifest *manifest,
			 const struct mount *cover, struct path_verdict *verdict)
{
	const struct guard *guard = plan_guard_over(&manifest->plan, verdict->path);
	const struct custody *custody = &manifest->defaults.custody;
	const struct trigger *trigger = trigger_at(arena, verdict->path);
	const char *existing = nearest_existing(arena, verdict->path);

	if (guard && guard->kind != GUARD_PIN) {
		judge_guarded(arena, manifest, guard, verdict);
		return;
	}
	verdict->rule = cover->rule;
	verdict->readable = access_in_cage(existing, R_OK);
	verdict->writable = (cover->writable || cover->devices) && access_in_cage(existing, W_OK);
	if (!verdict->readable || ((cover->writable || cover->devices) && !verdict->writable))
		verdict->rule = &permissions;
	else if (!verdict->writable && cover->rule == &rule_workspace)
		verdict->remedy = "--mode workspace-write";
	else if (!verdict->writable)
		suggest(arena, manifest, verdict->path, verdict);
	else if (guard)
		verdict->note =
			arena_printf(arena, "it cannot be moved or removed (%s)", guard->rule->id);
	else if (trigger && custody_root_of(custody, verdict->path) &&
		 !custody_keeps(custody, verdict->path))
		verdict->note = arena_printf(arena,
					     "unless it is harmless, it is set aside when the run "
					     "ends: %s",
					     trigger->rule->reason);
}

static bool passes_unseen_link(struct arena *arena, const struct plan *plan, const char *path)
{
	struct trail trail = trail_follow(arena, path);

	list_each(step, &trail.steps) {
		const struct mount *cover = plan_cover(plan, step->path);

		if (S_ISLNK(step->mode) && (!cover || cover->kind == MOUNT_TMPFS))
			return true;
	}
	return false;
}

struct path_verdict verdict_on(struct arena *arena, const struct manifest *manifest,
			       const char *path)
{
	const struct plan *plan = &manifest->plan;
	struct path_verdict verdict = { path_clean(arena, path), .rule = &ungranted };
	const struct mount *cover = plan_cover(plan, verdict.path);

	/* In what is the cage's own, the host's links mean nothing. */
	if (!cover || cover->kind == MOUNT_SYMLINK || plan_shared(plan, verdict.path)) {
		verdict.path = path_resolve_missing(arena, path);
		cover = passes_unseen_link(arena, plan, path) ? NULL
							      : plan_cover(plan, verdict.path);
	}
	if (!cover) {
		suggest(arena, manifest, verdict.path, &verdict);
	} else if (plan_shared(plan, verdict.path)) {
		judge_shared(arena, manifest, cover, &verdict);
	} else {
		const struct guard *guard = plan_guard_over(plan, verdict.path);

		verdict.rule = guard ? guard->rule : cover->rule;
		verdict.readable = !guard;
		verdict.writable = !guard && cover->writable;
		if (cover->kind == MOUNT_TMPFS && strcmp(cover->path, verdict.path) != 0 &&
		    access(verdict.path, F_OK) == 0) {
			verdict.readable = verdict.writable = false;
			verdict.note = "the host's file of this name is not there";
			suggest(arena, manifest, verdict.path, &verdict);
		}
	}
	return verdict;
}
