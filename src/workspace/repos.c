#include "workspace/repos.h"

#include <search.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "git/layout.h"
#include "workspace/indexed.h"
#include "workspace/names.h"

struct search {
	struct arena *arena;
	struct survey *survey;
	struct repos repos;
	void *seen; /* a tree of work trees and git directories */
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

static bool is_first_visit(struct search *search, const char *path)
{
	if (tfind(path, &search->seen, compare_paths))
		return false;
	must_have(tsearch(path, &search->seen, compare_paths));
	return true;
}

static bool exists(struct arena *arena, const char *dir, const char *name)
{
	return faccessat(AT_FDCWD, path_join(arena, dir, name), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* `git status` runs git in each submodule, wherever that lies, so each is a repository to know. */
static void add_work_tree(struct search *search, const char *top, bool near)
{
	struct arena *arena = search->arena;
	struct strings tops = { 0 };

	list_add(arena, &tops, top);
	for (size_t i = 0; i < tops.count; i++) {
		struct repo repo = { tops.items[i], .near = near || i > 0 };
		struct indexed indexed = { 0 };

		if (!exists(arena, repo.top, ".git") ||
		    !is_first_visit(search, path_join(arena, repo.top, ".git/")))
			continue;
		repo.git_dir = git_dir_of(arena, repo.top);
		const char *resolved = repo.git_dir ? path_resolve(arena, repo.git_dir) : NULL;
		if (resolved) {
			is_first_visit(search, resolved);
			indexed = indexed_read(arena, search->survey, resolved);
		}
		repo.strays = indexed.is_unfit;
		list_each(path, &indexed.secrets)
			list_add(arena, &repo.secrets, path_join(arena, repo.top, *path));
		list_each(path, &indexed.submodules) {
			const char *joined = path_join(arena, repo.top, *path);
			const char *real = path_resolve(arena, joined);

			if (**path == '/' || strstr(arena_printf(arena, "/%s/", *path), "/../"))
				repo.strays = true;
			else if (real && strcmp(real, path_clean(arena, joined)) == 0)
				list_add(arena, &tops, real);
		}
		list_add(arena, &search->repos, repo);
	}
}

static void keep_key(void *key)
{
	(void)key;
}

struct repos repos_find(struct arena *arena, struct survey *survey)
{
	struct search search = { arena, survey };

	list_each(finding, &survey->findings)
		if (strcasecmp(finding->name, ".git") == 0)
			add_work_tree(&search, finding->dir,
				      finding->depth <= SURVEY_NEAR &&
					      !path_is_build_output(
						      path_below(survey->root, finding->dir)));
	/* Git also obeys a bare repository that someone merely stands in. */
	list_each(finding, &survey->findings) {
		const char *dir = finding->dir;
		bool near = finding->depth == 0 || strstr(dir, "/.git/");

		if (strcasecmp(finding->name, "HEAD") == 0 &&
		    (exists(arena, dir, "objects") || exists(arena, dir, "commondir")) &&
		    is_first_visit(&search, dir))
			list_add(arena, &search.repos,
				 (struct repo){ .git_dir = dir, .near = near });
	}
	tdestroy(search.seen, keep_key);
	return search.repos;
}
