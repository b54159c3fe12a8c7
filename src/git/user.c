#include "git/user.h"

#include <stdlib.h>
#include <string.h>

#include "base/glob.h"
#include "base/path.h"
#include "base/text.h"

enum {
	INCLUDE_DEPTH_MAX = 10,
	FILES_MAX = 100
};

struct search {
	struct arena *arena;
	const char *home, *git_dir;
	struct git_user found;
};

const char *git_setting_path(struct arena *arena, const char *value, const char *home,
			     const char *dir)
{
	return text_starts(value, "~/") ? arena_printf(arena, "%s%s", home, value + 1)
					: path_join(arena, dir, value);
}

bool git_key_includes(const char *key)
{
	return glob_match_any("include.path includeif.*.path", key);
}

/* Of git's conditions only gitdir is judged: it is the one that chooses an identity by place. */
static bool include_applies(const struct search *search, const char *key, const char *dir)
{
	struct arena *arena = search->arena;
	const char *colon = strchr(key, ':');

	if (!colon || !search->git_dir || !text_starts(key, "includeif.gitdir"))
		return strcmp(key, "include.path") == 0;
	const char *pattern = arena_copy(arena, colon + 1, (size_t)(strrchr(key, '.') - colon - 1));
	if (text_starts(pattern, "./"))
		pattern = path_join(arena, glob_quote(arena, dir), pattern + 2);
	pattern = git_setting_path(arena, pattern, glob_quote(arena, search->home), "**");
	if (!*path_name(pattern))
		pattern = path_join(arena, pattern, "**");
	return glob_match(pattern, search->git_dir);
}

static void read_file(struct search *search, const char *path, int depth)
{
	struct arena *arena = search->arena;
	const char *dir = path_parent(arena, path);
	struct git_config config;
	struct error ignored;

	list_add(arena, &search->found.files, path);
	if (depth > INCLUDE_DEPTH_MAX || search->found.files.count > FILES_MAX ||
	    git_config_read(arena, path, &config, &ignored) < 0)
		return;
	list_each(setting, &config) {
		list_add(arena, &search->found.config, *setting);
		if (!git_key_includes(setting->key))
			continue;
		const char *included = git_setting_path(arena, setting->value, search->home, dir);
		if (include_applies(search, setting->key, dir))
			read_file(search, included, depth + 1);
		else
			list_add(arena, &search->found.files, included);
	}
}

static const char *xdg_file(struct arena *arena, const char *home, const char *name)
{
	const char *base = getenv("XDG_CONFIG_HOME");

	return base && *base == '/' ? arena_printf(arena, "%s/git/%s", base, name)
				    : arena_printf(arena, "%s/.config/git/%s", home, name);
}

struct git_user git_user_read(struct arena *arena, const char *home, const char *git_dir)
{
	struct search search = { arena, home, git_dir };
	const char *named = getenv("GIT_CONFIG_GLOBAL");

	read_file(&search, "/etc/gitconfig", 0);
	if (named && *named == '/') {
		read_file(&search, arena_strdup(arena, named), 0);
	} else {
		read_file(&search, xdg_file(arena, home, "config"), 0);
		read_file(&search, path_join(arena, home, ".gitconfig"), 0);
	}
	return search.found;
}

const char *git_user_ignore_file(struct arena *arena, const struct git_user *user, const char *home)
{
	const char *named = git_config_get(&user->config, "core.excludesfile");

	return named ? git_setting_path(arena, named, home, home) : xdg_file(arena, home, "ignore");
}
