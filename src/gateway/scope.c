/*
 * The road's scope step: whether the manifest lets a tool near a path. It goes by the text alone,
 * and is mostly there to teach: the shell and the cage enforce the grants, whatever the files are.
 */
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "gateway/road.h"
#include "manifest/grants.h"
#include "workspace/names.h"

static const struct trigger git_triggers[] = {
	{ ".git/commondir", &rule_git_pointer },
	{ ".git/config", &rule_git_config },
	{ ".git/hooks", &rule_git_hooks },
	{ 0 },
};

static const char *spelled(struct call *call, const char *key)
{
	const char *text = json_get_text(call->operation, key) ?: ".";

	return path_join(&call->arena, call->manifest->workspace, path_unquote(&call->arena, text));
}

static const char *absolute(struct call *call, const char *key)
{
	return path_clean(&call->arena, spelled(call, key));
}

static const char *shown(struct call *call, const char *path)
{
	const char *below = path_below(call->manifest->workspace, path);

	return path_quote(&call->arena, !below ? path : *below ? below : ".");
}

const char *call_path(struct call *call, const char *key)
{
	return shown(call, absolute(call, key));
}

void scope_translate(struct call *call)
{
	const struct reach *reach = &call->manifest->reach;

	array_each(key, call->tool->paths) {
		const char *real = *key && call->operation && reach->aliases.count
					   ? reach_unalias(&call->arena, reach, spelled(call, *key))
					   : NULL;

		if (real)
			json_set_text(call->operation, *key, path_quote(&call->arena, real));
	}
}

const char *scope_find_key(struct call *call, const char *path)
{
	/* The shell cleans a path first, unless it met the symlink before a "..". */
	array_each(key, call->tool->paths)
		if (*key && (strcmp(call_path(call, *key), path) == 0 ||
			     strcmp(shown(call, spelled(call, *key)), path) == 0))
			return *key;
	return NULL;
}

static const char *remedy(struct call *call, const char *path, bool writes)
{
	const struct manifest *manifest = call->manifest;

	if (grants_obstacle(&manifest->places, path, S_IFREG, writes))
		return "no flag changes that";
	if (writes && path_within(manifest->workspace, path) &&
	    !path_find_tree(&manifest->reach.write, manifest->workspace))
		return "the user can allow it with --mode workspace-write";
	return arena_printf(&call->arena, "the user can allow it with --%s %s",
			    writes ? "write" : "read", text_shell_word(&call->arena, path));
}

static int check_guard(struct call *call, const char *path, bool writes, struct error *err)
{
	const struct guard *guard = plan_guard_over(&call->manifest->plan, path);

	if (!guard || guard->kind == GUARD_PIN || (!writes && guard->kind < GUARD_HIDE))
		return 0;
	return call_refuse(call, guard->rule->id, err, "%s is %s: %s; %s", shown(call, path),
			   guard->kind < GUARD_HIDE ? "protected" : "hidden", guard->rule->reason,
			   strcmp(guard->rule->id, "hide") == 0
				   ? "the user can leave that out"
				   : remedy(call, guard->path, writes));
}

static int check_path(struct call *call, const char *path, struct error *err)
{
	const struct manifest *manifest = call->manifest;
	unsigned traits = call->tool->traits;
	bool writes = traits & (TOOL_EDITS | TOOL_WRITES);

	if (!path_find_tree(&manifest->reach.read, path))
		return call_refuse(call, "not-granted", err,
				   "%s is outside the workspace, %s; use a path in it; %s",
				   shown(call, path), manifest->workspace,
				   remedy(call, path, writes));
	if (!writes)
		return check_guard(call, path, false, err);
	const struct mount *cover = plan_cover(&manifest->plan, path);
	if (!path_find_tree(&manifest->reach.write, path) || !cover || !cover->writable)
		return call_refuse(call, "not-granted", err, "%s is read-only in this run; %s",
				   shown(call, path), remedy(call, path, true));
	const struct scope *scope =
		scopes_forbid(&manifest->reach.scopes, path, traits & TOOL_EDITS);
	if (!scope)
		return check_guard(call, path, true, err);
	return call_refuse(call, "write-scope", err, "%s falls under --write-scope %s=%s; %s",
			   shown(call, path), scope->typed, scope_access_name(scope->access),
			   scope->access == SCOPE_DENIED ? "leave it as it is"
							 : "change a part of it with file_edit");
}

/* One that the path is, lies in, or as a directory could bring with it. */
static const struct trigger *find_trigger(const struct trigger *trigger, const char *path)
{
	for (; trigger->path; trigger++) {
		size_t size = MIN(strlen(trigger->path), strlen(path));

		if (strncasecmp(trigger->path, path, size) == 0 && strchr("/", path[size]) &&
		    strchr("/", trigger->path[size]))
			return trigger;
	}
	return NULL;
}

/* The cage sets a new one aside only at the end, and till then an MCP client would obey it. */
static int check_triggers(struct call *call, const char *path, struct error *err)
{
	const char *below = path;

	if (!custody_root_of(&call->manifest->defaults.custody, path))
		return 0;
	list_each(tree, &call->manifest->reach.write)
		if (path_within(*tree, path))
			below = MAX(below, path_below(*tree, path));
	for (; *below; below = strchrnul(below, '/'), below += *below == '/') {
		const struct trigger *trigger =
			find_trigger(project_triggers, below) ?: find_trigger(git_triggers, below);

		if (trigger)
			return call_refuse(
				call, trigger->rule->id, err,
				"%s is protected: %s; the user can make it, and allow it with --write %s",
				shown(call, path), trigger->rule->reason,
				text_shell_word(&call->arena, path));
	}
	return 0;
}

int scope_check(struct call *call, struct error *err)
{
	array_each(key, call->tool->paths) {
		if (!*key || !call->operation)
			break;
		if (json_get_span(call->operation, *key).size >= PATH_MAX)
			return fail(err, ERR_INVALID, "%s is longer than a path can be", *key);
		const char *path = absolute(call, *key);

		if (tool_has_paths(call->tool) && !strings_have(&call->action.paths, path))
			list_add(&call->arena, &call->action.paths, path);
		bool fills = call->tool->traits & TOOL_TAKES_TREE
				     ? key != call->tool->paths
				     : call->tool->traits & (TOOL_EDITS | TOOL_WRITES);

		if (check_path(call, path, err) < 0 ||
		    (fills && check_triggers(call, path, err) < 0))
			return -1;
	}
	return 0;
}
