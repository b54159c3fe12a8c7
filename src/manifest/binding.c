#include "manifest/binding.h"

#include <string.h>

#include "base/glob.h"
#include "base/path.h"
#include "base/scoped.h"
#include "base/walk.h"
#include "manifest/grants.h"

static const struct rule denied = { "write-scope", "a --write-scope denies it" };

struct binder {
	struct arena *arena;
	struct plan *plan;
	const struct scopes *scopes;
};

/* Guards a path that is denied with all below it. Returns whether to look below it instead. */
static bool bind_path(const struct binder *binder, const char *path, bool is_dir)
{
	bool may_hold_looser = false, may_hold_denied = false;

	list_each(scope, binder->scopes) {
		bool is_denied = scope->access == SCOPE_DENIED;

		if (!glob_covers(scope->glob, path)) {
			if (is_dir && glob_may_match_below(scope->glob, path))
				*(is_denied ? &may_hold_denied : &may_hold_looser) = true;
			continue;
		}
		if (!is_denied || may_hold_looser)
			return may_hold_denied || is_denied;
		plan_guard(binder->arena, binder->plan,
			   (struct guard){ GUARD_READ_ONLY, arena_strdup(binder->arena, path),
					   .rule = &denied });
		return false;
	}
	return may_hold_denied;
}

/* A guard would go on what a symlink leads to, which has a scope of its own. */
static bool visit(void *binder, const char *path, const struct dirent *entry)
{
	return entry->d_type != DT_LNK && bind_path(binder, path, entry->d_type == DT_DIR);
}

void binding_plan(struct arena *arena, struct manifest *manifest)
{
	struct binder binder = { arena, &manifest->plan, &manifest->reach.scopes };

	if (!binder.scopes->count)
		return;
	list_each(root, &manifest->request.writable)
		if (bind_path(&binder, *root, true))
			walk_tree(arena, *root, visit, &binder);
	list_each(path, &manifest->request.unlocked)
		if (!strings_have(&manifest->request.writable, *path))
			bind_path(&binder, *path, false);
}

const char *binding_of(const struct manifest *manifest, const struct scope *scope)
{
	scoped(arena) struct arena arena = { 0 };

	if (scope->access != SCOPE_DENIED)
		return scope->access == SCOPE_ALLOWED ? "wholly" : "no";
	list_each(guard, &manifest->plan.guards) {
		const char *tree = glob_quote(&arena, guard->path);

		if (guard->kind >= GUARD_READ_ONLY && path_within(tree, scope->glob))
			return "wholly";
	}
	bool is_in_artifacts =
		manifest->artifacts_dir && (glob_covers(scope->glob, CAGE_ARTIFACTS) ||
					    glob_may_match_below(scope->glob, CAGE_ARTIFACTS));

	return manifest->request.writable.count || is_in_artifacts ? "existing-files" : "wholly";
}
