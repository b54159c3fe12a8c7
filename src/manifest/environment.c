#include "manifest/environment.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/defaults.h"

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

/* A name that ends with _ stands for all that start so. */
static const char *const harmless_names[] = {
	"CI",
	"CLICOLOR",
	"CLICOLOR_FORCE",
	"COLORTERM",
	"COLUMNS",
	"EDITOR",
	"FORCE_COLOR",
	"GIT_AUTHOR_",
	"GIT_COMMITTER_",
	"LANG",
	"LANGUAGE",
	"LC_ADDRESS",
	"LC_ALL",
	"LC_COLLATE",
	"LC_CTYPE",
	"LC_IDENTIFICATION",
	"LC_MEASUREMENT",
	"LC_MESSAGES",
	"LC_MONETARY",
	"LC_NAME",
	"LC_NUMERIC",
	"LC_PAPER",
	"LC_TELEPHONE",
	"LC_TIME",
	"LINES",
	"NO_COLOR",
	"PAGER",
	"TERM",
	"TZ",
	"VISUAL",
};

#define SECRET_NAMES "*key* *token* *secret* *passw* *credential* *auth *auth_* *cookie*"

static bool is_harmless(const char *variable)
{
	array_each(name, harmless_names) {
		size_t size = strlen(*name);

		if (strncmp(variable, *name, size) == 0 &&
		    ((*name)[size - 1] == '_' || variable[size] == '='))
			return true;
	}
	return false;
}

static void set(struct arena *arena, struct plan *plan, const char *name, const char *value)
{
	const char *variable = arena_printf(arena, "%s=%s", name, value);

	list_each(other, &plan->env) {
		if (strncmp(*other, variable, strlen(name) + 1) == 0) {
			*other = variable;
			return;
		}
	}
	list_add(arena, &plan->env, variable);
}

/* Whether the cage has anything at or below an absolute path of the host's. */
static bool is_shown(const struct plan *plan, const char *path)
{
	const struct mount *cover = plan_cover(plan, path);

	list_each(mount, &plan->mounts)
		if (mount->kind != MOUNT_TMPFS &&
		    (mount == cover || path_within(path, mount->path)))
			return true;
	return false;
}

static struct strings host_path(struct arena *arena)
{
	const char *path = getenv("PATH");

	return strings_split(arena, path ? path : USUAL_PATH, ':');
}

static const char *search_path(struct arena *arena, const struct plan *plan)
{
	struct strings dirs = host_path(arena);
	scoped(buf) struct buf path = { 0 };

	list_each(dir, &dirs)
		if (**dir != '/' || is_shown(plan, path_clean(arena, *dir)))
			buf_printf(&path, "%s:", *dir);
	/* Where pip and its kind install for the user. */
	return arena_printf(arena, "%s" CAGE_HOME "/.local/bin",
			    path.size ? path.data : USUAL_PATH ":");
}

struct strings environment_plan(struct arena *arena, const struct environment_request *request,
				struct plan *plan)
{
	const char *shell = getenv("SHELL");
	struct strings secrets = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (is_harmless(*variable))
			list_add(arena, &plan->env, *variable);
	set(arena, plan, "HOME", CAGE_HOME);
	set(arena, plan, "USER", request->user);
	set(arena, plan, "LOGNAME", request->user);
	set(arena, plan, "PATH", search_path(arena, plan));
	set(arena, plan, "SHELL",
	    shell && *shell == '/' && is_shown(plan, shell) ? shell : "/bin/sh");
	set(arena, plan, "PWD", plan->cwd);
	set(arena, plan, "GIT_CONFIG_SYSTEM", DEFAULTS_GIT_CONFIG);
	set(arena, plan, "DURWARD_RUN", request->run_id);
	/* Installing husky rewrites its hooks, and would fail every `npm install`. */
	list_each(guard, &plan->guards)
		if (guard->kind == GUARD_READ_ONLY && strcmp(path_name(guard->path), ".husky") == 0)
			set(arena, plan, "HUSKY", "0");
	/* tar takes root to be able to give files away. */
	if (geteuid() == 0)
		set(arena, plan, "TAR_OPTIONS", "--no-same-owner");
	list_each(asked, request->asked) {
		const char *equals = strchrnul(*asked, '=');
		const char *name = arena_copy(arena, *asked, (size_t)(equals - *asked));
		const char *value = *equals ? equals + 1 : getenv(name);

		if (value)
			set(arena, plan, name, value);
		if (value && glob_match_any(SECRET_NAMES, name))
			list_add(arena, &secrets, value);
	}
	return secrets;
}

const char *environment_find_on_host(struct arena *arena, const struct plan *plan, const char *name)
{
	struct strings dirs = { 0 };

	if (strchr(name, '/'))
		list_add(arena, &dirs, "");
	else
		dirs = host_path(arena);
	list_each(dir, &dirs) {
		const char *path = path_join(arena, plan->cwd, path_join(arena, *dir, name));

		if (access(path, X_OK) == 0)
			return path_clean(arena, path);
	}
	return NULL;
}

const char *environment_explain_missing(struct arena *arena, const struct plan *plan,
					const char *name)
{
	const char *found = environment_find_on_host(arena, plan, name);
	const char *file = found ? path_resolve(arena, found) : NULL;
	scoped(buf) struct buf flags = { 0 };

	if (!file)
		return arena_printf(arena, "%s: command not found", name);
	if (!is_shown(plan, found))
		buf_printf(&flags, " --read %s", text_shell_word(arena, path_parent(arena, found)));
	if (!is_shown(plan, file) && (!flags.size || !path_within(path_parent(arena, found), file)))
		buf_printf(&flags, " --read %s", text_shell_word(arena, path_parent(arena, file)));
	if (flags.size)
		return arena_printf(arena, "%s is at %s, which the cage does not show; add%s", name,
				    file, flags.data);
	return arena_printf(arena,
			    "%s is in the cage, but its interpreter or a link on the way to it is "
			    "not; show that with --read",
			    found);
}
