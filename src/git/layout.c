#include "git/layout.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "git/config.h"

/* A file that holds a prefix and a path, which is relative to the file's own directory. */
static const char *read_pointer(struct arena *arena, const char *dir, const char *name,
				const char *prefix)
{
	struct error ignored;
	struct span text;

	if (file_read(arena, AT_FDCWD, path_join(arena, dir, name), PATH_MAX, &text, &ignored) <
		    0 ||
	    !text_starts(text.data, prefix))
		return NULL;
	while (text.size > strlen(prefix) && strchr("\r\n", text.data[text.size - 1]))
		text.size--;
	return path_join(arena, dir, arena_copy(arena, text.data, text.size) + strlen(prefix));
}

const char *git_dir_of(struct arena *arena, const char *top)
{
	const char *path = path_join(arena, top, ".git");
	struct stat st;

	if (stat(path, &st) < 0)
		return NULL;
	return S_ISDIR(st.st_mode) ? path : read_pointer(arena, top, ".git", "gitdir: ");
}

const char *git_top_of(struct arena *arena, const char *dir)
{
	for (; !git_dir_of(arena, dir); dir = path_parent(arena, dir))
		if (strlen(dir) <= 1)
			return NULL;
	return dir;
}

const char *git_common_dir_of(struct arena *arena, const char *git_dir)
{
	return read_pointer(arena, git_dir, "commondir", "");
}

const char *git_config_path_of(struct arena *arena, const char *git_dir)
{
	return path_join(arena, git_common_dir_of(arena, git_dir) ?: git_dir, "config");
}

const char *git_parent_of(struct arena *arena, const char *git_dir)
{
	const char *list = path_parent(arena, git_dir);

	return strcmp(path_name(list), "worktrees") == 0 ? path_parent(arena, list) : NULL;
}

static bool leads_to(struct arena *arena, const char *path, const char *resolved)
{
	path = path ? path_resolve(arena, path) : NULL;
	return path && strcmp(path, resolved) == 0;
}

/* Projects are often kept in a directory named worktrees, which makes no repository of its parent.
 */
static bool holds_objects(struct arena *arena, const char *dir)
{
	return access(path_join(arena, dir, "objects/"), F_OK) == 0 &&
	       access(path_join(arena, dir, "HEAD"), F_OK) == 0;
}

const char *git_owner_of(struct arena *arena, const char *top)
{
	const char *git_dir = git_dir_of(arena, top);
	struct git_config config;
	struct error ignored;

	git_dir = git_dir ? path_resolve(arena, git_dir) : NULL;
	if (!git_dir || path_within(top, git_dir))
		return NULL;
	const char *parent = git_parent_of(arena, git_dir);
	const char *back = read_pointer(arena, git_dir, "gitdir", "");
	/* The last component is not followed: an agent could make .git a link to another tree's. */
	if (parent && back && strcmp(path_name(back), ".git") == 0 &&
	    leads_to(arena, path_parent(arena, back), top) &&
	    leads_to(arena, git_common_dir_of(arena, git_dir), parent))
		return holds_objects(arena, parent) ? parent : NULL;
	if (git_config_read(arena, path_join(arena, git_dir, "config"), &config, &ignored) < 0)
		return NULL;
	back = git_config_get(&config, "core.worktree");
	return back && leads_to(arena, path_join(arena, git_dir, back), top) &&
			       holds_objects(arena, git_dir)
		       ? git_dir
		       : NULL;
}

struct strings git_index_files(struct arena *arena, const char *git_dir)
{
	scoped(dir) DIR *dir = opendir(git_dir);
	struct strings files = { 0 };

	list_add(arena, &files, path_join(arena, git_dir, "index"));
	for (struct dirent *entry; dir && (entry = dir_next(dir));)
		if (text_starts(entry->d_name, "sharedindex."))
			list_add(arena, &files, path_join(arena, git_dir, entry->d_name));
	return files;
}

enum git_hashes git_hashes_of(struct arena *arena, const char *git_dir)
{
	const char *path = git_config_path_of(arena, git_dir);
	struct git_config config;
	struct error err;

	if (git_config_read(arena, path, &config, &err) < 0)
		return err.errnum == ENOENT ? GIT_SHA1 : GIT_SHA1 | GIT_SHA256;
	const char *format = git_config_get(&config, "extensions.objectformat");
	const char *version = git_config_get(&config, "core.repositoryformatversion");

	if (!format || strcmp(format, "sha1") == 0)
		return GIT_SHA1;
	return version && strcmp(version, "1") == 0 ? GIT_SHA256 : GIT_SHA1 | GIT_SHA256;
}

void git_index_visit_file(const char *path, enum git_hashes hashes, git_index_visitor *visit,
			  void *context)
{
	scoped(fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return;
	FILE *file = must_have(fdopen(take_fd(&fd), "r"));
	git_index_visit(file, hashes, visit, context);
	fclose(file);
}

struct search {
	const char *wanted;
	bool found;
};

static void compare(void *context, const char *path, bool is_submodule)
{
	struct search *search = context;

	(void)is_submodule;
	search->found |= path_within(search->wanted, path);
}

bool git_tracks(const char *path)
{
	scoped(arena) struct arena arena = { 0 };
	const char *top = git_top_of(&arena, path_parent(&arena, path));
	const char *git_dir = top ? git_dir_of(&arena, top) : NULL;

	if (!git_dir)
		return false;
	struct stat st;
	off_t bytes = 0;
	enum git_hashes hashes = git_hashes_of(&arena, git_dir);
	struct search search = { path_below(top, path) };
	struct strings files = git_index_files(&arena, git_dir);
	list_each(file, &files)
		if (stat(*file, &st) == 0 && (bytes += st.st_size) <= GIT_INDEX_MAX)
			git_index_visit_file(*file, hashes, compare, &search);
	return search.found;
}
