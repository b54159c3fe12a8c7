#include "cage/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/trail.h"
#include "cage/access.h"

void plan_mount(struct arena *arena, struct plan *plan, struct mount mount)
{
	list_each(other, &plan->mounts) {
		if (strcmp(other->path, mount.path) == 0) {
			*other = mount;
			return;
		}
	}
	list_add(arena, &plan->mounts, mount);
}

const struct mount *plan_cover(const struct plan *plan, const char *path)
{
	const struct mount *cover = NULL;

	list_each(mount, &plan->mounts)
		if (path_within(mount->path, path) &&
		    (!cover || path_within(cover->path, mount->path)))
			cover = mount;
	return cover;
}

const struct mount *plan_shared(const struct plan *plan, const char *path)
{
	const struct mount *cover = plan_cover(plan, path);

	return cover && cover->kind == MOUNT_BIND && strcmp(cover->source, cover->path) == 0 ? cover
											     : NULL;
}

bool plan_shares_writable(const struct plan *plan, const char *path)
{
	const struct mount *cover = plan_shared(plan, path);

	return cover && cover->writable;
}

/* Root plans with a right to pass other users' modes, which it does not have in the cage. */
static bool is_closed_to_the_cage(const struct step *step)
{
	return S_ISDIR(step->mode) && geteuid() == 0 && !access_by_mode(step->path, X_OK);
}

const char *plan_guard(struct arena *arena, struct plan *plan, struct guard guard)
{
	struct trail trail = trail_follow(arena, guard.path);

	list_each(step, &trail.steps) {
		const struct mount *cover = plan_shared(plan, step->path);
		struct guard pin = { GUARD_PIN, step->path, .rule = guard.rule };

		if (!cover || strcmp(cover->path, step->path) == 0)
			continue;
		/* No guard could be put on below it, and its owner may open it during the run. */
		if (is_closed_to_the_cage(step)) {
			list_add(arena, &plan->guards,
				 (struct guard){ GUARD_SEAL, step->path, .rule = guard.rule });
			return trail.end;
		}
		if (cover->writable)
			list_add(arena, &plan->guards, pin);
	}
	if (guard.kind == GUARD_PIN || (!trail.end && !guard.awaited))
		return trail.end;
	guard.path = trail.end ? trail.end : path_resolve_missing(arena, guard.path);
	const struct mount *cover = plan_shared(plan, guard.path);
	if (cover && (cover->writable || guard.kind != GUARD_READ_ONLY))
		list_add(arena, &plan->guards, guard);
	return trail.end;
}

static int compare_mounts(const void *a, const void *b)
{
	return strcmp(((const struct mount *)a)->path, ((const struct mount *)b)->path);
}

static int compare_guards(const void *first, const void *second)
{
	const struct guard *a = first, *b = second;
	int order = strcmp(a->path, b->path);

	if (order || a->kind == b->kind)
		return order ? order : strcmp(a->rule->id, b->rule->id);
	return a->kind > b->kind ? -1 : 1;
}

void plan_sort_mounts(struct plan *plan)
{
	qsort(plan->mounts.items, plan->mounts.count, sizeof(struct mount), compare_mounts);
}

int plan_finish(struct plan *plan, struct error *err)
{
	size_t kept = 0;

	plan_sort_mounts(plan);
	if (plan->guards.count)
		qsort(plan->guards.items, plan->guards.count, sizeof(struct guard), compare_guards);
	list_each(guard, &plan->guards)
		if (!kept || strcmp(plan->guards.items[kept - 1].path, guard->path) != 0)
			plan->guards.items[kept++] = *guard;
	plan->guards.count = kept;
	if (kept > PLAN_GUARDS_MAX)
		return fail(err, ERR_LIMIT,
			    "%zu paths would have to be hidden or protected, and the limit is %d; "
			    "hide whole directories, or choose a smaller workspace",
			    kept, PLAN_GUARDS_MAX);
	return 0;
}

const struct guard *plan_guard_over(const struct plan *plan, const char *path)
{
	const struct guard *strongest = NULL;

	list_each(guard, &plan->guards) {
		bool applies = guard->kind == GUARD_PIN ? strcmp(guard->path, path) == 0
							: path_within(guard->path, path);

		if (applies && (!strongest || guard->kind > strongest->kind))
			strongest = guard;
	}
	return strongest;
}
